"""A long SQLite result, a whole column at a time.

Python's driver makes an object of every cell. It is faster to have SQLite write each column as a
JSON array, and to split that, on the same guarded connection. The drivers that give Arrow
directly cannot be interrupted or kept to one file, and round the numbers in a mixed column.
"""

import sqlite3

import numpy as np
import pyarrow as pa

from reliability_checks.arrays import TEXT, blanks, from_numpy, to_numpy
from reliability_checks.codes import Ints
from reliability_checks.sources.batches import as_text
from reliability_checks.sources.source import Batch

MAX_BYTES = 1_000_000_000
"""Columns are held whole, so a larger result is streamed row by row."""
_SCALE, _LARGEST_DECIMAL = 1e9, 1e6
_SCALED = f"CAST({{0}} * {_SCALE} + ({{0}} > 0) - 0.5 AS INTEGER)"
_SENT_AS = {
    TEXT: "ifnull({0}, '')",
    pa.int64(): "iif(typeof({0}) = 'real' AND {0} = CAST({0} AS INTEGER), CAST({0} AS INTEGER), "
    "ifnull({0}, ''))",
    pa.float64(): f"CASE WHEN {_SCALED} / {_SCALE} = +{{0}} AND abs({{0}}) < {_LARGEST_DECIMAL} "
    f"THEN {_SCALED} WHEN ifnull({{0}}, '') = '' THEN '' ELSE 0.5 END",
}
"""By the type of a column's first rows. SQLite writes decimals in JSON with too few digits, so
they are sent as whole billionths. One that those do not give back exactly spoils its column."""


def whole_columns(
    connection: sqlite3.Connection, query: str, width: int, first: dict[int, pa.Array]
) -> Batch | None:
    """Run the query again for the columns whose `first` rows are given by position.

    None unless they start with those rows, and each holds only text, only integers, or only
    numbers with few decimals.
    """
    if not all(map(_may_be_sent, first.values())):
        return None
    row_bytes = sum(cells.nbytes / len(cells) for cells in first.values())
    most = int(MAX_BYTES / row_bytes)
    names = ", ".join(f"c{at}" for at in range(width))
    sent = (_SENT_AS[cells.type].format(f"c{at}") for at, cells in first.items())
    arrays = ", ".join(f"CAST(json_group_array({each}) AS BLOB)" for each in sent)
    try:
        size, *texts = connection.execute(
            f'WITH "the query"({names}) AS (\n{query}\n) '
            f'SELECT count(*), {arrays} FROM (SELECT * FROM "the query" LIMIT {most})'
        ).fetchone()
    except sqlite3.Error as error:
        if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_INTERRUPT:
            raise
        return None
    if size == most:
        return None
    columns = []
    for start in first.values():
        cells = _members(texts.pop(0), size)
        if cells is not None and start.type == pa.float64():
            cells = _unscaled(cells)
        if cells is None or not as_text(cells[: len(start)]).equals(as_text(start)):
            return None
        columns.append(cells)
    return columns


def _may_be_sent(cells: pa.Array) -> bool:
    if cells.type != pa.float64():
        return cells.type in _SENT_AS
    numbers = to_numpy(cells.drop_null())
    is_exact = np.rint(numbers * _SCALE) / _SCALE == numbers
    return bool((is_exact & (np.abs(numbers) < _LARGEST_DECIMAL)).all())


def _unscaled(billionths: pa.Array) -> pa.Array:
    numbers, is_given = np.zeros(len(billionths)), ~blanks(billionths)
    numbers[is_given] = to_numpy(billionths.filter(from_numpy(is_given)).cast(pa.int64())) / _SCALE
    return from_numpy(numbers, is_given)


def _members(array: bytes, size: int) -> pa.Array | None:
    """A JSON array as text, if it holds only integers and blanks, or only texts with no escape."""
    if len(quotes := _positions(array, '"')) == 2 * size and b"\\" not in array:
        quotes[::2] += 1
        # Only a comma lies between two texts, unless the query made JSON of its own.
        if (quotes[2::2] - quotes[1:-1:2] == 3).all() and array[1] == array[-2] == ord('"'):
            return _between(array, quotes)
    del quotes
    numbers = array.replace(b'""', b"")
    if numbers.translate(None, b"-0123456789,") != b"[]":
        return None
    edges = np.concatenate([[0], _positions(numbers, ",").repeat(2), [len(numbers) - 1]])
    edges[::2] += 1
    return _between(numbers, edges)


def _positions(content: bytes, character: str) -> Ints:
    return np.flatnonzero(np.frombuffer(content, np.uint8) == ord(character))


def _between(content: bytes, edges: Ints) -> pa.Array | None:
    """The text from each start to its end, which take turns in `edges`. None unless it is UTF-8."""
    buffers = [None, pa.py_buffer(edges.astype(np.int64, copy=False)), pa.py_buffer(content)]
    with_gaps = pa.Array.from_buffers(pa.large_binary(), len(edges) - 1, buffers)
    try:
        return with_gaps.take(from_numpy(np.arange(0, len(edges), 2, dtype=np.int32))).cast(TEXT)
    except pa.ArrowInvalid:
        return None
