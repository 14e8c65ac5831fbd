"""No key that bears on the verdict, and no size of file, lets a slip carry a pass."""

import json

import pytest

import reliability_checks
from tests.command import cli, gate, said, wide, write_gate

WIDE = {"layout": "wide"}
POOR = "1,4*6 2,5*6 3,1*6 4,3*6 5,2*5"
FAIR = "1,1*8 2,3*8 3,2*8 4,4*8 5,4*8 2,1*8"
GOOD = "1,1*12 2,2*12 3,3*12 4,4*12 5,5*12 4,5*2"
RULES = [
    {},
    {"min_items": 30},
    {"min_items": 2},
    {"warn_below": 0.85},
    {"gate_on": "lower_bound", "interval": "classic"},
    {"skip_under": 30},
    {"per": "pair"},
    {"per": "rater"},
    {"reference": "r1"},
    {"reference": "consensus", "candidates": ["r2"]},
    {"statistic": "krippendorff_alpha", "level": "interval"},
    {"statistic": "cohen_kappa", "weights": "quadratic"},
    {"statistic": "pearson_r"},
    {"statistic": "mixed_icc"},
]


def with_slips(rows, times=1):
    """The same shares of each pattern, with one 999 for every `rows`."""
    words = (word.partition("*") for word in f"{rows} 999,999".split())
    return wide(" ".join(f"{cells}*{int(count or 1) * times}" for cells, _, count in words))


@pytest.mark.parametrize("rule", RULES, ids=json.dumps)
def test_a_slip_never_carries_a_pass(tmp_path, rule):
    keys = {"statistic": "icc", "min": 0.8} | rule
    for result in gate(tmp_path, with_slips(POOR), WIDE, **keys):
        assert (result.status, result.reason) == ("error", "suspect_values")
        assert result.estimate > 0.99
        assert "'999' (2 ratings, the first in item 'i30')" in said(result)
        assert "`missing`" in said(result)


@pytest.mark.parametrize("rule", RULES, ids=json.dumps)
def test_a_slip_that_decides_nothing_holds_nothing(tmp_path, rule):
    keys = {"statistic": "icc", "min": 0.8} | rule
    assert {each.status for each in gate(tmp_path, with_slips(GOOD), WIDE, **keys)} == {"pass"}


@pytest.mark.parametrize(("rows", "status"), [(POOR, "error"), (GOOD, "pass")])
def test_the_same_holds_of_a_large_file(tmp_path, rows, status):
    (result,) = gate(tmp_path, with_slips(rows, 4000), WIDE, statistic="icc", min=0.8)
    assert result.counts.items >= 120_000
    assert result.status == status


def test_a_slip_does_not_make_up_the_items_that_are_needed(tmp_path):
    (result,) = gate(tmp_path, with_slips(GOOD), WIDE, statistic="icc", min_items=63)
    assert result.reason == "suspect_values"
    assert "from too few items" in said(result)


@pytest.mark.parametrize(("flags", "code", "status"), [([], 0, "warn"), (["--strict"], 2, "error")])
def test_a_slip_does_not_lift_a_warning(tmp_path, flags, code, status):
    config = write_gate(tmp_path, with_slips(FAIR), WIDE, statistic="icc", min=0.5, warn_below=0.9)
    done = cli("run", config, "--format", "json", *flags)
    assert (done.returncode, json.loads(done.stdout)["checks"][0]["status"]) == (code, status)


def test_a_slip_does_not_hide_a_drop(tmp_path):
    first = reliability_checks.run(write_gate(tmp_path, wide(GOOD), WIDE, statistic="icc"))
    reliability_checks.write_report(first, tmp_path / "before.json")
    config = write_gate(tmp_path, with_slips(FAIR), WIDE, statistic="icc", max_drop=0.05)
    (result,) = reliability_checks.run(config, baseline=tmp_path / "before.json").checks
    assert result.reason == "suspect_values"
    assert "too far below the baseline" in said(result)


def test_a_slip_among_the_known_answers_is_seen(tmp_path):
    content = with_slips(POOR).replace("r2", "truth")
    dataset = WIDE | {"gold": "truth"}
    (result,) = gate(tmp_path, content, dataset, statistic="icc", reference="gold")
    assert result.reason == "suspect_values"


def test_each_group_answers_for_its_own_slips(tmp_path):
    lines = [f"{line},poor" for line in with_slips(POOR).splitlines()[1:]]
    lines += [f"g{line},good" for line in with_slips(GOOD).splitlines()[1:]]
    content = "\n".join(["item,r1,r2,site", *lines])
    results = gate(tmp_path, content, WIDE, statistic="icc", by="site")
    assert [each.status for each in results] == ["pass", "error"]


def test_a_mark_of_no_answer_does_not_carry_a_label(tmp_path):
    content = wide("a,a*10 b,b*10 a,b*10 b,a*10 ?,?*200")
    results = gate(tmp_path, content, WIDE, statistic="percent_agreement", per="category", min=0.9)
    assert {each.reason for each in results} == {"suspect_values"}


@pytest.mark.parametrize("vouched", [{"range": [1, 999]}, {"categories": [1, 2, 3, 4, 5, 999]}])
def test_a_declared_scale_vouches_for_its_values(tmp_path, vouched):
    (result,) = gate(tmp_path, with_slips(POOR), WIDE | vouched, statistic="icc")
    assert result.status == "pass"
