"""JSON records as a table, with nested fields as dotted columns."""

from bisect import bisect_right
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from types import NoneType
from typing import Any

import pyarrow as pa

from reliability_checks.arrays import TEXT
from reliability_checks.errors import DataError, listed
from reliability_checks.sources.cells import from_doubles, to_array
from reliability_checks.sources.json_shapes import FieldPath, fields_of, values_at
from reliability_checks.sources.json_stream import RecordBlock, read_blocks
from reliability_checks.sources.source import Batch, InputFile, Request, Source
from reliability_checks.text import fold

MAX_FIELDS = 100_000
KEPT_BYTES = 512_000_000
"""Listing the fields reads the whole file. Columns up to this size are kept, to read it once."""


def open_json(file: InputFile, request: Request) -> Source:
    fields = _Fields(file.name, request, lambda column: False)
    return _source(fields, lambda: read_blocks(file, request, fields.for_arrow))


def records_source(
    name: str,
    blocks: Callable[[], Iterator[RecordBlock]],
    request: Request,
    is_likely_read: Callable[[str], bool] = lambda column: False,
) -> Source:
    """A table of the records that each call of `blocks` gives.

    A column that is neither requested nor `is_likely_read` costs a second call.
    """
    return _source(_Fields(name, request, is_likely_read), blocks)


def _source(fields: "_Fields", blocks: Callable[[], Iterator[RecordBlock]]) -> Source:
    kept: deque[dict[str, pa.Array]] = deque()
    kept_bytes = 0
    exclusions: list[pa.Array] = []
    starts, places = [0], []
    for block in blocks():
        fields.learn(block)
        starts.append(starts[-1] + len(block))
        places.append(block.place)
        if block.exclusions is not None:
            exclusions.append(to_array(block.exclusions))
        if kept_bytes <= KEPT_BYTES:
            arrays = {key: fields.array(block, key) for key in fields.wanted}
            kept.append({k: cells for k, cells in arrays.items() if cells.null_count < len(cells)})
            kept_bytes += sum(cells.nbytes for cells in kept[-1].values())
    if kept_bytes > KEPT_BYTES:
        kept.clear()
    columns = fields.columns()

    def read(positions: Sequence[int]) -> Iterator[Batch]:
        keys = {at: fold(columns[at]) for at in positions if at < len(columns)}
        if len(kept) == len(places) and set(fields.wanted).issuperset(keys.values()):
            # Each block is let go as it is read.
            sizes = (end - start for start, end in pairwise(starts))
            fetched = (
                {k: pa.nulls(n, TEXT) for k in keys.values()} | kept.popleft() for n in sizes
            )
        else:
            kept.clear()
            fetched = ({key: fields.array(b, key) for key in keys.values()} for b in blocks())
        for block, arrays in enumerate(fetched):
            yield [arrays[keys[at]] if at in keys else exclusions[block] for at in positions]

    def place(row: int) -> str:
        at = bisect_right(starts, row, hi=len(places)) - 1
        return places[at](row - starts[at])

    exclusions_at = len(columns) if exclusions else None
    return Source(fields.name, columns, read, place, exclusions_at=exclusions_at)


class _Fields:
    """The fields seen so far. Those whose dotted names fold alike are one column."""

    def __init__(self, name: str, request: Request, is_likely_read: Callable[[str], bool]) -> None:
        self.name, self.is_likely_read = name, is_likely_read
        self.requested = {fold(column) for column in (*request.required, *request.optional)}
        self.types: dict[FieldPath, list[type]] = {}
        self.paths: dict[str, list[FieldPath]] = {}
        self.wanted: list[str] = []
        """The keys of the columns that will probably be read."""
        self.objects_may_be_cells = False

    def learn(self, block: RecordBlock) -> None:
        for path, kind in fields_of(block.records, self.name):
            if kind in self.types.get(path, ()):
                continue
            key = fold(column := ".".join(path))
            if key not in self.paths and (key in self.requested or self.is_likely_read(column)):
                self.wanted.append(key)
            if path not in self.types:
                self.paths.setdefault(key, []).append(path)
            self.types.setdefault(path, []).append(kind)
            if any(dict in self.types[each] for each in self.paths[key]):
                is_column = any(map(self._is_leaf, self.paths[key]))
                self.objects_may_be_cells |= is_column or key in self.requested
        if len(self.types) > MAX_FIELDS:
            raise DataError(
                f"{self.name} has more than the limit of {MAX_FIELDS:,} different fields, as when "
                "ids are used as keys. Save one record for each rating or item."
            )

    def for_arrow(self) -> dict[FieldPath, list[type]] | None:
        """Arrow takes objects apart, so it is of no use where a whole one may be read as a cell."""
        return None if self.objects_may_be_cells else self.types

    def columns(self) -> list[str]:
        leaves = (paths for paths in self.paths.values() if any(map(self._is_leaf, paths)))
        return [".".join(paths[0]) for paths in leaves]

    def _is_leaf(self, path: FieldPath) -> bool:
        return set(self.types[path]) - {NoneType} != {dict}

    def array(self, block: RecordBlock, key: str) -> pa.Array:
        paths = self.paths[key]
        if len(paths) == 1 and block.columns:
            cells = block.columns[paths[0]]
            return from_doubles(cells) if cells.type == pa.float64() else cells
        if len(paths) == 1:
            return to_array(values_at(block.records, paths[0]))
        merged: list[Any] = [None] * len(block)
        for path in paths:
            values = (
                block.columns[path].to_pylist() if block.columns else values_at(block.records, path)
            )
            for at, value in enumerate(values):
                if merged[at] is None:
                    merged[at] = value
                elif value is not None and value != merged[at]:
                    raise DataError(
                        f"{self.name}, {block.place(at)}: {listed(map('.'.join, paths))} name the "
                        "same field but hold different values. Rename or remove one."
                    )
        return to_array(merged)
