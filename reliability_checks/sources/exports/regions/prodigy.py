"""The spans of text, sound or images in Prodigy's `db-out` export."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from reliability_checks.config.geometry import FRAME, SUBMISSION, TEXT
from reliability_checks.errors import DataError
from reliability_checks.frozen import replace
from reliability_checks.sources.exports.prodigy import identify, may_be_drawn
from reliability_checks.sources.exports.regions import LABEL, Survey, from_a_model
from reliability_checks.sources.exports.regions.rows import MarkedBlock, json_text, marked_records
from reliability_checks.sources.json_shapes import Record
from reliability_checks.sources.json_stream import RecordBlock, read_blocks
from reliability_checks.sources.source import InputFile, Request, Source

_SAVED_BY_DRAWING = frozenset(("tokens", "audio_spans", "width"))
_UNNAMED_SESSION = re.compile(r"(\d{4}-\d\d-\d\d_\d\d-\d\d-\d\d)?")
"""Without `?session=NAME`, Prodigy saves nothing, or the time at which the server started."""


def open_regions(file: InputFile, request: Request) -> Source:
    suggested: Counter[bool] = Counter()

    def blocks() -> Iterator[MarkedBlock]:
        suggested.clear()
        for block in _blocks(file, request):
            yield _marked(block, file.name, str(request.regions), suggested)

    source = marked_records(file.name, blocks, request, LABEL)
    return replace(source, findings=from_a_model(file, suggested))


def lacks_raters(file: InputFile, request: Request) -> bool:
    records = (record for block in _blocks(file, request) for record in block.records)
    names = (each.get("_annotator_id") or each.get("_session_id") or "" for each in records)
    return all(_UNNAMED_SESSION.fullmatch(str(name)) for name in names)


def survey(file: InputFile, request: Request) -> Survey:
    records = (record for block in _blocks(file, request) for record in block.records)
    shapes = {_shape(r, span) for r in records if not _exclusion(r) for span in _spans(r)}
    shapes -= {"boxes"} if "polygons" in shapes else set()
    return [(shape, None) for shape in sorted(shapes)]


def _blocks(file: InputFile, request: Request) -> Iterator[RecordBlock]:
    return read_blocks(file, replace(request, required=("_input_hash", "answer")))


def _marked(block: RecordBlock, name: str, shape: str, suggested: Counter[bool]) -> MarkedBlock:
    counts, regions, reasons = [], [], []
    others: Counter[str] = Counter()
    for at, record in enumerate(block.records):
        where = f"{name}, {block.place(at)}"
        if record.get("_view_id") == "pages":
            raise DataError(f"{where}: regions within `pages` cannot be compared.")
        reasons.append(_exclusion(record))
        spans = [] if reasons[-1] else _spans(record)
        if shape == "spans":
            # A pattern's match is shown to every rater alike, and stays unless it is removed.
            others["unlabelled highlight"] += sum(not span.get("label") for span in spans)
            spans = [span for span in spans if span.get("label")]
        if type(record.get("relations")) is list:
            others["relation"] += len(record["relations"])
        regions += [(*_geometry(record, span, shape, where), span.get("label")) for span in spans]
        counts.append(len(spans))
        for span in spans:  # `ner.correct` and its like name their model as a span's `source`.
            suggested[bool(span.get("source"))] += 1
        identify(record, is_drawn=True)
        record |= {SUBMISSION: where, TEXT: None if reasons[-1] else record.get("text")}
        record |= dict(zip(FRAME, (record.get("width"), record.get("height")), strict=True))
    return MarkedBlock(replace(block, exclusions=reasons), counts, regions, others)


def _exclusion(record: Record) -> str | None:
    """Spans that a rater was only asked about are the same for all, and would agree perfectly."""
    view, config = record.get("_view_id"), record.get("config")
    is_told = view not in (None, "blocks") or (type(config) is dict and config.get("blocks"))
    if not (may_be_drawn(record) if is_told else _SAVED_BY_DRAWING.intersection(record)):
        return "not_a_drawing_task"
    return {"accept": None, "ignore": "ignored"}.get(str(record.get("answer")), "skipped")


def _spans(record: Record) -> list[Record]:
    spans = record.get("audio_spans") or record.get("spans") or []
    # What is no span is kept as one without geometry, which is an error with its place.
    return [
        s if type(s) is dict else {"label": "?"} for s in (spans if type(spans) is list else [0])
    ]


def _shape(record: Record, span: Record) -> str:
    if record.get("audio_spans"):
        return "segments"
    if "points" not in span and "x" not in span:
        return "spans"
    return "boxes" if _box(span) else "polygons"


def _box(span: Record) -> tuple[Any, ...] | None:
    """Early versions save only a box's corners."""
    if span.get("type") in ("polygon", "freehand"):
        return None
    if all(key in span for key in ("x", "y", "width", "height")):
        return span["x"], span["y"], span["width"], span["height"]
    try:
        corners = {(float(x), float(y)) for x, y in span["points"]}
        xs, ys = (sorted(set(axis)) for axis in zip(*corners, strict=True))
    except (KeyError, TypeError, ValueError):
        return None
    is_upright = len(corners) == 4 and len(xs) == len(ys) == 2
    return (xs[0], ys[0], xs[1] - xs[0], ys[1] - ys[0]) if is_upright else None


def _geometry(record: Record, span: Record, wanted: str, where: str) -> tuple[Any, ...]:
    shape = _shape(record, span)
    if shape != wanted and (shape, wanted) not in (("boxes", "polygons"), ("spans", "segments")):
        raise DataError(f"{where}: the record has {shape}, not {wanted}. Set `regions: {shape}`.")
    if wanted == "polygons":
        return (json_text(span.get("points") or None),)
    return (
        (*(_box(span) or ()), None) if wanted == "boxes" else (span.get("start"), span.get("end"))
    )
