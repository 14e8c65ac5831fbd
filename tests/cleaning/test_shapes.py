"""Every shape in the docs' table, and the templates behind them."""

import json
import re
from pathlib import Path

import pandas as pd
import pytest
import yaml

import reliability_checks
from reliability_checks.config.templates import Template
from reliability_checks.sources.paths import covers
from tests.command import ROOT, cli, gate, said, write_gate
from tests.sources.test_spreadsheet import xlsx

ANN, BO = ["spam", "ham", "spam", "ham"], ["spam", "ham", "ham", "ham"]
PAIRS = list(enumerate(zip(ANN, BO, strict=True), 1))
RATINGS = [(i, r, v) for i, pair in PAIRS for r, v in zip(("ann", "bo"), pair, strict=True)]
ALPHA = {"statistic": "krippendorff_alpha", "min": 0.3}
EXPECTED = 8 / 15


def table(header, rows):
    return f"{header}\n" + "".join(",".join(map(str, row)) + "\n" for row in rows)


def four(pattern):
    return ",".join(pattern.replace("#", str(number)) for number in range(1, 5))


def one_rater(labels):
    return table("item,rating", enumerate(labels, 1))


def boxes(label, yes=1, no=0):
    return (yes, no) if label == "spam" else (no, yes)


BY_RATER = [("ann", *ANN), ("bo", *BO)]
TWO_QUESTIONS = [(i, *pair, i % 2, i % 2) for i, pair in PAIRS]
TWO_ROWS = table(",tone,,topic,\nitem,ann,bo,ann,bo", TWO_QUESTIONS)
QUALTRICS = table(
    f"ResponseId,Finished,{four('Q1_#')}\nResponse ID,Finished,{four('Rate it - Clip #')}\n"
    + '"{""ImportId"":""_recordId""}","{""ImportId"":""finished""}",'
    + four('"{""ImportId"":""QID1_#""}"'),
    [(name, "True", *labels) for name, *labels in BY_RATER],
)
TICKS = table(
    "item,rater,label.spam,label.ham", [(i, r, *boxes(v, "x", "")) for i, r, v in RATINGS]
)
SHEETS = {name: [("item", "rating"), *enumerate(labels, 1)] for name, *labels in BY_RATER}
FILES = {
    "A row per rating": table("item,rater,rating", RATINGS),
    "A column per rater": table("item,ann,bo", [(i, *pair) for i, pair in PAIRS]),
    "A count for each label": table(
        "text,spam,ham,votes", [(i, p.count("spam"), p.count("ham"), 2) for i, p in PAIRS]
    ),
    "Two raters' cross-table": ",spam,ham\nspam,1,1\nham,0,2\n",
    "An item's ratings in one cell": one_rater("|".join(pair) for _, pair in PAIRS),
    "A row per label of a set": table(
        "item,rater,rating",
        [(i, r, label) for i, r, v in RATINGS for label in ("mail", "new", v, "mail")[i % 2 :]],
    ),
    "A row per rater, as from Google Forms": table(
        f"Timestamp,Name,{four('Rate it [Clip #]')}", [("3/1/2026", *row) for row in BY_RATER]
    ),
    "A form whose headings are the items": table(
        "Timestamp,Name,Win cash,See you,Act now,Call mum", [("3/1/2026", *row) for row in BY_RATER]
    ),
    "A form that repeats its question": table(f"Name,{four('Which is better?')}", BY_RATER),
    "Qualtrics, with its rows of question text and import ids": QUALTRICS,
    "REDCap checkboxes": table(
        f"record_id,{four('case#_sign___1,case#_sign___2')},form_complete",
        [(name, *(box for v in labels for box in boxes(v)), 2) for name, *labels in BY_RATER],
    ),
    "A column per question and rater": table(
        "item,tone_ann,tone_bo,topic_ann,topic_bo", TWO_QUESTIONS
    ),
    "Questions above raters": TWO_ROWS,
    "A column per option, ticked": TICKS,
    "JSON by rater, with gaps": {
        "ratings.json": json.dumps({name: dict(enumerate(own, 1)) for name, *own in BY_RATER})
    },
    "A folder of Parquet files": {
        f"ratings/rater={name}/0.parquet": pd.DataFrame(
            {"item": range(4), "rating": labels}
        ).to_parquet()
        for name, *labels in BY_RATER
    },
    "A file per rater": {"ann.csv": one_rater(ANN), "bo.csv": one_rater(BO)},
    "A folder per rater": {"labels/ann/1.csv": one_rater(ANN), "labels/bo/2.csv": one_rater(BO)},
    "A sheet per rater": {"ratings.xlsx": xlsx(**SHEETS, Notes=[("Read", "me")])},
    "An id inside a cell": table(
        "image,rater,rating", [(f"up/{r}-9f-{i}.JPG", r, v) for i, r, v in RATINGS]
    ),
    "Gold or metadata in files of their own": {
        "ratings.csv": table("item,rater,rating", RATINGS),
        "gold.csv": table("item,truth", enumerate(ANN, 1)),
    },
}


def documented_shapes():
    page = (ROOT / "docs/reference/data.md").read_text(encoding="utf-8")
    rows = page.partition("## My file looks like this")[2].strip().split("\n\n")[0].splitlines()
    cells = [row.strip("| ").split(" | ") for row in rows[2:]]
    return {name: yaml.safe_load("\n".join(re.findall("`(.*?)`", keys))) for name, _, keys in cells}


SHAPES = documented_shapes()


def run(folder, files, dataset, **check):
    for name, content in ({"ratings.csv": files} if isinstance(files, str) else files).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return gate(folder, None, dataset, **ALPHA | check)


@pytest.mark.parametrize("shape", sorted(SHAPES.keys() | FILES.keys()))
def test_each_documented_shape_gives_the_same_alpha(tmp_path, shape):
    dataset = SHAPES[shape]
    check = {"where": {"question": "tone"}} if "{question}" in str(dataset) else {}
    (result,) = run(tmp_path, FILES[shape], dataset, **check)
    assert result.estimate == pytest.approx(EXPECTED), said(result)
    assert (result.counts.items, result.counts.ratings) == (4, 8)


@pytest.mark.parametrize(
    ("template", "text", "fields"),
    [
        ("{question}_{rater}", "tone_of_voice_Ann", {"question": "tone_of_voice", "rater": "Ann"}),
        ("{rater}{trial:d}", "r2d12", {"rater": "r2d", "trial": "12"}),
        ("{}{item:d}", "007", {"item": "007"}),
        ("clip {item}", "CLIP  1.0", {"item": "1.0"}),
        ("{{{item}}} (a+)", "{x} (a+)", {"item": "x"}),
        ("Clip {item:d}", "Clip 1 comment", None),
        ("Clip {item}", "My Clip 1", None),
        ("a.{item}", "abc", None),
    ],
)
def test_what_a_template_matches(template, text, fields):
    assert Template.of(template).match(text) == fields


SURVEY = {"headings": "Clip {item}"}
CLIPS = table(f"Name,{four('Clip #')}", BY_RATER)
SCORES = table(f"Name,{four('Clip #')}", [("ann", 1, 2, 4, 3), ("bo", 2, 3, 5, 2)])
QUESTIONS = {"header_rows": 2, "headings": "{question} / {rater}"}


@pytest.mark.parametrize(
    ("files", "dataset"),
    [
        (CLIPS, SURVEY),
        (CLIPS, SURVEY | {"anonymous": True}),
        (CLIPS + "cy,a,b,c,d\n", SURVEY | {"rater": "Name", "raters": ["ann", "bo"]}),
        (CLIPS.replace("Name", "Clip name"), SURVEY | {"rater": "Clip name"}),
        (table(four("Better?"), [ANN, BO]), {"headings": "Better?"}),
        (table("item,Label,Label", [(i, *p) for i, p in PAIRS]), {"headings": "Label"}),
        (table("by ann,by bo", [p for _, p in PAIRS]), {"headings": "by {rater}"}),
        (QUALTRICS, {"header_rows": 3, "headings": "{} - {item} / {}", "rater": "Response ID"}),
        ("Pilot\n\n" + TWO_ROWS, QUESTIONS | {"where": {"question": "tone"}}),
        ("Pilot\n" + TWO_ROWS * 2, QUESTIONS | {"where": {"question": "tone"}}),
        (
            table("item,Labels,\n,ann,bo", [(i, *p) for i, p in PAIRS]),
            {"header_rows": 2, "layout": "wide", "raters": ["ann", "bo"]},
        ),
        (
            {"t.xlsx": xlsx(s=[row.split(",") for row in TWO_ROWS.splitlines()], merged=["B1:C1"])},
            QUESTIONS | {"path": "t.xlsx", "where": {"question": "tone"}},
        ),
        (
            {"r1.csv": one_rater(ANN), "x/y/r2.csv": one_rater(BO), "readme.csv": "?"},
            {"path": "./**/r{rater:d}.[ct]sv"},
        ),
        (
            {"by_ann.csv": one_rater(ANN), "by_bo.csv": one_rater(BO)},
            {"path": "*.csv", "extract": {"file": "by_{rater}.csv"}},
        ),
        ({"{a}.csv": FILES["A row per rating"]}, {"path": "{a}.csv"}),
        (TICKS + "5,cy,x,x\n", {"headings": "label.{rating}", "where": {"rater": {"not": "cy"}}}),
    ],
)
def test_other_forms_of_the_same_ratings(tmp_path, files, dataset):
    (result,) = run(tmp_path, files, dataset)
    assert result.estimate == pytest.approx(EXPECTED), said(result)
    assert (result.counts.items, result.counts.ratings) == (4, 8)


@pytest.mark.parametrize(
    ("files", "dataset", "words"),
    [
        (CLIPS, {"headings": "Video {item}"}, ["'Video {item}'", "'Clip 1'"]),
        (SCORES + "Total,3,5,9,5\n", SURVEY, ["row 4 holds the sums"]),
        (SCORES + "Both,1.5,2.5,4.5,2.5\n", SURVEY | {"rater": "Name"}, ["row 4 holds the means"]),
        (CLIPS * 2, SURVEY, ["repeat those from"]),
        (CLIPS, SURVEY | {"categories": ["spam", "eggs"]}, ["row 2, column 'Clip 2'", "'ham'"]),
        (TICKS + "5,bo,x,yes\n", {"headings": "label.{rating}"}, ["row 10", "'label.ham'"]),
        (TICKS + "5,bo,2,\n", {"headings": "label.{rating}"}, ["row 10", "'2' is neither"]),
        (QUALTRICS, {"headings": "Q1_{item}"}, ["`header_rows: 3`"]),
        (TWO_ROWS, QUESTIONS, ["add that column to `by`"]),
        (
            FILES["An id inside a cell"] + "5.png,bo,ham\n",
            SHAPES["An id inside a cell"],
            ["row 10", "'5.png' does not fit"],
        ),
        (one_rater(ANN), {"rater_from": "sheet"}, ["no workbook"]),
        ({"a/1.csv": one_rater(ANN), "b/1.csv": "item,rating\n"}, {"path": "{rater}/*"}, ["b/1"]),
        (
            FILES["A count for each label"],
            SHAPES["A count for each label"] | {"categories": ["spam", "hamm"]},
            ["Did you mean 'ham'"],
        ),
    ],
)
def test_what_does_not_fit_is_shown(tmp_path, files, dataset, words):
    (result,) = run(tmp_path, files, dataset)
    assert result.status == "error"
    assert [word for word in words if word not in said(result)] == []


@pytest.mark.parametrize(
    ("dataset", "words"),
    [
        ({"headings": "Clip {item"}, "{name:d}"),
        ({"headings": "{item}_{item}"}, "a name of its own"),
        ({"headings": "{rater}", "rater": "Name"}, "{rater} names the raters"),
        ({"headings": "{item}", "item": "id"}, "{item} names the items"),
        ({"headings": "{item}", "rating": "x"}, "beside `headings`"),
        ({"headings": "{item}", "layout": "counts"}, "Remove `layout`"),
        ({"path": "{rater}/*.csv", "layout": "wide"}, "wide layout"),
        ({"extract": {"image": "{}.jpg"}}, "Name a part"),
        ({"duplicates": "union"}, "multi_label"),
    ],
)
def test_keys_that_contradict_each_other(tmp_path, dataset, words):
    assert words in str(reliability_checks.run(write_gate(tmp_path, CLIPS, dataset)).errors[0])


@pytest.mark.parametrize(
    ("shape", "words"), [("A sheet per rater", "'Notes'"), ("A count for each label", "'votes'")]
)
def test_what_is_not_read_is_named(tmp_path, shape, words):
    assert words in said(run(tmp_path, FILES[shape], SHAPES[shape])[0])


@pytest.mark.parametrize(("no", "ratings"), [("", 10), (0, 8)])
def test_no_tick_is_the_empty_set_unless_empty_boxes_are_written_out(tmp_path, no, ratings):
    rows = [(i, r, *boxes(v, 1, no)) for i, r, v in RATINGS] + [(5, r, "", "") for r in ("a", "b")]
    dataset = {"headings": "is {rating}", "multi_label": True}
    (result,) = run(tmp_path, table("item,rater,is spam,is ham", rows), dataset)
    assert result.counts.ratings == ratings


@pytest.mark.parametrize(("last", "raters"), [("Mean,1.5,2.5,4.5,2.5", 2), ("cy,2,2,4,3", 3)])
def test_a_surveys_last_row_is_a_rater_unless_it_is_a_summary(tmp_path, last, raters):
    (result,) = run(tmp_path, f"{SCORES}{last}\n", SURVEY | {"rater": "Name"}, statistic="icc")
    assert result.counts.raters == raters


def test_a_union_can_be_held_against_gold(tmp_path):
    rows = ["1,x,a,a|b", "1,x,b,a|b", "2,x,c,c", "3,x,c,a|b|c", "3,x,a,a|b|c", "3,x,b,a|b|c"]
    content = table("item,rater,rating,truth", [[row] for row in [*rows, "4,x,a,a|b"]])
    dataset = {"multi_label": True, "duplicates": "union", "gold": "truth"}
    (result,) = run(tmp_path, content, dataset, statistic="percent_agreement", reference="gold")
    assert result.estimate == 0.75


def test_each_question_may_have_its_own_mean_and_total(tmp_path):
    rows = [(1, 1, 2, 1.5, 10, 30, 20), (2, 4, 4, 4, 50, 40, 45), (3, 2, 3, 2.5, 20, 20, 20)]
    header = "item,a_x,a_y,a_mean,b_x,b_y,b_mean"
    content = table(header, [*rows, ("Total", 7, 9, 8, 80, 90, 85)])
    for result in run(tmp_path, content, {"headings": "{question}_{rater}"}, by="question"):
        assert (result.counts.items, result.counts.raters) == (3, 2)
        assert "'Total', 'mean'" in said(result)


@pytest.mark.parametrize("shape", ["A row per rating", "A column per rater"])
def test_each_file_can_be_judged_on_its_own(tmp_path, shape):
    header = FILES[shape].partition("\n")[0]
    files = {"in/a.csv": f"{FILES[shape]}\n{header}\n", "in/b.csv": FILES[shape]}
    results = run(tmp_path, files, SHAPES[shape] | {"path": "in/*.csv"}, by="file")
    assert [each.slice for each in results] == [{"file": name} for name in files]
    assert [each.estimate for each in results] == pytest.approx([EXPECTED] * 2)


def test_the_datas_own_column_called_file_comes_first(tmp_path):
    content = table("item,rater,rating,File", [(*row, "own") for row in RATINGS])
    assert run(tmp_path, content, {}, by="file")[0].slice == {"file": "own"}


def test_a_path_with_fields_is_still_an_input(tmp_path):
    run(tmp_path, FILES["A folder per rater"], SHAPES["A folder per rater"])
    assert covers(["labels/{rater}/*.csv"], tmp_path, tmp_path / Path("labels/gone/1.csv"))
    done = cli("run", "--report", "labels/ann/1.csv", cwd=tmp_path)
    assert done.returncode == 2
    assert (tmp_path / "labels/ann/1.csv").read_text() == one_rater(ANN)


@pytest.mark.parametrize(
    ("shape", "collapses"),
    [
        ("A column per question and rater", True),
        ("A column per option, ticked", True),
        ("A row per rater, as from Google Forms", False),
        ("An id inside a cell", False),
    ],
)
def test_a_lazy_frame_gives_what_its_file_does(tmp_path, shape, collapses):
    polars = pytest.importorskip("polars")
    header, *rows = FILES[shape].splitlines()
    content = "\n".join([header, *(f"{copy}c{row}" for copy in range(9) for row in rows)])
    check = {"by": "question"} if "question" in shape else {}
    expected = run(tmp_path, content + "\n", SHAPES[shape], **check)
    frame = polars.scan_csv(tmp_path / "ratings.csv", infer_schema=False)
    results = reliability_checks.run(tmp_path / "reliability.yaml", {"d": frame}).checks
    assert [each.estimate for each in results] == pytest.approx([e.estimate for e in expected])
    assert [each.counts for each in results] == [each.counts for each in expected]
    assert bool(results[0].account.inputs[0].patterns) == collapses


@pytest.mark.parametrize(("changed", "runs"), [("labels/bo/2.csv", True), ("other/bo.csv", False)])
def test_the_hook_knows_the_files_of_a_path_with_fields(tmp_path, changed, runs):
    files = FILES["A folder per rater"] | {"other/bo.csv": ""}
    run(tmp_path, files, SHAPES["A folder per rater"], min=0.9)
    assert cli("hook", changed, cwd=tmp_path).returncode == runs


@pytest.mark.parametrize(
    ("blank", "keys", "reason"),
    [
        ("", {}, None),
        ("NA", {}, None),
        ("", {"ratings_per_item": 3}, "unanswered"),
        ("skip", {"missing": ["skip"]}, "unanswered"),
    ],
)
def test_blanks_under_a_question_and_rater_are_as_in_a_wide_file(tmp_path, blank, keys, reason):
    labels = ["spam", "ham"] * 15
    rows = [(at, label, label, label if at < 5 else blank) for at, label in enumerate(labels)]
    grid = table("item,tone_ann,tone_bo,tone_cy", rows)
    for shape in ({"headings": "{question}_{rater}"}, {"layout": "wide"}):
        assert run(tmp_path, grid, shape | keys, min=0.9)[0].reason == reason


def test_an_empty_cell_of_a_survey_is_a_gap_but_no_tick_is_no_answer(tmp_path):
    labels = ["spam", "ham"] * 15
    header = ",".join(f"Clip {at}" for at in range(30))
    survey = table(header, [labels, labels, ["", *labels[1:]], [*labels[:5], *[""] * 25]])
    assert run(tmp_path, survey, SURVEY, min=0.9)[0].status == "pass"
    rows = [(i, r, *boxes(v)) for i, v in enumerate(labels) for r in "ab"]
    rows += [(i, r, 0, 0) for i in range(30, 45) for r in "ab"]
    ticks = table("item,rater,is spam,is ham", rows)
    assert run(tmp_path, ticks, {"headings": "is {rating}"}, min=0.9)[0].reason == "unanswered"
