"""Real PySpark, with two executor processes on the loopback address."""

import os
import shutil
import sys

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from reliability_checks import DataError, measure
from reliability_checks.sources.lazy import frame
from tests.sources.lazy.comparing import (
    DIRT,
    assert_same,
    fetched,
    missing,
    required,
    simulated,
    with_rows,
)

pytestmark = [
    pytest.mark.xdist_group("spark"),
    pytest.mark.filterwarnings("ignore:PySpark does not yet fully support pandas"),
]
SETTINGS = {
    "spark.driver.host": "127.0.0.1",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    "spark.sql.ansi.enabled": "true",
    "spark.sql.shuffle.partitions": "2",
    # The data is small, so compiling queries well takes longer than running them.
    "spark.sql.adaptive.enabled": "false",
    "spark.sql.codegen.wholeStage": "false",
    "spark.sql.codegen.factoryMode": "NO_CODEGEN",
    "spark.locality.wait": "0",
    "spark.executor.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
    "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
}


@pytest.fixture(scope="module")
def spark(tmp_path_factory):
    home = required("pyspark").__path__[0]
    if not shutil.which("java") and not os.environ.get("JAVA_HOME"):
        missing("Java")
    scratch = tmp_path_factory.mktemp("spark")
    # Workers write under Spark's home, which must not be the installed package.
    for part in ("bin", "jars", "python"):
        (scratch / part).symlink_to(f"{home}/{part}")
    builder = required("pyspark.sql").SparkSession.builder.master("local-cluster[2,1,1024]")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        patch.setenv("SPARK_LOCAL_HOSTNAME", "127.0.0.1")
        patch.setenv("SPARK_HOME", str(scratch))
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        builder = builder.config(
            map=SETTINGS | {"spark.sql.warehouse.dir": str(scratch / "tables")}
        )
        session = builder.getOrCreate()
        yield session
        session.stop()


@pytest.fixture
def stored(spark, tmp_path_factory):
    """A table as two files, with most items' rows in both."""

    def store(table):
        folder = tmp_path_factory.mktemp("table")
        for part in range(2):
            pq.write_table(table.take(list(range(part, len(table), 2))), folder / f"{part}.parquet")
        return spark.read.parquet(str(folder))

    return store


def test_dirty_data_with_odd_column_names_gives_the_local_results(spark, stored):
    names = ["the.item", "who `is` it", "my rating", "truth", "language"]
    table = with_rows(simulated(1000), *DIRT[:-1]).rename_columns(names)
    dataset = dict(zip(("item", "rater", "rating", "gold"), names, strict=False))
    dataset |= {"categories": [1, 2, 3], "invalid": "drop"}
    checks = [
        {"statistic": "icc", "where": {"the.item": {"not": ["i7"]}}},
        {"statistic": "fleiss_kappa", "by": "language"},
        {"statistic": "cohen_kappa", "per": "rater", "reference": "gold"},
    ]
    result = assert_same(stored(table), table, dataset, checks)
    assert result.checks[0].counts.items == 1000
    assert fetched(result).rows_fetched < 500
    executors_and_driver = spark.sparkContext._jsc.sc().statusTracker().getExecutorInfos()
    assert len(executors_and_driver) == 3


def test_what_is_collected_from_a_crowd_does_not_grow_with_the_items(stored, monkeypatch):
    collected = []
    for items in (4000, 20_000):
        table = with_rows(simulated(items, pool=2000), ("x", "al", "1"), ("x", " AL", "1"))
        ratings, sizes = stored(table), []
        with monkeypatch.context() as patch:
            patch.setattr(type(ratings), "toArrow", recording(type(ratings).toArrow, sizes))
            result = assert_same(ratings, table, {}, [{"statistic": "krippendorff_alpha"}])
        assert (result.checks[0].counts.items, fetched(result).patterns) == (items, 11)
        collected.append(sum(sizes))
    # Nearly all of it is the list of raters.
    assert collected[0] <= collected[1] < 2020


def recording(collect, sizes):
    def recorded(self):
        table = collect(self)
        sizes.append(len(table))
        return table

    return recorded


def test_continuous_scores_are_streamed(stored, monkeypatch):
    monkeypatch.setattr(frame, "FETCHED_AT_ONCE", 10)
    scores = [{"score": at // 3 + at % 7 / 3} for at in range(300)]
    table = pa.table(
        {"item": [at // 3 for at in range(300)], "rater": [1, 2, 3] * 100, "a": scores}
    )
    result = assert_same(stored(table), table, {"rating": "a.score"}, [{"statistic": "icc"}])
    assert (fetched(result).patterns, fetched(result).rows_fetched) == (None, 300)


def test_a_failing_query_is_a_data_error(spark):
    broken = spark.range(9).selectExpr("id item", "1 rater", "int(concat('x', id)) rating")
    with pytest.raises(DataError, match=r"its engine reported .*CAST_INVALID_INPUT"):
        measure(broken, "icc")
