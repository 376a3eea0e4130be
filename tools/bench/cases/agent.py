"""The agent: how fast it answers a webhook, and how much memory it keeps."""

import hmac
import json
import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from tools.bench.bench import Bench
from tools.bench.measure import MemoryWatch, Usage, median
from tools.bench.project import Project
from tools.bench.row import Goal, Row, at_most, within
from tools.lab import procfs
from tools.lab.agent import Agent
from tools.lab.helm_spy import HelmSpy
from tools.lab.procfs import MIB
from tools.lab.sandbox import await_value, write

_PATIENCE = 300
_IDLE_SYNCS = 10
# Both sides are short, and the API server's garbage collector slows about every second one.
_MORE_RUNS = 3


@dataclass(frozen=True)
class _Hooked:
    """An agent that syncs only when a webhook tells it to."""

    agent: Agent
    secret: str

    def push(self, commit: str) -> None:
        body = json.dumps({"ref": "refs/heads/main", "after": commit}).encode()
        signature = hmac.new(self.secret.encode(), body, "sha256").hexdigest()
        headers = {
            "Content-Type": "application/json",
            "X-GitHub-Event": "push",
            "X-Hub-Signature-256": f"sha256={signature}",
        }
        self.agent.send("POST", "/api/v1/webhook", body, headers)

    def await_rest(self, commit: str) -> None:
        """Also outlasts a drift pass, and the time in which triggers count as one burst."""

        def is_idle() -> bool:
            before = procfs.cpu_seconds(self.agent.pid)
            time.sleep(1)
            return procfs.cpu_seconds(self.agent.pid) - before < 0.02

        self.agent.await_applied(commit, _PATIENCE, pause=0.5)
        await_value("the agent to rest", is_idle, _PATIENCE)

    def memory_at_rest(self, commit: str) -> Usage:
        for _ in range(_IDLE_SYNCS):
            self.push(commit)
            self.await_rest(commit)
        pid = self.agent.pid
        own = procfs.resident(pid)
        # The watchdog is a fork, so most of its pages are the agent's.
        return Usage(own_memory=own, memory=own + sum(map(procfs.private, procfs.descendants(pid))))


def _head(project: Project) -> str:
    return project.repository.git("rev-parse", "HEAD")


@contextmanager
def _hooked_agent(
    bench: Bench, name: str, *flags: str, program: Path | None = None
) -> Iterator[_Hooked]:
    project = bench.site.project
    directory, secret = project.sandbox.directory / name, secrets.token_hex()
    common = (
        *(f"--repo={project.repository.remote}", "--interval=24h", f"--jobs={bench.jobs}"),
        f"--webhook-secret-file={write(directory / 'secret', secret)}",
    )
    sandbox = project.sandbox
    if program:
        (directory / "syncer").symlink_to(program)
        sandbox = replace(sandbox, binaries=directory)
    with Agent(sandbox, directory, [*common, *flags]) as agent:
        hooked = _Hooked(agent, secret)
        hooked.await_rest(_head(project))
        yield hooked


def webhook(bench: Bench) -> list[Row]:
    project = bench.site.project
    runs = bench.runs * _MORE_RUNS
    # Before the agent takes the Lease.
    peer = bench.idle_sync(project, runs)
    spy = HelmSpy(project.sandbox.directory / "helm-spy")
    with _hooked_agent(bench, "webhook", f"--helm={spy.program}") as hooked:

        def once() -> Usage:
            project.edit(project.fleet[:1])
            commit, earlier = project.repository.publish("Change one release"), len(spy.runs())
            sent = time.time()
            hooked.push(commit)
            run = await_value("helm to start", lambda: spy.runs()[earlier:], _PATIENCE)[0]
            hooked.await_rest(commit)
            return Usage(wall=run.started - sent)

        once()  # fills the cache
        ours = median(once, runs)
    goal = within(ours.wall, peer.wall, 1)
    return [Row("Webhook to helm starting", ours, goal, "`sync`, nothing to do", peer)]


def at_rest(bench: Bench) -> list[Row]:
    project = bench.site.project
    changed = project.fleet[: min(len(bench.site.models), bench.jobs * 4)]
    with _hooked_agent(bench, "rest") as hooked:
        pid = hooked.agent.pid
        project.edit(changed)
        commit = project.repository.publish("Change several releases")
        with MemoryWatch(pid) as peak:
            hooked.push(commit)
            hooked.await_rest(commit)
        rest = hooked.memory_at_rest(commit)
    return [
        Row(
            "The agent at rest",
            rest,
            at_most(rest.memory / MIB, 64, "MiB"),
            note=f"The agent rests after the upgrades and {_IDLE_SYNCS} more syncs. That figure is"
            " its resident memory then, with its watchdog's, and not a peak.",
        ),
        Row(
            f"The agent, upgrading {len(changed)} releases",
            Usage(own_memory=peak.own, memory=peak.total),
            Goal(f"{peak.total / MIB:.0f} MiB with its helm processes", value=peak.total / MIB),
        ),
    ]


def beside_baseline(bench: Bench) -> list[Row]:
    usages = []
    for name, program in (("ours", None), ("theirs", bench.baseline)):
        with _hooked_agent(bench, name, program=program) as hooked:
            usages.append(hooked.memory_at_rest(_head(bench.site.project)))
    ours, theirs = usages
    more = at_most((ours.memory - theirs.memory) / MIB, 24, "MiB more")
    return [Row("The agent at rest", ours, more, "the baseline", theirs)]
