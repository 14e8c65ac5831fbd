import math
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reliability_checks.errors import ConfigError
from reliability_checks.planning.formulas import (
    items_for_assured_width,
    items_for_threshold,
    items_for_width,
    judges_curve,
    judges_needed,
)
from reliability_checks.stats.spearman_brown import reliability_of_mean


@pytest.mark.parametrize(
    ("lower_bound", "target", "needed"),
    [
        (0.5, 0.8, 4),
        (0.3, 0.8, 10),
        (0.018786513374712, 0.8, 209),
        (0.9, 0.8, 1),
        (1, 1, 1),
        (0, 0.8, None),
        (-math.inf, 0.8, None),
        (0.9, 1, None),
        (5e-324, 0.8, None),
    ],
)
def test_judges_needed(lower_bound, target, needed):
    assert judges_needed(lower_bound, target) == needed


@settings(derandomize=True, max_examples=100)
@given(st.floats(0.001, 0.999), st.floats(0.001, 0.999))
def test_needed_is_the_first_point_of_the_curve_to_reach_the_target(single, target):
    needed = judges_needed(single, target)
    curve = judges_curve(single, target)
    assert needed == next(point.judges for point in curve if point.lower >= target - 1e-9)
    assert needed == 1 or reliability_of_mean(single, needed - 1) < target
    assert curve[0].judges == 1 and len(curve) <= 12


def test_a_percentage_gets_a_hint():
    with pytest.raises(ConfigError, match=r"For 80%, write 0\.8"):
        judges_needed(0.5, 80)
    with pytest.raises(ConfigError, match="at most 1"):
        judges_needed(math.nan, 0.8)


def test_items_for_a_width_match_r():
    # prec_icc of the R package presize.
    assert items_for_width(0.85, raters=4, width=0.2) == 20
    assert items_for_width(0.8, raters=2, width=0.2) == 55
    assert items_for_width(0.6, raters=3, width=0.15) == 178


def test_items_for_a_threshold_match_r():
    # calculateIccSampleSize(tails = 1) of the R package ICC.Sample.Size.
    assert items_for_threshold(0.9, raters=2, threshold=0.7, confidence=0.9) == 18
    assert items_for_threshold(0.8, raters=3, threshold=0.7, power=0.9, confidence=0.9) == 110


def test_assurance_costs_items_beyond_an_even_chance():
    assert items_for_assured_width(0.6, raters=3, width=0.15, assurance=0.5) == 178
    assert items_for_assured_width(0.7, raters=3, width=0.2, assurance=0.8) == 81
    assert items_for_assured_width(0.6, raters=4, width=0.3, assurance=0.9) == 47


def test_planning_needs_no_numpy():
    code = "import sys, reliability_checks.entry.plan_command; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
