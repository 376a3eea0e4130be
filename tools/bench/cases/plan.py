"""The plan of a pull request."""

from tools.bench.bench import Bench
from tools.bench.cases.sync import HELMFILE_NOTE
from tools.bench.measure import measure
from tools.bench.row import Row, faster


def run(bench: Bench) -> list[Row]:
    project = bench.new_project("plan")
    project.declare(bench.fleet())
    project.repository.git("switch", "--quiet", "--create", "change")
    project.edit(project.fleet[:1])
    project.repository.commit("Change one release")
    plan = ("plan", "--base=main")
    command = project.in_tree(*plan)
    project.expect(command, upgrade=1, none=bench.releases - 1)
    ours, peer = bench.median(lambda: measure(project.sandbox, command)), bench.helmfile_template
    cold = bench.with_empty_cache(project, lambda cache: project.in_tree(*plan, cache=cache))
    work = "`plan --base`, one release changed"
    return [
        Row(name, usage, faster(usage, peer, 150), "`helmfile template`", peer, HELMFILE_NOTE)
        for name, usage in ((work, ours), (f"{work}, empty cache", cold))
    ]
