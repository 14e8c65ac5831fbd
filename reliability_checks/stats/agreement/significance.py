"""The test of kappa = 0, whose standard error is the one under that hypothesis."""

from math import erfc, sqrt

import numpy as np

from reliability_checks.kinds.metrics import label_shares
from reliability_checks.ratings import Ratings
from reliability_checks.stats.estimate import Matrices, SignificanceTest


def two_rater_test(kappa: float, table: Matrices) -> SignificanceTest | None:
    """For any weights (Fleiss, Cohen and Everitt 1969). None if a rater never varies."""
    expected, weights = np.array(table.expected), np.array(table.weights)
    items = float(expected.sum())
    rows, columns = expected.sum(axis=1) / items, expected.sum(axis=0) / items
    to_rows = rows @ weights
    by_chance = float(to_rows @ columns)
    centred = weights - (weights @ columns)[:, None] - to_rows + by_chance
    return _z_test(kappa, float(rows @ centred**2 @ columns) / by_chance**2, items)


def pooled_test(kappa: float, ratings: Ratings) -> SignificanceTest | None:
    """For unweighted Fleiss' kappa (Fleiss, Nee and Landis 1979), with any numbers of ratings."""
    shared = ratings.shared()
    frequency, sizes, items = shared.frequency, shared.sizes, shared.total_items
    shares = label_shares(shared, frequency)
    alike = float(shares @ shares)
    of_pair = (alike + alike**2 - 2 * float(shares**2 @ shares)) / (1 - alike) ** 2
    return _z_test(kappa, of_pair * 2 * float(frequency / sizes @ (1 / (sizes - 1))) / items, items)


def _z_test(kappa: float, item_variance: float, items: float) -> SignificanceTest | None:
    if item_variance < 1e-15:
        return None
    z = kappa / sqrt(item_variance / items)
    return SignificanceTest(erfc(abs(z) / sqrt(2)), z=z)
