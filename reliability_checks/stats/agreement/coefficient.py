"""From a ratio of disagreements to an `Estimate`: the steps that all the coefficients share."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from math import isfinite, sqrt

import numpy as np
from scipy.special import ndtri, stdtrit

from reliability_checks.findings import Finding
from reliability_checks.kinds.metrics import label_shares
from reliability_checks.ratings import Floats, Ratings
from reliability_checks.stats.agreement.calibrated import calibrated_limits
from reliability_checks.stats.agreement.disagreement import Disagreement
from reliability_checks.stats.bootstrap import bootstrap_interval, linearised_bootstrap
from reliability_checks.stats.catalog import IntervalMethod
from reliability_checks.stats.estimate import (
    Agreement,
    Counts,
    Estimate,
    Interval,
    SingleRating,
)

_MAX_REFIT_WORK = 10_000


@dataclass(frozen=True, kw_only=True)
class Coefficient:
    """A coefficient fitted to data."""

    label: str
    fit: Disagreement
    counts: Counts
    refit: Callable[[Floats], Disagreement]
    """The fit for other item frequencies."""
    work: int
    """The cost of a refit, in ratings."""
    se: float
    normal: bool = False
    """Whether the textbook limits use the normal distribution, not Student's."""
    floor: float = -1.0
    """A calibrated lower limit stops here, unless the value itself is lower."""

    @property
    def value(self) -> float:
        return 1 - self.fit.ratio

    def estimate(self, confidence: float, method: IntervalMethod) -> Estimate:
        findings = []
        if method == "classic":
            interval = self._classic(confidence)
            if self.se < 1e-12:
                findings.append(Finding.of("classic_interval_has_no_width"))
        elif method == "calibrated":
            interval = self._calibrated(confidence)
        elif not isfinite((interval := self._bootstrap(confidence)).lower):
            interval = self._calibrated(confidence)
            findings.append(Finding.of("too_uniform_to_bootstrap"))
        interval = replace(
            interval, lower=min(interval.lower, self.value), upper=max(interval.upper, self.value)
        )
        return Estimate(
            label=self.label,
            value=self.value,
            interval=interval,
            counts=self.counts,
            se=self.se,
            single=SingleRating(self.value, interval.lower),
            agreement=Agreement(1 - self.fit.observed, 1 - self.fit.expected),
            findings=tuple(findings),
        )

    def _classic(self, confidence: float) -> Interval:
        level = (1 + confidence) / 2
        quantile = float(ndtri(level) if self.normal else stdtrit(self.fit.items - 1, level))
        return Interval(
            self.value - quantile * self.se,
            min(self.value + quantile * self.se, 1.0),
            confidence,
            "Fleiss-Cohen-Everitt normal" if self.normal else "linearised t",
        )

    def _calibrated(self, confidence: float) -> Interval:
        lower, upper = calibrated_limits(
            self.fit, self.counts.ratings / self.counts.items, confidence
        )
        return Interval(max(lower, self.floor), upper, confidence, "calibrated gamma")

    def _bootstrap(self, confidence: float) -> Interval:
        fit = self.fit
        if self.work <= _MAX_REFIT_WORK:
            # Drawing items in an order of their own keeps the order of the rows out of the limits.
            order = np.lexsort((fit.frequency, fit.load.round(9), fit.influence.round(9)))
            place = np.argsort(order)
            return bootstrap_interval(
                fit.frequency[order], lambda drawn: 1 - self.refit(drawn[place]).ratio, confidence
            )
        interval = linearised_bootstrap(self.value, fit.frequency, -fit.influence, confidence)
        return replace(interval, upper=min(interval.upper, 1.0))


def standard_error(fit: Disagreement) -> float:
    return sqrt(fit.variance())


def rare_label_advice(ratings: Ratings, estimate: Estimate) -> tuple[Finding, ...]:
    """Explain a low coefficient that goes with high agreement because one label dominates."""
    agreement = estimate.agreement
    if agreement is None or agreement.observed < max(0.8, estimate.value + 0.1):
        return ()
    # No label dominates when chance agreement is low or most ratings are distinct scores.
    if agreement.chance < 0.6 or len(ratings.scale) > len(ratings.item) // 4 + 1000:
        return ()
    shares = label_shares(ratings, ratings.frequency)
    common = shares.argmax()
    if shares[common] < 0.75:
        return ()
    finding = Finding.of(
        "one_label_dominates",
        label=ratings.scale.labels[common],
        share=float(shares[common]),
        agreement=agreement.observed,
        chance=agreement.chance,
    )
    return (finding,)
