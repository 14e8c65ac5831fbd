"""Exports of regions, each read as a table with a row for each region.

Readers are named, so that only the one in use is imported. Each module has `open_regions`, and
`survey` unless it only ever holds spans. It has `lacks_raters` if the tool may leave them out.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from importlib import import_module

from reliability_checks.findings import Finding
from reliability_checks.sources.exports.export_format import ExportFormat, is_json_with
from reliability_checks.sources.exports.label_studio import LABEL_STUDIO
from reliability_checks.sources.exports.prodigy import PRODIGY
from reliability_checks.sources.source import InputFile, Request, Source

LABEL = "label"
Survey = Sequence[tuple[str, str | None]]
"""What a file holds: each shape, or the name of what cannot be compared, with its `rating`."""

_DOCCANO_SPAN = re.compile(r'"labels?":\s*\[\s*\[\s*\d+,\s*\d+,\s*"|"start_offset":\s*\d')
_COCO_LIST = re.compile(
    r'"images":\s*\[\s*\{[^{}]*"file_name"|"annotations":\s*\[\s*\{[^{}]*"(image_id|iscrowd)"'
)
"""Either of its long lists may fill the head."""
_TAGGED_TOKEN = re.compile(r"(?<=[ \t])(O|[BIMESLU]-\S+)(?!\S)")
_LINES_TRIED = 2000


class RegionFormat(ExportFormat, kw_only=True):
    survey: Callable[[InputFile, Request], Survey]
    lacks_raters: Callable[[InputFile, Request], bool]
    """Whether a file fails to say who rated, though the format has a place for it."""


def _format(
    module: str,
    item: str,
    rater: str,
    is_its_file: Callable[[str], bool],
    zipped: tuple[str, ...] = (),
    threads: int = 0,
) -> RegionFormat:
    def open_regions(file: InputFile, request: Request) -> Source:
        source: Source = import_module(f"{__name__}.{module}").open_regions(file, request)
        return source

    def survey(file: InputFile, request: Request) -> Survey:
        own = getattr(import_module(f"{__name__}.{module}"), "survey", None)
        return own(file, request) if own else [("spans", None)]

    def lacks_raters(file: InputFile, request: Request) -> bool:
        own = getattr(import_module(f"{__name__}.{module}"), "lacks_raters", None)
        return bool(own and own(file, request))

    return RegionFormat(
        open_regions,
        item,
        rater,
        lambda columns: [LABEL],
        is_its_file,
        zipped=zipped,
        threads=threads,
        survey=survey,
        lacks_raters=lacks_raters,
    )


def from_a_model(file: InputFile, counts: Mapping[bool, int]) -> list[Finding]:
    """`counts` are of the regions, by whether each is a suggestion that the rater left alone."""
    data = {"file": file.name, "kept": counts[True], "regions": sum(counts.values())}
    return [Finding.of("regions_from_a_model", **data)] if counts[True] else []


def _is_coco(head: str) -> bool:
    return head.startswith("{") and bool(_COCO_LIST.search(head))


def _is_doccano(head: str) -> bool:
    return (is_json_with(head, "text") or is_json_with(head, "data")) and bool(
        _DOCCANO_SPAN.search(head)
    )


def _is_conll(head: str) -> bool:
    """Sentences of tagged tokens, with empty lines between them."""
    lines = [line.strip() for line in head.splitlines()[:_LINES_TRIED]]
    tagged = [*filter(None, map(_TAGGED_TOKEN.findall, lines))]
    tags = set[str]().union(*tagged)
    is_tagged = "O" in tags and len(tags) > 1 and 2 * len(tagged) > sum(map(bool, lines))
    return is_tagged and "" in lines[:-1]


REGION_FORMATS: Mapping[str, RegionFormat] = {
    "label_studio": _format(
        "label_studio", LABEL_STUDIO.item, LABEL_STUDIO.rater, LABEL_STUDIO.is_its_file
    ),
    "prodigy": _format("prodigy", PRODIGY.item, PRODIGY.rater, PRODIGY.is_its_file),
    "doccano": _format("doccano", "id", "rater", _is_doccano, (".jsonl",), threads=1),
    "coco": _format("coco", "file_name", "rater", _is_coco, (".json",), threads=3),
    "brat": _format("brat", "item", "rater", lambda head: False),
    "conll": _format("conll", "sentence", "rater", _is_conll),
}
