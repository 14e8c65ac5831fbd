"""Cells that hold several values: `["a", "b"]`, `['a', 'b']`, `{a,b}`, `a|b`, `a; b` or `a, b`."""

import ast
import json
import re
import warnings
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from typing import Any

from reliability_checks.errors import DataError, quoted
from reliability_checks.text import fold

_BRACKETS = ("[]", "{}")
_SEPARATORS = "|;\n,"
_CALL = re.compile(
    r"(?:c|array|list|set|frozenset)\([\[{]?(.*?)[\]}]?(?:,\s+(?:shape|dtype)=.+)?\)|\(([^()]*,[^()]*|)\)",
    re.DOTALL,
)
"""R's vectors, and Python's tuples and arrays."""
_NUMPY_SCALAR = re.compile(r"np\.\w+\(([^()]*)\)")
_SPACED_NUMBERS = re.compile(r"-?\d+(\.\d+)?(\s+-?\d+(\.\d+)?)+")
_DOUBLE_QUOTED, _SINGLE_QUOTED = r'"(?:[^"\\]|\\.)*+"', r"'(?:[^'\\]|\\.)*+'"
_QUOTED = re.compile(f"{_DOUBLE_QUOTED}|{_SINGLE_QUOTED}")
_NUMPY_MEMBER = rf"""b?{_DOUBLE_QUOTED}|b?{_SINGLE_QUOTED}|[^\s,'"\[\]]++"""
_NUMPY_ARRAY = re.compile(rf"[\[\s]++(?:(?:{_NUMPY_MEMBER})[\s\[\]]++)++")
"""Members apart by white space alone: `['a' "don't"]`."""
_POSTGRES_MEMBER = rf'{_DOUBLE_QUOTED}|[^\s,"{{}}]++'
_POSTGRES_ARRAY = re.compile(rf"(?!\{{')\{{++(?:(?:{_POSTGRES_MEMBER})(?=[,}}])[,{{}}]++)++")
"""Quotes only where they are needed: `{no,"yes, partly",NULL}`."""
_ABRIDGED = re.compile(r"(?:[^\s,]+,?\s+){3}\.\.\.,?\s")
"""Of a long array, NumPy prints only three members from each end."""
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
        elif text[:1] == "[" and "..." in text and _ABRIDGED.match(_QUOTED.sub("x", text)):
            raise DataError(
                f"{locate(code)}: NumPy left members out of {quoted(text)}. "
                "Call `tolist()` on the arrays before saving them."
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
            for each in _parsed(text)
        ]
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        # As people type a list: without quotes.
        return [each.strip(" \"'") for each in inner.split("," if "," in inner else None)]


def _parsed(text: str) -> Any:
    as_list = f"[{text[1:-1]}]"
    with suppress(ValueError):
        return json.loads(as_list, strict=False)
    if _POSTGRES_ARRAY.fullmatch(text):
        return _nested(re.findall(f"{_POSTGRES_MEMBER}|[{{}}]", text), _postgres_value)
    with warnings.catch_warnings(action="ignore"):
        if _NUMPY_ARRAY.fullmatch(as_list):
            return _nested(re.findall(rf"{_NUMPY_MEMBER}|[\[\]]", as_list), _numpy_value)
        return ast.literal_eval(as_list)


def _nested(tokens: Sequence[str], value_of: Callable[[str], str | None]) -> Any:
    """The lists that brackets and members spell. The first and last token are the brackets."""
    lists: list[list[Any]] = [[]]
    for token in tokens[1:-1]:
        if token == tokens[0]:
            lists.append([])
            lists[-2].append(lists[-1])
        elif token == tokens[-1] and len(lists) > 1:
            lists.pop()
        else:
            lists[-1].append(value_of(token))
    return lists[0]


def _postgres_value(token: str) -> str | None:
    if token.startswith('"'):
        return re.sub(r"\\(.)", r"\1", token[1:-1])
    return None if token == "NULL" else token


def _numpy_value(token: str) -> str | None:
    if token.endswith(("'", '"')):
        return str(ast.literal_eval(token.removeprefix("b")))
    return None if token in ("None", "nan") else token


def _member(value: Any) -> str:
    if isinstance(value, list):
        return " > ".join(map(_member, value))
    return "" if value is None else str(value).strip()
