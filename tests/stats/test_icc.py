import math

import numpy as np
import pytest
from msgspec.structs import astuple
from pytest import approx
from scipy.optimize import minimize_scalar

from reliability_checks.errors import DataError, UndefinedStatistic
from tests.builders import SHROUT_FLEISS, compute, from_long, from_wide


def icc(rows, **options):
    return compute("icc", from_wide(rows), **options)


def simulated(items, raters, *, gaps=0.0, item_sd=1.0, rater_sd=0.5, seed=0):
    rng = np.random.default_rng(seed)
    scores = rng.normal(0, item_sd, (items, 1)) + rng.normal(0, rater_sd, raters)
    scores += rng.normal(0, 0.7, scores.shape)
    missing = rng.random(scores.shape) < gaps
    missing[missing.sum(axis=1) > raters - 2] = False
    return np.where(missing, np.nan, scores)


def textbook_deviance(scores, item_ratio, rater_ratio):
    """The REML criterion from the full covariance matrix, with the residual profiled out."""
    item, rater = np.nonzero(~np.isnan(scores))
    y, ones = scores[item, rater], np.ones(len(item))
    covariance = np.eye(len(y)) + item_ratio * (item[:, None] == item)
    covariance += rater_ratio * (rater[:, None] == rater)
    inverse = np.linalg.inv(covariance)
    information = ones @ inverse @ ones
    squares = y @ inverse @ y - (ones @ inverse @ y) ** 2 / information
    return np.linalg.slogdet(covariance)[1] + np.log(information) + (len(y) - 1) * np.log(squares)


@pytest.mark.parametrize(
    ("model", "kind", "unit", "name", "published"),
    [
        ("oneway", "agreement", "single", "ICC(1,1)", 0.17),
        ("twoway_random", "agreement", "single", "ICC(2,1)", 0.29),
        ("twoway_mixed", "consistency", "single", "ICC(3,1)", 0.71),
        ("oneway", "agreement", "average", "ICC(1,k)", 0.44),
        ("twoway_random", "agreement", "average", "ICC(2,k)", 0.62),
        ("twoway_mixed", "consistency", "average", "ICC(3,k)", 0.91),
    ],
)
def test_shrout_and_fleiss_six_forms(model, kind, unit, name, published):
    estimate = icc(SHROUT_FLEISS, model=model, type=kind, unit=unit)
    assert (round(estimate.value, 2), estimate.model.shrout_fleiss) == (published, name)


def test_classic_limits_and_test_match_r_psych():
    estimate = icc(SHROUT_FLEISS, interval="classic")
    limits = (estimate.interval.lower, estimate.interval.upper)
    assert limits == approx((0.018787, 0.761084), abs=1e-6)
    assert estimate.test.p_value == approx(0.000135, abs=1e-6)
    assert estimate.measurement_error.standard_error == approx(math.sqrt(5.244444 + 1.019444))


def test_negative_values_are_kept_and_an_average_past_its_pole_is_minus_infinity():
    assert icc([[1, 4], [2, 5], [3, 2], [4, 3], [5, 1]]).value == approx(-1.25)
    average = icc([[1, 4, 2], [2, 3, 3], [3, 3, 1], [4, 1, 4], [3, 3, 2]], unit="average")
    assert average.value == average.interval.lower == -math.inf
    assert average.cautions


@pytest.mark.parametrize(
    "rows",
    [
        [[1, 2, 3]],
        [[1, 2]] * 5,
        [[1, None], [None, 2]],
        [[1, 1, None, None]] * 9 + [[None, None, 5, 5]] * 9,
    ],
    ids=["one item", "constant raters", "nothing shared", "panel confounded with item"],
)
def test_data_that_shows_nothing_is_undefined(rows):
    with pytest.raises(UndefinedStatistic):
        icc(rows)


def test_values_too_large_to_square_are_refused():
    with pytest.raises(DataError, match="1e\\+200"):
        icc([[1, 2], [3, 1e200]])


@pytest.mark.parametrize("two_way", [True, False])
def test_many_blocks_in_any_row_order_match_the_formula(two_way):
    scores = simulated(20_000, 3).round(1)
    item, rater = np.indices(scores.shape).reshape(2, -1)[
        :, np.random.default_rng(0).permutation(60_000)
    ]
    ratings = from_long(item, rater, (scores[item, rater] + 1e8).tolist())
    within = scores - scores.mean(axis=1, keepdims=True)
    error = (within.var(axis=0, ddof=1).sum() if two_way else (within**2).sum() / 20_000) / 2
    options = {"type": "consistency"} if two_way else {"model": "oneway"}
    assert compute("icc", ratings, **options).variance.residual == approx(error)


@pytest.mark.parametrize("rater_sd", [1.0, 1e5])
def test_reml_equals_anova_on_complete_data(rater_sd):
    scores = simulated(30, 4, rater_sd=rater_sd)
    reml, anova = (astuple(icc(scores, method=method).variance)[:3] for method in ("reml", "anova"))
    assert reml == approx(anova, rel=1e-4)


@pytest.mark.parametrize(("items", "raters", "gaps"), [(25, 5, 0.3), (20, 40, 0.9), (5, 260, 0.7)])
def test_reml_minimises_the_textbook_criterion(items, raters, gaps):
    scores = simulated(items, raters, gaps=gaps)
    variance = icc(scores).variance
    item, rater = variance.item / variance.residual, variance.rater / variance.residual
    best = textbook_deviance(scores, item, rater)
    for a, b in ((1.01, 1), (0.99, 1), (1, 1.01), (1, 0.99)):
        assert textbook_deviance(scores, item * a, rater * b) >= best - 1e-9


def test_profile_limits_lie_where_the_criterion_has_risen_by_chi_square():
    scores = simulated(15, 5, gaps=0.3)
    estimate = icc(scores, interval="classic")

    def lowest(value):
        ratios = np.geomspace(0.005, 20, 150)
        return min(textbook_deviance(scores, value / (1 - value) * (1 + b), b) for b in ratios)

    for limit in (estimate.interval.lower, estimate.interval.upper):
        assert lowest(limit) - lowest(estimate.value) == approx(3.8415, abs=0.01)


def test_items_that_do_not_differ_have_a_variance_of_zero():
    scores = simulated(30, 4, gaps=0.2, rater_sd=0.0)
    estimate = icc(scores - np.nanmean(scores, axis=1, keepdims=True))
    assert (estimate.value, estimate.interval.lower) == approx((0, 0), abs=1e-12)


def test_an_exact_offset_with_gaps_is_consistent_but_does_not_agree():
    rows = [[1, 3, None], [None, 5, 4], [5, None, 6], [2, 4, 3], [4, 6, 5]]
    assert icc(rows, type="consistency").value == 1
    assert icc(rows).value == approx(2.5 / 3.5)


@pytest.mark.parametrize("interval", ["calibrated", "bootstrap"])
@pytest.mark.parametrize("gaps", [[], [[1, 1, None], [None, 0, 0]]])
def test_a_few_agreeing_items_prove_less_than_many(interval, gaps):
    rows = [[0, 0, 0], [1, 1, 1]]
    few, many = (icc(rows * n + gaps, model="twoway_mixed", interval=interval) for n in (5, 200))
    assert few.value == many.value == 1
    assert few.interval.lower < 0.8 < 0.95 < many.interval.lower


@pytest.mark.parametrize("model", ["oneway", "twoway_random"])
def test_items_rated_once_cannot_supply_the_item_variance(model):
    once = [[score, None] for score in range(-20, 20)]
    estimate = icc([*simulated(30, 2, item_sd=0.1), *once], model=model)
    assert estimate.value < 0.4
    assert estimate.counts.items == 30
    assert "40 items rated only once" in estimate.cautions[0]


def test_an_average_with_gaps_uses_the_ratings_per_item():
    scores = simulated(60, 12, gaps=0.6)
    rated = ~np.isnan(scores)
    sizes = rated.sum(axis=1)
    k = 1 / np.mean(1 / sizes)
    shares = rated / sizes[:, None]
    q = 1 / k - (shares @ shares.T)[~np.eye(60, dtype=bool)].mean()
    s, r, e, *_ = astuple(icc(scores).variance)
    assert icc(scores, unit="average").value == approx(s / (s + (r + e) / k))
    assert icc(scores, unit="average", type="consistency").value == approx(s / (s + q * r + e / k))


def test_separate_panels_get_a_caution():
    scores = simulated(40, 4)
    scores[:20, :2] = scores[20:, 2:] = np.nan
    assert "2 panels" in icc(scores).cautions[0]


def test_raters_who_each_rate_once_give_the_one_way_icc():
    scores = simulated(20, 2)
    ratings = from_long(np.repeat(range(20), 2), range(40), scores.ravel().tolist())
    assert compute("icc", ratings).value == approx(icc(scores, model="oneway").value, abs=1e-5)
    with pytest.raises(UndefinedStatistic, match="oneway"):
        compute("icc", ratings, type="consistency")


def test_a_very_large_pool_gets_a_named_moment_estimate():
    rng = np.random.default_rng(0)
    item = np.repeat(range(8000), 3)
    rater = rng.integers(1500, size=24_000) * 3 + np.arange(24_000) % 3
    scores = rng.normal(size=8000)[item] + rng.normal(0, 0.5, 4500)[rater]
    ratings = from_long(item, rater, (scores + rng.normal(0, 0.7, 24_000)).round(2).tolist())
    estimate = compute("icc", ratings)
    assert "moments" in estimate.model.estimator
    assert 0.54 < estimate.interval.lower < 1 / 1.74 < estimate.interval.upper < 0.61
    with pytest.raises(DataError, match="at most 3,000 raters"):
        compute("icc", ratings, method="reml")
    with pytest.raises(DataError, match="interval: calibrated"):
        compute("icc", ratings, interval="bootstrap")


def test_few_random_raters_point_to_the_mixed_model():
    scores = simulated(200, 3)
    random, fixed = icc(scores), icc(scores, model="twoway_mixed")
    assert random.interval.lower < fixed.interval.lower - 0.1
    assert "More raters" in str(random.advice[0])


@pytest.mark.parametrize(("gaps", "model"), [(0.0, "twoway_mixed"), (0.2, "oneway")])
def test_the_bootstrap_is_near_the_calibrated_interval(gaps, model):
    scores = simulated(150, 4, gaps=gaps)
    drawn, closed = (icc(scores, model=model, interval=i) for i in ("bootstrap", "calibrated"))
    assert "bootstrap" in drawn.interval.method
    assert drawn.interval.lower == approx(closed.interval.lower, abs=0.04)


@pytest.mark.parametrize(("items", "raters", "gaps"), [(25, 5, 0.3), (12, 3, 0.2)])
def test_fixed_raters_with_gaps_match_reml_on_the_full_matrices(items, raters, gaps):
    scores = simulated(items, raters, gaps=gaps, rater_sd=2.0)
    item, rater = np.nonzero(~np.isnan(scores))
    # REML is the likelihood of the contrasts that are free of the raters' means.
    contrasts = np.linalg.svd(np.eye(raters)[rater])[0][:, raters:]
    y, same_item = contrasts.T @ scores[item, rater], item[:, None] == item

    def deviance(value):
        covariance = contrasts.T @ (value * same_item + (1 - value) * np.eye(len(item))) @ contrasts
        squares = y @ np.linalg.solve(covariance, y)
        return np.linalg.slogdet(covariance)[1] + len(y) * math.log(squares)

    best = minimize_scalar(deviance, bounds=(0, 0.999), options={"xatol": 1e-10})
    estimate = icc(scores, model="twoway_mixed", type="consistency", interval="classic")
    assert estimate.value == approx(best.x, abs=1e-6)
    assert estimate.variance.rater is None
    for limit in (estimate.interval.lower, estimate.interval.upper):
        assert deviance(limit) - best.fun == approx(3.84146, abs=1e-4)


def test_uneven_oneway_anova_matches_the_textbook_formula():
    scores = simulated(30, 5, gaps=0.4)
    sizes, means = (~np.isnan(scores)).sum(axis=1), np.nanmean(scores, axis=1)
    between = sizes @ (means - np.nanmean(scores)) ** 2 / 29
    within = np.nansum((scores - means[:, None]) ** 2) / (sizes.sum() - 30)
    size = (sizes.sum() - sizes @ sizes / sizes.sum()) / 29  # Donner's (1986) n0
    estimate = icc(scores, model="oneway", method="anova")
    assert estimate.value == approx((between - within) / (between + (size - 1) * within))
    assert estimate.variance.residual == approx(within)


def test_with_many_items_the_agreement_limits_are_those_of_the_rater_variance():
    items, raters = 2000, 4
    estimate = icc(simulated(items, raters, rater_sd=1.0))
    variance = estimate.variance
    # With this many items, nearly all the doubt is in the raters' chi-square on 3 df.
    for limit, quantile in ((estimate.interval.lower, 0.2158), (estimate.interval.upper, 9.3484)):
        rater = variance.rater * (raters - 1) / quantile
        assert limit == approx(
            variance.item / (variance.item + rater + variance.residual), abs=0.01
        )
