"""The figures that a paper reports beside a coefficient."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy.stats import chi2

from reliability_checks import DataError, measure
from tests.studies.data import study


def two_by_two(a, b, c, d):
    pairs = [("no", "no")] * a + [("no", "yes")] * b + [("yes", "no")] * c + [("yes", "yes")] * d
    return pd.DataFrame(pairs, columns=["test", "biopsy"]).reset_index(names="item")


def test_the_figures_of_two_labels():
    frame = two_by_two(60, 4, 16, 20)
    found = measure(frame, "cohen_kappa", layout="wide").two_labels
    assert [each.specific_agreement for each in found.labels] == approx([120 / 140, 40 / 60])
    assert (found.prevalence_index, found.bias_index) == approx((0.40, 0.12))
    assert found.mcnemar.p_value == approx(chi2.sf(11**2 / 20, 1))
    assert found.labels[1].sensitivity is None
    yes = measure(frame, "cohen_kappa", layout="wide", reference="biopsy").two_labels.labels[1]
    assert (yes.label, yes.sensitivity, yes.specificity) == (
        "yes",
        approx(20 / 24),
        approx(60 / 76),
    )


def test_with_two_labels_the_test_of_kappa_is_pearsons():
    a, b, c, d = 60, 4, 16, 20
    pearson = 100 * (a * d - b * c) ** 2 / ((a + b) * (c + d) * (a + c) * (b + d))
    test = measure(two_by_two(a, b, c, d), "cohen_kappa", layout="wide").test
    assert (test.z**2, test.p_value) == approx((pearson, chi2.sf(pearson, 1)))


def test_the_test_of_quadratic_kappa_is_that_of_the_correlation():
    first, second = np.random.default_rng(0).integers(1, 6, (2, 50))
    test = measure(first, second, "cohen_kappa", weights="quadratic").test
    assert test.z == approx(np.corrcoef(first, second)[0, 1] * 50**0.5)


def test_the_test_of_fleiss_kappa():
    labels = np.random.default_rng(0).choice(3, (40, 4), p=[0.6, 0.3, 0.1])
    p = np.bincount(labels.ravel()) / labels.size
    pq = p * (1 - p)
    error = (2 * (pq.sum() ** 2 - pq @ (1 - 2 * p)) / (40 * 4 * 3)) ** 0.5 / pq.sum()
    found = measure(labels, "fleiss_kappa")
    assert found.test.z == approx(found.value / error)


def trial(seed=0):
    rng = np.random.default_rng(seed)
    item, week = np.indices((30, 4)).reshape(2, -1)
    arm, dose = np.array(["a", "b", "c"])[item % 3], rng.normal(50, 5, len(item))
    rating = rng.normal(size=30)[item] + week * (item % 3) + rng.normal(0, 0.5, len(item))
    return pd.DataFrame(
        {"item": item, "week": week + 3.5, "arm": arm, "dose": dose, "rating": rating}
    )


def test_an_interaction_is_the_product_of_its_columns():
    frame = trial()
    products = {f"week_{arm}": frame.week * (frame.arm == arm) for arm in "bc"}
    products["week_dose"] = frame.week * frame.dose
    main = ["week", "arm", "dose"]
    by_hand = measure(frame.assign(**products), "mixed_icc", fixed_effects=[*main, *products])
    found = measure(frame, "mixed_icc", fixed_effects=["week:arm", *main, "week:dose"])
    assert found.value == approx(by_hand.value)
    assert found.fixed_effects[5].term == "week x arm: b"
    for ours, theirs in zip(found.fixed_effects, by_hand.fixed_effects, strict=True):
        assert (ours.estimate, ours.se) == approx((theirs.estimate, theirs.se), rel=1e-5)


def test_an_interaction_of_factors_is_a_mean_for_each_cell():
    frame = trial()
    effects = {"week": "factor", "arm": "factor", "week:arm": "interaction"}
    cells = frame.assign(cell=frame.arm + frame.week.astype(str))
    assert measure(frame, "mixed_icc", fixed_effects=effects).value == approx(
        measure(cells, "mixed_icc", fixed_effects="cell").value
    )


def test_a_colon_is_part_of_a_name_unless_both_sides_are_listed():
    frame = trial().rename(columns={"dose": "dose: mg"})
    assert measure(frame, "mixed_icc", fixed_effects="dose: mg").fixed_effects[1].term == "dose: mg"
    with pytest.raises(DataError, match="both are listed"):
        measure(frame, "mixed_icc", fixed_effects=["week", "week:arm"])


def test_visits_are_correlated_after_the_fixed_effects():
    frame = trial().drop([0, 5, 6])
    found = measure(frame, "mixed_icc", fixed_effects=["week"])
    left = frame.assign(rating=frame.rating - found.fixed_effects[1].estimate * frame.week)
    expected = left.pivot(index="item", columns="week", values="rating").corr()
    assert {each.visits: each.correlation for each in found.visit_correlations} == approx(
        {(str(a), str(b)): expected[a][b] for a, b in combinations(expected, 2)}
    )


def test_variance_components_have_intervals():
    frame = study(25, 3, 2).rename(columns={"rater": "visit"}).drop(columns="trial")
    found = measure(frame, "mixed_icc", visit="visit")
    variance, limits = found.variance, found.variance_intervals
    assert (limits.residual.lower, limits.residual.upper) == approx(
        variance.residual * 75 / chi2.ppf([0.975, 0.025], 75)
    )
    nested = measure(
        frame.assign(trial=frame.index % 2), "icc", rater="visit", replicate="trial", model="oneway"
    )
    for ours, theirs in (("item", "item"), ("visit", "interaction")):
        own, other = getattr(limits, ours), getattr(nested.variance_intervals, theirs)
        assert own.lower < getattr(variance, ours) < own.upper
        assert (own.lower, own.upper) == approx((other.lower, other.upper), rel=1e-3)
