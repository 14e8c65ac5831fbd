"""Tables that are already in memory: pandas, and anything that speaks Arrow."""

import sys
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import pyarrow as pa

from reliability_checks.errors import DataError
from reliability_checks.sources.source import ARROW_BATCH_ROWS, Batch, Source


def open_frame(name: str, frame: Any) -> Source:
    # Whoever holds a pandas frame has imported pandas.
    pandas = sys.modules.get("pandas")
    if pandas and isinstance(frame, pandas.DataFrame):
        return _open_pandas(name, frame)
    if hasattr(frame, "__arrow_c_stream__"):
        table = flattened(pa.RecordBatchReader.from_stream(frame).read_all())
        return _source(name, table.column_names, table.column)
    raise DataError(
        f"{name} was given as a {type(frame).__name__}. "
        "Pass a pandas, Polars, PySpark, Ibis or DuckDB frame, an Arrow table or a path."
    )


def unwrapped(frame: Any) -> Any:
    """The engine's own frame, if this is narwhals' wrapper of a lazy one."""
    narwhals = sys.modules.get("narwhals")
    return frame.to_native() if narwhals and isinstance(frame, narwhals.LazyFrame) else frame


def flattened(table: pa.Table) -> pa.Table:
    """Nested fields as columns with dotted names."""
    while any(pa.types.is_struct(kind) for kind in table.schema.types):
        table = table.flatten()
    return table


def _open_pandas(name: str, frame: Any) -> Source:
    # A named index, as `pivot` leaves one, holds the items.
    levels = [level for level in frame.index.names if level and level not in frame.columns]
    names = [*levels, *frame.columns]

    def column(at: int) -> pa.ChunkedArray:
        is_level = at < len(levels)
        cells = frame.index.get_level_values(names[at]) if is_level else frame[names[at]]
        try:
            array = pa.array(cells, from_pandas=True)
        except (pa.ArrowException, OverflowError):
            array = pa.array(cells.astype("string"), from_pandas=True)
        return array if isinstance(array, pa.ChunkedArray) else pa.chunked_array([array])

    return _source(name, [str(each) for each in names], column)


def _source(name: str, names: list[str], column: Callable[[int], pa.ChunkedArray]) -> Source:
    def read(wanted: Sequence[int]) -> Iterator[Batch]:
        columns = [column(at) for at in wanted]
        for start in range(0, len(columns[0]), ARROW_BATCH_ROWS):
            yield [each.slice(start, ARROW_BATCH_ROWS).combine_chunks() for each in columns]

    return Source(name, names, read, lambda row: f"position {row}")
