"""Columns that the data does not hold itself: from a file's path or sheet, and from `extract`."""

from collections.abc import Mapping

import numpy as np
import pyarrow.compute as pc

from reliability_checks.arrays import text_scalar, to_numpy
from reliability_checks.codes import Ints
from reliability_checks.config.templates import Template
from reliability_checks.errors import DataError, quoted
from reliability_checks.frozen import replace
from reliability_checks.kinds.cells import TextColumn
from reliability_checks.sources.column import Column
from reliability_checks.sources.column_plan import ColumnPlan
from reliability_checks.sources.table import Table
from reliability_checks.text import fold


def with_fields(table: Table, plan: ColumnPlan) -> Table:
    """The table with a column for each field, in place of any of the same name."""
    keys = dict.fromkeys(key for part in table.parts for key in part.fields)
    table = _with_columns(table, {key: _of_sources(table, key, plan) for key in keys})
    for name, text in plan.dataset.extract.items():
        table = _with_columns(table, _extracted(table, name, Template.of(text)))
    return table


def source_of_rows(table: Table, *, each_is_a_rater: bool) -> Ints:
    """For each row, its place among the table's `parts`."""
    starts = np.array([part.start for part in table.parts])
    starts = starts if table.origin is None else table.origin.searchsorted(starts)
    sizes = np.diff(starts, append=table.size)
    if each_is_a_rater and not sizes.all():
        name = table.parts[int(sizes.argmin())].name
        raise DataError(f"{name} holds no ratings. Get it again, or leave it out.")
    return np.arange(len(sizes), dtype=np.int32).repeat(sizes)


def _of_sources(table: Table, key: str, plan: ColumnPlan) -> Column:
    for part in table.parts:
        if key not in part.fields:
            raise DataError(
                f"Other files take {quoted(key)} from their path, but {part.name} does not. "
                "Give every pattern under `path` the same fields, and every file the same columns."
            )
    texts = [part.fields[key] for part in table.parts]
    per_source = Column.of(np.arange(len(texts), dtype=np.int32), texts).distinct()
    return per_source.take(source_of_rows(table, each_is_a_rater=key == fold(plan.rater)))


def _extracted(table: Table, name: str, template: Template) -> dict[str, Column]:
    column = table.column(name, "Name the one to take apart under `extract`.")
    found = pc.extract_regex(column.values, template.pattern)
    cells = TextColumn(column.codes, column.values, table.locate, np.count_nonzero)
    cells.refuse_texts(
        to_numpy(found.is_null()) & ~column.is_blank,
        f"does not fit the template {quoted(template.text)}",
        "Correct the cell, or `extract`.",
    )
    parts = (pc.coalesce(texts, text_scalar("")) for texts in found.flatten())
    return {
        key: Column(column.codes, pc.utf8_trim_whitespace(texts)).distinct()
        for key, texts in zip(template.fields, parts, strict=True)
    }


def _with_columns(table: Table, columns: Mapping[str, Column]) -> Table:
    if not columns:
        return table
    headings = {key: key for key in columns}
    return replace(
        table,
        columns={**table.columns, **columns},
        parts=[replace(part, headings={**part.headings, **headings}) for part in table.parts],
        value_labels={k: v for k, v in table.value_labels.items() if k not in columns},
        made=table.made.union(columns),
    )
