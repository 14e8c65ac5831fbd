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
    texts = pa.concat_arrays(chunks) if len(chunks) > 1 else chunks[0]
    if len(texts) > _FEW and _is_sorted(texts[:_FEW]) and _is_sorted(texts):
        is_new = np.append(True, to_numpy(pc.not_equal(texts[1:], texts[:-1])))
        codes = np.cumsum(is_new, dtype=np.int32)
        codes -= 1
        return codes, texts if is_new.all() else texts.filter(from_numpy(is_new))
    encoded = pc.dictionary_encode(texts)
    return to_numpy(encoded.indices), encoded.dictionary


def _is_sorted(texts: pa.Array) -> bool:
    """Whether texts ascend as words do, or as numbers do. Then equal ones are neighbours."""
    ascending = to_numpy(pc.greater_equal(texts[1:], texts[:-1]))
    if ascending.all():
        return True
    growth = np.diff(byte_offsets(texts), n=2)
    return bool(((growth > 0) | (growth == 0) & ascending).all())
