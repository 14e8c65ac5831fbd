"""`mixed_icc` with several values at one visit, and with declared factors."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy.optimize import minimize, minimize_scalar

from reliability_checks import measure
from reliability_checks.errors import ReliabilityError


def study(subjects, visits=2, replicates=3, *, kept=1.0, noise=0.3, seed=0):
    rng = np.random.default_rng(seed)
    item, visit, _ = np.indices((subjects, visits, replicates)).reshape(3, -1)
    dose, site = rng.normal(size=len(item)), item % 3
    rating = rng.normal(size=subjects)[item] + rng.normal(0, 0.8, (subjects, visits))[item, visit]
    rating += rng.normal(0, noise, len(item))
    columns = {"item": item, "visit": visit, "dose": dose, "site": site, "rating": rating}
    return pd.DataFrame(columns)[rng.random(len(item)) < kept]


def test_balanced_replicates_give_the_nested_anova():
    frame = study(30, 3, 2)
    scores = frame.rating.to_numpy().reshape(30, 3, 2)
    residual = scores.var(axis=2, ddof=1).mean()
    of_visits = scores.mean(axis=2).var(axis=1, ddof=1).mean()
    visit, item = of_visits - residual / 2, scores.mean(axis=(1, 2)).var(ddof=1) - of_visits / 3
    estimate = measure(frame, "mixed_icc", visit="visit")
    found = estimate.variance
    assert (found.item, found.visit, found.residual) == approx((item, visit, residual), rel=1e-5)
    assert estimate.value == approx(item / (item + visit + residual), rel=1e-5)
    assert estimate.measurement_error.standard_error**2 == approx(visit + residual, rel=1e-5)


def test_uneven_replicates_match_reml_on_the_full_matrices():
    frame = study(40, 2, 2, kept=0.85).sample(frac=1, random_state=0)
    frame = frame[frame.groupby("item").visit.transform("nunique") == 2]
    item, visit, y = (frame[name].to_numpy() for name in ("item", "visit", "rating"))
    design = np.column_stack([np.ones(len(y)), frame.dose, frame.site == 1, frame.site == 2])
    same_item = item[:, None] == item
    same_visit = same_item & (visit[:, None] == visit)

    def fit(icc, share):
        covariance = icc * same_item + (1 - icc) * (
            share * same_visit + (1 - share) * np.eye(len(y))
        )
        inverse = np.linalg.inv(covariance)
        information = design.T @ inverse @ design
        slopes = np.linalg.solve(information, design.T @ inverse @ y)
        squares = (y - design @ slopes) @ inverse @ (y - design @ slopes)
        logs = np.linalg.slogdet(covariance)[1] + np.linalg.slogdet(information)[1]
        errors = np.sqrt(np.linalg.inv(information).diagonal() * squares / (len(y) - 4))
        return logs + (len(y) - 4) * np.log(squares), slopes, errors

    best = minimize(lambda at: fit(*at)[0], [0.5, 0.8], bounds=[(0, 0.99)] * 2, tol=1e-12)
    effects = {"dose": "number", "site": "factor"}
    estimate = measure(frame, "mixed_icc", visit="visit", fixed_effects=effects)
    assert estimate.value == approx(best.x[0], abs=1e-5)
    _, slopes, errors = fit(*best.x)
    assert [each.estimate for each in estimate.fixed_effects] == approx(slopes, abs=1e-4)
    assert [each.se for each in estimate.fixed_effects] == approx(errors, abs=1e-4)
    for limit in (estimate.interval.lower, estimate.interval.upper):
        lowest = minimize_scalar(lambda share, icc=limit: fit(icc, share)[0], bounds=(0, 0.99))
        assert lowest.fun - best.fun == approx(3.8415, abs=1e-3)


@pytest.mark.parametrize("interval", ["classic", "calibrated"])
def test_near_copies_of_each_measurement_add_nothing(interval):
    copies = study(40, noise=1e-7)
    once, thrice = (measure(each, "mixed_icc", interval=interval) for each in (copies[::3], copies))
    assert once.variance.visit is None
    assert thrice.value == approx(once.value, abs=1e-4)
    assert thrice.interval.lower == approx(once.interval.lower, abs=1e-3)


def test_subjects_seen_at_one_visit_are_not_counted():
    frame = study(40)
    estimate = measure(frame[(frame.item < 5) | (frame.visit == 0)], "mixed_icc")
    assert estimate.counts.items == 5


def test_replicates_at_a_single_visit_say_so():
    estimate = measure(study(30, visits=1), "mixed_icc", visit="visit")
    assert estimate.variance.visit is None
    assert "replicates at one visit" in estimate.cautions[0]


def test_a_declared_factor_a_category_and_words_are_the_same_model():
    frame = study(30, replicates=1)
    frame["rating"] += 3 * (frame.site == 1)

    def value(site, effects):
        return measure(frame.assign(site=site), "mixed_icc", fixed_effects=effects).value

    words, slope = value("s" + frame.site.astype(str), ["site"]), value(frame.site, ["site"])
    assert words < slope - 0.1
    assert value(frame.site, {"site": "factor"}) == approx(words)
    assert value(frame.site.astype("category"), ["site"]) == approx(words)
    assert value(frame.site.astype("category"), {"site": "number"}) == approx(slope)


@pytest.mark.parametrize(
    ("effects", "message"),
    [({"site": "number"}, "text in the numeric"), ({"site": "category"}, "`factor` or `number`")],
)
def test_a_wrong_declaration_is_refused(effects, message):
    frame = study(30)
    with pytest.raises(ReliabilityError, match=message):
        measure(frame.assign(site="s" + frame.site.astype(str)), "mixed_icc", fixed_effects=effects)
