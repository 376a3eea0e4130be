"""A sync with nothing to do, before and after the cluster grows."""

from contextlib import ExitStack

from tools.bench import seed
from tools.bench.bench import Bench, progress
from tools.bench.row import Row, within

_NOTE = (
    "For ten times the releases and for ten revisions, both sides' release records were written"
    " straight into the API server, as copies of one real install of each chart."
)


def ten_times_the_releases(bench: Bench) -> list[Row]:
    fleet = bench.fleet(copies=True, times=10)
    with ExitStack() as cleanup:
        site = bench.deploy("scale", fleet[: bench.releases], cleanup)
        base = bench.idle_sync(site.project)
        progress(f"  growing to {len(fleet)} releases")
        seed.write_records(site.cluster, site.models, fleet[bench.releases :])
        site.project.declare(fleet)
        ours = bench.idle_sync(site.project)
    work, beside = f"`sync`, {len(fleet):,} releases", f"{bench.releases:,} releases"
    goals = (
        within(ours.wall, base.wall, 12),
        within(ours.own_memory, base.own_memory, 12, "the memory"),
    )
    return [Row(work, ours, goal, beside, base, _NOTE) for goal in goals]


def ten_revisions(bench: Bench) -> list[Row]:
    fleet = bench.fleet(copies=True)
    with ExitStack() as cleanup:
        site = bench.deploy("revisions", fleet, cleanup)
        base = bench.idle_sync(site.project)
        progress("  growing to ten revisions each")
        seed.delete_records(site.cluster)
        seed.write_records(site.cluster, site.models, fleet, revisions=10)
        ours = bench.idle_sync(site.project)
    goals = (
        within(ours.own_cpu, base.own_cpu, 2, "its own CPU time"),
        within(ours.own_memory, base.own_memory, 2, "the memory"),
    )
    return [Row("`sync`, ten revisions each", ours, g, "one each", base, _NOTE) for g in goals]
