"""What looks like totals, a header or an agreed answer, though no heading says so outright.

Dropping these would be a guess, and keeping them could fake a pass, so each is an error.
"""

import numpy as np

from reliability_checks.cleaning.rows import RatingRows
from reliability_checks.cleaning.summaries import MOST_SUMMARIES, Numbers, file_and_rater, same_item
from reliability_checks.codes import Floats, Ints, Mask, each_once
from reliability_checks.config.models import Dataset
from reliability_checks.errors import DataError, listed, quoted
from reliability_checks.kinds.numbers import numbers_in
from reliability_checks.kinds.parsing import MISSING_MARKERS
from reliability_checks.sources.column_plan import ColumnPlan
from reliability_checks.sources.headings import (
    AGREED_HEADING,
    DERIVED_WORD,
    summary_in,
    summary_word_in,
)
from reliability_checks.text import fold

_ENOUGH_ROWS = 6
"""With fewer, a row or column may equal the sum of the others by chance."""
_SAMPLE = 2000
_SAMPLED_COLUMNS = 10
_HEADER_ROWS = _FOOTER_ROWS = 3


def refuse_row_of_sums(rows: RatingRows, value: Ints, scores: Floats) -> None:
    """Refuse an item that closes its file, or is named like a total, and holds the others' sums.

    `value` is each row's code into `scores`, or negative.
    """
    if not len(scores) or (row := _only_largest(rows, value, scores)) is None:
        return
    name, edges = rows.item.text(row), rows.file_edges()
    end = edges[edges.searchsorted(row, side="right")]
    last = end - 1 - np.argmax(value[:end][::-1] >= 0)
    is_named = bool(summary_word_in(name))
    if not (is_named or rows.item.codes[last] == rows.item.codes[row] or not rows.table.ordered):
        return
    own, within = rows.item.codes == rows.item.codes[row], file_and_rater(rows)
    others = (value >= 0) & ~own
    if rows.count(others & (within == within[row])) < (2 if is_named else _ENOUGH_ROWS - 1):
        return
    numbers = Numbers(rows, np.where(value >= 0, scores[value.clip(0)], np.nan), rows.frequency)
    # A row of means may follow it.
    above = others & (np.arange(rows.size) < row)
    if any(numbers.bear_out("total", own, some, within) for some in (others, above)):
        raise DataError(
            f"{rows.table.locate(rows.table_rows()[row])}: item {quoted(name)} holds the sums of "
            "the other items, so it may be a row of totals. If so, remove it or call it `Total` "
            "in the `item` column. If it is an item, move it up and give it a plain name."
        )


def _only_largest(rows: RatingRows, value: Ints, scores: Floats) -> int | None:
    """A row with the largest score, if no other item of its file has that. It is a cheap test."""
    largest = np.flatnonzero(value == int(np.abs(scores).argmax()))
    if not len(largest):
        return None
    last, edges = int(largest[-1]), rows.file_edges()
    first = largest[largest.searchsorted(edges[edges.searchsorted(last, side="right") - 1])]
    return last if rows.item.codes[first] == rows.item.codes[last] else None


def doubting_last_raters(rows: RatingRows, dataset: Dataset) -> RatingRows:
    """Where each table row is a rater, object to last ones with the sums or means of the rest."""
    if rows.headings is None or not rows.table.ordered:
        return rows
    some = rows.take(rows.headings.codes < _SAMPLED_COLUMNS)
    values = numbers_in(some.rating.values, dataset.decimal)[some.rating.codes]
    if some.headings is None or np.isnan(values).all():
        return rows
    numbers, table_row, column = Numbers(some, values), some.table_rows(), some.headings.codes
    for last in each_once(table_row[~np.isnan(values)])[2:][-_FOOTER_ROWS:]:
        own, above = table_row == last, table_row < last
        # With few raters, or whole numbers, an honest rater may be the sum or mean by chance.
        is_total = numbers.bear_out("total", own, above, column) and (
            np.nanmax(values[own]) > np.nanmax(values[above])
        )
        is_mean = (
            numbers.bear_out("mean", own, above, column)
            and not np.isin(values[own], values[above]).all()
        )
        if (is_total or is_mean) and np.count_nonzero(own) > 2:
            rows = rows.objecting(
                rows.table_rows() == last,
                f"{rows.table.locate(last)} holds the {'sums' if is_total else 'means'} of the "
                "rows above, so it may not be a rater. If so, remove it or call it `Total` or "
                "`Mean` in the `rater` column. If it is a rater, move it up.",
            )
    return rows


def column_of_sums(cells: RatingRows, values: Floats) -> str | None:
    """The heading of a column that holds the sum of the others in every row of the table."""
    if cells.rater is None:
        return None
    sums = np.bincount(cells.rater.codes, np.nan_to_num(values).clip(-1e140, 1e140))
    if np.count_nonzero(sums) < 3:
        return None
    code = int(np.abs(sums).argmax())
    name, own = cells.rater.names[code], cells.rater.codes == code
    is_testable = summary_word_in(name) or np.count_nonzero(own) >= _ENOUGH_ROWS
    if not is_testable or not np.isclose(2 * sums[code], sums.sum(), rtol=0.01):
        return None
    return name if Numbers(cells, values).bear_out("total", own, ~own, cells.table_rows()) else None


def table_margin(cells: RatingRows, counts: Floats) -> str | None:
    """The heading of a cross-table's last column, if it and the last row hold the others' sums."""
    if cells.rater is None or len(cells.rater.values) < 3 or not cells.size:
        return None
    row, column, numbers = cells.table_rows(), cells.rater.codes, Numbers(cells, counts)
    last_row, last_column = row == row[-1], column == column[-1]
    both = numbers.bear_out("total", last_row, ~last_row, column) and numbers.bear_out(
        "total", last_column, ~last_column, row
    )
    return cells.rater.text(-1) if both and counts[-1] else None


def doubting_header_rows(cells: RatingRows, dataset: Dataset) -> RatingRows:
    """Object to rows of words above nothing but numbers: units or questions, most likely."""
    # Where the scale is declared, such words are invalid ratings like any others.
    if cells.rater is None or dataset.categories or dataset.range or not cells.table.ordered:
        return cells
    width = len(cells.rater.values)
    if cells.size < _ENOUGH_ROWS * width:
        return cells
    known = set(map(fold, (*MISSING_MARKERS, *dataset.missing, *dataset.recode)))

    def words_and_numbers(start: int, stop: int) -> tuple[Mask, Mask]:
        some = cells.rating.take(np.arange(start, min(stop, cells.size)))
        is_number = ~np.isnan(numbers_in(some.values, dataset.decimal))
        is_word = ~is_number
        is_word[is_word] = [fold(some.names[c]) not in known for c in np.flatnonzero(is_word)]
        return is_word[some.codes], is_number[some.codes]

    top = words_and_numbers(0, _HEADER_ROWS * width)[0].reshape(-1, width)
    if not (end := int(top.all(axis=1).cumprod().sum()) * width):
        return cells
    for stop in (end + _SAMPLE, cells.size):
        is_word, is_number = words_and_numbers(end, stop)
        if is_word.any():
            return cells
    if not is_number.any():
        return cells
    words = dict.fromkeys(map(cells.rating.text, range(width)))
    return cells.objecting(
        np.arange(cells.size) < end,
        f"{cells.table.locate(cells.table_rows()[0])} holds {listed(words, 3)} above nothing but "
        "numbers, so it may be part of the header. If so, set `header_rows` or remove it. "
        "If they are ratings, list all the labels as `categories`.",
    )


def refuse_derived_raters(rows: RatingRows, plan: ColumnPlan, *, agreed_answers: bool) -> None:
    """A rater who was made from the others agrees with them, and would inflate the result."""
    if rows.rater is None or len(rows.rater.values) <= 2:
        return
    codes = np.flatnonzero(rows.rater.matching(f"{DERIVED_WORD}|{AGREED_HEADING}")).tolist()
    is_agreed = rows.rater.matching(AGREED_HEADING) if codes and agreed_answers else None
    names = rows.rater.names
    for code in sorted(codes, key=lambda code: len(names[code]))[:MOST_SUMMARIES]:
        name = names[code]
        if is_agreed is not None and is_agreed[code]:
            fault, choice = "is named like an agreed answer", "make it the `reference`, "
        elif summary_in(name):
            fault, choice = "is named as a summary but is not that of the others", "correct it, "
        elif sums_up_other_raters(rows, code, plan.dataset):
            fault, choice = "is made from the others' ratings", ""
        else:
            continue
        raise DataError(
            f"{rows.as_cells(rows.rater).locate_text(code)}: the rater {quoted(name)} {fault}, "
            f"and could inflate agreement. Leave it out with `where: {{{plan.rater}: "
            f"{{not: [{quoted(name)}]}}}}`, {choice}or list the real `raters`."
        )


def sums_up_other_raters(rows: RatingRows, code: int, dataset: Dataset) -> bool:
    """Whether a rater with a name such as `mean_of_3` holds what that word says."""
    if rows.rater is None or not (summary := summary_word_in(rows.rater.names[code])):
        return False
    numbers = Numbers(rows, numbers_in(rows.rating.values, dataset.decimal)[rows.rating.codes])
    own = rows.rater.codes == code
    within = same_item(rows)
    # Where all agree, each rater is the mean of the others.
    return numbers.bear_out(summary, own, ~own, within) and not all(
        numbers.bear_out(extreme, own, ~own, within) for extreme in ("min", "max")
    )
