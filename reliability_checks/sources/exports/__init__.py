"""Annotation tools' exports, each read through one of the general readers."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import islice

from reliability_checks.errors import DataError
from reliability_checks.sources.exports.export_format import ExportFormat
from reliability_checks.sources.exports.label_studio import LABEL_STUDIO
from reliability_checks.sources.exports.mturk import MTURK
from reliability_checks.sources.exports.prodigy import PRODIGY
from reliability_checks.sources.exports.regions import REGION_FORMATS
from reliability_checks.sources.exports.toloka import TOLOKA
from reliability_checks.sources.formats import ONLY_REGIONS, WORKBOOKS, format_of, open_file
from reliability_checks.sources.source import InputFile, Request

__all__ = ["EXPORT_FORMATS", "REGION_FORMATS", "ExportFormat", "recognise"]

EXPORT_FORMATS: Mapping[str, ExportFormat] = {
    "mturk": MTURK,
    "toloka": TOLOKA,
    "label_studio": LABEL_STUDIO,
    "prodigy": PRODIGY,
}
_HEAD_BYTES = 1 << 20
_EMBEDDED_FILE_BYTES = 1 << 25
_MEMBERS_TRIED = 5


def recognise(file: InputFile) -> str | None:
    """The `format` of the tool that wrote this file, judged by how the file starts."""
    if file.suffix == ".ann":  # It is empty if nothing was marked.
        return "brat"
    known = {**EXPORT_FORMATS, **{name: REGION_FORMATS[name] for name in ONLY_REGIONS}}
    with suppress(DataError):  # Reading the file says what is wrong with it.
        for head in _heads(file):
            if name := next((n for n, export in known.items() if export.is_its_file(head)), None):
                return name
    return None


def _heads(file: InputFile) -> Iterator[str]:
    from reliability_checks.sources.archives import members_of
    from reliability_checks.sources.decoding import BLOCK_BYTES, utf8_blocks

    if file.suffix != ".zip" and format_of(file) in WORKBOOKS:
        yield ",".join(open_file(file, Request()).columns)
        return
    suffixes = tuple(suffix for export in REGION_FORMATS.values() for suffix in export.zipped)
    for each in members_of(file, suffixes)[:_MEMBERS_TRIED]:
        blocks = utf8_blocks(each, None)
        head = next(blocks, b"")
        if b";base64," in head:  # Prodigy saves a whole image before the keys that mark it.
            head += b"".join(islice(blocks, _EMBEDDED_FILE_BYTES // BLOCK_BYTES))
        else:
            head = head[:_HEAD_BYTES]
        yield head.decode(errors="replace").lstrip()
