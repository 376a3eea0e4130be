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
    command = project.in_tree("plan", "--base=main")
    project.expect(command, upgrade=1, none=bench.releases - 1)
    ours, peer = bench.median(lambda: measure(project.sandbox, command)), bench.helmfile_template
    work = "`plan --base`, one release changed"
    return [Row(work, ours, faster(ours, peer, 150), "`helmfile template`", peer, HELMFILE_NOTE)]
