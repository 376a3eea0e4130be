"""The results as Markdown."""

import os
import platform
import re
from collections.abc import Sequence
from pathlib import Path

from tools.bench.measure import Usage
from tools.bench.row import Row
from tools.lab.procfs import MIB
from tools.lab.sandbox import Sandbox

_HEAD = (
    "| Work | Wall | CPU | Peak MiB | Beside | Wall | CPU | Peak MiB | Result | Target | Met |\n"
    "|---|--:|--:|--:|---|--:|--:|--:|---|---|---|"
)
_LEGEND = (
    "CPU and memory are the program's own, and in brackets with its children. Memory is sampled."
    " Short commands show the median of several runs. No hook runs, on either side."
)


def machine(sandbox: Sandbox) -> dict[str, str]:
    model = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    cores = len(os.sched_getaffinity(0))
    versions = (
        sandbox.run(sandbox.syncer, "--version"),
        sandbox.run("helm", "version", "--template=helm {{.Version}}"),
        sandbox.run("helmfile", "--version").replace("version ", ""),
        sandbox.run("kube-apiserver", "--version"),
    )
    return {
        "Hardware": f"{cores} cores of {model[1] if model else 'a CPU'}, {memory:.0f} GiB,"
        f" Linux {platform.release()}, shared with the control plane",
        "Programs": ", ".join(version.strip() for version in versions),
    }


def _seconds(amount: float) -> str:
    return f"{amount * 1000:.0f} ms" if amount < 1 else f"{amount:.{2 if amount < 10 else 1}f} s"


def _mebibytes(amount: float) -> str:
    return f"{amount / MIB:.0f}"


def _cells(usage: Usage | None) -> list[str]:
    usage = usage or Usage()
    cells = []
    for own, total, show in (
        (usage.wall, 0, _seconds),
        (usage.own_cpu, usage.cpu, _seconds),
        (usage.own_memory, usage.memory, _mebibytes),
    ):
        with_children = f" ({show(total)})" if total > own * 1.05 else ""
        cells.append(show(own) + with_children if own else "")
    return cells


def markdown(facts: dict[str, str], rows: Sequence[Row]) -> str:
    lines = [*(f"- {name}: {fact}" for name, fact in facts.items()), "", _HEAD]
    for row in rows:
        met = {True: "yes", False: "**no**", None: ""}[row.goal.met]
        sides = [row.work, *_cells(row.syncer), row.beside, *_cells(row.peer)]
        lines.append(f"| {' | '.join([*sides, row.goal.result, row.goal.target, met])} |")
    notes = dict.fromkeys([_LEGEND, *(row.note for row in rows if row.note)])
    return "\n".join([*lines, "", *(f"- {note}" for note in notes)])
