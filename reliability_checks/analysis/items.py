"""The items' part of a diagnosis: those to rate again, worst first."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np

from reliability_checks.analysis.findings import DisputedItem, GivenRating, ItemFindings
from reliability_checks.analysis.metric import Metric, ScoreMetric, metric_for
from reliability_checks.ratings import Floats, Ints, Mask, Ratings
from reliability_checks.stats.catalog import Level

LISTED_ITEMS = 10
_LISTED_RATINGS = 20
_SPLIT_LABELS = 4 / 9
"""The disagreement of a large panel that is split two to one."""
_SPLIT_SCORES = 1.0
"""Half of the mean squared difference between any two scaled scores."""


def item_findings(ratings: Ratings, metric: Metric) -> ItemFindings:
    within, disputed = _disputes(ratings, metric)
    count = int(np.count_nonzero(disputed))
    to_redo = round(ratings.frequency.sum(where=disputed))
    if count > LISTED_ITEMS:
        values = within[disputed]
        values.partition(count - LISTED_ITEMS)
        disputed = within >= values[count - LISTED_ITEMS]
    worst = _worst_first(within, disputed)[:LISTED_ITEMS]
    return ItemFindings(
        to_redo, tuple(_item(ratings, metric, within, item, _LISTED_RATINGS) for item in worst)
    )


def disputed_items(
    ratings: Ratings, *, level: Level, ignore_offsets: bool = False
) -> Iterator[DisputedItem]:
    """Every item to rate again, worst first, with all its ratings. Each is made on demand.

    An item is disputed when its labels are split about two to one or worse, when its scores have
    half the variance of all scores, or when it has twice the disagreement of the average item.
    """
    if ratings.sizes.max(initial=0) < 2:
        return
    metric = metric_for(ratings, level, ignore_offsets=ignore_offsets)
    within, disputed = _disputes(ratings, metric)
    for item in _worst_first(within, disputed):
        yield _item(ratings, metric, within, item, None)


def _disputes(ratings: Ratings, metric: Metric) -> tuple[Floats, Mask]:
    within = metric.within_items(ratings)
    mean = ratings.frequency @ within / ratings.frequency.sum(where=ratings.sizes >= 2)
    split = _SPLIT_SCORES if isinstance(metric, ScoreMetric) else _SPLIT_LABELS
    return within, within >= max(min(split, 2 * mean) - 1e-12, 1e-12)


def _worst_first(within: Floats, disputed: Mask) -> Ints:
    items = np.flatnonzero(disputed)
    return items[np.argsort(-within[items], kind="stable")]


def _item(
    ratings: Ratings, metric: Metric, within: Floats, item: np.integer, most: int | None
) -> DisputedItem:
    start, size = int(ratings.starts[item]), int(ratings.sizes[item])
    rows = slice(start, start + min(size, most or size))
    labels = map(ratings.scale.labels.lookup, ratings.value[rows].tolist())
    if ratings.rater is None:
        given = tuple(GivenRating(None, label) for label in labels)
    else:
        by_rater = sorted(zip(ratings.rater[rows].tolist(), labels, strict=True))
        given = tuple(GivenRating(ratings.rater_names[rater], label) for rater, label in by_rater)
    distance = float(within[item])
    return DisputedItem(
        item=ratings.item_names[item],
        disagreement=math.sqrt(distance / 2) if isinstance(metric, ScoreMetric) else distance,
        ratings=given,
        ratings_left_out=size - len(given),
        frequency=round(ratings.frequency[item]),
    )
