"""Names of days, weeks, months and quarters, and their order in time."""

import re
from collections.abc import Sequence
from datetime import datetime

from reliability_checks.text import fold, is_date

_PERIOD_COLUMN = re.compile(r"(.*[ _-])?(date|day|week|month)([ _-].*)?")
_MOST_PERIODS = 5000
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = rf"(?P<month_name>{'|'.join(_MONTHS)})(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?\.?"
_MAY_BE_A_TIME = re.compile(rf"[\dwq].*\d.*\d.*|\d*\W*(?:{'|'.join(_MONTHS)}).*")
_YEAR, _ANY_YEAR = r"(?P<year>\d{4})", r"(?P<year>\d{4}|\d\d)"
_DAY, _NUMBER, _GAP = r"(?P<day>\d\d?)", r"(?P<month>\d\d?)", r"[ ,./-]*"
_WEEK, _QUARTER = r"(?:w|week ?)(?P<week>\d\d?)", r"q(?P<quarter>[1-4])"
_TIME = r"(?:[t ](?P<hour>\d\d?):(?P<minute>\d\d)[\d:.z+-]*)?"
_SPELLINGS = (
    rf"{_YEAR}[./-]{_NUMBER}(?:[./-]{_DAY}{_TIME})?",
    rf"{_DAY}[/-]{_NUMBER}[/-]{_ANY_YEAR}{_TIME}",
    rf"{_DAY}\.{_NUMBER}\.{_YEAR}{_TIME}",
    rf"{_NUMBER}[/-]{_DAY}[/-]{_ANY_YEAR}{_TIME}",
    rf"{_NUMBER}[./-]{_YEAR}",
    rf"(?:{_DAY}{_GAP})?{_MONTH}{_GAP}{_ANY_YEAR}",
    rf"{_MONTH}{_GAP}{_DAY}[ ,]+{_YEAR}",
    *(rf"{_YEAR}{_GAP}{part}" for part in (_WEEK, _QUARTER, _MONTH)),
    *(rf"{part}[ ,./-]+{_YEAR}" for part in (_WEEK, _QUARTER)),
    _MONTH,
)


def names_periods(column: str) -> bool:
    return bool(_PERIOD_COLUMN.fullmatch(fold(column)))


def is_period(column: str, value: str) -> bool:
    """A month's name alone is not enough: `mar` is a language too."""
    has_year = re.search(r"(?<!\d)(19|20)\d\d(?!\d)", value)
    is_time = has_year and any(_times(spelling, {0: fold(value)}) for spelling in _SPELLINGS)
    return names_periods(column) or is_date(value) or bool(is_time)


def in_time_order(names: Sequence[str]) -> list[int] | None:
    """The positions of the names, earliest first and a blank before all; None if not all are times.

    Where day and month could be either way round, they are read so as to span the shorter time.
    """
    filled = {at: fold(name) for at, name in enumerate(names) if name}
    if not 1 < len(filled) <= _MOST_PERIODS:
        return None
    if not _MAY_BE_A_TIME.fullmatch(next(iter(filled.values()))):
        return None  # Spares most runs the compiling of every spelling.
    readings = (_times(spelling, filled) for spelling in _SPELLINGS)
    possible = [times for times in readings if times]
    if not possible:
        return None
    times = min(possible, key=lambda each: max(each.values()) - min(each.values()))
    return sorted(range(len(names)), key=lambda at: times.get(at, 0))


def _times(spelling: str, names: dict[int, str]) -> dict[int, float] | None:
    """Each name in days since the year 1, if all are spelled this way."""
    times = {}
    for at, name in names.items():
        if not (match := re.fullmatch(spelling, name)):
            return None
        parts = {key: text for key, text in match.groupdict().items() if text}
        month = _MONTHS.index(parts.pop("month_name", "jan")) + 1
        number = {key: int(text) for key, text in parts.items()}.get
        year, month = number("year", 0), number("month", month) + 3 * (number("quarter", 1) - 1)
        try:
            day = datetime(year + 2000 * (year < 100), month, number("day", 1)).toordinal()
        except ValueError:
            return None
        hours = number("hour", 0) + number("minute", 0) / 60
        times[at] = day + 7 * number("week", 0) + hours / 24
    return times
