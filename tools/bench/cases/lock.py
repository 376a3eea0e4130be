"""Locking the fleet against a large index, with an empty cache."""

import shutil

from tools.bench.bench import Bench
from tools.bench.index import VERSIONS_PER_CHART, write_padded_index
from tools.bench.measure import Usage, measure
from tools.bench.row import Row, at_most, faster, within
from tools.lab.procfs import MIB


def _publish(bench: Bench, megabytes: int, *, all_in_use: bool = False) -> str:
    """Returns the URL of a repository with the fleet's charts, and an index of that size."""
    root = bench.server.root
    folder = root / f"{megabytes}mb{'-in-use' if all_in_use else ''}"
    folder.mkdir()
    for chart in bench.server.charts:
        shutil.copy(chart.archive, folder)
    real, size = (root / "index.yaml").read_text(), megabytes * 10**6
    write_padded_index(real, size, folder / "index.yaml", all_in_use=all_in_use)
    return f"{bench.server.url}/{folder.name}"


def _lock(bench: Bench, url: str) -> Usage:
    project = bench.new_project("lock", url)
    project.write(bench.fleet())

    def once() -> Usage:
        shutil.rmtree(project.cache, ignore_errors=True)
        project.repository.put({"syncer.lock": None})
        return measure(project.sandbox, project.in_tree("lock"))

    return bench.median(once)


def run(bench: Bench) -> list[Row]:
    small, large = bench.index_megabytes, bench.index_megabytes * 6
    sandbox = bench.sandbox.child("repo-add")

    def both_sides(url: str) -> tuple[Usage, Usage]:
        add = ["helm", "repo", "add", "--force-update", "bench", url]
        return _lock(bench, url), bench.median(lambda: measure(sandbox, add))

    ours, peer = both_sides(_publish(bench, small))
    worst, its_peer = both_sides(_publish(bench, small, all_in_use=True))
    larger = _lock(bench, _publish(bench, large))
    work = f"`lock`, {small} MB index"
    return [
        Row(work, ours, faster(ours, peer, 5), "`helm repo add`", peer),
        Row(work, ours, at_most(ours.memory / MIB, 50, "MiB")),
        Row(f"{work}, all in use", worst, faster(worst, its_peer, 5), "`helm repo add`", its_peer),
        Row(f"{work}, all in use", worst, at_most(worst.memory / MIB, 50, "MiB")),
        Row(
            f"`lock`, {large} MB index",
            larger,
            within(larger.memory, ours.memory, 1.05, "the memory"),
            f"{small} MB",
            ours,
            f"The indexes are generated, with up to {VERSIONS_PER_CHART} versions of each chart."
            ' In "all in use", the fleet\'s charts fill the whole index. The 5% on the larger'
            " one's memory allow for noise.",
        ),
    ]
