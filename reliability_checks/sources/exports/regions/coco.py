"""A COCO file of one rater: the images that they saw, and what they drew on each."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reliability_checks.arrays import blanks, from_numpy, text_scalar, to_numpy
from reliability_checks.codes import Floats, Ints, Mask, stable_order
from reliability_checks.config.geometry import FRAME
from reliability_checks.errors import DataError, quoted
from reliability_checks.frozen import Frozen, replace
from reliability_checks.sources.batches import as_text
from reliability_checks.sources.cells import to_array
from reliability_checks.sources.exports.regions import LABEL, Survey
from reliability_checks.sources.exports.regions.rows import (
    ROLES,
    as_one_submission,
    end_to_end,
    json_text,
    row_per_region,
)
from reliability_checks.sources.json_arrow import parse_members
from reliability_checks.sources.json_records import records_source
from reliability_checks.sources.json_shapes import Record, values_at
from reliability_checks.sources.json_stream import RecordBlock, read_lists
from reliability_checks.sources.source import InputFile, Request, Source

Columns = dict[str, pa.Array]

_LISTS = ("images", "annotations", "categories")
_PLAIN = pa.schema(
    dict.fromkeys(("image_id", "category_id", "iscrowd"), pa.int64())
    | {"bbox": pa.list_(pa.float64()), "attributes": pa.struct({"rotation": pa.float64()})}
)
_NOT_COMPARED = {"mask": "mask", "keypoints": "keypoint set", "attributes": "attribute set"}
_NO_BOX = [None] * 4
_BOX_AS_POLYGON = 10
"""Tools also write a box as its four corners, and may repeat the first: so many numbers."""


class _Document(Frozen):
    name: str
    listed: Mapping[str, list[Record]]
    """The images and the categories."""
    annotations: Columns

    def refuse(self, rows: Mask, fault: Callable[[int], str], among: str = "annotations") -> None:
        if rows.any():
            at = int(rows.argmax())
            raise DataError(f"{self.name}, {_place(among, at)}: {fault(at)}")

    def column(self, among: str, key: str, *, is_unique: bool = True) -> pa.Array:
        cells = as_text(to_array(values_at(self.listed[among], (key,))))
        self.refuse(blanks(cells), lambda at: f"it has no `{key}`.", among)
        self.refuse(
            is_unique & (to_numpy(pc.index_in(cells, value_set=cells)) != np.arange(len(cells))),
            lambda at: f"an earlier one has the same `{key}`, {quoted(str(cells[at]))}. Keep one.",
            among,
        )
        return cells

    def positions(self, key: str, among: str) -> Ints:
        """For each annotation, where the image or category that it names is listed."""
        code, wanted = self.distinct(key)
        found = pc.index_in(wanted, value_set=self.column(among, "id"))
        self.refuse(
            to_numpy(found.is_null())[code],
            lambda at: f"its `{key}`, {quoted(str(wanted[code[at]]))}, is not among the `{among}`.",
        )
        return to_numpy(found)[code]

    def distinct(self, key: str) -> tuple[Ints, pa.Array]:
        """A code for each annotation's value, and each code's text. Few need spelling out."""
        cells = self.annotations[key]
        cells = cells if cells.type == pa.int64() else as_text(cells)
        encoded = cells.dictionary_encode(null_encoding="encode")
        return to_numpy(encoded.indices), as_text(encoded.dictionary)


def _place(among: str, at: int) -> str:
    return f"entry {at + 1} of `{among}`"


def open_regions(file: InputFile, request: Request) -> Source:
    document = _read(file, request)
    document.column("images", "file_name")
    image, images = document.positions("image_id", "images"), document.listed["images"]
    order = stable_order(image)
    regions = _boxes(document) if request.regions == "boxes" else _polygons(document)
    regions[LABEL] = _labels(document)
    for role, key in zip(FRAME, ("width", "height"), strict=True):
        for each in images:
            each[role] = each.pop(key, None)

    def blocks() -> Iterator[RecordBlock]:
        yield RecordBlock(images, lambda at: _place("images", at))

    source = row_per_region(
        records_source(file.name, blocks, request),
        np.bincount(image, minlength=len(images)),
        {role: cells.take(from_numpy(order)) for role, cells in regions.items()},
        lambda at: _place("annotations", order[at]),
    )
    others = {what: document.annotations[key] for key, what in _NOT_COMPARED.items()}
    counts = {what: len(cells) - cells.null_count for what, cells in others.items()}
    return replace(as_one_submission(source, file), not_compared=counts)


def survey(file: InputFile, request: Request) -> Survey:
    outlines = _read(file, replace(request, regions="polygons")).annotations["points"]
    commas = to_numpy(pc.count_substring(as_text(outlines), ","))
    is_outlined = not outlines.null_count and commas.max(initial=0) >= _BOX_AS_POLYGON
    return [("polygons" if is_outlined else "boxes", None)]


def _read(file: InputFile, request: Request) -> _Document:
    listed: dict[str, list[Record]] = {}
    blocks: list[Columns] = []
    shortcuts = {"annotations": _plain_boxes} if request.regions == "boxes" else {}
    for key, records in read_lists(file, request, dict.fromkeys(_LISTS) | shortcuts):
        listed.setdefault(key, [])
        if key != "annotations":
            listed[key] += records
        else:
            is_parsed = type(records) is dict
            blocks.append(records if is_parsed else _annotations(records, str(request.regions)))
    for key in _LISTS:
        if key not in listed or (key == "images" and not listed[key]):
            raise DataError(
                f"{file.name} has no list of `{key}`. A COCO file is one object with `images`, "
                "`annotations` and `categories`."
            )
    annotations = {key: end_to_end([each[key] for each in blocks]) for key in blocks[0]}
    return _Document(file.name, listed, annotations)


def _plain_boxes(text: str) -> Columns | None:
    """What `_annotations` would give, three times as fast, where nothing is unusual."""
    if '"counts"' in text or '"keypoints"' in text or not (batch := parse_members(text, _PLAIN)):
        return None
    flat = batch["bbox"].flatten()
    sizes = _numbers(pc.list_value_length(batch["bbox"]))
    if (sizes != 4).any() or flat.null_count or not np.isfinite(numbers := to_numpy(flat)).all():
        return None
    columns = {key: batch[key] for key in ("image_id", "category_id", "iscrowd")}
    columns |= dict.fromkeys(("mask", "keypoints"), pa.nulls(len(batch), pa.int64()))
    columns |= {role: from_numpy(numbers[at::4]) for at, role in enumerate(ROLES["boxes"][:4])}
    has_attributes = to_numpy(batch["attributes"].is_valid())
    columns["attributes"] = from_numpy(np.ones(len(batch), np.int64), has_attributes)
    return columns | {"rotation": batch["attributes"].flatten()[0]}


def _annotations(records: Sequence[Record], shape: str) -> Columns:
    """What is `_NOT_COMPARED` only says, by not being null, that an annotation has it."""
    present = set[str]().union(*records)

    def cells(*path: str, keep: Callable[[Any], Any] | None = None) -> pa.Array:
        if path[0] not in present:
            return pa.nulls(len(records), pa.int64())
        values = values_at(records, path)
        return to_array([*map(keep, values)] if keep else values)

    columns = {key: cells(key) for key in ("image_id", "category_id", "iscrowd")}
    columns["mask"] = cells("segmentation", keep=lambda v: 1 if v and type(v) is dict else None)
    columns["keypoints"] = cells("keypoints", keep=lambda v: 1 if v else None)
    columns["attributes"] = cells("attributes", keep=lambda v: 1 if type(v) is dict else None)
    if shape == "polygons":
        return columns | {"points": cells("segmentation", keep=_outline)}
    boxes = values_at(records, ("bbox",))
    if set(map(type, boxes)) != {list} or set(map(len, boxes)) != {4}:
        boxes = [each if type(each) is list and len(each) == 4 else _NO_BOX for each in boxes]
    flat = [*chain.from_iterable(boxes)]
    columns |= {role: to_array(flat[at::4]) for at, role in enumerate(ROLES["boxes"][:4])}
    return columns | {"rotation": cells("attributes", "rotation")}


def _outline(segmentation: Any) -> str | None:
    return json_text(segmentation) if type(segmentation) is list and any(segmentation) else None


def _labels(document: _Document) -> pa.Array:
    """One region for a crowd must not match one that another rater drew round a single object."""
    names = document.column("categories", "name", is_unique=False)
    labels = names.take(from_numpy(document.positions("category_id", "categories")))
    code, flags = document.distinct("iscrowd")
    if not (is_crowd := pc.is_in(flags, to_array(["1", "true"]))).true_count:
        return labels
    crowds = pc.binary_join_element_wise(labels, text_scalar("(crowd)"), text_scalar(" "))
    # CVAT, whose annotations have `attributes`, calls every mask a crowd.
    is_brushed = pc.and_(*(document.annotations[key].is_valid() for key in ("mask", "attributes")))
    return pc.if_else(pc.and_not(is_crowd.take(from_numpy(code)), is_brushed), crowds, labels)


def _boxes(document: _Document) -> Columns:
    annotations = document.annotations
    sides = {role: annotations[role] for role in ROLES["boxes"][:4]}
    document.refuse(
        np.logical_or.reduce([to_numpy(each.is_null()) for each in sides.values()]),
        lambda at: (
            "it has keypoints and no box. Keypoints cannot be compared."
            if annotations["keypoints"][at].is_valid
            else "it has a mask (RLE) and no box. Masks cannot be compared."
            if annotations["mask"][at].is_valid
            else "its `bbox` is not the four numbers x, y, width and height."
        ),
    )
    try:
        if not (turn := _numbers(annotations["rotation"])).any():
            return sides
        x, y, width, height = map(_numbers, sides.values())
    except pa.ArrowException:
        raise DataError(f"{document.name}: a `rotation` or `bbox` is not numeric.") from None
    # CVAT turns a box about its centre, which moves the corner that we turn it about.
    corner = x + 1j * y + (width + 1j * height) / 2 * (1 - np.exp(1j * np.radians(turn)))
    turned = (corner.real, corner.imag, width, height, turn)
    return dict(zip(ROLES["boxes"], map(from_numpy, turned), strict=True))


def _numbers(cells: pa.Array) -> Floats:
    """Zero for a null."""
    return to_numpy(pc.coalesce(cells.cast(pa.float64()), from_numpy(np.zeros(1))[0]))


def _polygons(document: _Document) -> Columns:
    annotations, advice = document.annotations, "To compare the boxes, set `regions: boxes`."
    document.refuse(
        to_numpy(annotations["points"].is_null()),
        lambda at: (
            f"its `segmentation` is a mask (RLE), which cannot be compared. {advice}"
            if annotations["mask"][at].is_valid
            else f"it has no polygon as its `segmentation`. {advice}"
        ),
    )
    return {"points": annotations["points"]}
