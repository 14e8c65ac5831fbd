"""GitHub Actions annotations: one for each check that did not pass, at the check's line."""

from collections.abc import Iterator
from pathlib import Path

from reliability_checks.errors import Problem
from reliability_checks.gate.decide import enforced
from reliability_checks.gate.record import RunResult, worst_first
from reliability_checks.reports.escaping import clipped, printable
from reliability_checks.reports.summaries import headline, sentences, status_counts

_SHOWN_PER_LEVEL = 10
"""GitHub drops the rest, so the worst come first."""
_SLICES_NAMED = 5
_LEVELS = {"error": "error", "fail": "error", "warn": "warning"}
_IN_MESSAGE = {ord(each): f"%{ord(each):02X}" for each in "%\r\n"}
_IN_PROPERTY = {ord(each): f"%{ord(each):02X}" for each in "%\r\n:,"}


def annotations(run: RunResult, workspace: Path) -> str:
    """`workspace` is the repository's root, from which GitHub looks for a file."""
    commands: dict[str, list[str]] = {"error": [], "warning": []}
    for level, title, problem in _problems(run):
        properties = _place(problem, workspace) | {"title": clipped(printable(title), 200)}
        written = ",".join(f"{k}={v.translate(_IN_PROPERTY)}" for k, v in properties.items())
        message = clipped(problem.message, 4000).translate(_IN_MESSAGE)
        commands[level].append(f"::{level} {written}::{message}\n")
    return "".join(line for lines in commands.values() for line in lines[:_SHOWN_PER_LEVEL])


def _problems(run: RunResult) -> Iterator[tuple[str, str, Problem]]:
    for problem in run.errors:
        text = printable(str(problem))
        yield "error", "reliability-checks: no verdict", Problem(text, problem.file, problem.line)
    checks = {results[0]: results for results in map(worst_first, run.by_check())}
    for worst in worst_first(list(checks)):
        if worst.status not in _LEVELS:
            continue
        lines = sentences(worst)
        if worst.slice:
            others = [each for each in checks[worst][1:_SLICES_NAMED] if each.status in _LEVELS]
            opening = f"{status_counts(checks[worst])}. The worst is {printable(worst.slice_name)}:"
            lines = [opening, *lines, *map(headline, others)]
        level = _LEVELS[enforced(worst.status, strict=run.strict)]
        title = f"{worst.status.upper()} {worst.name}"
        yield level, title, Problem("\n".join(lines), worst.check.config, worst.check.line)


def _place(problem: Problem, workspace: Path) -> dict[str, str]:
    if not problem.file:
        return {}
    path, root = Path(problem.file).resolve(), workspace.resolve()
    file = path.relative_to(root).as_posix() if path.is_relative_to(root) else problem.file
    return {"file": printable(file)} | ({"line": str(problem.line)} if problem.line else {})
