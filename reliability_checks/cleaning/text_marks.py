"""The apostrophe that keeps an id as text in a spreadsheet: `sample` adds it, a join drops it."""

import re

import pyarrow.compute as pc

from reliability_checks.arrays import from_numpy, from_strings
from reliability_checks.codes import Ints
from reliability_checks.errors import DataError, quoted
from reliability_checks.sources.column import Column

_MARK = "'"
_PLAIN_NUMBER = re.compile(r"0|[1-9][0-9]{0,10}")
"""Excel saves longer ones with an exponent."""
_MONTH = "jan|feb|fév|m[aä]r|a[pbv]r|ma[yi]|ju[nli]|aug|ago|aoû|sep|o[ck]t|nov|d[eéi][cz]"
_VALUE = re.compile(rf"(?i)true|false|(?=.*\d)(?:[\W\detz]|[ap]m|(?:{_MONTH})[^\W\d]*+)++")
"""What a spreadsheet may take for a number, a date, a time or a truth value."""


def as_marked_text(ids: Column, rows: Ints) -> list[str]:
    """These rows' ids, marked if a spreadsheet would change them or run them as a formula."""
    plain = ids.values.take(from_numpy(ids.codes[rows])).to_pylist()
    written = [each if _is_safe(each) else _MARK + each for each in plain]
    marked = from_strings([each for each in written if each.startswith(_MARK)])
    if len(taken := ids.values.filter(pc.is_in(ids.values, value_set=marked))):
        raise DataError(
            f"The id {quoted(taken[0].as_py())} differs from another only by its apostrophe, so a "
            "spreadsheet would confuse them. Rename one."
        )
    return written


def _is_safe(text: str) -> bool:
    return bool(_PLAIN_NUMBER.fullmatch(text)) or (text[0].isalnum() and not _VALUE.fullmatch(text))


def has_marks(ids: Column) -> bool:
    return bool(pc.any(pc.starts_with(ids.values, _MARK)).as_py())


def without_marks(ids: Column, rated: Column) -> Column:
    """An id keeps its apostrophe only if the `rated` ones have it so."""
    bare = pc.replace_substring_regex(ids.values, f"^{_MARK}", "", max_replacements=1)
    is_literal = pc.is_in(ids.values, value_set=rated.values)
    return Column(ids.codes, pc.if_else(is_literal, ids.values, bare)).distinct()
