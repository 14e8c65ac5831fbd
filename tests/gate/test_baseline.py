import json

import pytest

import reliability_checks
from tests.command import cli, said, write_gate


def table(**disagreements):
    rows = [
        f"{group}{item},{group},{'ab'[item % 2]},{'ab'[(item + (item < count)) % 2]}\n"
        for group, count in disagreements.items()
        for item in range(40)
    ]
    return "item,g,x,y\n" + "".join(rows)


def tonight(folder, content, baseline="before.json", **check):
    config = write_gate(folder, content, {"layout": "wide"}, by="g", **check)
    return reliability_checks.run(config, baseline=baseline and folder / baseline)


@pytest.fixture
def folder(tmp_path):
    """With a baseline in which each group's kappa is 0.9."""
    run = tonight(tmp_path, table(de=2, en=2, fr=2), baseline=None)
    reliability_checks.write_report(run, tmp_path / "before.json")
    return tmp_path


def test_a_drop_past_the_limit_fails_and_other_changes_are_noted(folder):
    de, en, it, fr = tonight(folder, table(de=4, en=6, it=2), max_drop=0.1).checks
    assert (de.status, de.baseline.change) == ("pass", pytest.approx(-0.1))
    assert (en.status, en.reason) == ("fail", "dropped")
    assert "Down 0.200 from 0.900" in said(en)
    assert (it.status, it.baseline) == ("pass", None)
    assert "New since the baseline" in said(it)
    assert (fr.slice, fr.status, fr.reason) == ({"g": "fr"}, "fail", "vanished")


@pytest.mark.parametrize(
    ("dataset", "check"), [({}, {}), ({"allow": "vanished"}, {"max_drop": 0.1})]
)
def test_a_slice_that_is_gone_is_otherwise_only_noted(folder, dataset, check):
    config = write_gate(folder, table(de=2, en=2), {"layout": "wide"} | dataset, by="g", **check)
    run = reliability_checks.run(config, baseline=folder / "before.json")
    assert run.passed
    assert "Gone since the baseline: g=fr" in said(run.checks[0])


@pytest.mark.parametrize("period", ["2027-01-0{}", "2027-W0{}", "0{}/01/2027"])
def test_dates_and_weeks_come_and_go(tmp_path, period):
    days = [table(**{period.format(day): 2 for day in (first, first + 1)}) for first in (1, 2)]
    reliability_checks.write_report(tonight(tmp_path, days[0], None), tmp_path / "before.json")
    assert tonight(tmp_path, days[1], max_drop=0.1).passed


def test_on_the_upper_bound_only_a_clear_drop_fails(folder):
    content = table(de=6, en=18, fr=2)
    de, en, _ = tonight(folder, content, max_drop=0.1, min=0, gate_on="upper_bound").checks
    assert (de.status, de.baseline.change) == ("pass", pytest.approx(-0.2))
    assert (en.status, en.reason) == ("fail", "dropped")


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"baseline": None, "max_drop": 0.1}, "needs --baseline"),
        ({"baseline": "absent.json", "max_drop": 0.1}, "does not exist"),
        ({"name": "renamed", "max_drop": 0.1}, "has none"),
        ({"per": "pair", "max_drop": 0.1}, "has none"),
        ({"statistic": "scott_pi"}, "measured statistic cohen_kappa"),
        ({"reference": "x"}, "reference x"),
    ],
)
def test_a_baseline_that_cannot_serve_is_an_error(folder, keys, words):
    (result,) = tonight(folder, table(de=2), **keys).checks
    assert result.status == "error"
    assert words in said(result)


def test_groups_are_matched_exactly_before_letter_case_is_forgiven(tmp_path):
    def run(content, **dataset):
        config = write_gate(tmp_path, content, {"layout": "wide"} | dataset, by="g", max_drop=0.05)
        return reliability_checks.run(config, baseline=tmp_path / "before.json")

    first = run(table(A=0, a=6, de=0), case_sensitive=True)
    reliability_checks.write_report(first, tmp_path / "before.json")
    found = run(table(A=6, a=6, DE=6), case_sensitive=True).checks
    assert {r.slice["g"]: r.reason for r in found} == {"A": "dropped", "a": None, "DE": "dropped"}


def test_the_report_of_a_first_run_serves_as_the_baseline(tmp_path):
    first = tonight(tmp_path, table(de=2), baseline=None, max_drop=0)
    reliability_checks.write_report(first, tmp_path / "before.json")
    assert tonight(tmp_path, table(de=2), max_drop=0).passed


@pytest.mark.parametrize(
    "content",
    [
        "",
        "[]",
        '{"checks": [], "schema_version": 99}',
        "[" * 9999,
        '{"schema_version": 1, "checks": [1]}',
    ],
    ids=len,
)
def test_a_damaged_baseline_gives_no_verdict(folder, content):
    (folder / "before.json").write_text(content)
    assert "The baseline" in tonight(folder, table(de=2)).errors[0].message


def test_a_baseline_that_powershell_saved_as_utf16(folder):
    path = folder / "before.json"
    path.write_text(path.read_text(), encoding="utf-16")
    done = cli("run", "--baseline", path, "--format", "json", cwd=folder)
    assert json.loads(done.stdout)["checks"][0]["baseline"]["change"] == 0
