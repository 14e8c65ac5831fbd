"""What is fetched from an engine, what is refused, and what the user is told."""

import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import narwhals as nw
import numpy as np
import pyarrow as pa
import pytest

from reliability_checks import DataError, measure
from reliability_checks.sources.lazy import frame, reading
from tests.sources.lazy.comparing import (
    assert_same,
    fetched,
    lazy,
    required,
    results,
    simulated,
    with_rows,
)

each_engine = pytest.mark.parametrize("engine", ["duckdb", "polars", "ibis"])
ICC = [{"statistic": "icc"}]


def continuous(items):
    table = simulated(items)
    noise = np.random.default_rng(0).normal(size=3 * items)
    return table.set_column(2, "rating", [table["rating"].to_numpy() + noise])


def python(code):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout


@each_engine
@pytest.mark.parametrize(("pool", "rows"), [(3, 81), (2000, 30)])
def test_what_is_fetched_does_not_grow_with_the_items(engine, pool, rows):
    for items in (4000, 16_000):
        measured = measure(lazy(engine, simulated(items, pool=pool)), "fleiss_kappa")
        assert (measured.counts.items, measured.account.inputs[0].rows_fetched) == (items, rows)


@each_engine
def test_continuous_scores_are_streamed_whole(engine, monkeypatch):
    monkeypatch.setattr(frame, "FETCHED_AT_ONCE", 10)
    table = continuous(300)
    read = fetched(assert_same(lazy(engine, table), table, {}, ICC))
    assert (read.patterns, read.rows_fetched) == (None, 900)


@pytest.mark.parametrize(
    ("table", "statistic", "reason"),
    [
        (continuous(400), "icc", "400 different patterns of 1,200 rows"),
        (simulated(4000, pool=2000), "conger_kappa", "needs to know who gave each rating"),
        (with_rows(simulated(400), ("e\u0301", "w0", "1")), "icc", "composed form"),
        (
            with_rows(simulated(4000, pool=2000), ("x", "Strauß", "1"), ("x", "STRAUSS", "1")),
            "fleiss_kappa",
            "cannot match the spellings of rater",
        ),
    ],
)
def test_past_the_limit_the_reason_is_given(table, statistic, reason, monkeypatch):
    monkeypatch.setattr(reading, "MAX_STREAMED_ROWS", 1000)
    with pytest.raises(DataError, match=f"does not collapse: .*{reason}.* past the 1,000"):
        measure(lazy("duckdb", table), statistic)


@pytest.mark.parametrize("policy", ["error", "first", "last"])
@pytest.mark.parametrize("table", [simulated(200), simulated(4000, pool=2000), continuous(50)])
def test_conflicting_duplicates_have_no_first_or_last(table, policy):
    rows = [(item, rater, rating) for item in "xy" for rater, rating in (("al", "1"), ("AL", "2"))]
    with pytest.raises(DataError, match=r"item 'x' both .* 1 more like it.* have no order"):
        measure(lazy("polars", with_rows(table, *rows)), "fleiss_kappa", duplicates=policy)


def test_a_fault_is_placed_by_an_example_item_and_counted_in_full():
    table = with_rows(simulated(200), *((f"bad{n}", "w0", "9") for n in range(5)))
    with pytest.raises(DataError, match=r"5 items like 'bad0': '9' is not .* 4 more like it"):
        measure(lazy("duckdb", table), "icc", range=[1, 3])


def test_disputed_items_say_how_many_they_stand_for():
    table = simulated(2000)
    (check,) = results(
        lazy("duckdb", table), {}, [{"statistic": "fleiss_kappa", "min": 0.9}]
    ).checks
    worst = check.diagnosis.items.most_disputed[0]
    count, example = worst.item.split(" items like ")
    own = {
        (row["rater"], str(row["rating"])) for row in table.to_pylist() if row["item"] == example
    }
    assert int(count) == worst.frequency > 1
    assert {(given.rater, given.rating) for given in worst.ratings} == own


@each_engine
def test_missing_columns_and_empty_frames(engine):
    table = simulated(100)
    for column in ("item", "rater", "rating"):
        with pytest.raises(DataError, match=f"has no column '{column}'"):
            measure(lazy(engine, table.drop_columns(column)), "fleiss_kappa")
    with pytest.raises(DataError, match="holds no ratings"):
        measure(lazy(engine, table[:0]), "fleiss_kappa")


def test_a_failing_query_is_a_data_error():
    broken = lazy("duckdb", simulated(50)).project("item, rater, language::INT AS rating")
    with pytest.raises(DataError, match="its engine reported ConversionException"):
        measure(broken, "icc")


def test_a_frame_that_can_be_read_only_once_gives_no_result():
    once = required("duckdb").from_arrow(simulated(50).to_reader())
    with pytest.raises(DataError):
        measure(once, "icc")


@pytest.mark.filterwarnings("ignore:The 'future.infer_string' option")
def test_a_database_without_lists_is_streamed(tmp_path, monkeypatch):
    monkeypatch.setattr(frame, "FETCHED_AT_ONCE", 10)
    table = simulated(100)
    with closing(sqlite3.connect(tmp_path / "ratings.db")) as connection:
        table.to_pandas().to_sql("ratings", connection, index=False)
    stored = required("ibis").sqlite.connect(tmp_path / "ratings.db").table("ratings")
    assert fetched(assert_same(stored, table, {}, ICC)).rows_fetched == 300


def test_a_narwhals_frame_is_unwrapped():
    wrapped = nw.from_native(lazy("duckdb", simulated(300)))
    assert measure(wrapped, "icc").account.inputs[0].patterns


def test_two_columns_of_one_name_are_refused():
    table = simulated(100).append_column("Rating ", pa.array([1] * 300))
    with pytest.raises(DataError, match="two columns called"):
        measure(lazy("polars", table), "icc")


def test_narwhals_is_needed_only_for_lazy_frames():
    said = python("""
import sys
sys.modules["narwhals"] = None
import polars, reliability_checks as checks
frame = polars.DataFrame({"item": [1, 1, 2, 2], "rater": [1, 2, 1, 2], "rating": [1, 1, 2, 2]})
print(checks.measure(frame, "cohen_kappa").value)
try:
    checks.measure(frame.lazy(), "cohen_kappa")
except checks.DataError as error:
    print(error)
""")
    assert said.startswith("1.0\n")
    assert "pip install '.[lazy]'" in said


def test_the_warehouse_recipe():
    script = Path(__file__).parents[3] / "examples/warehouse/check_warehouse.py"
    done = subprocess.run([sys.executable, script], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert done.stdout in (script.parents[2] / "docs/guides/warehouse.md").read_text()


@each_engine
def test_an_agreed_answer_among_a_crowd_is_refused_as_it_is_in_a_file(engine):
    table = with_rows(simulated(4000, pool=2000), ("i1", "Consensus", "2"))
    with pytest.raises(DataError, match="named like an agreed answer"):
        measure(lazy(engine, table), "fleiss_kappa")
