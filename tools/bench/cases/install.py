"""The first install of everything, each side on a new cluster."""

from contextlib import ExitStack

from tools.bench.bench import Bench, empty_cluster, progress
from tools.bench.measure import Usage, measure
from tools.bench.row import Row, within
from tools.lab.sandbox import write


def _with_xargs(bench: Bench) -> Usage:
    progress(f"  installing {bench.releases} releases with xargs")
    project = bench.new_project("xargs")
    project.write(bench.fleet())
    words = []
    for each in project.fleet:
        values = f"--values={project.repository.tree / each.values_path}"
        words += [each.name, str(each.chart.archive), f"--namespace={each.namespace}", values]
    listed = write(project.sandbox.directory / "arguments", "\0".join(words))
    xargs = ["xargs", "--null", f"--arg-file={listed}", "--max-args=4", f"-P{bench.jobs}"]
    with ExitStack() as cleanup:
        empty_cluster(project.sandbox, cleanup)
        return measure(project.sandbox, [*xargs, "helm", "upgrade", "--install", "--no-hooks"])


def run(bench: Bench) -> list[Row]:
    peer = _with_xargs(bench)
    with ExitStack() as cleanup:
        site = bench.deploy("install", bench.fleet(), cleanup) if bench.seed_records else bench.site
    ours, beside = site.installing, f"`xargs -P{bench.jobs} helm upgrade --install`"
    note = (
        "For the first install, bare helm is handed local archives, while syncer starts with an"
        " empty cache. The aim there is 0.85×. Bare helm keeps its own check of the schema, which"
        " syncer leaves to the server, and runs without syncer's `GOGC=400`."
    )
    return [Row("First install", ours, within(ours.wall, peer.wall, 1), beside, peer, note)]
