"""A drift pass that finds nothing, with the cache of an earlier pass."""

from tools.bench.bench import Bench
from tools.bench.measure import measure
from tools.bench.row import Row, at_most, faster
from tools.lab.cluster import Json

_PAGE = 500
# The Lease, the sync record, suspensions, and what the API server asks itself meanwhile.
_OVERHEAD = 15


def _resource(item: Json) -> str:
    group, _, version = item["apiVersion"].rpartition("/")
    return f"{item['kind']}.{version}.{group}"


def run(bench: Bench) -> list[Row]:
    site, project = bench.site, bench.site.project
    sandbox, command = project.sandbox, project.sync("--drift")
    per_chart = [model.objects(sandbox) for model in site.models.values()]
    objects = sum(len(per_chart[index % len(per_chart)]) for index in range(bench.releases))
    kinds = sorted({_resource(item) for items in per_chart for item in items})

    project.expect(command, none=bench.releases)
    ours = bench.median(lambda: measure(sandbox, command))
    before = site.cluster.reads()
    sandbox.run(*command)
    requests = site.cluster.reads() - before

    # One list per kind, which is the quickest that kubectl can do.
    selector = "--selector=app.kubernetes.io/managed-by=Helm"
    get = ["kubectl", "get", ",".join(kinds), "--all-namespaces", selector, "--output=json"]
    sandbox.run(*get)
    peer = bench.median(lambda: measure(sandbox, get))

    work = f"`sync --drift`, {objects} objects of {len(kinds)} kinds"
    pages = len(kinds) + 1 + (objects + bench.releases) // _PAGE
    note = (
        f"A drift pass may read twice each page of {_PAGE} of each kind and of helm's records, and"
        f" make {_OVERHEAD} other reads. The API server counts them."
    )
    return [
        Row(work, ours, faster(ours, peer, 1), "`kubectl get` of the same", peer),
        Row(work, ours, at_most(requests, 2 * pages + _OVERHEAD, "reads"), note=note),
    ]
