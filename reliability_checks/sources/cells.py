"""Python values as Arrow arrays, for the readers whose library gives Python values.

`pa.array` would import pandas, and refuse a mixture of types.
"""

import datetime as dt
import json
import re
import struct
from collections.abc import Sequence
from decimal import Decimal
from itertools import chain
from types import NoneType
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from reliability_checks.arrays import (
    TEXT,
    Present,
    from_lists,
    from_numpy,
    from_strings,
    to_numpy,
    with_nan_for_null,
)

_CONTROL_BYTE = re.compile(rb"[\x00-\x08\x0b\x0c\x0e-\x1f]")
EXACT_IN_FLOAT = 2**53
_PRINTS_IN_FULL = 1e9  # Arrow writes larger floats with an exponent, which would respell an id.


def cell_text(value: Any) -> str | None:
    """A value as a person would type it; None for no value."""
    match value:
        case str() | None:
            return value
        case bool():
            return "true" if value else "false"
        case float():
            if value != value:
                return None
            return str(int(value)) if value.is_integer() and abs(value) < 1e21 else repr(value)
        case list():
            members = [each if type(each) is list else cell_text(each) or "" for each in value]
            return json.dumps(members, ensure_ascii=False, default=cell_text)
        case dict():
            return None if value == {} else json.dumps(value, ensure_ascii=False, default=cell_text)
        case dt.datetime() if value.tzinfo is None and value.time() == dt.time():
            return value.date().isoformat()
        case dt.date() | dt.time():
            return value.isoformat()
        case Decimal():
            digits = f"{value:f}"
            return digits.rstrip("0").removesuffix(".") if "." in digits else digits
        case bytes() | memoryview():
            return bytes_text(bytes(value))
    return str(value)


def bytes_text(value: bytes) -> str:
    """Bytes as the text that they hold or, if they are not text, in hexadecimal."""
    try:
        return hex_text(value) if _CONTROL_BYTE.search(value) else value.decode()
    except UnicodeDecodeError:
        return hex_text(value)


def hex_text(value: bytes) -> str:
    """Sixteen bytes are spelled as a UUID, to match the same id in a column of that type."""
    digits = value.hex()
    if len(value) != 16:
        return digits
    return f"{digits[:8]}-{digits[8:12]}-{digits[12:16]}-{digits[16:20]}-{digits[20:]}"


def to_array(values: Sequence[Any]) -> pa.Array:
    """Numbers stay numbers and lists stay lists; anything else, or a mixture, becomes text."""
    kinds = set(map(type, values))
    has_nulls = NoneType in kinds
    kinds.discard(NoneType)
    if not kinds:
        return pa.nulls(len(values), TEXT)
    if kinds == {str}:
        return _texts(values) if has_nulls else from_strings(values)
    if kinds == {list}:
        return _lists(values)
    if kinds == {int} and not has_nulls and (numbers := _integers(values)) is not None:
        return numbers
    if kinds <= {int, float} and (numbers := _numbers(values)) is not None:
        return numbers
    return _texts([*map(cell_text, values)])


def from_doubles(doubles: pa.Array) -> pa.Array:
    """What `to_array` would make of the same numbers."""
    numbers = _numbers(to_numpy(with_nan_for_null(doubles)))
    return to_array(doubles.to_pylist()) if numbers is None else numbers


def _present(values: Sequence[Any]) -> Present:
    return np.array([value is not None for value in values], np.bool_)


def _texts(values: Sequence[str | None]) -> pa.Array:
    return from_strings([value or "" for value in values], _present(values))


def _lists(values: Sequence[Any]) -> pa.Array:
    lists = [value or () for value in values]
    members = list(chain.from_iterable(lists))
    is_text = set(map(type, members)) == {str}
    texts = from_strings(members) if is_text else _texts([*map(cell_text, members)])
    return from_lists(lists, texts, _present(values))


def _integers(values: Sequence[int]) -> pa.Array | None:
    """`struct` takes them three times as fast as NumPy. None if one is too large for it."""
    try:
        packed = struct.pack(f"{len(values)}i", *values)
    except struct.error:
        return None
    return from_numpy(np.frombuffer(packed, np.intc).astype(np.int64))


def _numbers(values: Sequence[Any] | NDArray[np.float64]) -> pa.Array | None:
    """None when only text can hold every one of these exactly."""
    try:
        numbers = np.array(values, np.float64)
    except OverflowError:
        return None
    absent = np.isnan(numbers)
    numbers[absent | (numbers == 0)] = 0  # Else -0.0 would be spelled -0.
    largest = np.abs(numbers).max()
    if largest < EXACT_IN_FLOAT and (numbers == np.rint(numbers)).all():
        return from_numpy(numbers.astype(np.int64), ~absent)
    return from_numpy(numbers, ~absent) if largest < _PRINTS_IN_FULL else None
