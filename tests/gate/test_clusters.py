"""`cluster`: items that are not independent."""

import duckdb
import numpy as np
import pandas as pd
import pytest
from scipy.stats import t

from benchmarks.coverage import clusters, differences
from benchmarks.coverage.study import simulate
from reliability_checks import measure, run
from reliability_checks.stats.catalog import STATISTICS
from tests.command import gate, said, write_gate

BY_DOCUMENT = {"cluster": "doc"}


def sentences(documents=20, size=30, raters=2, seed=0):
    """Simulated grades from 1 to 3. One document in four is hard."""
    rng, items = np.random.default_rng(seed), documents * size
    item = np.arange(items).repeat(raters)
    truth, doc = rng.integers(1, 4, size=items)[item], item // size
    guesses = rng.random(len(item)) < np.where(doc % 4, 0.05, 0.5)
    return pd.DataFrame(
        {
            "item": item,
            "doc": [f"d{each}" for each in doc],
            "sentence": item % size,
            "rater": np.tile(np.arange(raters), items),
            "rating": np.where(guesses, rng.integers(1, 4, size=len(item)), truth),
            "truth": truth,
            "half": item % 2,
        }
    )


def results(frame, dataset, **check):
    check = {"name": "c", "statistic": "fleiss_kappa"} | check
    check = ({"max": 2} if STATISTICS[check["statistic"]].measures_error else {"min": 0.3}) | check
    found = run({"datasets": {"d": {"gold": "truth"} | dataset}, "checks": [check]}, {"d": frame})
    assert not found.errors, found.errors
    assert not any("Internal error" in said(each) for each in found.checks), found.remarks()
    return found.checks


def limits(result):
    return result.interval.lower, result.interval.upper


def test_the_classic_interval_of_a_share_is_that_of_the_clusters_means():
    frame = sentences()
    (result,) = results(frame, BY_DOCUMENT, statistic="percent_agreement", interval="classic")
    agrees = frame.groupby(["doc", "item"]).rating.nunique() == 1
    means = agrees.groupby("doc").mean()
    assert result.measured.se == pytest.approx(means.sem())
    assert limits(result) == pytest.approx(t.interval(0.95, 19, means.mean(), means.sem()))


@pytest.mark.parametrize("statistic", [name for name in STATISTICS if name != "dice"])
def test_every_statistic_keeps_its_estimate_and_widens_its_interval(statistic):
    check = {"statistic": statistic} | (
        {"label": 1} if "label" in STATISTICS[statistic].options else {}
    )
    (plain,), (clustered,) = (results(sentences(), each, **check) for each in ({}, BY_DOCUMENT))
    assert clustered.estimate == plain.estimate
    assert clustered.interval.lower < plain.interval.lower
    assert clustered.interval.upper > plain.interval.upper
    assert "only 20 clusters of 'doc'" in said(clustered)


@pytest.mark.parametrize("statistic", ["f1", "dice"])
def test_regions_are_widened_and_subtracted(statistic):
    frame = sentences().assign(start=lambda rows: 4 * rows.rating, end=lambda rows: rows.start + 6)
    frame, spans = frame.assign(rating="name"), {"regions": "spans", "gold": None}
    (plain,), (clustered,) = (
        results(frame, spans | each, statistic=statistic) for each in ({}, BY_DOCUMENT)
    )
    assert clustered.interval.lower < plain.interval.lower - 0.02
    first, second = results(frame, spans, statistic=statistic, by="half")
    (gain,) = results(frame, spans | BY_DOCUMENT, statistic=statistic, versus={"half": 0})
    assert gain.estimate == pytest.approx(second.estimate - first.estimate)
    assert gain.measured.versus.correlation > 0.5


@pytest.mark.parametrize("between", ["raters", "replicates"])
@pytest.mark.parametrize("statistic", ["icc", "fleiss_kappa"])
def test_replicates_are_widened_and_subtracted(statistic, between):
    frame = sentences(raters=4)
    frame, trials = (
        frame.assign(trial=frame.rater % 2, rater=frame.rater // 2),
        {"replicate": "trial"},
    )
    check = {"statistic": statistic, "between": between}
    (plain,), (clustered,) = (results(frame, trials | each, **check) for each in ({}, BY_DOCUMENT))
    assert clustered.interval.lower < plain.interval.lower - 0.02
    (gain,) = results(frame, trials | BY_DOCUMENT, **check, versus={"half": 0})
    assert gain.measured.versus.correlation > 0.5


@pytest.mark.parametrize(
    "check",
    [
        {"per": "rater"},
        {"per": "pair"},
        {"per": "category"},
        {"by": "half"},
        {"by": "sentence", "skip_under": 100},
        {"reference": "gold"},
        {"interval": "bootstrap"},
        {"statistic": "icc", "unit": "average"},
    ],
)
def test_every_kind_of_slice_is_widened(check):
    frame = sentences(raters=3)
    pairs = zip(*(results(frame, each, **check) for each in ({}, BY_DOCUMENT)), strict=True)
    lowers = [(a.interval.lower, b.interval.lower) for a, b in pairs if a.measured]
    assert lowers
    assert all(clustered < plain for plain, clustered in lowers)


def test_a_pass_is_settled_only_by_the_widened_limit():
    check = {"statistic": "icc", "model": "twoway_mixed", "min": 0.65}
    (plain,), (clustered,) = (results(sentences(), each, **check) for each in ({}, BY_DOCUMENT))
    assert (plain.settled, clustered.settled, clustered.status) == (True, False, "pass")


def test_the_first_of_several_item_columns_is_the_cluster_from_ten_values():
    both = {"item": ["doc", "sentence"]}
    for documents, dataset, like in (
        (10, both, BY_DOCUMENT),
        (9, both, {}),
        (10, both | {"cluster": "none"}, {}),
        (9, both | BY_DOCUMENT, BY_DOCUMENT),
    ):
        (found,), (expected,) = (results(sentences(documents), each) for each in (dataset, like))
        assert limits(found) == pytest.approx(limits(expected))
        assert bool(found.measured.clusters) == bool(like)


def test_clusters_of_one_item_or_of_a_whole_slice_change_nothing():
    frame = sentences(4)
    for dataset, check in (({"cluster": "item"}, {}), (BY_DOCUMENT, {"by": "doc"})):
        found, plain = results(frame, dataset, **check), results(frame, {}, **check)
        assert [*map(limits, found)] == [*map(limits, plain)]


def test_the_result_says_when_clusters_are_few():
    (one,) = results(sentences().assign(doc="d"), BY_DOCUMENT, gate_on="lower_bound")
    assert (one.reason, limits(one)) == ("inconclusive", (-1, 1))
    assert "one cluster shows nothing" in said(one)
    many = sentences(60, 5)
    assert "only" not in said(results(many, BY_DOCUMENT)[0])
    lopsided = many.assign(doc=many.doc.where(many.item < 200, "large"))
    assert "41 clusters of 'doc', so uneven that they count as 8" in said(
        results(lopsided, BY_DOCUMENT)[0]
    )


def test_spelling_and_a_cluster_named_once_make_no_difference():
    frame = sentences()
    shouted = frame.doc.where(frame.half == 0, " " + frame.doc.str.upper())
    (found,) = results(frame.assign(doc=shouted.where(frame.rater == 0)), BY_DOCUMENT)
    assert limits(found) == pytest.approx(limits(results(frame, BY_DOCUMENT)[0]))


def test_in_a_wide_file_the_column_is_no_rater():
    frame = sentences()
    table = frame.pivot(index=["item", "doc"], columns="rater", values="rating").add_prefix("r")
    found = measure(table.reset_index(), "fleiss_kappa", layout="wide", cluster="doc")
    assert (found.counts.raters, found.clusters.count) == (2, 20)
    assert limits(found) == pytest.approx(limits(results(frame, BY_DOCUMENT)[0]))


@pytest.mark.parametrize("dataset", [BY_DOCUMENT, {"item": ["doc", "sentence"]}])
@pytest.mark.parametrize("statistic", ["fleiss_kappa", "accuracy"])
def test_a_lazy_frame_gives_the_same_interval(dataset, statistic):
    frame = sentences(12, 100)
    (eager,), (lazy,) = (
        results(each, dataset, statistic=statistic) for each in (frame, duckdb.from_df(frame))
    )
    assert lazy.account.inputs[0].patterns < 300
    assert limits(lazy) == pytest.approx(limits(eager))


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        ("1,x,a,d1\n1,y,a,d2\n", "item '1' is in two clusters"),
        ("1,x,a,d1\n1,y,a,d1\n2,x,b,\n2,y,b,\n", "row 4: item '2' has no 'doc'"),
    ],
)
def test_an_item_needs_one_cluster(tmp_path, rows, words):
    (result,) = gate(tmp_path, "item,rater,rating,doc\n" + rows, BY_DOCUMENT)
    assert (result.status, words in said(result)) == ("error", True), said(result)


def test_the_column_must_exist_and_be_no_rater(tmp_path):
    (result,) = gate(tmp_path, "item,rater,rating,docs\n1,x,a,d\n1,y,a,d\n", BY_DOCUMENT)
    assert (result.status, "'docs'" in said(result)) == ("error", True)
    (error,) = run(write_gate(tmp_path, None, {"cluster": "rater"})).errors
    assert "groups the items" in str(error)


@pytest.mark.parametrize(
    ("study", "family", "words"),
    [
        (clusters, "clusters-cohen", "20 clusters, even labels, error 0.25, one in five hard"),
        (differences, "differences-accuracy", "same items"),
    ],
)
def test_lower_limits_keep_their_promise(study, family, words, monkeypatch):
    monkeypatch.setattr(clusters, "POPULATION", 100_000)
    design = next(d for d in study.designs() if d.family == family and words in d.description)
    assert simulate(design, 150).calibrated.lower <= 0.04
