"""The scale on which estimates and intervals are drawn against their thresholds."""

from __future__ import annotations

import math
from collections.abc import Iterable

from reliability_checks.frozen import Frozen
from reliability_checks.gate.record import CheckResult


class Ruler(Frozen):
    """From `start`, never below -1, to `end`. What lies beyond is drawn at the edge."""

    start: float
    end: float = 1.0
    is_of_error: bool = False

    @staticmethod
    def of(results: Iterable[CheckResult]) -> Ruler:
        """In the scores' units if all the results are errors; else for those that are not."""
        results = list(results)
        if results and all(each.check.rule.is_max for each in results):
            largest = max(max(each.check.rule.bar, each.estimate or 0) for each in results)
            return Ruler(0, 4 * _round_step(1.5 * largest / 4 or 1), is_of_error=True)
        lowest = 0.75
        for each in (each for each in results if not each.check.rule.is_max):
            lowest = min(lowest, each.check.rule.bar, each.interval.lower if each.interval else 0)
            others = (other.estimate for other in (each.baseline, each.peers) if other)
            lowest = min([lowest, *others])
        # Only a ruler of high values is cut short, so that 0.93 can be told from 0.95.
        lowest = lowest if lowest >= 0.5 else min(lowest, 0)
        return Ruler(math.floor(max(lowest, -1) * 4) / 4)

    @property
    def ticks(self) -> list[float]:
        step = {0.75: 0.05, 0.5: 0.1, 0: self.end / 4}.get(self.start, 0.5)
        first, last = math.ceil(self.start / step - 1e-9), round(self.end / step)
        return [at * step for at in range(first, last + 1)]

    def at(self, value: float) -> str:
        """A place along the ruler, as a percentage of its length."""
        within = min(value, self.end) if value > self.start else self.start
        return f"{(within - self.start) / (self.end - self.start):.2%}"


def _round_step(least: float) -> float:
    power = 10.0 ** math.floor(math.log10(least))
    return next(each * power for each in (1, 2, 2.5, 5, 10, 20) if each * power >= least)
