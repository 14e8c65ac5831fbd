"""A column that was worked out from the raters' columns, though its name does not say so."""

from collections.abc import Iterator, Sequence

import numpy as np

from reliability_checks.init.fields import Field
from reliability_checks.ratings import Floats
from reliability_checks.text import fold

_ROWS = 1000
_EDGE = 6
"""Of many columns, only this many at each end are tried: that is where people add them."""


def derived_column(fields: Sequence[Field]) -> tuple[Field, str] | None:
    """A column that follows a rule on every row, which the others often break; and the rule."""
    if len(fields) < 3:
        return None
    is_numeric = all(field.is_numeric for field in fields)
    cells = _cells(fields, is_numeric)
    tried = [at for at in range(len(fields)) if at < _EDGE or at >= len(fields) - _EDGE]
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
            return fields[exact[-1]], rule
    return None


def _cells(fields: Sequence[Field], is_numeric: bool) -> Floats:
    if is_numeric:
        return np.column_stack([field.numbers[:_ROWS] for field in fields]).clip(-1e100, 1e100)
    code: dict[str, int] = {}
    cells = np.full((min(len(fields[0].is_filled), _ROWS), len(fields)), np.nan)
    for at, field in enumerate(fields):
        texts = field.column.values.to_pylist()
        for row in np.flatnonzero(field.is_filled[:_ROWS]):
            cells[row, at] = code.setdefault(fold(texts[field.column.codes[row]]), len(code))
    return cells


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
    shown = next((d for d in range(7) if np.abs(numbers.round(d) - numbers).max() < 1e-9), 7)
    return 0.5 * 0.1**shown + 1e-9
