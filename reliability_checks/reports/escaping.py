"""Users' text made harmless in a terminal, a page or a CI server's log."""

import re

_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_COMMAND_AT_LINE_START = re.compile(r"^([^\S\n]*):(?=:)", re.MULTILINE)
_COMMAND_ANYWHERE = re.compile(r"#(?=#(?:vso)?\[)")


def printable(text: str) -> str:
    """Control characters spelled out, so that text cannot drive a terminal or break XML."""
    if text.isprintable():
        return text
    return "".join(each if each.isprintable() else repr(each)[1:-1] for each in text)


def without_controls(text: str) -> str:
    """Unlike `printable`, it keeps the spaces and joiners that belong to other scripts."""
    return text if text.isprintable() else _CONTROLS.sub(lambda found: printable(found[0]), text)


def clipped(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 3] + "..."


def escape_ci_commands(text: str) -> str:
    """GitHub Actions obeys a line that starts with `::`, and `##[` anywhere; Azure, `##vso[`."""
    if "::" in text:  # Trying every line takes a second on a long report.
        text = _COMMAND_AT_LINE_START.sub(r"\1\\:", text)
    return _COMMAND_ANYWHERE.sub(r"#\\", text)


def escape_ci_commands_in_json(text: str) -> str:
    """Leaves the values as they are. No line of JSON starts with a colon."""
    return re.sub(r"##(?=(?:vso)?\[)", r"#\\u0023", text)
