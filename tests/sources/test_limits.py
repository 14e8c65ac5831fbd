"""Small files that unpack to a great many rows."""

import gzip

import pyarrow as pa
import pyarrow.parquet
import pytest

from reliability_checks.errors import DataError
from reliability_checks.sources import delimited, table
from reliability_checks.sources.formats import open_file
from reliability_checks.sources.source import InputFile, Request
from tests.sources.reading import cells, saved

REQUEST = Request(required=("item", "rating"))


def read(file):
    return table.read_table([open_file(file, REQUEST)], table.keys_of, ())


def with_empty_rows(folder, kind, filled, empty):
    if kind == "parquet":
        column = [1] * filled + [None] * empty
        pyarrow.parquet.write_table(pa.table({"item": column, "rating": column}), folder / "r.pq")
        return InputFile("r.pq", folder / "r.pq")
    text = {
        "csv": "item,rating\n" + "1,1\n" * filled + "\n" * empty,
        "jsonl": '{"item": 1, "rating": 1}\n' * filled + "{}\n" * empty,
    }
    return saved(folder, f"r.{kind}.gz", gzip.compress(text[kind].encode()))


@pytest.mark.parametrize("kind", ["csv", "jsonl", "parquet"])
@pytest.mark.parametrize(("limit", "value"), [("MAX_EMPTY_ROWS", 500), ("MAX_EMPTY_CELLS", 1000)])
def test_empty_rows_are_refused_only_far_beyond_the_others(
    tmp_path, monkeypatch, kind, limit, value
):
    monkeypatch.setattr(table, limit, value)
    assert read(with_empty_rows(tmp_path, kind, 2, 500)).size == 502
    assert read(with_empty_rows(tmp_path, kind, 100, 1000)).size == 1100
    with pytest.raises(DataError, match="nearly all empty rows: they pass the limit of 500"):
        read(with_empty_rows(tmp_path, kind, 2, 1000))


def test_blank_lines_are_refused_before_the_rest_is_unpacked(tmp_path):
    content = gzip.compress(b"item,rating\n1,1\n" + b"\n" * 20_000_000, 1)
    with pytest.raises(DataError, match="nearly all empty rows"):
        read(saved(tmp_path, "r.csv.gz", content[:-9]))


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_cutting_up_a_block_changes_no_row(tmp_path, monkeypatch, end):
    lines = ["item,rating", *(f'{n},"é\n{n}"{end}{end}{n},x' for n in range(30)), ""]
    file = saved(tmp_path, "r.csv", end.join(lines))
    whole = cells(open_file(file, REQUEST))
    for most in (2, 6, 14):
        monkeypatch.setattr(delimited, "_BLOCK_CELLS", most)
        assert cells(open_file(file, REQUEST)) == whole


def test_parquet_with_too_many_rows_is_refused_unread(tmp_path, monkeypatch):
    monkeypatch.setattr(table, "MAX_RATINGS", 10)
    with pytest.raises(DataError, match="past 10 rows"):
        open_file(with_empty_rows(tmp_path, "parquet", 11, 0), REQUEST)
