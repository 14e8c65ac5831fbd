"""Lines that Arrow reads give the same table, places and errors as those that Python reads."""

import random

import pytest

from reliability_checks.errors import DataError
from reliability_checks.sources import decoding, json_arrow, json_records, json_stream
from reliability_checks.sources.json_records import open_json
from reliability_checks.sources.source import Request
from reliability_checks.sources.table import keys_of, read_table
from tests.sources.reading import saved

USUAL = ['"a"', "7", "2.5", "true", "null", '["a", "b"]', '{"b": 1}', '"2024-03-01"']
VALUES = [
    *USUAL,
    *("1.0", "-0.0", "1e3", "1e-7", "1e400", "12345678901.5", "0.1234567890123456789"),
    *("9007199254740993", "9223372036854775808", "-9223372036854775809", "1" * 30),
    *("NaN", "Infinity", "-Infinity", "Inf", "-NaN", "01", "'a'", '"\t"'),
    *(r'"\ud83d"', r'"\udc00"', r'"\ud83d\ude00 \u0000"', '" é "', '""'),
    *("[]", "[1, null]", '["a", null]', r'["\t"]', '[["a"]]', "[" * 5000),
    *("{}", '{"b": null}', '{"B": 2}', '{"c": 1}', '{"b": 1, "b": 2}', '{"b": {"c": 1}}'),
]
LINES = [
    *("", " ", "null", "{}", "[]", '{"item": 1', '{"item": 1} null', '{"item": 1} {"item": 2}'),
    *('{"item":\n1}', '{"item": 1, "item": 2}', '{"item": null, "item": 2}', '{"Item": 3}'),
    *('{"item": 1, "item": 1}', '{"item": 1, "ITEM": 2}', '{"x.b": 4}', r'{"\ud83d": 1}'),
    "<<<<<<< HEAD",
]


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(json_stream, "BLOCK_CHARS", 40)
    monkeypatch.setattr(decoding, "BLOCK_BYTES", 40)
    monkeypatch.setattr(json_stream, "_ARROW_BLOCKS", 3)


def outcome(file, required):
    try:
        table = read_table([open_json(file, Request(required=required))], keys_of, ())
    except DataError as error:
        return str(error)
    rows = range(table.size)
    columns = {key: [column.text(row) for row in rows] for key, column in table.columns.items()}
    return columns, [table.locate(row) for row in rows]


@pytest.mark.parametrize("usual", USUAL)
def test_arrow_changes_nothing(tmp_path, monkeypatch, usual):
    rng = random.Random(usual)
    plain = [f'{{"item": {n}, "x": {usual}}}' for n in range(12)]
    for odd in [*LINES, *(f'{{"item": 0, "x": {value}}}' for value in VALUES)]:
        file = saved(tmp_path, "r.jsonl", "\n".join([*plain[: rng.randint(2, 9)], odd, *plain]))
        required = rng.choice([("item",), ("item", "x"), ("item", "x.b")])
        with monkeypatch.context() as patch:
            patch.setattr(json_records._Fields, "for_arrow", lambda self: None)
            expected = outcome(file, required)
        assert outcome(file, required) == expected, odd[:50]


@pytest.mark.parametrize("usual", USUAL)
def test_plain_lines_do_go_to_arrow(tmp_path, monkeypatch, usual):
    parsed, parse = [], json_arrow.parse_lines
    monkeypatch.setattr(
        json_arrow, "parse_lines", lambda *a, **k: parsed.append(own := parse(*a, **k)) or own
    )
    file = saved(tmp_path, "r.jsonl", f'{{"item": 1, "x": {usual}}}\r\n' * 30)
    open_json(file, Request(required=("item",)))
    assert sum(lines for lines, _ in parsed) >= 25
