"""Texts as numbers, with a point or a comma for the decimal mark."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reliability_checks.errors import DataError, quoted
from reliability_checks.inputs.arrays import byte_offsets, from_numpy, raw_bytes, to_numpy
from reliability_checks.ratings import Floats, Mask

_WITH_POINT = r"^[+-]?((\d+\.?\d*|\.\d+)([eE][+-]?\d+)?|[1-9]\d{0,2}(,\d{3})+(\.\d*)?)$"
_WITH_COMMA = r"^[+-]?((\d+,?\d*|,\d+)([eE][+-]?\d+)?|[1-9]\d{0,2}(\.\d{3})+(,\d*)?)$"


def numbers_in(
    texts: pa.Array, decimal: str | None = None, locate: Callable[[int], str] | None = None
) -> Floats:
    """Each text's number, or NaN. With `locate`, a number with two readings is refused."""
    numbers = np.full(len(texts), np.nan)
    offsets, content = byte_offsets(texts), raw_bytes(texts)
    if offsets[0] == offsets[-1]:
        return numbers
    last = content[offsets[1:] - 1]
    numeric = (offsets[1:] > offsets[:-1]) & ((last - ord("0") <= 9) | (last == ord(".")))
    if not numeric.any():
        return numbers
    try:
        if decimal == ",":
            raise pa.ArrowInvalid
        numbers[numeric] = _floats(texts, numeric)
    except pa.ArrowInvalid:
        numbers = _as_people_write(pc.replace_substring(texts, "\u2212", "-"), decimal, locate)
    # A code with more digits than a float holds is a name, or two codes would become one.
    if (huge := np.abs(numbers) >= 2**53).any():
        numbers[huge & (np.isinf(numbers) | to_numpy(pc.ascii_is_decimal(texts)))] = np.nan
    return numbers


def _floats(texts: pa.Array, chosen: Mask) -> Floats:
    return to_numpy(
        (texts if chosen.all() else texts.filter(from_numpy(chosen))).cast(pa.float64())
    )


def _as_people_write(
    texts: pa.Array, decimal: str | None, locate: Callable[[int], str] | None
) -> Floats:
    by_point, by_comma = _reading(texts, _WITH_POINT, ","), _reading(texts, _WITH_COMMA, ".")
    if decimal:
        return by_comma if decimal == "," else by_point
    only_point = np.isnan(by_comma) & ~np.isnan(by_point)
    only_comma = np.isnan(by_point) & ~np.isnan(by_comma)
    # 1,234 and 1.234 can be read both ways, so the other numbers must settle it.
    open_ = np.abs(by_point - by_comma) > 0
    if locate and open_.any() and only_point.any() == only_comma.any():
        has_comma = to_numpy(pc.match_substring(texts, ","))
        if has_comma[open_ | only_comma].any():
            code = int(np.argmax(open_))
            raise DataError(
                f"{locate(code)}: {quoted(texts[code].as_py())} could be {by_point[code]:g} or "
                f'{by_comma[code]:g}. Name the decimal mark: `decimal: "."` or `decimal: ","`.'
            )
    return np.where(only_comma | (open_ & only_comma.any()), by_comma, by_point)


def _reading(texts: pa.Array, pattern: str, thousands: str) -> Floats:
    fits = to_numpy(pc.match_substring_regex(texts, pattern))
    plain = pc.replace_substring(pc.replace_substring(texts, thousands, ""), ",", ".")
    numbers = np.full(len(texts), np.nan)
    if fits.any():
        numbers[fits] = _floats(plain, fits)
    return numbers
