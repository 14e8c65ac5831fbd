"""A result's charts as matplotlib figures: the page's own, and those that it draws as tables."""

from __future__ import annotations

import io
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import pandas as pd
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from reliability_checks.gate.evidence import differences_in
from reliability_checks.gate.measurement import Measurement
from reliability_checks.gate.record import CheckResult, RunResult
from reliability_checks.gate.tables import Tabular
from reliability_checks.reports.escaping import clipped, without_controls
from reliability_checks.reports.html_report.charts import drawings

_MOST_ROWS = 30
_MOST_LABELS = 20
_RATER_AXES = {
    "estimate": "The check's statistic",
    "reliability": "Agreement beyond chance",
    "agreement": "Agreement with the others",
}
"""The first of these columns that `raters()` has is drawn."""
_Chart = tuple[str, Callable[[Axes], None]]


class _ShownFigure(Figure):
    """A notebook shows it whether or not pyplot has been imported."""

    def _repr_png_(self) -> bytes:
        image = io.BytesIO()
        self.savefig(image, format="png")
        return image.getvalue()


def figures_of(result: Tabular) -> dict[str, Figure]:
    figures: dict[str, Figure] = {}
    # A label such as `$5 to $10` is text.
    with rc_context({"text.parse_math": False, "text.usetex": False}):
        for title, draw in _charts(result):
            figures[title] = _ShownFigure(layout="constrained")
            figures[title].suptitle(title)
            draw(figures[title].add_subplot())
    return figures


def _charts(result: Tabular) -> Iterator[_Chart]:
    if len(rows := result.to_frame()) and len(rows := rows.dropna(subset="estimate")):
        yield "Estimates", partial(_estimates, rows)
    if isinstance(result, RunResult) and len(result.checks) == 1:
        result = result.checks[0]
    if not isinstance(result, CheckResult | Measurement):
        return
    differences = None
    if basis := result.basis:
        if (ratings := basis.measured.unweighted()).shared().n_items:
            differences = differences_in(basis.measured, ratings, basis.context)
            if basis.context.kind.has_vocabulary and len(ratings.scale) <= _MOST_LABELS:
                yield "Confusion matrix", partial(_confusion, result.confusion())
        if len(raters := result.raters()) > 2:
            yield "Raters", partial(_raters, raters)
    yield from ((each.title, each.draw) for each in drawings(result, differences))


def _estimates(rows: pd.DataFrame, axes: Axes) -> None:
    if len(rows) > _MOST_ROWS:
        is_error = rows["max"].notna() if "max" in rows else False
        worst_first = np.argsort(np.where(is_error, -1, 1) * rows["estimate"].to_numpy(float))
        rows = rows.iloc[worst_first[:_MOST_ROWS]]
    names = rows["name"] + " " + rows["slice"] if "name" in rows else rows["statistic"]
    places = _rows_named(axes, names)
    axes.hlines(places, rows["lower"], rows["upper"], linewidth=2, label="interval")
    axes.plot(rows["estimate"], places, "o", label="estimate")
    for key, label in (("min", "minimum"), ("max", "maximum")):
        if key in rows:
            axes.plot(rows[key], places, "k|", markersize=14, label=label)
    axes.figure.legend(loc="outside lower center", ncols=3, frameon=False)


def _raters(rows: pd.DataFrame, axes: Axes) -> None:
    rows, column = rows.head(_MOST_ROWS), next(each for each in _RATER_AXES if each in rows)
    axes.barh(_rows_named(axes, rows["rater"]), rows[column].astype(float))
    axes.set_xlabel(_RATER_AXES[column])


def _confusion(table: pd.DataFrame, axes: Axes) -> None:
    counts, labels = table.to_numpy(), [*map(_tick, table.index)]
    axes.imshow(counts, cmap="Blues", vmin=0)
    for (row, column), count in np.ndenumerate(counts):
        colour = "white" if count > counts.max() / 2 else "black"
        axes.text(column, row, f"{count:,.0f}", ha="center", va="center", color=colour, size=9)
    axes.set_xticks(range(len(labels)), labels, rotation=30, ha="right")
    axes.set_yticks(range(len(labels)), labels)
    axes.set(xlabel=_tick(table.columns.name or ""), ylabel=_tick(table.index.name or ""))


def _rows_named(axes: Axes, names: pd.Series) -> range:
    """The first at the top."""
    axes.set_yticks(places := range(len(names)), [*map(_tick, names)])
    axes.set_ylim(len(names) - 0.4, -0.6)
    return places


def _tick(text: object) -> str:
    return clipped(without_controls(str(text).strip()), 40)
