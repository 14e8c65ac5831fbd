"""Columns that an export implies but does not hold, worked out batch by batch."""

from collections.abc import Callable, Iterator, Sequence

import pyarrow as pa
import pyarrow.compute as pc

from reliability_checks.arrays import text_scalar
from reliability_checks.frozen import replace
from reliability_checks.sources.batches import as_text, tidied
from reliability_checks.sources.cells import to_array
from reliability_checks.sources.source import Batch, Request, Source
from reliability_checks.sources.table import ITEM_JOINER
from reliability_checks.text import fold

_EXCLUDED_STATUSES = ("rejected", "skipped", "expired")


def with_exclusions(table: Source, status_column: str) -> Source:
    """Exclude the assignments whose status says that they are no ratings."""

    def reasons(cells: pa.Array) -> pa.Array:
        statuses = cells.dictionary_encode()
        found = [fold(str(status)) for status in statuses.dictionary.to_pylist()]
        excluded = [status if status in _EXCLUDED_STATUSES else None for status in found]
        return to_array(excluded).take(statuses.indices)

    if (status := table.position(status_column)) is None:
        return table
    at = len(table.columns)
    return replace(_computing(table, at, [status], reasons), exclusions_at=at)


def with_joined_column(table: Source, name: str, parts: Sequence[int]) -> Source:
    """Add an id made of the columns at `parts`. It is blank only if all of them are."""

    def joined(*cells: pa.Array) -> pa.Array:
        ids = pc.binary_join_element_wise(*map(tidied, cells), text_scalar(ITEM_JOINER))
        is_blank = pc.equal(ids, text_scalar(ITEM_JOINER * (len(cells) - 1)))
        return pc.if_else(is_blank, text_scalar(""), ids)

    table = _computing(table, len(table.columns), parts, joined)
    return replace(table, columns=[*table.columns, name])


def with_empty_sets(table: Source, request: Request, questions: Sequence[str]) -> Source:
    """Where ratings are sets, read a blank answer as the empty set: no box was ticked."""

    def filled(cells: pa.Array) -> pa.Array:
        texts = as_text(cells)
        return pc.if_else(pc.equal(texts, text_scalar("")), text_scalar("[]"), texts)

    required = set(map(fold, request.required))
    for at, name in enumerate(table.columns):
        # The rating is named, or is the only question. A template's columns are ticks, not sets.
        is_rating = fold(name) in required if request.holds_ratings(name) else len(questions) == 1
        if name in questions and is_rating and request.holds_sets(name):
            table = _computing(table, at, [at], filled)
    return table


def _computing(
    table: Source, position: int, inputs: Sequence[int], compute: Callable[..., pa.Array]
) -> Source:
    """The table, with what `compute` makes of the `inputs` at `position`."""

    def read(positions: Sequence[int]) -> Iterator[Batch]:
        if position not in positions:
            yield from table.read(positions)
            return
        needed = sorted({*positions} - {position} | {*inputs})
        for batch in table.read(needed):
            arrays = dict(zip(needed, batch, strict=True))
            arrays[position] = compute(*(arrays[at] for at in inputs))
            yield [arrays[at] for at in positions]

    return replace(table, read=read)
