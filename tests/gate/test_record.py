"""Results are plain data, and say what was measured."""

import ast
import json
import pickle
import runpy
from pathlib import Path

import pytest

import reliability_checks
from reliability_checks.gate.stored import read_report
from reliability_checks.reports.wording import WORDINGS
from tests.command import ROOT, cli, said, write_gate

QUESTIONS = "item,rater,q1,q2,site\n" + "".join(
    f"{item},{rater},{'ab'[item % 2]},{'ab'[item % 3 > 0]},{item // 20}\n"
    for item in range(40)
    for rater in ("x", "y", "z")
)
CONFIGS = sorted((ROOT / "configs").glob("*.yaml"))


@pytest.mark.parametrize("config", CONFIGS, ids=lambda path: path.stem)
def test_results_survive_json_and_pickling(tmp_path, config):
    run = reliability_checks.run(config)
    reliability_checks.write_report(run, tmp_path / "result.json")
    stored = [r for each in read_report(tmp_path / "result.json").by_name.values() for r in each]
    entries = json.loads((tmp_path / "result.json").read_text())["checks"]
    for result, back, entry in zip(run.checks, stored, entries, strict=True):
        assert (back.name, back.slice, back.status) == (result.name, result.slice, result.status)
        assert (back.estimate, back.fingerprint) == (result.estimate, result.check.fingerprint)
        worded = [WORDINGS[each["code"]][1](**each["data"]) for each in entry["findings"]]
        assert worded == entry["messages"] == list(result.messages)
        assert pickle.loads(pickle.dumps(result)).messages == result.messages


def against_baseline(folder, then, now):
    keys = {"statistic": "fleiss_kappa", "rating": "q1"}
    first = reliability_checks.run(write_gate(folder, QUESTIONS, **keys | then))
    reliability_checks.write_report(first, folder / "before.json")
    config = write_gate(folder, QUESTIONS, **keys | now)
    return reliability_checks.run(config, baseline=folder / "before.json").checks[0]


@pytest.mark.parametrize(
    ("then", "now", "words"),
    [
        ({}, {"rating": "q2"}, "measured rating q1 for this check, not rating q2"),
        ({}, {"rated_once": "keep"}, "rated_once:keep"),
        ({}, {"reference": "x"}, "not reference x"),
        ({"reference": "x"}, {"reference": "x", "candidates": "y"}, "not candidates [y]"),
    ],
)
def test_a_baseline_that_measured_something_else_is_refused(tmp_path, then, now, words):
    result = against_baseline(tmp_path, then, now)
    assert (result.status, result.baseline) == ("error", None)
    assert words in said(result)


@pytest.mark.parametrize(
    ("now", "note"),
    [
        ({"rating": "Q1", "min": 0.7, "interval": "classic"}, None),
        ({"raters": ["x", "y"]}, "another `raters`"),
        ({"where": {"site": 1}}, "another `where`"),
    ],
)
def test_other_data_for_the_same_measure_is_compared(tmp_path, now, note):
    result = against_baseline(tmp_path, {}, now)
    assert (result.status, result.baseline.change) == ("pass", 0)
    assert note in said(result) if note else "another" not in said(result)


def test_a_report_that_the_first_release_wrote_serves_as_a_baseline(tmp_path):
    sentiments = runpy.run_path(ROOT / "examples/simulate.py")["sentiments"]
    stored = Path(__file__).with_name("report-0.1.0.json")

    def run(*simulated):
        content = "\n".join(map(",".join, sentiments(*simulated)))
        keys = {"name": "agreement", "statistic": "krippendorff_alpha", "max_drop": 0.1}
        write_gate(tmp_path, content, **keys)
        return cli("run", "--baseline", stored, "--format", "json", cwd=tmp_path)

    same = run(3, 1, 150, (0.95, 0.95, 0.95))
    assert same.returncode == 0
    assert {each["baseline"]["change"] for each in json.loads(same.stdout)["checks"]} == {0}
    later = run(4, 151, 150, (0.95, 0.95, 0.75))
    assert later.returncode == 1
    assert "allowed" in later.stdout


def test_every_finding_has_words_and_all_words_have_a_finding():
    package = ROOT / "reliability_checks"
    trees = [
        ast.parse(path.read_text(encoding="utf-8"))
        for path in package.rglob("*.py")
        if path.parent.name != "wording"
    ]
    nodes = [node for tree in trees for node in ast.walk(tree)]
    made = {
        node.args[0].value
        for node in nodes
        if isinstance(node, ast.Call)
        and ast.unparse(node.func) == "Finding.of"
        and isinstance(node.args[0], ast.Constant)
    }
    assert made <= WORDINGS.keys()
    assert WORDINGS.keys() <= {node.value for node in nodes if isinstance(node, ast.Constant)}
