"""Item ids that differ only in how they were saved. Their ratings would never be compared."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reliability_checks.arrays import byte_offsets, from_numpy
from reliability_checks.cleaning.groups import Group
from reliability_checks.cleaning.id_matching import differ_in_folder_or_extension, loosened
from reliability_checks.codes import Ints, run_starts, stable_order
from reliability_checks.findings import Finding
from reliability_checks.guards.guard import Context, Doubt
from reliability_checks.ratings import Ratings
from reliability_checks.sources.distinct import distinct_texts
from reliability_checks.sources.loose_ids import EXTENSION, FOLDER

_ALL_COMPARED = 20_000
_SAMPLED = 3000
_SAME_RATER = 0.1


def unmatched_ids(group: Group, context: Context) -> Iterator[Doubt]:
    if group.near_miss:
        found, as_matched = group.near_miss
        yield Doubt("unmatched_ids", found, Finding.of("spell_joined_ids_alike"), as_matched)
    ratings = group.ratings
    if ratings.item_names.texts is None or ratings.sizes.min(initial=2) >= max(ratings.n_raters, 2):
        return
    if not group.ids_may_be_alike():
        return
    if ratings.n_items > _ALL_COMPARED and not _are_spelled_unevenly(ratings):
        return
    ids = _ids(ratings, np.arange(ratings.n_items))
    target = _matches(ratings, ids)
    if (moved := np.flatnonzero(target != np.arange(len(target)))).size:
        example = [ratings.item_names[code] for code in (target[moved[0]], moved[0])]
        yield Doubt(
            "unmatched_ids",
            Finding.of("ids_nearly_match", count=len(moved), example=example),
            Finding.of("spell_ids_alike"),
            partial(_matched, ratings, target),
        )


def _ids(ratings: Ratings, codes: Ints) -> pa.Array:
    names = ratings.item_names
    return names.texts.take(from_numpy(names.origins()[codes]))


def _are_spelled_unevenly(ratings: Ratings) -> bool:
    """Whether a sample of many ids shows two styles, such as with an extension and without."""
    if ratings.sizes.min() > 1:
        return False
    ids = _ids(ratings, np.random.default_rng(0).integers(ratings.n_items, size=_SAMPLED))
    bare = loosened(ids)
    # Zeros that pad ids to one width are one style, though they run out as the numbers grow.
    is_padded = not np.diff(byte_offsets(ids), n=2).any()
    styles = [pc.equal(ids, pc.utf8_lower(ids)), pc.equal(ids, pc.utf8_upper(ids))]
    styles += [] if is_padded else [pc.equal(pc.utf8_lower(ids), bare)]
    styles += [pc.match_substring_regex(ids, pattern) for pattern in (FOLDER, EXTENSION)]
    return any(0 < style.true_count < _SAMPLED for style in styles)


def _matches(ratings: Ratings, ids: pa.Array) -> Ints:
    """For each item, the first one that has the same id but for its spelling."""
    key, distinct = distinct_texts([loosened(ids)])
    own = np.arange(len(key))
    if len(distinct) == len(key):
        return own
    order = stable_order(key)
    starts = run_starts(key[order])
    is_one = np.diff(starts, append=len(key)) > 1
    is_one &= ~differ_in_folder_or_extension(ids.take(from_numpy(order)), starts)
    if ratings.rater is not None:
        pairs, times = np.unique(
            key[ratings.item].astype(np.int64) * ratings.n_raters + ratings.rater,
            return_counts=True,
        )
        rated_twice = np.zeros(len(distinct), dtype=np.bool_)
        rated_twice[pairs[times > 1] // ratings.n_raters] = True
        # A rater who rates both spellings takes them for two items.
        if (rated_twice & is_one).sum() > _SAME_RATER * is_one.sum():
            return own
        is_one &= ~rated_twice
    return np.where(is_one[key], order[starts][key], own)


def _matched(ratings: Ratings, target: Ints) -> Ratings:
    gold = None
    if ratings.gold is not None:
        gold = ratings.gold.copy()
        np.maximum.at(gold, target, ratings.gold)
    return Ratings.build(
        target[ratings.item],
        ratings.rater,
        ratings.value,
        ratings.scale,
        item_names=ratings.item_names,
        rater_names=ratings.rater_names,
        frequency=ratings.frequency,
        covariates=ratings.covariates,
        gold=gold,
        times=ratings.times,
    )
