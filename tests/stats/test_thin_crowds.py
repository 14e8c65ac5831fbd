"""Crowds of hundreds of raters with a few ratings each, which REML fits with sparse equations."""

import numpy as np
import pytest
from pytest import approx
from scipy.optimize import minimize_scalar

from reliability_checks.stats.variance.factorisation import Sparse
from tests.stats.test_icc import icc, textbook_deviance


def thin_crowd(items, raters):
    rng = np.random.default_rng(3)
    scores = rng.normal(0, 1, (items, 1)) + rng.normal(0, 0.8, raters)
    scores += rng.normal(0, 0.6, scores.shape)
    waits = rng.exponential(size=scores.shape) * np.arange(3, raters + 3) ** 0.7
    return np.where(waits.argsort(axis=1).argsort(axis=1) < 3, scores, np.nan)


@pytest.mark.parametrize("form", [{}, {"model": "twoway_mixed", "type": "consistency"}])
@pytest.mark.parametrize(("items", "raters"), [(400, 300), (250, 900)])
def test_sparse_equations_give_what_dense_ones_do(monkeypatch, items, raters, form):
    scores, chosen, choose = thin_crowd(items, raters), [], Sparse.if_faster
    monkeypatch.setattr(Sparse, "if_faster", lambda *a: chosen.append(choose(*a)) or chosen[-1])
    sparse = icc(scores, **form)
    monkeypatch.setattr(Sparse, "if_faster", lambda *_: None)
    dense = icc(scores, **form)
    assert chosen[0] is not None
    assert sparse.value == approx(dense.value, abs=5e-5)
    assert sparse.interval.lower == approx(dense.interval.lower, abs=1e-4)


def test_the_limits_lie_where_the_textbook_criterion_has_risen_by_chi_square():
    scores = thin_crowd(210, 400)
    found = icc(scores, interval="classic")
    variance = found.variance
    ratios = variance.item / variance.residual, variance.rater / variance.residual

    def least_at(value):
        def deviance(rater):
            return textbook_deviance(scores, value / (1 - value) * (1 + rater), rater)

        return minimize_scalar(deviance, bounds=(0.5, 5), options={"xatol": 0.005}).fun

    best = textbook_deviance(scores, *ratios)
    assert least_at(found.value) == approx(best, abs=0.001)
    assert least_at(found.interval.lower) - best == approx(3.8415, abs=0.03)
    assert least_at(found.interval.upper) - best == approx(3.8415, abs=0.03)
