"""Layouts, labels, filters and duplicates, and the account of them."""

import hashlib
import json
import random

import pandas as pd
import pytest

from tests.command import cli, gate, said, wide, write_gate

# Observed agreement 3/4 and chance 1/2, so kappa is 1/2.
PAIRS = [("a", "a"), ("b", "b"), ("a", "b"), ("b", "b")]
LONG = "item,rater,rating\n" + "".join(
    f"{item},{rater},{label}\n"
    for item, pair in enumerate(PAIRS)
    for rater, label in zip("xy", pair, strict=True)
)
WIDE = {"layout": "wide"}


@pytest.mark.parametrize(
    ("content", "dataset"),
    [
        (LONG, {}),
        (LONG.partition("\n")[2], {"columns": ["item", "rater", "rating"]}),
        (LONG, {"columns": ["item", "rater", "rating"]}),
        (LONG.replace("0,x,a", "0, X ,A.").replace("1,y,b", "1,Y,B"), {}),
        (LONG.replace(",a", ",é", 1).replace(",a", ",e\u0301"), {}),
        (LONG.replace(",a", ",1.0", 1).replace(",a", ",1").replace(",b", ",2"), {}),
        (LONG.replace(",a", ",900000000000000001").replace(",b", ",900000000000000002"), {}),
        (LONG.replace(",a", ",None"), {}),
        (LONG.replace(",a", ",NA"), {"categories": ["NA", "b"]}),
        (LONG.replace("3,y,b", "3,y,bee"), {"recode": {"bee": "b"}}),
        (LONG + "4,x,n/a\n4,y,-\n5,x,\n5,y,a\n", {"missing": "-"}),
        (LONG + "4,x,c\n4,y,c\n,x,a\n", {"categories": ["a", "b"], "invalid": "drop"}),
        (LONG + "0,z,b\n1,z,a\n", {"where": {"rater": {"not": "Z"}}}),
        (LONG + "0,z,b\n1,z,a\n", {"raters": ["x", "y"]}),
        (LONG + "0,x,b\n", {"duplicates": "first"}),
        (LONG.replace("0,x,a", "0,x,b") + "0,x,a\n", {"duplicates": "last"}),
        (LONG.replace("\n1,", "\n00,"), {}),
        ("x,y\na,a\nb,b\na,b\nb,b\n", WIDE | {"raters": ["x", "y"]}),
        (",b,a,Total\na,1,1,2\nb,2,,2\nTotal,3,1,4\n", {"layout": "table"}),
        ("Counts\n\nx,a,b,All\na,1,1,2\nb,0,2,2\nAll,1,3,4\n", {"layout": "table"}),
        (",1,2\n1,1,1\n2,0,2\n", {"layout": "table"}),
        (",1,2\n1,1,1\n2,0,2\n", {"layout": "table", "categories": [1, 2]}),
    ],
)
def test_every_form_of_the_same_ratings_gives_the_same_kappa(tmp_path, content, dataset):
    (result,) = gate(tmp_path, content, dataset)
    assert result.estimate == pytest.approx(0.5), said(result)
    assert result.counts.items == 4


@pytest.mark.parametrize(
    ("content", "layout"),
    [
        ("item,a,b\n1,3,\n2,0,2\n3,2,1\n4,0,3\n", "counts"),
        ("item,a,b,N\n1,3,0,3\n2,0,2,2\n3,2,1,3\n4,0,3,3\n1,3,0,3\n", "counts"),
        ("item,rating\n1,a|a|a\n2,b|b\n3,a|a|b\n4,b|b|b\n4,b|b|b\n", "lists"),
        (
            "rating\n\"['a', 'a', 'a']\"\n\"['b', None, 'b']\"\n['a' 'a' 'b']\n\"{b,b,b}\"\n",
            "lists",
        ),
        ("item,rating\n" + "1,a\n" * 3 + "2,b\n" * 2 + "3,a\n3,a\n3,b\n" + "4,b\n" * 3, "long"),
    ],
)
def test_layouts_with_anonymous_raters(tmp_path, content, layout):
    (result,) = gate(tmp_path, content, {"layout": layout}, statistic="fleiss_kappa")
    assert result.estimate == pytest.approx(23 / 35), said(result)
    assert (result.counts.ratings, result.counts.raters) == (11, None)
    (result,) = gate(tmp_path, content, {"layout": layout})
    assert "needs to know the raters" in said(result)


@pytest.mark.parametrize(
    ("content", "dataset", "check", "words"),
    [
        (
            LONG + "4,x,c\n4,y,d\n",
            {"categories": ["a", "b"]},
            {},
            ["row 10", "'c'", "1 more", "'d'"],
        ),
        (wide("1,1 2,7"), WIDE | {"range": [1, 5]}, {}, ["row 3, column 'r2'", "'7'"]),
        (wide("1,1 2,inf 3,3"), WIDE, {"statistic": "icc"}, ["'inf' is not a number"]),
        (LONG, {}, {"weights": "linear"}, ["`categories`"]),
        (LONG + "2,y,a\n", {}, {}, ["row 10", "row 7", "'y'", "`duplicates`"]),
        (LONG + "2,y,a\n", {"duplicates": "mean"}, {}, ["needs numbers"]),
        (LONG + "4,,a\n", {}, {}, ["row 10", "no rater"]),
        (LONG, {"rating": "ratting"}, {}, ["Did you mean 'rating'"]),
        (LONG, {}, {"by": "language"}, ["no column 'language'"]),
        (LONG, {}, {"raters": ["x", "why"]}, ["no rater 'why'"]),
        (LONG, {"where": {"rater": "q"}}, {}, ["`where` leaves no ratings"]),
        (LONG.replace("rater", "coder"), {}, {"statistic": "gwet_ac"}, ["'coder'", "anonymous"]),
        (LONG + '4,x,"[""a"", ""b""]"\n', {}, {}, ["multi_label"]),
        (LONG, {"categories": ["a", "A", "b"]}, {}, ["twice"]),
        (wide("1,1 2,2").replace("item", "id"), WIDE, {}, ["'id'", "`raters`"]),
        ("item,a,b\n1,0.5,0.5\n", {"layout": "counts"}, {}, ["not a count"]),
        ("item,a,b\n1,1e12,1\n", {"layout": "counts"}, {}, ["over 1,000,000,000 ratings"]),
        (None, {"path": "batch*.csv"}, {}, ["No file matches 'batch*.csv'"]),
        (None, {"path": "."}, {}, ["is a folder"]),
    ],
)
def test_bad_data_is_named(tmp_path, content, dataset, check, words):
    (result,) = gate(tmp_path, content, dataset, **check)
    assert result.status == "error"
    assert [word for word in words if word not in said(result)] == []


def test_letter_case_can_tell_labels_apart(tmp_path):
    (result,) = gate(tmp_path, LONG.replace(",b", ",A"), {"case_sensitive": True})
    assert result.estimate == pytest.approx(0.5)


def test_the_mean_of_duplicates_counts_every_row(tmp_path):
    table = "item,rater,rating\n1,x,1\n1,x,1\n1,x,4\n1,y,2\n2,x,7\n2,y,7\n3,x,9\n3,y,9\n"
    (result,) = gate(tmp_path, table, {"duplicates": "mean"}, statistic="icc")
    assert result.estimate == pytest.approx(1)


def test_items_named_by_two_columns_do_not_run_together(tmp_path):
    rows = [("1", "11"), ("11", "1"), ("1 / 1", "1"), ("1", "1 / 1")]
    table = "doc,part,x,y\n" + "".join(
        ",".join((*item, *pair)) + "\n" for item, pair in zip(rows, PAIRS, strict=True)
    )
    (result,) = gate(tmp_path, table, WIDE | {"item": ["doc", "part"]})
    assert result.estimate == pytest.approx(0.5)


@pytest.mark.parametrize("names", [("ann.csv", "bob.csv"), ("ann/r.csv", "bob/r.csv")])
def test_one_file_per_rater(tmp_path, names):
    for name, labels in zip(names, zip(*PAIRS, strict=True), strict=True):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        rows = "".join(f"{label};{item}\n" for item, label in enumerate(labels))
        (tmp_path / name).write_text("rating;item\n" + rows)
    (result,) = gate(tmp_path, None, {"path": "**/*.csv", "rater_from": "file"})
    assert result.estimate == pytest.approx(0.5)
    assert result.measured.matrices.raters == ("ann", "bob")


def test_a_copied_file_of_anonymous_ratings_does_not_pass_for_agreement(tmp_path):
    for name in ("one.csv", "two.csv"):
        (tmp_path / name).write_text("item,rating\n1,a\n2,b\n3,a\n")
    (result,) = gate(tmp_path, None, {"path": "*.csv"}, statistic="fleiss_kappa")
    assert "two.csv is a copy of one.csv" in said(result)


def test_measurements_given_twice_count_once_but_replicates_stay(tmp_path):
    rows = "a,1,10\na,2,14\nb,1,20\nb,2,21\nc,1,31\nc,2,28\n"
    results = [
        gate(tmp_path, "item,visit,rating\n" + body, statistic="mixed_icc")[0]
        for body in (rows, rows * 2, rows + "a,1,10\nb,1,22\n")
    ]
    assert [each.counts.ratings for each in results] == [6, 6, 8]


def test_a_missing_covariate_is_located(tmp_path):
    table = "item,age,rating\na,1,10\na,,14\nb,1,20\nb,2,21\n"
    (result,) = gate(tmp_path, table, statistic="mixed_icc", fixed_effects="age")
    assert "row 3" in said(result)
    assert "`age` missing" in said(result)


@pytest.mark.parametrize("spelling", ['"[""A"", ""b""]"', "b|a", "a; b", '"b,a"', "\"{'a', 'b'}\""])
def test_label_sets_in_any_spelling(tmp_path, spelling):
    table = f"item,x,y\n1,{spelling},\"['a', 'b']\"\n2,[],[]\n3,a,['a']\n4,b,\n"
    dataset = WIDE | {"multi_label": True}
    (result,) = gate(tmp_path, table, dataset, statistic="krippendorff_alpha", level="masi")
    assert (result.estimate, result.counts.items) == (1, 3)


def test_the_account_adds_up_and_identifies_the_file(tmp_path):
    table = LONG + "\n0,x,a\n4,x,NA\n5,x,c\n6,x,A1\n7,z,a\n"
    dataset = {"categories": ["a", "b"], "invalid": "drop", "recode": {"A1": "a"}}
    (result,) = gate(tmp_path, table, dataset, where={"rater": {"not": "z"}})
    account = result.account
    assert (account.rows_read, account.rows_dropped) == (14, {"empty": 1})
    assert (account.ratings_read, account.ratings_used, account.ratings_recoded) == (13, 8, 1)
    reasons = ("where", "missing", "invalid", "duplicate", "not_comparable")
    assert account.ratings_dropped == dict.fromkeys(reasons, 1)
    assert account.inputs[0].sha256 == hashlib.sha256(table.encode()).hexdigest()


@pytest.mark.parametrize(("singles", "used"), [("3,_ _,2", 42), ("-40,_*15 _,50*15", 40)])
def test_the_account_says_whether_items_rated_once_were_used(tmp_path, singles, used):
    table = wide(f"1,2*4 2,4*4 3,2*4 4,5*4 5,3*4 {singles}")
    (result,) = gate(tmp_path, table, WIDE | {"range": [-99, 99]}, statistic="icc")
    assert result.account.ratings_used == used


def test_parquet_with_nested_fields_lists_and_float_ids(tmp_path):
    frame = pd.DataFrame(
        {
            "task": [{"id": 1e15 + item} for item in range(4)],
            "labels": [["a", "a", "a"], ["b", None, "b"], ["a", "a", "b"], ["b", "b", "b"]],
        }
    )
    frame.to_parquet(tmp_path / "r.parquet")
    dataset = {"path": "r.parquet", "layout": "lists", "item": "task.id", "rating": "labels"}
    (result,) = gate(tmp_path, None, dataset, statistic="fleiss_kappa", min=0.9)
    assert result.estimate == pytest.approx(23 / 35)
    assert result.diagnosis.items.most_disputed[0].item == "1000000000000002"
    content = (tmp_path / "r.parquet").read_bytes()
    (tmp_path / "r.parquet").write_bytes(content[:-20])
    assert "not a whole Parquet file" in said(gate(tmp_path, None, dataset)[0])


def test_standard_input_and_another_file_in_place_of_the_dataset(tmp_path):
    config = write_gate(tmp_path, None)
    (tmp_path / "other.txt").write_text(LONG)
    for path in ("-", "other.txt"):
        done = cli(
            "run", config, "--data", f"d={path}", "--format", "json", stdin=LONG, cwd=tmp_path
        )
        assert json.loads(done.stdout)["checks"][0]["estimate"] == pytest.approx(0.5)


@pytest.mark.parametrize("order", ["grouped", "by_rater", "shuffled"])
@pytest.mark.parametrize("spelling", ["{}", "item-{:07}", "{:x}-id"])
def test_large_files_give_one_result_in_any_order(tmp_path, order, spelling):
    rows = [
        (spelling.format(item), rater, PAIRS[item % 4][rater])
        for item in range(120_000)
        for rater in (0, 1)
    ]
    if order == "by_rater":
        rows.sort(key=lambda row: row[1])
    elif order == "shuffled":
        random.Random(0).shuffle(rows)
    table = "item,rater,rating\n" + "".join(f"{i},{r},{label}\n" for i, r, label in rows)
    (result,) = gate(tmp_path, table + f"{spelling.format(7)},0,b\n", min=0.4)
    assert result.estimate == pytest.approx(0.5)
    assert (result.counts.items, result.account.ratings_dropped) == (120_000, {"duplicate": 1})


def test_repeats_of_one_score_average_to_exactly_that_score(tmp_path):
    table = "item,rater,rating\n" + "1,x,0.1\n" * 3 + "1,y,0.1\n2,x,1\n2,x,3\n2,y,2\n"
    (result,) = gate(tmp_path, table, {"duplicates": "mean"})
    assert result.estimate == 1
