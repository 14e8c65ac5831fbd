"""Krippendorff's alpha."""

import numpy as np

from reliability_checks.codes import Floats
from reliability_checks.grouped import blocks, run_sums
from reliability_checks.kinds.distances import Distance, Squared, label_scores
from reliability_checks.kinds.metrics import distance_for, label_shares, mid_sums
from reliability_checks.ratings import Ratings
from reliability_checks.stats.agreement.chance import (
    from_shares,
    item_sums,
    pooled_chance,
)
from reliability_checks.stats.agreement.coefficient import (
    Coefficient,
    rare_label_advice,
    standard_error,
)
from reliability_checks.stats.agreement.cross_table import cross_table
from reliability_checks.stats.agreement.disagreement import Disagreement
from reliability_checks.stats.agreement.patterns import condensed
from reliability_checks.stats.catalog import IntervalMethod, Level
from reliability_checks.stats.estimate import Estimate
from reliability_checks.stats.influence import Influence


def krippendorff_alpha(
    ratings: Ratings,
    *,
    confidence: float = 0.95,
    interval: IntervalMethod = "calibrated",
    level: Level = "nominal",
) -> Estimate:
    """One minus the disagreement within items over that between any two ratings.

    Follows Krippendorff (2011), Computing Krippendorff's Alpha-Reliability. Items rated once are
    left out, and the others count by their number of ratings. Undefined when fewer than two items
    remain or they have only one value. The standard error is Gwet's (2014).
    """
    used, counts = condensed(ratings, interval, keep_raters=False)
    distance = distance_for(used, level)
    within = distance.within_items(used)

    def refit(frequency: Floats) -> Disagreement:
        if level != "ordinal" or frequency is used.frequency:
            return _fit(used, distance, within, frequency)
        ranks = distance_for(used, level, frequency)
        return _fit(used, ranks, ranks.within_items(used), frequency)

    fit = _full_fit(used, distance, within, level)
    return Coefficient(
        label="MASI alpha" if level == "masi" else f"{level.capitalize()} alpha",
        fit=fit,
        counts=counts,
        refit=refit,
        work=used.n_ratings + distance.work,
        se=standard_error(fit) * counts.ratings / (counts.ratings - 1),
    ).estimate(
        confidence,
        interval,
        matrices=cross_table(used, distance, pooled_chance),
        advice=rare_label_advice(used, fit),
    )


def influence(ratings: Ratings, *, level: Level = "nominal") -> Influence:
    used = ratings.shared()
    distance = distance_for(used, level)
    return _full_fit(used, distance, distance.within_items(used), level).influence_of(used)


def _full_fit(ratings: Ratings, distance: Distance, within: Floats, level: Level) -> Disagreement:
    """With the influence that items have by way of ranks, which a refit does not need."""
    fit = _fit(ratings, distance, within, ratings.frequency)
    if level != "ordinal" or not isinstance(distance, Squared):
        return fit
    return fit._replace(influence=fit.influence + _through_ranks(ratings, distance.position, fit))


def _fit(ratings: Ratings, distance: Distance, within: Floats, frequency: Floats) -> Disagreement:
    total = float(frequency @ ratings.sizes)
    weight = ratings.sizes * (frequency.sum() / total)
    chance = from_shares(ratings, distance, label_shares(ratings, frequency * weight))
    # Chance draws two different ratings, where the shares alone would allow one to be drawn twice.
    correction = total / (total - 1)
    chance = chance._replace(
        expected=chance.expected * correction, influence=chance.influence * correction * weight
    )
    return Disagreement.of(within, weight, frequency, chance)


def _through_ranks(ratings: Ratings, position: Floats, fit: Disagreement) -> Floats:
    """Each item's influence on the ordinal ratio by way of the mid-ranks, which it shifts."""
    total = float(ratings.frequency @ ratings.sizes)
    shares = label_shares(ratings, ratings.frequency * ratings.sizes)
    # The derivative of (observed - ratio x expected) by each label's position.
    slope = shares * (position - shares @ position) * (-fit.ratio * total / (total - 1))
    for items, rows in blocks(ratings.starts, ratings.lengths):
        sizes, lengths, value = ratings.sizes[items], ratings.lengths[items], ratings.value[rows]
        offset = position.take(value)
        offset -= (run_sums(ratings.counted(offset, rows), lengths) / sizes).repeat(lengths)
        offset *= (ratings.frequency[items] * sizes / (sizes - 1) / total).repeat(lengths)
        np.add.at(slope, value, ratings.counted(offset, rows))
    scores = label_scores(ratings)
    rank_range = 1 - (shares[scores.argmin()] + shares[scores.argmax()]) / 2
    # The slopes sum to zero, so their sum over higher labels is minus that over lower ones.
    effect = mid_sums(slope, scores)
    effect -= shares @ effect
    effect *= -4 * fit.items / (total * rank_range * fit.expected)
    return item_sums(ratings, effect, ratings.value)
