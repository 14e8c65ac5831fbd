"""One sheet of an Excel or OpenDocument workbook as a table."""

from __future__ import annotations

import io
import re
import zipfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, islice
from typing import Any
from xml.etree import ElementTree

from python_calamine import (
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    MergedCellsNotLoaded,
    MergedCellsNotSupported,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from reliability_checks.errors import DataError, counted, did_you_mean, listed, quoted
from reliability_checks.frozen import replace
from reliability_checks.sources.cells import cell_text, to_array
from reliability_checks.sources.header import (
    HEADER_SEARCH_ROWS,
    find_header,
    header_span,
    joined_header,
    named_in,
)
from reliability_checks.sources.sheet_extent import refuse_far_ods_cells, refuse_far_xlsx_cells
from reliability_checks.sources.source import (
    PYTHON_BATCH_ROWS,
    Batch,
    InputFile,
    Request,
    Source,
)
from reliability_checks.text import fold

_BATCH_CELLS = 500_000
MAX_UNPACKED_BYTES = 1_000_000_000

# .NET writes each tag with a prefix, as in <x:c>.
_FORMULA_CELL = re.compile(
    rb'<(?:\w+:)?c r="([A-Z]+\d+)"([^<>]*)>\s*'
    rb"<(?:\w+:)?f(?:[^<>]*/>|[^<>]*>[^<]*</(?:\w+:)?f>)\s*(?:<(?:\w+:)?v>([^<]*))?"
)


def open_spreadsheet(file: InputFile, request: Request) -> Source:
    book = Workbook(file)
    if request.sheet is None:
        table = _sheet_with_the_columns(book, request)
    else:
        table = _Sheet(book, _sheet_called(request.sheet, book), request)
    return _as_source(table)


def open_each_sheet(file: InputFile, request: Request) -> tuple[dict[str, Source], list[str]]:
    """By name, the visible sheets with any of the dataset's columns; and the others with cells."""
    book = Workbook(file)
    sheets = [sheet for title in book.sheets if (sheet := _Sheet(book, title, request)).columns]
    tables = {
        sheet.title: replace(_as_source(sheet), name=sheet.name, place=sheet.row_number)
        for sheet in sheets
        if sheet.title in book.visible and (sheet.named or not request.required)
    }
    if not tables:
        raise DataError(
            f"{book.name}: no visible sheet has the columns {listed(request.required)}. "
            f"Its sheets are {listed(book.sheets)}. Name their columns as `item` and `rating`."
        )
    return tables, [sheet.title for sheet in sheets if sheet.title not in tables]


def _as_source(table: _Sheet) -> Source:
    if not table.columns:
        raise DataError(f"{table.name} is empty.")
    if len(table.columns) < table.sheet.width:
        raise DataError(
            f"{table.name} has {counted(table.sheet.width, 'column')}, but `columns` names "
            f"{len(table.columns)}. Give each column a name."
        )
    return Source(table.book.name, table.columns, table.read, table.place, header=table.header)


def _sheet_called(wanted: str, book: Workbook) -> str:
    numbered = {str(number): name for number, name in enumerate(book.sheets, 1)}
    named = {fold(name): name for name in book.sheets}
    if sheet := wanted if wanted in book.sheets else (numbered | named).get(fold(wanted)):
        return sheet
    raise DataError(
        f"{book.name} has no sheet {quoted(wanted)}.{did_you_mean(wanted, book.sheets)} "
        f"Its sheets are {listed(book.sheets)}."
    )


def _sheet_with_the_columns(book: Workbook, request: Request) -> _Sheet:
    best, tied, most = None, [], (0, False)
    for sheet in book.visible:
        table = _Sheet(book, sheet, request)
        # A note on a sheet of its own does not compete with a table.
        fit = (table.named, table.sheet.width > 1)
        if table.columns and (best is None or fit > most):
            best, tied, most = table, [sheet], fit
        elif table.columns and fit == most:
            tied.append(sheet)
    if best is None:
        raise DataError(f"{book.name} is empty: no visible sheet has any cells.")
    if len(tied) == 1:
        return best
    if request.required and not most[0]:
        found = f"no sheet has the columns {listed(request.required)}. Its sheets are"
    else:
        found = "several sheets could hold the ratings:"
    raise DataError(f"{book.name}: {found} {listed(tied)}. Choose one with `sheet`.")


class _Sheet:
    """A sheet and its header. Rows count from the sheet's first, columns from its first in use."""

    def __init__(self, book: Workbook, title: str, request: Request) -> None:
        self.book, self.title, self.request = book, title, request
        self.name = f"{book.name}, sheet {quoted(title)}"
        self.sheet = book.load(title)
        top, self.left = self.sheet.start or (0, 0)
        self.merged = self._merged_down()
        self.columns: list[str] = []
        self.header: list[list[str]] = []
        self.first_row = top
        if self.sheet.start is None:
            return
        if request.columns is not None:
            self.columns = list(request.columns)
            return
        rows = [
            [cell.value if type(cell) is CellError else cell_text(cell) or "" for cell in row]
            for row in islice(self._rows(), top, top + HEADER_SEARCH_ROWS)
        ]
        header = find_header(rows, request.required)
        if header is not None and request.header_rows > 1:
            span = header_span(rows, header, request.header_rows)
            self.header = rows[span]
            self.columns, self.first_row = joined_header(self.header), top + span.stop
        elif header is not None:
            # Headings merged downward span several rows. The last of them has every name.
            last = max((end for _, end in self.merged.get(top + header, ())), default=top + header)
            header = min(last - top, len(rows) - 1)
            self.columns, self.first_row = rows[header], top + header + 1

    @property
    def named(self) -> int:
        """How many of the required columns it has."""
        return named_in([*self.columns, *chain(*self.header)], self.request.required)

    def row_number(self, row: int) -> str:
        return f"row {self.first_row + row + 1}"

    def place(self, row: int) -> str:
        sheet = f"sheet {quoted(self.title)}, " if len(self.book.sheets) > 1 else ""
        return sheet + self.row_number(row)

    def read(self, positions: Sequence[int]) -> Iterator[Batch]:
        self._refuse_uncalculated(positions)
        self._refuse_merged_ratings(positions)
        rows, start = islice(self._rows(), self.first_row, None), self.first_row
        size = min(PYTHON_BATCH_ROWS, _BATCH_CELLS // self.sheet.width + 1)
        while batch := list(islice(rows, size)):
            yield [to_array(self._cells(batch, position, start)) for position in positions]
            start += len(batch)

    def _merged_down(self) -> dict[int, list[tuple[int, int]]]:
        """By first row, the column and last row of each cell that is merged over several rows."""
        merged = defaultdict(list)
        try:
            ranges = self.sheet.merged_cell_ranges
        except (MergedCellsNotLoaded, MergedCellsNotSupported):
            ranges = []
        for (top, left), (bottom, _) in ranges:
            if bottom > top and 0 <= left - self.left < self.sheet.width:
                merged[top].append((left - self.left, bottom))
        return merged

    def _rows(self) -> Iterator[list[Any]]:
        """Every row, with a merged cell's value repeated down its first column."""
        spanning: list[tuple[int, int, Any]] = []
        for at, row in enumerate(self.sheet.iter_rows(preserve_errors=True, empty_as_none=True)):
            if spanning:
                spanning = [span for span in spanning if span[1] >= at]
                for column, _, value in spanning:
                    row[column] = value
            if at in self.merged:
                spanning += [(column, last, row[column]) for column, last in self.merged[at]]
            yield row

    def _cells(self, rows: list[list[Any]], column: int, start: int) -> list[Any]:
        if column >= self.sheet.width:
            return [None] * len(rows)
        cells = [row[column] for row in rows]
        if CellError not in map(type, cells):
            return cells
        for at, cell in enumerate(cells):
            if type(cell) is CellError:
                if cell.value != "#N/A":
                    raise self._fault(
                        start + at, column, f"holds the error {cell.value}. Mend or clear it."
                    )
                cells[at] = cell.value  # A spreadsheet's own way to say "no value".
        return cells

    def _refuse_uncalculated(self, positions: Sequence[int]) -> None:
        read = {_column_letters(self.left + position): position for position in positions}
        for cell in self.book.uncalculated(self.title):
            letters = cell.rstrip("0123456789")
            row = int(cell.removeprefix(letters)) - 1
            if letters in read and row >= self.first_row:
                raise self._fault(
                    row,
                    read[letters],
                    "holds a formula that has never been calculated. "
                    "Open the file in a spreadsheet program and save it.",
                )

    def _refuse_merged_ratings(self, positions: Sequence[int]) -> None:
        """Repeating one rating down several raters' rows would make up their agreement."""
        rated = {at for at in positions if self.request.holds_ratings(self.columns[at])}
        for row, spans in self.merged.items():
            for column, last in spans:
                if column in rated and row >= self.first_row:
                    raise self._fault(
                        row,
                        column,
                        f"is one rating merged over {last - row + 1} rows. "
                        "Unmerge it, and give each row its own rating.",
                    )

    def _fault(self, row: int, column: int, message: str) -> DataError:
        return DataError(
            f"{self.name}: cell {_column_letters(self.left + column)}{row + 1} {message}"
        )


def _column_letters(column: int) -> str:
    """A for column 0, AA for column 26."""
    before, last = divmod(column, 26)
    return (_column_letters(before - 1) if before else "") + chr(ord("A") + last)


class Workbook:
    """An open workbook. It also finds what calamine cannot tell from an empty cell."""

    def __init__(self, file: InputFile) -> None:
        self.name = file.name
        self._archive: zipfile.ZipFile | None = None
        self._index: ElementTree.Element | None = None
        with self._read_errors(), file.open() as stream:
            content = stream.read(MAX_UNPACKED_BYTES + 1)
            size = len(content)
            if size <= MAX_UNPACKED_BYTES and content.startswith(b"PK"):
                self._archive = zipfile.ZipFile(io.BytesIO(content))
                size = sum(part.file_size for part in self._archive.infolist())
            if size > MAX_UNPACKED_BYTES:
                raise DataError(
                    f"{self.name} unpacks to more than the limit of {MAX_UNPACKED_BYTES:,} bytes. "
                    "Save the sheet with the ratings as CSV, which has no limit."
                )
            if self._archive and (damaged := self._archive.testzip()):
                raise zipfile.BadZipFile(f"wrong checksum for {quoted(damaged)}")
            if self._archive and "content.xml" in self._archive.namelist():
                refuse_far_ods_cells(self._archive.read("content.xml"), self.name)
            # Given no name, calamine goes by the content, so a wrong extension does no harm.
            self._book = CalamineWorkbook.from_filelike(io.BytesIO(content))
            if self._archive and "xl/workbook.xml" in self._archive.namelist():
                self._index = ElementTree.fromstring(self._archive.read("xl/workbook.xml"))
        sheets = [s for s in self._book.sheets_metadata if s.typ == SheetTypeEnum.WorkSheet]
        self.sheets = [sheet.name for sheet in sheets]
        self.visible = [s.name for s in sheets if s.visible == SheetVisibleEnum.Visible]

    def load(self, sheet: str) -> CalamineSheet:
        with self._read_errors():
            refuse_far_xlsx_cells(self._xml(sheet), f"{self.name}, sheet {quoted(sheet)}")
            try:
                return self._book.get_sheet_by_name(sheet, load_merged_cells=True)
            except MergedCellsNotSupported:
                return self._book.get_sheet_by_name(sheet, load_merged_cells=False)

    def uncalculated(self, sheet: str) -> list[str]:
        """The cells, such as "C7", whose formula a script wrote and no spreadsheet has run."""
        content = self._xml(sheet)
        if self._index is None or (b"</f>" not in content and b":f>" not in content):
            return []
        # XlsxWriter stores 0 for every result, and asks for the real ones on the next opening.
        is_stale = self._index.find("{*}calcPr[@fullCalcOnLoad='1']") is not None
        return [
            cell.decode()
            for cell, attributes, result in _FORMULA_CELL.findall(content)
            if (not result and b't="str"' not in attributes) or (is_stale and result == b"0")
        ]

    def _xml(self, sheet: str) -> bytes:
        """The sheet as an xlsx file holds it; nothing for other kinds of workbook."""
        if self._archive is None or self._index is None:
            return b""
        with self._read_errors():
            return self._archive.read(_part_of(sheet, self._index, self._archive))

    @contextmanager
    def _read_errors(self) -> Iterator[None]:
        try:
            yield
        except (DataError, KeyboardInterrupt, SystemExit):
            raise
        except PasswordError:
            raise DataError(
                f"{self.name} is protected by a password. Save a copy without one."
            ) from None
        except BaseException as error:  # A panic in calamine is not an Exception.
            if "Cell limit" in str(error):
                advice = "Delete any stray cells far from the table, or save the sheet as CSV."
            else:
                advice = "It is damaged, cut short or another kind of file: save it again."
            raise DataError(
                f"{self.name} cannot be read as a spreadsheet ({error}). {advice}"
            ) from None


def _part_of(sheet: str, book: ElementTree.Element, archive: zipfile.ZipFile) -> str:
    """The member of an xlsx archive that holds this sheet."""
    entry = next(e for e in book.iterfind("{*}sheets/{*}sheet") if e.get("name") == sheet)
    link = next(value for key, value in entry.items() if key.endswith("}id"))
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    target = next(e.attrib["Target"] for e in links if e.get("Id") == link)
    return target[1:] if target.startswith("/") else f"xl/{target}"
