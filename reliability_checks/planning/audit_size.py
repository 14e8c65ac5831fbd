"""The items that an audit of accuracy needs, from the binomial distribution and exact limits."""

from bisect import bisect_left
from collections.abc import Callable
from math import sqrt
from typing import Any

import numpy as np
from scipy.stats import binom

from reliability_checks.codes import Floats, Ints, Mask
from reliability_checks.distributions import betaincinv
from reliability_checks.frozen import Frozen
from reliability_checks.planning.formulas import MOST_ITEMS

Goal = Callable[[Any, Any], Any]
"""Whether a lower and an upper limit are good enough. It takes numbers, or arrays of them."""


class AuditStudy(Frozen):
    """One rating of each item, which is right with the chance `expected`."""

    expected: float
    confidence: float

    def items_needed(self, goal: Goal, chance: float) -> int | None:
        """The size from which every larger one succeeds with this chance; None if there is none.

        Errors come in whole numbers, so the chance rises with the size in a sawtooth. The first
        size to reach it would no longer do with a few items more.
        """
        sizes = range(2, MOST_ITEMS + 1)
        place = bisect_left(
            sizes, True, key=lambda n: self._suffice(np.array([n]), goal, chance)[0]
        )
        if place == len(sizes):
            return None
        # The teeth cross the chance over about a quarter of this many sizes.
        reach = round(4 * sqrt(sizes[place] / self.expected / (1 - self.expected)))
        nearby = np.arange(sizes[place], sizes[place] + min(reach, MOST_ITEMS))
        failing = nearby[~self._suffice(nearby, goal, chance)]
        return int(failing.max(initial=sizes[place] - 1)) + 1

    def errors_allowed(self, items: int, threshold: float) -> int:
        """The most wrong ratings with which the lower limit still reaches the threshold."""

        def fails(errors: int) -> bool:
            return bool(self._limits(np.array(items - errors), np.array(items))[0] < threshold)

        return bisect_left(range(items + 1), True, key=fails) - 1

    def _suffice(self, items: Ints, goal: Goal, chance: float) -> Mask:
        """The lower limit rises with the hits, and the interval is widest when half are hits. So
        the worst of the likely counts is the fewest, or the one nearest to half."""
        fewest = items - binom.ppf(chance, items, 1 - self.expected)
        most = binom.ppf(chance, items, self.expected)
        widest = np.maximum(fewest, np.minimum(items // 2, most))
        met: Mask = goal(*self._limits(fewest, items)) & goal(*self._limits(widest, items))
        return met

    def _limits(self, hits: Floats, items: Ints) -> tuple[Floats, Floats]:
        """Clopper and Pearson's."""
        tail, misses = (1 - self.confidence) / 2, items - hits
        lower = np.where(hits > 0, betaincinv(hits, misses + 1, tail), 0.0)
        return lower, np.where(misses > 0, betaincinv(hits + 1, misses, 1 - tail), 1.0)
