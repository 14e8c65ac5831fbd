"""Each rule finds the values that are no ratings, and leaves real ones alone."""

import numpy as np
import pytest

from reliability_checks.frozen import replace
from reliability_checks.guards.value_rules import far_values, no_answer_marks, rare_labels, uses_of
from reliability_checks.ratings import NO_GOLD, Names
from tests.builders import from_wide
from tests.command import gate, wide


def rated(*values, **keys):
    return from_wide([[value, value] for value in values], **keys)


def flagged(ratings, mask):
    return [] if mask is None else [ratings.scale.labels[code] for code in np.flatnonzero(mask)]


@pytest.mark.parametrize(
    ("values", "as_scores", "as_labels"),
    [
        ([1, 2, 3, 4, 5] * 20 + [55], ["55"], []),
        ([1, 2, 3, 4, 5] * 20 + [-40, 999], ["-40", "999"], ["999"]),
        ([1, 2, 3, 9], ["9"], ["9"]),
        ([1, 99], ["99"], ["99"]),
        (range(1, 10), [], []),
        (range(101), [], []),
        ([-1, 1], [], []),
        ([-1, 0, 1], [], []),
    ],
)
def test_far_values(values, as_scores, as_labels):
    ratings = rated(*values)
    assert flagged(ratings, far_values(ratings, as_scores=True)) == as_scores
    assert flagged(ratings, far_values(ratings, as_scores=False)) == as_labels


@pytest.mark.parametrize(
    ("labels", "marks"),
    [
        (["cat", "dog", "#REF!", "?", "999"], ["#REF!", "999", "?"]),
        (["cat", "#REF!"], ["#REF!"]),
        (["#REF!"], ["#REF!"]),
        ([*(f"label {at}" for at in range(3000)), "skip"], ["skip"]),
        (["+", "-", "--"], []),
        (["98", "99", "100", "other"], []),
        (["yes", "no", "don't know"], []),
    ],
)
def test_no_answer_marks(labels, marks):
    ratings = rated(*labels)
    assert sorted(flagged(ratings, no_answer_marks(ratings))) == marks


def test_a_named_code_at_the_end_of_a_long_scale():
    ratings = rated(*range(500))
    names = Names.of(["Never", *map(str, range(1, 499)), "Don't know"])
    ratings = replace(ratings, scale=replace(ratings.scale, labels=names))
    assert flagged(ratings, no_answer_marks(ratings)) == ["Don't know"]


def test_known_answers_count_as_uses():
    ratings = from_wide([["a"], ["b"], ["c"], ["a"]], frequency=[100, 100, 1, 50])
    assert flagged(ratings, rare_labels(ratings)) == ["c"]
    against_gold = replace(ratings, gold=np.array([0, NO_GOLD, 2, 2]))
    assert uses_of(against_gold).tolist() == [250, 100, 52]
    assert rare_labels(against_gold) is None


@pytest.mark.parametrize(
    ("rows", "dataset", "check"),
    [
        ("a,a*3 #REF!,#REF!*60 a,#REF!", {}, {}),
        (
            "a|b,a|b*5 a,b*10 b,a*10 #REF!|c,#REF!|c*60 c,c",
            {"multi_label": True},
            {"statistic": "krippendorff_alpha", "level": "masi", "min": 0.4},
        ),
    ],
    ids=["two labels", "sets"],
)
def test_a_pass_cannot_rest_on_a_mark(tmp_path, rows, dataset, check):
    dataset = dataset | {"layout": "wide"}
    assert gate(tmp_path, wide(rows), dataset, **check)[0].status == "error"
    assert gate(tmp_path, wide(rows.replace("#REF!", "d")), dataset, **check)[0].status == "pass"


def test_plus_and_minus_one_are_labels(tmp_path):
    (result,) = gate(tmp_path, wide("1,1*20 -1,-1*20 1,-1"), {"layout": "wide"})
    assert result.status == "pass"
