"""Any statistic on any layout with any slicing ends in a sound verdict or a clear error."""

import json
import random
from collections import Counter

import pytest

import reliability_checks
from reliability_checks.reports.terminal import WIDTH, render
from reliability_checks.stats.catalog import STATISTICS
from tests.command import said, write_gate

OPTIONS = {
    "model": ["twoway_random", "twoway_mixed", "oneway"],
    "type": ["agreement", "consistency"],
    "unit": ["single", "average"],
    "method": ["auto", "anova", "reml"],
    "weights": ["none", "linear", "quadratic"],
    "rated_once": ["drop", "keep"],
    "level": ["nominal", "ordinal", "interval", "ratio"],
    "fixed_effects": [["batch"], ["gold"]],
    "visit": ["batch"],
}
CHECK_KEYS = {
    "by": ["batch", ["batch", "gold"]],
    "per": ["rater", "pair", "category"],
    "reference": ["gold", "consensus", "r0"],
    "skip_under": [2, 5],
    "interval": ["classic", "calibrated", "bootstrap"],
    "gate_on": ["lower_bound"],
    "where": [{"batch": "b0"}, {"batch": {"not": "b0"}}],
    "min_items": [1, 3],
    "warn_below": [0.95],
}


def simulated(rng, labels):
    """Rows of item, batch, gold and each rater's rating, some repeated and some with gaps."""
    raters, gaps, noise = rng.choice([2, 2, 3, 5]), rng.choice([0, 0.2, 0.6]), rng.random() ** 2
    rows = []
    for item in range(rng.choice([1, 2, 3, 6, 12, 30])):
        gold, batch = rng.choice(labels), f"b{rng.randrange(3)}"
        for _ in range(1 + (rng.random() < 0.05)):
            given = [rng.choice(labels) if rng.random() < noise else gold for _ in range(raters)]
            rows.append(
                [f"i{item}", batch, *("" if rng.random() < gaps else v for v in [gold, *given])]
            )
    return rows


def laid_out(layout, rows, labels):
    names, start = [f"r{at}" for at in range(len(rows[0]) - 3)], ["item", "batch", "gold"]
    if layout == "long":
        cells = [[*row[:3], *each] for row in rows for each in zip(names, row[3:], strict=True)]
        return [[*start, "rater", "rating"], *cells]
    if layout == "wide":
        return [start + names, *rows]
    if layout == "counts":
        return [start + labels, *([*row[:3], *map(row[3:].count, labels)] for row in rows)]
    if layout == "lists":
        return [[*start, "rating"], *([*row[:3], "|".join(row[3:])] for row in rows)]
    pairs = Counter((row[3], row[4]) for row in rows)
    return [["", *labels], *([a, *(pairs[a, b] for b in labels)] for a in labels)]


def case(seed):
    rng = random.Random(seed)
    statistic = rng.choice([*STATISTICS])
    layout = rng.choice(["long", "long", "wide", "wide", "counts", "lists", "table"])
    labels = rng.choice(["0 1", "1 2 3 4 5", "-2 0.5 3 99", "x y z", "1 2 3"]).split()
    table = laid_out(layout, simulated(rng, labels), labels)
    dataset = {"layout": layout, "duplicates": rng.choice(["error", "first", "last", "mean"])}
    check = {"statistic": statistic, "min": rng.choice([0, 0.4, 0.8])}
    check |= {k: rng.choice(v) for k, v in CHECK_KEYS.items() if rng.random() < 0.3}
    check |= {
        k: rng.choice(OPTIONS[k]) for k in STATISTICS[statistic].options if rng.random() < 0.4
    }
    if layout == "table":
        check = {key: value for key, value in check.items() if key not in ("by", "where")}
    else:
        dataset |= {"gold": "gold", "where": {"batch": {"not": "b2"}}}
    if rng.random() < 0.3:
        dataset |= {"categories": labels[rng.randrange(2) :], "invalid": "drop"}
    if rng.random() < 0.1:
        dataset["multi_label"] = True
    if "reference" in check and rng.random() < 0.3:
        check["candidates"] = [rng.choice(["r0", "r1"])]
    return "".join(",".join(map(str, row)) + "\n" for row in table), dataset, check


def examine(folder, seed):
    content, dataset, check = case(seed)
    run = reliability_checks.run(write_gate(folder, content, dataset, **check))
    assert max(map(len, render(run).splitlines())) <= WIDTH
    reliability_checks.write_report(run, folder / "result.json")
    assert json.loads((folder / "result.json").read_text())["status"] == run.status
    for result in run.checks:
        assert "Internal error" not in said(result), said(result)
        if account := result.account:
            dropped = account.ratings_dropped.values()
            assert account.ratings_read == account.ratings_used + sum(dropped)
            assert min([account.ratings_used + 1, *dropped]) > 0
        if result.status in ("pass", "warn"):
            assert result.estimate >= check["min"] - 1e-12
            assert result.interval.lower <= result.interval.upper
            assert result.counts.items >= 2
            assert result.counts.ratings <= account.ratings_used
        else:
            assert result.messages
    return run


@pytest.mark.filterwarnings("error")
def test_any_combination_ends_in_a_sound_verdict_or_a_clear_error(tmp_path):
    statuses = {examine(tmp_path, seed).status for seed in range(250)}
    assert statuses >= {"pass", "fail", "error"}
