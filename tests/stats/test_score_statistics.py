import numpy as np
import pytest
from pytest import approx

from benchmarks.coverage.scores import Study
from benchmarks.coverage.study import Design, simulate
from reliability_checks.errors import UndefinedStatistic
from tests.builders import SHROUT_FLEISS, compute, from_wide

PAIRS = np.random.default_rng(0).multivariate_normal([0, 0.5], [[1, 1], [1, 2]], 80)


def test_cronbach_matches_r_psych_and_counts_what_it_left_out():
    ratings = from_wide([*SHROUT_FLEISS, [1, None, 9, 9]])
    estimate = compute("cronbach_alpha", ratings, interval="classic")
    assert (estimate.value, estimate.interval.lower) == approx((0.9093155, 0.6756747))
    assert estimate.single.estimate == approx(0.7148407)
    assert "1 of 7 items" in estimate.cautions[0]


def test_kendall_with_ties_matches_r_irr():
    estimate = compute("kendall_w", from_wide(SHROUT_FLEISS))
    assert (estimate.value, estimate.test.p_value) == approx((0.8870370, 0.00328951))


def test_pearson_and_lin_follow_their_definitions():
    (xx, xy), (_, yy) = np.cov(PAIRS.T, ddof=0)
    gaps = PAIRS[:, 0] - PAIRS[:, 1]
    pearson, lin = (compute(name, from_wide(PAIRS)) for name in ("pearson_r", "lin_ccc"))
    assert pearson.value == approx(xy / (xx * yy) ** 0.5)
    assert lin.value == approx(2 * xy / (xx + yy + gaps.mean() ** 2))
    assert lin.mean_difference.upper == approx(gaps.mean() + 1.99045 * gaps.std() / 79**0.5)


def test_pearson_says_when_it_hides_an_offset():
    estimate = compute("pearson_r", from_wide([[x, x + 5] for x in range(1, 7)]))
    assert estimate.value == approx(1)
    assert "'r2' scores 5 higher than 'r1'" in estimate.cautions[0]


@pytest.mark.parametrize("name", ["pearson_r", "lin_ccc"])
def test_a_rater_who_never_varies_is_named(name):
    with pytest.raises(UndefinedStatistic, match="'r2'"):
        compute(name, from_wide([[x, 0.1] for x in range(9)]))


@pytest.mark.parametrize("name", ["pearson_r", "lin_ccc", "kendall_w", "cronbach_alpha"])
def test_the_bootstrap_is_near_the_calibrated_interval(name):
    drawn, closed = (
        compute(name, from_wide(PAIRS), interval=i) for i in ("bootstrap", "calibrated")
    )
    assert drawn.interval.lower < drawn.value < drawn.interval.upper
    assert drawn.interval.lower == approx(closed.interval.lower, abs=0.08)


@pytest.mark.parametrize(
    ("study", "statistic"),
    [
        (Study(100, 3, 0.8, bias=0.5), "icc"),
        (Study(50, 2, 0.8, "0/1 at 90/10"), "icc"),
        (Study(50, 2, 0.8, "0/1 at 90/10"), "lin_ccc"),
    ],
)
def test_calibrated_limits_hold_where_the_textbook_ones_do_not(study, statistic):
    design = Design("test", study.describe(), study.items, study.icc, study.sample, statistic, {})
    outcome = simulate(design, 500)
    assert outcome.calibrated.lower <= 0.04 < 0.1 < outcome.classic.lower


def test_light_tailed_items_do_not_hide_heavy_tailed_errors():
    """The same mean squares and errors, with item levels at two points or spread like a bell."""
    errors = np.tile([0.2, -0.2, 0.1, -0.1, 1.0, -0.2, 0.2, -0.1, 0.1, -1.0], 10)
    bell = np.random.default_rng(0).normal(size=100)
    two_points, bell_shaped = (
        compute("icc", from_wide(np.c_[level + errors, level - errors]), model="oneway")
        for level in (np.repeat([-2, 2], 50), 2 * (bell - bell.mean()) / bell.std())
    )
    assert two_points.value == approx(bell_shaped.value)
    assert two_points.interval.lower == approx(bell_shaped.interval.lower, abs=0.002)
