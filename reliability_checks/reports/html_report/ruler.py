"""The scale on which estimates and intervals are drawn against their thresholds."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass

from reliability_checks.gate.record import CheckResult


@dataclass(frozen=True)
class Ruler:
    """From `start` to 1. It never starts below -1: what lies beyond is drawn at the edge."""

    start: float

    @staticmethod
    def of(results: Iterable[CheckResult]) -> Ruler:
        lowest = 0.75
        for each in results:
            lowest = min(lowest, each.check.rule.min, each.interval.lower if each.interval else 0)
            others = (other.estimate for other in (each.baseline, each.peers) if other)
            lowest = min([lowest, *others])
        # Only a ruler of high values is cut short, so that 0.93 can be told from 0.95.
        lowest = lowest if lowest >= 0.5 else min(lowest, 0)
        return Ruler(math.floor(max(lowest, -1) * 4) / 4)

    @property
    def ticks(self) -> list[float]:
        step = {0.75: 0.05, 0.5: 0.1, 0: 0.25}.get(self.start, 0.5)
        return [at * step for at in range(math.ceil(self.start / step - 1e-9), round(1 / step) + 1)]

    def at(self, value: float) -> str:
        """A place along the ruler, as a percentage of its length."""
        within = min(value, 1) if value > self.start else self.start
        return f"{(within - self.start) / (1 - self.start):.2%}"
