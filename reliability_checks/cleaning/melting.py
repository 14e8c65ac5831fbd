"""What the layouts share: each table row's item and file, and turning columns into rows."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import PurePath

import numpy as np
import pyarrow.compute as pc

from reliability_checks.arrays import from_numpy, text_scalar
from reliability_checks.cleaning.fields import source_of_rows
from reliability_checks.cleaning.ledger import Ledger
from reliability_checks.cleaning.rows import RatingRows
from reliability_checks.errors import DataError, listed
from reliability_checks.frozen import replace
from reliability_checks.sources.column import Column, combine
from reliability_checks.sources.column_plan import ColumnPlan
from reliability_checks.sources.formats import ONLY_REGIONS
from reliability_checks.sources.table import ITEM_JOINER, MAX_RATINGS, Table
from reliability_checks.text import fold


def items_of(table: Table, plan: ColumnPlan, advice: str, *, optional: bool = False) -> Column:
    """Each table row's item. If `optional` and no column names it, that is the row's number."""
    if optional and not plan.dataset.item and not table.has(plan.item[0]):
        return row_numbers(table)
    return joined([table.column(name, advice) for name in plan.item])


def row_numbers(table: Table) -> Column:
    numbers = Column.numbered(table.size)
    if table.ordered:
        return numbers
    names = pc.binary_join_element_wise(text_scalar("no id"), numbers.values, text_scalar(" #"))
    return replace(numbers, held=names)


def joined(columns: Sequence[Column]) -> Column:
    """One id from several columns. It is blank if any part is."""
    if len(columns) == 1:
        return columns[0]
    codes, example = combine([c.codes for c in columns], [len(c.values) for c in columns])
    parts = [column.values.take(from_numpy(column.codes[example])) for column in columns]
    blank = np.logical_or.reduce([column.is_blank[column.codes[example]] for column in columns])
    names = pc.binary_join_element_wise(*parts, text_scalar(ITEM_JOINER))
    return Column(codes, pc.if_else(from_numpy(blank), text_scalar(""), names))


def raters_of(table: Table, plan: ColumnPlan) -> Column | None:
    """Each table row's rater, if a column or its file names one."""
    dataset = plan.dataset
    is_one_raters_export = dataset.format in ONLY_REGIONS and fold(plan.rater) not in table.columns
    if dataset.rater_from == "file" or (is_one_raters_export and not dataset.rater):
        paths = [PurePath(part.name.removesuffix(".gz")) for part in table.parts]
        paths = [path.parent for path in paths] if dataset.format == "brat" else paths
        names = [path.name if dataset.format == "brat" else path.stem for path in paths]
        if len(set(paths)) > 1 and len(set(names)) == 1:
            names = [str(path.parent) for path in paths]
        if not dataset.rater_from:
            _refuse_namesakes(paths, names)
        return Column.of(source_of_rows(table, each_is_a_rater=True), names).distinct()
    if dataset.rater_from and fold(plan.rater) not in table.made:
        raise DataError(f"{table.name} is no workbook, so it has no sheets. Check `rater_from`.")
    if dataset.rater or (not dataset.anonymous and fold(plan.rater) in table.columns):
        return table.column(plan.rater).distinct()
    return None


def _refuse_namesakes(paths: Sequence[PurePath], names: Sequence[str]) -> None:
    """In `ann/1.json` and `bo/1.json`, the name is a batch's, and must not merge two raters."""
    first_with: dict[str, PurePath] = {}
    for path, name in zip(paths, names, strict=True):
        if (first := first_with.setdefault(name, path)) != path:
            raise DataError(
                f"{first.as_posix()} and {path.as_posix()} have one name, so it is not clear who "
                "rated each. Mark the rater's part of `path` with a field, as in {rater}/*/*."
            )


def melt(table: Table, ledger: Ledger, item: Column, keys: Sequence[str]) -> RatingRows:
    """A row for each cell of these columns, with the column's heading as its rater."""
    if not keys:
        names = listed(table.parts[0].headings.values())
        raise DataError(f"{table.name} has no column of ratings beside {names}. Check `layout`.")
    headings = [table.heading(key) for key in keys]
    return melt_columns(table, ledger, item, headings, [table.columns[key] for key in keys])


def melt_columns(
    table: Table, ledger: Ledger, item: Column, headings: Sequence[str], columns: Sequence[Column]
) -> RatingRows:
    width = len(columns)
    refuse_past_limit(table, table.size * width)
    table_row = np.repeat(np.arange(table.size, dtype=np.int32), width)
    return RatingRows(
        table,
        ledger,
        Column(item.codes.repeat(width), item.values),
        Column.of(np.tile(np.arange(width, dtype=np.int32), table.size), headings),
        Column.interleaved(columns),
        table_row,
        rater_is_heading=True,
        frequency=None if table.frequency is None else table.frequency[table_row],
    )


def shared_value_labels(table: Table, keys: Sequence[str]) -> Mapping[str, str]:
    labels = [table.value_labels[key] for key in keys if table.value_labels.get(key)]
    if any(
        fold(each.get(code, word)) != fold(word)
        for each in labels
        for code, word in labels[0].items()
    ):
        raise DataError(
            f"{table.name}: the columns of ratings label their codes differently. "
            "Give them one coding, or choose fewer of them with `raters` or `headings`."
        )
    return {code: word for each in labels for code, word in each.items()}


def refuse_past_limit(table: Table, ratings: float) -> None:
    if ratings > MAX_RATINGS:
        raise DataError(
            f"{table.name} comes to {ratings:,.0f} ratings, past the limit of {MAX_RATINGS:,}. "
            "Check its cells and `layout`."
        )
