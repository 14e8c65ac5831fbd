"""How far apart ratings are, in a form that needs only sums over each item."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from statistics import NormalDist

import numpy as np

from reliability_checks.grouped import Cells, run_sums, tally
from reliability_checks.kinds.distances import Distance, Nominal
from reliability_checks.kinds.kind import RatingKind
from reliability_checks.kinds.pairwise_distances import SetOverlap
from reliability_checks.ratings import Floats, Ints, Mask, Ratings
from reliability_checks.stats import catalog
from reliability_checks.stats.batches import Batch, Batches, add_up, ratio, sample

_SCALE_SAMPLE = 200_000
_CENTRING_WORK = 4_000_000


@dataclass(frozen=True, eq=False)
class LabelMetric:
    """Labels and label sets, at most 1 apart."""

    distance: Distance

    def to_trusted(self, batch: Batch, trusted: Floats) -> Floats:
        """Each rating's summed distance to the trusted ratings of its item."""
        cells, cell = Cells.of(batch.item, batch.value, len(batch.sizes), self.distance.size)
        return self.distance.grouped(cells, tally(cell, trusted, len(cells.label)))[cell]

    def within_items(self, ratings: Ratings) -> Floats:
        return self.distance.within_items(ratings)


@dataclass(frozen=True, eq=False)
class ScoreMetric:
    """Squared differences of scores that are scaled to a spread of about 1."""

    position: Callable[[Ints], Floats]
    centre: float
    spread: float
    offsets: Floats | None = None
    """Taken off each rater's scaled scores, when differences in level cost nothing."""

    def scores(self, batch: Batch) -> Floats:
        scores = self.position(batch.value) - self.centre
        scores /= self.spread
        if self.offsets is not None:
            scores -= self.offsets[batch.rater]
        return scores

    def to_trusted(self, batch: Batch, trusted: Floats) -> Floats:
        """Each rating's summed distance to the trusted ratings of its item."""
        scores, count = self.scores(batch), batch.total(trusted)
        scores -= batch.total(scores * trusted) / np.maximum(count, 1)
        scores *= scores
        return count * scores + batch.total(scores * trusted)

    def within_items(self, ratings: Ratings) -> Floats:
        """Each item's mean distance between two of its ratings; zero if it has only one."""
        means = np.zeros(ratings.n_items)
        for batch in Batches(ratings):
            scores, sizes = self.scores(batch), batch.sizes
            scores -= scores[batch.starts].repeat(sizes)
            squares = run_sums(scores**2, sizes) - run_sums(scores, sizes) ** 2 / sizes
            means[batch.items] = 2 * squares / (sizes - 1)
        return means


Metric = LabelMetric | ScoreMetric


def metric_for(ratings: Ratings, kind: RatingKind, *, ignore_offsets: bool) -> Metric:
    """The nearest metric to the statistic's own. Ratio scores are compared by their logarithms."""
    level = kind.metric
    if ratings.scale.sets is not None and level != "nominal":
        return LabelMetric(SetOverlap(ratings.scale.sets, masi=level == "masi"))
    if not kind.is_ordered or ratings.scale.scores is None:
        return LabelMetric(Nominal(len(ratings.scale)))
    metric = scaled(ratings, _positions(ratings, ratings.scale.scores, level))
    return _centred(ratings, metric) if ignore_offsets and ratings.n_raters else metric


def _positions(ratings: Ratings, scores: Floats, level: catalog.Metric) -> Callable[[Ints], Floats]:
    if level == "ordinal":
        uses = label_uses(Batches(ratings))
        order = np.argsort(scores, kind="stable")
        ranks = -uses / 2
        ranks[order] += np.cumsum(uses[order])
        return ranks.take
    if level == "ratio":
        # Zero has no logarithm: it counts as a tenth of the smallest amount.
        floor = scores.min(where=scores > 0, initial=scores.max() or 1) / 10
        return lambda value: np.log(np.maximum(scores[value], floor))
    return scores.take


def scaled(ratings: Ratings, position: Callable[[Ints], Floats]) -> ScoreMetric:
    """Centre and scale by a sample of the scores, so that sums of squares keep their digits."""
    return ScoreMetric(position, *_centre_and_spread(ratings, lambda batch: position(batch.value)))


def _centre_and_spread(ratings: Ratings, of: Callable[[Batch], Floats]) -> tuple[float, float]:
    batches = list(sample(ratings, _SCALE_SAMPLE))
    scores = np.concatenate([of(batch) for batch in batches])
    weight = np.concatenate([batch.weight for batch in batches])
    weight /= weight.sum()
    size = float(np.abs(scores).max()) or 1.0
    centre = float(weight @ scores)
    spread = float(np.sqrt(weight @ (scores / size - centre / size) ** 2))
    return centre, size * spread if spread > 1e-14 else size


def _centred(ratings: Ratings, metric: ScoreMetric) -> ScoreMetric:
    """Fit the raters' levels by repeated averaging, which ends at once on a complete design."""
    batches = Batches(ratings)
    offsets = np.zeros(ratings.n_raters)
    metric = replace(metric, offsets=offsets)
    for _ in range(min(max(_CENTRING_WORK // batches.rows, 2), 20)):
        totals = np.zeros((2, ratings.n_raters))
        for batch in batches:
            scores = metric.scores(batch)
            scores -= (run_sums(scores, batch.sizes) / batch.sizes).repeat(batch.sizes)
            add_up(totals, batch.rater, batch.weight * scores, batch.weight)
        step = ratio(*totals)
        offsets += step
        if batches.rows == ratings.n_items * ratings.n_raters or np.abs(step).max() < 0.01:
            break
    # The offsets were part of the spread that the scores were scaled by.
    spread = max(_centre_and_spread(ratings, metric.scores)[1], 1e-3)
    return replace(metric, spread=metric.spread * spread, offsets=offsets / spread)


def label_uses(batches: Batches, trusted: Mask | None = None) -> Floats:
    """How often each value was given, by everyone or by the trusted raters."""
    uses = np.zeros(len(batches.ratings.scale))
    for batch in batches:
        weight = batch.weight if trusted is None else batch.weight * trusted[batch.rater]
        np.add.at(uses, batch.value, weight)
    return uses


def critical_value(tests: int, sizes: Floats, *, risk: float = 0.01) -> Floats:
    """Student's one-sided point for each sample size, so that `risk` covers all the tests."""
    normal = -NormalDist().inv_cdf(risk / max(tests, 1))
    point: Floats = normal * (1 + (normal**2 + 1) / (4 * np.maximum(sizes - 1, 1)))
    return point
