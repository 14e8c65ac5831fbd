"""The three operations that narwhals lacks, written for each engine."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Protocol

import pyarrow as pa

from reliability_checks.errors import DataError, ReliabilityError, quoted
from reliability_checks.sources.source import ARROW_BATCH_ROWS

ROWS, REPEATS, SIZE = "item_rows", "repeats", "item_size"


class Engine(Protocol):
    group_sign: str
    """What comes before a group's number in the replacement for a regular expression."""

    def renamed(self, frame: Any) -> tuple[list[str], Any]:
        """The frame's headings, and the frame with names that no engine needs to quote."""

    def nested(self, frame: Any, keys: Sequence[str], cells: Sequence[str]) -> Any:
        """For each key, its `cells` as a sorted list `ROWS`, and the sum of `REPEATS` as `SIZE`."""

    def batches(self, frame: Any) -> Iterable[pa.RecordBatch | pa.Table]:
        """The rows, a few at a time."""


def _plain_names(headings: Sequence[str]) -> list[str]:
    return [f"c{at}" for at in range(len(headings))]


class _Spark:
    group_sign = "$"

    def renamed(self, frame: Any) -> tuple[list[str], Any]:
        return frame.columns, frame.toDF(*_plain_names(frame.columns))

    def nested(self, frame: Any, keys: Sequence[str], cells: Sequence[str]) -> Any:
        from pyspark.sql import functions

        rows = functions.sort_array(functions.collect_list(functions.struct(*cells)))
        return frame.groupBy(*keys).agg(rows.alias(ROWS), functions.sum(REPEATS).alias(SIZE))

    def batches(self, frame: Any) -> Iterator[pa.Table]:
        # Spark hands over one partition at a time only as rows, so each row carries a batch.
        # The function is local so that it is sent by value: executors lack this package.
        def packed(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
            for batch in batches:
                sink = pa.BufferOutputStream()
                with pa.ipc.new_stream(sink, batch.schema) as writer:
                    writer.write_batch(batch)
                yield pa.record_batch({"batch": [sink.getvalue().to_pybytes()]})

        for row in frame.mapInArrow(packed, "batch binary").toLocalIterator():
            yield pa.ipc.open_stream(row.batch).read_all()


class _DuckDB:
    group_sign = "\\"

    def renamed(self, frame: Any) -> tuple[list[str], Any]:
        names = enumerate(_plain_names(frame.columns), start=1)
        return frame.columns, frame.project(", ".join(f"#{at} AS {name}" for at, name in names))

    def nested(self, frame: Any, keys: Sequence[str], cells: Sequence[str]) -> Any:
        by, rows = ", ".join(keys), f"list_sort(list(struct_pack({', '.join(cells)})))"
        return frame.aggregate(f"{by}, {rows} AS {ROWS}, sum({REPEATS})::BIGINT AS {SIZE}", by)

    def batches(self, frame: Any) -> Iterator[pa.RecordBatch]:
        yield from pa.RecordBatchReader.from_stream(frame)


class _Polars:
    group_sign = "$"

    def renamed(self, frame: Any) -> tuple[list[str], Any]:
        headings = frame.collect_schema().names()
        return headings, frame.rename(dict(zip(headings, _plain_names(headings), strict=True)))

    def nested(self, frame: Any, keys: Sequence[str], cells: Sequence[str]) -> Any:
        import polars as pl

        rows = pl.struct(cells).sort()
        return frame.group_by(keys).agg(rows.alias(ROWS), pl.col(REPEATS).sum().alias(SIZE))

    def batches(self, frame: Any) -> Iterator[pa.Table]:
        return (part.to_arrow() for part in frame.collect_batches(chunk_size=ARROW_BATCH_ROWS))


class _Ibis:
    group_sign = "\\"

    def renamed(self, frame: Any) -> tuple[list[str], Any]:
        names = zip(_plain_names(frame.columns), frame.columns, strict=True)
        return list(frame.columns), frame.select(**{new: frame[old] for new, old in names})

    def nested(self, frame: Any, keys: Sequence[str], cells: Sequence[str]) -> Any:
        import ibis

        rows = ibis.struct({name: frame[name] for name in cells}).collect().sort()
        return frame.group_by(list(keys)).aggregate(**{ROWS: rows, SIZE: frame[REPEATS].sum()})

    def batches(self, frame: Any) -> Iterator[pa.RecordBatch | pa.Table]:
        import ibis

        # Ibis 12 cannot stream from DuckDB 2, and trying leaves the user's connection unusable.
        if ibis.get_backend(frame).name == "duckdb":
            yield frame.to_pyarrow()
        else:
            yield from frame.to_pyarrow_batches(chunk_size=ARROW_BATCH_ROWS)


_ENGINES: dict[tuple[str, str], Engine] = {
    ("pyspark.sql.", "DataFrame"): _Spark(),
    ("_duckdb", "DuckDBPyRelation"): _DuckDB(),
    ("duckdb", "DuckDBPyRelation"): _DuckDB(),
    ("polars.", "LazyFrame"): _Polars(),
    ("ibis.", "Table"): _Ibis(),
}


def engine_of(frame: Any) -> Engine | None:
    """None for anything but a lazy frame. It goes by the class's name, so nothing is imported."""
    found = (
        engine
        for kind in type(frame).__mro__
        for (package, name), engine in _ENGINES.items()
        if kind.__name__ == name and kind.__module__.startswith(package)
    )
    return next(found, None)


class EngineError(DataError):
    """The engine refused or failed a query."""


@contextmanager
def engine_errors(name: str) -> Iterator[None]:
    try:
        yield
    except (ReliabilityError, MemoryError):
        raise
    except Exception as error:  # The engines' errors have no other base in common.
        message = quoted(" ".join(str(error).split()), 400)
        raise EngineError(
            f"{name}: its engine reported {type(error).__name__} {message}."
        ) from error
