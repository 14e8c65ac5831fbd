"""Each statistic's influences, against the change in its value when items count for more."""

import numpy as np
import pytest

from reliability_checks.frozen import replace
from reliability_checks.ratings import Covariate, Names, Ratings, Scale
from reliability_checks.stats.catalog import STATISTICS

ITEMS = 300
OPTIONS = [
    ("icc", {"model": "oneway"}),
    ("icc", {"type": "consistency"}),
    ("icc", {"unit": "average"}),
    ("mixed_icc", {"fixed_effects": ("visit",)}),
    ("cohen_kappa", {"weights": "quadratic"}),
    ("krippendorff_alpha", {"level": "ordinal"}),
    ("krippendorff_alpha", {"level": "interval"}),
]


def simulated(raters, *, yes_or_no=False, gaps=0.0):
    rng = np.random.default_rng(3)
    scores = rng.normal(size=(ITEMS, 1)) + rng.normal(np.arange(raters) / 3, 0.7, (ITEMS, raters))
    grades = (scores > 0.5) if yes_or_no else np.digitize(scores, [-1, 0, 0.5, 1.5])
    item, rater = np.nonzero(rng.random(scores.shape) >= gaps)
    return Ratings.build(
        item,
        rater,
        grades[item, rater].astype(int),
        Scale.yes_or_no("yes") if yes_or_no else Scale.of_numbers(np.arange(1.0, 6)),
        item_names=Names(ITEMS, str),
        rater_names=Names(raters, str),
        covariates={"visit": Covariate(rater, Scale.of_numbers(np.arange(float(raters))))},
    ).shared()


def both_influences(name, options, ratings):
    """Of a dozen groups of items: from the statistic's formula, and by a finite difference."""
    statistic, step = STATISTICS[name], 0.02
    options = {**statistic.options, **options}

    def log_shortfall(frequency):
        weighted = replace(ratings, frequency=frequency)
        value = statistic.compute(weighted, options, confidence=0.95, interval="classic").value
        return np.log(value if statistic.measures_error else 1 - value)

    groups = np.arange(ratings.n_items) % 12 == np.arange(12)[:, None]
    moves = [log_shortfall(1 + step * each) - log_shortfall(1 - step * each) for each in groups]
    return groups @ statistic.influence_on(ratings, options).effect, np.array(moves) / (2 * step)


@pytest.mark.parametrize(("name", "options"), [*((name, {}) for name in STATISTICS), *OPTIONS])
def test_influence_is_the_derivative_by_an_items_frequency(name, options):
    statistic = STATISTICS[name]
    raters = 2 if statistic.raters == "two" or statistic.needs_reference else 3
    ratings = simulated(raters, yes_or_no=statistic.counts_matches)
    formula, numerical = both_influences(name, options, ratings)
    assert formula == pytest.approx(numerical, abs=0.03 * np.abs(numerical).max())


@pytest.mark.parametrize("name", ["icc", "mixed_icc", "fleiss_kappa", "krippendorff_alpha"])
def test_with_gaps_it_is_close(name):
    formula, numerical = both_influences(name, {}, simulated(4, gaps=0.3))
    assert np.corrcoef(formula, numerical)[0, 1] > 0.95
    assert formula.std() == pytest.approx(numerical.std(), rel=0.15)
