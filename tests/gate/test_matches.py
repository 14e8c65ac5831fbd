"""Accuracy, recall, precision and F1, as a check measures them."""

import json
import random
from itertools import permutations

import numpy as np
import pytest
from scipy.stats import binomtest

import reliability_checks
from benchmarks.coverage import matches
from benchmarks.coverage.study import simulate
from reliability_checks.gate import categories
from tests.command import gate, said, wide, write_gate

GOLD = {"layout": "wide", "gold": "r1"}
"""In the rows below, the known answer comes first."""
RARE = wide("safe,safe*178 unsafe,unsafe*9 unsafe,safe*7 safe,unsafe*6")
UNSAFE = {"label": "unsafe", "min_items": 5}


def limits(result):
    return result.interval.lower, result.interval.upper


def crowd(seed, are_sets, items=60):
    """By item, the known answer and from one to four raters' ratings, each as a set of labels."""
    rng = random.Random(seed)

    def draw():
        return {x for x in "abc" if rng.random() < 0.4} if are_sets else {rng.choice("aaabc")}

    def rated(gold):
        raters = rng.sample("wxyz", rng.randint(1, 4))
        return gold, {rater: draw() if rng.random() < 0.3 else gold for rater in raters}

    return [rated(draw()) for _ in range(items)]


def as_csv(items, are_sets):
    def cell(labels):
        return (
            '"' + json.dumps(sorted(labels)).replace('"', '""') + '"' if are_sets else min(labels)
        )

    rows = (
        f"{item},{rater},{cell(rating)},{cell(gold)}\n"
        for item, (gold, ratings) in enumerate(items)
        for rater, rating in ratings.items()
    )
    return "item,rater,rating,gold\n" + "".join(rows)


def by_definition(statistic, pairs, labels):
    """From weighted pairs of a rating and what it is held against."""
    if statistic == "accuracy":
        return sum(w * (a == b) for a, b, w in pairs) / sum(w for _, _, w in pairs)
    hits = sum(w * len(a & b & labels) for a, b, w in pairs)
    given, expected = (sum(pair[2] * len(pair[side] & labels) for pair in pairs) for side in (0, 1))
    return hits / {"recall": expected, "precision": given, "f1": (given + expected) / 2}[statistic]


@pytest.mark.parametrize("statistic", ["accuracy", "recall", "precision", "f1"])
@pytest.mark.parametrize(("are_sets", "label"), [(False, "b"), (True, "b"), (True, None)])
def test_against_gold_items_count_equally(tmp_path, statistic, are_sets, label):
    items = crowd(1, are_sets)
    pairs = [(own, gold, 1 / len(given)) for gold, given in items for own in given.values()]
    keys = {"label": label} if label and statistic != "accuracy" else {}
    dataset = {"gold": "gold", "multi_label": are_sets}
    content = as_csv(items, are_sets)
    (result,) = gate(tmp_path, content, dataset, statistic=statistic, reference="gold", **keys)
    assert result.estimate == pytest.approx(by_definition(statistic, pairs, set(label or "abc")))
    assert result.interval.lower < result.estimate < result.interval.upper
    assert (result.judges, result.band) == (None, None)


@pytest.mark.parametrize(("are_sets", "label"), [(False, "b"), (True, "b"), (True, None)])
def test_between_raters_f1_pools_the_pairs(tmp_path, are_sets, label):
    items = crowd(2, are_sets)
    pairs = [
        (*pair, 1 / (len(given) - 1))
        for _, given in items
        for pair in permutations(given.values(), 2)
    ]
    keys = {"label": label} if label else {}
    dataset = {"multi_label": are_sets}
    (result,) = gate(tmp_path, as_csv(items, are_sets), dataset, statistic="f1", min=0.99, **keys)
    assert result.estimate == pytest.approx(by_definition("f1", pairs, set(label or "abc")))
    assert result.judges is None


@pytest.mark.parametrize(
    ("keys", "hits", "trials"),
    [
        ({"statistic": "accuracy"}, 187, 200),
        ({"statistic": "recall", **UNSAFE}, 9, 16),
        ({"statistic": "precision", **UNSAFE}, 9, 15),
    ],
)
def test_one_rating_an_item_has_exact_limits(tmp_path, keys, hits, trials):
    (result,) = gate(tmp_path, RARE, GOLD, confidence=0.9, **keys)
    assert limits(result) == pytest.approx(binomtest(hits, trials).proportion_ci(0.9))
    assert (result.counts.items, result.interval.method) == (trials, "Clopper-Pearson")


def test_f1_has_the_exact_limits_of_its_jaccard_index(tmp_path):
    (result,) = gate(tmp_path, RARE, GOLD, statistic="f1", reference="gold", **UNSAFE)
    jaccard = np.array(binomtest(9, 22).proportion_ci())
    assert limits(result) == pytest.approx(2 * jaccard / (1 + jaccard))


def thirty_workers(is_wrong):
    rows = (["a", *("ab"[is_wrong(item, rater)] for rater in range(30))] for item in range(40))
    return wide(" ".join(map(",".join, rows)))


@pytest.mark.parametrize("statistic", ["accuracy", "percent_agreement"])
def test_further_ratings_count_for_what_they_are_worth(tmp_path, statistic):
    keys = {"statistic": statistic, "reference": "gold", "min": 0.9, "gate_on": "lower_bound"}
    (apart,) = gate(tmp_path, thirty_workers(lambda i, r: (i + r) % 20 == 0), GOLD, **keys)
    (alike,) = gate(tmp_path, thirty_workers(lambda i, r: i % 20 == 0), GOLD, **keys)
    assert [apart.estimate, alike.estimate] == pytest.approx([0.95, 0.95])
    assert (apart.status, alike.reason) == ("pass", "inconclusive")
    assert limits(alike) == pytest.approx(binomtest(38, 40).proportion_ci())


@pytest.mark.parametrize(
    ("family", "errors"),
    [
        ("accuracy", "hard items"),
        ("recall", "errors that correlate 0.4"),
        ("f1-sets", "shared mistakes"),
    ],
)
def test_limits_cover_when_raters_err_on_the_same_items(family, errors):
    task, spread = matches.FAMILIES[family], matches.ERRORS[errors]
    outcome = simulate(matches.design(family, task, spread, errors, 50, 0.05, (5, 5)), 200)
    assert max(outcome.calibrated.lower, outcome.calibrated.upper) <= 0.04 < outcome.classic.lower


def test_the_bootstrap_repeats_whatever_the_order_of_rows(tmp_path):
    header, *rows = as_csv(crowd(3, False), False).splitlines(keepends=True)
    first, second = (
        gate(
            tmp_path,
            header + "".join(each),
            {"gold": "gold"},
            statistic="accuracy",
            interval="bootstrap",
        )[0]
        for each in (rows, rows[::-1])
    )
    assert limits(first) == pytest.approx(limits(second))
    assert first.interval.lower < first.estimate < first.interval.upper


@pytest.mark.parametrize("statistic", ["recall", "precision", "f1"])
def test_per_category_is_each_label_in_turn(tmp_path, monkeypatch, statistic):
    content, keys = as_csv(crowd(4, False), False), {"statistic": statistic, "reference": "gold"}
    alone = [gate(tmp_path, content, {"gold": "gold"}, label=x, **keys)[0] for x in "abc"]
    # Large data merges the items that lack a label.
    for merge_from in (10**9, 0):
        monkeypatch.setattr(categories, "_MERGE_FROM", merge_from)
        each = gate(tmp_path, content, {"gold": "gold"}, per="category", **keys)
        assert np.array([(r.estimate, *limits(r), r.counts.items) for r in each]) == pytest.approx(
            np.array([(r.estimate, *limits(r), r.counts.items) for r in alone])
        )


@pytest.mark.parametrize(
    ("rows", "keys", "at_worst"),
    [
        ("a,a*40 a,_*10", {"statistic": "accuracy"}, "0.800"),
        ("a,a*30 b,b*30 c,c*30 a,_*10", {"statistic": "recall", "label": "a"}, "0.750"),
        ("a,a*30 b,b*30 c,c*30 c,_*10", {"statistic": "precision", "label": "b"}, "0.750"),
        ("a,a*30 b,b*30 c,c*30 c,_*10", {"statistic": "recall", "label": "a"}, None),
        ("a,a*40 b,b*40 a,_*2", {"statistic": "accuracy"}, None),
    ],
)
def test_an_unanswered_rating_counts_as_wrong(tmp_path, rows, keys, at_worst):
    (result,) = gate(tmp_path, wide(rows), GOLD | {"ratings_per_item": 1}, min=0.9, **keys)
    assert (result.estimate, result.reason) == (1, at_worst and "unanswered")
    assert at_worst is None or f"would be {at_worst}" in said(result)


@pytest.mark.parametrize("statistic", ["accuracy", "recall", "precision", "f1"])
def test_an_unanswered_set_earns_no_credit(tmp_path, statistic):
    content = wide("a;b,a;b*20 a,a*20 a;b,_*20")
    dataset = GOLD | {"multi_label": True, "ratings_per_item": 1}
    (result,) = gate(tmp_path, content, dataset, statistic=statistic, reference="gold", min=0.8)
    assert (result.estimate, result.reason) == (1, "unanswered")


def test_a_rare_label_needs_enough_items_that_have_it(tmp_path):
    keys = {"statistic": "recall", "label": "unsafe", "min": 0.5}
    (result,) = gate(tmp_path, RARE, GOLD, **keys)
    assert result.reason == "too_few_items"
    assert "of the 200 compared, 16 had" in said(result)
    assert gate(tmp_path, RARE, GOLD, min_items=10, min_overlap=0.9, **keys)[0].status == "pass"


def test_workers_with_few_such_items_are_judged_together(tmp_path):
    rows = (
        f"{item},w{item // 10},{'ab'[item % 20 == 0]},{'ab'[item % 10 == 0]}\n"
        for item in range(300)
    )
    keys = {"statistic": "recall", "label": "b", "per": "rater", "skip_under": 5}
    *each, joint = gate(tmp_path, "item,rater,rating,g\n" + "".join(rows), {"gold": "g"}, **keys)
    assert {result.status for result in each} == {"skip"}
    assert (joint.status, joint.estimate, joint.counts.items) == ("fail", 0.5, 30)


@pytest.mark.parametrize(
    ("rows", "dataset", "keys", "message"),
    [
        ("a,a*20 b,a*20", GOLD, {"statistic": "precision", "label": "b"}, "No judged rating marks"),
        ("a,a*20 a,b*20", GOLD, {"statistic": "recall", "label": "b"}, "reference does not mark"),
        ("a,a*40", {"layout": "wide"}, {"statistic": "f1", "label": "a"}, "Every rating"),
        ("a,_*9 _,b*9", {"layout": "wide"}, {"statistic": "f1", "label": "a"}, "No item was rated"),
        ("a,a,a", GOLD, {"statistic": "accuracy"}, "of one item"),
    ],
)
def test_a_share_that_shows_nothing_fails(tmp_path, rows, dataset, keys, message):
    (result,) = gate(tmp_path, wide(rows), dataset, **keys)
    assert result.reason == "undefined"
    assert message in said(result)


def test_a_label_is_matched_as_ratings_are_and_a_typo_is_an_error(tmp_path):
    (result,) = gate(tmp_path, RARE, GOLD, statistic="recall", label="UNSAFE")
    assert result.label == "Recall of unsafe"
    (result,) = gate(tmp_path, RARE, GOLD, statistic="recall", label="unsaef")
    assert (result.status, "Did you mean 'unsafe'" in said(result)) == ("error", True)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"statistic": "recall"}, "about one label"),
        ({"statistic": "f1", "label": "a", "per": "category"}, "every label in turn"),
        ({"statistic": "accuracy", "per": "pair"}, "per: rater"),
        ({"statistic": "accuracy", "label": "a"}, "label"),
    ],
)
def test_keys_that_do_not_go_together_are_refused(tmp_path, keys, message):
    (error,) = reliability_checks.run(write_gate(tmp_path, RARE, GOLD, **keys)).errors
    assert message in error.message


def test_a_low_result_says_which_way_raters_err(tmp_path):
    (result,) = gate(tmp_path, RARE, GOLD, statistic="f1", reference="gold", min=0.9, **UNSAFE)
    assert "miss 43.8% of the reference's marks, and the reference lacks 40.0%" in said(result)


def test_more_items_allows_for_how_rare_the_label_is(tmp_path):
    keys = {"statistic": "recall", "label": "b", "min": 0.8, "gate_on": "lower_bound"}
    (result,) = gate(tmp_path, wide("a,a*270 b,b*27 b,a*3"), GOLD, **keys)
    (advice,) = (each.data for each in result.findings if each.code == "more_marked_items_needed")
    assert advice["to_compare"] == 10 * advice["more"] == 10 * result.more_items.more


def test_a_flawless_audit_is_told_just_the_size_that_would_pass(tmp_path):
    keys = {"statistic": "accuracy", "min": 0.95, "gate_on": "lower_bound"}
    total = gate(tmp_path, wide("a,a*40"), GOLD, **keys)[0].more_items.total
    found = [gate(tmp_path, wide(f"a,a*{n}"), GOLD, **keys)[0].status for n in (total - 1, total)]
    assert found == ["fail", "pass"]


def test_a_baseline_of_another_label_is_refused(tmp_path):
    keys = {"statistic": "recall", "min": 0.5, "min_items": 5}
    earlier = reliability_checks.run(write_gate(tmp_path, RARE, GOLD, label="safe", **keys))
    (baseline := tmp_path / "earlier.json").write_text(reliability_checks.render(earlier, "json"))
    for label, status in [("safe", "pass"), ("unsafe", "error")]:
        config = write_gate(tmp_path, RARE, GOLD, label=label, max_drop=0.1, **keys)
        assert reliability_checks.run(config, baseline=baseline).status == status


def test_measure_takes_them(tmp_path):
    (path := tmp_path / "ratings.csv").write_text(RARE)
    found = reliability_checks.measure(path, "recall", label="unsafe", **GOLD)
    assert (found.value, found.counts.items) == (9 / 16, 16)
