"""Nothing passes that has not shown its reliability."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

import reliability_checks
from reliability_checks.reports.wording.figures import figure, reaches
from reliability_checks.stats.catalog import STATISTICS
from tests.command import ROOT, cli, gate, said, wide, write_gate

WIDE = {"layout": "wide"}
KAPPA_08 = wide("a,a*18 a,b*2 b,a*2 b,b*18")
NOISE = "1,4*8 2,5*8 3,1*8 4,3*8 5,2*8 "


@pytest.mark.parametrize(
    ("table", "check", "status", "reason"),
    [
        (KAPPA_08, {"min": 0.8}, "pass", None),
        (KAPPA_08, {"min": 0.800001}, "fail", "below_min"),
        (KAPPA_08, {"warn_below": 0.9}, "warn", None),
        (KAPPA_08, {"gate_on": "lower_bound"}, "fail", "inconclusive"),
        (KAPPA_08, {"gate_on": "lower_bound", "confidence": 0.5}, "pass", None),
        (KAPPA_08, {"gate_on": "lower_bound", "min": 0.3, "warn_below": 0.7}, "warn", None),
        (KAPPA_08, {"min_items": 41}, "fail", "too_few_items"),
        (wide("a,a*4 b,b*4"), {"gate_on": "lower_bound", "min": 0.8}, "fail", "inconclusive"),
        (wide("a,a b,b a,_*50 _,b*50"), {}, "fail", "too_few_items"),
        (wide("a,a b,b _,_*50"), {}, "fail", "too_few_items"),
        (wide("a,a*3 b,_*50"), {"min_items": 10}, "fail", "undefined"),
        (
            wide("1,5,2 2,3,3 3,3,1 4,1,4"),
            {"statistic": "icc", "unit": "average"},
            "fail",
            "below_min",
        ),
    ],
)
def test_status_and_reason(tmp_path, table, check, status, reason):
    (result,) = gate(tmp_path, table, WIDE, **check)
    assert (result.status, result.reason) == (status, reason)
    assert status == "pass" or result.messages


@pytest.mark.parametrize("statistic", [k for k, v in STATISTICS.items() if not v.counts_matches])
@pytest.mark.parametrize("rows", ["3,3*30", "1,_*9 _,2*9", "3,3*30 1,_*9 _,5*9", "1,2"])
def test_data_that_shows_nothing_never_passes(tmp_path, statistic, rows):
    bar = {"max": 1e9} if STATISTICS[statistic].measures_error else {"min": -1}
    (result,) = gate(tmp_path, wide(rows), WIDE, statistic=statistic, **bar)
    assert (result.status, result.reason, result.estimate) == ("fail", "undefined", None)


@pytest.mark.parametrize(
    ("rows", "check"),
    [
        ("999,999", {"statistic": "icc"}),
        ("-99,-99*40", {"statistic": "pearson_r"}),
        ("9,9*30", {"statistic": "lin_ccc"}),
        ("55,55 -400,-400", {"statistic": "mixed_icc"}),
        ("3,1177", {"statistic": "percent_agreement", "weights": "linear", "min": 0.9}),
        ("99,99*90", {"statistic": "cohen_kappa", "min": 0.3}),
    ],
)
def test_a_pass_cannot_rest_on_far_scores_unless_they_are_vouched_for(tmp_path, rows, check):
    (result,) = gate(tmp_path, wide(NOISE + rows), WIDE, **check)
    assert result.status == "error"
    assert repr(rows.split(",")[-1].partition("*")[0]) in said(result)
    (result,) = gate(tmp_path, wide(NOISE + rows), WIDE | {"range": [-1000, 2000]}, **check)
    assert result.status == "pass"


@pytest.mark.parametrize("rows", ["1,1*9 2,2*9 3,4*9 5,5*9 99,99", "0,0*50 1,1*3", "1,1*40 5,5*3"])
def test_a_pass_that_does_not_rest_on_them_stands(tmp_path, rows):
    assert gate(tmp_path, wide(rows), WIDE, statistic="icc")[0].status == "pass"


@pytest.mark.parametrize("statistic", ["brennan_prediger", "gwet_ac"])
def test_a_typo_cannot_buy_a_pass_by_adding_a_label(tmp_path, statistic):
    table = wide("yes,yes*38 no,no*38 yes,no*24 yes,yse")
    (result,) = gate(tmp_path, table, WIDE, statistic=statistic)
    assert result.status == "error"
    assert "'yse'" in said(result)


def test_a_rater_whose_ids_match_nobody_is_pointed_out(tmp_path):
    (result,) = gate(tmp_path, wide("a,a,_*20 b,b,_*20 _,_,a*5"), WIDE, statistic="fleiss_kappa")
    assert "any item of 'r3'" in said(result)


def test_the_pilot_gives_the_published_icc_and_the_judges_needed():
    done = cli("run", ROOT / "configs/pilot.yaml", "--format", "json")
    (result,) = json.loads(done.stdout)["checks"]
    assert done.returncode == 1
    assert round(result["estimate"], 2) == 0.29
    assert result["model"]["shrout_fleiss"] == "ICC(2,1)"
    assert result["band"] == {"name": "poor", "scale": "Koo and Li"}
    judges = result["judges"]
    assert (judges["needed"], judges["from_estimate"], judges["in_use"]) == (209, 10, 4)


def test_an_icc_shows_the_classic_interval_only_when_gated_on_its_estimate(tmp_path):
    table = wide("1,2 3,3 4,6 7,7 2,4 9,9")
    methods = [
        gate(tmp_path, table, WIDE, statistic="icc", **keys)[0].interval.method
        for keys in ({}, {"gate_on": "lower_bound"}, {"interval": "calibrated"})
    ]
    assert methods[0] == "McGraw-Wong F" != methods[1] == methods[2]


@pytest.mark.parametrize(
    ("check", "flags", "code"),
    [
        ({}, [], 0),
        ({"warn_below": 0.9}, [], 0),
        ({"warn_below": 0.9}, ["--strict"], 1),
        ({"min": 0.9}, [], 1),
        ({"min": 90}, [], 2),
        ({}, ["--check", "see"], 2),
        ({}, ["--data", "e=ratings.csv"], 2),
    ],
)
def test_exit_codes(tmp_path, check, flags, code):
    done = cli("run", write_gate(tmp_path, KAPPA_08, WIDE, **check), "--format", "json", *flags)
    assert done.returncode == code
    assert bool(json.loads(done.stdout)["errors"]) == (code == 2)


def test_one_error_stops_no_other_check_and_choosing_one_changes_nothing(tmp_path):
    (tmp_path / "r.csv").write_text("item,batch,x,y\n1,1,a,a\n2,1,b,b\n3,1,a,b\n4,1,b,b\n")
    config = {
        "datasets": {"d": {"path": tmp_path / "r.csv", "layout": "wide"}},
        "defaults": {"statistic": "cohen_kappa", "min": 0.5},
        "checks": [{"name": "a", "by": "absent"}, {"name": "b", "by": "batch"}, {"name": "c"}],
    }
    run = reliability_checks.run(config)
    assert [each.status for each in run.checks] == ["error", "pass", "pass"]
    assert not run
    assert reliability_checks.run(config, checks="c").checks[0].estimate == pytest.approx(0.5)


@given(st.floats(-1, 1), st.integers(1, 11), st.sampled_from([0.6, 0.8, 0.667]))
def test_rounding_never_crosses_the_bar(offset, digits, bar):
    value = bar + offset * 0.1**digits
    assert reaches(float(figure(value, [bar])), bar) == reaches(value, bar)


@pytest.mark.parametrize("earlier", [{"per": "pair"}, {"reference": "x"}])
def test_an_earlier_check_does_not_let_a_later_one_skip_a_guard(tmp_path, earlier):
    rows = [f"{n},{who},{'ab'[n % 2]}\n" for n in range(30) for who in ("x", "y", "Consensus")]
    (tmp_path / "r.csv").write_text("item,rater,rating\n" + "".join(rows))
    config = {
        "datasets": {"d": {"path": tmp_path / "r.csv"}},
        "defaults": {"statistic": "fleiss_kappa", "min": 0.6},
        "checks": [{"name": "first"} | earlier, {"name": "pooled"}],
    }
    *first, pooled = reliability_checks.run(config).checks
    assert {each.status for each in first} == {"pass"}
    assert pooled.status == "error"
    assert "named like an agreed answer" in said(pooled)
