"""Annotation tools' exports, each read through one of the general readers."""

from collections.abc import Mapping

from reliability_checks.errors import DataError
from reliability_checks.sources.exports.export_format import ExportFormat
from reliability_checks.sources.exports.label_studio import LABEL_STUDIO
from reliability_checks.sources.exports.mturk import MTURK
from reliability_checks.sources.exports.prodigy import PRODIGY
from reliability_checks.sources.exports.toloka import TOLOKA
from reliability_checks.sources.formats import WORKBOOKS, format_of, open_file
from reliability_checks.sources.source import InputFile, Request

__all__ = ["EXPORT_FORMATS", "ExportFormat", "recognise"]

EXPORT_FORMATS: Mapping[str, ExportFormat] = {
    "mturk": MTURK,
    "toloka": TOLOKA,
    "label_studio": LABEL_STUDIO,
    "prodigy": PRODIGY,
}
_HEAD_BYTES = 1 << 20


def recognise(file: InputFile) -> str | None:
    """The `format` of the tool that wrote this file, judged by how the file starts."""
    from reliability_checks.sources.decoding import open_utf8

    try:
        if format_of(file) in WORKBOOKS:
            head = ",".join(open_file(file, Request()).columns)
        else:
            with open_utf8(file, None) as stream:
                head = stream.read(_HEAD_BYTES).decode(errors="replace").lstrip()
    except DataError:
        return None  # Reading the file says what is wrong with it.
    return next((name for name, export in EXPORT_FORMATS.items() if export.is_its_file(head)), None)
