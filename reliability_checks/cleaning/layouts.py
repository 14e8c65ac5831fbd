"""Each layout, as one function from a table to the long form."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import PurePath

import numpy as np
import pyarrow.compute as pc

from reliability_checks.arrays import from_numpy, text_scalar
from reliability_checks.cleaning.columns import (
    refuse_other_scales,
    refuse_unlike_columns,
    uneven_columns,
)
from reliability_checks.cleaning.margins import (
    table_margins,
    total_column,
    without_closing_total,
    without_subheadings,
)
from reliability_checks.cleaning.rows import RatingRows
from reliability_checks.cleaning.summaries import refuse_derived_raters, without_summaries
from reliability_checks.errors import DataError, listed, quoted
from reliability_checks.findings import Finding
from reliability_checks.grouped import spans
from reliability_checks.kinds.lists import split_lists
from reliability_checks.kinds.numbers import counts_in, numbers_in
from reliability_checks.kinds.parsing import MISSING_MARKERS
from reliability_checks.ratings import Floats, Ints, Mask
from reliability_checks.sources.column import Column, combine
from reliability_checks.sources.column_plan import ColumnPlan
from reliability_checks.sources.table import ITEM_JOINER, MAX_RATINGS, UNNAMED, Table
from reliability_checks.text import fold, label_key

_SAVED_INDEX = re.compile(r"unnamed: \d+(\.\d+)?|\.\.\.1|index|level_0|__index_level_\d+__")
_NOTES = re.compile(r"(notes?|comments?|remarks?)")
_MAX_TABLE_ITEMS = 10**12


def is_saved_index(key: str) -> bool:
    return bool(_SAVED_INDEX.fullmatch(key))


def _long(table: Table, roles: ColumnPlan, rating: str) -> RatingRows:
    ratings = table.column(rating, "Name the one with the ratings as `rating`, or set `layout`.")
    item = _items(table, roles, "Name the one with the items as `item`.")
    dataset, rater = roles.dataset, None
    if dataset.rater_from:
        rater = _file_names(table)
    elif dataset.rater or (not dataset.anonymous and fold(roles.rater) in table.columns):
        rater = table.column(roles.rater).distinct()
    long = RatingRows(
        table,
        item,
        rater,
        ratings,
        anonymous=rater is None or table.raters_numbered,
        frequency=table.frequency,
        value_labels=table.value_labels.get(fold(rating), {}),
    )
    return without_summaries(long, dataset)


def _wide(table: Table, roles: ColumnPlan, rating: str) -> RatingRows:
    dataset = roles.dataset
    if dataset.raters:
        for name in dataset.raters:
            if fold(name) not in table.columns:
                table.column(name)
        keys = list(dict.fromkeys(map(fold, dataset.raters)))
    else:
        keys = [key for key in _other_columns(table, roles) if not _NOTES.fullmatch(key)]
    advice = "Name the one with the items as `item`, or list the raters' columns as `raters`."
    item = _items(table, roles, advice, optional=bool(dataset.raters))
    long = without_subheadings(_melt(table, item, keys), dataset)
    long = without_closing_total(without_summaries(long, dataset), dataset.decimal)
    long = long.noting(*uneven_columns(table, keys))
    if not dataset.raters:
        refuse_derived_raters(long)
    if not (dataset.raters or dataset.categories or dataset.recode or dataset.multi_label):
        refuse_unlike_columns(table, keys, dataset.missing)
        refuse_other_scales(long, dataset.decimal)
    labels = [table.value_labels[key] for key in keys if table.value_labels.get(key)]
    if any(
        fold(each.get(code, word)) != fold(word)
        for each in labels
        for code, word in labels[0].items()
    ):
        raise DataError(
            f"{table.name}: the raters' columns label their codes differently. "
            "Give them one coding, or list the raters' columns as `raters`."
        )
    return replace(
        long, value_labels={code: word for each in labels for code, word in each.items()}
    )


def _counts(table: Table, roles: ColumnPlan, rating: str) -> RatingRows:
    advice = "Name the one with the items as `item`, or list the labels as `categories`."
    item = _items(table, roles, advice, optional=bool(roles.dataset.categories))
    cells = _melt(table, item, _other_columns(table, roles))
    cells, counts = _counted(
        without_closing_total(cells, roles.dataset.decimal), roles, total_column
    )
    _refuse_past_limit(table, counts.sum())
    long = cells.take(np.repeat(np.arange(cells.size), counts.astype(np.int64)))
    return _anonymous(long, _headings(long))


def _cross_table(table: Table, roles: ColumnPlan, rating: str) -> RatingRows:
    extras = set(map(fold, roles.extras))
    keys = [
        k
        for k, c in table.columns.items()
        if k not in extras and not (k.startswith(UNNAMED) and c.is_blank.all())
    ]
    if len(keys) < 2:
        raise DataError(f"{table.name} is no cross-table: it needs a column for each label.")
    cells, counts = _counted(
        _melt(table, table.columns[keys[0]].distinct(), keys[1:]), roles, table_margins
    )
    if counts.sum() > _MAX_TABLE_ITEMS:
        raise DataError(f"{table.name} counts over {_MAX_TABLE_ITEMS:,} items. Check its cells.")
    _refuse_unmatched_labels(cells, roles)
    cells, counts = cells.take(counts > 0), counts[counts > 0]
    rows, columns = cells.item, _headings(cells)
    item = Column.numbered(cells.size)
    item = _joined([rows, columns, item]) if cells.size else item
    return replace(
        cells,
        item=item.take(np.repeat(np.arange(cells.size), 2)),
        rater=Column.of(np.tile(np.arange(2, dtype=np.int32), cells.size), ["rows", "columns"]),
        rating=Column.interleaved([rows, columns]),
        row=cells.table_rows().repeat(2),
        frequency=counts.repeat(2),
    )


def _lists(table: Table, roles: ColumnPlan, rating: str) -> RatingRows:
    cells = table.column(rating, "Name the one with the lists as `rating`.").distinct()
    item = _items(table, roles, "", optional=True)
    long = RatingRows(table, item, None, cells, frequency=table.frequency)
    lists = split_lists(
        cells.values.to_pylist(),
        roles.dataset.categories,
        lambda code: long.locate_value(cells, code),
        nested=roles.dataset.multi_label,
    )
    code_of: dict[str, int] = {}
    members = [code_of.setdefault(each, len(code_of)) for one in lists for each in one or [""]]
    lengths = np.array([len(one) or 1 for one in lists])
    sizes = lengths[cells.codes]
    _refuse_past_limit(table, sizes.sum())
    codes = np.array(members, dtype=np.int32)[
        spans((np.cumsum(lengths) - lengths)[cells.codes], sizes)
    ]
    return _anonymous(
        long.take(np.repeat(np.arange(long.size), sizes)), Column.of(codes, list(code_of))
    )


LAYOUTS: dict[str, Callable[[Table, ColumnPlan, str], RatingRows]] = {
    "long": _long,
    "wide": _wide,
    "counts": _counts,
    "table": _cross_table,
    "lists": _lists,
}


def _items(table: Table, roles: ColumnPlan, advice: str, *, optional: bool = False) -> Column:
    if optional and not roles.dataset.item and not table.has(roles.item[0]):
        numbers = Column.numbered(table.size)
        if table.ordered:
            return numbers
        names = pc.binary_join_element_wise(text_scalar("no id"), numbers.values, text_scalar(" #"))
        return replace(numbers, values=names)
    columns = [table.column(name, advice) for name in roles.item]
    return columns[0] if len(columns) == 1 else _joined(columns)


def _joined(columns: Sequence[Column]) -> Column:
    """One id from several columns. It is blank if any part is."""
    codes, example = combine([c.codes for c in columns], [len(c.values) for c in columns])
    parts = [column.values.take(from_numpy(column.codes[example])) for column in columns]
    blank = np.logical_or.reduce([column.is_blank[column.codes[example]] for column in columns])
    names = pc.binary_join_element_wise(*parts, text_scalar(ITEM_JOINER))
    return Column(codes, pc.if_else(from_numpy(blank), text_scalar(""), names))


def _file_names(table: Table) -> Column:
    paths = [PurePath(part.name.removesuffix(".gz")) for part in table.parts]
    names = [path.stem for path in paths]
    if len(paths) > 1 and len(set(names)) == 1:
        names = [str(path.parent) for path in paths]
    starts = [part.start for part in table.parts]
    codes = np.searchsorted(starts, table.positions(), side="right") - 1
    for part, rows in zip(table.parts, np.bincount(codes, minlength=len(starts)), strict=True):
        if not rows:
            raise DataError(f"{part.name} holds no ratings. Get it again, or leave it out.")
    return Column.of(codes.astype(np.int32), names).distinct()


def _other_columns(table: Table, roles: ColumnPlan) -> list[str]:
    """The columns that the config does not name, less those that a program added in saving."""
    items = list(map(fold, roles.item))
    named = {*items, *map(fold, roles.extras)}
    keys = list(table.columns)
    first_item = min((keys.index(key) for key in items if key in keys), default=1)
    others = []
    for at, (key, column) in enumerate(table.columns.items()):
        if key in named or (
            is_saved_index(key) and (at < first_item or not key.startswith(UNNAMED))
        ):
            continue
        if key.startswith(UNNAMED) and not column.is_blank.all():
            row = int(np.argmin(column.is_blank[column.codes]))
            raise DataError(
                f"{table.locate(row)}: {quoted(column.text(row))} is in a column with no name. "
                "Name the column or remove it, or list the raters' columns as `raters`."
            )
        may_count_rows = at < first_item and table.frequency is None
        if not key.startswith(UNNAMED) and not (may_count_rows and _counts_rows(column)):
            others.append(key)
    return others


def _counts_rows(column: Column) -> bool:
    numbers = numbers_in(column.values)[column.codes]
    numbers = numbers[~np.isnan(numbers)]
    return len(numbers) > 3 and numbers[0] in (0, 1) and bool((np.diff(numbers) == 1).all())


def _melt(table: Table, item: Column, keys: Sequence[str]) -> RatingRows:
    """An entry for each cell of these columns, with the column's heading as its rater."""
    if not keys:
        names = listed(table.parts[0].headings.values())
        raise DataError(f"{table.name} has no column of ratings beside {names}. Check `layout`.")
    _refuse_past_limit(table, table.size * len(keys))
    row = np.repeat(np.arange(table.size, dtype=np.int32), len(keys))
    heading = np.tile(np.arange(len(keys), dtype=np.int32), table.size)
    frequency = table.frequency
    return RatingRows(
        table,
        Column(item.codes.repeat(len(keys)), item.values),
        Column.of(heading, [table.heading(key) for key in keys]),
        Column.interleaved([table.columns[key] for key in keys]),
        row,
        rater_is_heading=True,
        frequency=None if frequency is None else frequency[row],
    )


def _headings(cells: RatingRows) -> Column:
    return cells.rater or cells.item


def _refuse_unmatched_labels(cells: RatingRows, roles: ColumnPlan) -> None:
    rows, columns = cells.item.names, _headings(cells).names
    if not cells.size or roles.dataset.recode:
        return
    are_numbers = not any(
        np.isnan(numbers_in(c.values)).all() for c in (cells.item, _headings(cells))
    )
    if not are_numbers and set(map(label_key, rows)).isdisjoint(map(label_key, columns)):
        raise DataError(
            f"{cells.table.name}: the rows are labelled {listed(rows, 4)} but the columns "
            f"{listed(columns, 4)}. A cross-table has the same labels in its first column as in "
            "its header. Spell them alike, or match them with `recode`."
        )


def _counted(
    cells: RatingRows, roles: ColumnPlan, find_totals: Callable[[RatingRows, Floats], Mask | None]
) -> tuple[RatingRows, Floats]:
    """Cells that hold counts, without the totals, and the count in each."""
    dataset = roles.dataset
    cells = without_summaries(cells, dataset)
    texts = cells.rating
    numbers = counts_in(texts.values, dataset.decimal)
    is_none = texts.matching(
        f"^(-|{'|'.join(map(re.escape, (*MISSING_MARKERS, *dataset.missing)))})$"
    )
    numbers[is_none] = 0
    if (wrong := ~((numbers >= 0) & (numbers == np.floor(numbers)))).any():
        code = int(np.argmax(wrong))
        raise DataError(
            f"{cells.locate_value(texts, code)}: {quoted(texts.names[code])} is not a count. "
            f"Cells of the {dataset.layout} layout are whole numbers; check it and `layout`."
        )
    counts = numbers[texts.codes]
    if (totals := find_totals(cells, counts)) is None:
        return cells, counts
    headings = _headings(cells).take(totals).names
    if set(map(fold, headings)) <= set(map(fold, dataset.categories)):
        return cells, counts
    last = headings[len(headings) - 1]
    caution = Finding.of("summaries_dropped", names=[last], more=0)
    return cells.without(totals, "summary").noting(caution), counts[~totals]


def _anonymous(long: RatingRows, rating: Column) -> RatingRows:
    """Number each row's ratings, so that a row which is given twice is still seen to be."""
    row: Ints = long.table_rows()
    slot = (np.arange(len(row)) - np.searchsorted(row, row)).astype(np.int32)
    rater = replace(Column.numbered(int(slot.max(initial=0)) + 1), codes=slot)
    return replace(long, rater=rater, rating=rating, anonymous=True, rater_is_heading=False)


def _refuse_past_limit(table: Table, ratings: float) -> None:
    if ratings > MAX_RATINGS:
        raise DataError(
            f"{table.name} comes to {ratings:,.0f} ratings, past the limit of {MAX_RATINGS:,}. "
            "Check its cells and `layout`."
        )
