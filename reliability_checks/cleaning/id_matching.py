"""Finding one list's item ids in another: as they are written, or but for their spelling."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reliability_checks.arrays import (
    blanks,
    from_numpy,
    raw_bytes,
    text_scalar,
    to_numpy,
)
from reliability_checks.codes import Ints, Mask, compact
from reliability_checks.ratings import Names
from reliability_checks.sources.column import Column
from reliability_checks.sources.distinct import distinct_texts
from reliability_checks.sources.loose_ids import EXTENSION, FOLDER, RESPELLINGS

ABSENT = -1
_FITS_THE_CACHE = 100_000
_NEEDS_ONE_OF = (b"/\\", b".", b".", b"0")
"""For each of the `RESPELLINGS`, the characters without which it changes nothing."""


def located(ids: Column, known: pa.Array) -> tuple[Column, Ints]:
    """The ids with distinct values, and each value's place among the `known` ones, or ABSENT."""
    if known.equals(ids.values):
        return ids, np.arange(len(known), dtype=np.int32)
    if len(ids.values) > _FITS_THE_CACHE:
        # One pass finds both the repeats and the matches.
        code, values = distinct_texts([known, ids.values])
        own, used = compact(code[len(known) :], len(values))
        values = values if len(used) == len(values) else values.take(from_numpy(used))
        return Column(own[ids.codes], values), np.where(used < len(known), used, ABSENT)
    ids = ids.distinct()
    places, found = np.full(len(ids.values), ABSENT), pc.index_in(known, value_set=ids.values)
    places[to_numpy(found.drop_null())] = np.flatnonzero(to_numpy(found.is_valid()))
    return ids, places


def loosened(ids: pa.Array, steps: int = len(RESPELLINGS)) -> pa.Array:
    """The ids in their barest spelling, or after the first `steps` towards it."""
    ids = pc.utf8_lower(ids)
    for (pattern, replacement), needed in zip(RESPELLINGS[:steps], _NEEDS_ONE_OF, strict=False):
        if any((raw_bytes(ids) == character).any() for character in needed):
            ids = pc.replace_substring_regex(ids, pattern, replacement)
    return ids


def are_any_alike(names: Names) -> bool:
    """Whether two of these items' ids may be one id but for its spelling."""
    _, used = compact(names.origins(), len(names.texts))
    _, distinct = distinct_texts([loosened(names.texts.take(from_numpy(used)))])
    return len(distinct) < len(used)


def differ_in_folder_or_extension(ids: pa.Array, starts: Ints) -> Mask:
    """For each run of ids, whether two of them have such a part, and not the same one.

    `cats/1.jpg` is not `dogs/1.jpg`, nor is `12.a` the same as `12.b`.
    """
    differ = np.zeros(len(starts), dtype=np.bool_)
    for pattern in (FOLDER, EXTENSION):
        whole = f"(?s)^.*?({pattern}).*$|^.*$"
        parts = pc.replace_substring_regex(pc.utf8_lower(ids), whole, r"\1")
        code, _ = distinct_texts([parts])
        has_part = ~blanks(parts)
        highest = np.maximum.reduceat(np.where(has_part, code, -1), starts)
        differ |= highest > np.minimum.reduceat(np.where(has_part, code, len(code)), starts)
    return differ


def near_matches(known: pa.Array, ids: pa.Array) -> tuple[Ints, Ints]:
    """Places in `known` and in `ids` of the pairs that are one id but for its spelling."""
    # Dropping every zero is far quicker than finding the leading ones, and rules out most ids.
    rough = [pc.replace_substring(loosened(each, -1), "0", "") for each in (known, ids)]
    own = np.flatnonzero(to_numpy(pc.is_in(rough[0], value_set=rough[1])))
    bare = loosened(known.take(from_numpy(own)))
    found = pc.index_in(bare, value_set=loosened(ids))
    is_found = to_numpy(found.is_valid()) & to_numpy(pc.not_equal(bare, text_scalar("")))
    own, other = own[is_found], to_numpy(found.filter(from_numpy(is_found)))
    if not len(own):
        return own, other
    both = pa.concat_arrays([known.take(from_numpy(own)), ids.take(from_numpy(other))])
    side_by_side = from_numpy(np.arange(len(both)).reshape(2, -1).T.ravel())
    is_one = ~differ_in_folder_or_extension(both.take(side_by_side), np.arange(0, len(both), 2))
    return own[is_one], other[is_one]
