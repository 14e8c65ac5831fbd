"""Cronbach's alpha, with raters in the place of test items."""

from dataclasses import replace

from reliability_checks.ratings import Ratings
from reliability_checks.stats.catalog import IntervalMethod
from reliability_checks.stats.estimate import Estimate
from reliability_checks.stats.variance.icc import icc
from reliability_checks.stats.variance.scores import complete_items


def cronbach_alpha(ratings: Ratings, *, confidence: float, interval: IntervalMethod) -> Estimate:
    """The consistency of the raters' mean score (Cronbach 1951), on the items that all scored.

    It equals ICC(C,k), and Feldt's limits are that ICC's exact F limits.
    """
    complete, left_out = complete_items(ratings)
    estimate = icc(
        complete,
        confidence=confidence,
        interval=interval,
        model="twoway_mixed",
        type="consistency",
        unit="average",
    )
    return replace(estimate, label="Cronbach's alpha", findings=left_out + estimate.findings)
