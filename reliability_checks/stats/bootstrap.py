"""The seeded bootstrap over items."""

from collections.abc import Callable, Iterator

import numpy as np

from reliability_checks.codes import Floats
from reliability_checks.errors import UndefinedStatistic
from reliability_checks.grouped import tally
from reliability_checks.stats.estimate import Interval

DRAWS = 2000
_SEED = 1979
_BINS_PER_UNIT = 40


def bootstrap_interval(
    frequency: Floats, statistic: Callable[[Floats], float], confidence: float
) -> Interval:
    """Percentile limits of `statistic` over redrawn item frequencies, some of which are zero.

    A draw on which the statistic is undefined counts against reliability, as minus infinity.
    Draws that do not vary say nothing of the uncertainty: the lower limit is then minus infinity.
    """
    values = np.full(DRAWS, -np.inf)
    for draw, redrawn in enumerate(_redraw(frequency)):
        try:
            values[draw] = statistic(redrawn)
        except UndefinedStatistic:
            continue
    values[np.isnan(values)] = -np.inf
    tail = (1 - confidence) / 2
    lower, upper = map(float, np.quantile(values, [tail, 1 - tail], method="inverted_cdf"))
    if lower >= upper - 1e-12:
        lower = -np.inf
    return Interval(lower, upper, confidence, "bootstrap percentile")


def linearised_bootstrap(
    value: float, frequency: Floats, influence: Floats, confidence: float
) -> Interval:
    """The bootstrap of `value` plus the items' mean influence, for data too large to refit.

    Items whose influence differs by a few percent are drawn as one, so a draw costs the same
    however many items there are. That loses less than a ten-thousandth of the variance.
    """
    total = frequency.sum()
    spread = np.sqrt((frequency * influence) @ influence / total) or 1.0
    bins = np.rint(np.arcsinh(influence / spread) * _BINS_PER_UNIT).astype(np.intp)
    bins -= bins.min()
    count, sums = tally(bins, frequency, 0), tally(bins, frequency * influence, 0)
    count, effect = count[count > 0], sums[count > 0] / count[count > 0] / total
    return bootstrap_interval(count, lambda redrawn: value + float(redrawn @ effect), confidence)


def _redraw(frequency: Floats) -> Iterator[Floats]:
    rng = np.random.default_rng(_SEED)
    total = round(frequency.sum())
    shares, plain = frequency / frequency.sum(), (frequency == 1).all()
    for _ in range(DRAWS):
        if plain:
            # Several times faster than the multinomial when no item is repeated.
            yield tally(rng.integers(total, size=total), None, total)
        else:
            yield rng.multinomial(total, shares).astype(np.float64)
