"""A lazy frame with plainly named columns, and the ways to fetch from it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import narwhals as nw
import pyarrow as pa

from reliability_checks.arrays import from_numpy
from reliability_checks.frozen import Frozen
from reliability_checks.sources.batches import as_piece, join
from reliability_checks.sources.lazy.engines import Engine, engine_errors
from reliability_checks.sources.source import ARROW_BATCH_ROWS

Query = nw.LazyFrame[Any]
FETCHED_AT_ONCE = 1_000_000


class NoCollapse(Exception):
    """Items cannot be merged into patterns. The message is a clause that gives the reason."""


class EngineColumn(Frozen):
    """A column of a lazy frame, or one field of a nested column."""

    heading: str
    cells: nw.Expr
    dtype: Any

    @property
    def is_text(self) -> bool:
        return self.dtype in (nw.String, nw.Categorical, nw.Enum)

    def text(self) -> nw.Expr:
        """The cells as text, blank for null. Only text and integers match a file's spelling."""
        spelled = self.cells.cast(nw.String)
        if self.dtype.is_float():
            spelled = nw.when(~self.cells.is_nan()).then(spelled.str.replace_all(r"\.0$", ""))
        return spelled.fill_null("")


class EngineFrame(Frozen):
    name: str
    engine: Engine
    query: Query
    columns: Sequence[EngineColumn]

    @staticmethod
    def of(name: str, engine: Engine, native: Any) -> EngineFrame:
        with engine_errors(name):
            headings, renamed = engine.renamed(native)
            query = nw.from_native(renamed)
            schema = zip(headings, query.collect_schema().items(), strict=True)
            columns = [
                EngineColumn(heading, nw.col(column), kind) for heading, (column, kind) in schema
            ]
            return EngineFrame(
                name, engine, query, [leaf for each in columns for leaf in _leaves(each)]
            )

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


def as_local_text(cells: pa.Array) -> pa.Array:
    """Each cell as the text that cleaning would be given."""
    column = join([as_piece(cells)], distinct=False)
    return column.values.take(from_numpy(column.codes))


def _leaves(column: EngineColumn) -> Iterator[EngineColumn]:
    """Nested fields as columns with dotted names."""
    if not isinstance(column.dtype, nw.Struct):
        yield column
        return
    for name, kind in column.dtype.to_schema().items():
        yield from _leaves(
            EngineColumn(f"{column.heading}.{name}", column.cells.struct.field(name), kind)
        )
