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
        lowest = 0.0
        for each in results:
            lowest = min(lowest, each.check.rule.min, each.interval.lower if each.interval else 0)
        return Ruler(math.floor(max(lowest, -1) * 4) / 4)

    @property
    def ticks(self) -> list[float]:
        step = 0.25 if self.start == 0 else 0.5
        return [at * step for at in range(math.ceil(self.start / step), round(1 / step) + 1)]

    def at(self, value: float) -> str:
        """A place along the ruler, as a percentage of its length."""
        within = min(value, 1) if value > self.start else self.start
        return f"{(within - self.start) / (1 - self.start):.2%}"
