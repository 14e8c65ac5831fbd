"""Cells that hold several values: `["a", "b"]`, `['a', 'b']`, `{a,b}`, `a|b`, `a; b` or `a, b`."""

import ast
import json
import warnings
from collections.abc import Callable, Collection, Sequence
from typing import Any

from reliability_checks.errors import DataError, quoted
from reliability_checks.inputs.text import fold

_BRACKETS = ("[]", "{}")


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
    bare = [text for text in texts if text[:1] + text[-1:] not in _BRACKETS]
    joined = "".join(text for text in bare if not whole or fold(text) not in whole)
    separator = next((each for each in "|;" if each in joined), ",")
    members = []
    for code, text in enumerate(texts):
        if whole and fold(text) in whole:
            members.append([text])
        elif text[:1] + text[-1:] in _BRACKETS:
            members.append(_bracketed(text, nested))
        elif text.startswith(('["', "['")):
            raise DataError(f"{locate(code)}: the list {quoted(text)} is cut short. Complete it.")
        else:
            members.append([member.strip() for member in text.split(separator)])
    return members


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
