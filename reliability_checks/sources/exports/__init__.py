"""Annotation tools' exports, each a preset over a general reader."""

from collections.abc import Mapping

from reliability_checks.errors import DataError
from reliability_checks.sources.exports.crowds import MTURK, TOLOKA
from reliability_checks.sources.exports.label_studio import LABEL_STUDIO
from reliability_checks.sources.exports.preset import Preset
from reliability_checks.sources.exports.prodigy import PRODIGY
from reliability_checks.sources.formats import WORKBOOKS, format_of, open_file
from reliability_checks.sources.source import InputFile, Request

__all__ = ["PRESETS", "Preset", "recognise"]

PRESETS: Mapping[str, Preset] = {
    "mturk": MTURK,
    "toloka": TOLOKA,
    "label_studio": LABEL_STUDIO,
    "prodigy": PRODIGY,
}
_HEAD_BYTES = 1 << 20


def recognise(file: InputFile) -> str | None:
    """The preset for the tool that wrote this file, judged by how the file starts."""
    from reliability_checks.sources.decoding import open_utf8

    try:
        if format_of(file) in WORKBOOKS:
            head = ",".join(open_file(file, Request()).columns)
        else:
            with open_utf8(file, None) as stream:
                head = stream.read(_HEAD_BYTES).decode(errors="replace").lstrip()
    except DataError:
        return None  # Reading the file says what is wrong with it.
    return next((name for name, preset in PRESETS.items() if preset.wrote(head)), None)
