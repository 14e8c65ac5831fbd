"""Standard output and exit codes."""

import os
import sys
from contextlib import suppress
from enum import IntEnum
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from reliability_checks.gate.results import RunResult


class Exit(IntEnum):
    PASSED = 0
    FAILED = 1
    NO_VERDICT = 2


def exit_code(run: "RunResult") -> Exit:
    return {"error": Exit.NO_VERDICT, "fail": Exit.FAILED}.get(run.status, Exit.PASSED)


def wants_colour() -> bool:
    is_terminal = sys.stdout is not None and sys.stdout.isatty()
    return is_terminal and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def show(text: str, *, encoding: str | None = None) -> None:
    """Print, whatever the console can encode. A reader that has left does not alter the verdict."""
    if sys.stdout is None:
        return
    with suppress(BrokenPipeError):
        sys.stdout.buffer.write(text.encode(encoding or sys.stdout.encoding, "backslashreplace"))
        sys.stdout.buffer.flush()


def complain(message: str) -> None:
    with suppress(OSError, AttributeError):
        sys.stderr.write(f"reliability-checks: {message}\n")
