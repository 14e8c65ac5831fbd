"""The slices of a group for a check that compares replicates, or that models them all."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cache, partial

import numpy as np

from reliability_checks.cleaning.groups import Group
from reliability_checks.codes import Mask, compact, stable_order
from reliability_checks.config.models import Check
from reliability_checks.frozen import replace
from reliability_checks.gate.slices import Slice, each_pair
from reliability_checks.grouped import Cells
from reliability_checks.kinds.replicates import Replicates
from reliability_checks.ratings import Ratings
from reliability_checks.stats.estimate import Counts
from reliability_checks.text import in_name_order


def replicated_slices(group: Group, replicates: Replicates, check: Check) -> list[Slice]:
    ratings = group.ratings
    if check.per not in ("rater", "pair") or not ratings.n_items:
        whole = _slice(group.key, ratings, replicates, check)
        return [replace(whole, all_items=whole.all_items + group.unrated_items)]
    rater, names = replicates.raters(ratings)
    by_rater = np.split(stable_order(rater), np.cumsum(np.bincount(rater))[:-1])
    rows = dict(zip(names, by_rater, strict=True))

    def of_raters(key: Mapping[str, str], raters: tuple[str, ...]) -> Slice:
        own = ratings.select(np.sort(np.concatenate([rows[name] for name in raters])))
        return replace(_slice(key, own, replicates, check), raters=raters)

    if check.per == "pair":
        pairs = each_pair(group.on_first_replicates())
        return [of_raters(each.key, each.raters) if each.raters else each for each in pairs]
    return [
        of_raters({**group.key, "rater": names[code]}, (names[code],))
        for code in in_name_order(names)
    ]


def _slice(key: Mapping[str, str], ratings: Ratings, replicates: Replicates, check: Check) -> Slice:
    compared = partial(replicates.as_raters if check.is_intra_rater else replicates.first, ratings)
    counts, total = _counts(ratings, replicates, check), Counts.of(ratings)
    piece = Slice(
        key=key,
        ratings=lambda: ratings,
        size=counts.items,
        all_items=total.items,
        all_ratings=total.ratings,
        counts=counts,
        compared=compared,
    )
    if check.uses_every_replicate:
        return replace(piece, replicates=replicates)
    return replace(piece, ratings=cache(partial(replicates.as_raters, ratings, shared=True)))


def _counts(ratings: Ratings, replicates: Replicates, check: Check) -> Counts:
    """Of the items that have two raters; or, between replicates, one rater twice."""
    if not ratings.n_items:
        return Counts(0, None, 0)
    rater, names = replicates.raters(ratings)
    cells, cell = Cells.of(ratings.item, rater, ratings.n_items, len(names))
    if check.is_intra_rater:
        rows: Mask = (np.bincount(cell) > 1)[cell]
    else:
        rows = (cells.sizes > 1).repeat(ratings.sizes)
    used = np.add.reduceat(rows, ratings.starts, dtype=np.int32)
    return Counts(
        items=round(ratings.frequency.sum(where=used > 0)),
        raters=len(compact(rater[rows], len(names))[1]) or None,
        ratings=round(float(ratings.frequency @ used)),
    )
