"""Readings in which a rating is a set of regions: a tool's export, or a row for each region."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import get_args

from reliability_checks.config.geometry import NO_LABELS, Shape, required_columns
from reliability_checks.config.models import Dataset
from reliability_checks.errors import DataError, listed, quoted
from reliability_checks.init.hints import words_in
from reliability_checks.init.long_readings import key_columns, possible_raters
from reliability_checks.init.preview import Preview
from reliability_checks.init.profiles import (
    ColumnProfile,
    Columns,
    determines,
    group_sizes,
    names_of,
)
from reliability_checks.init.reading import Flags, Keys, Note, Question, Reading
from reliability_checks.sources.exports import REGION_FORMATS
from reliability_checks.sources.source import InputFile, Request
from reliability_checks.text import fold

_POINTS = 12
_MOST_SURVEYED = 5
_SIZED, _CORNERS = ("x", "y", "width", "height"), ("x", "y", "x2", "y2")
_GEOMETRIES: Mapping[tuple[Shape, tuple[str, ...]], Sequence[str]] = {
    ("boxes", _SIZED): ("x y width height", "x y w h", "left top width height"),
    ("boxes", _CORNERS): ("xmin ymin xmax ymax", "x1 y1 x2 y2", "left top right bottom"),
    ("polygons", ("points",)): ("points", "polygon", "segmentation"),
    ("spans", ("start", "end")): (
        "start end",
        "begin end",
        "startoffset endoffset",
        "startchar endchar",
    ),
    ("segments", ("start", "end")): (
        "start end",
        "start stop",
        "onset offset",
        "starttime endtime",
    ),
}
"""By shape and roles, the usual headings without their punctuation."""


def exported_regions(files: Sequence[InputFile], keys: Keys, flags: Flags) -> Reading | None:
    """A question for each set of regions in a tool's export."""
    if (export := REGION_FORMATS.get(keys.get("format", ""))) is None:
        return None
    request = Request(encoding=keys.get("encoding"), separator=keys.get("separator"))
    members = [each for file in files[:_MOST_SURVEYED] for each in export.members(file)]
    found = [*dict.fromkeys(each for file in members for each in export.survey(file, request))]
    if told := flags.keys.get("regions"):
        found = [each for each in found if each[0] == told] or [(told, None)]
    elif ("boxes", None) in found:  # If only some raters drew outlines, all of them have boxes.
        found = [each for each in found if each != ("polygons", None)]
    dataset = keys | ({"item": [*flags.item]} if flags.item else {})
    dataset |= {"rater": flags.rater} if flags.rater else {}
    questions, notes = [], []
    is_told = flags.rater or "rater_from" in flags.keys
    if len(members) > 1 and not is_told and all(export.lacks_raters(f, request) for f in members):
        dataset["rater_from"] = "file"
        text = "The records do not name their raters, so each file is taken to be one rater's."
        notes.append(Note("guess", "rater_from", text))
    for shape, control in found:
        if control and flags.rating and fold(control) not in map(fold, flags.rating):
            continue
        if shape not in get_args(Shape):
            text = f"Not checked, since {shape} cannot be compared: {quoted(control or '')}."
            notes.append(Note("doubt", "", text))
            continue
        for rating in [control] if control else flags.rating or [None]:
            own = {"regions": shape} | ({"rating": rating} if rating else {})
            questions.append(Question(rating or shape, dataset | own, ()))
    summary = f"A {keys['format']} export"
    return (
        Reading(summary, _POINTS, Flags(), questions, notes=notes) if questions or notes else None
    )


def region_readings(preview: Preview, flags: Flags) -> Iterator[Reading]:
    """A table whose headings place regions, on which raters differ."""
    if flags.panels or (placed := _geometry(preview, flags)) is None:
        return
    shape, geometry = placed
    placing = [*geometry.values()]
    others = [each for each in preview.columns if each not in placing]
    told = preview.named(flags.item)
    ratings = preview.named([name for name in flags.rating if fold(name) != NO_LABELS])
    keys = key_columns([each for each in others if each not in ratings])
    rater = next(iter(possible_raters(preview, flags, keys, [*told, *ratings, *placing])), None)
    if not rater or not (item := told or [each for each in keys if each is not rater][:1]):
        return
    labels = ratings if flags.rating else _labels(others, item, rater)
    if "regions" not in flags.keys and not _are_drawn(shape, placing, item, rater, labels):
        return
    dataset: Keys = {"rater_from": rater.name} if rater.is_source else {"rater": rater.name}
    dataset["regions"] = shape
    names = {role: column.name for role, column in geometry.items()}
    if {role: fold(name) for role, name in names.items()} != required_columns(shape, ()):
        dataset["geometry"] = names
    dataset["rating"] = labels[0].name if labels else NO_LABELS
    note = f"Each row is one of a rater's {shape}, placed by {listed(names.values())}."
    yield Reading(
        f"A row per region: each {' and '.join(map(quoted, names_of(item)))} is an item, and each "
        f"{quoted(rater.name)} is a rater",
        _POINTS,
        Flags(item=names_of(item), rater=dataset.get("rater"), keys={"regions": shape}),
        [Question(shape, dataset, [*labels[:1], *placing])],
        item,
        notes=[Note("guess", "regions", note)],
    )


def _geometry(preview: Preview, flags: Flags) -> tuple[Shape, dict[str, ColumnProfile]] | None:
    """The shape, and the column of each role."""
    shape = flags.keys.get("regions")
    if shape and "geometry" in flags.keys:
        names = Dataset.of({"regions": shape, "geometry": flags.keys["geometry"]}).region_columns[0]
        return shape, dict(zip(names, preview.named([*names.values()]), strict=True))
    by_heading = {"".join(words_in(each.heading)): each for each in preview.columns}
    for (usual, roles), spellings in _GEOMETRIES.items():
        for headings in map(str.split, spellings):
            if not all(each in by_heading for each in headings):
                continue
            columns = [by_heading[each] for each in headings]
            is_alike = shape and tuple(required_columns(shape, ())) == roles
            if is_alike or shape == usual or (not shape and _could_place(usual, columns)):
                return shape or usual, dict(zip(roles, columns, strict=True))
    if shape:
        roles = tuple(required_columns(shape, ()))
        raise DataError(f"Name the columns of the {shape}: --set 'geometry=[{', '.join(roles)}]'.")
    return None


def _could_place(shape: Shape, columns: Columns) -> bool:
    if shape == "polygons":
        return columns[0].share_matching(r"^(\[\]$|(\D*\d+(\.\d+)?\b){6})") > 0.9
    return all(each.is_whole if shape == "spans" else each.is_numeric for each in columns)


def _labels(columns: Columns, item: Columns, rater: ColumnProfile) -> Columns:
    """The likeliest column of labels, if there is one."""
    spare = [c for c in columns if c not in (*item, rater) and not c.is_source and c.repeats]
    named = [c for c in spare if c.hint == "rating" and (c.is_whole or not c.is_numeric)]
    worded = [c for c in spare if c.hint == "unknown" and not (c.is_numeric or c.is_free_text)]
    worded = [c for c in worded if not determines([rater], c) or c.distinct == 1]
    return [*sorted(named, key=lambda each: each.is_numeric), *worded][:1]


def _are_drawn(
    shape: Shape, placing: Columns, item: Columns, rater: ColumnProfile, labels: Columns
) -> bool:
    """Or are they given to every rater to label, or the times at which each rater worked?"""
    regions = len(group_sizes([*item, rater, *placing]))
    if (group_sizes([*item, *placing]) == 1).sum() < 0.02 * regions:
        return False
    has_several = regions > 1.05 * len(group_sizes([*item, rater]))
    return has_several or shape in ("boxes", "polygons") or not labels
