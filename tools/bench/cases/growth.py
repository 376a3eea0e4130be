"""A pull request's plan, with one part of the input at its usual size and at ten times that."""

from collections.abc import Callable

from tools.bench.bench import Bench
from tools.bench.measure import Usage, measure
from tools.bench.row import Row, within

_SMALL = {
    "syncer.yaml": "version: 1\nname: growth\n",
    "releases/app.yaml": "name: app\nchart: ../chart\nvalues: [../values.yaml, ../changed.yaml]\n",
    "values.yaml": "",
    "changed.yaml": "edition: 1\n",
    "chart/Chart.yaml": "apiVersion: v2\nname: app\nversion: 1.0.0\n",
    "chart/templates/values.yaml": "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: values}\n"
    "data: {values: {{ toYaml .Values | quote }} }\n",
}


def _values(count: int) -> dict[str, str]:
    lines = (f"key{n}: {{name: entry-{n}, size: {n}, tags: [a, b]}}\n" for n in range(count))
    return {"values.yaml": "".join(lines)}


def _templates(count: int) -> dict[str, str]:
    text = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: map-N}\n"
    text += "data: {a: '{{ .Values.edition }}'}\n"
    return {f"chart/templates/{n}.yaml": text.replace("-N", f"-{n}") for n in range(count)}


def _chain(count: int) -> dict[str, str]:
    manifests = (
        f"name: r{n}\nnamespace: n{n % 20}\nchart: ../chart\n"
        f"dependsOn: {f'r{n - 1}' if n else 'app'}\n"
        for n in range(count)
    )
    return {"releases/chain.yaml": "---\n".join(manifests)}


_INPUTS: dict[str, tuple[Callable[[int], dict[str, str]], int]] = {
    "entries in a values file": (_values, 2000),
    "templates, all changed": (_templates, 300),
    "releases in one chain": (_chain, 1000),
}


def _plan(bench: Bench, files: dict[str, str]) -> Usage:
    project = bench.new_project("growth")
    project.repository.put({**_SMALL, **files})
    project.repository.commit("Declare the project")
    project.repository.put({"changed.yaml": "edition: 2\n"})
    command = project.in_tree("plan", "--base=HEAD")
    project.expect(command, upgrade=1)
    return bench.median(lambda: measure(project.sandbox, command))


def run(bench: Bench) -> list[Row]:
    rows = []
    for what, (make, usual) in _INPUTS.items():
        base, ours = _plan(bench, make(usual)), _plan(bench, make(usual * 10))
        goals = (
            within(ours.own_cpu, base.own_cpu, 12, "its own CPU time"),
            within(ours.own_memory, base.own_memory, 12, "the memory"),
        )
        work = f"`plan --base`, {usual * 10:,} {what}"
        rows += [Row(work, ours, goal, f"{usual:,}", base) for goal in goals]
    return rows
