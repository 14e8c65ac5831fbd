"""Totals and headings that no name gives away, known by what they hold and where they stand."""

import numpy as np

from reliability_checks.cleaning.rows import RatingRows
from reliability_checks.config.models import Dataset
from reliability_checks.findings import Finding
from reliability_checks.kinds.numbers import numbers_in
from reliability_checks.kinds.parsing import MISSING_MARKERS
from reliability_checks.ratings import Floats, Ints, Mask
from reliability_checks.text import fold

_ENOUGH_ROWS = 6
"""With fewer, a row or column may equal the sum of the others by chance."""
_SAMPLE = 2000
_SUBHEADINGS = 2


def without_closing_total(cells: RatingRows, decimal: str | None) -> RatingRows:
    """Drop a last row that holds the sum of every column. `cells` are a table's, row by row."""
    if cells.rater is None or cells.frequency is not None:
        return cells
    width = len(cells.rater.values)
    if cells.size < _ENOUGH_ROWS * width:
        return cells
    # A total exceeds the first cells, which spares nearly every clean file a full pass.
    sample = np.r_[: min(_SAMPLE, cells.size - width), cells.size - width : cells.size]
    some = _numbers(cells.take(sample), decimal)
    if some[-width:].max() <= some[:-width].max():
        return cells
    rows = cells.table_rows()
    is_last = rows == rows[-1]
    if not _sums_up(is_last, cells.rater.codes, _numbers(cells, decimal)):
        return cells
    caution = Finding.of("summaries_dropped", names=[cells.table.locate(rows[-1])], more=0)
    return cells.without(is_last, "summary").noting(caution)


def total_column(cells: RatingRows, counts: Floats) -> Mask | None:
    """Among counts, a column such as `n_raters` that holds the sum of every row."""
    if cells.rater is None or cells.size < _ENOUGH_ROWS * len(cells.rater.values):
        return None
    sums = np.bincount(cells.rater.codes, counts)
    if np.count_nonzero(sums) < 3 or 2 * sums.max() != sums.sum():
        return None
    is_largest: Mask = cells.rater.codes == sums.argmax()
    return is_largest if _sums_up(is_largest, cells.table_rows(), counts) else None


def table_margins(cells: RatingRows, counts: Floats) -> Mask | None:
    """A cross-table's last row and last column, if both hold the sums of the others."""
    if cells.rater is None or len(cells.rater.values) < 3 or not cells.size:
        return None
    rows, columns = cells.table_rows(), cells.rater.codes
    last_row, last_column = rows == rows[-1], columns == columns[-1]
    both = _sums_up(last_row, columns, counts) and _sums_up(last_column, rows, counts)
    return last_row | last_column if both else None


def without_subheadings(cells: RatingRows, dataset: Dataset) -> RatingRows:
    """Drop further lines of the header, such as units or questions: words above only numbers."""
    if cells.rater is None or dataset.multi_label or not cells.table.ordered:
        return cells
    width, rating = len(cells.rater.values), cells.rating
    if cells.size < _ENOUGH_ROWS * width:
        return cells
    absent = set(map(fold, (*MISSING_MARKERS, *dataset.missing)))
    known = absent | set(map(fold, (*dataset.categories, *dataset.recode)))
    top = rating.take(np.arange(_SUBHEADINGS * width))
    is_unknown = np.array([fold(text) not in known for text in top.names])
    is_word = (np.isnan(numbers_in(top.values)) & is_unknown)[top.codes].reshape(-1, width)
    if not (end := int(is_word.all(axis=1).cumprod().sum()) * width):
        return cells
    for stop in (min(end + _SAMPLE, cells.size), cells.size):
        below = rating.take(np.arange(end, stop))
        words = np.flatnonzero(np.isnan(numbers_in(below.values, dataset.decimal)))
        if any(fold(below.names[code]) not in known for code in words):
            return cells
    # Among declared labels, a row of other words is more likely a row of invalid ratings.
    if len(words) == len(below.values):
        return cells
    caution = Finding.of(
        "summaries_dropped", names=[cells.table.locate(cells.table_rows()[0])], more=0
    )
    return cells.without(np.arange(cells.size) < end, "subheading").noting(caution)


def _numbers(cells: RatingRows, decimal: str | None) -> Floats:
    numbers = np.nan_to_num(numbers_in(cells.rating.values, decimal)).clip(-1e140, 1e140)
    return numbers[cells.rating.codes]


def _sums_up(line: Mask, cross: Ints, numbers: Floats) -> bool:
    own, others = (np.bincount(cross, numbers * part) for part in (line, ~line))
    return bool(own.any() and np.allclose(own, others, rtol=1e-9, atol=0))
