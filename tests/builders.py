"""Small ways to make `Ratings` in tests."""

import numpy as np

from reliability_checks.ratings import Covariate, Names, Ratings, Scale
from reliability_checks.stats.catalog import STATISTICS

# Shrout and Fleiss (1979), Psychological Bulletin 86, 420-428: six targets by four judges.
SHROUT_FLEISS = [
    [9, 2, 5, 8],
    [6, 1, 3, 2],
    [8, 4, 6, 8],
    [7, 1, 2, 6],
    [10, 5, 6, 9],
    [6, 2, 4, 7],
]


def encode(values, categories=None):
    """Codes and the scale for numbers, words or frozensets."""
    values = list(values)
    if values and isinstance(values[0], frozenset):
        sets = tuple(sorted(set(values), key=sorted))
        labels = Names.of([" + ".join(sorted(members)) for members in sets])
        return np.array([sets.index(v) for v in values]), Scale(labels, sets=sets)
    distinct = list(categories or sorted(set(values)))
    position = {value: code for code, value in enumerate(distinct)}
    codes = np.array([position[value] for value in values], dtype=np.int32)
    if not any(isinstance(value, str) for value in distinct):
        scores = np.array(distinct, dtype=float)
    else:
        scores = np.arange(1.0, len(distinct) + 1) if categories else None
    return codes, Scale(Names.of([str(v) for v in distinct]), scores, declared=bool(categories))


def from_long(item, rater, values, *, categories=None, frequency=None, covariates=None):
    """Ratings from integer item and rater codes; `rater` may be None."""
    item = np.asarray(item, dtype=np.int32)
    rater = None if rater is None else np.asarray(rater, dtype=np.int32)
    return Ratings.build(
        item,
        rater,
        *encode(values, categories),
        item_names=Names(int(item.max(initial=-1)) + 1, lambda code: f"i{code + 1}"),
        rater_names=Names(
            0 if rater is None else int(rater.max(initial=-1)) + 1, lambda code: f"r{code + 1}"
        ),
        frequency=None if frequency is None else np.asarray(frequency, dtype=float),
        covariates={name: Covariate(*encode(v)) for name, v in (covariates or {}).items()},
    )


def from_wide(rows, **keys):
    """Ratings from one row per item; None or NaN is no rating."""
    cells = [
        (item, rater, value)
        for item, row in enumerate(rows)
        for rater, value in enumerate(row)
        if value is not None and value == value
    ]
    return from_long(*zip(*cells, strict=True), **keys)


def compute(name, ratings, *, confidence=0.95, interval="calibrated", **options):
    statistic = STATISTICS[name]
    options = {**statistic.options, **options}
    return statistic.compute(ratings, options, confidence=confidence, interval=interval)
