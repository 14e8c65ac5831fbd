"""JSON records as a table, with nested fields as dotted columns."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import pyarrow as pa

from reliability_checks.errors import DataError, listed
from reliability_checks.sources.cells import to_array
from reliability_checks.sources.json_shapes import FieldPath, Kind, fields_of, values_at
from reliability_checks.sources.json_stream import RecordBlock, read_blocks
from reliability_checks.sources.source import Batch, InputFile, Request, Source
from reliability_checks.text import fold

MAX_FIELDS = 100_000
KEPT_BYTES = 128_000_000
"""Listing the fields reads the whole file. Columns up to this size are kept, to read it once."""


def open_json(file: InputFile, request: Request) -> Source:
    return records_source(file.name, lambda: read_blocks(file, request), request)


def records_source(
    name: str, blocks: Callable[[], Iterator[RecordBlock]], request: Request
) -> Source:
    """A table of the records that each call of `blocks` gives."""
    fields = _Fields(name)
    requested = {fold(column) for column in (*request.required, *request.optional)}
    kept: list[dict[str, pa.Array]] = []
    kept_bytes = 0
    exclusions: list[pa.Array] = []
    starts, places = [0], []
    for block in blocks():
        fields.learn(block)
        starts.append(starts[-1] + len(block.records))
        places.append(block.place)
        if block.exclusions is not None:
            exclusions.append(to_array(block.exclusions))
        if kept_bytes <= KEPT_BYTES:
            kept.append({key: fields.array(block, key) for key in requested})
            kept_bytes += sum(array.nbytes for array in kept[-1].values())
    if kept_bytes > KEPT_BYTES:
        kept.clear()
    columns = fields.columns()

    def read(positions: Sequence[int]) -> Iterator[Batch]:
        keys = {at: fold(columns[at]) for at in positions if at < len(columns)}
        fetched: Iterable[dict[str, pa.Array]] = kept
        if not (kept and requested.issuperset(keys.values())):
            fetched = ({key: fields.array(b, key) for key in keys.values()} for b in blocks())
        for block, arrays in enumerate(fetched):
            yield [arrays[keys[at]] if at in keys else exclusions[block] for at in positions]

    def place(row: int) -> str:
        at = bisect_right(starts, row, hi=len(places)) - 1
        return places[at](row - starts[at])

    return Source(name, columns, read, place, exclusions_at=len(columns) if exclusions else None)


class _Fields:
    """The fields seen so far. Those whose dotted names fold alike are one column."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.kinds: dict[FieldPath, set[Kind]] = {}
        self.paths: dict[str, list[FieldPath]] = {}

    def learn(self, block: RecordBlock) -> None:
        for path, kind in fields_of(block.records, self.name):
            if path not in self.kinds:
                self.kinds[path] = set()
                self.paths.setdefault(fold(".".join(path)), []).append(path)
            self.kinds[path].add(kind)
        if len(self.kinds) > MAX_FIELDS:
            raise DataError(
                f"{self.name} has more than the limit of {MAX_FIELDS:,} different fields, as when "
                "ids are used as keys. Save one record for each rating or item."
            )

    def columns(self) -> list[str]:
        def is_leaf(path: FieldPath) -> bool:
            return "value" in self.kinds[path] or "object" not in self.kinds[path]

        return [".".join(paths[0]) for paths in self.paths.values() if any(map(is_leaf, paths))]

    def array(self, block: RecordBlock, key: str) -> pa.Array:
        paths = self.paths.get(key, [])
        if len(paths) == 1:
            return to_array(values_at(block.records, paths[0]))
        merged: list[Any] = [None] * len(block.records)
        for path in paths:
            for at, value in enumerate(values_at(block.records, path)):
                if merged[at] is None:
                    merged[at] = value
                elif value is not None and value != merged[at]:
                    raise DataError(
                        f"{self.name}, {block.place(at)}: {listed(map('.'.join, paths))} name the "
                        "same field but hold different values. Rename or remove one."
                    )
        return to_array(merged)
