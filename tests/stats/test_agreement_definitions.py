"""The coefficients against their definitions, written as plain loops."""

from collections import Counter
from itertools import combinations, permutations, product
from statistics import fmean

import numpy as np
import pytest

from reliability_checks import grouped as pairs
from reliability_checks.frozen import replace
from reliability_checks.kinds import pairwise_distances
from tests.builders import compute, from_wide

SCORES = [4, 0, 9, 1, 2.5]
SETS = [frozenset(tags) for tags in ("", "a", "ab", "bc", "abc", "d")]


def simulated(seed, labels, items=24, raters=4, gaps=0.2):
    rng = np.random.default_rng(seed)
    truth = rng.integers(len(labels), size=(items, 1))
    guess = rng.integers(len(labels), size=(items, raters))
    codes = np.where(rng.random((items, raters)) < 0.6, truth, guess)
    rows = [[None if rng.random() < gaps else labels[code] for code in row] for row in codes]
    return [row for row in rows if len(given(row)) >= 2]


def given(row):
    return [value for value in row if value is not None]


def weights_distance(weights, labels):
    span = max(labels) - min(labels)
    power = {"none": 0, "linear": 1, "quadratic": 2}[weights]
    return lambda a, b: 0 if a == b else (abs(a - b) / span) ** power


def two_rater_chance(rows, first, second, apart):
    margins = [Counter(given(row[rater] for row in rows)) for rater in (first, second)]
    total = sum(m * n * apart(a, b) for (a, m), (b, n) in product(*(c.items() for c in margins)))
    return total / (margins[0].total() * margins[1].total())


def kappa_by_definition(name, rows, labels, apart):
    rater_pairs = list(combinations(range(len(rows[0])), 2))
    if name == "light_kappa":
        tables = [[[r[g], r[h]] for r in rows if None not in (r[g], r[h])] for g, h in rater_pairs]
        return fmean(kappa_by_definition("conger_kappa", t, labels, apart) for t in tables)
    observed = fmean(fmean(apart(*pair) for pair in combinations(given(r), 2)) for r in rows)
    share = {k: fmean(row.count(k) / len(given(row)) for row in rows) for k in labels}
    every, size = list(product(labels, labels)), len(labels)
    agreement = sum(1 - apart(a, b) for a, b in every)
    expected = {
        "percent_agreement": 1,
        "brennan_prediger": 1 - agreement / size**2,
        "gwet_ac": 1 - agreement * sum(p * (1 - p) for p in share.values()) / (size * (size - 1)),
        "fleiss_kappa": sum(share[a] * share[b] * apart(a, b) for a, b in every),
        "conger_kappa": fmean(two_rater_chance(rows, *pair, apart) for pair in rater_pairs),
    }
    return 1 - observed / expected[name]


def alpha_by_definition(rows, level):
    values = [value for row in rows for value in given(row)]

    def apart(a, b):
        if a == b or level == "nominal":
            return a != b
        if level in ("jaccard", "masi"):
            nesting = 1 if level == "jaccard" else (2 if a < b or b < a else 1) / 3
            return 1 - nesting * len(a & b) / len(a | b)
        if level == "ordinal":
            between = sum(min(a, b) <= value <= max(a, b) for value in values)
            return (between - (values.count(a) + values.count(b)) / 2) ** 2
        return ((a - b) / (a + b if level == "ratio" else 1)) ** 2

    observed = sum(
        apart(*pair) / (len(given(row)) - 1) for row in rows for pair in permutations(given(row), 2)
    )
    counts = Counter(values)
    expected = sum(counts[a] * counts[b] * apart(a, b) for a, b in product(counts, counts))
    return 1 - observed * (len(values) - 1) / expected


@pytest.fixture(params=["small", "as if large"])
def size(request, monkeypatch):
    """Lower the thresholds, so that small data takes the paths that large data takes."""
    if request.param == "as if large":
        monkeypatch.setattr(pairs, "_BATCH", 7)
        monkeypatch.setattr(pairwise_distances, "_TABLE_SIZE", 1)
        monkeypatch.setattr(pairwise_distances, "_BLOCK_CELLS", 10)


KAPPAS = [
    "percent_agreement",
    "brennan_prediger",
    "gwet_ac",
    "fleiss_kappa",
    "conger_kappa",
    "light_kappa",
]
LEVELS = ["nominal", "ordinal", "interval", "ratio", "jaccard", "masi"]


@pytest.mark.parametrize("name", KAPPAS)
@pytest.mark.parametrize("weights", ["none", "linear", "quadratic"])
def test_kappas(name, weights, size):
    for seed, (gaps, categories) in enumerate(product([0, 0.2], [None, [*SCORES, 12]])):
        rows, labels = simulated(seed, SCORES, gaps=gaps), categories or SCORES
        expected = kappa_by_definition(name, rows, labels, weights_distance(weights, labels))
        estimate = compute(name, from_wide(rows, categories=categories), weights=weights)
        assert estimate.value == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("level", LEVELS)
def test_alpha(level, size):
    labels = SETS if level in ("jaccard", "masi") else SCORES
    for seed, (gaps, raters) in enumerate(product([0, 0.3], [2, 4, 11])):
        rows = simulated(seed, labels, raters=raters, gaps=gaps)
        ratings = from_wide(rows, categories=[*SCORES, 12] if seed % 2 else None)
        estimate = compute("krippendorff_alpha", ratings, level=level)
        assert estimate.value == pytest.approx(alpha_by_definition(rows, level), abs=1e-12)


VARIANTS = [(name, {"weights": "linear"}) for name in KAPPAS] + [
    ("krippendorff_alpha", {"level": level}) for level in LEVELS[:4]
]


@pytest.mark.parametrize(("name", "options"), VARIANTS)
def test_standard_error_is_the_delta_method(name, options):
    rows = simulated(7, SCORES)
    copies = np.full(len(rows), 1e6)
    ratings = from_wide(rows, frequency=copies)
    base = compute(name, ratings, **options)
    slopes = [
        compute(name, replace(ratings, frequency=copies + extra), **options).value - base.value
        for extra in np.eye(len(rows))
    ]
    assert base.se == pytest.approx(np.sqrt(copies @ np.square(slopes)), rel=1e-4)


@pytest.mark.parametrize(("name", "options"), VARIANTS)
def test_merging_like_items_changes_nothing(name, options):
    rows = [*simulated(3, SCORES), [None, 7, None, None]]
    if name != "krippendorff_alpha":
        options = {**options, "rated_once": "keep"}
    many = compute(name, from_wide(rows * 40), **options)
    few = compute(name, from_wide(rows, frequency=[40] * len(rows)), **options)
    assert many.counts == few.counts
    assert (many.value, many.se, many.interval.lower, many.interval.upper) == pytest.approx(
        (few.value, few.se, few.interval.lower, few.interval.upper)
    )
