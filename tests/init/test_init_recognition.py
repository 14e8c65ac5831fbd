"""What `init` makes of simulated files in every layout, format and scale."""

import gzip
import json

import numpy as np
import pandas as pd
import pytest

from tests.init.test_init_command import initialised, refused, write

ITEMS = 60
WORDS = ["spam", "ham", "promo"]
LIKERT = ["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"]


def panel(labels=WORDS, raters=("Ann", "Bob", "Cy"), noise=0.15, items=ITEMS, seed=1):
    """A column per rater, who gives the true label but for a share `noise` of random ones."""
    random = np.random.default_rng(seed)
    truth = random.integers(len(labels), size=items)
    slip = random.random((len(raters), items)) < noise
    codes = np.where(slip, random.integers(len(labels), size=slip.shape), truth)
    return pd.DataFrame(np.array(labels, dtype=object)[codes].T, columns=list(raters))


def scores(raters=("Ann", "Bob", "Cy"), noise=3, seed=2):
    random = np.random.default_rng(seed)
    cells = random.normal(50, 10, (ITEMS, 1)) + random.normal(0, noise, (ITEMS, len(raters)))
    return pd.DataFrame(cells.round(1), columns=list(raters))


def with_ids(frame, name="id", ids=None):
    ids = [f"d{at:03}" for at in range(len(frame))] if ids is None else list(ids)
    return pd.concat([pd.DataFrame({name: ids}), frame], axis=1)


def long(frame, item="item", rater="rater", rating="rating"):
    return with_ids(frame, item).melt(item, var_name=rater, value_name=rating)


def counts(frame):
    return frame.apply(pd.Series.value_counts, axis=1).fillna(0).astype(int)


def stacked(name, values, make=lambda seed: long(panel(seed=seed))):
    return pd.concat([make(at).assign(**{name: each}) for at, each in enumerate(values)])


FIVE = [1, 2, 3, 4, 5]
THREE = ["Ann", "Bob", "Cy"]
NUMBERS = range(1, ITEMS + 1)
NOTES = [f"this one was hard to judge, number {at}" for at in NUMBERS]
GOLD = panel(raters=["gold"], noise=0)["gold"]
NOISY = panel(noise=0.6)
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
        with_ids(panel(FIVE, raters=[1, 2, 3, 4]), "x", NUMBERS).melt("x", None, "y", "z"),
        {"item": "x", "rater": "y", "rating": "z", "statistic": "icc"},
    ),
    "an unnamed gold column in a long file": (
        long(panel(), "foo", "bar", "baz").assign(qux=list(GOLD) * 3),
        {"item": "foo", "rater": "bar", "rating": "baz"},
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
    "row numbers": (with_ids(panel(FIVE), "nr", NUMBERS), {"raters": THREE, "range": [1, 5]}),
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
        with_ids(panel(FIVE, raters=["expert", "model"])),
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
        stacked("criterion", ["tone", "risk"], lambda seed: with_ids(panel(FIVE, seed=seed))),
        {"item": "id", "by": "criterion", "raters": THREE},
    ),
    "one rater and gold": (
        with_ids(panel(raters=["prediction", "gold"])),
        {"reference": "gold", "gold": "gold"},
    ),
    "counts": (with_ids(counts(panel())), {"layout": "counts", "statistic": "fleiss_kappa"}),
    "counts of scores": (
        with_ids(counts(panel(FIVE, raters="abcdef")), "essay").assign(Total=6),
        {"layout": "counts", "model": "oneway"},
    ),
    "counts without ids": (counts(panel()), {"layout": "counts", "item": None}),
    "cross-table": (
        pd.crosstab(panel()["Ann"], panel()["Bob"], margins=True).reset_index(),
        {"layout": "table", "statistic": "cohen_kappa"},
    ),
    "cross-table of grades": (
        pd.crosstab(panel(FIVE)["Ann"], panel(FIVE)["Bob"]).reset_index(names=""),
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
        long(panel(["2 - so-so", "10 - top", "1 - weak"])),
        {"categories": ["1 - weak", "2 - so-so", "10 - top"]},
    ),
    "steps with a subject": (
        long(panel(["high risk", "low risk", "medium risk"])),
        {"categories": ["low risk", "medium risk", "high risk"]},
    ),
    "a rare end is not vouched for": (
        with_ids(panel(FIVE).assign(Ann=[0, *panel(FIVE)["Ann"][1:]])),
        {"range": None},
    ),
    "a third score that is the mean": (
        with_ids(scores(["s_1", "s_2"])).assign(s_3=scores(["s_1", "s_2"]).mean(axis=1)),
        {"raters": ["s_1", "s_2"]},
    ),
    "a reference beside numbered readers": (
        with_ids(panel(raters=["Reader 1", "Reader 2", "Histology"]), "Case"),
        {"raters": ["Reader 1", "Reader 2"]},
    ),
    "a rater who gives one score": (with_ids(scores()).assign(Cy=50), {"raters": THREE}),
    "a harsh rater": (with_ids(scores()).assign(Cy=scores()["Cy"] - 40), {"raters": THREE}),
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
        (with_ids(panel(FIVE)), {"item": "column_1", "layout": "wide"}),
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
    assert_keys(initialised(tmp_path / "r.dta"), {"raters": THREE, "categories": LIKERT})


def test_a_file_for_each_rater(tmp_path):
    for name, labels in panel().assign(gold=GOLD).items():
        frame = with_ids(labels.to_frame("label")).assign(text=NOTES)
        write(tmp_path, frame.to_csv(index=False), f"{name}.csv")
    started = initialised(tmp_path / "*.csv")
    assert_keys(started, {"rater_from": "file", "path": ["Ann.csv", "Bob.csv", "Cy.csv"]})
    write(tmp_path, (tmp_path / "Ann.csv").read_text(), "Ann 2.csv")
    assert "is a copy of" in refused(tmp_path / "A*.csv", output="other.yaml")


def test_a_raters_answers_to_two_questions_are_not_two_raters(tmp_path):
    for seed, name in enumerate(THREE):
        frame = with_ids(panel(FIVE, raters=["look", "feel"], noise=0, seed=seed))
        write(tmp_path, frame.to_csv(index=False), f"{name}.csv")
    started = initialised(tmp_path / "*.csv")
    assert_keys(started, {"rater_from": "file", "rating": "look"})
    assert [check.status for check in started.result.checks] == ["fail", "fail"]


def test_deliveries_in_several_files_are_one_dataset(tmp_path):
    frame = with_ids(panel())
    names = [write(tmp_path, frame[at::2].to_csv(index=False), f"{at}.csv") for at in (0, 1)]
    assert_keys(initialised(*names), {"path": ["0.csv", "1.csv"], "raters": THREE})


@pytest.mark.parametrize(
    "frame",
    [
        long(panel(FIVE), rating="fluency").assign(accuracy=long(panel(FIVE, noise=1))["rating"]),
        with_ids(panel(FIVE, raters=["fluency_r1", "fluency_r2"])).join(
            panel(FIVE, raters=["accuracy_r1", "accuracy_r2"], noise=1)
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


@pytest.mark.parametrize(
    "frame",
    [
        with_ids(panel(raters=["label"])),
        with_ids(panel(FIVE, raters=["fluency", "accuracy"], noise=0)),
        with_ids(panel(FIVE, raters=["q1", "q2", "q3"], noise=0)),
        with_ids(panel(FIVE, raters=["look", "feel"], noise=0), "judge"),
        with_ids(panel(FIVE, raters=["ann_look", "bob_look", "ann_feel", "bob_feel"])),
        pd.concat([with_ids(panel(raters=["label"]))] * 2),
        with_ids(counts(panel(raters="abcd")) * 25),
        with_ids(pd.Series([["O", "O", "O"], ["B", "B"]] * 30).to_frame("ner_tags")),
        pd.concat([long(panel(seed=1)), long(panel(seed=2))]),
    ],
)
def test_says_what_to_write_when_it_cannot_tell(tmp_path, frame):
    said = refused(write(tmp_path, frame.to_csv(index=False)))
    assert "datasets:" in said
    assert "path: ratings.csv" in said


def slipped(frame, *values):
    frame = frame.astype(object)
    frame.iloc[: len(values), 0] = list(values)
    return with_ids(frame).to_csv(index=False)


@pytest.mark.parametrize(
    ("labels", "slip"), [("AB", "19"), (WORDS, "smap"), (["good", "bad"], "good!"), (FIVE, "55")]
)
def test_a_suspicious_value_is_flagged_and_not_vouched_for(tmp_path, labels, slip):
    started = initialised(write(tmp_path, slipped(panel(list(labels)), slip)))
    assert slip in started.said.partition("CHECK")[2]
    assert slip in started.text.partition("CHECK: ")[2]
    assert not {"range", "categories", "missing", "invalid"} & started.keys.keys()
    assert started.result.checks[0].counts.ratings == 3 * ITEMS


def test_a_missing_code_cannot_carry_a_pass(tmp_path):
    frame = panel(FIVE, noise=1)
    frame.iloc[:3] = 999
    started = initialised(write(tmp_path, slipped(frame)))
    assert_keys(started, {"missing": [999], "range": [1, 5]})
    assert "DROPS 9 such ratings" in started.said
    assert started.result.status == "fail"


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (slipped(panel(LIKERT), "Agre"), {"categories": LIKERT, "invalid": "drop"}),
        (slipped(scores(), "absent"), {"missing": ["absent"], "statistic": "icc"}),
        (slipped(panel(), "-"), {"missing": ["-"]}),
        (slipped(panel(), 999), {"missing": [999]}),
        (long(panel()).to_csv(index=False) + "d000,Ann,other\n", {"duplicates": "first"}),
        (long(panel()).to_csv(index=False) + "d000,,ham\n", {"invalid": "drop"}),
    ],
    ids=["slip", "word", "dash", "code", "conflict", "no rater"],
)
def test_whatever_is_dropped_is_said(tmp_path, content, expected):
    started = initialised(write(tmp_path, content))
    assert_keys(started, expected)
    assert "DROPS 1 " in started.said
    assert "DROPS" in started.text
