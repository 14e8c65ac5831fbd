"""Small slices judged together, items weighted equally, and the allowance for many slices."""

import numpy as np
import pandas as pd
import pytest

import reliability_checks
from reliability_checks.reports.summaries import estimate_text, interval_text
from tests.command import gate, said, wide, write_gate
from tests.guards.test_held_passes import long

GOLD = {"gold": "truth"}
ACCURACY = {"statistic": "percent_agreement", "reference": "gold"}


def test_rating_easy_items_again_under_more_names_gains_nothing(tmp_path):
    content = long("a,a,a,a,a*40 b,b,b,b,b*40 a,_,_,_,b*10 b,_,_,_,a*10", gold=True)
    (result,) = gate(tmp_path, content, GOLD, min=0.9, **ACCURACY)
    assert (result.estimate, result.counts.items) == (pytest.approx(0.8), 100)
    assert result.counts.ratings == 340


def test_skipped_raters_are_judged_together_with_each_item_once(tmp_path):
    content = long("a,_,_,_,a*15 b,_,_,_,b*15 _,a,a,_,a*9 _,a,b,_,b*9 _,_,_,b,a*6", gold=True)
    *alone, joint = gate(tmp_path, content, GOLD, per="rater", skip_under=20, min=0.9, **ACCURACY)
    assert [each.status for each in alone] == ["skip", "pass", "skip", "skip"]
    assert (joint.slice, joint.status) == ({"rater": "(skipped)"}, "fail")
    assert (joint.counts.items, joint.counts.raters) == (24, 3)
    assert joint.estimate == pytest.approx((9 + 9 / 2) / 24)


def test_skipped_slices_that_are_too_few_even_together_stay_skipped(tmp_path):
    content = long("a,_,_,a*15 b,_,_,b*15 _,a,a,b*12", gold=True)
    results = gate(tmp_path, content, GOLD, per="rater", skip_under=20, **ACCURACY)
    assert [each.status for each in results] == ["pass", "skip", "skip"]


@pytest.mark.parametrize(
    "check",
    [
        {"statistic": "icc"},
        {"statistic": "mixed_icc"},
        {"statistic": "cohen_kappa", "weights": "quadratic"},
        {"statistic": "krippendorff_alpha", "level": "ordinal"},
        {"statistic": "cohen_kappa", "reference": "y"},
    ],
)
def test_skipped_groups_together_are_their_rows_together(tmp_path, check):
    rng = np.random.default_rng(0)
    scores = rng.integers(1, 9, (90, 1)) + rng.integers(0, 3, (90, 2))
    frame = pd.DataFrame(scores, columns=["x", "y"]).rename_axis("item")
    frame["site"] = ["large"] * 40 + [f"s{n % 10}" for n in range(50)]
    dataset = {"layout": "wide", "raters": ["x", "y"]}
    joint = gate(tmp_path, frame.to_csv(), dataset, by="site", skip_under=20, **check)[-1]
    (rest,) = gate(tmp_path, None, dataset, where={"site": {"not": "large"}}, **check)
    assert joint.slice == {"site": "(skipped)"}
    assert (joint.estimate, joint.counts) == (pytest.approx(rest.estimate), rest.counts)


def test_blanks_cannot_hide_among_the_skipped(tmp_path):
    rows = "a,_,_,a*15 b,_,_,b*15 _,a,_,a*12 _,~,_,b*30 _,_,b,b*12"
    joint = gate(tmp_path, long(rows, gold=True), GOLD, per="rater", skip_under=20, **ACCURACY)[-1]
    assert (joint.estimate, joint.reason) == (1, "unanswered")


def test_skip_under_is_the_default_of_min_items(tmp_path):
    content = long("a,a*6 b,b*5 a,*100", gold=True)
    assert gate(tmp_path, content, GOLD, per="rater", **ACCURACY)[0].reason == "too_few_items"
    assert gate(tmp_path, None, GOLD, per="rater", skip_under=10, **ACCURACY)[0].status == "pass"


def workers(wrong):
    """Each worker's number of wrong answers among 40."""
    rows = (
        f"{item},w{worker},{'ab'[(item + (item < count)) % 2]},{'ab'[item % 2]}\n"
        for worker, count in enumerate(wrong)
        for item in range(40)
    )
    return "item,rater,rating,truth\n" + "".join(rows)


def statuses(folder, wrong, **keys):
    check = ACCURACY | {"per": "rater", "min": 0.8, "gate_on": "upper_bound"} | keys
    return gate(folder, workers(wrong), GOLD, **check)


def test_the_upper_bound_allows_for_the_number_of_slices(tmp_path):
    assert statuses(tmp_path, [15])[0].reason == "below_min"
    unlucky, *_ = statuses(tmp_path, [15] + [4] * 49)
    assert (unlucky.status, unlucky.settled) == ("pass", False)
    assert "no more than luck explains" in said(unlucky)
    assert statuses(tmp_path, [22] + [4] * 49)[0].reason == "below_min"


def test_slices_that_clearly_fail_give_their_allowance_to_the_rest(tmp_path):
    assert {each.status for each in statuses(tmp_path, [15] + [30] * 49)} == {"fail"}


def test_a_warning_on_the_upper_bound_is_a_clear_one_too(tmp_path):
    results = statuses(tmp_path, [12, 5, 2], min=0.6, warn_below=0.9)
    assert [each.status for each in results] == ["warn", "pass", "pass"]


def test_a_pass_is_settled_by_the_calibrated_limit_whichever_is_shown(tmp_path):
    rng = np.random.default_rng(4)
    scores = rng.normal(size=(100, 1)) + rng.normal(0, 0.3, (100, 2)) + [0, 0.15]
    content = pd.DataFrame(scores.round(2), columns=["x", "y"]).rename_axis("item").to_csv()
    keys = {"statistic": "icc", "min": 0.8}
    (general,) = gate(tmp_path, content, {"layout": "wide"}, **keys)
    assert general.interval.lower > 0.8
    assert (general.status, general.settled) == ("pass", False)
    assert "the calibrated lower limit" in said(general)
    assert "PASS*" in reliability_checks.render(
        reliability_checks.run(tmp_path / "reliability.yaml")
    )
    assert gate(tmp_path, None, {"layout": "wide"}, model="twoway_mixed", **keys)[0].settled


@pytest.mark.parametrize("rows", ["a,a*5000 b,b*5000 a,b*6", "a,a*90000 b,b*90000 a,b*15480"])
def test_a_printed_interval_holds_its_printed_estimate(tmp_path, rows):
    (result,) = reliability_checks.run(write_gate(tmp_path, wide(rows), {"layout": "wide"})).checks
    lower, upper = map(float, interval_text(result).split(" to "))
    assert lower <= float(estimate_text(result)) <= upper


def small_groups(count=15):
    """Groups of 24 items, each with two to four ratings from a crowd."""
    rng, rows = np.random.default_rng(5), []
    for item in range(24 * count):
        for rater in rng.choice(40, rng.integers(2, 5), replace=False):
            label = "abc"[item % 3 if rng.random() < 0.8 else rng.integers(3)]
            rows.append((f"i{item}", f"r{rater}", label, f"g{item // 24}"))
    return pd.DataFrame(rows, columns=["item", "rater", "rating", "batch"])


@pytest.mark.parametrize("statistic", ["fleiss_kappa", "conger_kappa", "krippendorff_alpha"])
def test_a_label_of_one_group_among_many_is_as_if_recoded_and_alone(tmp_path, statistic):
    frame = small_groups()
    frame = frame.drop(frame.index[frame["item"] == "i170"][1:])
    check = {"statistic": statistic, "min": -1}
    results = gate(tmp_path, frame.to_csv(index=False), by="batch", per="category", **check)
    own = frame[frame.batch == "g7"]
    by_label = {r.slice["category"]: r for r in results if r.slice["batch"] == "g7"}
    assert [*by_label] == ["a", "b", "c"]
    for label, result in by_label.items():
        recoded = own.assign(rating=np.where(own.rating == label, "in", "out"))
        (alone,) = gate(tmp_path, recoded.to_csv(index=False), **check)
        assert (result.estimate, result.counts) == (pytest.approx(alone.estimate), alone.counts)
        assert result.interval.lower == pytest.approx(alone.interval.lower)
        assert result.account.ratings_used == alone.account.ratings_used


def test_respelled_ids_hold_just_their_own_group_among_many(tmp_path):
    frame = small_groups()
    is_dissent = frame.rating != frame.groupby("item").rating.transform("first")
    frame.loc[is_dissent & (frame.batch == "g7"), "item"] += ".txt"
    check = {"statistic": "fleiss_kappa", "by": "batch", "min": 0.8, "min_items": 2}
    results = gate(tmp_path, frame.to_csv(index=False), **check)
    assert [r.slice["batch"] for r in results if r.reason == "unmatched_ids"] == ["g7"]


@pytest.mark.parametrize(("shared", "is_found"), [(19, False), (200, True)])
def test_a_copy_is_found_in_a_crowd_of_passers_by(tmp_path, shared, is_found):
    rng, lines = np.random.default_rng(0), ["item,rater,rating"]
    for item in range(200):
        copied, *own = np.where(rng.random(4) < 0.6, item % 5, rng.integers(5, size=4))
        lines += [f"{item},{who},{copied}" for who in "xy" if item < shared]
        lines += [f"{item},once{item}-{at},{label}" for at, label in enumerate(own)]
    (result,) = gate(tmp_path, "\n".join(lines), statistic="fleiss_kappa")
    assert [pair.raters for pair in result.copied] == [("x", "y")] * is_found
