"""Inside GitHub Actions, a run also leaves annotations and a step summary."""

import os
from contextlib import suppress
from pathlib import Path

from reliability_checks.entry.console import complain, show_aside
from reliability_checks.errors import explain_failure
from reliability_checks.gate.record import RunResult
from reliability_checks.reports import github, markdown


def announce(run: RunResult) -> None:
    """Nobody asked for these, so no fault in them alters the verdict."""
    for what, step in (("annotations", _annotate), ("step summary", _summarise)):
        try:
            step(run)
        except Exception as error:
            complain(f"The {what} could not be written. {explain_failure(error)}")


def _annotate(run: RunResult) -> None:
    # The runner reads both streams, and standard output may be JSON or a file.
    show_aside(github.annotations(run, Path(os.environ.get("GITHUB_WORKSPACE", ""))))


def _summarise(run: RunResult) -> None:
    if not (name := os.environ.get("GITHUB_STEP_SUMMARY")):
        return
    path, content = Path(name), f"\n{markdown.render(run)}".encode()
    before = path.stat().st_size if path.exists() else 0
    try:
        with path.open("ab") as stream:
            stream.write(content)
    except BaseException:
        with suppress(OSError):
            os.truncate(path, before)
        raise
