"""A work directory, and an environment in which no program can find a real cluster."""

import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NoReturn, TypeVar

ROOT = Path(__file__).resolve().parents[2]
WORKLOAD_CHART = Path(__file__).resolve().with_name("workload")

T = TypeVar("T")
Command = Sequence[str | Path]


class LabError(Exception):
    """The run cannot go on; the message is for the user."""


class TimedOut(LabError):
    """What was waited for did not happen."""


@dataclass(frozen=True)
class Sandbox:
    directory: Path
    binaries: Path
    env: dict[str, str] = field(default_factory=dict)

    @staticmethod
    def create(directory: Path, binaries: Path) -> "Sandbox":
        directory, binaries = directory.resolve(), binaries.resolve()
        for name in ("syncer", "syncer-lab"):
            if not os.access(binaries / name, os.X_OK):
                raise LabError(f"{binaries} lacks {name}")
        for name in ("home", "tmp"):
            (directory / name).mkdir(parents=True)
        # A list of what to keep, because far too many variables can point a tool elsewhere.
        kept = ("PATH", "LD_LIBRARY_PATH", "ASAN_OPTIONS", "TSAN_OPTIONS", "UBSAN_OPTIONS")
        env = {name: os.environ[name] for name in kept if name in os.environ} | {
            "HOME": str(directory / "home"),
            "TMPDIR": str(directory / "tmp"),
            "KUBECONFIG": str(directory / "cluster/kubeconfig"),
            "GIT_CONFIG_NOSYSTEM": "1",
            "HELMFILE_UPGRADE_NOTICE_DISABLED": "true",
        }
        return Sandbox(directory, binaries, env)

    @property
    def syncer(self) -> Path:
        return self.binaries / "syncer"

    def child(self, name: str) -> "Sandbox":
        """A sandbox inside this one, with a home and a cluster of its own."""
        return Sandbox.create(self.directory / name, self.binaries)

    def with_env(self, **variables: str) -> "Sandbox":
        return replace(self, env=self.env | variables)

    def run(self, *command: str | Path, stdin: str = "") -> str:
        """Returns what the command prints, and raises if it fails."""
        done = subprocess.run(
            command, cwd=self.directory, env=self.env, input=stdin, capture_output=True, text=True
        )
        if done.returncode != 0:
            raise failure(command, done.returncode, done.stdout[-1000:] + done.stderr)
        return done.stdout

    def start(self, command: Command, log: Path) -> "subprocess.Popen[bytes]":
        """Starts a process in a session of its own, where Ctrl-C does not reach it."""
        with log.open("ab") as output:
            return subprocess.Popen(
                command,
                cwd=self.directory,
                env=self.env,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )


def failure(command: Command, code: int, output: str) -> LabError:
    words = " ".join(map(str, command))
    return LabError(f"`{words[:300]}` exited with {code}:\n{output[-3000:].strip()}")


def write(path: Path, text: str) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def await_value(what: str, probe: Callable[[], T | None], seconds: float, pause: float = 0.1) -> T:
    """Returns the first true value that `probe` gives."""
    deadline = time.monotonic() + seconds
    while not (value := probe()):
        if time.monotonic() > deadline:
            raise TimedOut(f"waited {seconds:.0f} s in vain for {what}")
        time.sleep(pause)
    return value


def run_main(main: Callable[[], int]) -> NoReturn:
    """Makes a signal unwind the stack, so that whatever was started is stopped."""
    signals = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)

    def unwind(number: int, _frame: object) -> None:
        for each in signals:
            signal.signal(each, lambda *_: None)
        sys.exit(128 + number)

    for number in signals:
        signal.signal(number, unwind)
    try:
        sys.exit(main())
    except LabError as error:
        sys.exit(f"error: {error}")
