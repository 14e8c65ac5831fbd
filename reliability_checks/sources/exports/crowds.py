"""Mechanical Turk's and Toloka's results: tables with a status for each assignment."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from reliability_checks.sources.exports.export_format import ExportFormat
from reliability_checks.sources.formats import DELIMITED, format_of, open_file
from reliability_checks.sources.source import (
    Batch,
    InputFile,
    Request,
    Source,
)
from reliability_checks.text import fold

_EXCLUDED_STATUSES = ("rejected", "skipped", "expired")


def _open_batch_results(file: InputFile, request: Request) -> Source:
    """Mechanical Turk's header ends with two columns for the reviewer, which its rows may lack."""
    request = replace(request, required=(*request.required, MTURK.rater))
    table = open_file(file, request)
    names = list(table.columns)
    if names[-2:] == ["Approve", "Reject"] and format_of(file) in DELIMITED:
        # Rows may stop short of columns that have no name.
        table = open_file(file, replace(request, columns=(*names[:-2], "", "")))
        table = replace(table, columns=names[: len(table.columns)])
    return _with_exclusions("AssignmentStatus", table)


def _open_pool_results(file: InputFile, request: Request) -> Source:
    request = replace(request, required=(*request.required, TOLOKA.rater))
    return _with_exclusions("ASSIGNMENT:status", open_file(file, request))


def _with_exclusions(status: str, table: Source) -> Source:
    """Exclude the assignments whose status says that they are no ratings."""
    from reliability_checks.sources.cells import to_array

    names = [fold(column) for column in table.columns]
    if fold(status) not in names:
        return table
    status_at, added_at = names.index(fold(status)), len(names)

    def read(positions: Sequence[int]) -> Iterator[Batch]:
        needed = sorted({*positions, status_at} - {added_at})
        for batch in table.read(needed):
            arrays = dict(zip(needed, batch, strict=True))
            statuses = arrays[status_at].dictionary_encode()
            found = [fold(str(status)) for status in statuses.dictionary.to_pylist()]
            reasons = to_array(
                [status if status in _EXCLUDED_STATUSES else None for status in found]
            )
            arrays[added_at] = reasons.take(statuses.indices)
            yield [arrays[position] for position in positions]

    return replace(table, read=read, exclusions_at=added_at)


def _starting_with(prefix: str) -> Callable[[Sequence[str]], list[str]]:
    return lambda columns: [column for column in columns if fold(column).startswith(prefix)]


def _header_has(*names: str) -> Callable[[str], bool]:
    def is_its_file(head: str) -> bool:
        header = head.partition("\n")[0]
        return not head.startswith(("[", "{")) and all(name in header for name in names)

    return is_its_file


def _golden_column(rating: str) -> str | None:
    prefix, _, field = rating.partition(":")
    return f"GOLDEN:{field}" if fold(prefix) == "output" else None


MTURK = ExportFormat(
    _open_batch_results,
    item="HITId",
    rater="WorkerId",
    questions=_starting_with("answer."),
    is_its_file=_header_has("HITId", "WorkerId", "Answer."),
)
TOLOKA = ExportFormat(
    _open_pool_results,
    item="ASSIGNMENT:task_id",
    rater="ASSIGNMENT:worker_id",
    questions=_starting_with("output:"),
    is_its_file=_header_has("ASSIGNMENT:worker_id", "OUTPUT:"),
    gold=_golden_column,
)
