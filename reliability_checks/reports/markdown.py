"""Markdown for a pull request or a step summary.

Users' text appears only as code, where no link, mention or markup is live. The limits keep
the page within a comment's 65,536 characters.
"""

import re
from collections.abc import Sequence
from textwrap import fill

from reliability_checks.gate.record import CheckResult, RunResult, worst_first
from reliability_checks.reports.escaping import clipped, printable
from reliability_checks.reports.scorecard import is_scored, scorecards
from reliability_checks.reports.summaries import (
    HELD_NOTE,
    bar_name,
    bar_text,
    causes,
    confidence_text,
    estimate_text,
    gold_note,
    interval_text,
    is_told_by_figures,
    status_counts,
    summary,
    unsettled_note,
)
from reliability_checks.reports.timeline import timeline

_ROWS = 60
_SLICES_OF_A_CHECK = 10
_EXPLAINED = 10
_NAME_LENGTH = 100
_BLOCK_LENGTH = 2000
_HEADING = (
    "| Status | Check | Statistic | Value | Interval | {} | Items | Raters |\n"
    "| --- | --- | --- | ---: | ---: | ---: | ---: | ---: |"
)


def render(run: RunResult) -> str:
    parts = ["## Reliability checks", f"**{summary(run)}**"]
    if run.errors:
        parts.append(_block([str(each) for each in run.errors]))
    shown = _shown(run)
    if shown:
        parts.append("\n".join([_HEADING.format(bar_name(shown).capitalize()), *map(_row, shown)]))
    if rest := [each for each in run.checks if each not in shown]:
        parts.append(f"Not shown: {status_counts(rest)}. The JSON report has every result.")
    if unsettled := unsettled_note(run.checks):
        parts.append(f"\\{unsettled}")
    if any(each.is_held for each in shown):
        parts.append(HELD_NOTE)
    cards = scorecards(run)
    if named := [sentence for card in cards for sentence in card.sentences(_EXPLAINED)]:
        parts += ["### Scorecard", _block(named)]
    remarkable = [each for each in shown if each.messages and each.status != "skip"]
    remarkable = [each for each in remarkable if not (each.slice and is_told_by_figures(each))]
    if cards:
        remarkable = [each for each in remarkable if causes(each) or not is_scored(each)]
    for result in remarkable[:_EXPLAINED]:
        status = result.status.upper() + "\\*" * result.is_unsettled
        parts += [f"### {status} {_name(result)}", _block(result.messages)]
    return "\n\n".join(filter(None, [*parts, gold_note(run)])) + "\n"


def _shown(run: RunResult) -> list[CheckResult]:
    """The worst first, with no check's slices crowding out another check."""
    checks = [worst_first(results) for results in run.by_check()]
    share = min(max(_ROWS // max(len(checks), 1), 1), _SLICES_OF_A_CHECK)
    if len(run.checks) <= _ROWS:
        share = _ROWS
    shown = worst_first([each for results in checks for each in results[:share]])[:_ROWS]
    for results in run.by_check():
        # Dates and weeks keep their check's places in the table, and take them in order of time.
        places = [at for at, each in enumerate(shown) if each.check.key == results[0].check.key]
        for at, each in zip(places, timeline(results, len(places)) or (), strict=False):
            shown[at] = each
    return shown


def _row(result: CheckResult) -> str:
    counts, status = result.counts, result.status.upper()
    cells = [
        (status if result.status in ("pass", "skip") else f"**{status}**")
        + (" \\*" if result.is_unsettled else " (pass held)" if result.is_held else ""),
        _name(result).replace("|", "\\|"),
        result.label,
        estimate_text(result),
        f"{interval_text(result)} ({confidence_text(result.check)})" if result.interval else "",
        "at most " * result.check.rule.is_max + bar_text(result),
        f"{counts.items:,}" if counts else "",
        f"{counts.raters:,}" if counts and counts.raters else "",
    ]
    return f"| {' | '.join(cells)} |"


def _name(result: CheckResult) -> str:
    text = clipped(printable(result.title), _NAME_LENGTH)
    ticks = "`" * (_longest_ticks(text) + 1)
    return f"{ticks} {text} {ticks}" if "`" in text else f"`{text}`"


def _block(messages: Sequence[str]) -> str:
    lines = (fill(printable(each), 88, break_on_hyphens=False) for each in messages)
    text = clipped("\n".join(lines), _BLOCK_LENGTH)
    fence = "`" * max(_longest_ticks(text) + 1, 3)
    return f"{fence}text\n{text}\n{fence}"


def _longest_ticks(text: str) -> int:
    return max(map(len, re.findall("`+", text)), default=0)
