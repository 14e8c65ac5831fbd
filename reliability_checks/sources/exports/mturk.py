"""Mechanical Turk's batch results: a table with a row for each assignment."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from reliability_checks.errors import DataError, quoted
from reliability_checks.frozen import replace
from reliability_checks.sources.exports.export_format import (
    ExportFormat,
    choices_as_rating,
    header_has,
    starting_with,
)
from reliability_checks.sources.formats import DELIMITED, format_of, open_file
from reliability_checks.sources.source import Batch, InputFile, Request, Source
from reliability_checks.text import fold

if TYPE_CHECKING:
    import pyarrow as pa

_PACKED = "Answer.taskAnswers"


def _open(file: InputFile, request: Request) -> Source:
    from reliability_checks.sources.exports.derived import with_empty_sets, with_exclusions

    request = replace(request, required=(*request.required, MTURK.rater))
    table = _open_table(file, request)
    if (packed := table.position(_PACKED)) is not None:
        # The columns are known only once every cell has been seen, so the file is read twice.
        forms = list(_forms(table, packed, request))
        table = _unpacked(_open_table(file, request), packed, forms)
    table = with_empty_sets(table, request, MTURK.questions(table.columns))
    return with_exclusions(table, "AssignmentStatus")


def _open_table(file: InputFile, request: Request) -> Source:
    """The header ends with two columns for the reviewer, which the rows may lack."""
    table = open_file(file, request)
    names = list(table.columns)
    if names[-2:] == ["Approve", "Reject"] and format_of(file) in DELIMITED:
        # Rows may stop short of columns that have no name.
        table = open_file(file, replace(request, columns=(*names[:-2], "", "")))
        table = replace(table, columns=names[: len(table.columns)])
    return table


def _forms(table: Source, packed: int, request: Request) -> Iterator[dict[str, Any]]:
    """For each row, the fields of its form by column name."""
    import json

    cells = (cell for (batch,) in table.read([packed]) for cell in batch.to_pylist())
    for row, cell in enumerate(cells):
        if not cell or fold(str(cell)) in ("", fold(_PACKED)):  # Blank, or a repeated header.
            yield {}
            continue
        try:
            (form,) = json.loads(cell) or [{}]
            yield dict(_fields(form, "Answer", request))
        except (ValueError, TypeError, AttributeError, RecursionError):
            raise DataError(
                f"{table.name}, {table.place(row)}: {_PACKED} holds {quoted(str(cell))}, which is "
                "not a JSON list of one object. Download the batch again."
            ) from None


def _fields(form: dict[str, Any], parent: str, request: Request) -> Iterator[tuple[str, Any]]:
    for key, value in form.items():
        name = f"{parent}.{key}"
        if type(value) is not dict:
            yield name, choices_as_rating(value, request.holds_sets(name))
        elif len(value) > 1 and all(type(ticked) is bool for ticked in value.values()):
            # A group of radio buttons or boxes.
            yield (
                name,
                choices_as_rating(
                    [each for each in value if value[each]], request.holds_sets(name)
                ),
            )
        else:
            yield from _fields(value, name, request)


def _unpacked(table: Source, packed: int, forms: Sequence[dict[str, Any]]) -> Source:
    """The table with a column for each field of the forms, in place of the packed one."""
    from reliability_checks.sources.cells import to_array

    kept = [at for at in range(len(table.columns)) if at != packed]
    fields = dict.fromkeys(name for form in forms for name in form)
    columns = [*(table.columns[at] for at in kept), *fields]

    def read(positions: Sequence[int]) -> Iterator[Batch]:
        own = [at for at in positions if at < len(kept)]
        start = 0
        for batch in table.read([*(kept[at] for at in own), packed]):
            arrays: dict[int, pa.Array] = dict(zip(own, batch, strict=False))
            rows = forms[start : start + len(batch[0])]
            start += len(rows)
            yield [
                arrays[at] if at in arrays else to_array([form.get(columns[at]) for form in rows])
                for at in positions
            ]

    return replace(table, columns=columns, read=read)


MTURK = ExportFormat(
    _open,
    item="HITId",
    rater="WorkerId",
    questions=starting_with("answer."),
    is_its_file=header_has("HITId", "WorkerId", "Answer."),
)
