"""Published tables. The seven-digit values are from R's irr, irrCAC and vcd, or `krippendorff`."""

import numpy as np
import pytest

from tests.builders import compute, from_wide

# Krippendorff (2011), Computing Krippendorff's Alpha-Reliability: twelve units by four observers.
KRIPPENDORFF = [
    [1, 1, None, 1],
    [2, 2, 3, 2],
    [3, 3, 3, 3],
    [3, 3, 3, 3],
    [2, 2, 2, 2],
    [1, 2, 3, 4],
    [4, 4, 4, 4],
    [1, 1, 2, 1],
    [2, 2, 2, 2],
    [None, 5, 5, 5],
    [None, None, 1, 1],
    [None, None, 3, None],
]
# Westlund and Kurland (1953), American Journal of Hygiene 57, 380-396: New Orleans patients.
SCLEROSIS = [[5, 3, 0, 0], [3, 11, 4, 0], [2, 13, 3, 4], [1, 2, 4, 14]]
# Fleiss (1971), Psychological Bulletin 76, 378-382: six diagnoses of each of thirty patients.
DIAGNOSES = """
NNNNNN PPPOOO PSSSSO OOOOOO PPPNNN DDSSSS SSSSOO DDSSSN DDNNNN OOOOOO
DNNNNN DPNNNN PPPSSS DNNNNN PPNNNO SSSSSO DDDNOO DDDDDP PPNNNN DSSOOO
OOOOOO PNNNNN PPNOOO DDNNNN DNNNNO PPPPPN DDDDOO PPNNNN DSSSSS OOOOOO
"""


def sclerosis():
    table = np.array(SCLEROSIS)
    return from_wide(np.argwhere(table).tolist(), frequency=table[table > 0])


def numbers(estimate):
    return estimate.value, estimate.se, estimate.interval.lower, estimate.interval.upper


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("cohen_kappa", (0.4772727, 0.073031, 0.3341346, 0.6204108)),
        ("scott_pi", (0.4669855, 0.0783467, 0.3106471, 0.6233239)),
        ("gwet_ac", (0.5322537, 0.0642479, 0.4040491, 0.6604583)),
        ("brennan_prediger", (0.5130435, 0.0644312, 0.3844731, 0.6416139)),
        ("percent_agreement", (0.7971014, 0.0268463, 0.7435304, 0.8506725)),
    ],
)
@pytest.mark.parametrize(
    "weights", ["linear", ((0, 2, 4, 6), (2, 0, 2, 4), (4, 2, 0, 2), (6, 4, 2, 0))]
)
def test_two_neurologists(name, expected, weights):
    estimate = compute(name, sclerosis(), weights=weights, interval="classic")
    assert numbers(estimate) == pytest.approx(expected, abs=1e-7)


def test_the_matrices_give_back_the_table_and_its_kappa():
    estimate = compute("cohen_kappa", sclerosis(), weights="quadratic")
    matrices = estimate.matrices
    weights = np.array(matrices.weights)
    assert np.array_equal(matrices.observed, SCLEROSIS)
    assert matrices.raters == ("r1", "r2")
    ratio = (weights * matrices.observed).sum() / (weights * matrices.expected).sum()
    assert estimate.value == pytest.approx(1 - ratio)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("fleiss_kappa", (0.4302445, 0.0541989, 0.3193953, 0.5410938)),
        ("conger_kappa", (0.4418085, 0.0507944, 0.3379223, 0.5456948)),
        ("gwet_ac", (0.4478845, 0.0556621, 0.3340427, 0.5617264)),
        ("light_kappa", (0.4594121,)),
        ("krippendorff_alpha", (0.4334098, 0.0541989)),
    ],
)
def test_psychiatric_diagnoses(name, expected):
    estimate = compute(name, from_wide(DIAGNOSES.split()), interval="classic")
    assert numbers(estimate)[: len(expected)] == pytest.approx(expected, abs=1e-7)


@pytest.mark.parametrize(
    ("level", "expected"),
    [("nominal", 0.7434211), ("ordinal", 0.8153875), ("interval", 0.8491071), ("ratio", 0.7974028)],
)
def test_krippendorffs_example(level, expected):
    estimate = compute("krippendorff_alpha", from_wide(KRIPPENDORFF), level=level)
    assert estimate.value == pytest.approx(expected, abs=1e-7)
    assert (estimate.counts.items, estimate.counts.ratings) == (11, 40)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("fleiss_kappa", (0.8649351, 0.1460336, 0.5435173, 1)),
        ("conger_kappa", (0.8577107, 0.1436707, 0.5414937, 1)),
        ("gwet_ac", (0.9140007, 0.1039622, 0.6851814, 1)),
        ("brennan_prediger", (0.9015152, 0.1108944, 0.6574383, 1)),
    ],
)
def test_keeping_items_rated_once_follows_gwet(name, expected):
    ratings = from_wide(KRIPPENDORFF)
    estimate = compute(name, ratings, weights="quadratic", rated_once="keep", interval="classic")
    assert numbers(estimate) == pytest.approx(expected, abs=1e-7)
