"""This syncer beside another, such as the last release."""

from collections.abc import Sequence
from pathlib import Path

from tools.bench.bench import Bench, progress
from tools.bench.cases import agent, plan, sync
from tools.bench.measure import measure, median_of
from tools.bench.pairs import interleave, ratio_of
from tools.bench.project import Project
from tools.bench.row import Goal, Row

_WARM_UP_PAIRS = 3


def _cache(project: Project) -> Path:
    return project.sandbox.directory / "baseline-cache"


def _compare(
    bench: Bench, project: Project, work: str, commands: Sequence[list[str]], **actions: int
) -> list[Row]:
    """Takes this syncer's command, and then one in which the baseline is to replace it."""
    progress(f"  {bench.pairs} pairs of {work}")
    ours, theirs = commands[0], [str(bench.baseline), *commands[1][1:]]
    for command in (ours, theirs):
        project.expect(command, **actions)
    pairs = interleave(
        lambda: measure(project.sandbox, ours),
        lambda: measure(project.sandbox, theirs),
        _WARM_UP_PAIRS + bench.pairs,
    )[_WARM_UP_PAIRS:]
    usage, peer = (median_of(side) for side in zip(*pairs, strict=True))
    note = (
        f"Beside the baseline, a result is the median ratio in {bench.pairs} pairs of runs, with"
        " its 95% confidence interval. The target is missed if all of the interval is above 1."
    )
    rows = []
    for of, amounts in (
        ("the time", [(one.wall, other.wall) for one, other in pairs]),
        ("the CPU", [(one.cpu, other.cpu) for one, other in pairs]),
    ):
        ratio = ratio_of(amounts)
        result = f"{ratio.median:.3f}× {of} ({ratio.low:.3f} to {ratio.high:.3f})"
        goal = Goal(result, "≤ 1×", ratio.low <= 1, ratio.median)
        rows.append(Row(work, usage, goal, "the baseline", peer, note))
    return rows


def _plan(bench: Bench) -> list[Row]:
    project = plan.pull_request(bench)
    commands = [project.in_tree(*plan.PLAN, cache=cache) for cache in (None, _cache(project))]
    return _compare(bench, project, plan.WORK, commands, upgrade=1, none=bench.releases - 1)


def _sync(bench: Bench) -> list[Row]:
    project = bench.site.project
    # The two share the releases but not their state, so that neither rewrites the other's.
    repository = project.repository
    settings = (repository.tree / "syncer.yaml").read_text()
    repository.git("switch", "--quiet", "--create", "baseline")
    repository.put({"syncer.yaml": f"{settings}stateNamespace: baseline\n"})
    repository.commit("Give the baseline a state of its own")
    repository.git("push", "--quiet", str(repository.remote), "baseline")
    repository.git("switch", "--quiet", "main")
    commands = [project.sync("--ref=main"), project.sync("--ref=baseline", cache=_cache(project))]
    return _compare(bench, project, sync.WORK, commands, none=bench.releases)


def run(bench: Bench) -> list[Row]:
    # The plan needs no cluster, so it goes before one is started.
    planning = _plan(bench)
    resting = agent.beside_baseline(bench)
    return _sync(bench) + planning + resting
