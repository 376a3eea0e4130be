"""The plan of a pull request."""

import shutil

from tools.bench.bench import Bench
from tools.bench.cases.sync import HELMFILE_NOTE
from tools.bench.measure import Usage, measure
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

    def with_empty_cache() -> Usage:
        shutil.rmtree(project.cache)
        return measure(project.sandbox, command)

    work, cold = "`plan --base`, one release changed", bench.median(with_empty_cache)
    return [
        Row(name, usage, faster(usage, peer, 150), "`helmfile template`", peer, HELMFILE_NOTE)
        for name, usage in ((work, ours), (f"{work}, empty cache", cold))
    ]
