"""Starting servers, and waiting for things to happen."""

import re
import subprocess
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

# Only a test that is about to fail waits this long.
PATIENCE = 120


def eventually(read: Callable[[], Any], accept: Callable[[Any], Any] = bool, what: str = "") -> Any:
    """Returns the first value of `read` that `accept` likes."""
    deadline = time.monotonic() + PATIENCE
    while not accept(value := read()):
        if time.monotonic() > deadline:
            raise AssertionError(f"gave up waiting for {what}; last saw {value!r:.2000}")
        time.sleep(0.1)
    return value


def stop(process: subprocess.Popen[bytes]) -> None:
    process.terminate()
    try:
        process.wait(PATIENCE)
    finally:
        process.kill()


def start(
    command: list[str], environment: dict[str, str], log: Path, cleanup: ExitStack, banner: str
) -> tuple[subprocess.Popen[bytes], str]:
    """Starts a server, and returns it with what the group in `banner` matches in its output."""
    with log.open("wb") as output:
        process = subprocess.Popen(
            command,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
        )
    cleanup.callback(stop, process)
    eventually(
        log.read_text,
        lambda text: re.search(banner, text) or process.poll() is not None,
        command[0],
    )
    found = re.search(banner, log.read_text())
    if not found:
        raise AssertionError(f"{command[0]} did not start:\n{log.read_text()}")
    return process, found[1]
