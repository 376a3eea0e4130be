"""What the tools' command lines have in common."""

import argparse
from collections.abc import Callable
from pathlib import Path

from tools.lab.sandbox import ROOT


def new_parser(program: str, description: str | None) -> argparse.ArgumentParser:
    # No abbreviations, because the entry point looks for --bin by its full name.
    parser = argparse.ArgumentParser(prog=program, description=description, allow_abbrev=False)
    parser.add_argument(
        "--bin",
        type=Path,
        default=ROOT / "build/release",
        metavar="DIR",
        help="a directory with syncer and syncer-lab, to use in place of a build",
    )
    return parser


def at_least(least: int) -> Callable[[str], int]:
    def number(text: str) -> int:
        if int(text) < least:
            raise argparse.ArgumentTypeError(f"must be at least {least}")
        return int(text)

    return number
