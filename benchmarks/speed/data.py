"""Seeded, simulated ratings in the long layout."""

import sqlite3
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

FOLDER = Path(__file__).parent.parent / "data"
_CHUNK_ITEMS = 1_000_000
_WORDS = ["news", "sport", "tech", "art", "other"]


@dataclass(frozen=True)
class Shape:
    items: int
    per_item: int = 5
    raters: int = 5
    labels: int = 0
    """With none, ratings are scores with variances 1 (item), 0.25 (rater) and 0.49 (residual)."""
    decimals: int = 2
    uneven: bool = False
    """Each item has from 2 to `per_item` ratings."""
    covariates: bool = False
    groups: int = 0
    shuffled: bool = False
    long_ids: bool = False
    unused_columns: int = 0
    text_length: int = 0
    busy: bool = False
    """A rater's workload falls with their rank, so that a few rate much of the data."""

    def table(self, first: int = 0, items: int | None = None) -> pa.Table:
        items = items or self.items
        rng = np.random.default_rng([11, first])
        item = np.arange(items).repeat(self.per_item)
        rater = self._panels(rng, items).ravel()
        if self.uneven:
            sizes = rng.integers(2, self.per_item + 1, items)
            kept = (np.arange(self.per_item) < sizes[:, None]).ravel()
            item, rater = item[kept], rater[kept]
        columns = {
            "item": self._ids(rng, first, items).take(item),
            "rater": _numbered("r", np.arange(self.raters), 4).take(rater),
            **self._ratings(rng, items, item, rater),
        }
        if self.groups:
            columns["batch"] = (first + item) % self.groups
        columns |= {
            f"extra{n}": rng.integers(99, size=len(item)) for n in range(self.unused_columns)
        }
        if self.text_length:
            text = ('He said "no",\nthen left. ' * self.text_length)[: self.text_length]
            columns["text"] = pa.repeat(text, len(item))
        table = pa.table(columns)
        return table.take(rng.permutation(len(item))) if self.shuffled else table

    def csv(self) -> Path:
        """The file, which is made once."""
        path = FOLDER / ("-".join(str(int(value)) for value in vars(self).values()) + ".csv")
        if not path.exists():
            FOLDER.mkdir(exist_ok=True)
            step = self.items if self.shuffled else _CHUNK_ITEMS
            quoting = "needed" if self.text_length else "none"
            with path.with_suffix(".part").open("wb") as stream:
                for first in range(0, self.items, step):
                    table = self.table(first, min(step, self.items - first))
                    stream.write(b"" if first else f"{','.join(table.column_names)}\n".encode())
                    options = pyarrow.csv.WriteOptions(include_header=False, quoting_style=quoting)
                    pyarrow.csv.write_csv(table, stream, options)
            path.with_suffix(".part").rename(path)
        return path

    def saved_as(self, suffix: str) -> Path:
        """The same ratings as .csv, .jsonl or .sqlite, which holds them in the table `ratings`."""
        path = self.csv().with_suffix(suffix)
        if not path.exists():
            frame, part = pyarrow.csv.read_csv(self.csv()).to_pandas(), path.with_suffix(".part")
            if suffix == ".jsonl":
                frame.to_json(part, orient="records", lines=True)
            else:
                with closing(sqlite3.connect(part)) as database:
                    frame.to_sql("ratings", database, index=False, if_exists="replace")
            part.rename(path)
        return path

    def _panels(self, rng: np.random.Generator, items: int) -> np.ndarray:
        if self.per_item == self.raters:
            return np.tile(np.arange(self.raters), (items, 1))
        if self.busy:
            ranks = (self.raters - self.per_item) ** rng.random((items, self.per_item))
            return np.sort(ranks).astype(np.int64) + np.arange(self.per_item) - 1
        # Steps that add up to less than the pool never come back to a rater.
        steps = rng.integers(1, self.raters // self.per_item + 1, (items, self.per_item))
        return (rng.integers(self.raters, size=(items, 1)) + steps.cumsum(axis=1)) % self.raters

    def _ids(self, rng: np.random.Generator, first: int, items: int) -> pa.Array:
        if not self.long_ids:
            return _numbered("item_", np.arange(first, first + items), 8)
        return pa.array([rng.bytes(18).hex() for _ in range(items)])

    def _ratings(
        self, rng: np.random.Generator, items: int, item: np.ndarray, rater: np.ndarray
    ) -> dict[str, pa.Array | np.ndarray]:
        if self.labels:
            shares = 1 / np.arange(2, self.labels + 2)
            truth = rng.choice(self.labels, items, p=shares / shares.sum())[item]
            slip = rng.integers(self.labels, size=len(item))
            names = [*_WORDS, *(f"topic{n}" for n in range(self.labels))]
            label = np.where(rng.random(len(item)) < 0.15, slip, truth)
            return {"rating": pa.array(names).take(label)}
        score = 5 + rng.normal(size=items)[item] + rng.normal(0, 0.7, len(item))
        if not self.covariates:
            leniency = np.random.default_rng(12).normal(0, 0.5, self.raters)
            return {"rating": (score + leniency[rater]).round(self.decimals)}
        x1, x2 = rng.normal(size=len(item)).round(3), rng.normal(size=items).round(3)[item]
        return {"x1": x1, "x2": x2, "rating": (score + 0.5 * x1 - 0.3 * x2).round(self.decimals)}


def _numbered(prefix: str, numbers: np.ndarray, digits: int) -> pa.Array:
    padded = pc.utf8_lpad(pa.array(numbers).cast(pa.string()), digits, "0")
    return pc.binary_join_element_wise(prefix, padded, "")
