"""Regions in a history of runs, and behind the commit hook."""

import json

from tests.command import cli, write_gate
from tests.entry.gates import shell
from tests.regions.marking import as_table, marked

SPANS = {"regions": "spans"}


def spans(care):
    return as_table(marked(5, "spans", items=100, care=care), "spans")


def test_a_history_shows_a_drop_that_is_still_above_the_bar(tmp_path):
    nights = []
    for care in (0.97, 0.8):
        write_gate(tmp_path, spans(care), SPANS, statistic="f1", min=0.3, max_drop=0.05)
        done = cli("run", "--history", "runs", "--format", "json", cwd=tmp_path)
        nights.append((done.returncode, json.loads(done.stdout)["checks"][0]["reason"]))
    assert nights == [(0, None), (1, "dropped")]
    assert len([*(tmp_path / "runs").iterdir()]) == 2


def test_the_hook_stops_a_commit_of_worse_regions(tmp_path):
    write_gate(tmp_path, spans(0.97), SPANS, statistic="f1", min=0.7)
    before = shell("git init -q; git add .; reliability-checks hook ratings.csv", tmp_path)
    assert (before.returncode, "PASS" in before.stdout) == (0, True)
    (tmp_path / "ratings.csv").write_text(spans(0.3), encoding="utf-8")
    after = shell("git add .; reliability-checks hook ratings.csv", tmp_path)
    assert (after.returncode, "FAIL" in after.stdout) == (1, True)
