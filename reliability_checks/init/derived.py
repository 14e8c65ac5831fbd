"""A column that was worked out from the raters' columns, though its name does not say so."""

from collections.abc import Iterator

import numpy as np

from reliability_checks.codes import Floats
from reliability_checks.init.profiles import ColumnProfile, Columns, cells_of

_EDGE = 6
"""Of many columns, only this many at each end are tried: that is where people add them."""


def derived_column(columns: Columns) -> tuple[ColumnProfile, str] | None:
    """A column that is the others' mean, total or majority on every row, and which of those.

    Raters who nearly always agree fit every rule, so some other column must often break it.
    """
    if len(columns) < 3:
        return None
    is_numeric = all(each.is_numeric for each in columns)
    cells = cells_of(columns)[:1000]
    tried = [at for at in range(len(columns)) if at < _EDGE or at >= len(columns) - _EDGE]
    misses: dict[str, dict[int, int]] = {}
    for at in tried:
        others = np.delete(cells, at, axis=1)
        rows = ~np.isnan(cells[:, at]) & (np.count_nonzero(~np.isnan(others), axis=1) > 1)
        own = cells[rows, at]
        for rule, made in _rules(others[rows], is_numeric) if len(own) > 3 else ():
            tolerance = _rounding(own) if rule in ("mean", "median") else 1e-9
            if np.count_nonzero(~np.isnan(made)) >= 0.3 * len(own):
                missed = np.count_nonzero(np.abs(made - own) > tolerance)
                misses.setdefault(rule, {})[at] = int(missed)
    for rule, missed_by in misses.items():
        exact = [at for at, missed in missed_by.items() if not missed]
        if exact and max(missed_by.values()) >= (5 if rule == "majority" else 3):
            return columns[exact[-1]], rule
    return None


def _rules(others: Floats, is_numeric: bool) -> Iterator[tuple[str, Floats]]:
    count = np.count_nonzero(~np.isnan(others), axis=1)
    ordered, rows = np.sort(others, axis=1), np.arange(len(others))
    middle = ordered[rows, count // 2]
    if is_numeric:
        yield "mean", np.nanmean(others, axis=1)
        yield "total", np.nansum(others, axis=1)
        yield "median", (ordered[rows, (count - 1) // 2] + middle) / 2
        yield "highest", ordered[rows, count - 1]
        yield "lowest", ordered[:, 0]
    # A value that over half of a row holds is also its middle one.
    has_majority = 2 * np.count_nonzero(others == middle[:, None], axis=1) > count
    yield "majority", np.where(has_majority, middle, np.nan)


def _rounding(numbers: Floats) -> float:
    """Half a unit of the last decimal place that the numbers show."""
    shown = next((d for d in range(7) if np.abs(numbers.round(d) - numbers).max() < 1e-9), 7)
    return 0.5 * 0.1**shown + 1e-9
