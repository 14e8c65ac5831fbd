"""Seeded, simulated regions: a folder with a doccano or COCO file for each of three raters."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import orjson

from benchmarks.speed.data import FOLDER

_LABELS = 5
_WORD = "lorem "


@dataclass(frozen=True)
class Marked:
    """A rater misses a tenth of the true regions, relabels some, and moves their edges."""

    items: int
    per_item: int

    def saved_as(self, suffix: str) -> Path:
        """The pattern of the files, which are made once: spans as `.jsonl`, boxes as `.json`."""
        folder = FOLDER / f"regions-{self.items}-{self.per_item}-{suffix[1:]}"
        if not folder.exists():
            (unfinished := folder.with_suffix(".part")).mkdir(parents=True, exist_ok=True)
            for rater in range(3):
                write = self._spans if suffix == ".jsonl" else self._boxes
                (unfinished / f"rater{rater}{suffix}").write_bytes(write(rater))
            unfinished.rename(folder)
        return folder / f"*{suffix}"

    def _labels(self, rng: np.random.Generator) -> np.ndarray:
        """A row for each item, with -1 for a region that is missed."""
        shape = self.items, self.per_item
        truth, luck = np.random.default_rng(0).integers(_LABELS, size=shape), rng.random(shape)
        return np.select([luck < 0.1, luck < 0.15], [-1, (truth + 1) % _LABELS], truth)

    def _spans(self, rater: int) -> bytes:
        rng, size = np.random.default_rng([1, rater]), len(_WORD)
        labels = self._labels(rng)
        lengths = size * (1 + (rng.random(labels.shape) < 0.1)) - 1
        text, lines = _WORD * 6 * self.per_item, []
        for item, row in enumerate(np.dstack([lengths, labels]).tolist()):
            spans = [
                [6 * size * at, 6 * size * at + length, f"L{label}"]
                for at, (length, label) in enumerate(row)
                if label >= 0
            ]
            lines.append(orjson.dumps({"id": item, "text": text, "label": spans}))
        return b"\n".join(lines)

    def _boxes(self, rater: int) -> bytes:
        rng, frame = np.random.default_rng([1, rater]), 400 * self.per_item**0.5
        labels = self._labels(rng)
        truth = np.random.default_rng(2).uniform(
            [0, 0, 30, 30], [frame, frame, 250, 250], (*labels.shape, 4)
        )
        boxes = truth + rng.normal(0, 0.07, truth.shape) * np.tile(truth[..., 2:], 2)
        kept = labels >= 0
        columns = np.nonzero(kept)[0], labels[kept], boxes[kept].round(2)
        rows = enumerate(zip(*(each.tolist() for each in columns), strict=True))
        document = {
            "images": [{"id": item, "file_name": f"{item}.jpg"} for item in range(self.items)],
            "categories": [{"id": label, "name": f"L{label}"} for label in range(_LABELS)],
            "annotations": [
                {"id": at, "image_id": item, "category_id": label, "bbox": box}
                for at, (item, label, box) in rows
            ],
        }
        return orjson.dumps(document)
