"""Python values as Arrow arrays, for the readers whose library gives Python values.

Arrays are built from buffers, since `pa.array` imports pandas and refuses mixed types.
"""

import datetime as dt
import json
from collections.abc import Sequence
from decimal import Decimal
from itertools import chain
from types import NoneType
from typing import Any

import numpy as np
import pyarrow as pa

from reliability_checks.inputs.arrays import TEXT

BATCH_ROWS = 32_768
_EXACT_IN_FLOAT = 2**53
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
            return bytes(value).decode(errors="backslashreplace")
    return str(value)


def to_array(values: Sequence[Any]) -> pa.Array:
    """Numbers stay numbers and lists stay lists; anything else, or a mixture, becomes text."""
    kinds = set(map(type, values))
    has_nulls = NoneType in kinds
    kinds.discard(NoneType)
    if not kinds:
        return pa.nulls(len(values), TEXT)
    if kinds == {str}:
        return _texts(values, has_nulls)
    if kinds == {list}:
        return _lists(values)
    if kinds <= {int, float} and (numbers := _numbers(values)) is not None:
        return numbers
    return _texts(list(map(cell_text, values)), has_nulls=True)


def _validity(present: Any) -> pa.Buffer:
    return pa.py_buffer(np.packbits(present, bitorder="little"))


def _offsets(parts: Sequence[Any]) -> pa.Buffer:
    ends = np.zeros(len(parts) + 1, np.int64)
    np.cumsum(np.fromiter(map(len, parts), np.int64, len(parts)), out=ends[1:])
    return pa.py_buffer(ends)


def _texts(values: Sequence[Any], has_nulls: bool) -> pa.Array:
    validity = None
    if has_nulls:
        validity = _validity(np.array([value is not None for value in values], bool))
        values = [value or "" for value in values]
    joined = "".join(values)
    if joined.isascii():
        data = joined.encode()
    else:
        # Text cut in the middle of an emoji holds half a character, which UTF-8 cannot.
        values = [value.encode(errors="backslashreplace") for value in values]
        data = b"".join(values)
    buffers = [validity, _offsets(values), pa.py_buffer(data)]
    return pa.Array.from_buffers(TEXT, len(values), buffers)


def _lists(values: Sequence[Any]) -> pa.Array:
    validity = _validity([value is not None for value in values])
    values = [value or () for value in values]
    members = list(chain.from_iterable(values))
    child = to_array(members if set(map(type, members)) == {str} else [*map(cell_text, members)])
    return pa.Array.from_buffers(
        pa.large_list(TEXT), len(values), [validity, _offsets(values)], children=[child]
    )


def _numbers(values: Sequence[Any]) -> pa.Array | None:
    """None when only text can hold every one of these exactly."""
    try:
        numbers = np.array(values, np.float64)
    except OverflowError:
        return None
    absent = np.isnan(numbers)
    numbers[absent] = 0
    largest = np.abs(numbers).max()
    if largest < _EXACT_IN_FLOAT and (numbers == np.rint(numbers)).all():
        kind, data = pa.int64(), pa.py_buffer(numbers.astype(np.int64))
    elif largest < _PRINTS_IN_FULL:
        kind, data = pa.float64(), pa.py_buffer(numbers)
    else:
        return None
    return pa.Array.from_buffers(kind, len(values), [_validity(~absent), data])
