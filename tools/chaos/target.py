"""What a fault is, and what it acts on."""

import random
import threading
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import CancelledError
from dataclasses import dataclass, field

from tools.chaos.author import Author
from tools.chaos.history_reader import HistoryReader
from tools.chaos.journal import Journal
from tools.chaos.replicas import Replicas
from tools.chaos.watch import ClusterWatch
from tools.lab.api_relay import ApiRelay
from tools.lab.cluster import Cluster
from tools.lab.git_server import GitServer
from tools.lab.sandbox import Sandbox, T, TimedOut, await_value

# Far more than a takeover and a restart of the API server need on a busy machine.
PATIENCE = 150


@dataclass
class Target:
    """All that the faults act on."""

    sandbox: Sandbox
    helm: str
    cluster: Cluster
    relay: ApiRelay
    git: GitServer
    replicas: Replicas
    author: Author
    journal: Journal
    watch: ClusterWatch
    history: HistoryReader
    api_server_up: threading.Lock = field(default_factory=threading.Lock)
    """Whoever holds it keeps the API server from being restarted."""
    stopping: threading.Event = field(default_factory=threading.Event)
    injected: Counter[str] = field(default_factory=Counter)
    injected_during_helm: Counter[str] = field(default_factory=Counter)

    def sleep(self, seconds: float) -> None:
        if self.stopping.wait(seconds):
            raise CancelledError

    def wait_for(self, what: str, probe: Callable[[], T | None], seconds: float = PATIENCE) -> T:
        """A takeover renews the time, since several in a row stop all work."""

        def unless_stopping() -> T | None:
            self.sleep(0.15)
            return probe()

        while True:
            takeovers = self.replicas.takeovers
            try:
                return await_value(what, unless_stopping, seconds, pause=0)
            except TimedOut:
                if self.replicas.takeovers == takeovers:
                    raise

    def happens_within(self, seconds: float, probe: Callable[[], object]) -> bool:
        deadline = time.monotonic() + seconds
        while not probe():
            if time.monotonic() > deadline:
                return False
            self.sleep(0.1)
        return True


@dataclass(frozen=True)
class Fault:
    """One fault of the schedule. It has its own generator, so threads cannot change its draws."""

    kind: "Kind"
    number: int
    chance: random.Random

    def announce(self, target: Target, detail: str, helms: int | None = None) -> None:
        helms = len(target.replicas.running_helms()) if helms is None else helms
        target.injected[self.kind.name] += 1
        target.injected_during_helm[self.kind.name] += helms > 0
        about = f"{detail}; helm processes: {helms}"
        target.journal.say(f"fault {self.number}: {self.kind.name} ({about})")


@dataclass(frozen=True)
class Kind:
    name: str
    inject: Callable[[Target, Fault], None]
    lane: str
    """Faults in different lanes may overlap."""
    weight: int
    """Low for those that cost a takeover, during which nothing else can go wrong."""
