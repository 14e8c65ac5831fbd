import json

import numpy as np
import pytest
from click.testing import CliRunner
from scipy.stats import beta, binom

from benchmarks.planning import accuracy_plan, icc_plan, kappa_plan
from reliability_checks.entry.plan_command import plan
from tests.command import gate, wide

EVERYTHING = "--lower-bound 0.5 --target 0.8 --expected 0.8 --raters 3 --width 0.2 --threshold 0.7"
KAPPA = "--statistic cohen_kappa --prevalence 0.3 --expected 0.8 --threshold 0.6"

AUDIT = "--statistic accuracy --expected 0.98 --threshold 0.95"


def ask(line):
    return CliRunner().invoke(plan, line.split())


def test_judges_come_first_and_are_marked_on_the_curve():
    lines = ask("--lower-bound 0.5 --target 0.8").output.splitlines()
    assert lines[0] == "Judges needed: 4"
    assert [line.split()[:2] for line in lines if "target reached" in line] == [["4", "0.800"]]


def test_json_answers_every_question_asked():
    answers = json.loads(
        ask(f"{EVERYTHING} --assurance 0.9 --interval classic --format json").output
    )
    assert answers["judges"]["needed"] == 4
    assert answers["judges"]["curve"][0]["lower"] == 0.5
    assert answers["items_for_width"]["needed"] > 36
    assert answers["items_for_threshold"]["needed"] == 101


def test_a_bound_of_zero_is_explained():
    result = ask("--lower-bound -0.1 --target 0.8 --format json")
    judges = json.loads(result.output)["judges"]
    assert (result.exit_code, judges["needed"]) == (0, None)
    assert "above 0" in judges["explanation"]


@pytest.mark.parametrize(
    "line", ["--help", EVERYTHING, AUDIT, "--lower-bound 0.00001 --target 0.999"]
)
def test_output_fits_eighty_columns(line):
    assert max(map(len, ask(line).output.splitlines())) <= 80


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("", "Ask at least one question"),
        (f"{AUDIT} --interval classic", "exact limits"),
        (f"{AUDIT} --prevalence 0.3", "not for --statistic accuracy"),
        (f"{AUDIT} --raters 0", "from 1 to"),
        ("--lower-bound 0.5", "needs --target"),
        ("--lower-bound 0.5 --target 80", "write 0.8"),
        ("--lower-bound 0.5 --target 0", "above 0"),
        ("--lower-bound -inf --target 0.8", "must be a number"),
        ("--expected 0.8", "--width or --threshold"),
        ("--expected 0.8 --width 0", "above 0"),
        ("--expected 0.8 --width 0.2 --raters 1", "from 2"),
        ("--expected 0.8 --width 0.2 --power 0.9", "needs --threshold"),
        ("--expected 0.8 --width 0.2 --assurance 0.1", "at least 0.5"),
        ("--expected 0.8 --threshold 0.7 --statistic cohen_kappa", "needs --prevalence"),
        ("--expected 0.8 --threshold 0.7 --prevalence 0.3", "not for --statistic icc"),
        (f"{KAPPA} --model oneway", "not for --statistic cohen_kappa"),
        (f"{KAPPA} --raters 3", "two raters"),
        (f"{KAPPA} --prevalence 30", "write 0.3"),
        ("--expected 0.8 --threshold 0.7 --model oneway --rater-share 0.2", "two-way"),
        ("--expected 0.8 --threshold 0.7 --model oneway --type consistency", "no consistency"),
        ("--expected 0.8 --threshold 0.7 --rater-share 1", "below 1"),
        ("--expected 0.7 --threshold 0.7", "must be above the threshold"),
    ],
)
def test_bad_numbers_are_usage_errors(line, message):
    result = ask(line)
    assert result.exit_code == 2
    assert message in result.output


@pytest.mark.parametrize(
    ("raters", "model", "type", "share"),
    [
        (2, "twoway_mixed", "consistency", 0),
        (3, "twoway_mixed", "agreement", 0.2),
        (8, "twoway_random", "agreement", 0.2),
    ],
)
def test_an_icc_study_of_the_planned_size_has_the_planned_power(raters, model, type, share):
    _, power = icc_plan(0.9, 0.75, raters, model, type, share, runs=400)
    assert 0.75 <= power <= 0.9


def test_a_kappa_study_of_the_planned_size_has_the_planned_power():
    items, power = kappa_plan(0.8, 0.6, 0.3, runs=400)
    assert items == pytest.approx(149, rel=0.1)  # Donner and Eliasziw (1992), by kappaSize
    assert 0.75 <= power <= 0.9


def test_two_random_raters_who_differ_cannot_be_made_up_for_with_items():
    line = "--expected 0.9 --threshold 0.75"
    answer = json.loads(ask(f"{line} --rater-share 0.1 --format json").output)
    assert answer["items_for_threshold"]["needed"] is None
    assert "add raters" in answer["items_for_threshold"]["explanation"]
    assert "no number is enough" in " ".join(ask(line).output.split())


def exact_chance(items, expected, succeeds):
    hits = np.arange(items + 1)
    lower = np.nan_to_num(beta.ppf(0.025, hits, items - hits + 1), nan=0)
    upper = np.nan_to_num(beta.ppf(0.975, hits + 1, items - hits), nan=1)
    return binom.pmf(hits, items, expected) @ succeeds(lower, upper)


@pytest.mark.parametrize(
    ("expected", "flags", "chance", "succeeds"),
    [
        (0.98, "--threshold 0.95", 0.8, lambda lower, upper: lower >= 0.95),
        (0.9, "--threshold 0.7 --power 0.95", 0.95, lambda lower, upper: lower >= 0.7),
        (0.95, "--width 0.1 --assurance 0.9", 0.9, lambda lower, upper: upper - lower <= 0.1),
        (0.48, "--width 0.3 --assurance 0.9", 0.9, lambda lower, upper: upper - lower <= 0.3),
        (0.2, "--width 0.2", 0.5, lambda lower, upper: upper - lower <= 0.2),
    ],
)
def test_an_audit_is_the_size_from_which_the_chance_holds(expected, flags, chance, succeeds):
    document = json.loads(
        ask(f"--statistic accuracy --expected {expected} {flags} --format json").output
    )
    needed = [*document.values()][-1]["needed"]
    assert exact_chance(needed - 1, expected, succeeds) < chance
    assert all(exact_chance(needed + more, expected, succeeds) >= chance for more in range(60))


def test_the_check_allows_just_the_errors_that_the_plan_does(tmp_path):
    answer = json.loads(ask(f"{AUDIT} --format json").output)["items_for_threshold"]
    dataset = {"layout": "wide", "gold": "r2"}
    for extra, status in enumerate(["pass", "fail"]):
        wrong = answer["errors_allowed"] + extra
        rows = wide(f"a,a*{answer['needed'] - wrong} b,a*{wrong}")
        (result,) = gate(
            tmp_path, rows, dataset, statistic="accuracy", min=0.95, gate_on="lower_bound"
        )
        assert result.status == status


def test_an_audit_has_its_power_when_raters_share_their_mistakes():
    assert 0.75 < accuracy_plan(0.95, 0.9, 3, "shared mistakes", 200)[1] < 0.92
