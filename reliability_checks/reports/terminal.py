"""The terminal report: a line for each result, and under it what to do and why."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from textwrap import wrap

from click import style
from msgspec import Struct

from reliability_checks.config.questions import QUESTION
from reliability_checks.errors import counted, listed
from reliability_checks.findings import Finding
from reliability_checks.gate.decide import Status
from reliability_checks.gate.record import CheckResult, RunResult, worst_first
from reliability_checks.reports.escaping import printable
from reliability_checks.reports.scorecard import is_scored, scorecards
from reliability_checks.reports.steps import steps
from reliability_checks.reports.summaries import (
    bar_name,
    causes,
    estimate_text,
    gated_limit,
    interval_text,
    marked_bar,
    reference,
    slice_values,
    status_counts,
    summary,
    unsettled_note,
)
from reliability_checks.reports.timeline import timeline
from reliability_checks.reports.wording import topic

WIDTH = 80
SCREEN = 40
_INDENT = " " * 6
_SLICES_SHOWN = 12
_WORST_SHOWN = 8
_QUESTIONS_SHOWN = (_SLICES_SHOWN, 3, 1)
_RATERS_NAMED = 4
_SLICES_EXPLAINED = 1
_IN_TO_DO = ("measure_on_fresh_items",)
_COLOURS = {"pass": "green", "warn": "yellow", "fail": "red", "error": "magenta", "skip": "blue"}


def render(run: RunResult, *, colour: bool = False) -> str:
    """A rubric whose every question would not fit on a screen shows only its worst."""
    is_rubric = any(QUESTION in each.slice for each in run.checks)
    for questions in _QUESTIONS_SHOWN:
        lines = _lines(run, colour, questions)
        if len(lines) <= SCREEN or not is_rubric:
            break
    return "\n".join([*lines, ""])


def _lines(run: RunResult, colour: bool, questions: int) -> list[str]:
    """`questions` is how many of a check's to show."""
    is_brief = questions < _SLICES_SHOWN
    checks, cards = run.by_check(), scorecards(run)
    scored = {name for card in cards for name in card.checks}
    shown = [
        _shown_of_rubric(results, questions, is_on_card=results[0].name in scored)
        if QUESTION in results[0].slice and (is_brief or len(results) > _SLICES_SHOWN)
        else _shown(results)
        for results in checks
    ]
    page = _Page(colour, shown, set() if is_brief else None)
    lines = [line for error in run.errors for line in page.sentence(str(error), "error")]
    if page.has_figures:
        lines += [*([""] if lines else []), page.heading()]
    for results, own in zip(checks, shown, strict=True):
        lines += [*page.check(results, own), ""]
    closing = [sentence for card in cards for sentence in card.sentences(_RATERS_NAMED)]
    if any(each.slice and each.is_unsettled for each in run.checks):
        closing.append(unsettled_note(run.checks))
    if closing:
        lines += [*(line for sentence in closing for line in page.sentence(sentence)), ""]
    if not run.checks and lines:
        lines.append("")
    return [*lines, page.styled(summary(run), run.status)]


def _shown(results: Sequence[CheckResult]) -> list[CheckResult]:
    if len(results) <= _SLICES_SHOWN:
        return list(results)
    if periods := timeline(results, _WORST_SHOWN):
        return periods
    worst = [each for each in worst_first(results) if each.status != "skip"]
    unwell = sum(each.status != "pass" for each in worst)
    return worst[: min(max(unwell, 3), _WORST_SHOWN)]


def _shown_of_rubric(
    results: Sequence[CheckResult], most: int, *, is_on_card: bool
) -> list[CheckResult]:
    """The scorecard speaks for raters who are merely low, but cannot say why others fail."""
    worst = [each for each in worst_first(results) if each.status != "skip"]
    unwell = [each for each in worst if each.status != "pass"]
    if is_on_card:
        return [each for each in unwell if causes(each) or not is_scored(each)][:1]
    return unwell[: min(most, _WORST_SHOWN)] or worst[:1]


def _name(result: CheckResult) -> str:
    return printable(f"  {slice_values(result)}" if result.slice else result.name)


def _cells(result: CheckResult) -> list[str]:
    counts = result.counts
    return [
        result.label,
        estimate_text(result) or "-",
        interval_text(result),
        marked_bar(result),
        f"{counts.items:,}" if counts else "",
        f"{counts.raters:,}" if counts and counts.raters else "",
    ]


class _Page(Struct, dict=True):
    colour: bool
    shown: list[list[CheckResult]]
    said: set[str] | None
    """Where room is short, the remarks on the data that earlier checks have made."""

    def __post_init__(self) -> None:
        rows = [each for results in self.shown for each in results if each.counts]
        self.has_figures = bool(rows)
        self._titles = ["statistic", "value", "interval", bar_name(rows), "items", "raters"]
        levels = {each.check.confidence for each in rows}
        if len(levels) == 1:
            self._titles[2] = f"{levels.pop() * 100:g}% interval"
        self._widths = [
            max(map(len, column)) for column in zip(self._titles, *map(_cells, rows), strict=True)
        ]
        longest = max(map(len, ["check", *map(_name, rows)]))
        spare = WIDTH - len(_INDENT) - sum(self._widths)
        self._gap = "  " if spare - 2 * len(self._widths) >= min(longest, 12) else " "
        self._name_width = max(min(longest, spare - len(self._gap) * len(self._widths)), 0)

    def styled(self, text: str, status: Status | None = None) -> str:
        if not self.colour:
            return text
        return style(text, fg=_COLOURS[status], bold=True) if status else style(text, dim=True)

    def heading(self) -> str:
        return self.styled(_INDENT + self._aligned("check"[: self._name_width], self._titles))

    def sentence(self, text: str, status: Status | None = None) -> list[str]:
        lines = wrap(printable(text), WIDTH - len(_INDENT), break_on_hyphens=False)
        first = self._word(status) if status else _INDENT
        return [(_INDENT if at else first) + line for at, line in enumerate(lines)]

    def check(self, results: Sequence[CheckResult], shown: Sequence[CheckResult]) -> Iterator[str]:
        if not results[0].slice:
            yield from self._line(results[0])
            yield from self.sentence(_to_do(results[0]))
            yield from self._say(results[0].findings)
            yield from map(self.styled, self.sentence(_about(results[0], alone=True)))
            return
        worst = worst_first(results)
        grouping = " and ".join(worst[0].slice)
        yield from self.sentence(
            f"{worst[0].name}, by {grouping}: {status_counts(results)}", worst[0].status
        )
        yield from map(self.styled, self.sentence(_about(worst[0], alone=False)))
        common = _common(results)
        explained = [each for each in worst_first(shown) if each.status != "pass"][
            :_SLICES_EXPLAINED
        ]
        for result in shown:
            yield from self._line(result)
            is_brief = result not in explained or result.status == "skip"
            yield from self.sentence("" if is_brief else _to_do(result))
            yield from self._say(_brief(result) if is_brief else result.findings, common)
        if rest := [each for each in results if each not in shown]:
            yield from self.sentence(_about_rest(rest) if shown else "")
            copied = {pair.raters: pair.finding for each in rest for pair in each.copied[:1]}
            yield from self._say([*copied.values()][:3], common)
        yield from self._say(common)

    def _say(self, findings: Iterable[Finding], but: Sequence[Finding] = ()) -> Iterator[str]:
        for finding in (e for e in findings if e not in but and e.code not in _IN_TO_DO):
            text = str(finding)
            is_remark = topic(finding) != "verdicts" or finding.code == "allow_if_sound"
            if self.said is None or not is_remark:
                yield from self.sentence(text)
            elif text not in self.said:
                self.said.add(text)
                yield from self.sentence(text)

    def _word(self, status: Status, mark: str = "") -> str:
        word = status.upper() + mark
        return self.styled(word, status) + " " * (len(_INDENT) - len(word))

    def _line(self, result: CheckResult) -> list[str]:
        name = _name(result)
        start = self._word(result.status, "*" if result.is_unsettled else "")
        room = WIDTH - len(_INDENT)
        if result.status == "skip":
            name += f" (under {counted(result.check.rule.skip_under or 0, 'item')})"
        short = name if len(name) <= room else name[: room - 3] + "..."
        if not result.counts:
            return [start + short]
        if len(name) <= self._name_width:
            return [start + self._aligned(name, _cells(result))]
        return [start + short, _INDENT + self._aligned("", _cells(result))]

    def _aligned(self, name: str, cells: Sequence[str]) -> str:
        label, *figures = cells
        right = [cell.rjust(width) for cell, width in zip(figures, self._widths[1:], strict=True)]
        left = [name.ljust(self._name_width), label.ljust(self._widths[0])]
        return self._gap.join(left + right).rstrip()


def _to_do(result: CheckResult) -> str:
    actions = " ".join(action for action, _ in steps(result))
    return actions and f"To do: {actions}"


def _about_rest(rest: Sequence[CheckResult]) -> str:
    counts = f"... and {len(rest):,} more: {status_counts(rest)}."
    failed = worst_first([each for each in rest if each.status == "fail"])
    if failed and [*failed[0].slice] == [QUESTION]:
        return f"{counts} Failed: {listed(map(slice_values, failed), _SLICES_SHOWN)}."
    return counts


def _common(results: Sequence[CheckResult]) -> list[Finding]:
    """Remarks that every slice carries, which need saying only once."""
    judged = [each for each in results if each.status != "skip"]
    if len(judged) < 2:
        return []
    return [one for one in judged[0].findings if all(one in each.findings for each in judged)]


def _brief(result: CheckResult) -> list[Finding]:
    """What the slice's own line does not show."""
    if result.status == "skip":
        return []
    cautions = result.measured.findings if result.measured and result.status != "fail" else ()
    remarks = [each for each in result.findings if topic(each) == "drift" or each in cautions]
    return [*causes(result)[:1], *remarks, *(pair.finding for pair in result.copied[:1])]


def _about(result: CheckResult, *, alone: bool) -> str:
    """What was measured, and the conventional word for the value."""
    check, parts = result.check, []
    if alone and result.band and result.reason != "too_few_items" and not result.is_held:
        parts.append(f"{result.band.name.capitalize()} ({result.band.scale}).")
    if check.reference and result.measured:
        parts.append(f"Held against {reference(check)}.")
    if check.versus and result.measured:
        parts.append(f"Minus the result of {check.versus}.")
    if gated_limit(check) and result.measured:
        parts.append(f"Gated on the {gated_limit(check)}.")
    if check.allow and result.measured:
        parts.append(f"The config allows: {', '.join(check.allow)}.")
    if result.measured and (model := result.measured.model):
        is_pass = result.status == "pass"
        parts.append(f"Model: {model.description}." if is_pass else str(model.finding))
    return " ".join(parts)
