"""`--history`: a baseline that cannot creep, a trend, and records that are never lost."""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import date, timedelta
from pathlib import Path

import pytest

import reliability_checks
from reliability_checks.periods import in_time_order
from tests.command import cli, said, write_gate


def ratings(**disputes):
    """For each group, 100 items whose kappa is 1 - 0.04 * disputes."""
    lines = ["item,rater,rating,group"]
    for group, count in disputes.items():
        for item in range(100):
            labels = "ab"[item % 2], "ab"[(item + (item < 2 * count)) % 2]
            lines += [f"{group}{item},{r},{v},{group}" for r, v in zip("xy", labels, strict=True)]
    return "\n".join(lines)


def night(folder, dataset=None, check=None, **disputes):
    config = write_gate(
        folder, ratings(**disputes), dataset, **{"by": "group", "max_drop": 0.1} | (check or {})
    )
    return reliability_checks.run(config, history=folder / "runs")


def records(folder):
    return sorted((folder / "runs").iterdir())


def test_the_first_night_is_no_error_and_is_kept(tmp_path):
    write_gate(tmp_path, ratings(de=1), max_drop=0.1)
    done = cli("run", "--history", "a/runs", "--format", "json", cwd=tmp_path)
    assert (done.returncode, "first run" in done.stdout) == (0, True)
    (record,) = records(tmp_path / "a")
    assert json.loads(record.read_text()) == json.loads(done.stdout)


def test_slow_drift_is_held_against_the_first_three_passes(tmp_path):
    results = [night(tmp_path, de=count).checks[0] for count in (20, 1, 2, 3, 4, 5, 5, 4)]
    assert [each.reason for each in results] == ["below_min", *[None] * 4, *["dropped"] * 2, None]
    assert [each.baseline and each.baseline.estimate for each in results] == pytest.approx(
        [None, None, 0.96, 0.94, *[0.92] * 4]
    )
    assert [point.passed for point in results[-1].trend] == [False, *[True] * 4, False, False]


def test_each_slice_has_its_own_first_passes_however_it_is_spelled(tmp_path):
    for _ in range(3):
        night(tmp_path, de=1)
    assert "New since" in said(night(tmp_path, de=1, en=5).checks[1])
    de, en = night(tmp_path, DE=5, en=5).checks
    assert (de.reason, en.status, len(de.trend), len(en.trend)) == ("dropped", "pass", 4, 1)


@pytest.mark.parametrize("disputes", [1, 20])
def test_a_slice_that_went_is_missed_every_night_even_if_it_never_passed(tmp_path, disputes):
    night(tmp_path, de=1, en=disputes)
    for _ in range(2):
        assert [each.reason for each in night(tmp_path, de=1).checks] == [None, "vanished"]
    (allowed,) = night(tmp_path, {"allow": "vanished"}, de=1).checks
    assert "Gone" not in said(allowed)


def test_dates_come_and_go_and_are_mentioned_once(tmp_path):
    runs = [night(tmp_path, **{f"{day} Jan 2027": 1}) for day in (1, 2, 3)]
    assert all(runs)
    assert "Gone since the baseline: group=2 Jan 2027." in said(runs[2].checks[0])


def test_a_question_that_is_no_longer_asked_is_missed(tmp_path):
    rows = [f"{i},{r},{i % 2},{i % 3}" for i in range(30) for r in "xy"]
    content = "\n".join(["item,rater,tone,topic", *rows])
    for questions in (["tone", "topic"], ["tone"], ["tone"]):
        config = write_gate(tmp_path, content, {"questions": questions}, max_drop=0.1)
        results = reliability_checks.run(config, history=tmp_path / "runs").checks
    assert [(r.reason, len(r.trend)) for r in results] == [(None, 2), ("vanished", 0)]


def test_runs_that_measured_something_else_are_left_out_and_counted(tmp_path):
    night(tmp_path, check={"statistic": "percent_agreement"}, de=1)
    (result,) = night(tmp_path, de=5).checks
    assert (result.status, result.trend) == ("pass", ())
    assert "measured something else: 1 run" in said(result)


def test_configs_share_a_folder_and_a_moved_one_keeps_its_history(tmp_path):
    def run(name, disputes):
        (tmp_path / name).mkdir(exist_ok=True)
        config = write_gate(tmp_path / name, ratings(de=disputes), max_drop=0.1)
        return reliability_checks.run(config, history=tmp_path / "runs").checks[0]

    run("first", 1)
    assert run("second", 6).baseline is None
    (tmp_path / "first").rename(tmp_path / "moved")
    assert run("moved", 6).baseline.estimate == pytest.approx(0.96)


def test_results_of_0_1_0_serve_in_the_order_in_which_they_were_made(tmp_path):
    old = json.loads(Path(__file__).with_name("report-0.1.0.json").read_text())
    (tmp_path / "runs").mkdir()
    for name, day, estimate in zip("dcba", (1, 2, 3, 4), (0.97, 0.98, 0.99, 0.7), strict=True):
        old["created"], old["checks"][0]["estimate"] = f"2020-01-0{day}T00:00:00Z", estimate
        (tmp_path / "runs" / f"{name}.json").write_text(json.dumps(old), encoding="utf-16")
    config = write_gate(
        tmp_path, ratings(de=4), name="agreement", statistic="krippendorff_alpha", max_drop=0.1
    )
    (result,) = reliability_checks.run(config, history=tmp_path / "runs").checks
    assert (result.reason, result.baseline.estimate) == ("dropped", pytest.approx(0.98))


@pytest.mark.parametrize(("damaged", "status"), [(0, "error"), (2, "error"), (3, "pass")])
def test_a_damaged_record_is_named_and_kept_and_never_moves_the_baseline(tmp_path, damaged, status):
    for _ in range(4):
        night(tmp_path, de=1)
    record = records(tmp_path)[damaged]
    record.write_bytes(cut := record.read_bytes()[:30])
    (result,) = night(tmp_path, de=1).checks
    assert (result.status, record.read_bytes()) == (status, cut)
    assert f"{record} is not JSON, or is cut short" in said(result)
    config = write_gate(tmp_path, None, by="group")
    assert reliability_checks.run(config, history=tmp_path / "runs").status == "pass"


def test_other_files_in_the_folder_are_no_records(tmp_path):
    (tmp_path / "runs").mkdir()
    for name in ("notes.txt", "._copy.json", ".reliability-1.tmp"):
        (tmp_path / "runs" / name).write_text("{")
    assert "left out" not in said(night(tmp_path, de=1).checks[0])


def test_runs_at_the_same_time_are_all_kept_whole(tmp_path):
    config = write_gate(tmp_path, ratings(de=1), max_drop=0.1)
    with ThreadPoolExecutor(6) as pool:
        runs = pool.map(lambda _: reliability_checks.run(config, history=tmp_path / "h"), range(12))
    assert all(runs)
    assert [json.loads(p.read_text())["status"] for p in (tmp_path / "h").iterdir()] == [
        "pass"
    ] * 12


def test_a_history_that_cannot_be_used_is_no_verdict(tmp_path):
    config = write_gate(tmp_path, ratings(de=1))
    for keys, expected in (
        ({"history": tmp_path / "ratings.csv"}, "cannot be read"),
        ({"history": tmp_path / "runs", "baseline": "b.json"}, "not both"),
    ):
        assert expected in str(*reliability_checks.run(config, **keys).errors)
    done = cli("run", "--history", "runs", "--report", "runs/tonight.json", cwd=tmp_path)
    assert (done.returncode, (tmp_path / "runs").exists()) == (2, False)
    config = write_gate(tmp_path, None, {"join": "runs/*.json"})
    assert "would be read" in str(*reliability_checks.run(config, history=tmp_path / "runs").errors)


def test_pytest_shares_the_history(tmp_path):
    night(tmp_path, de=1)
    (tmp_path / "ratings.csv").write_text(ratings(de=5))
    command = [sys.executable, "-m", "pytest", "--reliability-history=runs", "reliability.yaml"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert (done.returncode, len(records(tmp_path))) == (1, 2)
    assert "Down 0.160 from 0.960" in done.stdout


def test_the_page_charts_the_trend(tmp_path):
    pages = [reliability_checks.render(night(tmp_path, de=1, en=n), "html") for n in (1, 5)]
    assert ['aria-label="Trend"' in page for page in pages] == [False, True]
    assert pages[1].count("<polyline") == 2
    assert "The baseline, 0.960, is the one run that passed" in pages[1]


@pytest.mark.parametrize(
    "names",
    [
        "30/12/2026, 2/1/2027, 13/1/2027",
        "12/30/2026, 1/2/2027, 1/13/2027",
        "2/1/27, 3/1/27, 1/2/27, 2/2/27, 12/2/27, 1/3/27",
        "1/2/27, 1/12/27, 2/1/27",
        ", 31.12.2026, 1.2.2027 9:00, 1.2.2027 10:00",
        "W52 2026, Week 1 2027, W10 2027",
        "2026-W52, 2027-W2, 2027-W10",
        "Q4 2026, Q1 2027",
        "Dec 2026, January 2027, Feb 2027",
        "Dec 30 2026, Jan 2 2027",
        "30-Dec-26, 2-Jan-27",
        "March, April, May",
        "12/2026, 01/2027",
    ],
)
def test_periods_are_ordered_by_time(names):
    shuffled = sorted(names.split(", "), reverse=True)
    assert [shuffled[at] for at in in_time_order(shuffled)] == names.split(", ")


@pytest.mark.parametrize("names", [["de", "mar"], ["1.2.10", "1.10.1"], ["31/2/2027", "1/3/2027"]])
def test_other_names_are_not(names):
    assert in_time_order(names) is None


@pytest.mark.parametrize("form", ["txt", "md", "html"])
def test_every_report_lists_the_failing_and_the_latest_days_in_order(tmp_path, form):
    days = [f"{date(2026, 12, 20) + timedelta(at):%d/%m/%Y}" for at in range(30)]
    disputes = {day: 15 + at if at in (2, 14) else 1 + at % 3 for at, day in enumerate(days)}
    run = reliability_checks.run(write_gate(tmp_path, ratings(**disputes), by="group"))
    assert [each.slice["group"] for each in run.checks] == days
    text = reliability_checks.render(run, form)
    text = text.partition('<section class="check"')[2] or text
    places = [text.index(days[at]) for at in (2, 14, 28, 29)]
    assert places == sorted(places)
