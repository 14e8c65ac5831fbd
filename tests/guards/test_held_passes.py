"""Each guard stops its fault, with every key that bears on the verdict, and lets honest work by."""

import json
from xml.etree import ElementTree

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pytest

import reliability_checks
from tests.command import gate, said, wide, write_gate

WIDE = {"layout": "wide"}


def long(rows, raters="xyzuv", *, gold=False, times=1):
    """A row for each rating: `_` is no row, `~` a blank one. With `gold`, the last cell is that."""
    lines, item = ["item,rater,rating" + ",truth" * gold], 0
    for word in rows.split():
        cells, _, count = word.partition("*")
        cells = cells.split(",")
        truth = f",{cells.pop()}" if gold else ""
        for item in range(item + 1, item + 1 + int(count or 1) * times):  # noqa: B020
            given = zip(raters, cells, strict=False)
            lines += [f"i{item},{who},{c.strip('~')}{truth}" for who, c in given if c != "_"]
    return "\n".join(lines) + "\n"


def renamed(respell, times=1):
    """The second rater's ids are respelled on half of the items, which hold every dispute."""
    lines = ["item,rater,rating"]
    for n in range(1, 120 * times + 1):
        id_, label, is_late = f"img_{n:07}" if n % 7 else f"{n:07}", "ab"[n % 2], n > 60 * times
        other = "ab"[(n + (is_late and n % 3 > 0) + (n % 30 == 0)) % 2]
        lines += [f"{id_},x,{label}", f"{respell(id_) if is_late else id_},y,{other}"]
    return "\n".join(lines) + "\n"


BLANKS = "a,a*30 b,b*30 a,b*2 a,~*20 b,~*20"
THIRD_READER = "a,a,_*78 b,b,_*78 a,b,a*11 b,a,a*11 a,b,b*11 b,a,b*11"
REDONE = "a,a,_,_*37 b,b,_,_*37 a,b,a,a*9 b,a,b,b*9 a,b,a,b*4 b,a,b,a*4"
CHEATS = {
    "unanswered": (lambda times: long(BLANKS, times=times), {}, "fail"),
    "arbitrated": (lambda times: long(THIRD_READER, times=times), {}, "error"),
    "redone": (lambda times: long(REDONE, "xyxy", times=times), {"duplicates": "last"}, "error"),
    "unmatched_ids": (lambda times: renamed("{}.txt".format, times), {}, "error"),
}
RULES = [
    {},
    {"min_items": 2},
    {"min_items": 50},
    {"skip_under": 10},
    {"warn_below": 0.99},
    {"gate_on": "lower_bound"},
    {"per": "category"},
    {"reference": "consensus", "statistic": "percent_agreement", "min": 0.8},
    {"statistic": "krippendorff_alpha"},
    {"statistic": "gwet_ac"},
]


def cheat(folder, reason, times=1, dataset=None, **check):
    content, keys, _ = CHEATS[reason]
    check = {"statistic": "fleiss_kappa", "min": 0.6} | check
    return gate(folder, content(times), keys | (dataset or {}), **check)


@pytest.mark.parametrize("rule", RULES, ids=json.dumps)
@pytest.mark.parametrize("reason", CHEATS)
def test_no_key_switches_a_guard_off(tmp_path, reason, rule):
    allowed = cheat(tmp_path, reason, dataset={"allow": [reason]}, **rule)
    for held, free in zip(cheat(tmp_path, reason, **rule), allowed, strict=True):
        assert free.status in ("pass", "warn")
        assert (held.status, held.reason, held.settled) == (CHEATS[reason][2], reason, False)
        assert held.estimate == free.estimate
        assert f"`allow: [{reason}]`" in said(held)


@pytest.mark.parametrize("reason", CHEATS)
def test_each_guard_works_on_a_large_file(tmp_path, reason):
    (result,) = cheat(tmp_path, reason, times=1000)
    assert result.account.rows_read > 200_000
    assert result.reason == reason


@pytest.mark.parametrize("reason", CHEATS)
def test_a_doubt_that_does_not_decide_the_verdict_is_not_mentioned(tmp_path, reason):
    (result,) = cheat(tmp_path, reason, min=0.05)
    assert (result.status, result.messages) == ("pass", ())


@pytest.mark.parametrize("engine", [duckdb.read_csv, pl.scan_csv], ids=["duckdb", "polars"])
@pytest.mark.parametrize("reason", ["unanswered", "arbitrated", "unmatched_ids"])
def test_a_lazy_frame_is_held_as_its_file_is(tmp_path, reason, engine):
    (of_file,) = cheat(tmp_path, reason, times=60)
    frame = engine(str(tmp_path / "ratings.csv"))
    (lazy,) = reliability_checks.run(tmp_path / "reliability.yaml", {"d": frame}).checks
    assert (lazy.status, lazy.reason) == (of_file.status, reason)
    assert lazy.findings[0].data["value"] == pytest.approx(of_file.findings[0].data["value"])


def test_every_report_shows_a_held_pass(tmp_path):
    run = reliability_checks.run(write_gate(tmp_path, long(THIRD_READER), statistic="fleiss_kappa"))
    for name in ("text", "json", "html", "xml", "md"):
        text = " ".join(reliability_checks.render(run, name).split())
        assert "The pass is held. Without the extra ratings the result would be 0.560" in text
        assert "44 items got more than the usual 2 ratings" in text
    junit = ElementTree.fromstring(reliability_checks.render(run, "xml").encode())
    assert junit.find(".//error").get("type") == "arbitrated"


def worst_case(result):
    assert result.findings[0].code == "held", result.messages
    return result.findings[0].data["value"]


def test_between_raters_each_blank_is_a_guess(tmp_path):
    (result,) = gate(tmp_path, long(BLANKS))
    assert worst_case(result) == pytest.approx(result.estimate * 62 / 102)
    assert "40 of 204 ratings are blank" in said(result)


@pytest.mark.parametrize("keys", [{}, {"per": "rater"}])
@pytest.mark.parametrize("scale", [{}, {"categories": ["a", "b"]}, {"multi_label": True}])
def test_against_gold_each_blank_is_wrong_if_its_item_has_an_answer(tmp_path, keys, scale):
    content = long("a,a*45 b,b*44 a,b ~,a*5 ~,b*5 ~,*50", gold=True)
    check = {"statistic": "percent_agreement", "reference": "gold", "min": 0.95} | keys
    (result,) = gate(tmp_path, content, {"gold": "truth"} | scale, **check)
    assert worst_case(result) == pytest.approx(0.89)


def test_against_gold_a_blank_score_is_the_far_end_of_the_scale(tmp_path):
    check = {"statistic": "icc", "reference": "gold", "min": 0.9}
    given = "1,1*20 3,3*20 4,5*20"
    (held,) = gate(tmp_path, long(f"{given} ~,1*5 ~,5*5", gold=True), {"gold": "truth"}, **check)
    (wrong,) = gate(tmp_path, long(f"{given} 5,1*5 1,5*5", gold=True), {"gold": "truth"}, **check)
    assert worst_case(held) == pytest.approx(wrong.estimate)


def test_only_the_rater_who_left_blanks_is_held(tmp_path):
    content = long("a,a,a*20 b,b,b*20 a,~,a*10 b,~,b*10", gold=True)
    check = {"statistic": "percent_agreement", "reference": "gold", "per": "rater", "min": 0.9}
    results = gate(tmp_path, content, {"gold": "truth"}, **check)
    assert [each.reason for each in results] == [None, "unanswered"]


def test_only_the_pairs_with_blanks_are_held(tmp_path):
    content = long("a,a,a*20 b,b,b*20 a,a,~*15 b,b,~*15 a,b,a")
    assert [r.reason for r in gate(tmp_path, content, per="pair")] == [None, *["unanswered"] * 2]


@pytest.mark.parametrize(
    ("content", "dataset"),
    [
        (wide("a,a*20 b,b*20 a,_*60"), WIDE | {"ratings_per_item": 2}),
        (wide("a,a*20 b,b*20 _,_*30"), WIDE | {"ratings_per_item": 2, "raters": ["r1", "r2"]}),
        (wide("a,a*20 b,b*20 a,skip*60"), WIDE | {"missing": "skip"}),
        (wide("a,a*20 b,b*20 a,zz*60"), WIDE | {"categories": ["a", "b"], "invalid": "drop"}),
        (long("a,a,_*20 _,b,b*20 a,_,_*60"), {"ratings_per_item": 2}),
        (long("a,a*20 b,b*20 a,NA*60"), {}),
        ("item,a,b\n" + "".join(f"{n},{n % 2 * 2},{(n + 1) % 2}\n" for n in range(40)) + "x,0,2\n",
         {"layout": "counts", "ratings_per_item": 2}),
    ],
)  # fmt: skip
def test_what_counts_as_unanswered(tmp_path, content, dataset):
    (result,) = gate(tmp_path, content, dataset, statistic="fleiss_kappa", min=0.8, min_items=5)
    assert (result.reason, result.estimate) == ("unanswered", 1)


def test_a_model_that_leaves_out_its_rows_answers_for_them(tmp_path):
    content, check = long("a,a,a*20 b,b,b*20 a,a,_*20"), {"reference": "consensus", "min": 0.8}
    assert gate(tmp_path, content, candidates="z", **check)[0].status == "pass"
    (result,) = gate(tmp_path, content, {"ratings_per_item": 3}, candidates="z", **check)
    assert result.reason == "unanswered"


@pytest.mark.parametrize(
    ("content", "dataset"),
    [
        (wide("a,a*20 b,b*20 a,_*100 b,NA*100"), WIDE),
        (long("a,a,~*10 ~,b,b*10 a,~,a*10 b,b,~*10"), {}),
        (long("~,a,a*20 ~,b,b*20 a,a,_*5 a,_,_", "xyx"), {}),
        (wide("a,a,_*20 _,b,b*20"), WIDE | {"ratings_per_item": 2}),
    ],
    ids=["second rater on a sample", "rota", "answered later", "as many as asked"],
)
def test_what_does_not(tmp_path, content, dataset):
    (result,) = gate(tmp_path, content, dataset, statistic="fleiss_kappa", min=0.99)
    assert result.status == "pass"


def test_min_overlap_is_a_share_of_all_items(tmp_path):
    content = wide("a,a*20 b,b*20 a,_*160")
    assert gate(tmp_path, content, WIDE, min_overlap=0.2)[0].status == "pass"
    (result,) = gate(tmp_path, content, WIDE, min_overlap=0.25)
    assert result.reason == "too_few_items"
    assert "needs 50" in said(result)


def test_arbitration_is_seen_whoever_arbitrates_and_in_any_order(tmp_path):
    rng = np.random.default_rng(1)
    frame = pd.DataFrame([row.split(",") for row in long(THIRD_READER).split()[1:]])
    frame.columns = ["item", "rater", "rating"]
    frame["rater"] = [f"w{(int(i[1:]) + 'xyz'.index(r)) % 7}" for i, r in frame.values[:, :2]]
    for data, dataset in ((frame, {}), (frame.drop(columns="rater"), {"anonymous": True})):
        content = data.iloc[rng.permutation(len(data))].to_csv(index=False)
        (result,) = gate(tmp_path, content, dataset, statistic="fleiss_kappa")
        assert worst_case(result) == pytest.approx(0.56)


def test_a_third_score_where_two_are_far_apart_is_arbitration(tmp_path):
    rng = np.random.default_rng(2)
    scores = (rng.normal(size=(400, 1)) + rng.normal(0, 0.7, (400, 3))).round(1)
    scores[:, 2] = np.where(np.abs(scores[:, 0] - scores[:, 1]) > 1, scores[:, :2].mean(1), np.nan)
    content = pd.DataFrame(scores, columns=[*"xyz"]).rename_axis("item").to_csv()
    keys = {"statistic": "krippendorff_alpha", "level": "interval"}
    (pair,) = gate(tmp_path, content, WIDE, raters=["x", "y"], **keys)
    (result,) = gate(tmp_path, content, WIDE, min=pair.estimate + 0.01, **keys)
    assert worst_case(result) == pytest.approx(pair.estimate)


def test_extra_ratings_of_a_random_sample_are_no_arbitration(tmp_path):
    rows = "a,a,_*70 b,b,_*70 a,b,_*8 b,a,_*8 a,a,a*16 b,b,b*16 a,b,a*2 b,a,b*2 a,a,b*2 b,b,a*2"
    (free,) = gate(tmp_path, long(rows), statistic="fleiss_kappa", min=0)
    assert gate(tmp_path, None, statistic="fleiss_kappa", min=free.estimate)[0].status == "pass"


def test_redoing_everything_is_a_fair_second_try(tmp_path):
    rows = "a,a,a,a*35 b,b,b,b*35 a,a,a,b*2 b,b,b,a*2 a,b,a,a*11 b,a,b,b*11 a,b,a,b*2 b,a,b,a*2"
    assert gate(tmp_path, long(rows, "xyxy"), {"duplicates": "last"}, min=0.8)[0].status == "pass"


def test_redoing_only_the_wrong_answers_is_held_against_gold(tmp_path):
    content = long("a,_,a*40 b,_,b*40 b,a,a*9 a,b,b*9 a,a,b*2", "xx", gold=True)
    dataset = {"gold": "truth", "duplicates": "last"}
    check = {"statistic": "percent_agreement", "reference": "gold", "min": 0.95}
    assert worst_case(gate(tmp_path, content, dataset, **check)[0]) == pytest.approx(0.8)


@pytest.mark.parametrize(
    "respell",
    [
        lambda id_: id_.upper().lstrip("0"),
        lambda id_: id_.replace("_000", "_").lstrip("0"),
        "{}.0".format,
        "data/upload/{}.JPG".format,
        "C:\\scans\\{}".format,
    ],
)
def test_ids_that_nearly_match_are_matched_for_the_worst_case(tmp_path, respell):
    (matched,) = gate(tmp_path, renamed(str))
    (result,) = gate(tmp_path, renamed(respell))
    assert result.reason == "unmatched_ids"
    assert worst_case(result) == pytest.approx(matched.estimate)


@pytest.mark.parametrize(
    ("first", "second", "by"),
    [("cats/{}.jpg", "dogs/{}.jpg", "y"), ("{}.a", "{}.b", "y"), ("q{}", "Q{}", "x")],
)
def test_ids_that_are_different_items_stay_apart(tmp_path, first, second, by):
    singles = "".join(f"{first.format(n)},x,a\n{second.format(n)},{by},b\n" for n in range(40))
    assert gate(tmp_path, long("a,a*20 b,b*20") + singles, min=0.9)[0].status == "pass"


def visits(site_effects):
    rng = np.random.default_rng(3)
    site = np.arange(120).repeat(3) % 3
    rating = np.take(site_effects, site) + rng.normal(size=120).repeat(3) + rng.normal(size=360)
    columns = {"item": np.arange(120).repeat(3), "site": site + 1, "rating": rating.round(3)}
    return pd.DataFrame(columns).to_csv(index=False)


def test_numbered_sites_are_tried_as_a_factor(tmp_path):
    check = {"statistic": "mixed_icc", "min": 0.65}
    (held,) = gate(tmp_path, visits([0, 4, 0]), fixed_effects=["site"], **check)
    (factor,) = gate(tmp_path, None, fixed_effects={"site": "factor"}, **check)
    (slope,) = gate(tmp_path, None, fixed_effects={"site": "number"}, **check)
    assert (held.reason, factor.reason, slope.status) == ("coded_factor", "below_min", "pass")
    assert worst_case(held) == pytest.approx(factor.estimate)


def test_numbers_that_are_a_slope_pass_undeclared(tmp_path):
    check = {"statistic": "mixed_icc", "fixed_effects": ["site"], "min": 0.35}
    assert gate(tmp_path, visits([0, 2, 4]), **check)[0].status == "pass"


def test_two_doubts_that_each_leave_a_pass_are_added_up(tmp_path):
    content = long("a,a*80 b,b*80 a,b*20 a,~*10 b,~*10")
    content += "".join(f"i{n},y,a\n" for n in range(161, 181))
    (result,) = gate(tmp_path, content, {"duplicates": "last"}, min=0.75)
    assert (result.status, result.reason, result.estimate) == ("error", "redone", 1)
    assert "taken together the result would be 0.680" in said(result)
    assert gate(tmp_path, content, {"duplicates": "last"}, min=0.65)[0].status == "pass"


@pytest.mark.parametrize(
    ("rows", "reason"),
    [
        ("a,_,_,a*80 b,_,_,b*80 a,b,b,b*25 a,_,_,b*5", "arbitrated"),
        ("a,_,_,a*80 b,_,_,b*80 a,_,_,b*15 a,a,a,a*20 b,b,b,b*20 a,b,b,b*4", None),
    ],
)
def test_only_the_wrong_gold_items_may_not_be_sent_again(tmp_path, rows, reason):
    check = {"statistic": "accuracy", "min": 0.9}
    (result,) = gate(tmp_path, long(rows, gold=True), {"gold": "truth"}, **check)
    assert (result.estimate > 0.9, result.reason) == (True, reason)
