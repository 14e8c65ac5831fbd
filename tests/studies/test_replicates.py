"""`replicate` and `between`."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy.optimize import minimize
from scipy.stats import f

from reliability_checks import ConfigError, DataError, UndefinedStatistic, measure
from tests.command import gate, said
from tests.studies.data import TRIALS, labelled, study, text

INTRA = {"between": "replicates"}


def components(estimate):
    found = estimate.variance
    return found.item, found.rater, found.interaction, found.residual


def by_anova(scores):
    n, k, m = scores.shape
    cells = scores.mean(axis=2)
    left = cells - cells.mean(axis=0) - cells.mean(axis=1, keepdims=True) + cells.mean()
    both, error = m * (left**2).sum() / ((n - 1) * (k - 1)), scores.var(axis=2, ddof=1).mean()
    item = cells.mean(axis=1).var(ddof=1) - both / (k * m)
    return item, cells.mean(axis=0).var(ddof=1) - both / (n * m), (both - error) / m, error


def by_dense_reml(frame):
    item, rater = (np.equal.outer(*[frame[key].to_numpy()] * 2) for key in ("item", "rater"))
    parts, y = np.array([item, rater, item & rater, np.eye(len(frame))], float), frame.rating.values

    def deviance(logs):
        covariance = np.tensordot(np.exp(logs), parts, 1)
        of_ones, of_y = np.linalg.solve(covariance, np.c_[np.ones(len(y)), y]).T
        squares = y @ of_y - of_y.sum() ** 2 / of_ones.sum()
        return np.linalg.slogdet(covariance)[1] + np.log(of_ones.sum()) + squares

    return np.exp(minimize(deviance, np.log([1, 0.2, 0.2, 0.1])).x)


def test_a_balanced_design_has_the_anova_and_both_iccs():
    frame = study(12, 3, 3)
    s, r, sr, e = expected = by_anova(frame.rating.to_numpy().reshape(12, 3, 3))
    shuffled = frame.sample(frac=1, random_state=1)
    assert components(measure(shuffled, "icc", **TRIALS)) == approx(expected)
    for keys, value in [
        ({}, s / (s + r + sr + e)),
        ({"type": "consistency"}, s / (s + sr + e)),
        (INTRA, (s + r + sr) / (s + r + sr + e)),
        (INTRA | {"type": "consistency"}, (s + sr) / (s + sr + e)),
        (INTRA | {"unit": "average"}, (s + r + sr) / (s + r + sr + e / 3)),
    ]:
        for interval in ("classic", "calibrated"):
            found = measure(shuffled, "icc", interval=interval, **TRIALS, **keys)
            assert found.value == approx(value)
            assert found.interval.lower < value < found.interval.upper < 1
            assert (found.counts.items, found.counts.raters, found.counts.ratings) == (12, 3, 108)


def test_an_average_is_that_of_all_an_items_ratings():
    frame = study()
    ours = measure(frame, "icc", unit="average", **TRIALS)
    means = measure(frame.drop(columns="trial"), "icc", unit="average", duplicates="mean")
    assert (ours.value, ours.interval.lower) == approx((means.value, means.interval.lower), 1e-3)
    assert "reliability of a rater's mean" in " ".join(means.cautions)


@pytest.mark.parametrize(("items", "raters", "kept"), [(14, 4, 0.7), (45, 2, 0.93)])
def test_an_uneven_design_has_the_reml_estimates(items, raters, kept):
    frame = study(items, raters, 2, kept=kept, seed=3)
    frame = frame[frame.groupby("item").rater.transform("nunique") > 1]
    found = measure(frame, "icc", **TRIALS)
    assert found.model.estimator == "REML"
    assert components(found) == approx(by_dense_reml(frame), rel=2e-3)


def test_reml_equals_the_anova_where_that_has_no_negative_variance():
    frame = study(seed=1)
    reml, anova = (measure(frame, "icc", method=each, **TRIALS) for each in ("reml", "anova"))
    assert components(reml) == approx(components(anova), rel=1e-4)
    assert reml.interval.lower == approx(anova.interval.lower, rel=1e-4)


def test_one_rater_needs_no_column_and_has_the_one_way_limits():
    frame = study(20, 1, 3).drop(columns="rater")
    scores = frame.rating.to_numpy().reshape(20, 3)
    ratio = 3 * scores.mean(axis=1).var(ddof=1) / scores.var(axis=1, ddof=1).mean()
    least, found = ratio / f.ppf(0.975, 19, 40), measure(frame, "icc", **TRIALS, **INTRA)
    assert (found.value, found.interval.lower) == approx(
        ((ratio - 1) / (ratio + 2), (least - 1) / (least + 2))
    )
    with pytest.raises(DataError, match="between: replicates"):
        measure(frame, "icc", **TRIALS)


@pytest.mark.parametrize("kept", [1.0, 0.8])
def test_replicates_that_agree_exactly_are_no_copies(tmp_path, kept):
    frame = text(study(80, kept=kept, noise=0))
    (within,) = gate(tmp_path, frame, TRIALS, statistic="icc", **INTRA)
    (between,) = gate(tmp_path, frame, TRIALS, statistic="icc", min=0.5)
    assert (within.status, within.estimate, between.status) == ("pass", approx(1), "pass")
    assert not within.copied and not between.copied


def test_a_rater_who_copies_another_is_still_found(tmp_path):
    frame = study(80, 2)
    frame.loc[frame.rater == "b", "rating"] = frame[frame.rater == "a"].rating.to_numpy()
    (result,) = gate(tmp_path, text(frame), TRIALS, statistic="icc")
    assert (result.status, result.reason) == ("error", "copied")


def test_labels_use_each_raters_first_replicate():
    frame = labelled(study(60, 2))
    frame["trial"] = frame.trial.map({1: "day 2", 2: "day 10"})
    found = measure(frame[::-1], "cohen_kappa", **TRIALS)
    first = frame[frame.trial == "day 2"].drop(columns="trial")
    assert found.value == approx(measure(first, "cohen_kappa").value)
    assert found.account.ratings_dropped == {"later_replicate": 120}
    assert "'trial day 2'" in " ".join(found.cautions)


def test_labels_between_replicates_pooled_and_for_each_rater(tmp_path):
    frame = labelled(study(60, 2))
    cells = frame.assign(item=frame.item.astype(str) + frame.rater, rater=frame.trial)
    pooled, plain = measure(frame, "cohen_kappa", **TRIALS, **INTRA), measure(cells, "cohen_kappa")
    assert (pooled.value, pooled.counts.items) == (approx(plain.value), 60)
    assert pooled.interval.lower < plain.interval.lower
    for result in gate(tmp_path, text(frame), TRIALS, per="rater", **INTRA):
        own = cells[frame.rater == result.slice["rater"]]
        assert result.estimate == approx(measure(own, "cohen_kappa").value)


def test_each_pair_is_measured_as_if_alone(tmp_path):
    frame = study()
    results = gate(tmp_path, text(frame), TRIALS, statistic="icc", per="pair")
    assert [each.estimate for each in results] == approx(
        [measure(frame, "icc", raters=[*pair], **TRIALS).value for pair in ("ab", "ac", "bc")]
    )


def test_trials_in_rows_or_in_headings_give_the_same():
    frame = study()
    by_rater = frame.pivot(index=["item", "trial"], columns="rater", values="rating").reset_index()
    headed = frame.assign(rater=frame.rater + frame.trial.astype(str))
    headed = headed.pivot(index="item", columns="rater", values="rating").reset_index()
    expected = approx(measure(frame, "icc", **TRIALS).value)
    assert measure(by_rater, "icc", layout="wide", **TRIALS).value == expected
    assert measure(headed, "icc", headings="{rater}{trial:d}", **TRIALS).value == expected


def test_guards_see_the_later_replicates(tmp_path):
    frame = study(40, 2, noise=1.5)
    coded = frame.assign(rating=frame.rating.mask(frame.item < 2, 999))
    blank = study(40, 2)
    blank["rating"] = blank.rating.mask((blank.trial == 2) & (blank.item < 20))
    for data, reason in ((coded, "suspect_values"), (blank, "unanswered")):
        (result,) = gate(tmp_path, text(data), TRIALS, statistic="icc", min=0.8, **INTRA)
        assert result.reason == reason


def test_raters_far_apart_do_not_silently_flatter_the_intra_rater_icc():
    frame = study(noise=1.5)
    frame["rating"] += 8 * (frame.rater == "a")
    assert "type: consistency" in " ".join(measure(frame, "icc", **TRIALS, **INTRA).cautions)
    with pytest.raises(UndefinedStatistic):
        measure(frame.assign(rating=(frame.rater == "a") * 1.0), "icc", **TRIALS, **INTRA)


def test_clusters_widen_the_interval():
    frame = study(100, 2)
    frame["ward"] = frame.item // 10
    frame["rating"] += 3 * np.random.default_rng(0).normal(size=10)[frame.ward]
    for keys in ({"model": "twoway_mixed"}, INTRA):
        plain, wide = (measure(frame, "icc", cluster=c, **TRIALS, **keys) for c in (None, "ward"))
        assert wide.value == plain.value
        assert 1 - wide.interval.lower > 1.15 * (1 - plain.interval.lower)


def test_faults_say_what_to_do(tmp_path):
    frame = study(5, 2)
    assert "`replicate`" in said(*gate(tmp_path, text(frame), statistic="icc"))
    twice = pd.concat([frame, frame[:1].assign(rating=3.0)])
    assert "'a, trial 1' gave item '0'" in said(
        *gate(tmp_path, text(twice), TRIALS, statistic="icc")
    )
    blank = text(frame.assign(trial=frame.trial.mask(frame.index == 2)))
    assert "row 4" in said(*gate(tmp_path, blank, TRIALS, statistic="icc"))
    with pytest.raises(ConfigError, match="needs replicates"):
        measure(frame, "icc", **INTRA)
    with pytest.raises(ConfigError, match="no reference"):
        measure(frame, "icc", reference="a", **TRIALS, **INTRA)
