"""Decide which raters lower reliability, and how.

A rater is compared with the other raters of the same items, and they with each other. To be
named, the rater must be worse by more than luck explains, given how many items they rated and how
many raters were tested, and by enough to matter. Bad raters make their neighbours look bad, so
the comparison is repeated without them until it settles.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from reliability_checks.diagnosis import habits
from reliability_checks.diagnosis.metric import Metric, ScoreMetric, critical_value
from reliability_checks.diagnosis.records import Fault
from reliability_checks.diagnosis.standing import Moments, Standing, standing_of
from reliability_checks.ratings import Floats, Mask
from reliability_checks.stats.batches import Batches, ratio

FEWEST_RATINGS = 10
_CONSTANT_SHARE = 0.9
_LOST_SKILL = 0.45
"""A rater who loses this share of the peers' skill, or doubles their disagreement, matters."""
_GUESSING_SKILL = 0.35
_LARGE_POOL = 10
_QUICK_ROWS = 2_000_000


@dataclass(frozen=True, eq=False)
class Verdicts:
    """One round's findings, by rater, against the `trusted` raters."""

    trusted: Mask
    standing: Standing
    judged: Mask
    worse: Mask
    one_label: Mask
    one_score: Mask
    swaps: dict[int, tuple[int, int]]
    favourites: habits.Favourites | None

    @property
    def flagged(self) -> Mask:
        flagged = self.worse | self.one_label | self.one_score
        flagged[list(self.swaps)] = True
        return flagged

    def named(self) -> list[int]:
        """Those who were flagged again once set aside, most harmful first."""
        standing = self.standing
        constant = self.one_label | self.one_score
        harm = np.where(constant, standing.pooled_chance, standing.excess) * standing.compared
        named = np.flatnonzero(self.flagged & ~self.trusted)
        return [int(rater) for rater in named[np.argsort(-harm[named], kind="stable")]]

    def fault(self, rater: int) -> Fault:
        standing, moments = self.standing, self.standing.moments
        if self.one_label[rater] or self.one_score[rater]:
            return "near_constant"
        if rater in self.swaps:
            return "swapped"
        skill = standing.chance[rater] - standing.observed[rater]
        peer_skill = standing.pooled_chance - standing.among_peers[rater]
        if moments is not None:
            if moments.correlation[rater] * np.sqrt(standing.compared[rater]) < -3:
                return "swapped"
            offset = moments.offset[rater]
            excess = standing.observed[rater] - standing.among_peers[rater]
            if offset**2 > excess / 2 and moments.correlation[rater] > 0.25:
                return "harsh" if offset < 0 else "lenient"
        return "random" if skill < _GUESSING_SKILL * peer_skill else "erratic"


def settle(batches: Batches, metric: Metric) -> Verdicts:
    """Judge the raters in rounds, each trusting only those whom the last did not flag."""
    ratings = batches.ratings
    has_labels = ratings.n_raters > 2 and len(ratings.scale) <= habits.MOST_LABELS
    favourites = habits.favourites_of(batches) if has_labels else None
    verdicts = _first_round(batches, metric, favourites)
    for _ in range(4 if batches.rows <= _QUICK_ROWS else 1):
        # Someone left without peers cannot be cleared, but is not named either.
        trusted = ~verdicts.flagged & (verdicts.trusted | verdicts.judged)
        if (trusted == verdicts.trusted).all() or trusted.sum() < 2:
            break
        verdicts = _judge(batches, metric, trusted, favourites)
    return verdicts


def _first_round(
    batches: Batches, metric: Metric, favourites: habits.Favourites | None
) -> Verdicts:
    """Near-constant raters agree with each other, and enough of them would outvote the rest.

    So the raters who vary are trusted first, provided that they agree beyond chance. If they do
    not, they may be guessing at a label that is rightly rare.
    """
    everyone = np.ones(batches.ratings.n_raters, dtype=np.bool_)
    varied = everyone if favourites is None else favourites.share < _CONSTANT_SHARE
    if 2 <= varied.sum() < len(varied):
        verdicts = _judge(batches, metric, varied, favourites)
        standing = verdicts.standing
        weight = standing.compared * varied
        luck = 3 / np.sqrt(max(weight.sum(), 1))
        if weight @ standing.skill > (0.15 + luck) * (weight @ standing.chance):
            return verdicts
    return _judge(batches, metric, everyone, favourites)


def _judge(
    batches: Batches, metric: Metric, trusted: Mask, favourites: habits.Favourites | None
) -> Verdicts:
    standing = standing_of(batches, metric, trusted)
    judged = standing.compared >= FEWEST_RATINGS
    nobody = np.zeros_like(judged)
    if len(trusted) <= 2 or not judged.any():
        return Verdicts(trusted, standing, judged, nobody, nobody, nobody, {}, favourites)
    critical = critical_value(int(judged.sum()), standing.compared)
    worse = judged & _worse(standing, metric, judged, critical)
    one_label = one_score = nobody
    swaps = {}
    if favourites is not None:
        among = judged & (favourites.share >= _CONSTANT_SHARE)
        one_label = _one_label(batches, favourites, among, trusted, standing, critical)
    if standing.moments is not None:
        one_score = judged & _one_score(standing.moments, standing.compared, judged, critical)
    else:
        among = judged & ~one_label & (standing.excess > 1.5 * standing.error)
        swaps = habits.swaps_of(batches, among, trusted)
    return Verdicts(trusted, standing, judged, worse, one_label, one_score, swaps, favourites)


def _worse(standing: Standing, metric: Metric, judged: Mask, critical: Floats) -> Mask:
    excess, moments = standing.excess, standing.moments
    if moments is not None and judged.sum() >= _LARGE_POOL:
        # In a large pool levels always differ. Only what lies beyond their usual range counts.
        usual = 2.5 * 1.4826 * np.median(np.abs(moments.offset[judged]))
        excess = excess - np.minimum(np.abs(moments.offset), usual) ** 2
    matters = np.minimum(standing.among_peers, _LOST_SKILL * standing.peer_skill)
    matters = np.maximum(matters, np.maximum(standing.among_peers / 4, standing.pooled_chance / 20))
    worse: Mask = (excess > matters) & (excess - critical * standing.error > matters / 4)
    if moments is not None and isinstance(metric, ScoreMetric) and metric.offsets is not None:
        # Using a wider part of the scale does not change the order of the items.
        worse &= moments.correlation < np.median(moments.correlation[judged]) - 0.02
    return worse


def _one_label(
    batches: Batches,
    favourites: habits.Favourites,
    among: Mask,
    trusted: Mask,
    standing: Standing,
    critical: Floats,
) -> Mask:
    compared, own, theirs = habits.departures(batches, favourites, among, trusted)
    lead = ratio((theirs - own) * np.sqrt(compared), np.sqrt(theirs + own))
    # With a rare label, a careful rater among sloppy ones also gives it less often than they do.
    misses_it = (standing.peer_skill > 0.15 * standing.pooled_chance) & (
        standing.skill < _GUESSING_SKILL * standing.peer_skill
    )
    unusual = (theirs > 0.3) & (3 * among.sum() <= (standing.compared >= FEWEST_RATINGS).sum())
    found: Mask = among & (own < theirs / 5) & (lead > critical) & (unusual | misses_it)
    return found


def _one_score(moments: Moments, compared: Floats, judged: Mask, critical: Floats) -> Mask:
    usual = np.minimum(moments.peer_variance, np.median(moments.variance[judged]))
    # The logarithm of a ratio of two variances has a standard error of about 2 / sqrt(n).
    narrow = np.minimum(0.1, np.exp(-2 * critical / np.sqrt(np.maximum(compared, 1))))
    flat: Mask = moments.variance < narrow * usual - 1e-12
    return flat & (moments.correlation < 0.5)
