"""Numbering distinct texts. With millions of item ids, this is most of the cost of reading."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reliability_checks.inputs.arrays import byte_offsets, from_numpy, to_numpy
from reliability_checks.ratings import Ints

_FEW = 50_000


def distinct_texts(chunks: Sequence[pa.Array]) -> tuple[Ints, pa.Array]:
    """A code for each text, counted in order of first appearance, and the text of each code."""
    if sum(map(len, chunks)) > _FEW and (numbered := _numbered_if_sorted(chunks)):
        return numbered
    encoded = pc.dictionary_encode(pa.chunked_array(chunks)).chunks
    if not encoded:
        return np.empty(0, dtype=np.int32), chunks[0]
    return np.concatenate([to_numpy(each.indices) for each in encoded]), encoded[-1].dictionary


def _numbered_if_sorted(chunks: Sequence[pa.Array]) -> tuple[Ints, pa.Array] | None:
    """When texts ascend as words do, or as numbers do, equal ones are neighbours."""
    as_words = as_numbers = True
    novelty, firsts, last = [np.ones(1, dtype=np.bool_)], [chunks[0][:1]], chunks[0][:0]
    for chunk in chunks:
        texts = pa.concat_arrays([last, chunk])
        ascending = to_numpy(pc.greater_equal(texts[1:], texts[:-1]))
        growth = np.diff(byte_offsets(texts), n=2)
        as_words &= bool(ascending.all())
        as_numbers &= bool(((growth > 0) | (growth == 0) & ascending).all())
        if not (as_words or as_numbers):
            return None
        novelty.append(is_new := to_numpy(pc.not_equal(texts[1:], texts[:-1])))
        # Nearly always, at most the first text repeats, and a view is enough.
        fresh = np.count_nonzero(is_new)
        is_tail = is_new[len(is_new) - fresh :].all()
        firsts.append(
            chunk[len(chunk) - fresh :] if is_tail else texts[1:].filter(from_numpy(is_new))
        )
        last = texts[-1:]
    codes = np.cumsum(np.concatenate(novelty), dtype=np.int32)
    codes -= 1
    return codes, pa.concat_arrays(firsts)
