"""One line of the results."""

from dataclasses import dataclass

from tools.bench.measure import Usage


@dataclass(frozen=True)
class Goal:
    result: str
    target: str = ""
    met: bool | None = None
    """None where there is no target."""
    value: float = 0


@dataclass(frozen=True)
class Row:
    work: str
    syncer: Usage
    goal: Goal
    beside: str = ""
    peer: Usage | None = None
    note: str = ""


def faster(ours: Usage, peer: Usage, times: float) -> Goal:
    ratio = peer.wall / ours.wall
    return Goal(f"{ratio:.1f}× faster", f"≥ {times:g}×", ratio >= times, ratio)


def within(ours: float, peer: float, times: float, of: str = "the time") -> Goal:
    ratio = ours / peer
    return Goal(f"{ratio:.2f}× {of}", f"≤ {times:g}×", ratio <= times, ratio)


def compared(ours: float, peer: float) -> Goal:
    return Goal(f"{ours / peer:.2f}× the time", value=ours / peer)


def at_most(amount: float, limit: float, unit: str) -> Goal:
    return Goal(f"{round(amount, 1):g} {unit}", f"≤ {limit:g}", amount <= limit, amount)
