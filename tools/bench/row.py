"""One line of the results."""

from dataclasses import dataclass, replace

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


def compared(ours: float, peer: float, of: str = "the time") -> Goal:
    ratio = ours / peer
    return Goal(f"{ratio:.2f}× {of}", value=ratio)


def within(ours: float, peer: float, times: float, of: str = "the time") -> Goal:
    goal = compared(ours, peer, of)
    return replace(goal, target=f"≤ {times:g}×", met=goal.value <= times)


def at_most(amount: float, limit: float, unit: str) -> Goal:
    return Goal(f"{round(amount, 1):g} {unit}", f"≤ {limit:g}", amount <= limit, amount)
