import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from reliability_checks.kinds.repeats import Repeats

PANELS = st.lists(st.integers(0, 40), min_size=1, max_size=13, unique=True)


@given(st.lists(PANELS, min_size=1, max_size=4), st.booleans())
def test_a_repeat_is_found_however_far_apart_its_rows_are(panels, repeats):
    if repeats:
        panels[-1].append(panels[-1][0])
    item = np.arange(len(panels)).repeat([len(each) for each in panels])
    found = Repeats.find(item, np.concatenate(panels), np.zeros_like(item))
    assert (found is not None) == repeats
