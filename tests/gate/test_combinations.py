"""Every statistic, on every layout that suits it and with any slicing, gives a sound verdict."""

import csv
import io
import json
import random
from collections import Counter
from contextlib import suppress

import pytest

import reliability_checks
from reliability_checks.config.load import parse_config
from reliability_checks.reports.terminal import WIDTH, render
from reliability_checks.stats.catalog import STATISTICS
from tests.command import said, write_gate

OPTIONS = {
    "model": ["twoway_random", "twoway_mixed", "oneway"],
    "type": ["agreement", "consistency"],
    "unit": ["single", "average"],
    "method": ["auto", "reml"],
    "weights": ["none", "linear", "quadratic"],
    "rated_once": ["drop", "keep"],
    "level": ["nominal", "ordinal", "interval", "ratio"],
    "fixed_effects": [["batch"]],
}
CHECK_KEYS = {
    "by": ["batch"],
    "per": ["rater", "pair", "category"],
    "reference": ["gold", "consensus", "r0"],
    "skip_under": [2, 5],
    "interval": ["classic", "calibrated", "bootstrap"],
    "gate_on": ["lower_bound"],
    "where": [{"batch": "b0"}, {"batch": {"not": "b1"}}],
    "min_items": [1, 3],
    "warn_below": [0.95],
}


def simulated(rng, labels, raters):
    """Rows of item, batch, gold and each rater's rating, some repeated and some with gaps."""
    gaps, noise = rng.choice([0, 0.2, 0.4]), rng.random() ** 2
    rows = []
    for item in range(rng.choice([6, 12, 30, 60])):
        gold, batch = rng.choice(labels), f"b{rng.randrange(3)}"
        given = [rng.choice(labels) if rng.random() < noise else gold for _ in range(raters)]
        cells = ["" if item and rng.random() < gaps else each for each in [gold, *given]]
        rows += [[f"i{item}", batch if item else "b0", *cells]] * (1 + (rng.random() < 0.05))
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
    return [[*start, "rating"], *([*row[:3], json.dumps(row[3:])] for row in rows)]


def some_of(rng, choices, share):
    return {key: rng.choice(values) for key, values in choices.items() if rng.random() < share}


def suitable_check(rng):
    """Drawn again until the config's own rules accept it."""
    while True:
        statistic = rng.choice([*STATISTICS])
        options = {key: OPTIONS[key] for key in STATISTICS[statistic].options if key in OPTIONS}
        check = {"name": "c", "statistic": statistic, "min": rng.choice([0, 0.4, 0.8])}
        check |= some_of(rng, CHECK_KEYS, 0.3) | some_of(rng, options, 0.4)
        if check.get("reference") in ("gold", "consensus") and rng.random() < 0.3:
            check["candidates"] = ["r1"]
        with suppress(reliability_checks.ConfigError):
            (model,) = parse_config({"datasets": {"d": {"gold": "gold"}}, "checks": [check]}).checks
            return check, model


def case(seed):
    """A check, the layouts that can hold what it needs, and rows for it."""
    rng = random.Random(seed)
    check, model = suitable_check(rng)
    definition, layouts = model.definition, ["long", "wide"]
    tells_raters_apart = model.per in ("rater", "pair") or model.named_raters
    if not (definition.needs_raters(model.options) or tells_raters_apart):
        layouts += ["counts", "lists"]
    scales = ["0 1", "1 2 3 4 5", "0.5 2 3 4.5"] + ["x y z"] * (model.metric == "nominal")
    labels = rng.choice(scales).split()
    compares_two = definition.raters == "two" and not (model.held_against or model.per == "pair")
    rows = simulated(rng, labels, 2 if compares_two else rng.choice([2, 3, 5]))
    if definition.raters == "ignored":
        # Without raters, a row that is given twice is a further measurement.
        rows, layouts = list({row[0]: row for row in rows}.values()), ["long", "wide"]
    dataset = {"gold": "gold", "where": {"batch": {"not": "b2"}}, "categories": labels}
    return check, layouts, rows, labels, dataset


def as_csv(table):
    text = io.StringIO()
    csv.writer(text).writerows(table)
    return text.getvalue()


def examine(folder, content, dataset, check):
    run = reliability_checks.run(write_gate(folder, content, dataset, **check))
    assert not run.errors
    assert max(map(len, render(run).splitlines())) <= WIDTH
    assert json.loads(reliability_checks.render(run, "json"))["status"] == run.status
    for result in run.checks:
        assert "Internal error" not in said(result), said(result)
        if account := result.account:
            dropped = account.ratings_dropped.values()
            assert account.ratings_read == account.ratings_used + sum(dropped)
            assert min([account.ratings_used + 1, *dropped]) > 0
        if result.status in ("pass", "warn"):
            gated = result.interval.lower if "gate_on" in check else result.estimate
            assert gated >= check["min"] - 1e-12
            is_doubted = any(each.code == "warns_at_worst" for each in result.findings)
            is_low = gated < check.get("warn_below", -1) - 1e-12
            assert (result.status == "warn") == (is_low or is_doubted)
            assert result.interval.lower <= result.interval.upper
            assert max(check.get("min_items", 2), 2) <= result.counts.items
            assert result.counts.ratings <= account.ratings_used
        elif result.reason == "below_min":
            assert result.estimate < check["min"]
        else:
            assert result.findings
    return run


@pytest.mark.filterwarnings("error")
def test_every_layout_gives_one_sound_verdict(tmp_path):
    statuses = Counter()
    for seed in range(120):
        check, layouts, rows, labels, dataset = case(seed)
        runs = [
            examine(tmp_path, as_csv(laid_out(k, rows, labels)), dataset | {"layout": k}, check)
            for k in layouts
        ]
        first, *others = ([each.estimate for each in run.checks] for run in runs)
        for layout, estimates in zip(layouts[1:], others, strict=True):
            assert estimates == pytest.approx(first, abs=1e-5), (seed, layout)
        statuses[runs[0].status] += 1
    assert statuses["error"] <= 6
    assert min(statuses["pass"], statuses["fail"]) >= 20
