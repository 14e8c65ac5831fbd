"""Text: decoding it from bytes, and telling when two pieces of it are the same name."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

_INVISIBLE = dict.fromkeys(map(ord, "\ufeff\u200b\u200e\u200f\u2060"))
_FULL_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
_PLAIN = _INVISIBLE | _FULL_WIDTH
_DATE = re.compile(
    r"(?:(\d{4})[-/](\d\d?)[-/](\d\d?)|(\d\d?)([./])(\d\d?)\5(\d{4}))"
    r"(?:[t ](\d\d?):(\d\d)(?::(\d\d)(?:\.0+)?)?(?:z|\+00:?00)?)?",
    re.IGNORECASE,
)
TRUTH_VALUES = {"false": "0", "true": "1"}


def encoding_of(content: bytes) -> str | None:
    """UTF-16 if a byte order mark says so, else UTF-8 or Windows-1252; None if none fits."""
    from charset_normalizer import from_bytes

    # Tables look like noise to its test of prose, so it is given no chunk to test: the first
    # encoding in which every byte is valid wins.
    match = from_bytes(
        content,
        steps=1,
        chunk_size=0,
        cp_isolation=["utf_8", "utf_16", "cp1252"],
        preemptive_behaviour=False,
    ).best()
    return None if match is None else match.encoding


def decoded(content: bytes) -> str | None:
    """A whole file as text, without its byte order mark; None if it is not text."""
    encoding = encoding_of(content)
    return encoding and content.decode(encoding).removeprefix("\ufeff")


def tidy(text: str) -> str:
    """One spelling for text that looks the same: Unicode form, width, invisible marks, spaces."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", text.translate(_PLAIN))
    return " ".join(text.split())


def fold(text: str) -> str:
    """The key under which column names, raters and labels are compared."""
    return tidy(text).casefold()


def label_key(text: str) -> str:
    """The key under which labels are compared. A final full stop after a letter is ignored."""
    key = _canonical_date(fold(text))
    return key[:-1] if key.endswith(".") and key[-2:-1].isalpha() else key


def name_key(text: str, *, case_sensitive: bool = False) -> str:
    """The key for raters, groups and filters. Programs respell `7` as `7.0`, and `1` as `TRUE`."""
    key = tidy(text) if case_sensitive else fold(text)
    key = TRUTH_VALUES.get(key) or _canonical_date(key)
    whole, point, zeros = key.partition(".")
    return whole if point and whole.isdigit() and set(zeros) == {"0"} else key


def _canonical_date(key: str) -> str:
    """One spelling for a date, with or without zeros and midnight. Day and month never swap."""
    if not (key[:1].isdigit() and (match := _DATE.fullmatch(key))):
        return key
    parts = [part.zfill(2) for part in match.group(1, 2, 3, 4, 6, 7) if part]
    time = ":".join((part or "").zfill(2) for part in match.group(8, 9, 10))
    return f"{'-'.join(parts)} {time}".removesuffix(" 00:00:00")


def is_date(text: str) -> bool:
    """Whether it names a day, a week such as 2027-W01, or a month such as 2027-01."""
    return bool(_DATE.fullmatch(text) or re.fullmatch(r"(?i)\d{4}(-?w\d\d?|-\d\d)", text))


@lru_cache(maxsize=1 << 14)
def natural_order(text: str) -> tuple[tuple[int, str], ...]:
    """A sort key that puts `r2` before `r10`."""
    parts = re.split(r"([0-9]+)", text.casefold())
    return tuple(
        (len(p.lstrip("0")), p.lstrip("0")) if at % 2 else (0, p) for at, p in enumerate(parts)
    )


def in_name_order(names: Iterable[str]) -> list[int]:
    """The positions of the names, in their natural order."""
    keys = list(map(natural_order, names))
    return sorted(range(len(keys)), key=keys.__getitem__)
