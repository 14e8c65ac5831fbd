"""Finding the header among the first rows of a text file or a sheet."""

from collections.abc import Sequence
from itertools import groupby, zip_longest

from reliability_checks.text import fold

HEADER_SEARCH_ROWS = 100
HEADER_JOINER = " / "


def named_in(row: Sequence[str], required: Sequence[str]) -> int:
    """How many of the required columns this row names."""
    return len({fold(cell) for cell in row} & {fold(name) for name in required if name})


def find_header(rows: Sequence[Sequence[str]], required: Sequence[str]) -> int | None:
    """The first row with the most required names or, if none has any, the first full row.

    Returns None when every row is empty.
    """
    rows = rows[:HEADER_SEARCH_ROWS]
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    if not any(filled):
        return None
    # A lone cell is a title, even when it reads like the one required column.
    wide = [at for at, cells in enumerate(filled) if cells >= min(2, max(filled))]
    everything = named_in(required, required)
    best = next((at for at in wide if named_in(rows[at], required) == everything), None)
    if best is None:
        best = max(wide, key=lambda at: named_in(rows[at], required))
    usual = sorted(filled[at] for at in wide)[len(wide) // 2]
    # A cross-table's corner, or a saved index, leaves the first name blank.
    full = next(at for at in wide if filled[at] + (not rows[at][0].strip()) >= usual)
    if not (named := named_in(rows[best], required)):
        return full
    # A title that mentions the names is narrower than the header, and has no data under it.
    is_title = full > best and (full == best + 1 or not filled[best + 1])
    return full if is_title and named_in(rows[full], required) == named else best


def header_span(rows: Sequence[Sequence[str]], found: int, size: int) -> slice:
    """The `size` rows of the header that `found` is one of. Titles and blank rows are not."""
    start = found
    while start > max(0, found - size + 1) and any(map(str.strip, rows[start - 1][1:])):
        start -= 1
    return slice(start, start + size)


def header_cells(header: Sequence[Sequence[str]]) -> list[list[str]]:
    """Each column's header cells. A blank upper cell carries on the one to its left."""
    columns: list[list[str]] = []
    for written in zip_longest(*header, fillvalue=""):
        cells = [cell.strip() for cell in written]
        own = next((at for at, cell in enumerate(cells) if cell), 0)
        columns.append([*columns[-1][:own], *cells[own:]] if columns else cells)
    return columns


def joined_header(header: Sequence[Sequence[str]]) -> list[str]:
    """One heading for each column. A cell that is merged downward counts once."""
    if len(header) == 1:
        return list(header[0])
    parts = (groupby(filter(None, cells)) for cells in header_cells(header))
    return [HEADER_JOINER.join(cell for cell, _ in each) for each in parts]
