"""When two pieces of text are the same name."""

import unicodedata

_INVISIBLE = dict.fromkeys(map(ord, "\ufeff\u200b\u200e\u200f\u2060"))


def tidy(text: str) -> str:
    """One spelling for text that looks the same: Unicode form, invisible marks and spaces."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", text.translate(_INVISIBLE))
    return " ".join(text.split())


def fold(text: str) -> str:
    """The key under which column names, raters and labels are compared."""
    return tidy(text).casefold()
