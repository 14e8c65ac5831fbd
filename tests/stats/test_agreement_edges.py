"""Data that shows nothing, data that does not suit, and what the user is told."""

import tracemalloc

import numpy as np
import pytest

from reliability_checks.errors import DataError, UndefinedStatistic
from reliability_checks.ratings import Names, Ratings, Scale
from reliability_checks.stats.catalog import STATISTICS
from tests.builders import compute, from_long, from_wide

KAPPAS = [name for name, statistic in STATISTICS.items() if "weights" in statistic.options]
EVERY = [*KAPPAS, "krippendorff_alpha"]
GOOD = [[1, 1]] * 9 + [[1, 2], [2, 3]] + [[2, 2]] * 9


@pytest.mark.parametrize("name", EVERY)
@pytest.mark.parametrize(
    "rows",
    [
        [["ok", "ok"]] * 30 + [["bad", None]] * 5,
        [["ok", "ok"]] * 3000 + [["bad", None]] * 5,
        [["a", None], [None, "b"]],
        [["a", "b"], ["a", None]],
    ],
    ids=["one label", "one label, merged", "no shared item", "one shared item"],
)
def test_data_that_shows_nothing_is_undefined(name, rows):
    with pytest.raises(UndefinedStatistic):
        compute(name, from_wide(rows))


@pytest.mark.parametrize("name", KAPPAS)
def test_weights_that_merge_the_labels_in_use_are_undefined(name):
    ratings = from_wide(["aa", "ab", "bb"], categories=["a", "b", "c"])
    with pytest.raises(UndefinedStatistic, match="count as the same"):
        compute(name, ratings, weights=((0, 0, 1), (0, 0, 1), (1, 1, 0)))


def test_an_asymmetric_matrix_is_refused():
    ratings = from_wide(["aa", "ab", "bb"], categories=["a", "b"])
    with pytest.raises(DataError, match="1 in row 1, column 2 but 3 in row 2"):
        compute("cohen_kappa", ratings, weights=((0, 1), (3, 0)))


def test_ratio_refuses_negative_amounts():
    with pytest.raises(DataError, match="-1"):
        compute("krippendorff_alpha", from_wide([[1, -1], [2, 2]]), level="ratio")


@pytest.mark.parametrize("name", KAPPAS)
def test_items_rated_once_change_nothing(name):
    plain = compute(name, from_wide(GOOD), weights="quadratic")
    padded = compute(name, from_wide(GOOD + [[99, None]] * 50), weights="quadratic")
    assert (padded.value, padded.interval, padded.counts) == (
        plain.value,
        plain.interval,
        plain.counts,
    )
    told = any("50 items" in caution for caution in padded.cautions)
    assert told == (STATISTICS[name].raters == "two")


def test_lights_kappa_for_two_raters_is_congers_with_items_rated_once_too():
    ratings = from_wide(GOOD + [[3, None]] * 7 + [[None, 1]] * 4)
    light, conger = (
        compute(name, ratings, rated_once="keep") for name in ("light_kappa", "conger_kappa")
    )
    assert light.value == pytest.approx(conger.value)
    assert light.interval.lower == pytest.approx(conger.interval.lower, abs=0.01)


def test_a_barely_overlapping_pair_does_not_lift_lights_kappa():
    poor = [[a, b, None, None] for a, b in ["aa", "ab", "ba", "bb", "aa", "bb"] * 20]
    lucky = [[None, None, label, label] for label in "ababab"]
    estimate = compute("light_kappa", from_wide(poor + lucky))
    assert estimate.value == pytest.approx(1 / 3)
    assert (estimate.counts.items, estimate.counts.raters) == (120, 2)
    assert "'r3' and 'r4'" in estimate.cautions[0]


def test_leaving_out_thin_pairs_does_not_hide_their_disagreement():
    good = [[label, label, None] for label in "ab" * 20]
    with pytest.raises(UndefinedStatistic, match="flatter"):
        compute("light_kappa", from_wide(good + [["a", "a", "b"]] * 4))


def test_lights_kappa_is_undefined_for_a_sparse_crowd():
    ratings = from_long(np.arange(80) // 2, np.arange(80), list("aabb" * 20))
    with pytest.raises(UndefinedStatistic, match="krippendorff_alpha"):
        compute("light_kappa", ratings)


def test_a_pair_that_never_varies_is_left_out_not_counted_as_perfect():
    estimate = compute("light_kappa", from_wide(["aaa"] * 18 + ["aab"] * 2))
    assert estimate.value == pytest.approx(0)
    assert "same label" in estimate.cautions[0]


@pytest.mark.parametrize("name", ["cohen_kappa", "fleiss_kappa", "krippendorff_alpha"])
def test_a_rare_label_points_to_gwet(name):
    advice = str(compute(name, from_wide(["aa"] * 49 + ["ab"])).advice[0])
    assert "rare labels" in advice and not any(other in advice for other in STATISTICS)
    assert not compute(name, from_wide(["aa", "ab", "bb"] * 10)).advice


@pytest.mark.parametrize("name", KAPPAS)
def test_labels_fit_the_report(name):
    ratings = from_wide(GOOD, categories=[1, 2, 3])
    for weights in ("none", "linear", "quadratic", ((0, 1, 1), (1, 0, 1), (1, 1, 0))):
        assert len(compute(name, ratings, weights=weights).label) <= 16


@pytest.mark.parametrize("unit", [1e-300, 5e307])
@pytest.mark.parametrize("level", ["interval", "ratio"])
def test_extreme_magnitudes(level, unit):
    plain, scaled = (
        compute("krippendorff_alpha", from_wide((np.array(GOOD) * factor).tolist()), level=level)
        for factor in (1, unit)
    )
    assert scaled.value == pytest.approx(plain.value)


def all_distinct(items, per_item, raters):
    rows = np.arange(items * per_item)
    return Ratings.build(
        rows // per_item,
        rows % raters,
        rows,
        Scale.of_numbers(rows + 1.0),
        item_names=Names(items, str),
        rater_names=Names(raters, str),
    )


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("krippendorff_alpha", {"level": "interval"}),
        ("krippendorff_alpha", {"level": "ordinal"}),
        ("gwet_ac", {"weights": "linear"}),
        ("conger_kappa", {"weights": "quadratic"}),
    ],
)
@pytest.mark.parametrize("shape", [(50_000, 2, 50_000), (10, 10_000, 10_000)])
def test_memory_is_linear_with_many_scores_and_raters(name, options, shape):
    ratings = all_distinct(*shape)
    tracemalloc.start()
    estimate = compute(name, ratings, **options)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert estimate.value > 0.8
    assert peak < 200 * len(ratings.item)


@pytest.mark.parametrize(
    ("name", "options", "shape"),
    [
        ("light_kappa", {}, (3, 10_000, 10_000)),
        ("krippendorff_alpha", {"level": "ratio"}, (30_000, 2, 2)),
        ("krippendorff_alpha", {"level": "ratio"}, (2, 20_000, 20_000)),
    ],
)
def test_quadratic_jobs_past_their_limit_are_refused(name, options, shape):
    with pytest.raises(DataError, match=r"limit|at most"):
        compute(name, all_distinct(*shape), **options)


def test_flawless_work_on_one_label_counts_against_gold_only():
    flawless, agreement = from_wide(["aa"] * 60), STATISTICS["percent_agreement"]
    keys = {"confidence": 0.95, "interval": "calibrated"}
    estimate = agreement.compute(flawless, agreement.options, against_gold=True, **keys)
    assert (estimate.value, estimate.interval.upper) == (1, 1)
    assert 0.93 < estimate.interval.lower <= 0.025 ** (1 / 60)  # Clopper and Pearson's limit
    with pytest.raises(UndefinedStatistic):
        agreement.compute(flawless, agreement.options, **keys)
    with pytest.raises(UndefinedStatistic):
        STATISTICS["gwet_ac"].compute(flawless, agreement.options, against_gold=True, **keys)
