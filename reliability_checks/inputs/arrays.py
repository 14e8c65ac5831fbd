"""Arrow to and from NumPy. Arrow's own conversions import pandas, which would double start-up."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

TEXT = pa.large_string()


def to_numpy(array: pa.Array) -> NDArray[Any]:
    """The array must hold no null."""
    if pa.types.is_boolean(array.type):
        return to_numpy(array.cast(pa.uint8())).view(np.bool_)
    return np.from_dlpack(array)


def from_numpy(array: NDArray[Any]) -> pa.Array:
    if array.dtype == np.bool_:
        bits = np.packbits(array, bitorder="little")
        return pa.Array.from_buffers(pa.bool_(), len(array), [None, pa.py_buffer(bits)])
    buffer = pa.py_buffer(np.ascontiguousarray(array))
    return pa.Array.from_buffers(pa.from_numpy_dtype(array.dtype), len(array), [None, buffer])


def from_strings(strings: Sequence[str]) -> pa.Array:
    encoded = [text.encode(errors="replace") for text in strings]
    offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int64)
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded))]
    return pa.Array.from_buffers(TEXT, len(encoded), buffers)


def text_scalar(text: str) -> pa.Scalar:
    return from_strings([text])[0]


def byte_offsets(texts: pa.Array) -> NDArray[np.int64]:
    """Where each text starts in the array's bytes, and where the last one ends."""
    return np.frombuffer(texts.buffers()[1], np.int64, len(texts) + 1, 8 * texts.offset)


def raw_bytes(texts: pa.Array) -> NDArray[np.uint8]:
    return np.frombuffer(texts.buffers()[2] or b"", np.uint8)
