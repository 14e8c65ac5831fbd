import json

import pytest

from reliability_checks import render, run
from tests.command import ROOT, wide, write_gate

WIDE = {"layout": "wide"}


def report(folder, content, format="text", **check):
    return render(run(write_gate(folder, content, WIDE, **check)), format)


def groups(count, name="g{}"):
    rows = [
        f"{item},{name.format(group)},{'ab'[item % 2]},{'ab'[(item + (item < group % 9)) % 2]}\n"
        for group in range(count)
        for item in range(20)
    ]
    return "item,g,x,y\n" + "".join(rows)


def test_a_pass_says_in_its_line_when_the_lower_limit_is_under_the_bar(tmp_path):
    assert "\nPASS* c " in report(tmp_path, wide("a,a*5 b,b*5"))
    assert "\nPASS  c " in report(tmp_path, wide("a,a*500 b,b*500 a,b"))


def test_a_failing_value_is_never_shown_as_its_bar(tmp_path):
    text = report(tmp_path, wide("a,a*5 a,b b,a b,b*5"), min=0.6667)
    assert "0.66667 is below the minimum of 0.6667" in text


def test_many_slices_show_the_worst_and_count_the_rest(tmp_path):
    text = report(tmp_path, groups(900), by="g")
    assert len(text.splitlines()) < 30
    assert "... and 892 more: 392 failed, 500 passed." in text
    assert text.endswith("Failed: 400 failed, 500 passed.\n")


@pytest.mark.parametrize("name", ["c", "a-long-name-" * 12])
def test_it_fits_80_columns(tmp_path, name):
    text = report(
        tmp_path, groups(9, "x" * 90 + "{}"), by="g", name=name, statistic="brennan_prediger"
    )
    assert max(map(len, text.splitlines())) <= 80


@pytest.mark.parametrize("format", ["text", "json"])
def test_terminal_escapes_stay_text(tmp_path, format):
    text = report(tmp_path, groups(9, "\x1b[2J\x9b{}"), format, by="g")
    assert "[2J" in text
    assert not {"\x1b", "\x9b"} & set(text)


def test_json_has_null_for_what_is_not_finite(tmp_path):
    text = report(
        tmp_path, wide("1,4,2 2,3,3 3,3,1 4,1,4 3,3,2"), "json", statistic="icc", unit="average"
    )
    (result,) = json.loads(text, parse_constant=pytest.fail)["checks"]
    assert (result["status"], result["estimate"]) == ("fail", None)


def test_a_failure_leads_with_what_to_do_and_a_pass_is_short():
    def shown(name):
        return render(run(ROOT / "configs" / name))

    assert shown("pilot.yaml").splitlines()[2].strip().startswith("To do: Calibrate the scores")
    _, verdict, *about, _, _ = shown("quickstart.yaml").splitlines()
    assert (verdict[:4], len(about)) == ("PASS", 2)
