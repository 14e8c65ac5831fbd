"""Each layout, as one function from a table to a row for each rating."""

from __future__ import annotations

import re
from collections.abc import Callable

import numpy as np

from reliability_checks.cleaning.columns import (
    category_columns,
    label_columns,
    rater_columns,
    refuse_unlikely_raters,
)
from reliability_checks.cleaning.disguises import (
    column_of_sums,
    doubting_header_rows,
    refuse_row_of_sums,
    table_margin,
)
from reliability_checks.cleaning.ledger import Ledger
from reliability_checks.cleaning.melting import (
    items_of,
    joined,
    melt,
    raters_of,
    refuse_past_limit,
    shared_value_labels,
)
from reliability_checks.cleaning.parts import gathered_rows
from reliability_checks.cleaning.rows import RatingRows
from reliability_checks.cleaning.summaries import without_summaries
from reliability_checks.cleaning.templated import templated_rows
from reliability_checks.codes import Floats
from reliability_checks.config.models import Dataset
from reliability_checks.errors import DataError, listed, quoted
from reliability_checks.frozen import Frozen, replace
from reliability_checks.grouped import spans
from reliability_checks.kinds.lists import split_lists
from reliability_checks.kinds.numbers import counts_in, numbers_in
from reliability_checks.kinds.parsing import MISSING_MARKERS
from reliability_checks.sources.column import Column
from reliability_checks.sources.column_plan import ColumnPlan
from reliability_checks.sources.table import Table
from reliability_checks.text import fold, label_key

_MAX_TABLE_ITEMS = 10**12
_MAX_COUNT = 10**9
"""Of one item's ratings. The number of their pairs must fit in 63 bits."""
MOST_WRITTEN_OUT = 100_000
"""A table that counts more ratings than this keeps one row for each cell, where a check allows."""


class LayoutSpec(Frozen):
    """The little of a `CleaningSpec` that a layout depends on, so that checks can share one."""

    rating: str
    own_filters: frozenset[str]
    """The keys of the columns that this check's `where` sets aside from the ratings."""
    cells_are_lists: bool
    takes_counts: bool


def rating_rows(table: Table, ledger: Ledger, plan: ColumnPlan, spec: LayoutSpec) -> RatingRows:
    rows = _LAYOUTS[plan.dataset.shape](table, ledger, plan, spec)
    if not rows.size:
        raise DataError(f"{table.name} holds no ratings. Check the export that made it.")
    return replace(rows, ledger=rows.ledger.holding(rows.count()))


def _long(table: Table, ledger: Ledger, plan: ColumnPlan, spec: LayoutSpec) -> RatingRows:
    if plan.dataset.regions:
        return gathered_rows(table, ledger, plan, spec.rating)
    advice = "Name the one with the ratings as `rating`, or set `layout`."
    rating = table.column(spec.rating, advice)
    item = items_of(table, plan, "Name the one with the items as `item`.")
    dataset, rater = plan.dataset, raters_of(table, plan)
    rows = RatingRows(
        table,
        ledger,
        item,
        rater,
        rating,
        anonymous=rater is None or table.raters_numbered,
        frequency=table.frequency,
        value_labels=table.value_labels.get(fold(spec.rating), {}),
    )
    return without_summaries(rows, dataset)


def _wide(table: Table, ledger: Ledger, plan: ColumnPlan, spec: LayoutSpec) -> RatingRows:
    dataset = plan.dataset
    keys, findings = rater_columns(table, plan, spec.own_filters)
    advice = "Name the one with the items as `item`, or list the raters' columns as `raters`."
    item = items_of(table, plan, advice, optional=bool(dataset.raters))
    rows = melt(table, ledger, item, keys)
    rows = rows if spec.cells_are_lists else doubting_header_rows(rows, dataset)
    rows = without_summaries(rows, dataset).noting(*findings)
    if not dataset.raters:
        refuse_unlikely_raters(rows, keys, dataset, single_values=not spec.cells_are_lists)
    return replace(rows, value_labels=shared_value_labels(table, keys))


def _counts(table: Table, ledger: Ledger, plan: ColumnPlan, spec: LayoutSpec) -> RatingRows:
    dataset = plan.dataset
    advice = "Name the one with the items as `item`, or list the labels as `categories`."
    item = items_of(table, plan, advice, optional=bool(dataset.categories))
    if dataset.categories:
        keys, findings = category_columns(table, plan)
    else:
        keys, findings = label_columns(table, plan, spec.own_filters), []
    cells = melt(table, ledger, item, keys).noting(*findings)
    cells, counts = _counted(cells, dataset)
    keeps_counts = spec.takes_counts and dataset.duplicates == "error" and cells.frequency is None
    if keeps_counts and counts.sum() > MOST_WRITTEN_OUT:
        if np.bincount(cells.table_rows(), counts).max() > _MAX_COUNT:
            raise DataError(
                f"{table.name} counts over {_MAX_COUNT:,} ratings of one item. Check its cells."
            )
        rows = replace(cells, times=counts.astype(np.int64)).take(counts > 0)
    else:
        refuse_past_limit(table, counts.sum())
        rows = cells.take(np.repeat(np.arange(cells.size), counts.astype(np.int64)))
    return _anonymous(rows, _headings(rows))


def _cross_table(table: Table, ledger: Ledger, plan: ColumnPlan, spec: LayoutSpec) -> RatingRows:
    """Each cell becomes one item with two ratings, and the cell's count as its frequency."""
    keys = label_columns(table, plan, spec.own_filters)
    if len(keys) < 2:
        raise DataError(f"{table.name} is no cross-table: it needs a column for each label.")
    cells = melt(table, ledger, table.columns[keys[0]].distinct(), keys[1:])
    cells, counts = _counted(cells, plan.dataset)
    if counts.sum() > _MAX_TABLE_ITEMS:
        raise DataError(f"{table.name} counts over {_MAX_TABLE_ITEMS:,} items. Check its cells.")
    _refuse_unmatched_labels(cells, plan.dataset)
    cells, counts = cells.take(counts > 0), counts[counts > 0]
    down, across = cells.item, _headings(cells)
    item = Column.numbered(cells.size)
    item = joined([down, across, item]) if cells.size else item
    return replace(
        cells,
        item=item.take(np.repeat(np.arange(cells.size), 2)),
        rater=Column.of(np.tile(np.arange(2, dtype=np.int32), cells.size), ["rows", "columns"]),
        rating=Column.interleaved([down, across]),
        table_row=cells.table_rows().repeat(2),
        frequency=counts.repeat(2),
    )


def _lists(table: Table, ledger: Ledger, plan: ColumnPlan, spec: LayoutSpec) -> RatingRows:
    cells = table.column(spec.rating, "Name the one with the lists as `rating`.").distinct()
    item = items_of(table, plan, "", optional=True)
    rows = RatingRows(table, ledger, item, None, cells, frequency=table.frequency)
    lists = split_lists(
        cells.values.to_pylist(),
        plan.dataset.categories,
        rows.cells().locate_text,
        nested=spec.cells_are_lists,
    )
    code_of: dict[str, int] = {}
    members = [code_of.setdefault(each, len(code_of)) for one in lists for each in one or [""]]
    lengths = np.array([len(one) or 1 for one in lists], dtype=np.int64)
    sizes = lengths[cells.codes]
    refuse_past_limit(table, sizes.sum())
    starts = (np.cumsum(lengths) - lengths)[cells.codes]
    rating = Column.of(np.array(members, dtype=np.int32)[spans(starts, sizes)], list(code_of))
    return _anonymous(rows.take(np.repeat(np.arange(rows.size), sizes)), rating)


def _templated(table: Table, ledger: Ledger, plan: ColumnPlan, spec: LayoutSpec) -> RatingRows:
    as_lists = spec.cells_are_lists
    return templated_rows(table, ledger, plan, spec.own_filters, cells_are_lists=as_lists)


_LAYOUTS: dict[str, Callable[[Table, Ledger, ColumnPlan, LayoutSpec], RatingRows]] = {
    "long": _long,
    "wide": _wide,
    "counts": _counts,
    "table": _cross_table,
    "lists": _lists,
    "headings": _templated,
}


def _headings(cells: RatingRows) -> Column:
    return cells.rater or cells.item


def _refuse_unmatched_labels(cells: RatingRows, dataset: Dataset) -> None:
    down, across = cells.item, _headings(cells)
    if not cells.size or dataset.recode:
        return
    are_numbers = not any(np.isnan(numbers_in(c.values)).all() for c in (down, across))
    if not are_numbers and set(map(label_key, down.names)).isdisjoint(map(label_key, across.names)):
        raise DataError(
            f"{cells.table.name}: the rows are labelled {listed(down.names, 4)} but the columns "
            f"{listed(across.names, 4)}. A cross-table has the same labels in its first column as "
            "in its header. Spell them alike, or match them with `recode`."
        )


def _counted(cells: RatingRows, dataset: Dataset) -> tuple[RatingRows, Floats]:
    """The cells of a table of counts without its summaries, and the count in each."""
    cells = without_summaries(cells, dataset)
    texts = cells.rating
    numbers = counts_in(texts.values, dataset.decimal)
    markers = "|".join(map(re.escape, ("-", *MISSING_MARKERS, *dataset.missing)))
    numbers[texts.matching(f"^({markers})$")] = 0
    if (wrong := ~((numbers >= 0) & (numbers == np.floor(numbers)))).any():
        code = int(np.argmax(wrong))
        raise DataError(
            f"{cells.cells().locate_text(code)}: {quoted(texts.names[code])} is not a count. "
            f"Cells of the {dataset.layout} layout are whole numbers; check it and `layout`."
        )
    counts = numbers[texts.codes]
    total = column_of_sums(cells, counts)
    if dataset.layout == "table":
        total = total or table_margin(cells, counts)
    if total and fold(total) not in map(fold, dataset.categories):
        raise DataError(
            f"{cells.table.name}: {quoted(total)} holds the sums of the other labels, so it may "
            "be a total. If so, remove it or call it `Total`. Or list the labels "
            "as `categories`."
        )
    if dataset.layout == "counts" or not dataset.categories:
        distinct, code_of = np.unique(numbers, return_inverse=True)
        refuse_row_of_sums(cells, code_of.astype(np.int32)[texts.codes], distinct)
    return cells, counts


def _anonymous(rows: RatingRows, rating: Column) -> RatingRows:
    """Number the ratings within each table row, so that a row given twice shows as duplicates."""
    table_row = rows.table_rows()
    slot = (np.arange(len(table_row)) - np.searchsorted(table_row, table_row)).astype(np.int32)
    rater = replace(Column.numbered(int(slot.max(initial=0)) + 1), codes=slot)
    return replace(rows, rater=rater, rating=rating, anonymous=True, rater_is_heading=False)
