"""Which charts a result gets, and their captions. Drawing them is what loads matplotlib."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from typing import TYPE_CHECKING

from markupsafe import Markup

from reliability_checks.errors import quoted
from reliability_checks.findings import Finding
from reliability_checks.frozen import Frozen
from reliability_checks.gate.differences import Differences
from reliability_checks.gate.evidence import Evidence
from reliability_checks.gate.record import CheckResult
from reliability_checks.planning.formulas import judges_curve
from reliability_checks.reports.html_report import trend
from reliability_checks.reports.html_report.phrases import amount, judges_caption

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from reliability_checks.stats.estimate import Estimate, Residuals

_MOST_CHARTS = 9
_MOST_VISITS = 12


class Drawing(Frozen):
    title: str
    caption: str
    draw: Callable[[Axes], None]
    findings: tuple[Finding, ...] = ()


class Chart(Frozen):
    title: str
    caption: str
    svg: Markup
    findings: tuple[Finding, ...]
    """Those that the caption says."""


class ChartBudget:
    """Draws until the page has its fill of charts. A trend was asked for, and is always drawn."""

    def __init__(self) -> None:
        self._drawn = 0

    def charts(self, result: CheckResult, evidence: Evidence) -> list[Chart]:
        charts: list[Chart] = []
        room = max(_MOST_CHARTS - self._drawn, 1 if result.trend else 0)
        if not room or result.measured is None:
            return charts
        from reliability_checks.reports.html_report.svg import inline_svg

        for each in drawings(result, evidence.differences)[:room]:
            self._drawn += 1
            svg = inline_svg(each.draw, each.title, number=self._drawn)
            charts.append(Chart(each.title, each.caption, svg, each.findings))
        return charts


def drawings(result: CheckResult | Estimate, differences: Differences | None) -> list[Drawing]:
    measured = result.measured if isinstance(result, CheckResult) else result
    return [
        *(_trend(result) if isinstance(result, CheckResult) else ()),
        *_differences(differences),
        *_residuals(measured.residuals if measured else None),
        *(_judges(result) if isinstance(result, CheckResult) else ()),
    ]


def _trend(result: CheckResult) -> Iterator[Drawing]:
    if result.trend and result.measured:
        said = tuple(each for each in result.findings if each.code == "history_baseline")
        yield Drawing("Trend", trend.caption(result), partial(trend.draw, result=result), said)


def _differences(found: Differences | None) -> Iterator[Drawing]:
    from reliability_checks.reports.html_report import plots

    if found is None:
        return
    first, second = map(quoted, found.raters)
    caption = (
        f"The score of {first} minus that of {second}, against their mean. The mean difference is "
        f"{amount(found.bias)} (solid line), and about 95% of differences are expected between "
        f"{amount(found.limits[0])} and {amount(found.limits[1])} (dashed)."
    )
    if found.are_means:
        caption += (
            " Each dot compares means of replicates. The limits are for single ratings, so they "
            "lie wider than the dots suggest."
        )
    if found.is_sampled:
        caption += " The lines are from all items, and the dots from a sample."
    if found.weight.max() > found.weight.min():
        caption += " A larger dot is more items."
    yield Drawing("Bland-Altman plot", caption, lambda axes: plots.bland_altman(axes, found))


def _residuals(residuals: Residuals | None) -> Iterator[Drawing]:
    from reliability_checks.reports.html_report import plots

    if residuals is None:
        return
    yield Drawing(
        "Residuals against fitted values",
        "What the model leaves unexplained should be an even band. A funnel means that larger "
        "scores are noisier. Large data is sampled.",
        lambda axes: plots.residuals_by_level(axes, residuals),
    )
    yield Drawing(
        "Residuals against a normal distribution",
        "The dots should follow the line. Ends that bend away mean outliers or skew.",
        lambda axes: plots.normal_quantiles(axes, residuals),
    )
    if 1 < len(set(residuals.visit or ())) <= _MOST_VISITS:
        yield Drawing(
            "Residuals by visit",
            "The boxes should be level, and of about one height.",
            lambda axes: plots.residuals_by_visit(axes, residuals),
        )


def _judges(result: CheckResult) -> Iterator[Drawing]:
    from reliability_checks.reports.html_report import plots

    judges, single = result.judges, result.measured and result.measured.single
    if not judges or not single or not single.estimate > 0 or result.reason == "too_few_items":
        return
    lower, value = min(max(single.lower, 0), 1), min(single.estimate, 1)
    curve = judges.curve or judges_curve(lower, judges.target, estimate=value)
    caption = judges_caption(judges, result.check)
    draw = partial(plots.judges_curve, judges=judges, curve=curve)
    yield Drawing("Judges needed", caption, draw, judges.findings)
