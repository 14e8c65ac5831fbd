"""What a join, a rubric and a history add to a run's CPU time.

Run `python -m benchmarks.speed.contracts [RATINGS]`. The data is simulated.
"""

import json
import os
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

QUESTIONS = [f"q{number}" for number in range(12)]
_LABELS = pa.array(["safe", "unsafe", "unsure"])
_ALPHA = {"statistic": "krippendorff_alpha"}
_RUNS = 2


def write_contract(folder: Path, ratings: int, languages: int) -> None:
    """Three of 50 raters an item. One item in 100 has a known answer."""
    rng, items = np.random.default_rng(0), ratings // 3
    numbers = pc.utf8_lpad(pa.array(np.arange(items)).cast(pa.string()), 7, "0")
    ids, item = pc.binary_join_element_wise("item_", numbers, ""), np.arange(items).repeat(3)
    rater = (rng.integers(50, size=items)[item] + np.tile(np.arange(3), items)) % 50
    columns = {"item": ids.take(item), "rater": pa.array(rater)}
    truths = rng.integers(3, size=(len(QUESTIONS), items))
    for question, truth in zip(QUESTIONS, truths, strict=True):
        guess = rng.integers(3, size=len(item))
        columns[question] = _LABELS.take(np.where(rng.random(len(item)) < 0.93, truth[item], guess))
    rubric, is_known = pa.table(columns), rng.random(items) < 0.01
    one, language = rubric.select([0, 1, 2]), pa.array(rng.integers(languages, size=items))
    known = _LABELS.take(pa.array(truths[0], mask=~is_known))
    order = pa.table({"item": ids, "language": language})
    tables = {
        "rubric": rubric,
        "one": one,
        "whole": one.append_column("language", language.take(item)).append_column(
            "truth", known.take(item)
        ),
        "order": order,
        "shuffled": order.take(rng.permutation(items)),
        "gold": pa.table({"item": ids, "truth": known}).filter(is_known),
    }
    for name, table in tables.items():
        csv.write_csv(table, folder / f"{name}.csv", csv.WriteOptions(quoting_style="none"))


def cpu_seconds(folder: Path, dataset: dict[str, Any], check: dict[str, Any], *flags: str) -> float:
    """The lesser of two runs of the command."""
    config = {"datasets": {"d": dataset}, "checks": [{"name": "c", "min": 0.6} | check]}
    (folder / "reliability.yaml").write_text(json.dumps(config))
    command, times = [sys.executable, "-m", "reliability_checks", "run", *flags], []
    for _ in range(_RUNS):
        before = os.times()
        subprocess.run(command, cwd=folder, stdout=subprocess.DEVNULL, check=True)
        after = os.times()
        times.append(sum(after[2:4]) - sum(before[2:4]))
    return min(times)


def show(case: str, without: float, with_it: float) -> None:
    print(f"| {case} | {without:.2f} s | {with_it:.2f} s | {with_it / without:.2f} |", flush=True)


def joins_and_questions(folder: Path, ratings: int) -> None:
    write_contract(folder, ratings, languages=4)
    one, whole = ({"path": f"{name}.csv", "rating": "q0"} for name in ("one", "whole"))
    gold, audit, by = {"gold": "truth"}, {"statistic": "accuracy"}, _ALPHA | {"by": "language"}
    alone, by_language = cpu_seconds(folder, one, _ALPHA), cpu_seconds(folder, whole, by)
    joined = cpu_seconds(folder, one | gold | {"join": "gold.csv"}, audit)
    show("Gold for 1% of the items", cpu_seconds(folder, whole | gold, audit), joined)
    for name, order in (("order", "in order"), ("shuffled", "shuffled")):
        joined = cpu_seconds(folder, one | {"join": f"{name}.csv"}, by)
        show(f"Every item's language, {order}", by_language, joined)
        joined = cpu_seconds(folder, one | {"manifest": f"{name}.csv"}, _ALPHA)
        show(f"A manifest, {order}", alone, joined)
    rubric = {"path": "rubric.csv", "questions": QUESTIONS}
    show("12 questions, against a file of one", alone, cpu_seconds(folder, rubric, _ALPHA))


def history(folder: Path) -> None:
    write_contract(folder, 12_000, languages=40)
    dataset, check = {"path": "whole.csv", "rating": "q0"}, _ALPHA | {"by": "language"}
    cpu_seconds(folder, dataset, check, "--history", "first")
    record = json.loads(max((folder / "first").iterdir()).read_text())
    (folder / "year").mkdir()
    for night in range(365):
        record["created"] = (datetime(2020, 1, 1, tzinfo=UTC) + timedelta(night)).isoformat()
        (folder / "year" / f"{night}.json").write_text(json.dumps(record, indent=2))
    for case, flags in (("", ()), (", with the HTML report", ("--report", "page.html"))):
        without = cpu_seconds(folder, dataset, check, *flags)
        year = cpu_seconds(folder, dataset, check | {"max_drop": 0.1}, "--history", "year", *flags)
        show(f"A year of history with 40 slices{case}", without, year)


if __name__ == "__main__":
    print("| Case | Without | With | Ratio |\n| --- | --: | --: | --: |")
    with TemporaryDirectory() as scratch:
        history(Path(scratch))
        joins_and_questions(Path(scratch), int(float(sys.argv[1])) if sys.argv[1:] else 10**7)
