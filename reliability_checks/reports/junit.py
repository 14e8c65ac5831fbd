"""JUnit XML as GitLab and Jenkins read it: a suite for each config, a case for each result."""

from collections import Counter
from collections.abc import Iterator, Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from reliability_checks.errors import Problem
from reliability_checks.frozen import Frozen
from reliability_checks.gate.decide import Status, enforced
from reliability_checks.gate.record import RunResult
from reliability_checks.reports.escaping import printable
from reliability_checks.reports.summaries import headline, sentences

_PRODUCT = "reliability-checks"
_TAGS = {"fail": "failure", "error": "error", "skip": "skipped"}


class _Case(Frozen):
    name: str
    status: Status
    message: str
    text: str
    file: str | None
    line: int | None
    reason: str | None = None


def render(run: RunResult) -> str:
    cases = list(_cases(run))
    by_file: dict[str, list[_Case]] = {}
    for case in cases:
        by_file.setdefault(printable(case.file or _PRODUCT), []).append(case)
    root = Element("testsuites", _totals(cases), name=_PRODUCT)
    taken = Counter[tuple[str, str]]()
    for file, own in by_file.items():
        suite = SubElement(root, "testsuite", _totals(own), name=file)
        suite.set("skipped", str(sum(case.status == "skip" for case in own)))
        suite.set("timestamp", run.created.removesuffix("Z"))
        # Jenkins takes what precedes the last dot for a package.
        classname = f"{_PRODUCT}.{file.replace('.', '_')}"
        for case in own:
            name = printable(case.name)
            # GitLab shows only the first of a name, which could hide a failure.
            while repeats := taken[classname, name]:
                taken[classname, name] += 1
                name = f"{name} ({repeats + 1})"
            taken[classname, name] = 1
            _fill(SubElement(suite, "testcase", classname=classname, name=name, time="0"), case)
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="unicode")}\n'


def _cases(run: RunResult) -> Iterator[_Case]:
    for problem in run.errors or (() if run.checks else [Problem("No check was run.")]):
        text = printable(str(problem))
        yield _Case("(setup)", "error", text, text, problem.file, problem.line)
    for each in run.checks:
        lines = [*(["Warning."] if each.status == "warn" else []), *sentences(each)]
        status, text = enforced(each.status, strict=run.strict), "\n".join(lines)
        yield _Case(
            each.title,
            status,
            headline(each),
            text,
            each.check.config,
            each.check.line,
            each.reason,
        )


def _totals(cases: Sequence[_Case]) -> dict[str, str]:
    counts = Counter(case.status for case in cases)
    # Durations stay out, so that the same input gives the same file.
    totals = {"tests": len(cases), "failures": counts["fail"], "errors": counts["error"], "time": 0}
    return {key: str(value) for key, value in totals.items()}


def _fill(element: Element, case: _Case) -> None:
    if case.file:
        element.set("file", printable(case.file))
    if case.line:
        element.set("line", str(case.line))
    body = SubElement(element, _TAGS.get(case.status, "system-out"))
    # Both servers would publish the file named after this marker.
    body.text = case.text.replace("[[ATTACHMENT|", "[[ ATTACHMENT|")
    if case.status in _TAGS:
        body.set("message", case.message)
    if case.status in ("fail", "error"):
        body.set("type", case.reason or case.status)
