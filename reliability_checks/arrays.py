"""Arrow to and from NumPy. Arrow's own conversions import pandas, which would double start-up."""

from collections.abc import Sequence, Sized
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

TEXT = pa.large_string()
Present = NDArray[np.bool_] | None
"""False for each null, or None if there is none."""


def to_numpy(array: pa.Array) -> NDArray[Any]:
    """The array must hold no null."""
    if pa.types.is_boolean(array.type):
        return to_numpy(array.cast(pa.uint8())).view(np.bool_)
    return np.from_dlpack(array)


def from_numpy(array: NDArray[Any], present: Present = None) -> pa.Array:
    is_bool = array.dtype == np.bool_
    data = _bits(array) if is_bool else pa.py_buffer(np.ascontiguousarray(array))
    kind = pa.from_numpy_dtype(array.dtype)
    return pa.Array.from_buffers(kind, len(array), [_bits(present), data])


def from_strings(strings: Sequence[str], present: Present = None) -> pa.Array:
    joined = "".join(strings)
    if joined.isascii():
        offsets, data = _offsets(strings), joined.encode()
    else:
        # Text cut in the middle of an emoji holds half a character, which UTF-8 cannot.
        encoded = [text.encode(errors="backslashreplace") for text in strings]
        offsets, data = _offsets(encoded), b"".join(encoded)
    return pa.Array.from_buffers(TEXT, len(strings), [_bits(present), offsets, pa.py_buffer(data)])


def from_lists(lists: Sequence[Sized], members: pa.Array, present: Present = None) -> pa.Array:
    """`members` are those of all the lists, end to end."""
    buffers = [_bits(present), _offsets(lists)]
    kind = pa.large_list(members.type)
    return pa.Array.from_buffers(kind, len(lists), buffers, children=[members])


def text_scalar(text: str) -> pa.Scalar:
    return from_strings([text])[0]


def byte_offsets(texts: pa.Array) -> NDArray[np.int64]:
    """Where each text starts in the array's bytes, and where the last one ends."""
    return np.frombuffer(texts.buffers()[1], np.int64, len(texts) + 1, 8 * texts.offset)


def raw_bytes(texts: pa.Array) -> NDArray[np.uint8]:
    return np.frombuffer(texts.buffers()[2] or b"", np.uint8)


def blanks(values: pa.Array) -> NDArray[np.bool_]:
    """For each text whether it is empty, or for each double whether it is NaN."""
    if values.type != TEXT:
        is_nan: NDArray[np.bool_] = np.isnan(to_numpy(values))
        return is_nan
    offsets = byte_offsets(values)
    is_empty: NDArray[np.bool_] = offsets[1:] == offsets[:-1]
    return is_empty


def spelled(values: pa.Array) -> pa.Array:
    """Text as it is, and floats as a person would type them.

    A frame with a gap holds whole-number ids as floats, which must not gain an exponent.
    """
    if values.type == TEXT:
        return values
    texts = pc.if_else(pc.is_nan(values), text_scalar(""), values.cast(TEXT))
    if not (raw_bytes(texts) == ord("+")).any():
        return texts
    whole = values.cast(pa.int64(), safe=False)
    is_whole = pc.equal(whole.cast(values.type, safe=False), values)
    return pc.if_else(is_whole, whole.cast(TEXT), texts)


def with_nan_for_null(doubles: pa.Array) -> pa.Array:
    return pc.coalesce(doubles, from_numpy(np.full(1, np.nan))[0])


def _bits(flags: NDArray[np.bool_] | None) -> pa.Buffer | None:
    return None if flags is None else pa.py_buffer(np.packbits(flags, bitorder="little"))


def _offsets(parts: Sequence[Sized]) -> pa.Buffer:
    ends = np.zeros(len(parts) + 1, np.int64)
    np.cumsum(np.fromiter(map(len, parts), np.int64, len(parts)), out=ends[1:])
    return pa.py_buffer(ends)
