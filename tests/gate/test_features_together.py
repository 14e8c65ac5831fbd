"""Manifests, regions, replicates, clusters, rivals, questions and a history, drawn together."""

import json
import random
from collections import Counter
from contextlib import suppress

import pytest

import reliability_checks
from reliability_checks.config.load import parse_config
from reliability_checks.stats.catalog import STATISTICS
from tests.command import said
from tests.gate.test_combinations import as_csv, some_of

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
        known = json.dumps([[start, start + 5, truth]]) if "regions" in dataset else truth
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
    for report in ("text", "json", "html", "csv", "xml", "md"):
        assert reliability_checks.render(run, report)
    for table in (run.raters, run.pairs, run.disputed):
        with suppress(reliability_checks.DataError):
            table()
    return run


@pytest.mark.filterwarnings("error")
def test_features_work_together(tmp_path_factory):
    statuses = Counter()
    for seed in range(25):
        statuses.update(r.status for r in examine(tmp_path_factory.mktemp("gate"), seed).checks)
    assert min(statuses["pass"], statuses["fail"]) >= 5
