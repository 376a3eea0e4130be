"""How soon a commit starts on a healthy cluster, while others are dead or slow."""

import json
import secrets
import shutil
import time
from collections.abc import Callable
from contextlib import ExitStack

from tools.bench.bench import Bench
from tools.bench.measure import Usage
from tools.bench.row import Row, compared
from tools.lab.agent import Agent
from tools.lab.api_relay import api_relay
from tools.lab.cluster import Cluster, Json, closed_port, cluster_at, start_control_plane
from tools.lab.helm_spy import HelmSpy
from tools.lab.repository import Repository
from tools.lab.sandbox import WORKLOAD_CHART, Sandbox, await_value, write

_HEALTHY = 45
_TROUBLED = 5
_SECONDS_PER_SLOW_REQUEST = 1
_PATIENCE = 120
# It sorts after every other cluster.
_MEASURED = f"healthy{_HEALTHY - 1}"


class _Fleet:
    """Each cluster is a namespace of one API server. The troubled ones are reached at `port`."""

    def __init__(self, sandbox: Sandbox, cluster: Cluster, name: str, port: int | None) -> None:
        own = sandbox.child(name)
        self._sandbox = own.with_env(
            KUBECONFIG=sandbox.env["KUBECONFIG"], SYNCER_SECRET_TOKEN=cluster.token
        )
        self._repository = Repository(own)
        self._spy = HelmSpy(own.directory / "spy")
        self._flags = (f"--repo={self._repository.remote}", f"--helm={self._spy.program}")
        self._generation = 0

        self._troubled = [f"far{n}" for n in range(_TROUBLED if port else 0)]
        clusters: Json = {f"healthy{n:02}": {} for n in range(_HEALTHY)}
        clusters |= dict.fromkeys(self._troubled, cluster_at(port or 0))
        placed = {each: keys | {"namespace": f"{name}-{each}"} for each, keys in clusters.items()}
        shutil.copytree(WORKLOAD_CHART, self._repository.tree / "chart")
        settings = {"version": 1, "name": name, "clusters": placed}
        self._repository.put(
            {"syncer.yaml": json.dumps(settings), "authority.crt": cluster.authority.read_text()}
        )
        self._commit()

    def _commit(self) -> None:
        self._generation += 1
        release = {
            "name": "${{ cluster.name }}",
            "chart": "../chart",
            "clusters": [_MEASURED, *self._troubled],
            "wait": False,
            "values": {"generation": self._generation},
        }
        self._repository.put({"releases/app.yaml": json.dumps(release)})
        self._repository.publish("Change the release")

    def _await_helm(self, release: str, since: float) -> float:
        """Returns when it started."""
        return await_value(
            f"helm to start on {release}",
            lambda: [
                run.started
                for run in self._spy.runs()
                if run.release == release and run.started > since
            ],
            _PATIENCE,
        )[0]

    def _time_to_helm(self, trigger: Callable[[], object], lets_slow_join: bool) -> Usage:
        self._commit()
        sent = time.time()
        trigger()
        started = self._await_helm(_MEASURED, sent)
        # For helm to finish, and the agent to take the next trigger as a new one.
        time.sleep(3)
        if lets_slow_join:
            self._await_helm(self._troubled[0], sent)
        return Usage(wall=started - sent)

    def with_agent(self, bench: Bench, lets_slow_join: bool) -> Usage:
        token = secrets.token_hex()
        token_flag = f"--token-file={write(self._sandbox.directory / 'token', token)}"
        flags = (*self._flags, token_flag, "--interval=24h", "--grace-period=1s")
        with Agent(self._sandbox, self._sandbox.directory / "agent", flags) as agent:

            def trigger() -> None:
                agent.send("POST", "/api/v1/sync", b"", {"Authorization": f"Bearer {token}"})

            await_value("the install", self._spy.runs, _PATIENCE)
            self._time_to_helm(trigger, lets_slow_join)
            return bench.median(lambda: self._time_to_helm(trigger, lets_slow_join))


def run(bench: Bench) -> list[Row]:
    sandbox = bench.sandbox.child("pace")
    with ExitStack() as cleanup:
        cluster = start_control_plane(sandbox, cleanup, node=False)
        relay = cleanup.enter_context(api_relay(cluster))
        relay.rule = lambda *_: time.sleep(_SECONDS_PER_SLOW_REQUEST)
        ports = {
            "without": None,
            "dead": cleanup.enter_context(closed_port()),
            "slow": relay.server_port,
            "busy": relay.server_port,
        }
        usages = {
            name: _Fleet(sandbox, cluster, name, port).with_agent(bench, name == "busy")
            for name, port in ports.items()
        }
    peer = usages.pop("without")
    work = f"Trigger to helm starting, with {_TROUBLED} of {_HEALTHY + _TROUBLED} clusters"
    note = (
        f"A slow cluster takes {_SECONDS_PER_SLOW_REQUEST} s for each request. "
        "A busy one is as slow, and helm is at work on it for the commit before."
    )
    return [
        Row(f"{work} {name}", ours, compared(ours.wall, peer.wall), "without them", peer, note)
        for name, ours in usages.items()
    ]
