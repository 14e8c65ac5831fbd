import json

import pytest
from click.testing import CliRunner

from reliability_checks.entry.plan_command import plan

EVERYTHING = "--lower-bound 0.5 --target 0.8 --expected 0.8 --raters 3 --width 0.2 --threshold 0.7"


def ask(line):
    return CliRunner().invoke(plan, line.split())


def test_judges_come_first_and_are_marked_on_the_curve():
    lines = ask("--lower-bound 0.5 --target 0.8").output.splitlines()
    assert lines[0] == "Judges needed: 4"
    assert [line.split()[:2] for line in lines if "target reached" in line] == [["4", "0.800"]]


def test_json_answers_every_question_asked():
    answers = json.loads(ask(f"{EVERYTHING} --assurance 0.9 --format json").output)
    assert answers["judges"]["needed"] == 4
    assert answers["judges"]["curve"][0]["lower"] == 0.5
    assert answers["items_for_width"]["needed"] > 36
    assert answers["items_for_threshold"]["needed"] == 101


def test_a_bound_of_zero_is_explained():
    result = ask("--lower-bound -0.1 --target 0.8 --format json")
    judges = json.loads(result.output)["judges"]
    assert (result.exit_code, judges["needed"]) == (0, None)
    assert "above 0" in judges["explanation"]


@pytest.mark.parametrize("line", ["--help", EVERYTHING, "--lower-bound 0.00001 --target 0.999"])
def test_output_fits_eighty_columns(line):
    assert max(map(len, ask(line).output.splitlines())) <= 80


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("", "Ask at least one question"),
        ("--lower-bound 0.5", "needs --target"),
        ("--lower-bound 0.5 --target 80", "write 0.8"),
        ("--lower-bound 0.5 --target 0", "above 0"),
        ("--lower-bound -inf --target 0.8", "must be a number"),
        ("--expected 0.8", "--width or --threshold"),
        ("--expected 0.8 --width 0", "above 0"),
        ("--expected 0.8 --width 0.2 --raters 1", "from 2"),
        ("--expected 0.8 --width 0.2 --power 0.9", "needs --threshold"),
        ("--expected 0.8 --width 0.2 --assurance 0.1", "at least 0.5"),
        ("--expected 0.7 --threshold 0.7", "must be above the threshold"),
    ],
)
def test_bad_numbers_are_usage_errors(line, message):
    result = ask(line)
    assert result.exit_code == 2
    assert message in result.output
