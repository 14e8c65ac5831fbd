"""Users' text made fit for a report: cut to a length, with control characters spelled out."""

import re

from reliability_checks.reports.summaries import printable

_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def without_controls(text: str) -> str:
    """Unlike `printable`, it keeps the spaces and joiners that belong to other scripts."""
    return text if text.isprintable() else _CONTROLS.sub(lambda found: printable(found[0]), text)


def clipped(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 3] + "..."
