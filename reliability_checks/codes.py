"""The types of arrays, and routines for codes: small whole numbers that stand for names."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Ints = NDArray[np.signedinteger[Any]]
Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]
_NEIGHBOURS = 64


def is_ascending(codes: NDArray[Any], *, strictly: bool = False) -> bool:
    compare = np.greater if strictly else np.greater_equal
    return bool(compare(codes[1:], codes[:-1]).all())


def run_starts(codes: NDArray[Any]) -> Ints:
    """The positions at which a run of equal codes begins."""
    begins = np.empty(len(codes), dtype=np.bool_)
    begins[:1] = True
    np.not_equal(codes[1:], codes[:-1], out=begins[1:])
    return begins.nonzero()[0]


def run_lengths(starts: Ints, end: int) -> Ints:
    """The lengths of consecutive runs. On few, `np.diff` with `append` takes five times as long."""
    lengths = np.empty_like(starts)
    lengths[:-1], lengths[-1:] = starts[1:], end
    lengths -= starts
    return lengths


def each_once(*parts: ArrayLike) -> Ints:
    """The codes in any of these, ascending. `np.unique` hashes, which is far slower on millions."""
    codes: Ints = np.concatenate(parts)
    codes.sort()
    return codes[run_starts(codes)]


def each_once_but(codes: Ints, unwanted: Ints) -> Ints:
    codes, unwanted = each_once(codes), each_once(unwanted)
    return codes[np.isin(codes, unwanted, assume_unique=True, invert=True)]


def stable_order(codes: Ints) -> Ints:
    """A stable argsort of non-negative codes. Sorting code and position as one word is faster."""
    shift = len(codes).bit_length()
    if int(codes.max(initial=0)).bit_length() + shift > 63:
        return np.argsort(codes, kind="stable")
    packed = codes.astype(np.int64)
    packed <<= shift
    packed |= np.arange(len(codes))
    # Merging runs is several times as fast where codes are only out of order among neighbours.
    packed.sort(kind="stable" if is_ascending(packed[::_NEIGHBOURS]) else None)
    packed &= (1 << shift) - 1
    return packed


def compact(codes: Ints, size: int) -> tuple[Ints, Ints]:
    """Renumber codes below `size` without gaps. Returns them, and the old code of each new one."""
    if size > 8 * len(codes) + 1024:
        used, renumbered = np.unique(codes, return_inverse=True)
        return renumbered, used
    seen = np.zeros(size, dtype=np.bool_)
    # Nearly always a small sample shows that every code is in use.
    seen[codes[: 64 * size]] = True
    if len(codes) > 64 * size and not seen.all():
        seen[codes] = True
    if len(used := seen.nonzero()[0]) == size:
        return codes, used
    return (seen.cumsum(dtype=np.int32) - 1)[codes], used
