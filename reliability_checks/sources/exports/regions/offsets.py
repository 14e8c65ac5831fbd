"""Offsets as tools count them, turned into offsets of code points."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from typing import Any

Recount = Callable[[Any], Any]
Quote = tuple[Sequence[tuple[int, int]], str]
"""The start and end of each fragment of a span, and the text that the tool says it covers."""

_TWO_UNITS = re.compile("[\U00010000-\U0010ffff]")
_BYTE_ORDER_MARK = [-1]


def from_utf16(text: str) -> Recount | None:
    """JavaScript counts an emoji twice. None if the text has no such character."""
    doubles = _positions(_TWO_UNITS, text)
    return _recount(doubles) if doubles else None


def with_plain_line_ends(text: str) -> str:
    return text.replace("\r\n", "\n")


def countings(text: str) -> Iterator[Recount]:
    """Ways from a tool's offsets to those of `with_plain_line_ends(text)`, the literal one first.

    Browsers, Git and editors change line ends, and versions of a tool differ over emoji.
    """
    line_ends = [at - n for n, at in enumerate(_positions(re.compile("\r\n"), text))]
    yield _recount(line_ends)
    plain = with_plain_line_ends(text)
    emoji = _positions(_TWO_UNITS, plain)
    for ends in (line_ends, [], _positions(re.compile("\n"), plain)):
        for others in ([], emoji, _BYTE_ORDER_MARK):
            yield _recount(sorted(ends + others))


def misquoted(plain: str, quotes: Sequence[Quote], recount: Recount) -> int | None:
    """The first of the quotes that is not what the text has there, white space aside."""
    for at, (fragments, quote) in enumerate(quotes):
        found = " ".join(plain[recount(start) : recount(end)] for start, end in fragments)
        if found != quote and _letters(found) != _letters(quote):
            return at
    return None


def counting_that_fits(text: str, quotes: Sequence[Quote]) -> Recount | None:
    plain = with_plain_line_ends(text)
    return next((each for each in countings(text) if misquoted(plain, quotes, each) is None), None)


def _letters(text: str) -> str:
    """Label Studio writes a line end within a quote as a backslash and an n."""
    return "".join(text.replace("\\n", "").split())


def _positions(pattern: re.Pattern[str], text: str) -> list[int]:
    return [found.start() for found in pattern.finditer(text)]


def _recount(doubles: Sequence[int]) -> Recount:
    """The characters at these positions were counted twice. What is no offset stays as it is."""
    if not doubles:
        return lambda offset: offset
    counted = [at + n for n, at in enumerate(doubles)]
    return lambda offset: (
        offset - bisect_left(counted, offset) if type(offset) is int and offset > 0 else offset
    )
