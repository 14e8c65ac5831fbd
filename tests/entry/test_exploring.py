"""Lists and arrays in; DataFrames and figures out."""

import copy
import io
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import reliability_checks as rc
from tests.command import ROOT, gate, wide

FIRST, SECOND = list("aaaaabbbbb"), list("aaaabbbbaa")
WIDE = {"layout": "wide"}
AUDIT = "item,rater,rating,truth\n" + "".join(
    f"i{n},{rater},{'ab'[(n + (n < wrong)) % 2]},{'ab'[n % 2]}\n"
    for n in range(20)
    for rater, wrong in (("ann", 0), ("bo", 5))
)


@pytest.mark.parametrize(
    "given",
    [
        (FIRST, SECOND),
        (np.array(FIRST), tuple(SECOND)),
        (pd.Series(FIRST, dtype="category"), pd.Series(SECOND)),
        (pl.Series(FIRST), pa.array(SECOND)),
        ([*FIRST, None, "a"], [*SECOND, "b", float("nan")]),
        ([FIRST, SECOND],),
        (list(zip(FIRST, SECOND, strict=True)),),
        (np.array([FIRST, SECOND]).T,),
        (np.ma.masked_equal([*zip(map(ord, FIRST), map(ord, SECOND), strict=True), (0, 97)], 0),),
    ],
)
def test_lists_and_arrays_give_the_same_kappa(given):
    result = rc.measure(*given, "cohen_kappa")
    assert (result.value, result.counts.items) == (pytest.approx(0.4), 10)


def test_an_array_gives_what_its_file_gives():
    path = ROOT / "examples/data/shrout_fleiss_1979.csv"
    array = pd.read_csv(path).to_numpy()[:, 1:].astype(float)
    assert rc.measure(array, statistic="icc").value == pytest.approx(0.2897638)
    with pytest.raises(AssertionError, match=r"0\.290"):
        rc.assert_reliable(array, "icc", min=0.5, min_items=2)


def test_one_list_may_be_the_known_answers():
    assert rc.measure(FIRST, SECOND, "recall", label="b", gold="rater1").value == pytest.approx(0.6)


def test_series_lend_their_names_and_index():
    frame = pd.DataFrame({"ann": FIRST, "bo": SECOND}, index=[f"q{n}" for n in range(10)])
    disputed = rc.measure(frame.ann, frame.bo, "cohen_kappa").disputed()
    assert disputed["item"].tolist() == ["q4", "q8", "q9"]
    assert disputed["ratings"][0] == {"ann": "a", "bo": "b"}


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ((FIRST, SECOND[1:], "cohen_kappa"), "list 2 has 9"),
        (([[1, 2], [1, 2], [1]], "icc"), "row 3 has 1"),
        (([1, 2, 3], "icc"), "one flat list"),
        ((np.zeros((2, 2, 2)), "icc"), "shape"),
        ((np.eye(3, 30), "icc"), "30 raters of 3 items"),
        ((FIRST, SECOND), "Name the statistic last"),
        ((pd.Series(FIRST), pd.Series(SECOND)[::-1], "cohen_kappa"), "different indexes"),
    ],
)
def test_lists_that_do_not_line_up_are_refused(given, words):
    with pytest.raises(rc.ReliabilityError, match=words):
        rc.measure(*given)


def test_two_raters_have_a_cross_table_and_more_a_coincidence_matrix():
    table = rc.measure(FIRST, SECOND, "cohen_kappa").confusion()
    assert table.equals(pd.crosstab(FIRST, SECOND))
    assert (table.index.name, table.columns.name) == ("rater1", "rater2")
    three = rc.measure(list("aab"), list("abb"), list("abb"), "fleiss_kappa").confusion()
    assert three.to_numpy().tolist() == [[3, 1], [1, 4]]


@pytest.mark.parametrize("least", [0.1, 0.9])
def test_tables_do_not_depend_on_the_verdict(tmp_path, least):
    data = wide("a,a,a*20 b,b,b*20 a,a,b*6 b,b,a*6")
    (result,) = gate(tmp_path, data, WIDE, statistic="fleiss_kappa", min=least)
    assert result.raters()["rater"][0] == "r3"
    assert len(result.disputed()) == 12
    each = gate(tmp_path, data, WIDE, statistic="fleiss_kappa", per="pair")
    assert result.pairs()["estimate"].tolist() == [pair.estimate for pair in each]


def test_against_a_reference_raters_are_as_per_rater_has_them(tmp_path):
    (result,) = gate(tmp_path, AUDIT, {"gold": "truth"}, statistic="accuracy")
    each = gate(tmp_path, AUDIT, {"gold": "truth"}, statistic="accuracy", per="rater")
    assert result.raters().to_numpy().tolist() == [
        [r.slice["rater"], 20, pytest.approx(r.estimate), r.interval.lower, r.interval.upper]
        for r in reversed(each)
    ]
    assert result.confusion().to_numpy().tolist() == [[17, 2], [3, 18]]
    assert result.disputed().loc[0, ["ratings", "reference"]].tolist() == [{"bo": "b"}, "a"]


def test_no_rater_is_left_out_of_a_crowd():
    rng = np.random.default_rng(1)
    rows = [(n, f"w{(n + k) % 300}", rng.integers(2)) for n in range(900) for k in range(2)]
    frame = pd.DataFrame(rows, columns=["item", "rater", "rating"])
    assert len(rc.measure(frame, "fleiss_kappa").raters()) == 300


def test_a_result_with_no_estimate_still_shows_its_ratings(tmp_path):
    (result,) = gate(tmp_path, wide("a,a*30"), WIDE)
    assert (result.reason, result.confusion().to_numpy().tolist()) == ("undefined", [[30]])
    assert result.disputed().empty
    assert result.pairs()["estimate"].isna().all()


@pytest.mark.parametrize("config", sorted(ROOT.glob("configs/*.yaml")), ids=lambda path: path.stem)
def test_a_run_stacks_its_results_tables(config):
    run = rc.run(config)
    assert len(run.disputed()) == sum(len(each.disputed()) for each in run.checks)
    assert len(run.raters()) == sum(len(each.raters()) for each in run.checks)
    assert run.disputed().columns[:3].tolist() == ["name", "slice", "item"]


def test_charts_are_figures_whose_labels_stay_text():
    labels = rc.measure(*[["$\\x$", "b", "b", last] for last in "bcc"], "fleiss_kappa").charts()
    assert [*labels] == ["Estimates", "Confusion matrix", "Raters"]
    labels["Confusion matrix"].savefig(io.BytesIO())
    scores = rc.measure(range(30), [n + n % 3 for n in range(30)], "icc").charts()
    assert [*scores] == ["Estimates", "Bland-Altman plot"]


def test_ratings_stay_behind_when_a_result_travels():
    result = rc.measure(FIRST, SECOND, "cohen_kappa")
    for other in (pickle.loads(pickle.dumps(result)), copy.deepcopy(result)):
        assert other == result
        with pytest.raises(rc.DataError, match="holds no ratings"):
            other.raters()
