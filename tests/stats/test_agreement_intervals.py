"""The calibrated and bootstrap intervals of the agreement coefficients."""

import numpy as np
import pytest
from scipy.stats import rankdata

from benchmarks.coverage.__main__ import main
from benchmarks.coverage.agreement import FAMILIES, designs
from benchmarks.coverage.study import simulate
from reliability_checks.stats.bootstrap import bootstrap_interval, linearised_bootstrap
from tests.builders import compute, from_wide
from tests.stats.test_agreement_edges import EVERY, GOOD


@pytest.fixture(scope="module")
def every_design():
    return list(designs())


@pytest.mark.parametrize("name", EVERY)
@pytest.mark.parametrize("interval", ["calibrated", "bootstrap"])
def test_ten_agreeing_items_prove_little_and_two_hundred_much(name, interval):
    few, many = (
        compute(name, from_wide(["aa", "bb"], frequency=[count, count]), interval=interval)
        for count in (5, 100)
    )
    assert few.value == many.value == few.interval.upper == 1
    assert few.interval.lower < 0.7
    assert many.interval.lower > 0.95
    assert bool(few.cautions) == (interval == "bootstrap")


def test_items_rated_once_do_not_narrow_the_calibrated_interval():
    rows = [["a", "a"], ["b", "b"], ["a", None], ["b", None]]
    estimate = compute(
        "fleiss_kappa", from_wide(rows, frequency=[5, 5, 900, 900]), rated_once="keep"
    )
    alone = compute("fleiss_kappa", from_wide(rows[:2], frequency=[5, 5]))
    assert estimate.interval.lower == pytest.approx(alone.interval.lower)


def test_a_rare_label_never_agreed_on_does_not_prove_kappa_is_low():
    estimate = compute("cohen_kappa", from_wide(["aa"] * 19 + ["ab"]))
    assert estimate.interval.lower < 0
    assert estimate.interval.upper > 0.8


@pytest.mark.parametrize("name", EVERY)
def test_the_three_methods_agree_on_large_samples(name):
    ratings = from_wide(
        [[1, 1], [1, 2], [2, 3], [2, 2], [3, 3]], frequency=[4e4, 5e3, 5e3, 3e4, 2e4]
    )
    classic = compute(name, ratings, interval="classic")
    for method in ("calibrated", "bootstrap"):
        interval = compute(name, ratings, interval=method).interval
        assert (interval.lower, interval.upper) == pytest.approx(
            (classic.interval.lower, classic.interval.upper), abs=0.2 * classic.se
        )


@pytest.mark.parametrize("method", ["calibrated", "classic", "bootstrap"])
def test_more_confidence_is_wider(method):
    narrow, wide = (
        compute("cohen_kappa", from_wide(GOOD * 5), interval=method, confidence=level).interval
        for level in (0.8, 0.99)
    )
    assert wide.lower < narrow.lower < narrow.upper < wide.upper


def test_the_bootstrap_of_many_distinct_items_matches_the_classic_interval():
    rng = np.random.default_rng(1)
    ratings = from_wide((rng.normal(size=(6000, 1)) + rng.normal(size=(6000, 2))).tolist())
    classic, drawn = (
        compute("krippendorff_alpha", ratings, level="ordinal", interval=method)
        for method in ("classic", "bootstrap")
    )
    assert drawn.interval.lower == pytest.approx(classic.interval.lower, abs=0.2 * classic.se)


def test_the_linearised_bootstrap_keeps_the_skew_of_rare_events():
    frequency, events = np.array([996.0, 4.0]), np.array([0.0, 1.0])
    interval = linearised_bootstrap(0.004, frequency, events - 0.004, 0.95)
    assert interval.lower == pytest.approx(0.001, abs=1.1e-3)
    assert interval.upper - 0.004 > 0.004 - interval.lower + 5e-4


def test_draws_that_never_vary_certify_nothing():
    assert bootstrap_interval(np.ones(10), lambda frequency: 1.0, 0.95).lower == -np.inf


def test_the_studys_true_values_are_what_the_statistics_estimate(every_design):
    rng = np.random.default_rng(2)
    for family in FAMILIES:
        design = next(d for d in every_design if d.family == family and d.items == 1000)
        values = [
            compute(design.statistic, design.sample(rng), **design.options).value for _ in range(30)
        ]
        assert np.mean(values) == pytest.approx(design.truth, abs=np.std(values))


def test_calibrated_limits_hold_where_the_textbook_ones_fail(every_design):
    hard = [d for d in every_design if d.items == 20 and "90/10" in d.description][::6]
    outcomes = [simulate(design, 150) for design in hard]
    assert np.mean([outcome.classic.lower for outcome in outcomes]) > 0.08
    assert np.mean([outcome.calibrated.lower for outcome in outcomes]) < 0.025
    assert np.mean([outcome.calibrated.upper for outcome in outcomes]) < 0.025


def test_the_coverage_command_prints_a_row_for_the_family_asked_for(capsys):
    main(["--family", "cohen", "--samples", "5"])
    rows = [line.split("|")[1].strip() for line in capsys.readouterr().out.splitlines()[:4]]
    assert rows == ["Family", "---", "cohen", "**All**"]


def test_the_ordinal_bootstrap_ranks_each_resample_afresh():
    rng = np.random.default_rng(3)
    grades = np.digitize(rng.normal(size=(25, 1)) + rng.normal(0, 0.7, (25, 3)), [-1, 0.8, 1, 2])

    def alpha(rows):
        ranks = rankdata(rows).reshape(rows.shape)
        return 1 - ranks.var(axis=1, ddof=1).mean() / ranks.var(ddof=1)

    estimate = compute(
        "krippendorff_alpha", from_wide(grades), level="ordinal", interval="bootstrap"
    )
    assert estimate.value == pytest.approx(alpha(grades))
    draws = [alpha(grades[rng.integers(25, size=25)]) for _ in range(4000)]
    limits = [estimate.interval.lower, estimate.interval.upper]
    assert limits == pytest.approx(np.quantile(draws, [0.025, 0.975]), abs=0.015)
