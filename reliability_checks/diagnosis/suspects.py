"""Decide which raters lower reliability, and how.

A rater is compared with the other raters of the same items, and they with each other. To be
named, the rater must be worse by more than luck explains, given how many items they rated and how
many raters were tested, and by enough to matter. Bad raters make those who share their items look
bad, so the comparison is repeated without them until the suspects stay the same.
"""

from __future__ import annotations

import numpy as np

from reliability_checks.codes import Floats, Mask
from reliability_checks.diagnosis.distances import ItemDistances
from reliability_checks.diagnosis.label_patterns import (
    MOST_LABELS,
    MajorityLabels,
    distances_from_label,
    majority_labels,
    swapped_labels,
)
from reliability_checks.diagnosis.peers import (
    PeerComparison,
    ScoreMoments,
    compare_with_peers,
    critical_value,
)
from reliability_checks.diagnosis.records import Fault
from reliability_checks.frozen import Frozen
from reliability_checks.kinds.distances import Nominal
from reliability_checks.stats.item_blocks import ItemBlocks, ratio

FEWEST_RATINGS = 10
_CONSTANT_SHARE = 0.9
_LOST_SKILL = 0.45
"""A rater who loses this share of the peers' skill, or doubles their disagreement, matters."""
_GUESSING_SKILL = 0.35
"""A rater with less than this share of the peers' skill is close to guessing."""
_LEAST_AGREEMENT = 0.15
"""Raters whose agreement beyond chance is under this are no standard to judge by."""
_LARGE_POOL = 10
_MAD_TO_SD = 1.4826
_MOST_ROWS_FOR_ALL_ROUNDS = 2_000_000


class Screening(Frozen, eq=False):
    """One round of tests of every rater against the `trusted` ones. Arrays are by rater."""

    trusted: Mask
    comparison: PeerComparison
    judged: Mask
    """Has enough ratings to be tested."""
    disagrees: Mask
    one_label: Mask
    one_score: Mask
    swaps: dict[int, tuple[int, int]]
    majority: MajorityLabels | None

    @property
    def flagged(self) -> Mask:
        flagged = self.disagrees | self.one_label | self.one_score
        flagged[list(self.swaps)] = True
        return flagged

    def suspects(self) -> list[int]:
        """The raters who were still flagged after being set aside, most harmful first."""
        comparison = self.comparison
        constant = self.one_label | self.one_score
        harm = np.where(constant, comparison.pooled_chance, comparison.excess) * comparison.compared
        named = np.flatnonzero(self.flagged & ~self.trusted)
        return [int(rater) for rater in named[np.argsort(-harm[named], kind="stable")]]

    def fault(self, rater: int) -> Fault:
        comparison, moments = self.comparison, self.comparison.moments
        if self.one_label[rater] or self.one_score[rater]:
            return "near_constant"
        if rater in self.swaps:
            return "swapped"
        if moments is not None:
            correlation, offset = moments.correlation[rater], moments.offset[rater]
            if correlation * np.sqrt(comparison.compared[rater]) < -3:
                return "swapped"
            if offset**2 > comparison.squared_excess[rater] / 2 and correlation > 0.25:
                return "harsh" if offset < 0 else "lenient"
        skill = comparison.chance[rater] - comparison.observed[rater]
        peer_skill = comparison.pooled_chance - comparison.among_peers[rater]
        return "random" if skill < _GUESSING_SKILL * peer_skill else "erratic"


def screen_raters(blocks: ItemBlocks, distances: ItemDistances) -> Screening:
    """The last of several rounds, each of which trusts only those whom the one before cleared."""
    ratings = blocks.ratings
    has_labels = ratings.n_raters > 2 and len(ratings.scale) <= MOST_LABELS
    majority = majority_labels(blocks) if has_labels else None
    screening = _first_round(blocks, distances, majority)
    for _ in range(4 if blocks.rows <= _MOST_ROWS_FOR_ALL_ROUNDS else 1):
        # A rater who was set aside and has too few peers left is neither trusted nor named.
        trusted = ~screening.flagged & (screening.trusted | screening.judged)
        if (trusted == screening.trusted).all() or trusted.sum() < 2:
            break
        screening = _round(blocks, distances, trusted, majority)
    return screening


def _first_round(
    blocks: ItemBlocks, distances: ItemDistances, majority: MajorityLabels | None
) -> Screening:
    """Near-constant raters agree with each other, and enough of them would outvote the rest.

    So the raters who vary are trusted first, provided that they agree beyond chance. If they do
    not, they may be the ones who are guessing, at a label that really is rare.
    """
    everyone = np.ones(blocks.ratings.n_raters, dtype=np.bool_)
    varied = everyone if majority is None else majority.share < _CONSTANT_SHARE
    if 2 <= varied.sum() < len(varied):
        screening = _round(blocks, distances, varied, majority)
        comparison = screening.comparison
        weight = comparison.compared * varied
        margin = 3 / np.sqrt(max(weight.sum(), 1))
        if weight @ comparison.skill > (_LEAST_AGREEMENT + margin) * (weight @ comparison.chance):
            return screening
    return _round(blocks, distances, everyone, majority)


def _round(
    blocks: ItemBlocks, distances: ItemDistances, trusted: Mask, majority: MajorityLabels | None
) -> Screening:
    comparison = compare_with_peers(blocks, distances, trusted)
    judged = comparison.compared >= FEWEST_RATINGS
    nobody = np.zeros_like(judged)
    if len(trusted) <= 2 or not judged.any():
        return Screening(trusted, comparison, judged, nobody, nobody, nobody, {}, majority)
    critical = critical_value(int(judged.sum()), comparison.compared)
    disagrees = judged & _disagrees(comparison, distances, judged, critical)
    one_label = one_score = nobody
    swaps = {}
    if majority is not None:
        among = judged & (majority.share >= _CONSTANT_SHARE)
        # On an ordered scale, never leaving one step is a fault however near the next step is.
        distance = Nominal(distances.distance.size) if distances.scores else distances.distance
        from_label = distances_from_label(blocks, distance, majority.label, among, trusted)
        one_label = _gives_one_label(comparison, among, critical, *from_label)
    if comparison.moments is not None:
        one_score = judged & _gives_one_score(comparison.moments, judged, critical)
    else:
        among = judged & ~one_label & (comparison.excess > 1.5 * comparison.error)
        least = comparison.pooled_chance / 2
        swaps = swapped_labels(blocks, distances.distance, among, trusted, least_distance=least)
    return Screening(trusted, comparison, judged, disagrees, one_label, one_score, swaps, majority)


def _disagrees(
    comparison: PeerComparison, distances: ItemDistances, judged: Mask, critical: Floats
) -> Mask:
    """Mask of the raters whose excess disagreement is both significant and large."""
    excess, among_peers, moments = comparison.excess, comparison.among_peers, comparison.moments
    if moments is not None and judged.sum() >= _LARGE_POOL:
        # In a large pool levels always differ, so an offset within the usual range is forgiven.
        usual = 2.5 * _MAD_TO_SD * np.median(np.abs(moments.offset[judged]))
        forgiven = np.minimum(np.abs(moments.offset), usual) ** 2
        excess = excess * np.maximum(1 - ratio(forgiven, comparison.squared_excess), 0)
    large = np.minimum(among_peers, _LOST_SKILL * comparison.peer_skill)
    large = np.maximum(large, np.maximum(among_peers / 4, comparison.pooled_chance / 20))
    found: Mask = (excess > large) & (excess - critical * comparison.error > large / 4)
    if moments is not None and distances.scores and distances.scores.offsets is not None:
        # A consistency statistic hardly minds a rater who only uses a wider part of the scale.
        found &= moments.correlation < np.median(moments.correlation[judged]) - 0.02
    return found


def _gives_one_label(
    comparison: PeerComparison,
    among: Mask,
    critical: Floats,
    compared: Floats,
    own: Floats,
    theirs: Floats,
) -> Mask:
    """Of the raters `among`, those who keep to their majority label where their peers do not."""
    z_score = ratio((theirs - own) * np.sqrt(compared), np.sqrt(theirs + own))
    # A careful rater also gives a rare label less often than sloppy peers do. So the rater must
    # miss what the peers agree on, or be one of a few who ignore labels that are not rare.
    peers_agree = comparison.peer_skill > _LEAST_AGREEMENT * comparison.pooled_chance
    misses_it = peers_agree & (comparison.skill < _GUESSING_SKILL * comparison.peer_skill)
    unusual = (theirs > 0.3) & (3 * among.sum() <= (comparison.compared >= FEWEST_RATINGS).sum())
    found: Mask = among & (own < theirs / 5) & (z_score > critical) & (unusual | misses_it)
    return found


def _gives_one_score(moments: ScoreMoments, judged: Mask, critical: Floats) -> Mask:
    """Mask of the raters whose scores hardly vary, and do not follow their peers'."""
    usual = np.minimum(moments.peer_variance, np.median(moments.variance[judged]))
    # The logarithm of a ratio of two variances has a standard error of about 2 / sqrt(n).
    narrow = np.minimum(0.1, np.exp(-2 * critical / np.sqrt(np.maximum(moments.compared, 1))))
    flat: Mask = moments.variance < narrow * usual - 1e-12
    return flat & (moments.correlation < 0.5)
