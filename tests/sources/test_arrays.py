"""Arrow arrays that are built from buffers."""

import numpy as np
import pytest

from reliability_checks.arrays import from_lists, from_numpy, from_strings
from reliability_checks.grouped import tally

PRESENT = np.array([True, False, True])


@pytest.mark.parametrize(
    ("array", "expected"),
    [
        (from_numpy(np.array([1.5, 0, 3]), PRESENT), [1.5, None, 3]),
        (from_numpy(np.array([False, True, True])), [False, True, True]),
        (from_strings(["a", "", "bc"], PRESENT), ["a", None, "bc"]),
        (from_strings(["\u00e9", "", "bc"]), ["\u00e9", "", "bc"]),
        (from_strings([]), []),
        (from_lists(["ab", "", ""], from_strings(["a", "b"]), PRESENT), [["a", "b"], None, []]),
    ],
)
def test_an_array_is_valid_and_holds_what_it_was_given(array, expected):
    array.validate(full=True)
    assert array.to_pylist() == expected


def test_names_that_differ_only_in_bytes_that_are_not_text_stay_apart():
    assert from_strings(["j\udce4n", "j\udcf6n"]).to_pylist() == ["j\\udce4n", "j\\udcf6n"]


@pytest.mark.parametrize("size", [0, 7, 12])
def test_a_long_tally_is_the_same_in_batches(size):
    rng = np.random.default_rng(3)
    codes, weights = np.sort(rng.integers(7, size=600_000, dtype=np.int32)), rng.random(600_000)
    for each in (None, weights):
        assert tally(codes, each, size) == pytest.approx(np.bincount(codes, each, size))
