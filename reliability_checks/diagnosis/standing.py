"""Each rater's standing against the trusted raters of the same items, from one pass of sums."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from reliability_checks.diagnosis.metric import LabelMetric, Metric, ScoreMetric, label_uses
from reliability_checks.ratings import Floats, Mask
from reliability_checks.stats.batches import Batch, Batches, add_up, ratio


@dataclass(frozen=True, eq=False)
class Moments:
    """For each rater, their scores beside the mean score of their peers."""

    mean: Floats
    variance: Floats
    peer_variance: Floats
    offset: Floats
    offset_variance: Floats

    @property
    def correlation(self) -> Floats:
        covariance = (self.variance + self.peer_variance - self.offset_variance) / 2
        return ratio(covariance, np.sqrt(self.variance * self.peer_variance))


@dataclass(frozen=True, eq=False)
class Standing:
    """Arrays by rater. A rater's peers are the other trusted raters of an item."""

    compared: Floats
    """The ratings that had a peer."""
    observed: Floats
    """The mean distance to the peers."""
    chance: Floats
    """What that would be if the rater's ratings were dealt to items at random."""
    among_peers: Floats
    """The mean distance between the peers, which allows for how hard the items were."""
    error: Floats
    """The standard error of `excess`."""
    pooled_chance: float
    """The mean distance between two trusted ratings of any items."""
    moments: Moments | None

    @property
    def excess(self) -> Floats:
        return self.observed - self.among_peers

    @property
    def skill(self) -> Floats:
        """How much nearer to the peers than chance the rater is."""
        return self.chance - self.observed

    @property
    def peer_skill(self) -> Floats:
        return np.maximum(self.pooled_chance - self.among_peers, 0)


def standing_of(batches: Batches, metric: Metric, trusted: Mask) -> Standing:
    totals = np.zeros((6, len(trusted)))
    for batch in batches:
        add_up(totals, batch.rater, *_distances(batch, metric, trusted))
    compared, observed, excess, squares, lone, lone_observed = totals
    pool = compared * trusted
    share = pool / max(pool.sum(), 1)
    # One peer gives no pair to compare with, so the mean over all trusted pairs stands in.
    usual = float(share @ ratio(observed, compared))
    excess = ratio(excess - usual * lone, compared)
    squares = ratio(squares - 2 * usual * lone_observed + usual**2 * lone, compared)
    variance = np.maximum(squares - excess**2, 0)
    # A few ratings can be alike by luck, so nobody counts as steadier than the pool.
    pooled = float(share @ variance)
    error = ratio(np.maximum(variance, pooled), compared)
    error += ratio(lone, compared) ** 2 * pooled * 2 / max(pool.sum(), 1)
    moments = None
    if isinstance(metric, LabelMetric):
        chance = ratio(_label_chance(batches, metric, trusted), compared)
    else:
        _, moments = moments_of(batches, metric, trusted)
        own = moments.variance + (moments.mean - share @ moments.mean) ** 2
        chance = own + share @ own
    observed = ratio(observed, compared)
    among_peers, pooled_chance = observed - excess, float(share @ chance)
    return Standing(compared, observed, chance, among_peers, np.sqrt(error), pooled_chance, moments)


def _peers(batch: Batch, trusted: Mask) -> tuple[Floats, Floats, Floats]:
    """By rating: whether it is trusted, its number of peers, and its weight if it has any."""
    own = trusted[batch.rater].astype(np.float64)
    peers = batch.total(own) - own
    return own, peers, batch.weight * (peers > 0)


def _distances(batch: Batch, metric: Metric, trusted: Mask) -> tuple[Floats, ...]:
    own, peers, weight = _peers(batch, trusted)
    summed = metric.to_trusted(batch, own)
    observed = summed / np.maximum(peers, 1)
    summed *= own
    excess = observed - (batch.total(summed) - 2 * summed) / np.maximum(peers * (peers - 1), 1)
    lone = weight * (peers == 1)
    weighted = weight * excess
    return weight, weight * observed, weighted, weighted * excess, lone, lone * observed


def _label_chance(batches: Batches, metric: LabelMetric, trusted: Mask) -> Floats:
    uses = label_uses(batches, trusted)
    to_pool = metric.distance.pooled(uses / max(uses.sum(), 1))
    total = np.zeros(len(trusted))
    for batch in batches:
        weight = batch.weight if trusted.all() else _peers(batch, trusted)[2]
        np.add.at(total, batch.rater, weight * to_pool[batch.value])
    return total


def moments_of(batches: Batches, metric: ScoreMetric, trusted: Mask) -> tuple[Floats, Moments]:
    """The ratings of each rater that had a peer, and their moments."""
    totals = np.zeros((6, len(trusted)))
    for batch in batches:
        own, peers, weight = _peers(batch, trusted)
        scores = metric.scores(batch)
        own *= scores
        theirs = (batch.total(own) - own) / np.maximum(peers, 1)
        gap = scores - theirs
        columns = (scores, scores**2, theirs**2, gap, gap**2)
        add_up(totals, batch.rater, weight, *(weight * column for column in columns))
    mean, squares, peer_squares, offset, gap_squares = (ratio(t, totals[0]) for t in totals[1:])
    return totals[0], Moments(
        mean,
        np.maximum(squares - mean**2, 0),
        np.maximum(peer_squares - (mean - offset) ** 2, 0),
        offset,
        np.maximum(gap_squares - offset**2, 0),
    )
