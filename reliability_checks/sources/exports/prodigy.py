"""Prodigy's `db-out` export: one record for each answer."""

import zlib
from collections.abc import Iterator, Sequence
from typing import Any

from reliability_checks.errors import DataError
from reliability_checks.frozen import replace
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
    "pages",
)
_DRAWING_FIELDS = frozenset(("spans", "tokens", "audio_spans", "relations", "width"))
"""What a drawing view saves. It saves `tokens` or an image's `width` even if nothing is drawn."""


def _open(file: InputFile, request: Request) -> Source:
    from reliability_checks.sources.json_records import records_source
    from reliability_checks.sources.json_stream import RecordBlock, read_blocks

    all_reasons: set[str | None] = set()

    def blocks() -> Iterator[RecordBlock]:
        for block in read_blocks(file, replace(request, required=("_input_hash", "answer"))):
            reasons = [_complete(record, request.holds_sets("accept")) for record in block.records]
            all_reasons.update(reasons)
            yield replace(block, exclusions=reasons)

    optional = (*request.optional, _ITEM, _RATER, "accept", "answer")
    source = records_source(file.name, blocks, replace(request, optional=optional))
    if all_reasons - {"ignored"} != {"region_task"}:
        return source
    raise DataError(
        f"{file.name} holds only drawing tasks (region_task), in which `accept` is no rating. To "
        "compare what was drawn, set `regions`, such as `regions: spans`, and check it with f1."
    )


def _complete(record: dict[str, Any], multi_label: bool) -> str | None:
    """Add the item, the rater and the choice. Returns any reason why the record is no rating."""
    answer, is_drawn = record.get("answer"), may_be_drawn(record)
    identify(record, is_drawn=is_drawn)
    is_choice = "options" in record or "accept" in record
    if is_choice:
        record["accept"] = choices_as_rating(record.get("accept", []), multi_label)
    if answer == "ignore":
        return "ignored"
    if is_choice:
        return "rejected" if answer == "reject" else None
    # "accept" only submits what was drawn, so agreeing on it shows nothing.
    return "region_task" if is_drawn else None


def identify(record: dict[str, Any], *, is_drawn: bool) -> None:
    """Add the item and the rater."""
    record[_ITEM] = _question_asked(record, is_drawn)
    if rater := record.get(_RATER) or record.get("_session_id"):
        record[_RATER] = rater


def may_be_drawn(record: dict[str, Any]) -> bool:
    """Whether the rater may have drawn the record's spans, rather than been asked about them."""
    view = record.get("_view_id")
    if view != "blocks":
        return view in _DRAWING_VIEWS
    config = record.get("config")
    if blocks := _objects(config.get("blocks") if isinstance(config, dict) else None):
        return any(block.get("view_id") in _DRAWING_VIEWS for block in blocks)
    # An export seldom says which blocks were shown.
    return not _DRAWING_FIELDS.isdisjoint(record)


def _question_asked(record: dict[str, Any], is_drawn: bool) -> str | None:
    """One input can be asked about several times, with another label, span or options each."""
    if record.get("_input_hash") is None:
        return None
    about = [record["_input_hash"], record.get("label")]
    if not is_drawn:
        about += map(_span_name, _objects(record.get("spans")))
        about += [
            f"{arc.get('label')}:{arc.get('head')}>{arc.get('child')}"
            for arc in _objects(record.get("arcs"))
        ]
    if options := _objects(record.get("options")):
        # Options may be shuffled for each rater.
        about.append(_digest(sorted(str(option.get("id")) for option in options)))
    return " ".join(str(part) for part in about if part is not None)


def _span_name(span: dict[str, Any]) -> str:
    if "points" in span:  # A part of an image.
        return f"{span.get('label')}:{_digest(span['points'])}"
    return f"{span.get('label')}:{span.get('start')}-{span.get('end')}"


def _digest(value: Any) -> str:
    return f"#{zlib.crc32(ascii(value).encode()):08x}"


def _objects(value: Any) -> list[dict[str, Any]]:
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []


def _questions(columns: Sequence[str]) -> list[str]:
    return [column for column in ("accept", "answer") if column in columns][:1]


PRODIGY = ExportFormat(
    _open,
    item=_ITEM,
    rater=_RATER,
    questions=_questions,
    is_its_file=lambda head: is_json_with(head, "_input_hash", "answer"),
)
