"""Prodigy's `db-out` export: one record for each answer."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from reliability_checks.sources.exports.export_format import (
    ExportFormat,
    choices_as_rating,
    is_json_with,
)
from reliability_checks.sources.source import InputFile, Request, Source

_ITEM, _RATER = "_item", "_annotator_id"
_DRAWING_VIEWS = (
    "ner_manual",
    "spans_manual",
    "pos_manual",
    "image_manual",
    "audio_manual",
    "relations",
)


def _open(file: InputFile, request: Request) -> Source:
    from reliability_checks.sources.json_records import records_source
    from reliability_checks.sources.json_stream import RecordBlock, read_blocks

    def blocks() -> Iterator[RecordBlock]:
        for block in read_blocks(file, replace(request, required=("_input_hash", "answer"))):
            reasons = [_complete(record, request.holds_sets("accept")) for record in block.records]
            yield replace(block, exclusions=reasons)

    optional = (*request.optional, _ITEM, _RATER, "accept", "answer")
    return records_source(file.name, blocks, replace(request, optional=optional))


def _complete(record: dict[str, Any], multi_label: bool) -> str | None:
    """Add the item, the rater and the choice. Returns any reason why the record is no rating."""
    answer, reason = record.get("answer"), None
    if "options" in record or "accept" in record:
        record[_ITEM] = record.get("_input_hash")
        record["accept"] = choices_as_rating(record.get("accept", []), multi_label)
        reason = "rejected" if answer == "reject" else None
    else:
        record[_ITEM] = _question_asked(record)
        # There "accept" only submits what was drawn, so agreeing on it shows nothing.
        reason = "region_task" if record.get("_view_id") in _DRAWING_VIEWS else None
    if rater := record.get(_RATER) or record.get("_session_id"):
        record[_RATER] = rater
    return "ignored" if answer == "ignore" else reason


def _question_asked(record: dict[str, Any]) -> Any:
    """A binary task can ask about one input several times, with another label or span each."""
    about = [record.get("_input_hash"), record.get("label")]
    if isinstance(spans := record.get("spans"), list):
        about += [
            f"{span.get('label')}:{span.get('start')}-{span.get('end')}"
            for span in spans
            if isinstance(span, dict)
        ]
    return None if about[0] is None else " ".join(str(part) for part in about if part is not None)


def _questions(columns: Sequence[str]) -> list[str]:
    return [column for column in ("accept", "answer") if column in columns][:1]


PRODIGY = ExportFormat(
    _open,
    item=_ITEM,
    rater=_RATER,
    questions=_questions,
    is_its_file=lambda head: is_json_with(head, "_input_hash", "answer"),
)
