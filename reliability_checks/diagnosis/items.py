"""The items' part of a diagnosis: those to rate again, worst first."""

from __future__ import annotations

import numpy as np

from reliability_checks.diagnosis.metric import Metric, ScoreMetric, metric_for
from reliability_checks.diagnosis.records import DisputedItem, GivenRating, ItemDiagnosis
from reliability_checks.kinds.kind import RatingKind
from reliability_checks.ratings import Floats, Ints, Mask, Ratings

LISTED_ITEMS = 10
_LISTED_RATINGS = 20
_SPLIT_LABELS = 4 / 9
"""The disagreement of a large panel that is split two to one."""
_SPLIT_SCORES = 1.0
"""Half of the mean squared difference between any two scaled scores."""


def item_findings(ratings: Ratings, metric: Metric) -> ItemDiagnosis:
    within, disputed = _disputes(ratings, metric)
    worst = _worst_first(metric, within, disputed, LISTED_ITEMS)
    return ItemDiagnosis(
        round(ratings.frequency.sum(where=disputed)),
        tuple(_item(ratings, *each) for each in zip(*worst, strict=True)),
    )


def disputed_codes(
    ratings: Ratings, kind: RatingKind, *, ignore_offsets: bool = False, most: int | None = None
) -> tuple[Ints, Floats]:
    """The codes of the items to rate again, worst first, and the disagreement of each.

    An item is disputed when its labels are split about two to one or worse, when its scores have
    half the variance of all scores, or when it has twice the disagreement of the average item.
    """
    if ratings.sizes.max(initial=0) < 2:
        return ratings.item[:0], np.zeros(0)
    metric = metric_for(ratings, kind, ignore_offsets=ignore_offsets)
    return _worst_first(metric, *_disputes(ratings, metric), most)


def _disputes(ratings: Ratings, metric: Metric) -> tuple[Floats, Mask]:
    within = metric.within_items(ratings)
    mean = ratings.frequency @ within / ratings.frequency.sum(where=ratings.sizes >= 2)
    split = _SPLIT_SCORES if isinstance(metric, ScoreMetric) else _SPLIT_LABELS
    return within, within >= max(min(split, 2 * mean) - 1e-12, 1e-12)


def _worst_first(
    metric: Metric, within: Floats, disputed: Mask, most: int | None
) -> tuple[Ints, Floats]:
    items = np.flatnonzero(disputed)
    if most and len(items) > most:
        values = within[items]
        items = items[values >= np.partition(values, -most)[-most]]
    items = items[np.argsort(-within[items], kind="stable")[:most]]
    return items, np.sqrt(within[items] / 2) if isinstance(metric, ScoreMetric) else within[items]


def _item(ratings: Ratings, item: np.integer, disagreement: float) -> DisputedItem:
    start, size = int(ratings.starts[item]), int(ratings.sizes[item])
    rows = slice(start, start + min(size, _LISTED_RATINGS))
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
