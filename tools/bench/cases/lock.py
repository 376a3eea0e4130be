"""Locking the fleet against a large index, with an empty cache."""

import shutil

from tools.bench.bench import Bench
from tools.bench.index import write_padded_index
from tools.bench.measure import Usage, measure
from tools.bench.row import Row, at_most, faster, within
from tools.lab.procfs import MIB


def _publish(bench: Bench, megabytes: int) -> str:
    """Returns the URL of a repository with the fleet's charts, and an index of that size."""
    root = bench.server.root
    folder = root / f"{megabytes}mb"
    folder.mkdir()
    for chart in bench.server.charts:
        shutil.copy(chart.archive, folder)
    write_padded_index((root / "index.yaml").read_text(), megabytes * 10**6, folder / "index.yaml")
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
    url, sandbox = _publish(bench, small), bench.sandbox.child("repo-add")
    add = ["helm", "repo", "add", "--force-update", "bench", url]
    ours, peer = _lock(bench, url), bench.median(lambda: measure(sandbox, add))
    larger = _lock(bench, _publish(bench, large))
    work = f"`lock`, {small} MB index"
    return [
        Row(work, ours, faster(ours, peer, 5), "`helm repo add`", peer),
        Row(work, ours, at_most(ours.memory / MIB, 50, "MiB")),
        Row(
            f"`lock`, {large} MB index",
            larger,
            within(larger.memory, ours.memory, 1.05, "the memory"),
            f"{small} MB",
            ours,
            "The indexes are generated. The 5% on the larger one's memory allow for noise.",
        ),
    ]
