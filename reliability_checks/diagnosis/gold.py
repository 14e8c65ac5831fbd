"""Who the known answers side with. By agreement alone, the one rater who is right looks worst."""

from __future__ import annotations

import numpy as np

from reliability_checks.codes import Floats
from reliability_checks.diagnosis.distances import ItemDistances
from reliability_checks.diagnosis.peers import compare_with_peers, critical_value
from reliability_checks.diagnosis.records import AccurateRater
from reliability_checks.frozen import Frozen, replace
from reliability_checks.grouped import tally
from reliability_checks.kinds.kind import RatingKind
from reliability_checks.ratings import NO_GOLD, Names, Ratings
from reliability_checks.stats.item_blocks import ItemBlocks, ratio

_FEWEST_KNOWN = 5
_ONE_SIDED_95 = 1.645


class GoldEvidence(Frozen):
    """The raters who are at most half as far from the known answers as the others, best first."""

    likely: tuple[AccurateRater, ...]
    """Those for whom that is evidence enough to lift a suspicion."""
    certain: frozenset[str]
    """The names of those for whom it is no luck, even allowing for the number of raters."""


def gold_evidence(ratings: Ratings, kind: RatingKind, *, ignore_offsets: bool) -> GoldEvidence:
    """`ratings` have named raters, and `gold`."""
    if ratings.n_raters < 2 or (np.asarray(ratings.gold) == NO_GOLD).all():
        return GoldEvidence((), frozenset())
    joined = _with_gold_as_last_rater(ratings)
    blocks, is_gold = ItemBlocks(joined), np.arange(joined.n_raters) == ratings.n_raters
    distances = ItemDistances.of(joined, kind, ignore_offsets=ignore_offsets)
    to_gold = compare_with_peers(blocks, distances, is_gold)
    known, own = to_gold.compared[:-1], to_gold.observed[:-1]
    others = _mean_of_others(own, known)
    error = np.sqrt(ratio(_mean_of_others(to_gold.error[:-1] ** 2 * known, known), known))
    # A rater who has learnt the known answers and guesses the rest is much further from the
    # others than their mistakes explain.
    to_peers = compare_with_peers(blocks, distances, ~is_gold).observed[:-1]
    is_explained = to_peers <= 1.5 * (own + others) + 2 * error
    is_better = (known >= _FEWEST_KNOWN) & (own <= others / 2) & is_explained
    # A few very bad raters raise the others' mean, which must not clear a middling one.
    is_better &= own <= np.median(own[known > 0])
    likely = np.flatnonzero(is_better & (others - own > _ONE_SIDED_95 * error))
    certain = others - own > critical_value(ratings.n_raters, known) * error
    plain = _plain_errors(ratings, kind)
    plain_others, names = _mean_of_others(plain, known), ratings.rater_names
    return GoldEvidence(
        tuple(
            AccurateRater(names[r], round(known[r]), float(plain[r]), float(plain_others[r]))
            for r in likely[np.argsort(own[likely], kind="stable")]
        ),
        frozenset(names[r] for r in likely[certain[likely]]),
    )


def _with_gold_as_last_rater(ratings: Ratings) -> Ratings:
    gold = np.asarray(ratings.gold)
    items = np.flatnonzero(gold != NO_GOLD)
    places = ratings.starts[items]
    return replace(
        ratings,
        item=np.insert(ratings.item, places, items),
        rater=np.insert(np.asarray(ratings.rater), places, ratings.n_raters),
        value=np.insert(ratings.value, places, gold[items]),
        rater_names=Names(ratings.n_raters + 1, str),
        gold=None,
    )


def _plain_errors(ratings: Ratings, kind: RatingKind) -> Floats:
    """Each rater's `AccurateRater.error`."""
    gold = np.asarray(ratings.gold)[ratings.item]
    rows = np.flatnonzero(gold != NO_GOLD)
    given, gold, rater = ratings.value[rows], gold[rows], np.asarray(ratings.rater)[rows]
    if kind.is_ordered:
        scores = np.asarray(ratings.scale.scores)
        errors = np.abs(scores[given] - scores[gold])
    else:
        errors = given != gold
    weight, raters = ratings.frequency[ratings.item[rows]], ratings.n_raters
    return ratio(tally(rater, weight * errors, raters), tally(rater, weight, raters))


def _mean_of_others(values: Floats, weights: Floats) -> Floats:
    """For each rater, the weighted mean of everyone else's value."""
    return np.maximum(ratio(weights @ values - weights * values, weights.sum() - weights), 0)
