"""A lazy frame with plainly named columns, and the ways to fetch from it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import narwhals as nw
import pyarrow as pa

from reliability_checks.arrays import from_numpy
from reliability_checks.sources.batches import encode, join
from reliability_checks.sources.lazy.engines import Engine, engine_errors
from reliability_checks.sources.source import ARROW_BATCH_ROWS

Query = nw.LazyFrame[Any]
FETCHED_AT_ONCE = 1_000_000


class NoCollapse(Exception):
    """The rows must be fetched as they are. The message is the reason, as a clause."""


@dataclass(frozen=True)
class Field:
    """A column, or a member of a nested one."""

    heading: str
    cells: nw.Expr
    kind: Any

    @property
    def is_text(self) -> bool:
        return self.kind in (nw.String, nw.Categorical, nw.Enum)

    def text(self) -> nw.Expr:
        """Blank where there is no value. Only text and integers are spelled just as locally."""
        spelled = self.cells.cast(nw.String)
        if self.kind.is_float():
            spelled = nw.when(~self.cells.is_nan()).then(spelled.str.replace_all(r"\.0$", ""))
        return spelled.fill_null("")


@dataclass(frozen=True)
class Frame:
    name: str
    engine: Engine
    query: Query
    fields: Sequence[Field]

    @staticmethod
    def of(name: str, engine: Engine, native: Any) -> Frame:
        with engine_errors(name):
            headings, renamed = engine.renamed(native)
            query = nw.from_native(renamed)
            columns = zip(headings, query.collect_schema().items(), strict=True)
            fields = [Field(heading, nw.col(column), kind) for heading, (column, kind) in columns]
            return Frame(name, engine, query, [leaf for each in fields for leaf in _leaves(each)])

    def count(self) -> int:
        with engine_errors(self.name):
            return totals(self.query, row_count=nw.len())[0]

    def batches(self, query: Query, rows: int) -> Iterator[list[pa.Array]]:
        """The result of a query that has at most `rows` rows."""
        with engine_errors(self.name):
            is_small = rows <= FETCHED_AT_ONCE
            for part in [fetch(query)] if is_small else self.engine.batches(query.to_native()):
                for batch in pa.table(part).to_batches(ARROW_BATCH_ROWS):
                    yield batch.columns


def fetch(query: Query) -> pa.Table:
    return query.collect(backend="pyarrow").to_native()


def totals(query: Query, **aggregates: nw.Expr) -> list[int]:
    (row,) = fetch(query.select(**aggregates)).to_pylist()
    return [int(total or 0) for total in row.values()]


def as_read(cells: pa.Array) -> pa.Array:
    """Each cell as the text that cleaning would be given."""
    column = join([encode(cells)], distinct=False)
    return column.values.take(from_numpy(column.codes))


def _leaves(field: Field) -> Iterator[Field]:
    """Nested fields as columns with dotted names."""
    if not isinstance(field.kind, nw.Struct):
        yield field
        return
    for name, kind in field.kind.to_schema().items():
        yield from _leaves(Field(f"{field.heading}.{name}", field.cells.struct.field(name), kind))
