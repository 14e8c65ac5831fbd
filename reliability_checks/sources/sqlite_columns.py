"""A long SQLite result, a whole column at a time.

Python's driver makes an object of every cell. It is faster to have SQLite write each column as a
JSON array, and Arrow split that, on the same guarded connection. The drivers that give Arrow
directly cannot be interrupted or kept to one file, and round the numbers in a mixed column.
"""

import sqlite3

import pyarrow as pa
import pyarrow.compute as pc

from reliability_checks.arrays import TEXT, from_strings, raw_bytes
from reliability_checks.sources.batches import as_text
from reliability_checks.sources.source import Batch

MAX_BYTES = 256_000_000
"""Columns are held whole, so a larger result is streamed row by row."""


def whole_columns(
    connection: sqlite3.Connection, query: str, width: int, first: dict[int, pa.Array]
) -> Batch | None:
    """Run the query again for the columns whose `first` rows are given by position.

    None unless they start with those rows, and each holds only text or only integers: SQLite
    writes decimals in JSON with too few digits.
    """
    if not all(cells.type in (TEXT, pa.int64()) for cells in first.values()):
        return None
    row_bytes = sum(cells.nbytes / len(cells) for cells in first.values())
    most = int(MAX_BYTES / row_bytes)
    names = ", ".join(f"c{at}" for at in range(width))
    arrays = ", ".join(f"json_group_array(ifnull(c{at}, ''))" for at in first)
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
        if cells is None or not cells[: len(start)].equals(as_text(start)):
            return None
        columns.append(cells)
    return columns


def _members(array: str, size: int) -> pa.Array | None:
    """A JSON array as text, if it holds only integers and blanks, or only texts with no escape."""
    if array.startswith('["') and array.endswith('"]') and "\\" not in array:
        members = pc.split_pattern(from_strings([array[2:-2]]), '","').values
        if len(members) == size and not (raw_bytes(members) == ord('"')).any():
            return members
    numbers = array[1:-1].replace('""', "")
    if numbers.encode().translate(None, b"-0123456789,"):
        return None
    return pc.split_pattern(from_strings([numbers]), ",").values
