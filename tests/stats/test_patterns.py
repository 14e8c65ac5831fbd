"""Merging like items, and listing the pairs of ratings within items."""

from collections import Counter
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reliability_checks.grouped import count_pairs, row_pairs
from reliability_checks.stats.agreement.patterns import collapse
from tests.builders import from_long, from_wide

ROWS = st.lists(
    st.lists(st.sampled_from([None, "a", "b", "c"]), min_size=3, max_size=3).filter(any),
    min_size=1,
    max_size=30,
)


def patterns(ratings, named):
    found = Counter()
    for start, size, frequency in zip(
        ratings.starts, ratings.sizes, ratings.frequency, strict=True
    ):
        pattern = sorted(
            (ratings.rater_names[ratings.rater[row]] if named else "", ratings.value[row])
            for row in range(start, start + size)
        )
        found[tuple(pattern)] += frequency
    return found


@pytest.mark.parametrize("named", [True, False])
@settings(max_examples=40, derandomize=True, deadline=None)
@given(rows=ROWS)
def test_collapsing_keeps_every_pattern_once(rows, named):
    ratings = from_wide(rows, frequency=np.arange(len(rows)) + 1)
    merged = collapse(ratings, keep_raters=named)
    assert patterns(merged, named) == patterns(ratings, named)
    assert merged.n_items == len(patterns(ratings, named))


def test_patterns_too_long_for_a_key_are_left_alone():
    ratings = from_long(np.arange(200) // 2, np.arange(200), range(200))
    assert collapse(ratings, keep_raters=True) is ratings
    assert collapse(ratings, keep_raters=False) is ratings


def test_row_pairs_lists_each_pair_once_across_batches():
    sizes = np.array([1, 3, 800, 2, 1])
    starts = np.cumsum(sizes) - sizes
    batches = list(row_pairs(starts, sizes))
    listed = [
        pair for batch in batches for pair in zip(*map(np.ndarray.tolist, batch), strict=True)
    ]
    runs = map(range, starts, starts + sizes)
    assert listed == [pair for run in runs for pair in combinations(run, 2)]
    assert len(batches) > 1
    assert count_pairs(sizes) == len(listed)
