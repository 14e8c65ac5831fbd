"""Sources that have no peer script, and small files that stand for a great deal."""

import gzip
import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.speed.data import FOLDER, Shape
from benchmarks.speed.timing import median, timed_gate

CROWD = Shape(1_000_000, 5, 2000, 5)
_ALPHA = {"statistic": "krippendorff_alpha"}
_TIME = "2025-03-01T10:15:30.123456Z"


def _label_studio(path: Path) -> None:
    def annotation(number: int, row: dict[str, str]) -> dict[str, Any]:
        result = {"id": f"{number:010x}", "type": "choices", "origin": "manual"}
        result |= {"value": {"choices": [row["rating"]]}, "to_name": "text", "from_name": "topic"}
        return {
            "id": number,
            "completed_by": int(row["rater"][1:]),
            "result": [result],
            "was_cancelled": False,
            "ground_truth": False,
            "lead_time": number % 997 / 31,
            **dict.fromkeys(("created_at", "updated_at", "draft_created_at"), _TIME),
            **dict.fromkeys(("import_id", "parent_prediction", "parent_annotation")),
        }

    rows = enumerate(CROWD.table(items=80_000).to_pylist())
    tasks = [
        {"id": at, "annotations": [annotation(*each) for each in own], "data": {"text": item}}
        for at, (item, own) in enumerate(groupby(rows, lambda each: each[1]["item"]))
    ]
    path.write_text(json.dumps(tasks, separators=(",", ":")))


def _counts(path: Path) -> None:
    rng = np.random.default_rng(11)
    counts = rng.multinomial(3_000_000, rng.dirichlet([0.2] * 3, 30))
    lines = (f"i{at},{','.join(map(str, row))}\n" for at, row in enumerate(counts))
    path.write_text("item,news,sport,tech\n" + "".join(lines))


def _blank_lines(path: Path) -> None:
    path.write_bytes(gzip.compress(b"item,rater,rating\n" + b"\n" * 200_000_000))


def _far_cell(path: Path) -> None:
    import openpyxl

    book = openpyxl.Workbook()
    book.active.append(["item", "rater", "rating"])
    book.active["CQ1040000"] = "stray"
    book.save(path)


_STUDIO = {"format": "label_studio"}
_FILES: list[tuple[str, str, Callable[[Path], None], dict[str, str]]] = [
    ("Label Studio, 400,000 annotations", "studio.json", _label_studio, _STUDIO),
    ("Label Studio, `rating` named", "studio.json", _label_studio, _STUDIO | {"rating": "topic"}),
    ("Counts, 30 rows of 3 million", "counts.csv", _counts, {"layout": "counts"}),
    ("200 million blank lines, refused", "blank.csv.gz", _blank_lines, {}),
    ("One far cell, refused", "far.xlsx", _far_cell, {}),
]


def rows(only: str, repeats: int, postgres: str | None) -> Iterator[list[str]]:
    def row(name: str, dataset: dict[str, Any]) -> list[str]:
        runs = [timed_gate(dataset, [_ALPHA], refused="refused" in name) for _ in range(repeats)]
        timing = median(runs)
        return [name, f"{timing.seconds:.2f} s", f"{timing.megabytes:,.0f} MB"]

    yield ["Workload", "Time", "Memory"]
    FOLDER.mkdir(exist_ok=True)
    for name, file, write, keys in _FILES:
        if only.lower() in name.lower():
            if not (path := FOLDER / file).exists():
                write(path)
            yield row(name, {"path": path} | keys)
    if postgres and only.lower() in (name := "PostgreSQL, 5 x 10^6").lower():
        with _crowd_in(postgres) as table:
            yield row(name, {"sql": {"url": postgres, "query": f"SELECT * FROM {table}"}})


@contextmanager
def _crowd_in(url: str) -> Iterator[str]:
    import psycopg

    table = "simulated_ratings"
    with psycopg.connect(url, autocommit=True) as database:
        database.execute(f"CREATE UNLOGGED TABLE {table} (item text, rater text, rating text)")
        try:
            with database.cursor().copy(f"COPY {table} FROM STDIN (FORMAT csv, HEADER)") as copy:
                copy.write(CROWD.csv().read_bytes())
            database.execute(f"VACUUM {table}")
            yield table
        finally:
            database.execute(f"DROP TABLE {table}")
