"""The first rows of the files, read as `run` will read them."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

import numpy as np

from reliability_checks.cleaning.fields import source_of_rows
from reliability_checks.cleaning.filler import without_filler
from reliability_checks.cleaning.ledger import Ledger
from reliability_checks.config.models import Dataset
from reliability_checks.errors import DataError, did_you_mean, listed, quoted
from reliability_checks.frozen import Frozen, replace
from reliability_checks.init.hints import hint_of
from reliability_checks.init.profiles import ColumnProfile, Columns, names_of
from reliability_checks.init.reading import Keys
from reliability_checks.sources.column import Column
from reliability_checks.sources.column_plan import ColumnPlan
from reliability_checks.sources.exports import EXPORT_FORMATS
from reliability_checks.sources.formats import DELIMITED, WORKBOOKS, format_of, open_file
from reliability_checks.sources.header import HEADER_JOINER
from reliability_checks.sources.source import Batch, InputFile, Source
from reliability_checks.sources.table import Table, keys_of, read_table
from reliability_checks.text import fold

MAX_COLUMNS = 5000
_MOST_PARTS = 20
"""Files or sheets that are looked at."""
_FEWEST_ROWS = 200
_FORM_HEADINGS = {"timestamp", "responseid", "respondent id"}
"""What Google Forms, Qualtrics and SurveyMonkey put on each person's row."""


class Preview(Frozen, eq=False):
    columns: Columns
    """Those that hold anything."""
    keys: Keys
    """The dataset keys that it was read with."""
    is_whole: bool

    @property
    def rows(self) -> int:
        return len(self.columns[0].is_filled)

    @property
    def may_hide_raters(self) -> bool:
        """Whether these may be the first rows of a file that is sorted by rater."""
        return not self.is_whole and any(each.is_in_long_runs for each in self.columns)

    @property
    def is_form(self) -> bool:
        return any(fold(each.heading) in _FORM_HEADINGS for each in self.columns)

    def first_replicate(self, name: str) -> Preview:
        """Just the rows of the column's first value, in which no rater repeats an item."""
        own = next((each for each in self.columns if fold(each.name) == fold(name)), None)
        if own is None:  # It may be a field of the headings.
            return self
        rows = own.column.codes == own.column.codes[own.is_filled.argmax()]
        others = (each for each in self.columns if each is not own)
        kept = (ColumnProfile(c.name, c.heading, c.column.take(rows), c.is_source) for c in others)
        return replace(self, columns=[each for each in kept if each.filled] or self.columns)

    def named(self, names: Sequence[str]) -> list[ColumnProfile]:
        known = {fold(each.name): each for each in self.columns if not each.is_source}
        for name in names:
            if fold(name) not in known:
                there = names_of(known.values())
                raise DataError(
                    f"No column {quoted(name)} holds anything.{did_you_mean(name, there)} "
                    f"The columns are {listed(there, 40)}."
                )
        return [known[fold(name)] for name in names]


def previews_of(files: Sequence[InputFile], keys: Keys, cells: int) -> list[Preview]:
    """One of about this many cells. A workbook has one for each sheet, and one for them all."""
    sheets: Sequence[str] = ()
    if format_of(files[0]) in WORKBOOKS and "sheet" not in keys:
        from reliability_checks.sources.spreadsheet import Workbook

        sheets = Workbook(files[0]).visible[:_MOST_PARTS]
    parts: _Parts = [(file, None) for file in files[:_MOST_PARTS]]
    if len(sheets) < 2:
        return [_with_its_header(parts, keys, cells)]
    previews = []
    for sheet in sheets:
        with suppress(DataError):  # A sheet of instructions need not be a table.
            previews.append(_with_its_header(parts, {"sheet": sheet} | keys, cells))
    shapes = [names_of(each.columns) for each in previews]
    alike = [
        p.keys["sheet"] for p, own in zip(previews, shapes, strict=True) if shapes.count(own) > 1
    ]
    if alike:
        parts = [(files[0], sheet) for sheet in alike]
        previews.append(_with_its_header(parts, keys | {"rater_from": "sheet"}, cells))
    return previews


_Parts = Sequence[tuple[InputFile, str | None]]
"""Files, each with the sheet to read if the keys name none."""


def _with_its_header(parts: _Parts, keys: Keys, cells: int) -> Preview:
    """A text file or a sheet may have no header, or one of several rows."""
    preview, width = _read(parts, keys, cells)
    is_told = keys.get("format") in EXPORT_FORMATS or {"columns", "header_rows"} & keys.keys()
    if is_told or format_of(parts[0][0]) not in (*DELIMITED, *WORKBOOKS):
        return preview
    columns = [each for each in preview.columns if not each.is_source]
    if _header_is_data(columns):
        names = [f"column_{at + 1}" for at in range(width)]
        preview = _read(parts, keys | {"columns": names}, cells)[0]
        return replace(preview, columns=[replace(each, heading="") for each in preview.columns])
    first = [columns[0].column.text(row) for row in range(min(2, preview.rows))]
    if first[-1].startswith('{"ImportId"'):  # Qualtrics
        return _read(parts, keys | {"header_rows": len(first) + 1}, cells)[0]
    is_cut_short = _first_row_is_a_header(columns)
    if is_cut_short or any(each.heading not in ("", each.name) for each in columns):
        # Headings may repeat because the row that tells them apart was taken for a title.
        with suppress(DataError):
            taller = _read(parts, keys | {"header_rows": 2}, cells)[0]
            return taller if is_cut_short or taller.rows == preview.rows else preview
    return preview


def _first_row_is_a_header(columns: Columns) -> bool:
    """Whether most columns of numbers start with a word."""
    numeric = [each for each in columns if each.is_numeric]
    worded = [c for c in numeric if c.is_filled[0] and np.isnan(c.numbers[0])]
    worded = [c for c in worded if any(map(str.isalpha, c.column.text(0)))]
    return len(worded) > max(1, 0.7 * len(numeric))


def _read(parts: _Parts, keys: Keys, cells: int) -> tuple[Preview, int]:
    """The preview, and how many columns the first part has."""
    dataset = Dataset.of(keys)
    request = replace(ColumnPlan(dataset, ()).request, required=(), optional=())
    export = EXPORT_FORMATS.get(dataset.format or "")
    headings: dict[str, str] = {}
    is_whole = True

    def first_rows(file: InputFile, sheet: str | None) -> Source:
        own = replace(request, sheet=sheet or request.sheet)
        source = export.open(file, own) if export else open_file(file, own, dataset.format)
        if len(source.columns) > MAX_COLUMNS:
            raise DataError(
                f"{file.name} has over {MAX_COLUMNS:,} columns, which is more than `init` looks "
                "at. Write the config by hand, with `layout: wide` and `item`."
            )

        def read(wanted: Sequence[int]) -> Iterator[Batch]:
            nonlocal is_whole
            left = max(cells // len(wanted) // len(parts), _FEWEST_ROWS)
            for batch in source.read(wanted):
                yield [array[:left] for array in batch]
                if (left := left - len(batch[0])) < 0:
                    is_whole = False
                    return

        # Under a header of several rows, a top cell that is unique is name enough.
        tops = [name.partition(HEADER_JOINER)[0] for name in source.columns]
        names = tops if source.header and len(set(tops)) == len(tops) else source.columns
        short = replace(source, columns=_made_distinct(names), read=read)
        headings.update(zip(keys_of(short), map(str.strip, names), strict=True))
        return short

    sources = (first_rows(*part) for part in parts)
    table = without_filler(read_table(sources, lambda each: set(keys_of(each)), ()), Ledger())[0]
    columns = [
        ColumnProfile(table.heading(key) or key, headings[key], column.distinct())
        for key, column in table.columns.items()
    ]
    if not (columns := [each for each in columns if each.filled]):
        raise DataError(f"{table.name} holds no ratings. Check the export that made it.")
    columns += _source_columns(table, parts) if len(parts) > 1 else []
    return Preview(columns, keys, is_whole), len(table.parts[0].headings)


def _source_columns(table: Table, parts: _Parts) -> Iterator[ColumnProfile]:
    """Each row's sheet or file, or the fields of a template in the path."""
    codes = source_of_rows(table, each_is_a_rater=False)
    for key in parts[0][0].fields:
        texts = [file.fields.get(key, "") for file, _ in parts]
        yield ColumnProfile(key, key, Column.of(codes, texts).distinct())
    if not parts[0][0].fields:
        names = Column.of(codes, [sheet or file.name for file, sheet in parts])
        yield ColumnProfile("sheet" if parts[0][1] else "file", "", names, is_source=True)


def _made_distinct(names: Sequence[str]) -> list[str]:
    """A form may repeat a heading, and a first row that is data may repeat a value."""
    first = {fold(name): at for at, name in reversed(list(enumerate(names)))}
    return [
        name if first[fold(name)] == at or not fold(name) else f"{name} (column {at + 1})"
        for at, name in enumerate(names)
    ]


def _header_is_data(columns: Columns) -> bool:
    """Whether each heading looks like the cells under it."""
    if not columns[0].heading:
        return False
    words = [c.heading for c in columns if c.heading.isalpha() and fold(c.heading) != "no"]
    if any(hint_of(word) in ("item", "rater", "person") for word in words):
        return False
    headed = [each for each in columns if each.heading and not each.is_free_text]
    recurs = [c.column.matching(f"^{re.escape(c.heading[:200])}$")[c.column.codes] for c in headed]
    if len(headed) > 2 and recurs[0].any() and all(np.array_equal(r, recurs[0]) for r in recurs):
        return False  # The header of a second file, joined to the first.
    fits = [
        bool(rows.any()) or _has_shape_of_cells(c) for c, rows in zip(headed, recurs, strict=True)
    ]
    if all(fits):
        return bool(fits)
    # A first column of names has nothing to recur. Numbers beside it could name raters.
    return len(fits) > 2 and all(fits[1:]) and not headed[0].repeats and not headed[1].is_numeric


def _has_shape_of_cells(column: ColumnProfile) -> bool:
    if column.is_numeric:
        return bool(re.fullmatch(r"[-+]?[\d.,]+|NA", column.heading))
    shape = re.sub(r"\d+", r"\\d+", re.escape(column.heading[:200]))
    return column.share_matching(f"^{shape}$") > 0.5
