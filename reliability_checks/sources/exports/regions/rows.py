"""From a table of ratings, and the regions of each, to a table with a row for each region."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import reduce
from operator import iadd
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reliability_checks.arrays import from_numpy, to_numpy
from reliability_checks.codes import Ints, Mask
from reliability_checks.config.geometry import SUBMISSION, TEXT
from reliability_checks.errors import DataError
from reliability_checks.frozen import Frozen, field, replace
from reliability_checks.sources.batches import as_text
from reliability_checks.sources.cells import to_array
from reliability_checks.sources.json_records import records_source
from reliability_checks.sources.json_stream import RecordBlock
from reliability_checks.sources.source import ARROW_BATCH_ROWS, Batch, InputFile, Request, Source
from reliability_checks.text import fold

ROLES: Mapping[str | None, tuple[str, ...]] = {
    "spans": ("start", "end"),
    "segments": ("start", "end"),
    "boxes": ("x", "y", "width", "height", "rotation"),
    "polygons": ("points",),
}
"""By shape, what a region gives before its label."""


class MarkedBlock(Frozen):
    """Some records, each of which is one rating."""

    ratings: RecordBlock
    counts: Sequence[int]
    """How many regions each rating has."""
    regions: Sequence[Sequence[Any]]
    """Those of all the ratings, end to end: the `ROLES` of each, then its label."""
    not_compared: Mapping[str, int] = field(default_factory=dict)


def marked_records(
    name: str, blocks: Callable[[], Iterator[MarkedBlock]], request: Request, label: str
) -> Source:
    """The records' own fields are columns too."""
    pieces: dict[str, list[pa.Array]] = {role: [] for role in (*ROLES[request.regions], label)}
    counts: list[int] = []
    not_compared: Counter[str] = Counter()

    def ratings() -> Iterator[RecordBlock]:
        is_first_pass = not counts
        for block in blocks():
            if is_first_pass:
                counts.extend(block.counts)
                not_compared.update(block.not_compared)
                cells = flattened(block.regions)
                for at, arrays in enumerate(pieces.values() if cells else ()):
                    arrays.append(to_array(cells[at :: len(pieces)]))
            yield block.ratings

    source = replace(records_source(name, ratings, request), not_compared=not_compared)
    regions = {role: end_to_end(arrays) for role, arrays in pieces.items()}
    return row_per_region(source, np.array(counts, dtype=np.int64), regions)


def flattened(lists: Iterable[Sequence[Any]]) -> list[Any]:
    """Twice as fast as `chain`, on short lists."""
    return reduce(iadd, lists, [])


def json_text(points: Any) -> str | None:
    return None if points is None else json.dumps(points)


def table_of(name: str, columns: Mapping[str, pa.Array], place: Callable[[int], str]) -> Source:
    arrays = list(columns.values())
    return Source(name, list(columns), lambda wanted: iter([[arrays[at] for at in wanted]]), place)


def as_one_submission(source: Source, file: InputFile) -> Source:
    """Two files of one rater that list the same item are then duplicates, and are not merged."""
    return replace(source, fields={SUBMISSION: file.name, **file.fields})


def row_per_region(
    ratings: Source,
    counts: Ints,
    regions: Mapping[str, pa.Array],
    place: Callable[[int], str] | None = None,
) -> Source:
    """Each rating's row, repeated for each of its regions, or once alone if it has none.

    `place` says where a user finds a region, if that is not where its rating is.
    """
    owner = np.arange(len(counts), dtype=np.int32).repeat(np.maximum(counts, 1))
    is_region = counts[owner] > 0
    region = np.maximum(np.cumsum(is_region, dtype=np.int32) - 1, 0)
    is_first = np.diff(owner, prepend=-1) > 0
    taken = set(map(fold, regions))
    kept = [at for at, name in enumerate(ratings.columns) if fold(name) not in taken]
    names = [*regions, *(ratings.columns[at] for at in kept)]
    kept += [] if ratings.exclusions_at is None else [ratings.exclusions_at]

    def read(positions: Sequence[int]) -> Iterator[Batch]:
        own = [at for at in positions if at >= len(regions)]
        batches = [*ratings.read([kept[at - len(regions)] for at in own])]
        cells = dict(enumerate(regions.values()))
        cells |= {at: end_to_end([each[i] for each in batches]) for i, at in enumerate(own)}
        del batches
        for start in range(0, len(owner), ARROW_BATCH_ROWS):
            rows = slice(start, start + ARROW_BATCH_ROWS)
            indices = dict.fromkeys(range(len(regions)), from_numpy(region[rows], is_region[rows]))
            indices |= dict.fromkeys(own, from_numpy(owner[rows]))
            if TEXT in names:  # It may be long, and one row is enough to give it.
                indices[names.index(TEXT)] = from_numpy(owner[rows], is_first[rows])
            yield [cells[at].take(indices[at]) for at in positions]

    def place_of_row(row: int) -> str:
        return place(int(region[row])) if place and is_region[row] else ratings.place(owner[row])

    role, cells = next(iter(regions.items()))
    may_lack = cells.null_count or pa.types.is_large_string(cells.type)
    if may_lack and (is_unplaced := _lacks_numbers(cells)).any():
        # Without its geometry, the row would say that nothing was marked.
        where = place_of_row(int(np.flatnonzero(is_region)[is_unplaced.argmax()]))
        raise DataError(
            f"{ratings.name}, {where}: a region has no `{role}` in numbers. Mend or remove it."
        )
    exclusions_at = None if ratings.exclusions_at is None else len(names)
    return replace(
        ratings, columns=names, read=read, place=place_of_row, exclusions_at=exclusions_at
    )


def _lacks_numbers(cells: pa.Array) -> Mask:
    if not pa.types.is_large_string(cells.type):
        return to_numpy(cells.is_null())
    return ~to_numpy(pc.match_substring_regex(as_text(cells), r"\d"))


def end_to_end(arrays: Sequence[pa.Array]) -> pa.Array:
    """The blocks of one column, whose types may differ."""
    types = {each.type for each in arrays if each.null_count < len(each)}
    if types == {pa.int64(), pa.float64()}:
        with suppress(pa.ArrowInvalid):  # An integer that no double holds.
            return pa.concat_arrays([each.cast(pa.float64()) for each in arrays])
    if len(types) <= 1:
        kind = types.pop() if types else pa.int64()
        arrays = [each if each.type == kind else pa.nulls(len(each), kind) for each in arrays]
    else:
        present = [to_numpy(each.is_valid()) for each in arrays]
        arrays = [
            as_text(each).take(from_numpy(np.arange(len(each)), given))
            for each, given in zip(arrays, present, strict=True)
        ]
    return arrays[0] if len(arrays) == 1 else pa.concat_arrays(arrays or [to_array([])])
