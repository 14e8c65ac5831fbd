"""`join` and `manifest`: columns from other files, and items that were never delivered."""

import hashlib
import random

import pandas as pd
import polars as pl
import pytest

import reliability_checks
from reliability_checks.cleaning import id_matching
from tests.command import cli, gate, said, write_gate

AUDIT = {"statistic": "accuracy", "min": 0.9}
GOLD = {"join": "gold.csv", "gold": "truth"}
ORDER = {"manifest": "order.csv", "gold": "truth"}


def table(header, rows):
    return "\n".join([header, *(",".join(map(str, row)) for row in rows), ""])


def label(item):
    return "ab"[item % 2]


def delivery(items, raters="x", wrong=(), name=str):
    """The first rater is wrong about the items in `wrong`."""
    rows = [
        (name(i), rater, label(i + (i in wrong and rater == raters[0])))
        for i in items
        for rater in raters
    ]
    return table("item,rater,rating", rows)


def write_items(path, items, **columns):
    rows = [(i, *(value(i) for value in columns.values())) for i in items]
    path.write_text(table(",".join(["item", *columns]), rows))


@pytest.mark.parametrize("is_large", [False, True])
def test_a_join_gives_what_the_same_columns_in_one_file_give(tmp_path, monkeypatch, is_large):
    if is_large:
        monkeypatch.setattr(id_matching, "_FITS_THE_CACHE", 0)
    draw = random.Random(1)
    truth = {i: draw.choice("abc") for i in draw.sample(range(130), 70)}
    language = {i: draw.choice(["de", "en", "ja"]) for i in draw.sample(range(130), 130)}
    rows = [(i, r, draw.choice("abc")) for i in range(120) for r in draw.sample("wxyz", 2)]
    draw.shuffle(rows)
    write_items(tmp_path / "gold.csv", [*truth, *truth], truth=truth.get)
    write_items(tmp_path / "meta.csv", language, language=language.get)
    whole = table(
        "item,rater,rating,truth,language",
        [(*row, truth.get(row[0], ""), language[row[0]]) for row in rows],
    )
    check = AUDIT | {"by": "language", "where": {"language": {"not": "ja"}}, "per": "rater"}
    keys = {"join": ["gold.csv", "meta.csv"], "gold": "truth"}
    apart = gate(tmp_path, table("item,rater,rating", rows), keys, **check)
    together = gate(tmp_path, whole, {"gold": "truth"}, **check)
    assert len(apart) == 8
    assert [(r.slice, r.estimate, r.interval, r.counts) for r in apart] == [
        (r.slice, r.estimate, r.interval, r.counts) for r in together
    ]


def test_the_account_has_each_files_hash_and_matches(tmp_path):
    content = "\ufeffItem;Truth\r\n1;b\r\n2;a\r\n\r\n99;a\r\n".encode()
    (tmp_path / "gold.csv").write_bytes(content)
    (result,) = gate(tmp_path, delivery(range(4)), GOLD, **AUDIT)
    ratings, gold = result.account.inputs
    assert (ratings.name, gold.sha256) == ("ratings.csv", hashlib.sha256(content).hexdigest())
    assert [(j.file, j.ids, j.matched) for j in result.account.joins] == [("gold.csv", 3, 2)]
    assert "1 of the 3 ids in gold.csv is not among the ratings: '99'" in said(result)


@pytest.mark.parametrize(
    ("gold", "expected"),
    [
        ("item,truth\nq1,a\nq2,b\n", "No id in gold.csv matches a rated item. It has 'q1', 'q2'"),
        ("item,truth\n001,a\n002,b\n", "It has '001' where the ratings have '1'"),
        ("item,truth\n", "gold.csv lists no items"),
        ("id,truth\n1,a\n", "gold.csv has no column 'item'"),
        ("item,answer\n1,a\n", "Nor is it in gold.csv, among 'item', 'answer'"),
        (
            "item,truth\n1,a\n2,a\n1,b\n2,b\n",
            "row 4: item '1' has another 'truth' here than in gold.csv, row 2. So do '2'",
        ),
        ("item,truth\n1,a\n2,c\n", "gold.csv, row 3: 'c' is not among the categories"),
    ],
)
def test_a_faulty_joined_file_is_named(tmp_path, gold, expected):
    (tmp_path / "gold.csv").write_text(gold)
    (result,) = gate(tmp_path, delivery(range(4)), GOLD | {"categories": ["a", "b"]}, **AUDIT)
    assert result.status == "error"
    assert expected in said(result)


def test_repeats_that_agree_and_files_that_add_to_each_other_are_merged(tmp_path):
    (tmp_path / "gold.csv").write_text("item,truth\n0,a\n0,A\n1,\n1,b\n")
    (tmp_path / "more.csv").write_text("item,truth\n1,b\n2,b\n")
    keys = {"join": ["gold.csv", "more.csv"], "gold": "truth"}
    (result,) = gate(tmp_path, delivery(range(4)), keys, **AUDIT)
    assert result.estimate == pytest.approx(2 / 3)
    (tmp_path / "more.csv").write_text("item,truth\n1,a\n")
    assert "more.csv, row 2: item '1' has another" in said(*gate(tmp_path, None, keys, **AUDIT))


def test_a_delivery_cannot_supply_or_change_what_is_joined(tmp_path):
    write_items(tmp_path / "gold.csv", range(2), truth=label, language=lambda _: "de")
    header, rows = "item,rater,rating,truth,language", [(i, "x", "a", "", "de") for i in range(3)]
    padded = table(header, [*rows, (3, "x", "a", "a", "de")])
    (result,) = gate(tmp_path, padded, GOLD, **AUDIT, by="language")
    assert (result.estimate, result.counts.items) == (0.5, 2)
    for changed in ("1,x,a,a,de", "1,x,a,,en", "1,x,a,,"):
        content = padded.replace("1,x,a,,de", changed)
        (result,) = gate(tmp_path, content, GOLD, **AUDIT, by="language")
        assert "ratings.csv, row 3: item '1' has another" in said(result)


def test_rated_items_that_a_filter_loses_for_want_of_metadata_are_named(tmp_path):
    write_items(tmp_path / "meta.csv", range(28), language=lambda _: "de")
    content, keys = delivery(range(30), "xy"), {"join": "meta.csv"}
    (result,) = gate(tmp_path, content, keys, where={"language": "de"})
    assert "meta.csv lacks 2 rated items: '28', '29'" in said(result)


@pytest.mark.parametrize("respelled", ["Q{}", "q00{}", "q{}.0", "q{}.jpg", "batch/q{}"])
def test_gold_that_nearly_matches_holds_a_pass_only_if_it_would_fail(tmp_path, respelled):
    rows = [(f"q{i}" if i < 30 else respelled.format(i), label(i)) for i in range(40)]
    (tmp_path / "gold.csv").write_text(table("item,truth", rows))
    bad = delivery(range(40), wrong=range(30, 40), name="q{}".format)
    (held,) = gate(tmp_path, bad, GOLD, **AUDIT)
    assert (held.status, held.reason, held.estimate) == ("error", "unmatched_ids", 1)
    assert "0.750" in said(held)
    assert f"'{respelled.format(30)}' in gold.csv would match the rated 'q30'" in said(held)
    assert gate(tmp_path, bad, GOLD | {"allow": "unmatched_ids"}, **AUDIT)[0].status == "pass"
    (good,) = gate(tmp_path, delivery(range(40), name="q{}".format), GOLD, **AUDIT)
    assert good.status == "pass"


def test_ids_in_other_folders_do_not_nearly_match(tmp_path):
    rows = [(f"{'cats' if i < 30 else 'dogs'}/{i}", label(i)) for i in range(40)]
    (tmp_path / "gold.csv").write_text(table("item,truth", rows))
    content = delivery(range(40), wrong=range(30, 40), name="cats/{}".format)
    assert gate(tmp_path, content, GOLD, **AUDIT)[0].status == "pass"


def test_reports_to_send_show_no_id_from_the_gold_file(tmp_path):
    rows = [(i if i < 30 else f"00{i}", label(i)) for i in range(40)] + [("secret", "a")]
    (tmp_path / "gold.csv").write_text(table("item,truth", rows))
    content = delivery(range(100), "xy", wrong=range(30, 40))
    for check in (AUDIT, {"min": 0.99}):
        run = reliability_checks.run(write_gate(tmp_path, content, GOLD, **check))
        assert "0030" in said(run.checks[0])
        for form in ("md", "xml", "txt"):
            reliability_checks.write_report(run, report := tmp_path / f"report.{form}")
            assert not {"'0030'", "'secret'"} & set(report.read_text().replace(",", " ").split())


@pytest.mark.parametrize(
    "check",
    [
        AUDIT,
        AUDIT | {"per": "rater"},
        AUDIT | {"candidates": ["x"], "reference": "gold"},
        AUDIT | {"statistic": "recall", "label": "a"},
        {"statistic": "cohen_kappa", "min": 0.9},
    ],
)
def test_undelivered_items_hold_a_pass_only_if_they_could_fail_it(tmp_path, check):
    write_items(tmp_path / "order.csv", range(100), truth=label)
    assert gate(tmp_path, delivery(range(96), "xy"), ORDER, **check)[0].status == "pass"
    held = gate(tmp_path, delivery(range(80), "xy"), ORDER, **check)[0]
    assert (held.status, held.reason, held.estimate) == ("fail", "unanswered", 1)
    assert "0.800" in said(held)
    assert "20 of the 100 ids in order.csv are not among the ratings: '80', '81'" in said(held)
    assert gate(tmp_path, None, ORDER | {"allow": "unanswered"}, **check)[0].status == "pass"


def test_against_gold_only_undelivered_items_with_an_answer_count(tmp_path):
    (tmp_path / "order.txt").write_text(table("item", zip(range(100))))
    keys = GOLD | {"manifest": "order.txt"}
    for known, status in ((range(60), "pass"), (range(20, 80), "fail")):
        write_items(tmp_path / "gold.csv", known, truth=label)
        assert gate(tmp_path, delivery(range(60)), keys, **AUDIT)[0].status == status


def test_a_blank_row_in_a_sheet_is_an_undelivered_item(tmp_path):
    write_items(tmp_path / "order.csv", range(50))
    sheet = table("item,x,y", [(i, *[label(i) * (i < 40)] * 2) for i in range(50)])
    assert gate(tmp_path, sheet, {"layout": "wide"}, min=0.9)[0].status == "pass"
    (result,) = gate(tmp_path, sheet, {"layout": "wide", "manifest": "order.csv"}, min=0.9)
    assert result.reason == "unanswered"


def test_undelivered_items_count_in_their_own_slice(tmp_path):
    language = {i: ("de", "en", "fr")[i // 40] for i in range(120)}
    write_items(tmp_path / "order.csv", language, truth=label, language=language.get)
    results = gate(tmp_path, delivery(range(70)), ORDER, **AUDIT, by="language", skip_under=20)
    assert [(r.slice["language"], r.status, r.reason) for r in results] == [
        ("de", "pass", None),
        ("en", "fail", "unanswered"),
        ("fr", "fail", "undefined"),
    ]
    assert gate(tmp_path, None, ORDER, **AUDIT, where={"language": "de"})[0].status == "pass"


def test_an_item_whose_slice_is_unknown_counts_in_each(tmp_path):
    write_items(tmp_path / "order.csv", range(90), truth=label)
    content = table("item,rater,rating,batch", [(i, "x", label(i), i // 40) for i in range(80)])
    results = gate(tmp_path, content, ORDER, **AUDIT, by="batch")
    assert [each.reason for each in results] == ["unanswered"] * 2


def test_items_of_several_columns_are_joined_and_keep_their_clusters(tmp_path):
    ids = [(f"d{i // 5}", i % 5) for i in range(100)]
    order = [(part, doc, label(at)) for at, (doc, part) in enumerate(ids)]
    (tmp_path / "order.csv").write_text(table("part,doc,truth", order))
    rows = [(*each, "x", label(at)) for at, each in enumerate(ids[:85])]
    content, keys = table("doc,part,rater,rating", rows), ORDER | {"item": ["doc", "part"]}
    (held,) = gate(tmp_path, content, keys, **AUDIT)
    assert (held.reason, held.measured.clusters.count) == ("unanswered", 17)
    assert "0.850" in said(held)
    assert gate(tmp_path, None, keys, **AUDIT, where={"doc": ["d1", "d2"]})[0].status == "pass"


def test_a_rubrics_gold_may_be_headed_as_its_questions_are(tmp_path):
    rows = [(i, "x", label(i), "p" if i % 2 else "") for i in range(40)]
    write_items(tmp_path / "gold.csv", range(40), safety=label, harm=lambda i: "pq"[i > 20])
    questions = {"safety": {"gold": "safety"}, "harm": {"gold": "harm", "where": {"safety": "b"}}}
    keys = {"manifest": "gold.csv", "questions": questions}
    results = gate(tmp_path, table("item,rater,safety,harm", rows), keys, **AUDIT)
    assert [(r.slice["question"], r.estimate) for r in results] == [("safety", 1), ("harm", 0.5)]
    write_items(tmp_path / "gold.csv", range(40), harm=lambda _: "p")
    safety, harm = gate(tmp_path, None, keys, **AUDIT)
    assert (safety.status, harm.status) == ("error", "pass")


def test_items_from_headings_are_joined_but_numbered_rows_are_not(tmp_path):
    write_items(tmp_path / "gold.csv", range(1, 4), truth=label)
    keys = GOLD | {"headings": "Clip {item}", "rater": "Name"}
    (result,) = gate(tmp_path, "Name,Clip 1,Clip 2,Clip 3\nx,b,a,a\n", keys, **AUDIT)
    assert result.estimate == pytest.approx(2 / 3)
    keys = GOLD | {"layout": "wide", "raters": ["x", "y"]}
    assert "nothing can be joined" in said(*gate(tmp_path, "x,y\na,a\nb,b\n", keys, **AUDIT))


@pytest.mark.parametrize("kind", [pd.DataFrame, pl.LazyFrame])
def test_frames_are_joined_too(tmp_path, kind):
    write_items(tmp_path / "gold.csv", range(0, 200, 4), truth=lambda i: "ab"[i >= 160])
    frame = kind({"item": range(200), "rater": ["x"] * 200, "rating": ["a"] * 200})
    found = reliability_checks.measure(frame, "accuracy", join=tmp_path / "gold.csv", gold="truth")
    assert (found.estimate, found.counts.items) == (0.8, 50)


def test_no_report_is_written_over_a_joined_file(tmp_path):
    run = reliability_checks.run(write_gate(tmp_path, delivery(range(4)), {"join": "meta/*.csv"}))
    with pytest.raises(reliability_checks.ConfigError, match="This is an input"):
        reliability_checks.write_report(run, tmp_path / "meta" / "redo.csv")


def test_the_hook_runs_when_a_joined_file_changes(tmp_path):
    write_items(tmp_path / "gold.csv", range(40), truth=lambda _: "a")
    write_gate(tmp_path, delivery(range(40)), GOLD, **AUDIT)
    assert cli("hook", "gold.csv", cwd=tmp_path).returncode == 1


def test_the_hook_judges_a_batch_alone_without_holding_it_to_the_whole_order(tmp_path):
    write_items(tmp_path / "order.csv", range(440))
    write_items(tmp_path / "gold.csv", range(10), truth=label)
    (tmp_path / "b1.csv").write_text(delivery(range(400), "xy", wrong=range(10, 30)))
    write_gate(tmp_path, None, GOLD | {"path": "b*.csv", "manifest": "order.csv"})
    for wrong, code in (((), 0), (range(400, 420), 1)):
        (tmp_path / "b2.csv").write_text(delivery(range(400, 440), "xy", wrong))
        assert cli("hook", "b2.csv", cwd=tmp_path).returncode == code
