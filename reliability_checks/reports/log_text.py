"""Text that a CI server reads as a log, and never as a command.

GitHub Actions obeys a line that starts with `::`, and `##[` anywhere; Azure obeys `##vso[`.
"""

import re

_LINE_START = re.compile(r"^([^\S\n]*):(?=:)", re.MULTILINE)
_ANYWHERE = re.compile(r"#(?=#(?:vso)?\[)")


def escape_ci_commands(text: str) -> str:
    return _ANYWHERE.sub(r"#\\", _LINE_START.sub(r"\1\\:", text))


def escape_ci_commands_in_json(text: str) -> str:
    """The same values, spelled so. No line of JSON starts with a colon."""
    return re.sub(r"(?<=#)#(?=(?:vso)?\[)", r"\\u0023", text)
