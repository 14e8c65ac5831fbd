"""What `init` makes of simulated files in every layout, format and scale."""

import gzip
import json

import numpy as np
import pandas as pd
import pytest

from tests.init.simulated import (
    FIVE,
    ITEMS,
    LIKERT,
    THREE,
    WORDS,
    counts,
    grades,
    long,
    panel,
    scores,
    stacked,
    survey,
    with_ids,
)
from tests.init.test_init_command import initialised, write

NUMBERS = range(1, ITEMS + 1)
NOTES = [f"this one was hard to judge, number {at}" for at in NUMBERS]
GOLD = panel(raters=["gold"], noise=0.0)["gold"]
NOISY = panel(noise=0.35)


def baked(seed):
    return long(scores(seed=seed), "dough", "taster", "crust")


CASES = {
    "long": (long(panel()), {"item": "item", "rater": "rater", "statistic": "fleiss_kappa"}),
    "two raters": (long(panel(raters="AB")), {"statistic": "cohen_kappa", "min": 0.6}),
    "gaps": (long(panel()).iloc[7:], {"statistic": "krippendorff_alpha"}),
    "other spellings": (
        long(panel(), "Comment ID", "annotatorId", "Label"),
        {"item": "Comment ID", "rater": "annotatorId", "rating": "Label"},
    ),
    "a row id and a text for the item": (
        with_ids(long(panel(), "text", "worker", "answer"), ids=range(180)),
        {"item": "text", "rater": "worker"},
    ),
    "long with much else": (
        long(panel(), "doc_id", "coder", "code").assign(
            gold=list(GOLD) * 3, created_at="2024-05-01 10:00:00", confidence=0.5, lang="en"
        ),
        {"item": "doc_id", "rater": "coder", "rating": "code"},
    ),
    "names that say nothing": (
        long(panel(), "foo", "bar", "baz"),
        {"item": "foo", "rater": "bar", "rating": "baz"},
    ),
    "numbers under names that say nothing": (
        with_ids(grades(raters=[1, 2, 3, 4]), "x", NUMBERS).melt("x", None, "y", "z"),
        {"item": "x", "rater": "y", "rating": "z", "statistic": "icc"},
    ),
    "item by two columns": (
        stacked("sentence", [1, 2, 3], lambda seed: long(panel(seed=seed), "doc")),
        {"item": ["doc", "sentence"]},
    ),
    "a column of questions": (stacked("criterion", ["tone", "risk"]), {"by": "criterion"}),
    "rounds": (stacked("round", [1, 2]), {"by": "round", "rater": "rater"}),
    "gold among the raters": (
        long(panel().assign(gold=GOLD)),
        {"where": {"rater": {"not": ["gold"]}}},
    ),
    "repeated measurements": (
        long(scores(raters=[1, 2, 3]), "patient", "visit", "glucose").assign(sex="f"),
        {"item": "patient", "rating": "glucose", "statistic": "mixed_icc", "visit": "visit"},
    ),
    "no rater": (long(scores()).drop(columns="rater"), {"anonymous": True, "model": "oneway"}),
    "wide": (with_ids(panel()), {"layout": "wide", "item": "id", "raters": THREE}),
    "wide without ids": (panel(), {"item": None, "raters": THREE}),
    "scores without ids": (scores(), {"item": None, "raters": THREE, "statistic": "icc"}),
    "row numbers": (with_ids(grades(), "nr", NUMBERS), {"raters": THREE, "range": [1, 5]}),
    "unnamed row numbers": (with_ids(scores(), "x", NUMBERS), {"item": "x", "raters": THREE}),
    "shuffled numbers": (
        with_ids(scores(), "x", np.random.default_rng(0).permutation(ITEMS) + 20),
        {"item": "x", "raters": THREE},
    ),
    "wide with much else": (
        with_ids(panel()).assign(gold=GOLD, majority=GOLD, notes=NOTES, batch=1, when="2024-05-01"),
        {"raters": THREE},
    ),
    "a plain label beside the raters": (with_ids(panel()).assign(label=GOLD), {"raters": THREE}),
    "an unnamed majority": (with_ids(NOISY).assign(Dee=NOISY.mode(axis=1)[0]), {"raters": THREE}),
    "an unnamed mean": (
        with_ids(scores()).assign(M=scores().mean(axis=1).round(1)),
        {"raters": THREE},
    ),
    "a mean beside numbered raters": (
        with_ids(scores(["r1", "r2"])).assign(x=scores(["r1", "r2"]).mean(axis=1), age=50),
        {"raters": ["r1", "r2"]},
    ),
    "a rater who gives one label": (
        with_ids(panel()).assign(Dee="ham"),
        {"raters": [*THREE, "Dee"]},
    ),
    "a rater with other words": (
        with_ids(panel(raters=["coder 1", "coder 2"])).assign(**{"coder 3": ["x", "y"] * 30}),
        {"raters": ["coder 1", "coder 2", "coder 3"]},
    ),
    "roles for raters": (
        with_ids(panel(raters=["annotator", "reviewer"])),
        {"raters": ["annotator", "reviewer"]},
    ),
    "scores by role": (
        with_ids(grades(raters=["expert", "model"])),
        {"raters": ["expert", "model"]},
    ),
    "labels by role": (
        with_ids(panel(raters=["human_label", "llm_label"])),
        {"raters": ["human_label", "llm_label"]},
    ),
    "test and retest": (
        with_ids(scores(["visit1", "visit2"]), "subject"),
        {"raters": ["visit1", "visit2"], "statistic": "icc"},
    ),
    "wide by two columns": (
        stacked("doc", "abc", lambda seed: with_ids(panel(seed=seed), "sentence", NUMBERS)),
        {"item": ["sentence", "doc"], "raters": THREE},
    ),
    "wide by question": (
        stacked("criterion", ["tone", "risk"], lambda seed: with_ids(grades(seed=seed))),
        {"item": "id", "by": "criterion", "raters": THREE},
    ),
    "one rater and gold": (
        with_ids(panel(raters=["prediction", "gold"])),
        {"reference": "gold", "gold": "gold"},
    ),
    "counts": (with_ids(counts(panel())), {"layout": "counts", "statistic": "fleiss_kappa"}),
    "counts of scores": (
        with_ids(counts(grades(raters="abcdef")), "essay").assign(Total=6),
        {"layout": "counts", "model": "oneway"},
    ),
    "counts without ids": (counts(panel()), {"layout": "counts", "item": None}),
    "cross-table": (
        pd.crosstab(panel()["Ann"], panel()["Bob"], margins=True).reset_index(),
        {"layout": "table", "statistic": "cohen_kappa"},
    ),
    "cross-table of grades": (
        pd.crosstab(grades()["Ann"], grades()["Bob"]).reset_index(names=""),
        {"layout": "table"},
    ),
    "lists": (with_ids(panel().agg(list, axis=1).to_frame("labels")), {"layout": "lists"}),
    "lists with bars": (with_ids(panel().agg("|".join, axis=1).to_frame("x")), {"layout": "lists"}),
    "lists of scores": (
        with_ids(scores().agg(lambda row: row.tolist(), axis=1).to_frame("scores")),
        {"layout": "lists", "model": "oneway"},
    ),
    "label sets": (long(panel(["a;b", "a", "b;c", "c", "a;c"])), {"level": "masi"}),
    "wide label sets": (
        with_ids(panel(['["a", "b"]', '["a"]', '["b", "c"]', "[]"])),
        {"layout": "wide", "multi_label": True},
    ),
    "a comma in a label": (long(panel(["yes, fully", "yes, partly", "no"])), {"multi_label": None}),
    "low to high": (long(panel(["mid", "high", "low"])), {"categories": ["low", "mid", "high"]}),
    "likert": (with_ids(panel(LIKERT)), {"categories": LIKERT, "level": "ordinal"}),
    "numbered words": (
        long(panel(["2 - fair", "10 (good)", "1 - poor"])),
        {"categories": ["1 - poor", "2 - fair", "10 (good)"]},
    ),
    "an item of two columns, rated twice": (
        stacked("repeat", [1, 2], lambda _: stacked("oven", [1, 2, 3], baked)),
        {"item": ["dough", "oven"], "by": "repeat", "rater": "taster"},
    ),
    "steps with a subject": (
        long(panel(["high risk", "low risk", "medium risk"])),
        {"categories": ["low risk", "medium risk", "high risk"]},
    ),
    "a rare end is not vouched for": (
        with_ids(grades().assign(Ann=[0, *grades()["Ann"][1:]])),
        {"range": None},
    ),
    "a third score that is the mean": (
        with_ids(scores(["s_1", "s_2"])).assign(s_3=scores(["s_1", "s_2"]).mean(axis=1)),
        {"raters": ["s_1", "s_2"]},
    ),
    "a rater who gives one score": (with_ids(scores()).assign(Cy=50), {"raters": THREE}),
    "codes whose misses fall anywhere": (
        with_ids(panel(FIVE, noise=0.4, items=300)),
        {"statistic": "fleiss_kappa"},
    ),
    "an item that only two columns name": (
        stacked(
            "system", "abc", lambda seed: long(panel(seed=seed), "feature", "coder", "present")
        ),
        {"item": ["feature", "system"], "rating": "present"},
    ),
    "an unnumbered first rater": (
        with_ids(scores(["size", "size2", "size3"])),
        {"raters": ["size", "size2", "size3"]},
    ),
    "who rated beside what they said": (
        with_ids(panel(raters=["label1", "label2"])).assign(
            annotator1=["p", "q", "r"] * 20, annotator2=["q", "r", "p"] * 20
        ),
        {"raters": ["label1", "label2"]},
    ),
    "a survey": (survey(grades()), {"headings": "Clip {item:d}", "rater": "Name"}),
    "a form with a grid": (
        survey(panel(), "Which is it? [message {}]").assign(Timestamp="2024-05-01 10:00:00"),
        {"headings": "Which is it? [message {item:d}]", "rater": "Name"},
    ),
    "a form that repeats its question": (
        survey(panel(), "Which is it?"),
        {"headings": "Which is it?", "rater": "Name"},
    ),
    "counts beside a total and a winner": (
        counts(panel()).assign(votes=3, winner=counts(panel()).to_numpy().argmax(1), text=NOTES),
        {"layout": "counts", "item": "text", "categories": sorted(WORDS)},
    ),
    "class numbers": (long(panel([0, 1, 2]), rating="class"), {"statistic": "fleiss_kappa"}),
    "zero and one": (with_ids(panel([0, 1])), {"raters": THREE, "statistic": "fleiss_kappa"}),
}


def assert_keys(started, expected):
    assert {key: started.keys.get(key) for key in expected} == expected
    assert started.result.status != "error", started.result.remarks()


@pytest.mark.parametrize("case", CASES)
def test_recognises(tmp_path, case):
    frame, expected = CASES[case]
    assert_keys(initialised(write(tmp_path, frame.to_csv(index=False))), expected)


@pytest.mark.parametrize(
    ("frame", "expected"),
    [
        (long(panel())[["rater", "item", "rating"]], {"rater": "column_1", "item": "column_2"}),
        (with_ids(grades()), {"item": "column_1", "layout": "wide"}),
        (scores(), {"raters": ["column_1", "column_2", "column_3"]}),
        (panel(raters="AB"), {"raters": ["column_1", "column_2"]}),
    ],
)
def test_a_file_without_a_header_loses_no_row(tmp_path, frame, expected):
    started = initialised(write(tmp_path, frame.to_csv(index=False, header=False, sep="\t")))
    assert_keys(started, expected)
    assert started.result.checks[0].counts.items == ITEMS


SAVERS = {
    "r.xlsx": lambda frame, path: frame.to_excel(path, startrow=2),
    "r.ods": lambda frame, path: frame.to_excel(path, index=False),
    "r.parquet": lambda frame, path: frame.to_parquet(path),
    "r.dta": lambda frame, path: frame.to_stata(path),
    "r.json": lambda frame, path: frame.to_json(path),
    "r.jsonl": lambda frame, path: frame.to_json(path, orient="records", lines=True),
    "r.csv.gz": lambda frame, path: path.write_bytes(gzip.compress(frame.to_csv().encode())),
    "r.txt": lambda frame, path: frame.to_csv(path, sep=";", decimal=",", encoding="utf-16"),
    "twice.csv": lambda frame, path: path.write_text(frame.to_csv(index=False) * 2),
}


@pytest.mark.parametrize("name", SAVERS)
@pytest.mark.parametrize("shape", [long, with_ids])
def test_every_format_gives_the_same_estimate(tmp_path, name, shape):
    SAVERS[name](shape(scores()), tmp_path / name)
    (check,) = initialised(tmp_path / name).result.checks
    cells = scores().to_numpy()
    items, raters = 3 * cells.mean(axis=1).var(ddof=1), ITEMS * cells.mean(axis=0).var(ddof=1)
    error = (cells.var() * cells.size - 59 * items - 2 * raters) / 118
    assert check.estimate == pytest.approx(
        (items - error) / (items + 2 * error + (raters - error) / 20)
    )


def test_nested_json_and_the_sheet_with_the_ratings(tmp_path):
    records = [{"id": at, "labels": row} for at, row in enumerate(panel().to_dict("records"))]
    started = initialised(write(tmp_path, json.dumps(records), "r.json"), output="a.yaml")
    assert_keys(started, {"raters": [f"labels.{name}" for name in THREE]})
    with pd.ExcelWriter(tmp_path / "r.xlsx") as book:
        pd.DataFrame({"term": WORDS, "meaning": NOTES[:3]}).to_excel(book, sheet_name="Key")
        with_ids(panel()).to_excel(book, sheet_name="Data", index=False)
    assert_keys(initialised(tmp_path / "r.xlsx"), {"sheet": "Data"})


def test_a_statistics_packages_value_labels(tmp_path):
    frame = with_ids(panel(LIKERT).apply(pd.Categorical, categories=LIKERT))
    frame.to_stata(tmp_path / "r.dta", write_index=False)
    assert_keys(initialised(tmp_path / "r.dta"), {"raters": THREE, "level": "ordinal"})


def test_a_file_for_each_rater(tmp_path):
    for name, labels in panel().assign(gold=GOLD).items():
        frame = with_ids(labels.to_frame("label")).assign(text=NOTES)
        write(tmp_path, frame.to_csv(index=False), f"{name}.csv")
    started = initialised(tmp_path / "*.csv")
    assert_keys(started, {"rater_from": "file", "where": {"file": {"not": ["gold.csv"]}}})
    assert started.result.checks[0].counts.raters == 3
    write(tmp_path, (tmp_path / "Ann.csv").read_text(), "Ann 2.csv")
    copied = initialised(tmp_path / "*.csv", output="other.yaml").result.checks[0]
    assert "identical_files" in [finding.code for finding in copied.findings]


def test_a_raters_answers_to_two_questions_are_not_two_raters(tmp_path):
    for seed, name in enumerate(THREE):
        frame = with_ids(grades(["look_score", "feel_score"], noise=0, seed=seed))
        write(tmp_path, frame.to_csv(index=False), f"{name}.csv")
    started = initialised(tmp_path / "*.csv")
    assert_keys(started, {"rater_from": "file", "rating": "look_score"})
    assert [check.status for check in started.result.checks] == ["fail", "fail"]


def test_deliveries_in_several_files_are_one_dataset(tmp_path):
    frame = with_ids(panel())
    names = [write(tmp_path, frame[at::2].to_csv(index=False), f"{at}.csv") for at in (0, 1)]
    assert_keys(initialised(*names), {"path": ["0.csv", "1.csv"], "raters": THREE})


@pytest.mark.parametrize(
    "frame",
    [
        long(grades(), rating="fluency").assign(accuracy=long(grades(seed=9, noise=3))["rating"]),
        with_ids(grades(raters=["fluency_r1", "fluency_r2"])).join(
            grades(raters=["accuracy_r1", "accuracy_r2"], noise=3, seed=9)
        ),
    ],
)
def test_each_question_has_its_own_check(tmp_path, frame):
    checks = initialised(write(tmp_path, frame.to_csv(index=False))).result.checks
    assert [(each.check.name, each.status) for each in checks] == [
        ("fluency", "pass"),
        ("accuracy", "fail"),
    ]


def test_rows_in_the_order_of_raters_past_the_sample(tmp_path):
    frame = long(panel(raters="AB", items=110_000), "foo", "bar", "baz")
    started = initialised(write(tmp_path, frame.to_csv(index=False)))
    assert_keys(started, {"item": "foo", "rater": "bar", "rating": "baz"})


def test_a_tools_export(tmp_path):
    frame = long(panel(), "HITId", "WorkerId", "Answer.tone")
    frame = frame.assign(**{"Answer.native": frame["WorkerId"] == "Ann", "Answer.why": NOTES * 3})
    started = initialised(write(tmp_path, frame.to_csv(index=False)))
    assert_keys(started, {"format": "mturk", "rating": "Answer.tone"})
    assert len(started.result.checks) == 1


def test_a_question_on_which_all_agree_is_checked_and_a_fact_about_the_item_is_not(tmp_path):
    frame = long(panel()).assign(safety=list(GOLD) * 3, batch=1, hint=["x", "y"] * 90)
    started = initialised(write(tmp_path, frame.to_csv(index=False)))
    assert [each.check.name for each in started.result.checks] == ["rating", "safety"]
    assert "Not checked (the same on all of an item's rows): 'batch', 'hint'" in started.said


def test_every_one_of_many_questions_is_checked_in_one_dataset(tmp_path):
    answers = {f"q{at}": long(panel([0, 1], seed=at))["rating"] for at in range(25)}
    frame = long(panel()).drop(columns="rating").assign(**answers)
    started = initialised(write(tmp_path, frame.to_csv(index=False)))
    assert [each.check.name for each in started.result.checks] == list(answers)
    assert started.text.count("path:") == 1


def test_a_sheet_or_a_folder_for_each_rater(tmp_path):
    with pd.ExcelWriter(tmp_path / "r.xlsx") as book:
        pd.DataFrame({"term": WORDS, "meaning": NOTES[:3]}).to_excel(book, sheet_name="Key")
        for name, labels in panel().items():
            frame = with_ids(labels.to_frame("label"))
            frame.to_excel(book, sheet_name=name, index=False)
            (tmp_path / name).mkdir()
            for half in (0, 1):
                frame[half::2].to_csv(tmp_path / name / f"{half}.csv", index=False)
    by_sheet = initialised(tmp_path / "r.xlsx")
    assert_keys(by_sheet, {"rater_from": "sheet"})
    by_folder = initialised(tmp_path / "{rater}/*.csv", output="folders.yaml")
    assert by_folder.result.checks[0].estimate == by_sheet.result.checks[0].estimate


def test_qualtrics(tmp_path):
    frame = survey(grades(), "Q1_{}", "ResponseId").assign(Finished=1)
    head, body = frame.to_csv(index=False).split("\n", 1)
    texts = ",".join(f"How good is {name}?" for name in frame)
    ids = ",".join(f'"{{""ImportId"":""{name}""}}"' for name in frame)
    started = initialised(write(tmp_path, "\n".join([head, texts, ids, body])))
    assert_keys(started, {"header_rows": 3, "headings": "Q1_{item:d}", "rater": "ResponseId"})
    assert started.result.checks[0].counts.items == ITEMS


@pytest.mark.parametrize("top", [",tone,,risk,", "Essay,tone,tone,risk,risk"])
def test_questions_above_raters(tmp_path, top):
    frame = with_ids(pd.concat([grades(THREE[:2]), grades(THREE[:2], seed=9)], axis=1))
    started = initialised(write(tmp_path, f"{top}\n{frame.to_csv(index=False)}"))
    assert_keys(started, {"header_rows": 2, "raters": ["tone / Ann", "tone / Bob"]})
    assert [each.check.name for each in started.result.checks] == ["tone", "risk"]


def slipped(frame, *values):
    frame = frame.astype(object)
    frame.iloc[: len(values), 0] = list(values)
    return with_ids(frame).to_csv(index=False)


@pytest.mark.parametrize(
    ("frame", "slip"), [(panel(list("AB")), "19"), (panel(), "smap"), (grades(), "55")]
)
def test_a_suspicious_value_is_flagged_and_not_vouched_for(tmp_path, frame, slip):
    started = initialised(write(tmp_path, slipped(frame, slip)))
    assert slip in started.said.partition("CHECK")[2]
    assert slip in started.text.partition("CHECK: ")[2]
    assert not {"range", "categories", "missing", "invalid"} & started.keys.keys()
    assert started.result.checks[0].counts.ratings == 3 * ITEMS


@pytest.mark.parametrize("mark", [999, "#REF!", "-"])
def test_a_mark_for_no_answer_cannot_carry_a_pass(tmp_path, mark):
    frame = grades(["r1", "r2"], noise=3).astype(object)
    frame.iloc[:30] = mark
    started = initialised(write(tmp_path, slipped(frame)))
    assert_keys(started, {"missing": [mark], "range": [1, 5]})
    assert "(60)" in started.said.partition("Taken for no answer")[2]
    assert started.result.status == "fail"


def test_a_mark_beside_one_label_is_left_for_run_to_doubt(tmp_path):
    frame = panel(["cat", "#REF!"], ["r1", "r2"], noise=0.05)
    started = initialised(write(tmp_path, slipped(frame)))
    assert not {"categories", "missing"} & started.keys.keys()
    assert started.result.status == "error"


def test_every_question_of_a_grid_keeps_every_rater(tmp_path):
    questions = ["rigour", "scope", "sample_size", "reference"]
    grid = [grades([f"{name}_{q}" for name in THREE], seed=at) for at, q in enumerate(questions)]
    grid += [grades([f"{name}_novelty" for name in THREE], seed=9)]
    # On one question, Ann happens to lie between the others every time.
    grid[0]["Ann_rigour"] = grid[0].iloc[:, 1:].mean(axis=1).round().astype(int)
    frame = with_ids(pd.concat(grid, axis=1))
    checks = initialised(write(tmp_path, frame.to_csv(index=False))).result.checks
    assert [each.counts.raters for each in checks] == [3] * 5
