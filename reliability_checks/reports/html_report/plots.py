"""How each chart is drawn."""

from __future__ import annotations

from collections.abc import Sequence
from statistics import NormalDist

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator

from reliability_checks.codes import Floats
from reliability_checks.gate.differences import MOST_DOTS, Differences
from reliability_checks.planning.formulas import CurvePoint
from reliability_checks.planning.pilot import Judges
from reliability_checks.reports.escaping import clipped, without_controls
from reliability_checks.reports.wording.figures import bar
from reliability_checks.stats.estimate import Residuals
from reliability_checks.text import natural_order

_BLUE, _PALE, _INK, _GREY = "#2457a6", "#8fb0e0", "#1c2430", "#9aa3b0"
_LINEAR_UP_TO = 12
_TICK_ROOM = 48
"""The characters that fit along an axis."""


def judges_curve(axes: Axes, judges: Judges, curve: Sequence[CurvePoint]) -> None:
    counts = [float(point.judges) for point in curve]
    lower = [point.lower for point in curve]
    estimate = [point.estimate or 0.0 for point in curve]
    axes.fill_between(counts, lower, estimate, color=_PALE, alpha=0.2, linewidth=0)
    axes.plot(counts, estimate, color=_PALE, linewidth=2, label="estimate")
    axes.plot(counts, lower, color=_BLUE, linewidth=2, label="lower limit")
    target = f"target {bar(judges.target)}"
    axes.axhline(judges.target, color=_INK, linewidth=1, linestyle="--", label=target)
    axes.axvline(judges.in_use, color=_GREY, linewidth=1.2, linestyle=":", label="in use")
    for needed, values, colour in (
        (judges.from_estimate, estimate, _PALE),
        (judges.needed, lower, _BLUE),
    ):
        if needed:
            axes.plot(float(needed), values[counts.index(float(needed))], "o", color=colour)
    if max(counts[-1], judges.in_use) > _LINEAR_UP_TO:
        axes.set_xscale("log")
        axes.minorticks_off()
        if counts[-1] < 300:
            axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axes.xaxis.set_major_formatter(lambda x, _: f"{x:,.0f}" if x < 1e6 else f"{x:.0e}")
    else:
        axes.locator_params(axis="x", integer=True)
    axes.set(ylim=(-0.02, 1.02), xlabel="Ratings of each item", ylabel="Reliability of their mean")
    axes.legend(
        loc="lower center",
        bbox_to_anchor=(0.46, 0.98),
        ncols=4,
        fontsize=9,
        handlelength=1.4,
        handletextpad=0.4,
        columnspacing=1,
    )


def bland_altman(axes: Axes, found: Differences) -> None:
    radii = np.sqrt(found.weight / found.weight.min())
    sizes = np.round(np.maximum(radii * min(5, 16 / radii.max()), 3))
    # Dots of one size share one definition, which keeps the SVG small.
    for size in np.unique(sizes):
        _dots(axes, found.mean[sizes == size], found.difference[sizes == size], size)
    axes.axhline(0, color=_GREY, linewidth=0.8)
    axes.axhline(found.bias, color=_INK, linewidth=1.3)
    for limit in found.limits:
        axes.axhline(limit, color=_INK, linewidth=1, linestyle="--")
    axes.margins(0.07)
    axes.set(xlabel="Mean of the two scores", ylabel="Difference")


def residuals_by_level(axes: Axes, residuals: Residuals) -> None:
    rows = _evenly(len(residuals.residual))
    _dots(axes, residuals.fitted[rows], residuals.residual[rows])
    axes.axhline(0, color=_INK, linewidth=1)
    axes.set(xlabel="Fitted value", ylabel="Residual")


def normal_quantiles(axes: Axes, residuals: Residuals) -> None:
    ordered = np.sort(residuals.residual)
    ranks = _evenly(len(ordered))
    normal = np.array([NormalDist().inv_cdf((rank + 0.5) / len(ordered)) for rank in ranks])
    _dots(axes, normal, ordered[ranks])
    ends = normal[[0, -1]]
    axes.plot(ends, ordered.mean() + ordered.std() * ends, color=_INK, linewidth=1)
    axes.set(xlabel="Normal quantile", ylabel="Residual")


def residuals_by_visit(axes: Axes, residuals: Residuals) -> None:
    by_visit: dict[str, list[float]] = {}
    for visit, residual in zip(residuals.visit or (), residuals.residual.tolist(), strict=True):
        by_visit.setdefault(visit, []).append(residual)
    visits, room = sorted(by_visit, key=natural_order), max(_TICK_ROOM // len(by_visit), 5)
    axes.axhline(0, color=_GREY, linewidth=0.8)
    axes.boxplot(
        [by_visit[visit] for visit in visits],
        tick_labels=[clipped(without_controls(v), room) for v in visits],
        medianprops={"color": _BLUE, "linewidth": 2},
        flierprops={"markersize": 3, "markeredgecolor": _GREY},
    )
    axes.set(xlabel="Visit", ylabel="Residual")


def _dots(axes: Axes, x: Floats, y: Floats, size: float = 4) -> None:
    axes.plot(x, y, "o", markersize=size, markeredgewidth=0, color=_BLUE, alpha=0.5)
    axes.locator_params(nbins=6)
    axes.ticklabel_format(scilimits=(-3, 4))


def _evenly(count: int) -> list[int]:
    """Evenly spaced rows, the first and the last among them."""
    rows: list[int] = np.linspace(0, count - 1, min(count, MOST_DOTS)).round().astype(int).tolist()
    return rows
