"""What /proc says about a process. One that has ended reads as empty."""

import os
import time
from collections import defaultdict
from pathlib import Path

MIB = 2**20


def _read(pid: int, name: str) -> str:
    try:
        with open(f"/proc/{pid}/{name}", errors="replace") as file:
            return file.read()
    except OSError:
        return ""


def _number(pid: int, name: str, key: str) -> int:
    _, found, rest = _read(pid, name).partition(f"\n{key}:")
    return int(rest.split(maxsplit=1)[0]) if found else 0


def resident(pid: int) -> int:
    return _number(pid, "status", "VmRSS") * 1024


def peak_resident(pid: int) -> int:
    return _number(pid, "status", "VmHWM") * 1024


def proportional(pid: int) -> int:
    """Resident bytes with shared pages divided among their users, so that sums mean something."""
    return _number(pid, "smaps_rollup", "Pss") * 1024


def private(pid: int) -> int:
    return sum(_number(pid, "smaps_rollup", f"Private_{key}") for key in ("Clean", "Dirty")) * 1024


def cpu_seconds(pid: int) -> float:
    """Without its children's. The process must exist, if only as a zombie."""
    # This is clock_getcpuclockid, which Python lacks; /proc counts only hundredths of a second.
    return time.clock_gettime((~pid << 3) | 2)


def threads(pid: int) -> int:
    return _number(pid, "status", "Threads")


def descriptors(pid: int) -> int:
    try:
        return len(os.listdir(f"/proc/{pid}/fd"))
    except OSError:
        return 0


def descendants(pid: int) -> list[int]:
    children = defaultdict(list)
    for other in map(int, filter(str.isdigit, os.listdir("/proc"))):
        # The name before these fields may itself hold spaces and brackets.
        if fields := _read(other, "stat").rpartition(")")[2].split():
            children[int(fields[1])].append(other)
    found = list(children[pid])
    for each in found:
        found.extend(children.pop(each, []))
    return found


def is_alive(pid: int) -> bool:
    """False for a zombie too."""
    return resident(pid) > 0


def disk_usage(directory: Path) -> int:
    """Counts blocks, so that a pile of tiny files or empty directories shows."""
    total = 0
    for parent, folders, files in os.walk(directory):
        for name in folders + files:
            try:
                total += os.lstat(os.path.join(parent, name)).st_blocks * 512
            except FileNotFoundError:
                continue
    return total
