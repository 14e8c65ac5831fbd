import pytest

from benchmarks.crowds import labelled, scored
from benchmarks.diagnosis import PAIRS, kind_for
from reliability_checks.guards.copied import copied_pairs
from reliability_checks.kinds.labels import Labels
from tests.builders import from_wide


def copies(crowd):
    ratings = crowd.ratings()
    return copied_pairs(ratings, kind_for(ratings))


@pytest.mark.parametrize(
    ("items", "raters", "each"), [(200, 3, 3), (200, 5, 5), (3000, 60, 5), (300, 200, 200)]
)
def test_a_copy_is_found(items, raters, each):
    assert [pair.raters for pair in copies(labelled(0, items, raters, each).copy(1, 2))] == [
        ("r1", "r2")
    ]


def test_a_pair_from_the_sample_is_counted_on_every_item():
    crowd = labelled(0, 100_000, 200, 5).copy(7, 9, share=0.95)
    both = crowd.of(7).any(axis=1)
    identical = crowd.value[crowd.of(7)] == crowd.value[crowd.of(9) & both[:, None]]
    (pair,) = copies(crowd)
    assert (pair.items, pair.identical) == (both.sum(), identical.sum())
    assert f"{pair.identical:,} of {pair.items:,} shared items" in pair.sentence


def test_two_raters_look_copied_only_on_continuous_scores():
    (pair,) = copies(scored(0, 40, 2).copy(0, 1))
    assert pair.others_agreement is None and "all 40 shared items." in pair.sentence
    assert not copies(scored(0, 400, 2).likert().copy(0, 1))
    assert not copies(labelled(0, 400, 2).copy(0, 1))


@pytest.mark.parametrize(
    "design",
    [
        "Honest: 100 raters of 60 items",
        "Honest: crowd of 60",
        "Honest: two near-constant of 5",
        "Honest: two 99% right of 5",
        "Honest: two perfect of 5",
        "Honest: two 97% right of 3",
    ],
)
def test_honest_raters_are_left_alone(design):
    assert not any(copies(PAIRS[design](seed)) for seed in range(10))


def test_a_panel_that_always_agrees_has_no_copy():
    assert not copies(labelled(0, 300, 4, skill=(1, 1)))


def test_frequencies_count_as_items():
    crowd = labelled(0, 15, 5, skill=(0.6, 0.6)).copy(0, 1)
    assert not copies(crowd)
    (pair,) = copied_pairs(from_wide(crowd.value.tolist(), frequency=[50] * 15), Labels("nominal"))
    assert pair.items == 750
