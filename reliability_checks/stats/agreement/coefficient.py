"""From a ratio of disagreements to an `Estimate`: the steps that all the coefficients share."""

from collections.abc import Callable
from functools import lru_cache
from math import isfinite, sqrt

import numpy as np

from reliability_checks.codes import Floats
from reliability_checks.distributions import gammaincinv, ndtri, stdtrit
from reliability_checks.findings import Finding
from reliability_checks.frozen import Frozen, replace
from reliability_checks.kinds.metrics import label_shares
from reliability_checks.ratings import Ratings
from reliability_checks.stats.agreement.disagreement import Disagreement
from reliability_checks.stats.bootstrap import bootstrap_interval, linearised_bootstrap
from reliability_checks.stats.catalog import IntervalMethod
from reliability_checks.stats.estimate import (
    Agreement,
    Counts,
    Estimate,
    Interval,
    Matrices,
    SignificanceTest,
    SingleRating,
    TwoLabels,
)

_MAX_REFIT_WORK = 10_000
# The Edgeworth term of a studentised mean, (2 z^2 + 1) / 6 at the 95% level, rounded up.
_SKEW_ALLOWANCE = 1.5
# These two were chosen by simulation, to meet the targets for both coverage and width.
_GUESSED_ITEMS = 2
_SATURATION = 0.5


class Coefficient(Frozen, kw_only=True):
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

    def estimate(
        self,
        confidence: float,
        method: IntervalMethod,
        *,
        is_correlation: bool = True,
        test: SignificanceTest | None = None,
        matrices: Matrices | None = None,
        two_labels: TwoLabels | None = None,
        findings: tuple[Finding, ...] = (),
        advice: tuple[Finding, ...] = (),
    ) -> Estimate:
        """Spearman-Brown applies only if it `is_correlation`. The other keywords are passed on."""
        value, (interval, cautions) = self.value, self._interval(confidence, method)
        if value < interval.lower or value > interval.upper:
            lower, upper = min(interval.lower, value), max(interval.upper, value)
            interval = replace(interval, lower=lower, upper=upper)
        return Estimate(
            label=self.label,
            value=value,
            interval=interval,
            counts=self.counts,
            se=self.se,
            single=SingleRating(value, interval.lower) if is_correlation else None,
            test=test,
            agreement=Agreement(1 - self.fit.observed, 1 - self.fit.expected),
            matrices=matrices,
            two_labels=two_labels,
            findings=cautions + findings,
            advice=advice,
        )

    def _interval(
        self, confidence: float, method: IntervalMethod
    ) -> tuple[Interval, tuple[Finding, ...]]:
        if method == "classic":
            no_width = (Finding.of("classic_interval_has_no_width"),) if self.se < 1e-12 else ()
            return self._classic(confidence), no_width
        if method == "calibrated":
            return self._calibrated(confidence), ()
        if isfinite((interval := self._bootstrap(confidence)).lower):
            return interval, ()
        return self._calibrated(confidence), (Finding.of("too_uniform_to_bootstrap"),)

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
        lower, upper = _gamma_limits(self.fit, self.counts.ratings / self.counts.items, confidence)
        return Interval(max(lower, self.floor), upper, confidence, "calibrated gamma")

    def _bootstrap(self, confidence: float) -> Interval:
        fit = self.fit
        if self.work <= _MAX_REFIT_WORK:
            # Sorting the items first makes the seeded draws independent of the order of the rows.
            order = np.lexsort((fit.frequency, fit.load.round(9), fit.influence.round(9)))
            place = np.argsort(order)
            return bootstrap_interval(
                fit.frequency[order], lambda drawn: 1 - self.refit(drawn[place]).ratio, confidence
            )
        interval = linearised_bootstrap(self.value, fit.frequency, -fit.influence, confidence)
        return replace(interval, upper=min(interval.upper, 1.0))


def standard_error(fit: Disagreement) -> float:
    return sqrt(fit.variance())


def rare_label_advice(ratings: Ratings, fit: Disagreement) -> tuple[Finding, ...]:
    """Explain a low coefficient that goes with high agreement because one label dominates."""
    agreement, by_chance = 1 - fit.observed, 1 - fit.expected
    if agreement < max(0.8, 1 - fit.ratio + 0.1):
        return ()
    # No label dominates when chance agreement is low or most ratings are distinct scores.
    if by_chance < 0.6 or len(ratings.scale) > ratings.n_ratings // 4 + 1000:
        return ()
    shares = label_shares(ratings, ratings.frequency)
    common = shares.argmax()
    if shares[common] < 0.75:
        return ()
    finding = Finding.of(
        "one_label_dominates",
        label=ratings.scale.labels[common],
        share=float(shares[common]),
        agreement=agreement,
        chance=by_chance,
    )
    return (finding,)


def _gamma_limits(
    fit: Disagreement, ratings_per_item: float, confidence: float
) -> tuple[float, float]:
    """The limits of one minus the ratio, which hold on small and skewed samples.

    The ratio of observed to chance disagreement behaves like a weighted count of rare events, so it
    is bounded as Fay and Feuer (1997) bound a standardised rate: by a gamma distribution, after
    adding one more event. Each limit adds the item that would hurt it most.
    `benchmarks/coverage` measures the result.
    """
    tail = (1 - confidence) / 2
    variance = fit.variance() * _student_over_normal(max(fit.effective_items - 1, 1), tail) ** 2
    squares = float((fit.frequency * fit.load) @ fit.load)
    rise = _one_more_disagreement(fit, squares, ratings_per_item)
    margin = _gamma_quantile(fit.ratio + rise, variance + rise**2, 1 - tail) - fit.ratio
    margin /= 1 + _SATURATION * _chance_growth(fit, squares) * abs(margin)
    # One more item on which everyone gives the most unusual label raises chance disagreement.
    fall = fit.ratio - fit.ratio / (1 + 1 / fit.effective_items + fit.reach / fit.items)
    least = _gamma_quantile(fit.ratio - fall, variance + fall**2, tail)
    return 1 - fit.ratio - margin, 1 - least


@lru_cache(maxsize=1024)
def _student_over_normal(df: float, tail: float) -> float:
    return float(stdtrit(df, tail) / ndtri(tail))


def _one_more_disagreement(fit: Disagreement, squares: float, ratings_per_item: float) -> float:
    """How far the ratio would rise with one more disagreeing item.

    Its size is the size-weighted mean of the observed disagreements. A few items on which all
    raters guess are added to that mean, since a small sample tends to miss large disagreements.
    """
    items = fit.items
    weight = items / fit.effective_items
    guessed = weight * max(1, 1 + 2 * (fit.typical - 1) / ratings_per_item)
    size = (squares + _GUESSED_ITEMS * guessed**2) / (items * fit.ratio + _GUESSED_ITEMS * guessed)
    spread = fit.frequency * fit.influence**2
    skew = float(spread @ fit.influence) / (float(spread.sum()) or 1)
    return max(size + weight * fit.ratio, _SKEW_ALLOWANCE * skew) / items


def _chance_growth(fit: Disagreement, squares: float) -> float:
    """How much chance disagreement grows with observed, from 0 to 1; high for a rare label."""
    if not fit.ratio * squares:
        return 0.0
    if_fixed = squares - (fit.items * fit.ratio) ** 2 / fit.effective_items
    actual = float((fit.frequency * fit.load) @ fit.influence)
    return min(max((if_fixed - actual) / (fit.ratio * squares), 0), 1)


def _gamma_quantile(mean: float, variance: float, probability: float) -> float:
    if mean <= 0 or variance <= 0:
        return mean
    return float(gammaincinv(mean**2 / variance, probability)) * variance / mean
