"""Every statistic, interval, layout, format, slice and report, and awkward shapes."""

import gzip
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

import reliability_checks
from benchmarks.speed.data import Shape
from benchmarks.speed.timing import timed_gate

SIZES = (10**3, 10**6, 10**7)
Keys = dict[str, Any]


@dataclass(frozen=True)
class Case:
    name: str
    shape: Keys
    check: Keys
    form: str = "csv"
    report: str | None = None
    checks: int = 1
    largest: int = SIZES[-1]
    dataset: Keys = field(default_factory=dict)


def _wide(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.pivot(index="item", columns="rater", values="rating")


def _cross_table(frame: pd.DataFrame) -> pd.DataFrame:
    return _wide(frame).value_counts().unstack(fill_value=0)


def _lists(frame: pd.DataFrame) -> pd.DataFrame:
    lists = map("|".join, frame.rating.to_numpy().reshape(-1, 5))
    return pd.DataFrame({"rating": list(lists)}, frame["item"][::5])


def _many_files(frame: pd.DataFrame, path: Path) -> None:
    path.mkdir()
    step = len(frame) // 1000
    for at in range(1000):
        frame[at * step : (at + 1) * step].to_csv(path / f"{at}.csv", index=False)


def _sqlite(frame: pd.DataFrame, path: Path) -> None:
    with closing(sqlite3.connect(path)) as database:
        frame.to_sql("ratings", database, index=False)


def _spss(frame: pd.DataFrame, path: Path) -> None:
    import pyreadstat

    pyreadstat.write_sav(frame, path)


_WRITERS: dict[str, Callable[[pd.DataFrame, Path], Any]] = {
    "wide.csv": lambda frame, path: _wide(frame).to_csv(path),
    "counts.csv": lambda frame, path: (
        frame.value_counts(["item", "rating"]).unstack(fill_value=0).to_csv(path)
    ),
    "table.csv": lambda frame, path: _cross_table(frame).to_csv(path),
    "lists.csv": lambda frame, path: _lists(frame).to_csv(path),
    "csv.gz": lambda frame, path: path.write_bytes(
        gzip.compress(frame.to_csv(index=False).encode(), 1)
    ),
    "european.csv": lambda frame, path: frame.to_csv(
        path, sep=";", decimal=",", index=False, encoding="utf-16"
    ),
    "parquet": lambda frame, path: frame.to_parquet(path),
    "jsonl": lambda frame, path: frame.to_json(path, orient="records", lines=True),
    "xlsx": lambda frame, path: frame.to_excel(path, index=False),
    "sav": _spss,
    "sqlite": _sqlite,
    "files": _many_files,
}

_SCORES: Keys = {}
_TWO: Keys = {"per_item": 2, "raters": 2}
_PANEL: Keys = {"labels": 5}
_CROWD: Keys = {"labels": 5, "raters": 2000}
_ICC, _ALPHA = {"statistic": "icc"}, {"statistic": "krippendorff_alpha"}
_KAPPA, _FLEISS = {"statistic": "cohen_kappa"}, {"statistic": "fleiss_kappa"}
_FAILING = _ALPHA | {"min": 0.9}

CASES = [
    *(
        Case(name, _SCORES, {"statistic": name})
        for name in ("icc", "mixed_icc", "cronbach_alpha", "kendall_w")
    ),
    *(Case(name, _TWO, {"statistic": name}) for name in ("pearson_r", "lin_ccc")),
    *(Case(name, _TWO | _PANEL, {"statistic": name}) for name in ("cohen_kappa", "scott_pi")),
    *(
        Case(name, _CROWD, {"statistic": name})
        for name in (
            "fleiss_kappa",
            "conger_kappa",
            "gwet_ac",
            "brennan_prediger",
            "percent_agreement",
            "krippendorff_alpha",
        )
    ),
    Case("light_kappa", _PANEL, {"statistic": "light_kappa"}),
    *(
        Case(f"{level} alpha", _SCORES, _ALPHA | {"level": level})
        for level in ("ordinal", "interval")
    ),
    Case("icc by REML, 200 raters", {"raters": 200}, _ICC),
    Case("icc, calibrated", _SCORES, _ICC | {"interval": "calibrated"}),
    Case("icc, bootstrap", _SCORES, _ICC | {"interval": "bootstrap"}, largest=10**6),
    Case("kappa, bootstrap", _TWO | _PANEL, _KAPPA | {"interval": "bootstrap"}),
    Case("layout wide", _SCORES, _ICC, "wide.csv", dataset={"layout": "wide"}),
    *(
        Case(f"layout {name}", _PANEL, _FLEISS, f"{name}.csv", dataset={"layout": name})
        for name in ("counts", "lists")
    ),
    Case("layout table", _TWO | _PANEL, _KAPPA, "table.csv", dataset={"layout": "table"}),
    *(
        Case(f"format {form}", _SCORES, _ICC, form)
        for form in ("csv.gz", "european.csv", "parquet", "jsonl", "sqlite")
    ),
    Case("format sav", _SCORES, _ICC, "sav", largest=10**6),
    Case("format xlsx", _SCORES, _ICC, "xlsx", largest=10**5),
    Case("10,000 groups", _PANEL | {"groups": 10_000}, _ALPHA | {"by": "batch"}),
    Case("per rater", _CROWD, _KAPPA | {"per": "rater"}),
    Case("per pair", _PANEL, _KAPPA | {"per": "pair"}),
    Case("per category", _CROWD, _FLEISS | {"per": "category"}),
    Case(
        "10,000 groups, per category",
        _CROWD | {"groups": 10_000},
        _FLEISS | {"by": "batch", "per": "category"},
        largest=10**6,
    ),
    Case(
        "10 groups, per rater",
        _CROWD | {"groups": 10},
        _KAPPA | {"by": "batch", "per": "rater"},
        largest=10**6,
    ),
    Case("10,000 groups, icc", {"groups": 10_000}, _ICC | {"by": "batch"}, largest=10**6),
    Case(
        "100 groups of a busy crowd, icc",
        {"raters": 10_000, "busy": True, "groups": 100},
        _ICC | {"by": "batch"},
        largest=10**6,
    ),
    Case("a busy crowd, icc", {"raters": 10_000, "busy": True}, _ICC),
    Case("accuracy", _PANEL, {"statistic": "accuracy", "reference": "r0000"}),
    Case("f1 of a label", _CROWD, {"statistic": "f1", "label": "news"}),
    Case("sem", _SCORES, {"statistic": "sem", "max": 1}),
    Case("limits_of_agreement", _TWO, {"statistic": "limits_of_agreement", "max": 3}),
    Case("cluster", _CROWD | {"groups": 10_000}, _ALPHA, dataset={"cluster": "batch"}),
    Case(
        "versus peers",
        _PANEL,
        _KAPPA | {"reference": "consensus", "candidates": ["r0000"], "versus": "peers", "min": 0},
    ),
    Case("against consensus", _CROWD, _KAPPA | {"reference": "consensus"}),
    Case("diagnosis", _CROWD, _FAILING),
    *(
        Case(f"report {kind}", _CROWD, _FAILING, report=kind)
        for kind in ("html", "csv", "xml", "md")
    ),
    Case("shuffled rows", _CROWD | {"shuffled": True}, _ALPHA),
    Case("36-character ids", _CROWD | {"long_ids": True}, _ALPHA),
    Case("all scores distinct", {"decimals": 9}, _ICC),
    Case("200 unused columns", _CROWD | {"unused_columns": 200}, _ALPHA, largest=10**6),
    Case("500-character texts", _CROWD | {"text_length": 500}, _ALPHA, largest=10**6),
    Case("5,000 labels", _CROWD | {"labels": 5000}, _ALPHA),
    Case("50,000 raters, alpha", _CROWD | {"raters": 50_000}, _ALPHA),
    Case("50,000 raters, icc", {"raters": 50_000}, _ICC),
    Case("10,000 ratings an item", _PANEL | {"per_item": 10_000, "raters": 10_000}, _ALPHA),
    Case("1,000 files", _CROWD, _ALPHA, "files"),
    Case("50 checks", _CROWD, _ALPHA, checks=50),
]


def rows(only: str, sizes: list[int]) -> Iterator[list[str]]:
    yield ["Case", *(f"{size:,} ratings: command, memory, `measure`" for size in sizes)]
    for case in CASES:
        if only.lower() in case.name.lower():
            yield [case.name, *(_cell(case, size) for size in sizes)]


def _cell(case: Case, size: int) -> str:
    ratings = min(size, case.largest)
    shape = Shape(ratings // case.shape.get("per_item", 5), **case.shape)
    if (
        not shape.items
        or size > 10 * case.largest
        or (size > case.largest and case.largest in SIZES)
    ):
        return ""
    try:
        timing = timed_gate(_dataset(case, shape), [case.check] * case.checks, case.report)
    except RuntimeError as refusal:
        return f"refused: {refusal}"
    cell = f"{timing.seconds:.2f} s, {timing.megabytes:,.0f} MB"
    is_one_estimate = not {"by", "per", "min", "max"} & case.check.keys() and case.checks == 1
    if case.form == "csv" and is_one_estimate and not case.dataset:
        frame = pd.read_csv(shape.csv(), engine="c" if shape.text_length else "pyarrow")
        cell += f", {_measuring(frame, case.check):.3f} s"
    return cell if ratings == size else f"{cell} ({ratings:,} ratings)"


def _measuring(frame: pd.DataFrame, check: Keys) -> float:
    """The faster of two calls, since the first one imports."""
    seconds = []
    for _ in range(2):
        start = time.perf_counter()
        try:
            reliability_checks.measure(frame, **check)
        except reliability_checks.UndefinedStatistic:
            return float("nan")
        seconds.append(time.perf_counter() - start)
    return min(seconds)


def _dataset(case: Case, shape: Shape) -> Keys:
    path = shape.csv()
    if case.form != "csv":
        path = path.with_suffix(f".{case.form}")
        if not path.exists():
            _WRITERS[case.form](pd.read_csv(shape.csv(), engine="pyarrow"), path)
    if case.form == "sqlite":
        return {"sql": {"url": f"sqlite:///{path}", "query": "SELECT * FROM ratings"}}
    return {"path": path / "*.csv" if path.is_dir() else path} | case.dataset
