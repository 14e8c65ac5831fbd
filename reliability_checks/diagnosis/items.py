"""The items' part of a diagnosis: those to rate again, worst first."""

from __future__ import annotations

import numpy as np

from reliability_checks.codes import Floats, Ints, Mask
from reliability_checks.diagnosis.distances import ItemDistances
from reliability_checks.diagnosis.records import DisputedItem, GivenRating, ItemDiagnosis
from reliability_checks.kinds.kind import RatingKind
from reliability_checks.ratings import Ratings

LISTED_ITEMS = 10
_LISTED_RATINGS = 20
_SPLIT_LABELS = 4 / 9
"""The disagreement of a large panel that is split two to one."""


def diagnose_items(shared: Ratings, distances: ItemDistances, among: Mask | None) -> ItemDiagnosis:
    disagreement, disputed = _only(among, *_disputes(shared, distances))
    worst = _worst_first(disagreement, disputed, LISTED_ITEMS)
    return ItemDiagnosis(
        round(shared.frequency[disputed].sum()),
        tuple(_item(shared, *each) for each in zip(*worst, strict=True)),
    )


def disputed_codes(
    ratings: Ratings,
    kind: RatingKind,
    *,
    ignore_offsets: bool = False,
    most: int | None = None,
    among: Mask | None = None,
) -> tuple[Ints, Floats]:
    """The codes of the items to rate again, worst first, and the disagreement of each.

    An item is disputed when its labels are split about two to one or worse, when its scores are
    half as far apart as those of different items, or when it has twice the average disagreement.
    An item with many regions nearly always has some at odds, so there the average is the bar.
    `among` marks, of the items rated twice, those that may be listed.
    """
    if ratings.sizes.max(initial=0) < 2:
        return ratings.item[:0], np.zeros(0)
    shared = ratings.shared()
    if kind.are_placed:
        from reliability_checks.diagnosis.regions.disputes import amounts_at_odds

        share, amount = amounts_at_odds(shared, kind.overlap(shared))
        disputed = _far_from_agreed(shared, share, min(_SPLIT_LABELS, share.mean()))
        found = amount[disputed], disputed
    else:
        found = _disputes(shared, ItemDistances.of(shared, kind, ignore_offsets=ignore_offsets))
    items, disagreement = _worst_first(*_only(among, *found), most)
    return np.flatnonzero(ratings.sizes >= 2)[items], disagreement


def _disputes(shared: Ratings, distances: ItemDistances) -> tuple[Floats, Ints]:
    """The `DisputedItem.disagreement` of the disputed items, and their codes."""
    within, split, power = distances.within_items(shared), _SPLIT_LABELS, 1
    if distances.scores:
        within /= distances.by_chance(shared) or 1
        split, power = 0.5, distances.power
    disputed = _far_from_agreed(shared, within, split)
    return within[disputed] ** (1 / power), disputed


def _only(among: Mask | None, disagreement: Floats, items: Ints) -> tuple[Floats, Ints]:
    kept = slice(None) if among is None else among[items]
    return disagreement[kept], items[kept]


def _far_from_agreed(shared: Ratings, within: Floats, split: float) -> Ints:
    mean = shared.frequency @ within / shared.frequency.sum()
    return np.flatnonzero(within >= max(min(split, 2 * mean) - 1e-12, 1e-12))


def _worst_first(disagreement: Floats, items: Ints, most: int | None) -> tuple[Ints, Floats]:
    if most and len(items) > most:
        among_worst = disagreement >= np.partition(disagreement, -most)[-most]
        items, disagreement = items[among_worst], disagreement[among_worst]
    order = np.argsort(-disagreement, kind="stable")[:most]
    return items[order], disagreement[order]


def _item(ratings: Ratings, item: np.integer, disagreement: float) -> DisputedItem:
    start, size = int(ratings.starts[item]), int(ratings.sizes[item])
    rows = np.arange(start, start + min(ratings.lengths[item], _LISTED_RATINGS))
    if ratings.times is not None:
        rows = rows.repeat(np.minimum(ratings.times[rows], _LISTED_RATINGS))[:_LISTED_RATINGS]
    labels = map(ratings.scale.labels.lookup, ratings.value[rows].tolist())
    if ratings.rater is None:
        given = tuple(GivenRating(None, label) for label in labels)
    else:
        by_rater = sorted(zip(ratings.rater[rows].tolist(), labels, strict=True))
        given = tuple(GivenRating(ratings.rater_names[rater], label) for rater, label in by_rater)
    return DisputedItem(
        item=ratings.item_names[item],
        disagreement=float(disagreement),
        ratings=given,
        ratings_left_out=size - len(given),
        frequency=round(ratings.frequency[item]),
    )
