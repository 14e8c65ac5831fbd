"""The form that every agreement coefficient takes: one minus observed over chance disagreement."""

from typing import NamedTuple

from reliability_checks.codes import Floats
from reliability_checks.errors import UndefinedStatistic
from reliability_checks.grouped import tally
from reliability_checks.kinds.distances import Distance
from reliability_checks.ratings import Ratings
from reliability_checks.stats.agreement.chance import Chance
from reliability_checks.stats.influence import Influence


class Disagreement(NamedTuple):
    """The ratio of observed to chance disagreement, and each item's part in it.

    Averaged over items by `frequency`, `load` gives the ratio and `influence` gives zero.
    """

    ratio: float
    observed: float
    expected: float
    frequency: Floats
    items: float
    """The sum of the frequencies."""
    load: Floats
    influence: Floats
    effective_items: float
    """The number of equally weighted items that would hold as much evidence."""
    reach: float
    """The largest relative growth in `expected` from one more item, times the number of items."""
    typical: float
    """The size-weighted mean of chance disagreements, over `expected`."""

    @staticmethod
    def of(
        within: Floats, weight: Floats | float, frequency: Floats, chance: Chance
    ) -> "Disagreement":
        """From each item's mean distance `within`, and its `weight`, which averages 1."""
        expected, items = positive(chance.expected), float(frequency.sum())
        load = within * weight
        observed = float(frequency @ load) / items
        ratio = observed / expected
        load /= expected
        influence = load - ratio * weight
        influence -= ratio / expected * chance.influence
        return Disagreement(
            ratio,
            observed,
            expected,
            frequency,
            items,
            load,
            influence,
            items if isinstance(weight, float) else effective_items(frequency, weight),
            chance.reach / expected,
            chance.typical / expected,
        )

    def influence_of(self, ratings: Ratings, floor: float = -1.0) -> Influence:
        """For the `ratings` that were fitted."""
        effect = self.influence / (self.ratio * self.items) if self.ratio else 0 * self.influence
        return Influence(ratings, effect, (ratings.sizes > 1).astype(float), floor)

    def variance(self, influence: Floats | None = None) -> float:
        """The linearised variance of the ratio, with items sampled and raters fixed."""
        influence = self.influence if influence is None else influence
        return float((self.frequency * influence) @ influence) / (self.items * (self.items - 1))


def effective_items(frequency: Floats, weight: Floats) -> float:
    """Kish's effective sample size."""
    weighted = frequency * weight
    return float(weighted.sum() ** 2 / (weighted * weight).sum())


def positive(expected: float) -> float:
    """Chance disagreement, provided that there is any."""
    if not expected > 0:
        raise UndefinedStatistic(
            "The labels in use all count as the same, so the data cannot show that raters tell "
            "items apart. Check the weights, or add items that differ."
        )
    return expected


def require_distinct_labels(ratings: Ratings, distance: Distance) -> None:
    """Refuse a weight matrix that puts all the labels of the shared items at distance zero."""
    if not distance.separates_labels:
        uses = tally(ratings.shared().value, None, distance.size)
        positive(float(uses @ distance.pooled(uses)))
