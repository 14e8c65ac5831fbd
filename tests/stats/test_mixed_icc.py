import numpy as np
import pytest
from pytest import approx

from benchmarks.assumptions import FAULTS, SOUND, firing_rates
from reliability_checks.errors import DataError, UndefinedStatistic
from reliability_checks.stats.variance.assumptions import visit_times
from tests.builders import compute, encode, from_long

SUBJECT, VISIT = np.indices((40, 4)).reshape(2, -1)
SCORES = (
    np.random.default_rng(0).normal(size=160) + np.random.default_rng(1).normal(size=40)[SUBJECT]
)


def mixed(scores, columns, **options):
    columns = {name: np.asarray(values).tolist() for name, values in columns.items()}
    ratings = from_long(SUBJECT, None, scores.tolist(), covariates=columns)
    return compute("mixed_icc", ratings, **options)


def test_two_visits_worked_by_hand():
    scores = [102, 138, 98, 102, 106, 126, 94, 114, 100, 120]
    visits = {"visit": ["pre", "post"] * 5}
    ratings = from_long(np.repeat(range(5), 2), None, scores, covariates=visits)
    estimate = compute("mixed_icc", ratings, fixed_effects=["visit"])
    assert (estimate.variance.item, estimate.variance.residual) == approx((36, 64), rel=1e-4)
    assert estimate.measurement_error.difference_variance == approx(128, rel=1e-4)
    intercept, pre = estimate.fixed_effects
    assert pre.term == "visit: pre"
    assert (intercept.estimate, intercept.se) == approx((120, 20**0.5), rel=1e-4)
    assert (pre.estimate, pre.se) == approx((-20, (128 / 5) ** 0.5), rel=1e-4)


@pytest.mark.parametrize("slope", [2.0, 1e4])
def test_a_covariate_takes_out_its_effect_in_the_users_units(slope):
    plain = mixed(SCORES, {"day": VISIT}, fixed_effects=["day"])
    moved = mixed(SCORES + slope * VISIT, {"day": 1e8 + 10 * VISIT}, fixed_effects=["day"])
    assert moved.value == approx(plain.value, abs=1e-5)
    assert moved.fixed_effects[1].estimate == approx((plain.fixed_effects[1].estimate + slope) / 10)


@pytest.mark.parametrize(
    ("column", "message"),
    [
        (VISIT * 7 + 1, "'other' is collinear with 'day'"),
        (VISIT * 0, "'other' has the same value"),
        ([f"s{subject}" for subject in SUBJECT], "between items. Remove 'other'"),
    ],
)
def test_a_covariate_that_cannot_be_fitted_is_named(column, message):
    with pytest.raises(DataError, match=message):
        mixed(SCORES, {"day": VISIT, "other": column}, fixed_effects=["day", "other"])


def test_the_score_as_its_own_covariate_is_undefined():
    with pytest.raises(UndefinedStatistic, match="entirely"):
        mixed(SCORES, {"copy": SCORES * 2}, fixed_effects=["copy"])


def test_a_trend_is_in_doubt_until_it_is_modelled():
    def doubts(**options):
        estimate = mixed(SCORES + VISIT, {"day": VISIT}, visit="day", **options)
        return [found.name for found in estimate.assumptions if found.message in estimate.cautions]

    assert doubts() == ["time_trend"]
    assert doubts(fixed_effects=["day"]) == []


def test_unordered_visits_say_nothing_of_gaps_or_trend():
    site = np.array(["arm", "leg", "hip", "ear"])[VISIT]
    names = {found.name for found in mixed(SCORES, {"site": site}, visit="site").assumptions}
    assert "spread_by_visit" in names
    assert not names & {"time_trend", "correlation_by_gap"}


@pytest.mark.parametrize(
    "labels", [["v1", "v2", "v10"], ["2023-12-30", "2024-01-02", "2024-11-01"]]
)
def test_labels_with_an_evident_order(labels):
    codes, scale = encode(labels)
    assert (np.diff(visit_times(scale)[codes]) > 0).all()


def test_a_trivial_trend_in_much_data_is_not_in_doubt():
    rng = np.random.default_rng(0)
    subject, visit = np.indices((20_000, 4)).reshape(2, -1)
    scores = rng.normal(size=20_000)[subject] + rng.normal(size=80_000) + 0.05 * visit
    ratings = from_long(subject, None, scores.round(1).tolist(), covariates={"day": visit.tolist()})
    estimate = compute("mixed_icc", ratings, visit="day")
    assert next(a for a in estimate.assumptions if a.name == "time_trend").p_value < 1e-6
    assert not estimate.cautions
    assert len(estimate.residuals.fitted) == len(estimate.residuals.visit) == 2000


@pytest.mark.parametrize("fault", FAULTS)
def test_each_assumption_test_fires_on_its_fault(fault):
    # A variance that is truly zero is estimated at zero half of the time.
    assert firing_rates(100, fault, 40)[fault] >= (0.3 if fault == "positive_variances" else 0.8)


@pytest.mark.parametrize("scenario", SOUND)
def test_assumption_tests_seldom_fire_on_sound_data(scenario):
    assert max(firing_rates(60, scenario, 100).values()) <= 0.04
