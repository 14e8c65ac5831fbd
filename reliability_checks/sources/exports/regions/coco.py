"""A COCO file of one rater: the images that they saw, and what they drew on each."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.json

from reliability_checks.arrays import from_lists, from_numpy, text_scalar, to_numpy
from reliability_checks.config.geometry import FRAME
from reliability_checks.errors import DataError, quoted
from reliability_checks.ratings import Floats, Ints, Mask, stable_order
from reliability_checks.sources.batches import as_text
from reliability_checks.sources.cells import to_array
from reliability_checks.sources.decoding import utf8_blocks
from reliability_checks.sources.exports.regions import LABEL, Survey
from reliability_checks.sources.exports.regions.rows import (
    ROLES,
    as_one_submission,
    json_text,
    row_per_region,
    table_of,
)
from reliability_checks.sources.json_shapes import FieldPath, Record, fields_of, values_at
from reliability_checks.sources.json_stream import parse_document
from reliability_checks.sources.source import InputFile, Request, Source
from reliability_checks.text import fold

MAX_BYTES = 512_000_000
"""The file is one object, which has to be parsed whole."""
Columns = dict[str, pa.Array]

_ID, _NUMBER = pa.int64(), pa.float64()
_FIELDS: Mapping[str, Mapping[str, pa.DataType]] = {
    "images": {"id": _ID, "file_name": pa.string(), "width": _NUMBER, "height": _NUMBER},
    "categories": {"id": _ID, "name": pa.string()},
    "annotations": {
        "image_id": _ID,
        "category_id": _ID,
        "iscrowd": _ID,
        "bbox": pa.list_(_NUMBER),
        "keypoints": pa.list_(_NUMBER),
        "attributes": pa.struct({"rotation": _NUMBER}),
    },
}
_OWN_COLUMNS = {
    "file_name",
    "rater",
    "submission",
    "points",
    LABEL,
    "none",
    *ROLES["boxes"],
    *FRAME,
}


@dataclass(frozen=True)
class _Document:
    name: str
    images: Columns
    categories: Columns
    annotations: Columns
    masks: int

    def refuse(self, rows: Mask, fault: Callable[[int], str], among: str = "annotations") -> None:
        if rows.any():
            at = int(rows.argmax())
            raise DataError(f"{self.name}, {_place(among, at)}: {fault(at)}")

    def positions(self, key: str, among: str) -> Ints:
        """For each annotation, where the image or category that it names is listed."""
        ids, wanted = getattr(self, among)["id"], self.annotations[key]
        if ids.type != wanted.type:
            ids, wanted = as_text(ids), as_text(wanted)
        self.refuse_repeats(among, "id")
        found = pc.index_in(wanted, value_set=ids)
        self.refuse(
            to_numpy(found.is_null()),
            lambda at: f"its `{key}`, {quoted(str(wanted[at]))}, is not among the `{among}`.",
        )
        return to_numpy(found) if len(found) else np.zeros(0, np.int32)

    def refuse_repeats(self, among: str, key: str) -> None:
        cells = as_text(getattr(self, among)[key])
        self.refuse(to_numpy(pc.binary_length(cells)) == 0, lambda at: f"it has no `{key}`.", among)
        self.refuse(
            to_numpy(pc.index_in(cells, value_set=cells)) != np.arange(len(cells)),
            lambda at: f"an earlier one has the same `{key}`, {quoted(str(cells[at]))}. Keep one.",
            among,
        )


def _place(among: str, at: int) -> str:
    return f"entry {at + 1} of `{among}`"


def open_regions(file: InputFile, request: Request) -> Source:
    document = _read(file, request)
    images, annotations = dict(document.images), document.annotations
    document.refuse_repeats("images", "file_name")
    image = document.positions("image_id", "images")
    label = as_text(document.categories["name"]).take(
        from_numpy(document.positions("category_id", "categories"))
    )
    if (is_crowd := pc.match_substring_regex(as_text(annotations["iscrowd"]), "^[1t]")).true_count:
        # One region for many objects must not match one that another rater drew round a single one.
        crowds = pc.binary_join_element_wise(label, text_scalar("(crowd)"), text_scalar(" "))
        label = pc.if_else(is_crowd, crowds, label)
    regions = _boxes(document) if request.regions == "boxes" else _polygons(document)
    order = stable_order(image)
    regions = {role: c.take(from_numpy(order)) for role, c in (regions | {LABEL: label}).items()}
    images |= dict(zip(FRAME, (images.pop("width"), images.pop("height")), strict=True))
    source = row_per_region(
        table_of(file.name, images, lambda at: _place("images", at)),
        np.bincount(image, minlength=len(images["id"])),
        regions,
        lambda at: _place("annotations", order[at]),
    )
    others = {
        "mask": document.masks,
        "keypoint set": int(np.count_nonzero(_sizes(annotations, "keypoints"))),
    }
    return replace(as_one_submission(source, file), not_compared=others)


def survey(file: InputFile, request: Request) -> Survey:
    """Tools also write a box as a polygon of four corners."""
    outlines = _read(file, replace(request, regions="polygons")).annotations["segmentation"]
    commas = to_numpy(pc.count_substring(as_text(outlines), ","))
    is_outlined = len(commas) and commas.max() > 9 and pc.all(_is_polygon(outlines)).as_py()
    return [("polygons" if is_outlined else "boxes", None)]


def _sizes(annotations: Columns, key: str) -> Ints:
    return _numbers(pc.list_value_length(annotations[key])).astype(np.int64)


def _numbers(cells: pa.Array) -> Floats:
    """Zero for a null."""
    return to_numpy(pc.coalesce(cells.cast(_NUMBER), from_numpy(np.zeros(1))[0]))


def _boxes(document: _Document) -> Columns:
    annotations = document.annotations
    has_keypoints = _sizes(annotations, "keypoints") > 0
    document.refuse(
        _sizes(annotations, "bbox") != 4,
        lambda at: (
            "it has keypoints and no box. Keypoints cannot be compared."
            if has_keypoints[at]
            else "its `bbox` is not the four numbers x, y, width and height."
        ),
    )
    if not len(has_keypoints):
        return {role: to_array([]) for role in ROLES["boxes"]}
    flat = annotations["bbox"].flatten()
    is_blank = to_numpy(flat.is_null()).reshape(-1, 4).any(axis=1)
    document.refuse(np.asarray(is_blank), lambda at: "its `bbox` has a gap. Give it four numbers.")
    sides = [flat.take(from_numpy(np.arange(at, len(flat), 4))) for at in range(4)]
    try:
        turn = _numbers(annotations["attributes.rotation"])
        if not turn.any():
            return dict(zip(ROLES["boxes"], sides, strict=False))
        x, y, width, height = map(_numbers, sides)
    except pa.ArrowException:
        raise DataError(f"{document.name}: a `rotation` or `bbox` is not numeric.") from None
    # CVAT turns a box about its centre, which moves the corner that we turn it about.
    half = (width + 1j * height) / 2
    corner = x + 1j * y + half * (1 - np.exp(1j * np.radians(turn)))
    turned = (corner.real, corner.imag, width, height, turn)
    return dict(zip(ROLES["boxes"], map(from_numpy, turned), strict=True))


def _polygons(document: _Document) -> Columns:
    outlines = document.annotations["segmentation"]
    document.refuse(
        ~to_numpy(_is_polygon(outlines)),
        lambda at: (
            (
                "its `segmentation` is a mask (RLE), which cannot be compared"
                if "counts" in str(outlines[at])
                else "it has no polygon as its `segmentation`"
            )
            + ". To compare the boxes, set `regions: boxes`."
        ),
    )
    return {"points": outlines}


def _is_polygon(outlines: pa.Array) -> pa.Array:
    return pc.match_substring_regex(as_text(outlines), r"^\[.*\d")


def _read(file: InputFile, request: Request) -> _Document:
    content = bytearray()
    for block in utf8_blocks(file, request.encoding):
        content += block
        if len(content) > MAX_BYTES:
            raise DataError(
                f"{file.name} is past the limit of {MAX_BYTES:,} bytes for a COCO file. "
                'Split it by image, and name the parts as "{rater}/*.json".'
            )
    wanted = {*map(fold, (*request.required, *request.optional))} - _OWN_COLUMNS
    is_plain = request.regions == "boxes" and not wanted
    lists = (is_plain and _by_arrow(content)) or _by_python(file.name, content, request)
    if not len(lists["images"]["id"]):
        raise DataError(f"{file.name} lists no images. Export it again, or leave it out.")
    return _Document(file.name, masks=content.count(b'"counts"'), **lists)


def _by_arrow(content: bytearray) -> dict[str, Columns] | None:
    """Twice as fast, in a fraction of the memory, but only for fields of the usual types."""
    schema = pa.schema({name: pa.list_(pa.struct(fields)) for name, fields in _FIELDS.items()})
    try:
        table = pyarrow.json.read_json(
            pa.BufferReader(pa.py_buffer(content)),
            pyarrow.json.ReadOptions(use_threads=False, block_size=len(content) + 1),
            pyarrow.json.ParseOptions(schema, True, "ignore"),
        )
        table.validate(full=True)
    except (pa.ArrowException, UnicodeError):
        return None
    if table.num_rows != 1 or any(column.null_count for column in table.columns):
        return None
    lists = {
        name: dict(zip(fields, table[name].chunk(0).flatten().flatten(), strict=True))
        for name, fields in _FIELDS.items()
    }
    annotations = lists["annotations"]
    annotations["attributes.rotation"] = annotations.pop("attributes").flatten()[0]
    return lists


def _by_python(name: str, content: bytearray, request: Request) -> dict[str, Columns]:
    document = parse_document(name, content.decode())
    records: dict[str, list[Record]] = {}
    for key in _FIELDS:
        found = document.get(key) if type(document) is dict else None
        if type(found) is not list or set(map(type, found)) - {dict}:
            raise DataError(
                f"{name} has no list of `{key}`. A COCO file is one object with `images`, "
                "`annotations` and `categories`."
            )
        records[key] = found
    paths: dict[str, list[FieldPath]] = {
        key: [(field,) for field in fields] for key, fields in _FIELDS.items()
    }
    paths["annotations"][-3:] = [("attributes", "rotation")]
    paths["images"] += [
        path for path, kind in fields_of(records["images"], name) if kind is not dict
    ]
    lists = {
        key: {".".join(p): to_array(values_at(records[key], p)) for p in dict.fromkeys(paths[key])}
        for key in _FIELDS
    }
    annotations = records["annotations"]
    for key in ("bbox", "keypoints"):
        lists["annotations"][key] = _lists(values_at(annotations, (key,)))
    if request.regions == "polygons":
        outlines = values_at(annotations, ("segmentation",))
        lists["annotations"]["segmentation"] = to_array([*map(json_text, outlines)])
    return lists


def _lists(values: list[Any]) -> pa.Array:
    lists = [each if type(each) is list else [] for each in values]
    return from_lists(lists, to_array([*chain.from_iterable(lists)]))
