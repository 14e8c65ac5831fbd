"""Texts as numbers, with a point or a comma for the decimal mark."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reliability_checks.arrays import byte_offsets, from_numpy, raw_bytes, to_numpy
from reliability_checks.codes import Floats, Mask
from reliability_checks.errors import DataError, quoted

_WITH_POINT = r"^[+-]?((\d+\.?\d*|\.\d+)([eE][+-]?\d+)?|[1-9]\d{0,2}(,\d{3})+(\.\d*)?)$"
_WITH_COMMA = r"^[+-]?((\d+,?\d*|,\d+)([eE][+-]?\d+)?|[1-9]\d{0,2}(\.\d{3})+(,\d*)?)$"
_POINTS_GROUP = r"^[+-]?[1-9]\d{0,2}(\.\d{3})+$"
_SPACES_GROUP = "^[+-]?[1-9]\\d{0,2}([ '\u2019\u00a0\u2009\u202f]\\d{3})+([.,]\\d*)?$"
_CURRENCIES = "$\u20ac\u00a3\u00a5\u20b9"
_GAP = "[ \u00a0\u202f]?"
_ENDS_A_NUMBER = np.zeros(256, dtype=np.bool_)
_ENDS_A_NUMBER[[each.encode()[-1] for each in f"0123456789.%{_CURRENCIES}"]] = True
_SAMPLE = 200


def numbers_in(
    texts: pa.Array, decimal: str | None = None, locate: Callable[[int], str] | None = None
) -> Floats:
    """Each text's number, or NaN. With `locate`, a number with two readings is refused."""
    numbers = np.full(len(texts), np.nan)
    offsets, content = byte_offsets(texts), raw_bytes(texts)
    if offsets[0] == offsets[-1]:
        return numbers
    last = content[offsets[1:] - 1]
    numeric = (offsets[1:] > offsets[:-1]) & _ENDS_A_NUMBER[last]
    if not numeric.any():
        return numbers
    try:
        if decimal == ",":
            raise pa.ArrowInvalid
        numbers[numeric] = _floats(texts, numeric)
    except pa.ArrowInvalid:
        numbers = _with_either_mark(_without_formatting(texts), decimal, locate)
    if locate and not decimal:
        _refuse_points_that_may_group(texts, numbers, locate)
    # A number too long for a float stays text, since rounding would make two codes equal.
    if (huge := np.abs(numbers) >= 2**53).any():
        numbers[huge & (np.isinf(numbers) | to_numpy(pc.ascii_is_decimal(texts)))] = np.nan
    return numbers


def counts_in(texts: pa.Array, decimal: str | None = None) -> Floats:
    """Counts are whole, so 1,234 and 1.234 are thousands, unless every count ends in `.000`."""
    groups = _matching(texts, _POINTS_GROUP)
    has_other_form = (
        _matching(texts, r"^\d+$").any() or not _matching(texts, r"\.000$")[groups].all()
    )
    return numbers_in(texts, decimal or ("," if groups.any() and has_other_form else "."))


def _matching(texts: pa.Array, pattern: str) -> Mask:
    return to_numpy(pc.match_substring_regex(texts, pattern))


def _without_formatting(texts: pa.Array) -> pa.Array:
    """Remove what a spreadsheet's format adds: a unit that all share, and spaces in thousands."""
    texts = pc.replace_substring(texts, "\u2212", "-")
    if not _matching(texts, f"[%{_CURRENCIES}'\u2019]|\\d[^\\d.,]\\d{{3}}").any():
        return texts
    # An apostrophe is how a spreadsheet marks a number as text.
    texts = pc.replace_substring_regex(texts, r"^'([+-]?[\d.,]+)$", r"\1")
    forms = [rf"^([+-]?)(\d.*?|[.,]\d+){_GAP}[{unit}]$" for unit in f"%{_CURRENCIES}"]
    forms += [rf"^([+-]?)[{unit}]{_GAP}(-?[\d.].*)$" for unit in _CURRENCIES]
    used = [form for form in forms if _matching(texts, form).any()]
    # Beside 50%, 0.5 may be a half or half a percent.
    if len(used) == 1 and not (used[0] == forms[0] and _matching(texts, r"^0?[.,]\d+$").any()):
        texts = pc.replace_substring_regex(texts, used[0], r"\1\2")
    closed = pc.replace_substring_regex(texts, r"[^\d.,+-]", "")
    return pc.if_else(pc.match_substring_regex(texts, _SPACES_GROUP), closed, texts)


def _refuse_points_that_may_group(
    texts: pa.Array, numbers: Floats, locate: Callable[[int], str]
) -> None:
    """Refuse 1.250 and 2.100 beside 950, where the points more likely group thousands."""
    for some in (texts[:_SAMPLE], texts):
        has_point = _matching(some, r"\d\.\d")
        if not _matching(some, _POINTS_GROUP)[has_point].all() or not (numbers >= 100).any():
            return
        if not has_point.any() and (numbers >= 1000).any():
            return
    whole = numbers[~has_point & ~np.isnan(numbers) & (numbers != 999)]
    if has_point.any() and max(99, numbers[has_point].max()) < whole.max(initial=0) < 1000:
        code = int(np.argmax(has_point))
        raise _ambiguous_number(texts, code, numbers[code], numbers[code] * 1000, locate)


def _ambiguous_number(
    texts: pa.Array, code: int, one: float, other: float, locate: Callable[[int], str]
) -> DataError:
    return DataError(
        f"{locate(code)}: {quoted(texts[code].as_py())} could be {one:g} or {other:g}. "
        'Name the decimal mark: `decimal: "."` or `decimal: ","`.'
    )


def _floats(texts: pa.Array, chosen: Mask) -> Floats:
    return to_numpy(
        (texts if chosen.all() else texts.filter(from_numpy(chosen))).cast(pa.float64())
    )


def _with_either_mark(
    texts: pa.Array, decimal: str | None, locate: Callable[[int], str] | None
) -> Floats:
    by_point, by_comma = (
        _numbers_like(texts, _WITH_POINT, ","),
        _numbers_like(texts, _WITH_COMMA, "."),
    )
    if decimal:
        return by_comma if decimal == "," else by_point
    only_point = np.isnan(by_comma) & ~np.isnan(by_point)
    only_comma = np.isnan(by_point) & ~np.isnan(by_comma)
    # 1,234 and 1.234 can be read both ways, so the other numbers must settle it.
    is_ambiguous = np.abs(by_point - by_comma) > 0
    if locate and is_ambiguous.any() and only_point.any() == only_comma.any():
        has_comma = to_numpy(pc.match_substring(texts, ","))
        if has_comma[is_ambiguous | only_comma].any():
            code = int(np.argmax(is_ambiguous))
            raise _ambiguous_number(texts, code, by_point[code], by_comma[code], locate)
    return np.where(only_comma | (is_ambiguous & only_comma.any()), by_comma, by_point)


def _numbers_like(texts: pa.Array, pattern: str, thousands: str) -> Floats:
    fits = _matching(texts, pattern)
    plain = pc.replace_substring(pc.replace_substring(texts, thousands, ""), ",", ".")
    numbers = np.full(len(texts), np.nan)
    if fits.any():
        numbers[fits] = _floats(plain, fits)
    return numbers
