"""Manifests, regions, replicates, clusters, rivals, questions and a history, drawn together."""

import json
import random
from collections import Counter
from contextlib import suppress

import pytest

import reliability_checks
from reliability_checks.config.load import parse_config
from reliability_checks.stats.catalog import STATISTICS
from tests.command import gate, said
from tests.gate.test_combinations import as_csv, some_of

SECRET = "4.0625"
"""A known answer that no rater gives."""
DATASET_KEYS = {
    "manifest": ["order.csv"],
    "cluster": ["doc"],
    "replicate": ["turn"],
    "regions": ["spans"],
    "ratings_per_item": [3],
    "questions": [{"rating": {"gold": "truth"}, "other": {}}],
}
CHECK_KEYS = {
    "by": ["batch"],
    "per": ["rater", "rater", "pair", "category"],
    "reference": ["gold", "consensus", "r0", ["r0", "r2"]],
    "candidates": [["r1"]],
    "versus": ["peers", "r2", {"batch": "b1"}],
    "between": ["replicates"],
    "label": ["1"],
    "skip_under": [5, 25],
    "gate_on": ["lower_bound"],
    "max_drop": [0.1],
}


def suitable_config(rng):
    """Drawn again until the config's own rules accept it."""
    dataset = {"path": "ratings.csv", "manifest": "order.csv"} if rng.random() < 0.6 else {}
    dataset |= {"path": "ratings.csv"} | some_of(rng, DATASET_KEYS, 0.25)
    dataset |= {} if "manifest" in dataset else {"join": "order.csv"}
    dataset |= {} if "questions" in dataset else {"gold": "truth"}
    for _ in range(200):
        statistic = rng.choice([*STATISTICS])
        check = {"name": "c", "statistic": statistic} | some_of(rng, CHECK_KEYS, 0.3)
        if STATISTICS[statistic].measures_error:
            check["max"] = rng.choice([0.2, 5])
        else:
            check["min"] = -0.3 if "versus" in check else rng.choice([0.3, 0.9])
        config = {"datasets": {"d": dataset}, "checks": [check]}
        with suppress(reliability_checks.ConfigError):
            parse_config(config)
            return config
    return suitable_config(rng)


def write_delivery(folder, rng, dataset):
    """With some items undelivered, some not ordered, and some ratings blank or absent."""
    noise, gaps = rng.choice([0.05, 0.4]), rng.choice([0, 0, 0.1])
    raters, turns = rng.choice([2, 3]), 1 + ("replicate" in dataset)
    order = [["item", "batch", "doc", "truth"]]
    rows = [["item", "rater", "turn", "rating", "other", "start", "end"]]
    first, last = rng.choice([0, 0, 6]), rng.choice([60, 58, 45])
    for item in range(60):
        truth, start = rng.choice("123"), rng.randrange(50)
        known = SECRET if item == 20 else truth
        known = json.dumps([[start, start + 5, known]]) if "regions" in dataset else known
        if item >= first:
            order.append([f"i{item}", f"b{item % 2}", f"d{item // 3}", known * (item % 3 > 0)])
        for at in range(raters * turns * (item < last)):
            given = [rng.choice("123") if rng.random() < noise else truth for _ in range(2)]
            cells = [*given, start, start + 5] if rng.random() >= gaps else [""] * 4
            if rng.random() >= gaps:
                rows.append([f"i{item}", f"r{at // turns}", at % turns + 1, *cells])
    (folder / "order.csv").write_text(as_csv(order))
    (folder / "ratings.csv").write_text(as_csv(rows))


def examine(folder, seed):
    """Two nights of one config, with every report and table of the second."""
    rng = random.Random(seed)
    config = suitable_config(rng)
    (path := folder / "reliability.yaml").write_text(json.dumps(config))
    for _ in range(2):
        write_delivery(folder, rng, config["datasets"]["d"])
        run = reliability_checks.run(path, history=folder / "runs")
        assert not run.errors, config
        assert not any("Internal error" in said(each) for each in run.checks), config
    assert json.loads(reliability_checks.render(run, "json"))["status"] == run.status
    for report in ("text", "html", "csv", "xml", "md"):
        # With `per: category`, each label is a result's name.
        is_named = config["checks"][0].get("per") == "category"
        assert SECRET not in reliability_checks.render(run, report) or is_named, config
    for table in (run.raters, run.pairs, run.disputed):
        with suppress(reliability_checks.DataError):
            table()
    return run


@pytest.mark.filterwarnings("error")
def test_features_work_together(tmp_path_factory):
    statuses = Counter()
    for seed in range(20):
        statuses.update(r.status for r in examine(tmp_path_factory.mktemp("gate"), seed).checks)
    assert min(statuses["pass"], statuses["fail"]) >= 5


def replicated_scores():
    rng = random.Random(1)
    rows = [
        [item, rater, turn, round(30 + item + rng.gauss(0, spread), 2)]
        for item in range(30)
        for rater, spread in zip("abc", (1, 3, 2), strict=True)
        for turn in (1, 2)
    ]
    return as_csv([["item", "rater", "turn", "rating"], *rows]), {"replicate": "turn"}


@pytest.mark.parametrize("check", [{"statistic": "icc"}, {"statistic": "sem", "max": 1}])
def test_pairs_under_replicates_are_those_of_a_check_on_each_pair(tmp_path, check):
    (whole,) = gate(tmp_path, *replicated_scores(), **check)
    each = gate(tmp_path, *replicated_scores(), **check, per="pair")
    assert [*whole.pairs()["estimate"]] == pytest.approx([pair.estimate for pair in each])


@pytest.mark.parametrize(
    "check", [{"statistic": "icc"}, {"statistic": "sem", "max": 1, "transform": "log"}]
)
def test_raters_between_replicates_are_people_and_the_worst_comes_first(tmp_path, check):
    (whole,) = gate(tmp_path, *replicated_scores(), **check, between="replicates")
    each = gate(tmp_path, *replicated_scores(), **check, between="replicates", per="rater")
    found = whole.raters().set_index("rater")["estimate"]
    assert [*found.index] == ["b", "c", "a"]
    assert dict(found) == pytest.approx({own.slice["rater"]: own.estimate for own in each})
    assert [*each[0].raters()["rater"]] == ["a"]


def test_regions_have_charts(tmp_path):
    rows = [
        [item, who, 0, 4 + (who == "c") * (item % 2), "x"] for item in range(30) for who in "abc"
    ]
    content = as_csv([["item", "rater", "start", "end", "rating"], *rows])
    (result,) = gate(tmp_path, content, {"regions": "spans"}, statistic="f1", min=0.9)
    assert [*result.charts()] == ["Estimates", "Raters"]
