"""What must not matter, for every statistic that compares raters with each other."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reliability_checks.errors import UndefinedStatistic
from reliability_checks.stats.bootstrap import bootstrap_interval
from reliability_checks.stats.catalog import STATISTICS
from tests.builders import compute, from_long, from_wide

ITEMS = 25
BETWEEN_RATERS = {name: each for name, each in STATISTICS.items() if not each.needs_reference}
OTHER_OPTIONS = {
    "weights": ["linear", "quadratic"],
    "rated_once": ["keep"],
    "level": ["ordinal", "interval", "ratio", "jaccard", "masi"],
    "model": ["oneway", "twoway_mixed"],
    "type": ["consistency"],
    "unit": ["average"],
}
VARIANTS = [
    pytest.param(name, options, id="-".join([name, *options.values()]))
    for name, statistic in BETWEEN_RATERS.items()
    for options in [
        {},
        *({key: value} for key in statistic.options for value in OTHER_OPTIONS.get(key, [])),
    ]
]
every_statistic = pytest.mark.parametrize(("name", "options"), VARIANTS)
quick = settings(max_examples=4, derandomize=True, deadline=None)
samples = given(seed=st.integers(0, 2**32), gaps=st.sampled_from([0, 0.1]))


def simulated(name, seed, gaps):
    """Item, rater and score columns on a scale of 1 to 5."""
    rng = np.random.default_rng(seed)
    raters = 2 if STATISTICS[name].raters == "two" else 3
    scores = rng.normal(3, 1.2, (ITEMS, 1)) + rng.normal(0, 0.6, (ITEMS, raters))
    scores += np.linspace(-0.3, 0.3, raters)
    item, rater = np.nonzero(rng.random(scores.shape) >= gaps)
    return item, rater, scores.round().clip(1, 5)[item, rater]


def measured(name, options, item, rater, score, *, interval="calibrated", **keys):
    values = score.tolist()
    if options.get("level") in ("jaccard", "masi"):
        values = [frozenset("abcde"[int(value) // 2 : int(value)]) for value in values]
    estimate = compute(name, from_long(item, rater, values, **keys), interval=interval, **options)
    counts = estimate.counts
    limits = estimate.interval.lower, estimate.interval.upper
    return estimate.value, *limits, counts.items, counts.ratings


def same(name, expected):
    """A fitted model is only as exact as its search."""
    return pytest.approx(expected, abs=1e-4 if "icc" in name else 1e-7)


@every_statistic
@quick
@samples
def test_row_order_and_item_names(name, options, seed, gaps):
    item, rater, score = simulated(name, seed, gaps)
    rng = np.random.default_rng(seed)
    rows, renamed = rng.permutation(len(item)), rng.permutation(ITEMS)
    shuffled = measured(name, options, renamed[item[rows]], rater[rows], score[rows])
    assert shuffled == same(name, measured(name, options, item, rater, score))


@every_statistic
@quick
@samples
def test_renamed_raters(name, options, seed, gaps):
    item, rater, score = simulated(name, seed, gaps)
    renamed = measured(name, options, item, (rater + 1) % (rater.max() + 1), score)
    assert renamed == same(name, measured(name, options, item, rater, score))


@every_statistic
@quick
@samples
def test_a_frequency_of_three_is_three_copies(name, options, seed, gaps):
    item, rater, score = simulated(name, seed, gaps)
    frequency = np.where(np.arange(ITEMS) % 2, 3, 1)
    tripled = np.flatnonzero(item % 2)
    rows = np.concatenate([np.arange(len(item)), tripled, tripled])
    copies = np.concatenate([item, item[tripled] + ITEMS, item[tripled] + 2 * ITEMS])
    for interval in ("calibrated", "classic"):
        assert measured(
            name, options, item, rater, score, frequency=frequency, interval=interval
        ) == same(
            name, measured(name, options, copies, rater[rows], score[rows], interval=interval)
        )


@pytest.mark.parametrize(
    ("name", "options"), [v for v in VARIANTS if not v.id.endswith(("jaccard", "masi"))]
)
@quick
@samples
def test_shift_and_scale(name, options, seed, gaps):
    item, rater, score = simulated(name, seed, gaps)
    shift = 0 if options.get("level") == "ratio" else -1e6
    moved = measured(name, options, item, rater, score * 12.5 + shift)
    if STATISTICS[name].measures_error:
        moved = (*(each / 12.5 for each in moved[:3]), *moved[3:])
    assert moved == same(name, measured(name, options, item, rater, score))


@pytest.mark.parametrize("name", BETWEEN_RATERS)
def test_the_bootstrap_repeats_and_brackets_the_estimate(name):
    columns = simulated(name, 1, 0)
    value, lower, upper, *_ = first = measured(name, {}, *columns, interval="bootstrap")
    assert -1 < lower < value < upper <= (5 if STATISTICS[name].measures_error else 1)
    assert measured(name, {}, *columns, interval="bootstrap") == first


@every_statistic
@pytest.mark.parametrize("gaps", [0, 0.1])
def test_an_item_split_into_fractions_is_one_item(name, options, gaps):
    item, rater, score = simulated(name, 2, gaps)
    share = np.where(np.arange(ITEMS) % 2, 0.3, 1)
    again = np.flatnonzero(item % 2)
    rows = np.concatenate([np.arange(len(item)), again])
    split = np.concatenate([item, item[again] + ITEMS]), rater[rows], score[rows]
    found = measured(name, options, *split, frequency=np.concatenate([share, 1 - share]))
    assert found == same(name, measured(name, options, item, rater, score))


@pytest.mark.parametrize("name", BETWEEN_RATERS)
def test_fractions_that_add_up_to_less_than_two_items_show_nothing(name):
    with pytest.raises(UndefinedStatistic, match="Only one item"):
        compute(name, from_wide([[1, 1], [2, 3], [4, 4]], frequency=[0.5, 0.25, 0.25]))


@pytest.mark.parametrize("name", ["cohen_kappa", "scott_pi"])
def test_a_fractional_total_leaves_nothing_out(name):
    ratings = from_wide([[1, 1], [1, 2], [2, 2]], frequency=[10, 1.3, 10])
    assert compute(name, ratings).cautions == ()


@pytest.mark.parametrize("frequency", [[0.1, 0.1, 0.1, 3.7], [2, 2, 0.3, 0.1]])
def test_the_bootstrap_draws_items_by_their_fractional_frequency(frequency):
    frequency = np.array(frequency)
    draws = []
    bootstrap_interval(frequency, lambda drawn: draws.append(drawn) or 0.0, 0.95)
    assert np.mean(draws, axis=0) == pytest.approx(4 * frequency / frequency.sum(), abs=0.08)
