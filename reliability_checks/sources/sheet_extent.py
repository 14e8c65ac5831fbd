"""How far a sheet's cells reach, from its XML.

Calamine holds every cell of that rectangle, so one stray cell can cost gigabytes.
"""

import re
from collections.abc import Iterator

from reliability_checks.errors import DataError

MAX_SPARSE_CELLS = 10_000_000
"""A larger rectangle must have a byte of XML for each cell, as it does if 1 in 30 is filled."""
_ALWAYS_SEARCHED_BYTES = 1_000_000

_DECLARED_END = re.compile(rb'dimension ref="\w+:([A-Z]{1,3})(\d{1,9})"')
_FILLED_CELL = re.compile(rb'c r="([A-Z]{1,3})(\d{1,9})"[^<>]*(?<!/)>\s*<(?!/)')
_ODS_CELL = re.compile(rb"<table:(?:covered-)?table-cell([^<>]*)")
_ODS_REPEATS = re.compile(rb'number-(?:rows|columns)-repeated="(\d{1,12})"')


def refuse_far_xlsx_cells(xml: bytes, where: str) -> None:
    # Searching a large sheet is slow, so its own word is taken if that raises no doubt.
    declared = _DECLARED_END.search(xml, 0, 4096) if len(xml) > _ALWAYS_SEARCHED_BYTES else None
    if declared and _fits(int(declared[2]), _column_number(declared[1]), xml):
        return
    rows, letters = 0, set()
    for cell in _FILLED_CELL.finditer(xml):
        letters.add(cell[1])
        rows = max(rows, int(cell[2]))
    _refuse_unless_fits(rows, max(map(_column_number, letters), default=0), xml, where)


def refuse_far_ods_cells(xml: bytes, where: str) -> None:
    for sheet in xml.split(b"<table:table ")[1:]:
        rows = columns = 0
        for number, row in _filled_ods_rows(sheet):
            cells = _ODS_CELL.findall(row, 0, row.find(b">", row.rfind(b"office:value-type")))
            repeats = _ODS_REPEATS.findall(b"".join(cells))
            rows, columns = number, max(columns, len(cells) + sum(int(n) - 1 for n in repeats))
        _refuse_unless_fits(rows, columns, sheet, where)


def _filled_ods_rows(sheet: bytes) -> Iterator[tuple[int, bytes]]:
    """Each row that holds a value, with the number of its last repeat."""
    number = 0
    for row in re.split(rb"<table:table-row(?=[\s/>])", sheet)[1:]:
        repeats = _ODS_REPEATS.search(row, 0, row.find(b">"))
        number += int(repeats[1]) if repeats else 1
        if b"office:value-type" in row:
            yield number, row


def _column_number(letters: bytes) -> int:
    return sum(26**place * (letter - ord("@")) for place, letter in enumerate(reversed(letters)))


def _fits(rows: int, columns: int, xml: bytes) -> bool:
    return rows * columns <= max(MAX_SPARSE_CELLS, len(xml))


def _refuse_unless_fits(rows: int, columns: int, xml: bytes, where: str) -> None:
    if not _fits(rows, columns, xml):
        raise DataError(
            f"{where} has cells as far as row {rows:,} and column {columns:,}, past the limit of "
            f"{MAX_SPARSE_CELLS:,} cells for a sheet that is nearly empty. Delete any stray cells "
            "far from the table (Ctrl+End finds them), or save the table as CSV."
        )
