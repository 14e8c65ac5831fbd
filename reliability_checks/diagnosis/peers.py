"""Compare each rater with their peers: the other trusted raters of the same items."""

from __future__ import annotations

from collections.abc import Callable
from statistics import NormalDist

import numpy as np

from reliability_checks.codes import Floats, Mask
from reliability_checks.diagnosis.distances import (
    ItemDistances,
    StandardScores,
    mean_distance_to,
    value_uses,
)
from reliability_checks.frozen import Frozen
from reliability_checks.kinds.distances import Distance
from reliability_checks.stats.item_blocks import ItemBlock, ItemBlocks, add_up, ratio


class ScoreMoments(Frozen, eq=False):
    """By rater: their standard scores beside the mean of their peers' scores."""

    compared: Floats
    mean: Floats
    variance: Floats
    peer_variance: Floats
    offset: Floats
    """The mean of the rater's score minus the peers'."""
    offset_variance: Floats

    @property
    def correlation(self) -> Floats:
        covariance = (self.variance + self.peer_variance - self.offset_variance) / 2
        return ratio(covariance, np.sqrt(self.variance * self.peer_variance))


class PeerComparison(Frozen, eq=False):
    """Mean distances, by rater."""

    compared: Floats
    """How many of the rater's ratings had a peer."""
    observed: Floats
    """From the rater to the peers."""
    chance: Floats
    """What `observed` would be if the rater's ratings were shuffled among the items."""
    among_peers: Floats
    """Between the peers, which allows for how hard the rater's items were."""
    error: Floats
    """The standard error of `excess`."""
    pooled_chance: float
    """Between two trusted ratings of any items."""
    moments: ScoreMoments | None
    """For ordered ratings."""
    squared_excess: Floats
    """For ordered ratings: `excess` in squared standard scores, to set beside a squared offset."""

    @property
    def excess(self) -> Floats:
        """How much further the rater is from the peers than they are from each other."""
        return self.observed - self.among_peers

    @property
    def skill(self) -> Floats:
        """How much nearer to the peers the rater is than chance would be."""
        return self.chance - self.observed

    @property
    def peer_skill(self) -> Floats:
        return np.maximum(self.pooled_chance - self.among_peers, 0)


def compare_with_peers(
    blocks: ItemBlocks, distances: ItemDistances, trusted: Mask
) -> PeerComparison:
    compared, observed, excess, error = _mean_distances(blocks, distances.to_trusted, trusted)
    pool_share = compared * trusted / max(float(compared @ trusted), 1)
    scores, squared_excess = distances.scores, excess
    moments = score_moments(blocks, scores, trusted) if scores else None
    if moments and distances.squared:
        to_pool_mean = moments.variance + (moments.mean - pool_share @ moments.mean) ** 2
        chance = to_pool_mean + pool_share @ to_pool_mean
    else:
        chance = ratio(_summed_chance(blocks, distances.distance, trusted), compared)
        if scores:
            _, _, squared_excess, _ = _mean_distances(blocks, scores.squares_to_trusted, trusted)
    return PeerComparison(
        compared=compared,
        observed=observed,
        chance=chance,
        among_peers=observed - excess,
        error=error,
        pooled_chance=float(pool_share @ chance),
        moments=moments,
        squared_excess=squared_excess,
    )


def score_moments(blocks: ItemBlocks, standard: StandardScores, trusted: Mask) -> ScoreMoments:
    totals = np.zeros((6, len(trusted)))
    for block in blocks:
        is_trusted, peers, weight = _peer_counts(block, trusted)
        scores = standard.in_block(block)
        own = is_trusted * scores
        theirs = (block.total(own) - own) / np.maximum(peers, 1)
        gap = scores - theirs
        columns = (scores, scores**2, theirs**2, gap, gap**2)
        add_up(totals, block.rater, weight, *(weight * column for column in columns))
    mean, squares, peer_squares, offset, gap_squares = (ratio(t, totals[0]) for t in totals[1:])
    return ScoreMoments(
        compared=totals[0],
        mean=mean,
        variance=np.maximum(squares - mean**2, 0),
        peer_variance=np.maximum(peer_squares - (mean - offset) ** 2, 0),
        offset=offset,
        offset_variance=np.maximum(gap_squares - offset**2, 0),
    )


def critical_value(tests: int, sizes: Floats, *, risk: float = 0.01) -> Floats:
    """Student's one-sided critical value for each sample size, with Bonferroni's correction."""
    normal = -NormalDist().inv_cdf(risk / max(tests, 1))
    # The first term of the Cornish-Fisher expansion, which saves importing scipy.stats.
    point: Floats = normal * (1 + (normal**2 + 1) / (4 * np.maximum(sizes - 1, 1)))
    return point


def _mean_distances(
    blocks: ItemBlocks, to_trusted: Callable[[ItemBlock, Floats], Floats], trusted: Mask
) -> tuple[Floats, Floats, Floats, Floats]:
    """The `compared`, `observed`, `excess` and `error` of a `PeerComparison`."""
    totals = np.zeros((6, len(trusted)))
    for block in blocks:
        is_trusted, peers, weight = _peer_counts(block, trusted)
        summed = to_trusted(block, is_trusted)
        observed = summed / np.maximum(peers, 1)
        summed *= is_trusted
        excess = observed - (block.total(summed) - 2 * summed) / np.maximum(peers * (peers - 1), 1)
        one_peer, weighted = weight * (peers == 1), weight * excess
        columns = (weight * observed, weighted, weighted * excess, one_peer, one_peer * observed)
        add_up(totals, block.rater, weight, *columns)
    compared, observed, excess, squares, one_peer, one_peer_observed = totals
    pool = compared * trusted
    pool_share = pool / max(pool.sum(), 1)
    # A single peer has no distance to other peers, so the mean of all trusted pairs stands in.
    usual = float(pool_share @ ratio(observed, compared))
    excess = ratio(excess - usual * one_peer, compared)
    squares = ratio(squares - 2 * usual * one_peer_observed + usual**2 * one_peer, compared)
    variance = np.maximum(squares - excess**2, 0)
    # The variance of a few ratings can be small by luck, so the pooled one is its floor.
    pooled = float(pool_share @ variance)
    error = ratio(np.maximum(variance, pooled), compared)
    error += ratio(one_peer, compared) ** 2 * pooled * 2 / max(pool.sum(), 1)
    return compared, ratio(observed, compared), excess, np.sqrt(error)


def _peer_counts(block: ItemBlock, trusted: Mask) -> tuple[Floats, Floats, Floats]:
    """By rating: 1 if it is trusted, its number of peers, and its weight, or 0 with no peer."""
    is_trusted = trusted[block.rater].astype(np.float64)
    peers = block.total(is_trusted) - is_trusted
    return is_trusted, peers, block.weight * (peers > 0)


def _summed_chance(blocks: ItemBlocks, distance: Distance, trusted: Mask) -> Floats:
    """By rater, the sum of their ratings' mean distances to the trusted ratings of all items."""
    to_pool = mean_distance_to(value_uses(blocks, trusted), distance)
    total = np.zeros(len(trusted))
    for block in blocks:
        weight = block.weight if trusted.all() else _peer_counts(block, trusted)[2]
        np.add.at(total, block.rater, weight * to_pool[block.value])
    return total
