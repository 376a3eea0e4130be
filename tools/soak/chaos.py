"""The run with faults: rounds of commits and faults, each followed by a calm and a check."""

import time
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field

from tools.lab.cluster import Json
from tools.lab.sandbox import LabError
from tools.soak import checks
from tools.soak.checks import Verdict
from tools.soak.faults import KINDS, Blow, Target, schedule
from tools.soak.replicas import Replicas
from tools.soak.scene import Scene
from tools.soak.snapshot import Snapshot, take_snapshot
from tools.soak.witness import Witness

FAULTS_PER_ROUND = 50
SECONDS_PER_COMMIT = 2
SECONDS_TO_SETTLE = 150


class Storm:
    """Deals faults, each in a thread, while commits keep coming."""

    def __init__(self, target: Target) -> None:
        self._target = target
        self._lanes: dict[str, Future[None]] = {}
        self._next_commit = 0.0

    def rage(self, blows: Sequence[Blow]) -> None:
        with ThreadPoolExecutor(len(KINDS)) as pool:
            try:
                for blow in blows:
                    self._deal(blow, pool)
                self._pass_time_until(lambda: all(map(Future.done, self._lanes.values())))
            except BaseException:
                self._target.stopping.set()
                raise

    def _deal(self, blow: Blow, pool: ThreadPoolExecutor) -> None:
        earlier = self._lanes.get(blow.kind.lane)
        self._pass_time_until(lambda: earlier is None or earlier.done())
        moment = time.monotonic() + blow.chance.uniform(0, 2)
        self._pass_time_until(lambda: time.monotonic() >= moment)
        self._lanes[blow.kind.lane] = pool.submit(blow.kind.strike, self._target, blow)

    def _pass_time_until(self, condition: Callable[[], bool]) -> None:
        while not condition():
            self._target.replicas.supervise()
            if time.monotonic() >= self._next_commit:
                self._target.author.commit(self._target.author.story.step)
                self._next_commit = time.monotonic() + SECONDS_PER_COMMIT
            time.sleep(0.1)
        for fault in filter(Future.done, self._lanes.values()):
            fault.result()


@dataclass
class Calms:
    """Waits for the cluster to come to rest after each round, and judges what it then holds."""

    target: Target
    equal: Verdict = field(default_factory=Verdict)
    pending: Verdict = field(default_factory=Verdict)
    count: int = 0
    touched: int = 0

    def settle(self) -> None:
        author, journal = self.target.author, self.target.journal
        author.commit(author.story.mend)
        # Pruning waits for all else to succeed, so a short run might otherwise never see it.
        author.commit(author.story.remove_leaf)
        snapshot, backing_off = self._await_rest(heed_backoff=True)
        if backing_off:
            journal.say(f"backing off: {', '.join(backing_off)}; a commit touches every release")
            self.touched += 1
            author.commit(author.story.touch_all)
            snapshot, _ = self._await_rest(heed_backoff=False)
        verdict = checks.equals_commit(snapshot, author.story.head)
        journal.say(f"at rest, with {len(verdict.violations)} differences from the last commit")
        self.equal.add(verdict)
        self.pending.add(checks.none_pending(snapshot))
        self.count += 1

    def _await_rest(self, heed_backoff: bool) -> tuple[Snapshot, list[str]]:
        """Syncer's status decides only when to look, and never what is found."""
        target = self.target
        deadline = time.monotonic() + SECONDS_TO_SETTLE
        idle = 0
        while time.monotonic() < deadline:
            time.sleep(1)
            target.replicas.supervise()
            status = self._leaders_status()
            is_idle = status.get("commit") == target.author.head and status["state"] != "syncing"
            idle = idle + 1 if is_idle and not target.replicas.running_helms() else 0
            if not idle:
                continue
            snapshot = take_snapshot(target.cluster)
            if not checks.equals_commit(snapshot, target.author.story.head).violations:
                return snapshot, []
            held = [each["id"] for each in status["releases"] if each["reason"] == "backing-off"]
            if idle >= 3 and held and heed_backoff:
                return snapshot, held
            if idle >= 10 and status["state"] == "synced":
                break
        return take_snapshot(target.cluster), []

    def _leaders_status(self) -> Json:
        leader = self.target.replicas.leader()
        try:
            return leader.status() if leader else {}
        except LabError:
            return {}


def _listed(counts: Counter[str]) -> str:
    return ", ".join(f"{count} {name}" for name, count in counts.most_common())


def run_faults(scene: Scene, count: int, seed: int) -> bool:
    story, journal = scene.author.story, scene.journal
    witness = Witness(scene.cluster, lambda: len(story.commits), journal)
    flags = scene.agent_flags("1s")
    with Replicas(scene.sandbox, scene.cluster, scene.spy, flags, journal) as replicas:
        target = Target(scene.cluster, scene.git, replicas, scene.author, journal)
        calms, blows, finished = Calms(target), schedule(count, seed), Verdict(examined=1)
        try:
            target.wait_for("the first helm", scene.spy.runs)
            for start in range(0, count, FAULTS_PER_ROUND):
                Storm(target).rage(blows[start : start + FAULTS_PER_ROUND])
                calms.settle()
                # An orphan stays, so later rounds would only report it again.
                if calms.equal.violations:
                    break
        except LabError as error:
            finished.violations.append(str(error))
        events, runs = witness.events(), scene.spy.runs()

    verdicts = {
        "The cluster equals the last commit": calms.equal,
        "No release is pending": calms.pending,
        "No wanted release was uninstalled": checks.only_unwanted_uninstalled(
            events, story.commits
        ),
        "No two helms worked on one release": checks.one_helm_at_a_time(runs),
        "No dependent ran before its dependency": checks.dependencies_first(events, story.commits),
        "No release went back to an older commit": checks.never_backwards(events),
        "No agent exited by itself": replicas.stayed_up,
        "The run did not get stuck": finished,
    }
    print(f"\nSeed {seed}, {len(story.head)} releases, {journal.seconds:.0f} s\n")
    print("| Fault | Times | While a helm ran |\n|---|--:|--:|")
    for kind in KINDS:
        print(f"| {kind.name} | {target.struck[kind.name]} | {target.struck_helm[kind.name]} |")
    print(f"| all | {target.struck.total()} | {target.struck_helm.total()} |\n")
    print(f"- Commits: {len(story.commits)} (the first, {_listed(story.counts)})")
    print(f"- Helm runs: {len(runs)} ({_listed(Counter(run.verb for run in runs))})")
    print(f"- Takeovers: {replicas.takeovers}")
    print(f"- Git requests refused: {scene.git.refused}")
    print(f"- Checks at rest: {calms.count}")
    print(
        f"- Of those, after a commit that touched every release to end a backoff: {calms.touched}"
    )
    print("\n| Check | Examined | Violations |\n|---|--:|--:|")
    for name, verdict in verdicts.items():
        print(f"| {name} | {verdict.examined} | {len(verdict.violations)} |")
    violations = [each for verdict in verdicts.values() for each in verdict.violations]
    for violation in violations:
        journal.note(f"violation: {violation}")
        print(f"violation: {violation}")
    return not violations
