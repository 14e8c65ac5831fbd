"""Simulated ratings, and the comparison of a lazy frame's results with the local ones."""

import importlib
import json
import os

import numpy as np
import pyarrow as pa
import pytest

from reliability_checks import run
from reliability_checks.reports.json_report import render

COMPARED = ("name", "status", "reason", "estimate", "interval", "se", "variance", "peers")


def missing(what):
    if os.environ.get("RELIABILITY_CHECKS_FULL_TESTS"):
        pytest.fail(f"{what} is needed for the full tests")
    pytest.skip(f"{what} is not installed")


def required(package):
    try:
        return importlib.import_module(package)
    except ImportError:
        return missing(package)


def lazy(engine, table):
    if engine == "polars":
        return required("polars").from_arrow(table).lazy()
    if engine == "duckdb":
        return required("duckdb").from_arrow(table)
    return required("ibis").memtable(table)


def simulated(items, *, pool=3, labels=3, seed=0):
    """Each item is scored by three raters from the pool."""
    rng = np.random.default_rng(seed)
    truth = rng.integers(labels, size=items).repeat(3)
    rating = np.where(rng.random(3 * items) < 0.7, truth, rng.integers(labels, size=3 * items))
    rater = (rng.integers(pool, size=items).repeat(3) + np.tile([0, 1, 2], items)) % pool
    return pa.table(
        {
            "item": [f"i{number}" for number in np.arange(items).repeat(3)],
            "rater": [f"w{number}" for number in rater],
            "rating": rating + 1,
            "truth": truth + 1,
            "language": np.array(["de", "en"])[np.arange(items).repeat(3) % 2],
        }
    )


def with_rows(table, *rows):
    """The table as text, with these rows after it."""
    text = pa.schema([(name, pa.string()) for name in table.column_names])
    more = [dict(zip(table.column_names, row, strict=False)) for row in rows]
    return pa.concat_tables([table.cast(text), pa.Table.from_pylist(more, text)])


DIRT = (
    (" i1 ", "W9", "2"),
    ("i2\xa0", "w9 ", "1.0"),
    ("i3", "w9", "NA"),
    ("i4", "w9", "77"),
    ("i5", None, "1"),
    ("i6", " ", "1"),
    (None, "w1", "2"),
    ("", "w2", "2"),
    ("twice", "w0", "3"),
    ("twice", "W0", "3.0"),
    ("twice", "w1", "3"),
    ("unrated", "w1", None),
    (None,),
    (None,),
    ("item", "rater", "rating", "truth", "language"),
)


def results(frame, dataset, checks):
    checks = [{"name": f"check{at}", "min": 0.5, **check} for at, check in enumerate(checks)]
    return run({"datasets": {"data": dataset}, "checks": checks}, {"data": frame})


def fetched(result):
    return result.checks[0].account.inputs[0]


def assert_same(frame, table, dataset, checks):
    """Returns the lazy frame's result."""
    theirs, ours = results(frame, dataset, checks), results(table, dataset, checks)
    assert not ours.errors
    for each in (*theirs.checks, *ours.checks):
        assert "Internal error" not in " ".join(each.messages)
    nameless = any("without their raters" in m for each in theirs.checks for m in each.messages)
    found, expected = _figures(theirs, nameless), _figures(ours, nameless)
    differing = {
        key: (found.get(key), expected.get(key))
        for key in found | expected
        if not _agree(found.get(key), expected.get(key))
    }
    assert not differing, f"{differing} {theirs.remarks()[:1]}"
    return theirs


def _agree(found, expected):
    is_number = isinstance(expected, float)
    return found == (pytest.approx(expected, rel=1e-6, abs=1e-7) if is_number else expected)


def _figures(result, nameless):
    figures = {}
    for check in json.loads(render(result))["checks"]:
        kept = {key: check[key] for key in (*COMPARED, "counts", "account")}
        kept["judges"] = check["judges"] and check["judges"]["needed"]
        kept["to_redo"] = check["diagnosis"] and check["diagnosis"]["items"]["to_redo"]
        if kept["account"]:
            del kept["account"]["inputs"]
        if nameless and kept["counts"]:
            del kept["counts"]["raters"]
        # Which of a name's spellings is shown depends on the order of the rows.
        title = f"{check['name']} {check['slice']}".lower().replace(".0", "")
        figures |= dict(_flat(title, kept))
    return figures


def _flat(path, value):
    if isinstance(value, dict):
        for key, member in value.items():
            yield from _flat(f"{path} {key}", member)
    else:
        yield path, value
