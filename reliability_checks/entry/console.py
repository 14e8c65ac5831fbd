"""Standard output and exit codes."""

import io
import os
import sys
from contextlib import suppress
from enum import IntEnum
from typing import TYPE_CHECKING, Any, TextIO

from reliability_checks.reports.escaping import escape_ci_commands

if TYPE_CHECKING:
    from reliability_checks.gate.record import RunResult


class Exit(IntEnum):
    PASSED = 0
    FAILED = 1
    NO_VERDICT = 2


def exit_code(run: "RunResult") -> Exit:
    return {"error": Exit.NO_VERDICT, "fail": Exit.FAILED}.get(run.status, Exit.PASSED)


def is_terminal(stream: TextIO | None) -> bool:
    return stream is not None and stream.isatty() and os.environ.get("TERM") != "dumb"


def wants_colour() -> bool:
    return is_terminal(sys.stdout) and not os.environ.get("NO_COLOR")


class _Pipe(io.FileIO):
    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except BrokenPipeError:
            return len(data)


def outlast_reader() -> None:
    """Let a reader such as `head` leave early. click would exit 1, which means a failed check."""
    if sys.stdout is not None and not sys.stdout.isatty():
        pipe = io.BufferedWriter(_Pipe(sys.stdout.fileno(), "w", closefd=False))
        sys.stdout = io.TextIOWrapper(pipe, sys.stdout.encoding, "backslashreplace")


def show(text: str, *, encoding: str | None = None) -> None:
    """Print, whatever the console can encode."""
    if sys.stdout is not None:
        data = escape_ci_commands(text).encode(encoding or sys.stdout.encoding, "backslashreplace")
        sys.stdout.buffer.write(data)
        sys.stdout.buffer.flush()


def show_aside(text: str) -> None:
    """Print to standard error exactly this, if there is anywhere to print it."""
    with suppress(OSError, AttributeError):
        sys.stderr.write(text)
        sys.stderr.flush()


def complain(message: str) -> None:
    show_aside(escape_ci_commands(f"reliability-checks: {message}\n"))
