"""Simulated files for each way of describing a study, with a check that they pass."""

import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from benchmarks.speed.data import Shape

Keys = dict[str, Any]
_ALPHA, _F1 = {"statistic": "krippendorff_alpha"}, {"statistic": "f1"}
_WORD, _SPANS = "lorem ", 5
_TEXT = _WORD * 4 * _SPANS


class Feature(NamedTuple):
    write: Callable[[Path, int], None]
    """Puts about so many ratings, or regions, in the folder."""
    dataset: Keys
    check: Keys
    largest: int = 10**7


def _frame(ratings: int, **shape: Any) -> pd.DataFrame:
    return Shape(ratings // shape.get("per_item", 5), **shape).table().to_pandas()


def _save(frame: pd.DataFrame, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    pyarrow.csv.write_csv(pa.Table.from_pandas(frame, preserve_index=False), path)


def _long(change: Callable[[pd.DataFrame], pd.DataFrame] = lambda frame: frame, **shape: Any):
    return lambda folder, ratings: _save(change(_frame(ratings, **shape)), folder / "r.csv")


def _by_heading(frame: pd.DataFrame) -> pd.DataFrame:
    wide = frame.pivot(index="item", columns="rater", values="rating")
    return wide.add_prefix("tone_").reset_index()


def _by_folder(folder: Path, ratings: int) -> None:
    for rater, own in _frame(ratings, labels=5).groupby("rater"):
        _save(own.drop(columns="rater"), folder / rater / "r.csv")


def _with_manifest(folder: Path, ratings: int) -> None:
    _save(frame := _frame(ratings, labels=5, raters=50), folder / "r.csv")
    items = frame[::5].sample(frac=1, random_state=0)
    _save(items[["item", "rating"]].rename(columns={"rating": "truth"}), folder / "order.csv")


def _with_blanks(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.assign(rating=frame.rating.mask(np.arange(len(frame)) % 97 == 0))


def _as_replicates(frame: pd.DataFrame) -> pd.DataFrame:
    place = np.arange(len(frame)) % 6
    return frame.assign(rater=place // 2, trial=place % 2)


def _marked(regions: int) -> pd.DataFrame:
    """Three raters' regions, of which a tenth are missed and a tenth are longer."""
    rng, items = np.random.default_rng(4), max(regions // (3 * _SPANS), 1)
    item, rater, place = np.indices((items, 3, _SPANS)).reshape(3, -1)
    words = 1 + (rng.random(len(item)) < 0.1)
    label = np.array(["PER", "ORG", "LOC"])[rng.integers(3, size=(items, _SPANS))[item, place]]
    start = 4 * len(_WORD) * place
    columns = {"item": item, "rater": rater, "rating": label, "start": start}
    frame = pd.DataFrame(columns | {"end": start + words * len(_WORD) - 1})
    return frame[rng.random(len(frame)) > 0.1]


def _segments(folder: Path, regions: int) -> None:
    frame = _marked(regions)
    jitter = np.random.default_rng(5).random((len(frame), 2)).round(3)
    frame[["start", "end"]] += jitter
    _save(frame, folder / "r.csv")


def _polygons(folder: Path, regions: int) -> None:
    frame = _marked(regions)
    peak = np.random.default_rng(5).uniform(8, 10, len(frame)).round(2)
    corners = zip(frame.pop("start"), frame.pop("end"), peak, strict=True)
    points = [f"[[{a}, 0], [{b}, 0], [{b}, 5], [{a}, {top}]]" for a, b, top in corners]
    _save(frame.assign(points=points), folder / "r.csv")


def _each_rating(regions: int) -> Iterator[tuple[int, int, list[tuple[int, int, str]]]]:
    found: dict[tuple[int, int], list[tuple[int, int, str]]] = {}
    for item, rater, label, start, end in _marked(regions).itertuples(index=False):
        found.setdefault((item, rater), []).append((start, end, label))
    for item in range(max(found)[0] + 1):
        yield from ((item, rater, found.get((item, rater), [])) for rater in range(3))


def _prodigy(folder: Path, regions: int) -> None:
    with (folder / "r.jsonl").open("w") as stream:
        for item, rater, spans in _each_rating(regions):
            record = {
                "text": _TEXT,
                "_input_hash": item,
                "_view_id": "ner_manual",
                "answer": "accept",
            }
            marked = [dict(zip(("start", "end", "label"), each, strict=True)) for each in spans]
            print(json.dumps(record | {"_annotator_id": f"r{rater}", "spans": marked}), file=stream)


def _label_studio(folder: Path, regions: int) -> None:
    tasks: dict[int, Keys] = {}
    for item, rater, spans in _each_rating(regions):
        values = ({"start": a, "end": b, "text": _TEXT[a:b], "labels": [c]} for a, b, c in spans)
        control = {"from_name": "entity", "to_name": "text", "type": "labels"}
        results = [{"id": str(at), "value": each} | control for at, each in enumerate(values)]
        task = tasks.setdefault(item, {"id": item, "data": {"text": _TEXT}, "annotations": []})
        task["annotations"].append({"completed_by": rater, "result": results})
    (folder / "r.json").write_text(json.dumps([*tasks.values()]))


def _brat(folder: Path, regions: int) -> None:
    for item, rater, spans in _each_rating(regions):
        (own := folder / f"r{rater}").mkdir(exist_ok=True)
        lines = (f"T{at}\t{c} {a} {b}\t{_TEXT[a:b]}\n" for at, (a, b, c) in enumerate(spans, 1))
        (own / f"{item}.ann").write_text("".join(lines))
        (own / f"{item}.txt").write_text(_TEXT)


def _conll(folder: Path, regions: int) -> None:
    sentences: list[list[str]] = [[], [], []]
    for _, rater, spans in _each_rating(regions):
        tags = ["O"] * _TEXT.count(" ")
        for start, end, label in spans:
            first, stop = start // len(_WORD), (end + 1) // len(_WORD)
            tags[first:stop] = [f"B-{label}", f"I-{label}"][: stop - first]
        sentences[rater].append("".join(f"{_WORD}{tag}\n" for tag in tags))
    for rater, own in enumerate(sentences):
        (folder / f"r{rater}.conll").write_text("\n".join(own))


def _spans(form: str, path: str) -> Keys:
    return {"path": path, "format": form, "regions": "spans"}


_LABELS = _long(labels=5)
_PEERS = {"reference": "consensus", "candidates": ["r0000"], "versus": "peers", "min": -0.5}
FEATURES = {
    "`headings`": Feature(_long(_by_heading, labels=5), {"headings": "tone_{rater}"}, _ALPHA),
    "`extract`": Feature(
        _long(lambda frame: frame.rename(columns={"item": "image"}), labels=5),
        {"extract": {"image": "item_{item}"}},
        _ALPHA,
    ),
    "A folder for each rater": Feature(_by_folder, {"path": "{rater}/r.csv"}, _ALPHA),
    "`duplicates: union`": Feature(
        _long(_as_replicates, labels=5, per_item=6, raters=6),
        {"duplicates": "union", "multi_label": True},
        _ALPHA | {"level": "masi"},
    ),
    "`questions`, two": Feature(
        _long(lambda frame: frame.assign(other=frame.rating), labels=5),
        {"questions": ["rating", "other"]},
        _ALPHA,
    ),
    "`manifest` with gold": Feature(
        _with_manifest, {"manifest": "order.csv", "gold": "truth"}, {"statistic": "accuracy"}
    ),
    "A pass tested for blanks": Feature(_long(_with_blanks, labels=5), {}, _ALPHA),
    "`recall` of a label": Feature(
        _LABELS, {}, {"statistic": "recall", "label": "news", "reference": "r0000"}
    ),
    "`versus: peers`": Feature(_LABELS, {}, {"statistic": "cohen_kappa"} | _PEERS),
    "`upper_bound` by 40 groups": Feature(
        _long(labels=5, groups=40),
        {},
        _ALPHA | {"by": "batch", "gate_on": "upper_bound", "min_items": 2},
    ),
    "`cluster`": Feature(_long(groups=50), {"cluster": "batch"}, {"statistic": "icc"}),
    "`replicate`": Feature(
        _long(_as_replicates, per_item=6, raters=6), {"replicate": "trial"}, {"statistic": "icc"}
    ),
    "`sem` of logs": Feature(
        _long(lambda frame: frame.assign(rating=frame.rating + 10)),
        {},
        {"statistic": "sem", "transform": "log", "max": 1},
    ),
    "`limits_of_agreement`": Feature(
        _long(per_item=2, raters=2), {}, {"statistic": "limits_of_agreement", "max": 9}
    ),
    "Segments, `dice`": Feature(_segments, {"regions": "segments"}, {"statistic": "dice"}),
    "Polygons": Feature(_polygons, {"regions": "polygons"}, _F1, 10**6),
    "Spans, Label Studio": Feature(_label_studio, _spans("label_studio", "r.json"), _F1, 10**6),
    "Spans, Prodigy": Feature(_prodigy, _spans("prodigy", "r.jsonl"), _F1, 10**6),
    "Spans, CoNLL": Feature(_conll, _spans("conll", "*.conll"), _F1, 10**6),
    "Spans, brat": Feature(_brat, _spans("brat", "r*/*.ann"), _F1, 10**5),
}
