import gzip
import json
from contextlib import suppress

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from reliability_checks.errors import DataError
from reliability_checks.sources import decoding, json_records, json_stream
from reliability_checks.sources.cells import to_array
from reliability_checks.sources.json_records import open_json
from reliability_checks.sources.source import Request
from tests.sources.reading import cells, saved

LONG = Request(required=("item", "rater", "rating"))
RECORDS = [{"item": n // 2, "rater": "ab"[n % 2], "rating": f"é}}, {{{n}"} for n in range(40)]
TABLE = {key: [str(record[key]) for record in RECORDS] for key in LONG.required}


def lines(records):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


@pytest.fixture(params=[37, 300, json_stream.BLOCK_CHARS], autouse=True)
def block_size(request, monkeypatch):
    monkeypatch.setattr(json_stream, "BLOCK_CHARS", request.param)
    monkeypatch.setattr(decoding, "BLOCK_BYTES", 2 * request.param)


@pytest.fixture
def read(tmp_path):
    return lambda content, request=LONG: open_json(saved(tmp_path, "r.json", content), request)


SHAPES = {
    "lines": lines(RECORDS),
    "no last newline": lines(RECORDS).rstrip(),
    "blank lines": "\n" + lines(RECORDS).replace("\n", "\n\n \n"),
    "windows": "\ufeff" + lines(RECORDS).replace("\n", "\r\n"),
    "powershell": lines(RECORDS).replace("\n", "\r\n").encode("utf-16"),
    "gzip": gzip.compress(lines(RECORDS).encode()),
    "files joined": "\ufeff" + lines(RECORDS[:9]).rstrip() + "\ufeff" + lines(RECORDS[9:]),
    "array": json.dumps(RECORDS),
    "indented array": json.dumps(RECORDS, indent=2),
    "indented records": "\n".join(json.dumps(record, indent=2) for record in RECORDS),
    "arrays joined": json.dumps(RECORDS[:9]) + "[]\n" + json.dumps(RECORDS[9:]),
    "wrapped": json.dumps({"count": 40, "page": {"rows": RECORDS}, "users": [{"name": "a"}]}),
    "pages joined": lines([{"rows": RECORDS[:9]}, {"rows": RECORDS[9:]}]),
    "pandas default": pd.DataFrame(RECORDS).to_json(),
    "pandas table": pd.DataFrame(RECORDS).to_json(orient="table", index=False),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_every_shape_gives_the_same_table(read, shape):
    assert cells(read(SHAPES[shape])) == TABLE


@pytest.mark.parametrize("shape", ["array", "lines", "pandas default", "pandas table"])
def test_records_are_found_with_no_columns_named(read, shape):
    assert cells(read(SHAPES[shape], Request())) == TABLE


def test_columns_are_read_again_when_too_large_to_keep(read, monkeypatch):
    monkeypatch.setattr(json_records, "KEPT_BYTES", 50)
    assert cells(read(lines(RECORDS))) == TABLE


def test_nested_dotted_and_recased_keys_are_one_column(read):
    records = [{"a": None}, {"a": {"b": 1}}, {"a.b": 2}, {"A": {"B": 3}}, {"a": {}}]
    assert cells(read(lines(records))) == {"a.b": [None, "1", "2", "3", None]}


def test_two_spellings_of_a_field_may_not_disagree(read):
    with pytest.raises(DataError, match=r"line 2: 'rating', 'Rating' name the same field"):
        read('{"rating": 1}\n{"rating": 1, "Rating": 2}\n')


def test_mixed_types_and_long_ids_stay_exact(read):
    written = ["1", '"1"', "1.0", "true", "2.5", "NaN", "null", "9007199254740993", "1" * 25]
    written += ["-9223372036854775809", "12345678901234.0", r'"\ud83d"']
    expected = ["1", "1", "1", "true", "2.5", None, None, "9007199254740993", "1" * 25]
    expected += ["-9223372036854775809", "12345678901234", r"\ud83d"]
    assert cells(read("".join(f'{{"item": {value}}}\n' for value in written))) == {"item": expected}


def test_a_field_that_first_appears_late_is_found(read):
    source = read(lines([*RECORDS, {"gold": "x"}]), Request(optional=("gold",)))
    assert cells(source, "gold") == {"gold": [None] * 40 + ["x"]}


def test_arrays_of_records_that_hold_records_or_brackets(read):
    records = [{**r, "spans": [{"a": 1}, {"a": 2}], "text": "[" * (r["item"] % 3)} for r in RECORDS]
    assert cells(read(json.dumps(records)), *TABLE) == TABLE


def test_lists_stay_lists(read):
    source = read(json.dumps([{"rating": ["a", 1, None]}, {"rating": []}, {"rating": None}]))
    assert cells(source) == {"rating": [["a", "1", None], [], None]}


def test_a_list_among_plain_values_is_json_text_of_words():
    assert to_array([1, [1, 2.0]]).to_pylist() == ["1", '["1", "2"]']


def test_places_are_lines_or_records(read):
    assert read("\n" + lines(RECORDS).replace("\n", "\n\n")).place(30) == "line 62"
    assert read(json.dumps(RECORDS)).place(30) == "record 31"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (lines(RECORDS)[:-9], "line 40: not valid JSON"),
        (lines(RECORDS) + '{"item": 1,\n', "line 41: not valid JSON"),
        (lines(RECORDS) + "{'item': 1}\n" + lines(RECORDS), "line 41: not valid JSON"),
        (lines(RECORDS) + "null\n" + lines(RECORDS), "line 41: expected a record"),
        (lines(RECORDS) + '{"rating": 1, "rating": 2}\n', "line 41: .* 'rating' twice"),
        (json.dumps(RECORDS)[:-1], "before its closing"),
        (json.dumps(RECORDS, indent=1)[:-2], "line 201: .* before its closing"),
        (json.dumps({"rows": RECORDS})[:-1], "not valid JSON"),
        (json.dumps({"a": RECORDS, "b": RECORDS}), "several lists of records: 'a', 'b'"),
        (gzip.compress(lines(RECORDS).encode())[:-9], "cut short"),
        ("[[1, 2], [3, 4]]", "expected a record"),
        ("[]", "no records"),
        ('{"a":' * 70 + "1" + "}" * 70, "limit of 64 levels"),
        ('{"a":' + "[" * 100_000, "nested too deeply"),
        ('{"a":' + "1" * 5000 + "}", "thousands of digits"),
    ],
    ids=range(15),
)
def test_faults_are_named(read, content, message):
    with pytest.raises(DataError, match=message):
        read(content)


def test_only_a_single_object_has_a_size_limit(read, monkeypatch):
    monkeypatch.setattr(json_stream, "BLOCK_CHARS", 100)
    monkeypatch.setattr(decoding, "BLOCK_BYTES", 100)
    monkeypatch.setattr(json_stream, "MAX_VALUE_CHARS", 500)
    assert cells(read(json.dumps(RECORDS))) == TABLE
    with pytest.raises(DataError, match="limit of 500 characters"):
        read(json.dumps({"rows": RECORDS}))


@given(st.integers(1, len(json.dumps(RECORDS)) - 1))
def test_an_array_cut_anywhere_is_refused(tmp_path, length):
    with pytest.raises(DataError):
        open_json(saved(tmp_path, "r.json", json.dumps(RECORDS)[:length]), LONG)


@given(st.lists(st.sampled_from([*'{}[],:\n"1', '"item"', '{"item":', "NaN", '{"item":1}'])))
def test_any_text_gives_a_table_or_a_data_error(tmp_path, pieces):
    with suppress(DataError):
        table = cells(open_json(saved(tmp_path, "r.json", "".join(pieces)), LONG))
        assert len(set(map(len, table.values()))) <= 1
