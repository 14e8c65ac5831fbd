"""The first rows of the files, read as the gate will read them."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from reliability_checks.cleaning.filler import without_filler
from reliability_checks.cleaning.ledger import Ledger
from reliability_checks.errors import DataError
from reliability_checks.init.fields import Field
from reliability_checks.init.headings import role_of
from reliability_checks.sources.exports import EXPORT_FORMATS
from reliability_checks.sources.formats import DELIMITED, WORKBOOKS, format_of, open_file
from reliability_checks.sources.source import Batch, InputFile, Request, Source
from reliability_checks.sources.table import Table, keys_of, read_table
from reliability_checks.text import fold

MAX_COLUMNS = 5000
_MOST_FILES = 20
_FEWEST_ROWS = 200
_MAY_LACK_HEADER = (*DELIMITED, *WORKBOOKS)


@dataclass(frozen=True, eq=False)
class Sample:
    fields: Sequence[Field]
    """The columns that hold anything."""
    files: int
    is_whole: bool
    columns: tuple[str, ...] | None
    """The names given to the columns of a file that has no header."""


def take_sample(
    files: Sequence[InputFile], export: str | None, sheet: str | None, cells: int
) -> Sample:
    files, request = files[:_MOST_FILES], Request(sheet=sheet)
    table, headings, is_whole = _first_rows(files, export, request, cells)
    may_lack = not export and format_of(files[0]) in _MAY_LACK_HEADER
    if may_lack and _heads_are_data(_fields(table, headings)):
        names = tuple(f"column_{at + 1}" for at in range(len(table.parts[0].headings)))
        request = replace(request, columns=names)
        table, headings, is_whole = _first_rows(files, export, request, cells)
        headings = dict.fromkeys(headings, "")
    fields = _fields(without_filler(table, Ledger())[0], headings)
    if not fields:
        raise DataError(f"{table.name} holds no ratings. Check the export that made it.")
    return Sample(fields, len(files), is_whole, request.columns)


def _fields(table: Table, headings: dict[str, str]) -> list[Field]:
    fields = (
        Field(table.heading(key) or key, headings[key], column.distinct())
        for key, column in table.columns.items()
    )
    return [field for field in fields if field.filled]


def _first_rows(
    files: Sequence[InputFile], export: str | None, request: Request, cells: int
) -> tuple[Table, dict[str, str], bool]:
    """The rows, each column's own heading by its key, and whether that is all of the rows."""
    headings: dict[str, str] = {}
    cut: list[str] = []

    def shortened(file: InputFile) -> Source:
        source = EXPORT_FORMATS[export].open(file, request) if export else open_file(file, request)
        if len(source.columns) > MAX_COLUMNS:
            raise DataError(
                f"{file.name} has over {MAX_COLUMNS:,} columns, which is more than `init` looks "
                "at. Write the config by hand, with `layout: wide` and `item`."
            )

        def read(wanted: Sequence[int]) -> Iterator[Batch]:
            left = max(cells // len(wanted) // len(files), _FEWEST_ROWS)
            for batch in source.read(wanted):
                yield [array[:left] for array in batch]
                if (left := left - len(batch[0])) < 0:
                    cut.append(file.name)
                    return

        short = replace(source, columns=_told_apart(source.columns), read=read)
        headings.update(zip(keys_of(short), map(str.strip, source.columns), strict=True))
        return short

    table = read_table(map(shortened, files), lambda source: set(keys_of(source)), ())
    return table, headings, not cut


def _told_apart(names: Sequence[str]) -> list[str]:
    """A first row that is data may well repeat itself."""
    first = {fold(name): at for at, name in reversed(list(enumerate(names)))}
    return [
        name if first[fold(name)] == at or not fold(name) else f"{name} (column {at + 1})"
        for at, name in enumerate(names)
    ]


def _heads_are_data(fields: Sequence[Field]) -> bool:
    if not fields or not fields[0].heading:
        return False
    words = [f.heading for f in fields if f.heading.isalpha() and fold(f.heading) != "no"]
    if any(role_of(word) in ("item", "rater") for word in words):
        return False
    headed = [field for field in fields if field.heading and not field.is_prose]
    recurs = [f.column.matching(f"^{re.escape(f.heading[:200])}$")[f.column.codes] for f in headed]
    is_joined = len(headed) > 2 and all(np.array_equal(rows, recurs[0]) for rows in recurs)
    if is_joined and recurs[0].any():
        return False
    like = [bool(rows.any()) or _is_shaped_alike(f) for f, rows in zip(headed, recurs, strict=True)]
    # An id made of words occurs once, and so shows nothing either way.
    telling = [each for f, each in zip(headed, like, strict=True) if each or f.repeats]
    return sum(like) >= max(len(like) - 1, 1) and all(telling) and (like[0] or _are_words(headed))


def _are_words(fields: Sequence[Field]) -> bool:
    """Labels that recur under themselves. Numbers could be the names of raters or of categories."""
    return len(fields) > 2 and not any(field.is_numeric for field in fields)


def _is_shaped_alike(field: Field) -> bool:
    if field.is_numeric:
        return bool(re.fullmatch(r"[-+]?[\d.,]+|NA", field.heading))
    shape = re.sub(r"\d+", r"\\d+", re.escape(field.heading[:200]))
    return field.share(field.column.matching(f"^{shape}$")) > 0.5
