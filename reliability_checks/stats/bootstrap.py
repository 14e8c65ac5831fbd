"""The seeded bootstrap over items."""

from collections.abc import Callable

import numpy as np

from reliability_checks.errors import UndefinedStatistic
from reliability_checks.ratings import Floats
from reliability_checks.stats.estimate import Interval

DRAWS = 2000
_SEED = 1979


def bootstrap_interval(
    frequency: Floats, statistic: Callable[[Floats], float], confidence: float
) -> Interval:
    """Percentile limits of `statistic` over redrawn item frequencies, some of which are zero.

    A draw on which the statistic is undefined counts against reliability, as minus infinity.
    """
    rng = np.random.default_rng(_SEED)
    total = frequency.sum()
    values = np.full(DRAWS, -np.inf)
    for draw in range(DRAWS):
        redrawn = rng.multinomial(round(total), frequency / total).astype(np.float64)
        try:
            values[draw] = statistic(redrawn)
        except UndefinedStatistic:
            continue
    values[np.isnan(values)] = -np.inf
    tail = (1 - confidence) / 2
    lower, upper = np.quantile(values, [tail, 1 - tail], method="inverted_cdf")
    return Interval(float(lower), float(upper), confidence, "bootstrap percentile")
