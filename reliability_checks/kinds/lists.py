"""Cells that hold several values: `["a", "b"]`, `['a', 'b']`, `{a,b}`, `a|b`, `a; b` or `a, b`."""

import ast
import json
import re
import warnings
from collections.abc import Callable, Collection, Sequence
from typing import Any

from reliability_checks.errors import DataError, quoted
from reliability_checks.text import fold

_BRACKETS = ("[]", "{}")
_SEPARATORS = "|;\n,"
_CALL = re.compile(
    r"(?:c|array|list|set|frozenset)\([\[{]?(.*?)[\]}]?(?:, dtype=\S+)?\)|\(([^()]*,[^()]*|)\)",
    re.DOTALL,
)
"""R's vectors, and Python's tuples and arrays."""
_NUMPY_SCALAR = re.compile(r"np\.\w+\(([^()]*)\)")
_SPACED_NUMBERS = re.compile(r"-?\d+(\.\d+)?(\s+-?\d+(\.\d+)?)+")
_PAIRS = re.compile(r"""\{\s*("[^"]*"|'[^']*')\s*:""")


def is_list(text: str) -> bool:
    """Whether a program wrote this as a list of words; a label may well be `[noise]`."""
    return text == "[]" or (text.startswith(('["', "['", "[[")) and text.endswith("]"))


def split_lists(
    texts: Sequence[str],
    labels: Collection[str],
    locate: Callable[[int], str],
    *,
    nested: bool = False,
) -> list[list[str]]:
    """Each cell's members. A cell that is one of the `labels` is never split.

    A list within a list is a path in a taxonomy, or with `nested` stays a list.
    """
    whole = set(map(fold, labels))
    texts = [text if whole and fold(text) in whole else _plain(text) for text in texts]
    bare = [text for text in texts if text[:1] + text[-1:] not in _BRACKETS]
    split = _splitter([text for text in bare if not whole or fold(text) not in whole], whole)
    members = []
    for code, text in enumerate(texts):
        if whole and fold(text) in whole:
            members.append([text])
        elif _PAIRS.match(text):
            raise DataError(
                f"{locate(code)}: {quoted(text)} holds names with values, not a list. "
                "Give each name a column or a row of its own."
            )
        elif text[:1] + text[-1:] in _BRACKETS:
            members.append(_bracketed(text, nested))
        elif text.startswith(('["', "['")):
            raise DataError(f"{locate(code)}: the list {quoted(text)} is cut short. Complete it.")
        else:
            members.append(split(text))
    return members


def _plain(text: str) -> str:
    """A list that a program printed as code, in square brackets."""
    if ")" not in text:
        return text
    text = _NUMPY_SCALAR.sub(r"\1", text)
    call = _CALL.fullmatch(text)
    return f"[{call[1] or call[2] or ''}]" if call else text


def _splitter(cells: Sequence[str], labels: set[str]) -> Callable[[str], list[str]]:
    """Splits at the column's separator, or at another if that leaves only its known members."""

    def parts(text: str, mark: str) -> list[str]:
        return [member.strip() for member in text.split(mark)]

    joined = "".join(cells)
    usual, *others = [mark for mark in _SEPARATORS if mark in joined] or [","]
    if usual not in joined:
        return lambda text: text.split() if _SPACED_NUMBERS.fullmatch(text) else [text.strip()]
    if not others:
        return lambda text: parts(text, usual)
    known = labels | {fold(each) for text in cells if usual in text for each in parts(text, usual)}
    # A mark within a member, such as a decimal comma, separates nothing.
    others = [mark for mark in others if not any(mark in member for member in known)]

    def split(text: str) -> list[str]:
        for mark in others:
            if mark in text and known.issuperset(map(fold, members := parts(text, mark))):
                return members
        return parts(text, usual)

    return split


def _bracketed(text: str, nested: bool) -> list[str]:
    inner = text[1:-1]
    try:
        return [
            json.dumps(each) if nested and isinstance(each, list) else _member(each)
            for each in _parsed(f"[{inner}]")
        ]
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        # NumPy prints a list without commas, PostgreSQL without quotes.
        return [each.strip(" \"'") for each in inner.split("," if "," in inner else None)]


def _parsed(text: str) -> Any:
    try:
        return json.loads(text, strict=False)
    except ValueError:
        with warnings.catch_warnings(action="ignore"):
            return ast.literal_eval(text.replace("' '", "', '"))


def _member(value: Any) -> str:
    if isinstance(value, list):
        return " > ".join(map(_member, value))
    return "" if value is None else str(value).strip()
