"""Numbering distinct texts. With millions of item ids, this is most of the cost of reading."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reliability_checks.arrays import TEXT, byte_offsets, from_numpy, raw_bytes, to_numpy
from reliability_checks.codes import Ints, run_starts

_SORT_TEST_FROM = 50_000
_BUCKETS_FROM = 300_000
_SAMPLE = 50_000
_BUCKETS = 64
_SLICE = 1 << 18


def distinct_texts(chunks: Sequence[pa.Array]) -> tuple[Ints, pa.Array]:
    """A code for each text or double, in order of first appearance, and the value of each code."""
    size = sum(len(chunk) for chunk in chunks if chunk.type == TEXT)
    if size > _SORT_TEST_FROM and (numbered := _numbered_if_sorted(chunks)):
        return numbered
    if size > _BUCKETS_FROM and _seldom_repeat(chunks):
        return _numbered_in_buckets([each for chunk in chunks for each in _slices(chunk)], size)
    encoded = pc.dictionary_encode(pa.chunked_array(chunks)).chunks
    if not encoded:
        return np.empty(0, dtype=np.int32), chunks[0]
    return np.concatenate([to_numpy(each.indices) for each in encoded]), encoded[-1].dictionary


def _numbered_if_sorted(chunks: Sequence[pa.Array]) -> tuple[Ints, pa.Array] | None:
    """Number sorted texts by comparing neighbours. None if they are not sorted.

    Both orders count: alphabetical, and by length first, as whole numbers sort.
    """
    as_words = as_numbers = True
    new_flags, firsts, last = [np.ones(1, dtype=np.bool_)], [chunks[0][:1]], chunks[0][:0]
    for chunk in chunks:
        texts = pa.concat_arrays([last, chunk])
        ascending = to_numpy(pc.greater_equal(texts[1:], texts[:-1]))
        growth = np.diff(byte_offsets(texts), n=2)
        as_words &= bool(ascending.all())
        as_numbers &= bool(((growth > 0) | (growth == 0) & ascending).all())
        if not (as_words or as_numbers):
            return None
        new_flags.append(is_new := to_numpy(pc.not_equal(texts[1:], texts[:-1])))
        # Nearly always, at most the first text repeats, and a view is enough.
        fresh = np.count_nonzero(is_new)
        is_tail = is_new[len(is_new) - fresh :].all()
        firsts.append(
            chunk[len(chunk) - fresh :] if is_tail else texts[1:].filter(from_numpy(is_new))
        )
        last = texts[-1:]
    codes = np.cumsum(np.concatenate(new_flags), dtype=np.int32)
    codes -= 1
    return codes, pa.concat_arrays(firsts)


def _slices(texts: pa.Array) -> Iterator[pa.Array]:
    return (texts[start : start + _SLICE] for start in range(0, len(texts), _SLICE))


def _seldom_repeat(chunks: Sequence[pa.Array]) -> bool:
    sample = pa.chunked_array(chunks)[:_SAMPLE]
    return bool(len(pc.unique(sample)) > 0.8 * len(sample))


def _numbered_in_buckets(chunks: Sequence[pa.Array], size: int) -> tuple[Ints, pa.Array]:
    """Number the texts in many small hash tables, which unlike one large one fit the CPU cache."""
    starts = np.cumsum([0, *map(len, chunks)])
    codes, is_first = np.empty(size, dtype=np.int32), np.zeros(size, dtype=np.bool_)

    def encode(bucket: int) -> tuple[Ints, Ints, Ints]:
        spans = [(texts, rows, *edges[bucket : bucket + 2]) for texts, rows, edges in bucketed]
        texts = pa.concat_arrays([texts[low:high] for texts, _, low, high in spans])
        rows = np.concatenate([rows[low:high] for _, rows, low, high in spans])
        local = to_numpy(pc.dictionary_encode(texts).indices)
        firsts = rows[run_starts(np.maximum.accumulate(local))]
        is_first[firsts] = True
        return rows, local, firsts

    def place(rows: Ints, local: Ints, firsts: Ints) -> None:
        codes[rows] = (rank.take(firsts) - 1).take(local)

    with ThreadPoolExecutor(2) as workers:
        bucketed = list(workers.map(_split_into_buckets, chunks, starts))
        encoded = list(workers.map(encode, range(_BUCKETS)))
        bucketed.clear()
        rank = np.cumsum(is_first, dtype=np.int32)
        list(workers.map(place, *zip(*encoded, strict=True)))
    kept = map(from_numpy, np.split(is_first, starts[1:-1]))
    return codes, pa.concat_arrays([c.filter(k) for c, k in zip(chunks, kept, strict=True)])


def _split_into_buckets(texts: pa.Array, start: int) -> tuple[pa.Array, Ints, Ints]:
    """Texts ordered by bucket, with the row of each and where each bucket begins."""
    offsets, content = byte_offsets(texts), raw_bytes(texts)
    first, length = offsets[:-1], np.diff(offsets)
    bucket = np.zeros(len(texts), dtype=np.uint8)
    # Hash four bytes: ids differ at their end, or in the middle if they share a suffix.
    for place in (0, length // 2, length - 2, length - 1) if len(content) else ():
        bucket *= 11
        bucket += content.take(first + np.maximum(place, 0), mode="clip")
    bucket = np.where(length > 0, bucket % _BUCKETS, 0).astype(np.uint8)
    order = np.argsort(bucket, kind="stable").astype(np.int32)
    edges = np.append(0, np.cumsum(np.bincount(bucket, minlength=_BUCKETS)))
    return texts.take(from_numpy(order)), order + np.int32(start), edges
