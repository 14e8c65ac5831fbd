"""Opening a workbook, and finding what calamine cannot tell from an empty cell."""

import io
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from xml.etree import ElementTree

from python_calamine import (
    CalamineSheet,
    CalamineWorkbook,
    MergedCellsNotSupported,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from reliability_checks.errors import DataError, quoted
from reliability_checks.sources.source import InputFile

MAX_UNPACKED_BYTES = 1_000_000_000

_FORMULA_CELL = re.compile(
    rb'<c r="([A-Z]+\d+)"([^<>]*)>\s*<f(?:[^<>]*/>|[^<>]*>[^<]*</f>)\s*(?:<v>([^<]*))?'
)


class Workbook:
    def __init__(self, file: InputFile) -> None:
        self.name = file.name
        self._archive: zipfile.ZipFile | None = None
        with self._explained(), file.open() as stream:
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
            # Given no name, calamine goes by the content, so a wrong extension does no harm.
            self._book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        sheets = [s for s in self._book.sheets_metadata if s.typ == SheetTypeEnum.WorkSheet]
        self.sheets = [sheet.name for sheet in sheets]
        self.visible = [s.name for s in sheets if s.visible == SheetVisibleEnum.Visible]

    def load(self, sheet: str) -> CalamineSheet:
        with self._explained():
            try:
                return self._book.get_sheet_by_name(sheet, load_merged_cells=True)
            except MergedCellsNotSupported:
                return self._book.get_sheet_by_name(sheet, load_merged_cells=False)

    def uncalculated(self, sheet: str) -> list[str]:
        """The cells, such as "C7", whose formula a script wrote and no spreadsheet has run."""
        if self._archive is None or "xl/workbook.xml" not in self._archive.namelist():
            return []
        with self._explained():
            book = ElementTree.fromstring(self._archive.read("xl/workbook.xml"))
            content = self._archive.read(_part_of(sheet, book, self._archive))
        if b"</f>" not in content:
            return []
        # XlsxWriter stores 0 for every result, and asks for the real ones on the next opening.
        is_stale = book.find("{*}calcPr[@fullCalcOnLoad='1']") is not None
        return [
            cell.decode()
            for cell, attributes, result in _FORMULA_CELL.findall(content)
            if (not result and b't="str"' not in attributes) or (is_stale and result == b"0")
        ]

    @contextmanager
    def _explained(self) -> Iterator[None]:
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
