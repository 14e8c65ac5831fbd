"""Each item's influence on an estimate, from which clusters and differences get their variance.

Every statistic has a shortfall from its best value: one minus a reliability, or an error itself.
An item's influence is the derivative of the log of that shortfall by the item's frequency. Summed
within any sampling units, the influences give the estimate's variance for those units.
"""

from __future__ import annotations

from functools import cached_property

import numpy as np

from reliability_checks.codes import Floats, Ints, compact
from reliability_checks.frozen import Frozen
from reliability_checks.grouped import tally
from reliability_checks.ratings import Names, Ratings


class Influence(Frozen, eq=False):
    """The arrays have an entry for each item of `ratings`: those that the estimate rests on."""

    ratings: Ratings
    effect: Floats
    weight: Floats | float = 1.0
    """How much each item counts in the estimate."""
    floor: float = -1.0
    """A lower limit stops here."""
    is_error: bool = False
    """Whether the estimate is its own shortfall, and not a reliability."""

    @staticmethod
    def of_ratio(
        ratings: Ratings, numerator: Floats, denominator: Floats, floor: float = -1.0
    ) -> Influence:
        """For a shortfall that is one sum over the items divided by another."""
        above, below = ratings.frequency @ numerator, ratings.frequency @ denominator
        effect = numerator / above - denominator / below if above > 0 else np.zeros(len(numerator))
        return Influence(ratings, effect, denominator, floor)

    @cached_property
    def by_item(self) -> Totals:
        """Against a reference, all the ratings of an item are one unit."""
        units = self.ratings.units
        copies = units.frequency[units.code] if units else self.ratings.frequency
        return self._totals(self.ratings.item_names, copies)

    @cached_property
    def by_cluster(self) -> Totals | None:
        clusters = self.ratings.item_names.clusters
        return None if clusters is None else self._totals(clusters, 1.0)

    def _totals(self, names: Names, copies: Floats | float) -> Totals:
        origins, frequency = names.origins(), self.ratings.frequency
        unit, used = compact(origins, int(origins.max()) + 1)
        like = np.ones(len(used))
        like[unit] = np.maximum(copies, 1)
        effect = tally(unit, frequency * self.effect, len(used)) / like
        weight = tally(unit, frequency * self.weight, len(used)) / like
        return Totals(names, used, like, effect, weight / (like @ weight))


class Totals(Frozen, eq=False):
    """Influences summed within sampling units. The arrays have an entry for each unit."""

    names: Names
    origin: Ints
    """The unit's code among the first `names`."""
    copies: Floats
    """How many like units it stands for."""
    effect: Floats
    share: Floats
    """Of the whole weight."""

    @cached_property
    def count(self) -> int:
        return round(float(self.copies @ (self.share > 0)))

    @cached_property
    def effective_count(self) -> float:
        """Kish's: the number of equal units that would hold as much evidence."""
        return 1 / float((self.copies * self.share) @ self.share)

    @cached_property
    def total(self) -> int:
        """With the units that have no weight."""
        return round(float(self.copies.sum()))

    @cached_property
    def squares(self) -> float:
        return float((self.copies * self.effect) @ self.effect)

    @cached_property
    def variance(self) -> float:
        """Of the log of the shortfall."""
        return self.squares * self.count / max(self.count - 1, 1)
