"""A result's earlier runs: as a chart, and as a line small enough for a table."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import TYPE_CHECKING

from reliability_checks.errors import counted
from reliability_checks.gate.record import CheckResult, TrendPoint
from reliability_checks.reports.summaries import value_text
from reliability_checks.reports.wording.figures import bar

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_BLUE, _PALE, _INK, _GREY, _RED = "#2457a6", "#8fb0e0", "#1c2430", "#586273", "#b3261e"
_MOST_CHARTED = 400
_MOST_DOTTED = 40
_MOST_IN_A_TABLE = 60
_TICKS = 4


def caption(result: CheckResult) -> str:
    earlier, max_drop = result.trend[-_MOST_CHARTED:], result.check.rule.max_drop
    text = (
        f"{counted(len(earlier), 'earlier run')} since {earlier[0].time:%Y-%m-%d}, and this one. "
        "The band is the interval, and a red cross is a run that did not pass."
    )
    if result.baseline:
        anchor = value_text(result.baseline.estimate, result.check)
        runs = ("the one run", "the mean of the two runs", "the mean of the first three runs")
        passed = min(sum(each.passed for each in result.trend), len(runs))
        text += f" The baseline, {anchor}, is {runs[passed - 1]} that passed"
        text += "." if max_drop is None else f"; the {_edge(result)} is {bar(max_drop)} from it."
    if result.check.rule.fails_only_if_clear:
        text += " A run fails only when it is past a line by more than luck explains."
    return text


def _edge(result: CheckResult) -> str:
    return "ceiling" if result.check.rule.is_max else "floor"


def draw(axes: Axes, result: CheckResult) -> None:
    """Runs are evenly spaced, so that several in a day do not hide one another."""
    points, rule = _with_this_run(result, _MOST_CHARTED), result.check.rule
    runs, values = range(len(points)), [each.estimate for each in points]
    lower = [each.estimate if each.lower is None else each.lower for each in points]
    upper = [each.estimate if each.upper is None else each.upper for each in points]
    axes.fill_between(runs, lower, upper, color=_PALE, alpha=0.3, linewidth=0)
    marker = "o" if len(points) <= _MOST_DOTTED else ""
    axes.plot(
        runs, values, color=_BLUE, linewidth=1.8 if marker else 1, marker=marker, markersize=3
    )
    failed = [at for at in runs if not points[at].passed]
    axes.plot(failed, [values[at] for at in failed], "x", color=_RED, markersize=6)
    threshold = f"{'maximum' if rule.is_max else 'minimum'} {bar(rule.bar)}"
    axes.axhline(rule.bar, color=_INK, linewidth=1, label=threshold)
    if result.baseline:
        anchor = result.baseline.estimate
        axes.axhline(anchor, color=_GREY, linewidth=1, linestyle=":", label="baseline")
        if rule.max_drop is not None:
            edge = anchor - rule.sign * rule.max_drop
            axes.axhline(edge, color=_RED, linewidth=1, ls="--", label=_edge(result))
    ticks = sorted({round(step * runs[-1] / (_TICKS - 1)) for step in range(_TICKS)})
    names = [f"{points[at].time:%Y-%m-%d}" for at in ticks[:-1]]
    if len(set(names)) < len(names):
        names = [f"run {at + 1}" for at in ticks[:-1]]
    axes.set_xticks(ticks, [*names, "this run"])
    axes.set(ylabel=result.label)
    axes.locator_params(axis="y", nbins=5)
    axes.legend(loc="lower center", bbox_to_anchor=(0.46, 0.98), ncols=3, fontsize=9)


def sparklines(results: Sequence[CheckResult]) -> dict[CheckResult, str]:
    """For each that has a past, the points of an SVG line in a box of 100 by 24, on one scale."""
    series = {
        each: [point.estimate for point in _with_this_run(each, _MOST_IN_A_TABLE)]
        for each in results
        if each.trend and each.measured
    }
    high = max(map(max, series.values()), default=1)
    span = max(high - min(map(min, series.values()), default=0), 0.1)
    return {
        each: " ".join(
            f"{100 * at / (len(values) - 1):.0f},{24 * (high - value) / span:.1f}"
            for at, value in enumerate(values)
        )
        for each, values in series.items()
    }


def _with_this_run(result: CheckResult, most: int) -> list[TrendPoint]:
    if result.measured is None:
        return []
    value, limits = result.measured.value, result.measured.interval
    passed = result.status in ("pass", "warn")
    now = TrendPoint(datetime.now(UTC), value, limits.lower, limits.upper, passed)
    return [*result.trend[-most:], now]
