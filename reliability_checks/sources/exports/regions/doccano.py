"""doccano's JSON Lines of one user: each example, with that user's spans."""

from collections.abc import Iterator
from itertools import count
from typing import Any

from reliability_checks.config.geometry import TEXT
from reliability_checks.errors import DataError
from reliability_checks.findings import Finding
from reliability_checks.frozen import replace
from reliability_checks.sources.exports.regions import LABEL
from reliability_checks.sources.exports.regions.offsets import from_utf16
from reliability_checks.sources.exports.regions.rows import (
    MarkedBlock,
    as_one_submission,
    flattened,
    marked_records,
)
from reliability_checks.sources.json_stream import RecordBlock, read_blocks
from reliability_checks.sources.source import InputFile, Request, Source

_SPAN_KEYS = ("entities", "label", "labels")
"""With relations, without them, and in early versions."""


def open_regions(file: InputFile, request: Request) -> Source:
    has_spans = False

    def blocks() -> Iterator[MarkedBlock]:
        nonlocal has_spans
        position = count(1)
        for block in read_blocks(file, replace(request, required=()), may_be_wrapped=False):
            for record in block.records:
                record.setdefault("id", next(position))
            marked = _marked(block, file.name)
            has_spans |= bool(marked.regions)
            yield marked

    source = as_one_submission(marked_records(file.name, blocks, request, LABEL), file)
    if has_spans:
        return source
    # Every member of a project gets a file that lists every example, seen or not.
    return replace(source, findings=[Finding.of("file_marks_nothing", file=file.name)])


def _marked(block: RecordBlock, name: str) -> MarkedBlock:
    lists, relations = [], 0
    for record in block.records:
        for key in _SPAN_KEYS:
            if key in record:
                lists.append(record.pop(key))
                break
        else:
            raise DataError(
                f"{name}, {block.place(len(lists))}: the record has no `label` or `entities`. "
                "Export a sequence labelling project as JSONL, from doccano 1.3 or later."
            )
        record[TEXT] = record["text"] if "text" in record else record.get("data")
        if "relations" in record and type(record["relations"]) is list:
            relations += len(record["relations"])
    if (regions := _all_triples(lists)) is None:
        lists = [_triples(each, f"{name}, {block.place(at)}") for at, each in enumerate(lists)]
        regions = flattened(lists)
    for record, spans in zip(block.records, lists, strict=True):
        if type(text := record[TEXT]) is str and not text.isascii() and spans:
            _recount(spans, text)
    return MarkedBlock(block, [*map(len, lists)], regions, {"relation": relations})


def _recount(spans: list[Any], text: str) -> None:
    if recount := from_utf16(text):
        for span in spans:
            span[:2] = map(recount, span[:2])


def _all_triples(lists: list[Any]) -> list[Any] | None:
    """The spans of these lists end to end, unless any is not a list of three."""
    if set(map(type, lists)) != {list}:
        return None
    spans = flattened(lists)
    return spans if set(map(type, spans)) <= {list} and set(map(len, spans)) <= {3} else None


def _triples(spans: Any, where: str) -> list[Any]:
    if type(spans) is list:
        spans = [
            [span.get("start_offset"), span.get("end_offset"), span.get("label")]
            if type(span) is dict
            else span
            for span in spans
        ]
    if (triples := _all_triples([spans])) is None:
        raise DataError(
            f'{where}: expected a list of spans, such as [[0, 4, "PER"]]. For labels of whole '
            "texts, use `format: jsonl`, `rater_from: file` and `multi_label: true`."
        )
    return triples
