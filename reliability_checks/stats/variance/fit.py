"""A fitted variance model, and the interval of its ICC by each method."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from reliability_checks.codes import Floats
from reliability_checks.errors import DataError, counted
from reliability_checks.findings import Finding
from reliability_checks.frozen import Frozen, replace
from reliability_checks.ratings import Ratings
from reliability_checks.stats.bootstrap import bootstrap_interval
from reliability_checks.stats.design import comparable
from reliability_checks.stats.estimate import Interval, MeasurementError, Variance
from reliability_checks.stats.variance.anova import ItemSums, MeanSquares
from reliability_checks.stats.variance.limits import calibrated_limits, classic_limits

BOOTSTRAP_RATINGS = 1_000_000
BOOTSTRAP_REFITTED_RATINGS = 50_000
_NEGLIGIBLE_LIFT, _LARGEST_LIFT = 0.001, 0.05
_ONE_STANDARD_ERROR = 0.683


class VarianceFit(Frozen, eq=False):
    """Variance components of rescaled scores. `unit` is the size of 1 in the user's units."""

    table: MeanSquares
    items: ItemSums
    unit: float
    estimator: str
    profile: Callable[[float, float], Interval] | None = None
    """Likelihood limits for an error share and a confidence, if the fit has a likelihood."""
    balanced: bool = False
    findings: tuple[Finding, ...] = ()
    visit_variance: float | None = None
    """With replicates, the part of the table's residual that lies between a subject's visits."""

    def limits(
        self, error_share: float, confidence: float, *, classic: bool, fixed_raters: bool = False
    ) -> Interval:
        """The limits of `table.ratio(error_share)`: the textbook ones, or else calibrated."""
        if classic and self.balanced:
            return classic_limits(self.table, error_share, confidence)
        if classic and self.profile:
            return self.profile(error_share, confidence)
        limits = calibrated_limits(
            self.table, self.items, error_share, confidence, fixed_raters=fixed_raters
        )
        if not self.profile:
            return limits
        limits = replace(limits, lower=max(limits.lower, 0.0))
        if fixed_raters and error_share:
            return limits
        # The table only approximates an uneven design, so take the wider of the two intervals.
        profile = self.profile(error_share, confidence)
        lower, upper = min(limits.lower, profile.lower), max(limits.upper, profile.upper)
        return Interval(lower, upper, confidence, "calibrated REML profile")

    def variance(self) -> Variance:
        square = self.unit * self.unit
        return Variance(
            self.table.item_variance * square,
            self.table.rater_variance * square if self.table.rater else None,
            (self.table.residual - (self.visit_variance or 0.0)) * square,
            None if self.visit_variance is None else self.visit_variance * square,
        )

    def measurement_error(self, error_share: float, ratings: float = 1.0) -> MeasurementError:
        """The error of a mean of `ratings` ratings."""
        return MeasurementError.of(self.table.error(error_share) / ratings * self.unit**2)


def resampled_limits(
    ratings: Ratings, statistic: Callable[[Floats], float], confidence: float, most: int
) -> Interval:
    """Bootstrap limits of a statistic that is computed afresh for each draw."""
    if len(ratings.item) > most:
        raise DataError(
            f"The bootstrap recomputes this statistic for every draw, and takes at most {most:,} "
            f"ratings; there are {counted(len(ratings.item), 'rating')}. "
            "Use `interval: calibrated`."
        )
    return bootstrap_interval(ratings.frequency, statistic, confidence)


def redrawn(ratings: Ratings, frequency: Floats) -> Ratings:
    """A bootstrap sample, without the items that were not drawn."""
    draw = replace(ratings, frequency=frequency).select_items(frequency > 0)
    comparable(draw)
    return draw


def single_ratings_finding(
    items: float, every: VarianceFit, shared: VarianceFit, error_share: float
) -> Finding | None:
    """`lift_finding` for the fits of every item and of the shared ones."""
    lifted, value = every.table.ratio(error_share), shared.table.ratio(error_share)
    return lift_finding(items, lifted, value, partial(shared.limits, error_share, classic=True))


def lift_finding(
    items: float, lifted: float, value: float, limits: Callable[[float], Interval]
) -> Finding | None:
    """The finding that the `items` rated once must be left out, or None if they may stay.

    They sharpen the variance between items, but show no agreement. So they may lift the ICC of the
    shared items only by its standard error, and never by more than 0.05.
    """
    if lifted <= value + _NEGLIGIBLE_LIFT:
        return None
    if lifted <= value + _LARGEST_LIFT and lifted <= limits(_ONE_STANDARD_ERROR).upper:
        return None
    return Finding.of(
        "single_ratings_left_out", items=round(items), icc=value, icc_with_them=lifted
    )
