"""Toloka's pool results: a table with a row for each answer."""

from reliability_checks.frozen import replace
from reliability_checks.sources.exports.export_format import (
    ExportFormat,
    header_has,
    starting_with,
)
from reliability_checks.sources.formats import open_file
from reliability_checks.sources.source import InputFile, Request, Source
from reliability_checks.text import fold


def _open(file: InputFile, request: Request) -> Source:
    from reliability_checks.sources.exports.derived import with_exclusions, with_joined_column

    table = open_file(file, replace(request, required=(*request.required, TOLOKA.rater)))
    inputs = [at for at, name in enumerate(table.columns) if fold(name).startswith("input:")]
    if inputs and table.position(TOLOKA.item) is None:
        # The default download has no task id.
        table = with_joined_column(table, TOLOKA.item, inputs)
    return with_exclusions(table, "ASSIGNMENT:status")


def _golden_column(rating: str) -> str | None:
    prefix, _, field = rating.partition(":")
    return f"GOLDEN:{field}" if fold(prefix) == "output" else None


TOLOKA = ExportFormat(
    _open,
    item="ASSIGNMENT:task_id",
    rater="ASSIGNMENT:worker_id",
    questions=starting_with("output:"),
    is_its_file=header_has("ASSIGNMENT:worker_id", "OUTPUT:"),
    gold=_golden_column,
)
