"""Nested JSON, Parquet folders and printed lists give the result of the plain table."""

import csv
import io
import json
import uuid
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from reliability_checks.kinds.lists import split_lists
from reliability_checks.sources.paths import covers
from tests.command import gate, said

BY_RATER = {
    "x": {"1": "a", "2": "b", "3": "a", "4": "b", "5": "a"},
    "y": {"4": "b", "3": "b", "2": "b", "1": "a", "6": "b"},
}
BY_ITEM = {i: {r: own[i] for r, own in BY_RATER.items() if i in own} for i in "123456"}
WIDE = {"layout": "wide"}


def assert_half(result):
    assert result.estimate == pytest.approx(0.5), said(result)
    assert (result.counts.items, result.counts.raters) == (4, 2)


@pytest.mark.parametrize(
    ("document", "keys"),
    [(BY_RATER, {}), (BY_RATER, {"raters": ["x", "y"]}), (BY_ITEM, {"raters": ["x", "y"]})],
)
def test_json_keyed_by_rater_and_item(tmp_path, document, keys):
    assert_half(*gate(tmp_path, json.dumps(document), WIDE | keys))


def test_json_keyed_by_item_is_not_taken_for_raters(tmp_path):
    (result,) = gate(tmp_path, json.dumps(BY_ITEM), WIDE, statistic="fleiss_kappa")
    assert result.status == "error"
    assert "`raters`" in said(result)


def partitioned(folder, ids_of=lambda rater: pa.array([1, 2, 3, 4])):
    for rater, labels in (("x", "abab"), ("y%20z", "abbb")):
        (part := folder / "labels" / f"rater={rater}").mkdir(parents=True)
        table = pa.table({"item": ids_of(rater), "rating": list(labels)})
        pq.write_table(table[:1], part / "part-0.parquet")
        pq.write_table(table[1:], part / "part-1.parquet")
        (part / ".part-0.parquet.crc").write_text("")
    (folder / "labels" / "_SUCCESS").write_text("")
    return {"path": "labels"}


def test_a_folder_of_parquet_files_with_partitions(tmp_path):
    (result,) = gate(tmp_path, None, partitioned(tmp_path), raters=["x", "y z"])
    assert_half(result)
    assert result.account.inputs[0].name == "labels/rater=x/part-0.parquet"
    assert covers(["labels"], tmp_path, tmp_path / "labels/rater=gone/part-0.parquet")


@pytest.mark.parametrize("name", ["_delta_log/0.json", "_temporary/0", "rater=x/more.csv"])
def test_a_folder_that_is_not_plain_parquet_is_refused(tmp_path, name):
    dataset = partitioned(tmp_path)
    (path := tmp_path / "labels" / name).parent.mkdir(exist_ok=True)
    path.write_text("")
    (result,) = gate(tmp_path, None, dataset)
    assert result.status == "error"
    assert name.partition("/")[0] in said(result)


UUIDS = [uuid.UUID(int=number) for number in (9, 10, 32, 2**127)]
RAW = [each.bytes for each in UUIDS]
AS_TEXT = pa.array(map(str, UUIDS))
NUMBERS = [0, 10, 100, 10**20]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (pa.array(map(Decimal, NUMBERS), pa.decimal128(38, 9)), pa.array(map(str, NUMBERS))),
        (pa.array(RAW, pa.binary(16)).cast(pa.uuid()), AS_TEXT),
        (pa.array(RAW, pa.binary(16)), AS_TEXT),
        (pa.array(RAW), AS_TEXT),
        (pa.array([b"a", "é".encode(), b"\xff", b"\0\t"]), pa.array(["a", "é", "ff", "0009"])),
    ],
    ids=["decimal", "uuid", "fixed", "binary", "text"],
)
def test_parquet_ids_match_their_text(tmp_path, one, other):
    dataset = partitioned(tmp_path, lambda rater: one if rater == "x" else other)
    assert_half(*gate(tmp_path, None, dataset))


LABELS = st.lists(
    st.sampled_from(["a", "don't", 'say "no"', "yes, partly", "a b", "\\", "é", "{x}", "[", "1"]),
    min_size=1,
    max_size=40,
)


@given(LABELS, st.sampled_from([str, repr]), st.sampled_from([None, object]))
def test_lists_as_numpy_prints_them(labels, printed, dtype):
    assert split_lists([printed(np.array(labels, dtype))], (), str) == [labels]


@pytest.mark.parametrize(
    ("cell", "members"),
    [
        ('{"yes, partly",no}', ["yes, partly", "no"]),
        ("{don't,won't,NULL}", ["don't", "won't", ""]),
        (r'{"say \"no\"",a,"NULL"}', ['say "no"', "a", "NULL"]),
        ('{{a,"b c"},{d,e}}', ["a > b c", "d > e"]),
        ("{'a','b, c'}", ["a", "b, c"]),
        ("[['a' 'b']\n ['c' 'd']]", ["a > b", "c > d"]),
        ("[ 1 -2 nan]", ["1", "-2", ""]),
        ("['a' None]", ["a", ""]),
        ("[don't, won't]", ["don't", "won't"]),
    ],
)
def test_printed_lists(cell, members):
    assert split_lists([cell], (), str) == [members]


def test_an_array_that_numpy_cut_short_is_refused(tmp_path):
    stream = io.StringIO()
    csv.writer(stream).writerows([("item", "rating"), (1, np.array(["a b"] * 2000))])
    (result,) = gate(tmp_path, stream.getvalue(), {"layout": "lists"}, statistic="fleiss_kappa")
    assert "NumPy left members out" in said(result)
