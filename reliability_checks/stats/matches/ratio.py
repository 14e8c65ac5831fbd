"""Hits over trials, summed over sampling units, and the limits of that share."""

from __future__ import annotations

from functools import cached_property
from math import isfinite, sqrt

import numpy as np

from reliability_checks.codes import Floats
from reliability_checks.distributions import betaincinv, ndtri, stdtrit
from reliability_checks.errors import UndefinedStatistic
from reliability_checks.findings import Finding
from reliability_checks.frozen import Frozen
from reliability_checks.grouped import tally
from reliability_checks.ratings import Ratings
from reliability_checks.stats.bootstrap import bootstrap_interval, linearised_bootstrap
from reliability_checks.stats.catalog import IntervalMethod
from reliability_checks.stats.estimate import Interval

_MAX_REDRAWN_UNITS = 10_000
# The Edgeworth term of a studentised mean, (2 z^2 + 1) / 6 at the 95% level, rounded up.
_SKEW_ALLOWANCE = 1.5
# The share of ratings that are wrong on an item that misleads nearly everyone. Below 0.88, a sample
# that happens to lack such items gets too high a limit more than 4% of the time.
_WRONG_IF_HARD = 0.9
# The least share of a unit that an added miss stands for. Set by simulation.
_LEAST_EVENT = 0.25
# Where a few units may dwarf the rest, the same as a share of the largest. Set by simulation.
_LEAST_OF_LARGEST = 1 / 3


class Ratio(Frozen, eq=False):
    """The arrays have an entry for each sampling unit that has any trials."""

    hits: Floats
    trials: Floats
    frequency: Floats
    parts: Floats
    """How many separate judgements a unit holds: its ratings, or the labels in them."""
    hit_to_miss: int
    """The trials of a unit that is all hits, over those of one that is all misses."""
    is_uneven: bool = False
    """Whether trials have a long tail, as the numbers and sizes of items' regions do."""

    @staticmethod
    def of(
        ratings: Ratings, hits: Floats, trials: Floats, *, sides: int = 1, is_uneven: bool = False
    ) -> Ratio:
        """From each item's counts. `sides` is how many trials one hit makes: in F1, two."""
        frequency, parts = ratings.frequency, trials / sides
        if ratings.units is not None:
            units = ratings.units.compacted()
            hits, trials = units.totals(frequency * hits), units.totals(frequency * trials)
            frequency = units.frequency
            parts = units.totals(parts) * frequency
        counts = trials > 0
        parts = np.maximum(parts[counts], 1)
        # Only one side has a missed label, but both sides may hold a set and share none of it.
        hit_to_miss = sides if ratings.scale.is_yes_or_no else 1
        return Ratio(hits[counts], trials[counts], frequency[counts], parts, hit_to_miss, is_uneven)

    @cached_property
    def units(self) -> float:
        return float(self.frequency.sum())

    @cached_property
    def value(self) -> float:
        return self._sum(self.hits) / self._sum(self.trials)

    @cached_property
    def _residual(self) -> Floats:
        return self.hits - self.value * self.trials

    @property
    def standard_error(self) -> float | None:
        """Of the linearised ratio. One unit shows no spread."""
        if self.units < 1.5:
            return None
        squares = self._sum(self._residual**2) * self.units / (self.units - 1)
        return sqrt(squares) / self._sum(self.trials)

    def interval(
        self, confidence: float, method: IntervalMethod
    ) -> tuple[Interval, tuple[Finding, ...]]:
        if method == "classic" and (se := self.standard_error) is not None:
            margin = se * float(stdtrit(self.units - 1, (1 + confidence) / 2))
            lower, upper = max(self.value - margin, 0.0), min(self.value + margin, 1.0)
            findings = (Finding.of("classic_interval_has_no_width"),) if se < 1e-12 else ()
            return Interval(lower, upper, confidence, "linearised t"), findings
        if method != "bootstrap":
            return self._calibrated(confidence), ()
        if isfinite((interval := self._bootstrap(confidence)).lower):
            return interval, ()
        return self._calibrated(confidence), (Finding.of("too_uniform_to_bootstrap"),)

    def _sum(self, values: Floats) -> float:
        return float(self.frequency @ values)

    def _calibrated(self, confidence: float) -> Interval:
        """Clopper and Pearson's limits, for units that may hold several judgements.

        Their lower limit treats the hits and the misses as two gamma variables, after adding one
        miss. Here each has the variance that the units show, as Korn and Graubard (1998) do for
        surveys. When every unit is one hit or one miss, these are the exact limits.
        """
        tail = (1 - confidence) / 2
        hits, misses = self.hits, self.trials - self.hits
        total = self._sum(self.trials)
        # The trials of a typical unit that is all hits, and the judgements that it holds.
        size = self._sum((hits + self.hit_to_miss * misses) * self.trials) / total
        grain = self._sum(self.trials**2 / self.parts) / self._sum(self.trials**2)
        alike = max(self._likeness(tail, total / size), grain)
        squares = self._sum(self._residual**2)
        skew = _SKEW_ALLOWANCE * self._sum(self._residual**3) / squares if squares > 1e-18 else 0.0
        hit = _Count(self._sum(hits), alike * self._sum(hits * self.trials))
        miss = _Count(self._sum(misses), alike * self._sum(misses * self.trials))
        least = _LEAST_OF_LARGEST * float(self.trials.max()) * self.is_uneven
        lower = 1 - _most(
            miss.and_one_more(alike, size / self.hit_to_miss, -skew, least), hit, tail
        )
        # Items that are wrongly marked may hide how large a unit of hits would be.
        upper = _most(hit.and_one_more(1, max(size, self.trials.max()), skew), miss, tail)
        # However many raters agree, a sample of few items may have missed the hard ones.
        unseen = (1 - tail ** (size / total)) * (grain + (1 - grain) * _WRONG_IF_HARD)
        if grain < 1 - 1e-9:
            lower, upper = min(lower, 1 - unseen / self.hit_to_miss), max(upper, unseen)
        is_exact = grain > 1 - 1e-9 and np.allclose(
            self.trials, np.where(hits > 0, size, size / self.hit_to_miss)
        )
        method = "Clopper-Pearson" if is_exact else "Clopper-Pearson by item"
        return Interval(min(lower, self.value), max(upper, self.value), confidence, method)

    def _likeness(self, tail: float, effective_units: float) -> float:
        """The variance as a share of what it would be if each unit were all right or all wrong."""
        value, misses = self.value, self.trials - self.hits
        at_most = self._sum((self.hits * (1 - value) ** 2 + misses * value**2) * self.trials)
        if at_most < 1e-18:
            return 0.0
        df = max(effective_units - 1, 1)
        student = float(stdtrit(df, tail) / ndtri(tail)) ** 2 * (df + 1) / df
        return min(student * self._sum(self._residual**2) / at_most, 1.0)

    def _bootstrap(self, confidence: float) -> Interval:
        # Merging like units makes the seeded draws independent of the order of the rows.
        kinds, kind = np.unique((self.hits + 1j * self.trials).round(12), return_inverse=True)
        frequency = tally(kind, self.frequency, len(kinds))
        if len(kinds) > _MAX_REDRAWN_UNITS:
            influence = self._residual * self.units / self._sum(self.trials)
            return linearised_bootstrap(self.value, self.frequency, influence, confidence)

        def share(drawn: Floats) -> float:
            if not drawn.any():
                raise UndefinedStatistic("No item was drawn.")
            return float(drawn @ kinds.real / (drawn @ kinds.imag))

        return bootstrap_interval(frequency, share, confidence)


class _Count(Frozen):
    """A weighted count of events, taken to have a gamma distribution."""

    mean: float
    variance: float

    def and_one_more(self, alike: float, size: float, skew: float, least: float = 0) -> _Count:
        """With an event as large as those seen, as its share of a unit's `size`, or as the skew."""
        seen = self.variance / self.mean if self.mean > 1e-9 else 0.0
        event = max(seen, max(alike, _LEAST_EVENT) * size, min(skew, size), least)
        return _Count(self.mean + event, self.variance + event**2)


def _most(own: _Count, other: _Count, tail: float) -> float:
    """The upper limit of `own` as a share of both counts."""
    if other.mean < 1e-9:
        return 1.0
    scale, other_scale = own.variance / own.mean, other.variance / other.mean
    beta = float(betaincinv(own.mean / scale, other.mean / other_scale, 1 - tail))
    return scale * beta / (scale * beta + other_scale * (1 - beta))
