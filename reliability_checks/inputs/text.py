"""When two pieces of text are the same name."""

import re
import unicodedata

_INVISIBLE = dict.fromkeys(map(ord, "\ufeff\u200b\u200e\u200f\u2060"))
_FULL_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
_PLAIN = _INVISIBLE | _FULL_WIDTH


def tidy(text: str) -> str:
    """One spelling for text that looks the same: Unicode form, width, invisible marks, spaces."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", text.translate(_PLAIN))
    return " ".join(text.split())


def fold(text: str) -> str:
    """The key under which column names, raters and labels are compared."""
    return tidy(text).casefold()


def label_key(text: str) -> str:
    """The key for a label. One that was typed like a sentence is the same without its full stop."""
    key = fold(text)
    return key[:-1] if key.endswith(".") and key[-2:-1].isalpha() else key


def name_key(text: str, *, case_sensitive: bool = False) -> str:
    """The key for raters, groups and filters. A spreadsheet may have turned `7` into `7.0`."""
    key = tidy(text) if case_sensitive else fold(text)
    whole, point, zeros = key.partition(".")
    return whole if point and whole.isdigit() and set(zeros) == {"0"} else key


def natural_order(text: str) -> list[tuple[int, str]]:
    """A sort key that puts `r2` before `r10`."""
    parts = re.split(r"([0-9]+)", text.casefold())
    return [(len(p.lstrip("0")), p.lstrip("0")) if at % 2 else (0, p) for at, p in enumerate(parts)]
