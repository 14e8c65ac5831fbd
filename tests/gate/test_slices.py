"""Groups, pairs, labels and references, each against the same figure worked out by hand."""

from collections import Counter

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from reliability_checks import measure, run
from reliability_checks.kinds.consensus import against_majority
from tests.builders import from_wide
from tests.command import gate, said, wide

WIDE = {"layout": "wide"}


def crowd(items=200, raters=4, labels=3, per_item=3, seed=0):
    """Simulated raters who are right four times in five."""
    rng = np.random.default_rng(seed)
    item = np.arange(items).repeat(per_item)
    truth = rng.integers(labels, size=items)[item]
    rating = np.where(rng.random(len(item)) < 0.8, truth, rng.integers(labels, size=len(item)))
    rater = rng.random((items, raters)).argsort(axis=1)[:, :per_item].ravel()
    return pd.DataFrame(
        {"item": item, "rater": rater, "rating": rating, "truth": truth, "batch": item % 11}
    )


def results(frame, dataset=None, **check):
    config = {"datasets": {"d": dataset}, "checks": [{"name": "c", "min": 0.3} | check]}
    return run(config, {"d": frame}).checks


def test_groups_come_in_natural_order_with_their_own_estimates():
    frame = crowd()
    found = results(frame, statistic="krippendorff_alpha", by="batch")
    assert [each.slice for each in found] == [{"batch": str(n)} for n in range(11)]
    for each, (_, rows) in zip(found, frame.groupby("batch"), strict=True):
        assert each.estimate == pytest.approx(measure(rows, "krippendorff_alpha").value)
        assert each.account.ratings_dropped == {"other_slices": len(frame) - len(rows)}


def test_a_group_with_no_ratings_fails_and_small_ones_can_be_skipped(tmp_path):
    table = "item,g,x,y\n1,de,a,a\n2,DE,b,b\n3,fr,,\nexported today,,,\n"
    assert [r.status for r in gate(tmp_path, table, WIDE, by="g")] == ["pass", "fail"]
    assert [r.status for r in gate(tmp_path, table, WIDE, by="g", skip_under=2)] == ["pass", "skip"]
    assert {r.status for r in gate(tmp_path, table, WIDE, by="g", skip_under=3)} == {"fail"}


def test_duplicates_are_judged_within_each_group(tmp_path):
    rows = [f"{i},{q},{r},{'ab'[(i + q) % 2]}\n" for i in range(4) for q in (1, 2) for r in "xy"]
    table = "item,question,rater,rating\n" + "".join(rows)
    assert [r.estimate for r in gate(tmp_path, table, by="question")] == [1, 1]
    assert gate(tmp_path, table, where={"question": 2})[0].estimate == 1
    assert gate(tmp_path, table)[0].status == "error"


def test_each_pair_equals_those_two_raters_alone():
    frame = crowd()
    found = results(frame, statistic="cohen_kappa", per="pair")
    assert len(found) == 6
    for each in found:
        alone = measure(frame, "cohen_kappa", raters=each.slice["pair"].split(" & "))
        assert (each.estimate, each.counts) == (pytest.approx(alone.value), alone.counts)


def test_a_rater_in_no_pair_fails(tmp_path):
    found = gate(tmp_path, wide("a,a,_*9 b,b,_*9 _,_,a*9"), WIDE, per="pair")
    assert [(r.slice["pair"], r.status) for r in found] == [("r1 & r2", "pass"), ("r3", "fail")]


@pytest.mark.parametrize("statistic", ["fleiss_kappa", "conger_kappa"])
@pytest.mark.parametrize(("items", "labels"), [(200, 3), (30_000, 250)])
def test_each_category_equals_that_label_against_the_rest(statistic, items, labels):
    frame = crowd(items, labels=labels)
    found = results(frame, statistic=statistic, per="category")
    assert [each.slice["category"] for each in found] == [str(n) for n in range(labels)]
    for label in (0, labels - 1):
        alone = measure(frame.assign(rating=frame.rating == label), statistic)
        assert found[label].estimate == pytest.approx(alone.value)
        assert found[label].interval.lower == pytest.approx(alone.interval.lower)
        assert found[label].counts == alone.counts


def test_label_sets_give_one_result_for_each_label(tmp_path):
    table = wide("a|b,a*2 a|b,a|b*2 [],[]*2 b,b*2")
    found = gate(tmp_path, table, WIDE | {"multi_label": True}, per="category")
    assert [(r.slice["category"], r.estimate) for r in found] == [
        ("a", 1),
        ("b", pytest.approx(0.5)),
    ]


def test_against_gold_each_rater_and_all_together():
    frame = crowd()
    right = frame.rating == frame.truth
    keys = {"statistic": "percent_agreement", "reference": "gold"}
    found = results(frame, {"gold": "truth"}, per="rater", **keys)
    assert [r.estimate for r in found] == pytest.approx(list(right.groupby(frame.rater).mean()))
    for dataset in ({"gold": "truth"}, {"gold": "truth", "anonymous": True}):
        (pooled,) = results(frame, dataset, **keys)
        assert pooled.estimate == pytest.approx(right.mean())
        assert (pooled.counts.items, pooled.counts.ratings) == (200, 600)


def test_many_raters_on_few_gold_items_do_not_narrow_the_interval():
    def lower_limit(raters):
        rows = [(i, r, "ab"[i % 2], "ab"[i % 2]) for i in range(6) for r in range(raters)]
        frame = pd.DataFrame(rows, columns=["item", "rater", "rating", "truth"])
        return measure(frame, "cohen_kappa", gold="truth", reference="gold").interval.lower

    assert lower_limit(50) == pytest.approx(lower_limit(1))


def test_two_known_answers_for_one_item_are_refused(tmp_path):
    table = "item,rater,rating,truth\n1,x,a,a\n1,y,a,b\n"
    (result,) = gate(tmp_path, table, {"gold": "truth"}, reference="gold")
    assert "another known answer" in said(result)


def test_against_a_named_rater():
    frame = crowd()
    found = results(frame, statistic="cohen_kappa", reference="0", per="rater")
    assert [r.slice["rater"] for r in found] == ["1", "2", "3"]
    assert found[0].estimate == pytest.approx(measure(frame, "cohen_kappa", raters=[0, 1]).value)
    assert "no rater 'x'" in said(results(frame, statistic="cohen_kappa", reference="x")[0])


def test_a_candidate_stays_out_of_the_consensus_and_is_shown_beside_its_peers(tmp_path):
    table = wide("a,a,a,a*4 b,b,b,b*4 a,a,b,b*2")
    keys = {"statistic": "percent_agreement", "reference": "consensus", "candidates": "r4"}
    (result,) = gate(tmp_path, table, WIDE, **keys)
    assert result.estimate == pytest.approx(0.8)
    # On a split item, r1 and r2 each meet a tie and r3 is outvoted.
    assert result.peers.estimate == pytest.approx((24 + 2 * (0.5 + 0.5 + 0)) / 30)


def test_scores_are_held_against_the_mean_of_the_others():
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 3)), columns=[*"xyz"])
    dataset = WIDE | {"raters": [*"xyz"]}
    first = results(table, dataset, statistic="pearson_r", per="rater")[0]
    assert first.estimate == pytest.approx(table.x.corr(table.y + table.z))


@given(st.lists(st.lists(st.sampled_from("abc"), min_size=1, max_size=6), min_size=1, max_size=6))
def test_the_majority_of_the_others_shares_ties_evenly(rows):
    ratings = from_wide(rows)
    everyone = np.ones(len(ratings.item), dtype=bool)
    matches = against_majority(ratings, everyone, everyone)
    expected = []
    for row, others in enumerate(Counter(r[:n] + r[n + 1 :]) for r in rows for n in range(len(r))):
        top = sorted(label for label in others if others[label] == max(others.values()))
        expected += [(row, label, 1 / len(top)) for label in top]
    labels = [ratings.scale.labels[code] for code in matches.reference]
    assert list(zip(matches.row, labels, matches.share, strict=True)) == expected


@pytest.mark.parametrize("statistic", ["icc", "kendall_w", "lin_ccc", "light_kappa", "gwet_ac"])
@pytest.mark.parametrize("interval", ["calibrated", "bootstrap"])
def test_references_work_with_any_kind_of_statistic(statistic, interval):
    keys = {"statistic": statistic, "interval": interval, "reference": "consensus", "min": 0.99}
    (result,) = results(crowd(40), **keys)
    assert result.reason == "below_min", said(result)
    assert result.interval.lower < result.estimate < result.interval.upper


@pytest.mark.parametrize("statistic", ["fleiss_kappa", "krippendorff_alpha", "gwet_ac", "f1"])
def test_small_slices_that_are_tallied_alike_each_get_their_own_figures(statistic):
    frame = crowd(items=300, raters=6, labels=2).assign(batch=lambda each: each["item"] // 4)
    frame = frame.drop(frame.index[::17])
    together = results(frame, statistic=statistic, by="batch", per="category")
    alone = [
        each
        for _, rows in frame.groupby("batch")
        for each in results(rows, statistic=statistic, per="category")
    ]
    assert len({id(each.interval) for each in together if each.measured}) < 0.8 * len(together)
    for found, expected in zip(together, alone, strict=True):
        assert (found.counts, found.estimate) == (expected.counts, pytest.approx(expected.estimate))
        if found.measured:
            assert found.interval.lower == pytest.approx(expected.interval.lower)
