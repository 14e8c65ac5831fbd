"""A user's matrix of disagreement weights, from the config to the estimate."""

import numpy as np
import pandas as pd
import pytest

from reliability_checks import measure
from reliability_checks.errors import ReliabilityError, UndefinedStatistic

TABLE = np.array([[20, 4, 1], [3, 15, 5], [2, 6, 12]])


def kappa(weights, table=TABLE):
    first, second = (
        np.array([*"abc"])[side].repeat(table.ravel()) for side in np.indices((3, 3)).reshape(2, -1)
    )
    frame = pd.DataFrame({"item": range(len(first)), "ann": first, "bo": second})
    return measure(frame, "cohen_kappa", layout="wide", categories=[*"abc"], weights=weights)


@pytest.mark.parametrize("unit", [1, 0.01])
def test_the_matrix_gives_cohens_weighted_kappa_in_any_unit(unit):
    weights = np.array([[0, 1, 6], [1, 0, 3], [6, 3, 0]])
    expected = np.outer(TABLE.sum(axis=1), TABLE.sum(axis=0)) / TABLE.sum()
    by_hand = 1 - (weights * TABLE).sum() / (weights * expected).sum()
    assert kappa((weights * unit).tolist()).value == pytest.approx(by_hand)


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        ([[1, 0.5, 0], [0.5, 1, 0.5], [0, 0.5, 1]], "0 on the diagonal"),
        ([[0, -1, 1], [-1, 0, 1], [1, 1, 0]], "positive elsewhere"),
        ([[0, 0, 0]] * 3, "positive elsewhere"),
        ([[0, 1, 1], [1, 0]], "a row and a column"),
        ([[0, 1], [1, 0]], "categories"),
        ([[0, 1, "far"], [1, 0, 1], ["far", 1, 0]], "rows of numbers"),
        ([[0, 1, 2], [1, 0, 1], [5, 1, 0]], "2 in row 1, column 3 but 5 in row 3, column 1"),
    ],
)
def test_a_faulty_matrix_is_refused(weights, message):
    with pytest.raises(ReliabilityError, match=message):
        kappa(weights)


def test_labels_that_all_count_as_the_same_show_nothing():
    only_a_and_b = np.array([[20, 4, 0], [3, 15, 0], [0, 0, 0]])
    with pytest.raises(UndefinedStatistic, match="count as the same"):
        kappa([[0, 0, 1], [0, 0, 1], [1, 1, 0]], only_a_and_b)
