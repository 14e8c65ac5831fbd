"""A lazy frame gives what the same rows give in memory, however dirty they are."""

import datetime

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from reliability_checks import measure
from reliability_checks.sources.lazy import patterns, raters
from reliability_checks.stats.catalog import STATISTICS
from tests.sources.lazy.comparing import DIRT, assert_same, fetched, lazy, simulated, with_rows

pytestmark = pytest.mark.parametrize("engine", ["duckdb", "polars", "ibis"])
FLEISS = [{"statistic": "fleiss_kappa"}]
NAMELESS = [
    {"statistic": "fleiss_kappa", "by": "language"},
    {"statistic": "krippendorff_alpha", "level": "ordinal"},
    {"statistic": "gwet_ac", "per": "category", "where": {"language": "de"}},
    {"statistic": "icc", "model": "oneway"},
]
NAMED = [
    {"statistic": "conger_kappa"},
    {"statistic": "cohen_kappa", "per": "pair"},
    {"statistic": "cohen_kappa", "per": "rater", "reference": "gold"},
    {"statistic": "percent_agreement", "reference": "consensus", "rating": "truth"},
]


def collapsed(engine, table, dataset, checks):
    result = assert_same(lazy(engine, table), table, dataset, checks)
    assert "error" not in [each.status for each in result.checks], result.remarks()
    assert fetched(result).patterns
    return result


def test_every_statistic(engine):
    checks = [
        {"statistic": name, **({"per": "pair"} if definition.raters == "two" else {})}
        | ({"min": None, "max": 1} if definition.measures_error else {})
        for name, definition in STATISTICS.items()
        if not definition.counts_matches
    ]
    checks.append({"statistic": "mixed_icc", "fixed_effects": "language"})
    collapsed(engine, simulated(400), {}, checks)


def test_shares_of_matches(engine):
    checks = [
        {"statistic": "accuracy", "by": "language"},
        {"statistic": "accuracy", "per": "rater"},
        {"statistic": "recall", "label": 2},
        {"statistic": "precision", "per": "category", "reference": "consensus"},
        {"statistic": "f1", "per": "category"},
    ]
    collapsed(engine, simulated(400), {"gold": "truth"}, checks)


def test_slices_of_dirty_data(engine):
    dataset = {"categories": [1, 2, 3], "invalid": "drop", "gold": "truth"}
    dataset["allow"] = ["copied"]  # One check rates `truth`, on which nobody differs.
    checks = [*NAMELESS, *NAMED, {"statistic": "icc"}]
    result = collapsed(engine, with_rows(simulated(600), *DIRT), dataset, checks)
    account = result.checks[-1].account
    assert account.rows_dropped == {"empty": 2, "repeated_header": 1}
    assert account.ratings_dropped == {"missing": 2, "invalid": 5, "duplicate": 1}


def test_a_dirty_crowd_loses_its_names_but_not_its_duplicates(engine):
    table = with_rows(simulated(4000, pool=2000), *DIRT)
    result = collapsed(engine, table, {"range": [1, 3], "invalid": "drop"}, NAMELESS)
    assert fetched(result).rows_fetched < 150
    assert result.checks[-1].account.ratings_dropped["duplicate"] == 1
    assert "raters were not counted, diagnosed" in result.checks[0].messages[-1]


def test_a_crowd_collapses_with_a_mean_and_a_rater_called_max(engine):
    table = simulated(3000, pool=2000)
    means = table.group_by("item").aggregate([("rating", "mean")]).to_pylist()
    rows = [(row["item"], "Mean", f"{row['rating_mean']:.2f}") for row in means]
    table = with_rows(table, *rows, ("x", "Max", "3"), ("x", "w1", "1"), ("x", "w2", "1"))
    account = collapsed(engine, table, {}, FLEISS).checks[0].account
    assert (account.ratings_dropped, account.inputs[0].patterns) == ({"summary": 3000}, 11)


ROW = st.tuples(
    st.sampled_from(["{}", "{}", " {}", "{}\t"]),
    st.sampled_from(["ann", "Ann ", "bo", "cy", "7", "7.0", "", None]),
    st.sampled_from(["1", "1.0", "2", " 2", "3", "3", "NA", "", None, "9"]),
    st.sampled_from(["de", "de", "DE", "en"]),
)


@settings(max_examples=8, phases=[Phase.generate])
@given(
    kinds=st.lists(st.tuples(st.lists(ROW, min_size=1, max_size=5), st.integers(4, 9)), min_size=3),
    duplicates=st.sampled_from(["mean", "mean", "error"]),
    crowd=st.booleans(),
)
def test_any_dirty_table(engine, kinds, duplicates, crowd):
    rows = [
        {
            "item": spaced.format(f"k{kind}-{copy}"),
            "rater": f"{copy + 1}{rater}" if crowd and rater else rater,
            "rating": rating,
            "language": language,
        }
        for kind, (own, copies) in enumerate(kinds)
        for copy in range(copies)
        for spaced, rater, rating, language in own
    ]
    table = pa.Table.from_pylist(rows, pa.schema(dict.fromkeys(rows[0], pa.string())))
    dataset = {"range": [1, 3], "invalid": "drop", "duplicates": duplicates}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(patterns, "ALWAYS_NAMED_ROWS", 0)
        patch.setattr(raters, "LARGEST_PANEL", 0)
        assert_same(
            lazy(engine, table), table, dataset, NAMELESS if crowd else NAMELESS + NAMED[:2]
        )


@pytest.mark.parametrize(("name", "summary"), [("Total", np.sum), ("median", np.median)])
def test_a_row_of_totals_is_left_out(engine, name, summary):
    scores = np.random.default_rng(1).choice([1, 2, 5], size=(300, 2), p=[0.6, 0.2, 0.2])
    rows = np.vstack([scores, summary(scores, axis=0)])
    table = pa.table({"item": [*map(str, range(300)), name], "a": rows[:, 0], "b": rows[:, 1]})
    result = collapsed(engine, table, {"layout": "wide"}, [{"statistic": "icc"}])
    assert result.checks[0].account.ratings_dropped == {"summary": 2}


def test_ids_that_only_sound_like_totals_still_collapse(engine):
    table = simulated(4000, pool=2000)
    table = table.set_column(0, "item", [[f"sum-{item}" for item in table["item"].to_pylist()]])
    measured = measure(lazy(engine, table), "fleiss_kappa")
    assert (measured.counts.items, measured.account.inputs[0].patterns) == (4000, 10)


def test_filters_and_groups_on_the_parts_of_an_id(engine):
    number = np.arange(900).repeat(3)
    table = simulated(900).drop_columns("item")
    table = table.append_column("text", [number // 3])
    table = table.append_column("question", [[f"q{each % 3}" for each in number]])
    checks = [
        {"statistic": "conger_kappa", "by": "question"},
        {"statistic": "conger_kappa", "where": {"text": {"not": [3, 17]}, "question": "q1"}},
    ]
    result = collapsed(engine, table, {"item": ["text", "question"], "cluster": "none"}, checks)
    assert result.checks[-1].counts.items == 298


@pytest.mark.parametrize(
    "spell",
    [
        lambda n: float(n) if n else float("nan"),
        lambda n: datetime.date(2020, 1, 1) + datetime.timedelta(n) if n else None,
        lambda n: f"किताब {n}",
    ],
)
def test_ids_of_other_kinds(engine, spell):
    table = simulated(200).set_column(0, "item", [[spell(n // 3) for n in range(600)]])
    collapsed(engine, table, {"invalid": "drop"}, FLEISS)


@pytest.mark.parametrize("twin", ["cafe\u0301", "\ufeffcafé", "\uff43afé"])
def test_ids_in_two_unicode_forms_are_one_item(engine, twin):
    table = with_rows(simulated(200), ("café", "w0", "1"), (twin, "w1", "2"))
    assert assert_same(lazy(engine, table), table, {}, FLEISS).checks[0].counts.items == 201


def test_odd_column_names_and_nested_columns(engine):
    plain = simulated(200)
    answer = pa.array([{"my label": each} for each in plain["rating"].to_pylist()])
    table = pa.table({"a.b": plain["item"], 'the `r` "x"': plain["rater"], "^an.*$": answer})
    dataset = {"item": "A.b", "rater": 'the `r` "x"', "rating": "^an.*$.my label"}
    collapsed(engine, table, dataset, FLEISS)


def test_other_layouts(engine):
    scores = simulated(400)["rating"].to_numpy().reshape(-1, 3)
    wide = pa.table({name: scores[:, at] for at, name in enumerate("abc")})
    collapsed(engine, wide, {"layout": "wide", "raters": ["a", "b"]}, NAMED[:1])
    yes = np.random.default_rng(2).integers(5, size=400)
    counts = pa.table({"yes": yes, "no": 4 - yes})
    collapsed(engine, counts, {"layout": "counts", "categories": ["yes", "no"]}, FLEISS)
    lists = pa.table({"item": np.arange(400), "rating": scores.tolist()})
    collapsed(engine, lists, {"layout": "lists"}, FLEISS)
    cross = pa.table({"label": ["x", "y"], "x": [40, 5], "y": [7, 30]})
    result = assert_same(lazy(engine, cross), cross, {"layout": "table"}, NAMED[:1])
    assert result.checks[0].counts.items == 82


def test_label_sets_and_categorical_columns(engine):
    table = simulated(300)
    sets = [["a", "b", "c"][: each - 1] for each in table["rating"].to_pylist()]
    table = table.set_column(2, "rating", [sets])
    table = table.set_column(1, "rater", table["rater"].dictionary_encode())
    checks = [{"statistic": "krippendorff_alpha", "level": "masi"}]
    collapsed(engine, table, {"multi_label": True}, checks)
