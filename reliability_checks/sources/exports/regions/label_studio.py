"""The regions in Label Studio's JSON export. `rating` names the control that labels them."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, datetime
from functools import partial
from itertools import count
from typing import Any

from msgspec import Struct

from reliability_checks.config.geometry import FRAME, NO_LABELS, SUBMISSION, TEXT
from reliability_checks.errors import DataError, did_you_mean, listed, quoted
from reliability_checks.frozen import field, replace
from reliability_checks.sources.exports import label_studio as tasks
from reliability_checks.sources.exports.regions import LABEL, Survey, from_a_model, offsets
from reliability_checks.sources.exports.regions.rows import (
    ROLES,
    MarkedBlock,
    json_text,
    marked_records,
)
from reliability_checks.sources.json_shapes import Record
from reliability_checks.sources.json_stream import RecordBlock
from reliability_checks.sources.source import InputFile, Request, Source
from reliability_checks.text import fold

_LINK = re.compile(r"([a-z][a-z0-9+]*://|/data/)\S+")
_IN_PERCENT = (100.0, 100.0)
_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_CHOOSING = ("choices", "taxonomy")
"""The answers about a region that can serve as its label."""


class _Region(Struct):
    """A shape and its labels may be several results, which share an id."""

    result: Record
    shape: str
    labels: dict[str, list[Any] | None] = field(default_factory=dict)
    """By control; None for one that only draws."""

    @property
    def labelled_by(self) -> list[str]:
        return [name for name, labels in self.labels.items() if labels is not None]

    @property
    def control(self) -> str:
        return (self.labelled_by or [*self.labels])[0]


def _regions_of(
    annotation: Record, others: Counter[str], is_wanted: Callable[[str], bool]
) -> list[_Region]:
    """`is_wanted` says, by its control, whether a choice about a region counts as a label."""
    regions: dict[Any, _Region] = {}
    results = annotation["result"] or ()
    drawn = {each.get("id") for each in results if not tasks.is_answer(each)}

    def is_label(answer: Record) -> bool:
        # With `labeling="true"`, a taxonomy draws the region itself.
        draws = answer["type"] == "taxonomy" and answer.get("id") not in drawn
        return draws or (answer["type"] in _CHOOSING and is_wanted(str(answer["from_name"])))

    for at, result in enumerate(results):
        if "from_name" not in result:
            others["relation"] += 1
        elif (shape := tasks.shape_of(result)) and tasks.is_answer(result) and not is_label(result):
            others["per-region answer"] += 1
        elif shape:
            name, value = str(result["from_name"]), result["value"]
            key = result.get("id") or at
            if key in regions and name in regions[key].labels:
                key = at  # A script that imports regions may give them all one id.
            # An instant has no length, so it would overlap nothing, not even itself.
            shape = "instants of a time series" if value.get("instant") else shape
            regions.setdefault(key, _Region(result, shape)).labels[name] = _labels_in(result)
    return [*regions.values()]


def _labels_in(result: Record) -> list[Any] | None:
    value = result["value"]
    if result.get("type") in _CHOOSING:
        return [*map(tasks.label_of, value.get(result["type"]) or ())]
    for key, labels in value.items():
        if key.endswith("labels"):
            return [labels] if type(labels) is str else labels
    return None


def survey(file: InputFile, request: Request) -> Survey:
    found: dict[tuple[str, str], bool] = {}
    for block in tasks.read_tasks(file, request):
        for at, task in enumerate(block.records):
            try:
                for annotation in tasks.annotations_of(task):
                    for region in _regions_of(annotation, Counter(), lambda name: True):
                        for name in region.labelled_by or [region.control]:
                            found[region.shape, name] = bool(region.labelled_by)
            except tasks.MALFORMED:
                raise tasks.not_a_task(file, block, at) from None
    labelled = {shape for (shape, _), has_labels in found.items() if has_labels}
    return [key for key, has_labels in found.items() if has_labels or key[0] not in labelled]


def open_regions(file: InputFile, request: Request) -> Source:
    named = [name for name in request.ratings if fold(name) != NO_LABELS]
    if len(request.ratings) > 1:
        raise DataError(
            f"{file.name}: the checks name {listed(request.ratings)}, which are different regions. "
            "Give each `rating` a dataset of its own."
        )
    reader = _Reader(file, request, named[0] if named else None)
    source = marked_records(file.name, reader.blocks, request, reader.control or LABEL)
    controls = [*reader.controls]
    if source.position("completed_by") is None:
        raise DataError(f"{file.name}: none of its tasks has an annotation yet.")
    if reader.control and controls and fold(reader.control) not in map(fold, controls):
        raise DataError(
            f"{file.name} has no regions from a control {quoted(reader.control)}."
            f"{did_you_mean(reader.control, controls)} Those that draw are {listed(controls)}."
        )
    labelling = [name for name, has_labels in reader.controls.items() if has_labels]
    if (len(labelling) > 1 and not request.ratings) or len(reader.objects) > 1:
        raise DataError(
            f"{file.name} has regions from {listed(controls)}. Name the one to check as `rating`."
        )
    return replace(source, findings=from_a_model(file, reader.suggested))


class _Reader:
    def __init__(self, file: InputFile, request: Request, control: str | None) -> None:
        self.file, self.request, self.control = file, request, control
        self.shape = str(request.regions)
        self.controls: dict[str, bool] = {}
        """All those that were met, and whether each gives labels."""
        self.objects: set[Any] = set()
        """The texts or images, by name, that the chosen regions lie on."""
        self.suggested: Counter[bool] = Counter()

    def blocks(self) -> Iterator[MarkedBlock]:
        serial = count()
        self.suggested.clear()
        for block in tasks.read_tasks(self.file, self.request):
            rows, ids, reasons, counts, regions = [], [], [], [], []
            others: Counter[str] = Counter()
            for at, task in enumerate(block.records):
                try:
                    for row, reason, own in self._ratings(task, others):
                        row[SUBMISSION] = f"{self.file.name} {next(serial)}"
                        rows.append(row)
                        ids.append(task.get("id"))
                        reasons.append(reason)
                        counts.append(len(own))
                        regions += own
                except tasks.MALFORMED:
                    raise tasks.not_a_task(self.file, block, at) from None
            ratings = RecordBlock(rows, partial(tasks.place_of, ids), reasons)
            yield MarkedBlock(ratings, counts, regions, others)

    def _ratings(
        self, task: Record, others: Counter[str]
    ) -> Iterator[tuple[Record, str | None, list[tuple[Any, ...]]]]:
        """For each annotation: its columns, any reason why it is no rating, and its regions."""
        where = f"{self.file.name}, {tasks.place_of([task.get('id')], 0)}"
        annotations = tasks.annotations_of(task)
        drawn = [
            [] if tasks.exclusion(each) else self._chosen(each, others, where)
            for each in annotations
        ]
        every = [region for regions in drawn for region in regions]
        self.suggested.update(each.result.get("origin") == "prediction" for each in every)
        frame = _frame(every)
        text = _text(task, drawn) if self.shape == "spans" else None
        scene: Record = {TEXT: text and offsets.with_plain_line_ends(text)}
        scene |= dict(zip(FRAME, frame or _IN_PERCENT, strict=True))
        for annotation, regions in zip(annotations, drawn, strict=True):
            if self.shape == "spans":
                places = _offsets(regions, text)
            elif self.shape == "segments":
                places = [(*(_time(at, where) for at in _bounds(each)),) for each in regions]
            else:
                places = [_in_pixels(each, frame, where) for each in regions]
            own = [
                (*place, label)
                for region, place in zip(regions, places, strict=True)
                for label in self._labels(region)
            ]
            yield tasks.own_fields(task, annotation) | scene, tasks.exclusion(annotation), own

    def _chosen(self, annotation: Record, others: Counter[str], where: str) -> list[_Region]:
        """A shape without labels belongs to any control of labels."""
        chosen = []
        for region in _regions_of(annotation, others, self._is_named):
            self.controls |= {name: labels is not None for name, labels in region.labels.items()}
            fits = region.shape == self.shape or (region.shape, self.shape) == ("spans", "segments")
            is_named = not self.control or any(map(self._is_named, region.labels))
            if not is_named and (region.labelled_by or not fits):
                others[f"{quoted(region.control)} region"] += 1
            elif fits:
                chosen.append(region)
                self.objects.add(region.result.get("to_name"))
            else:
                raise DataError(f"{where}: {self._refusal(region)}")
        return chosen

    def _is_named(self, control: str) -> bool:
        return self.control is not None and fold(control) == fold(self.control)

    def _refusal(self, region: _Region) -> str:
        marks = f"{quoted(region.control)} marks {region.shape}"
        if region.shape in ROLES:
            return f"{marks}. Set `regions: {region.shape}`, or name another control as `rating`."
        return f"{marks}, which cannot be compared. Name a control of {self.shape} as `rating`."

    def _labels(self, region: _Region) -> list[Any]:
        names = region.labelled_by
        names = [*filter(self._is_named, names)] or names
        labels = [label for name in names for label in region.labels[name] or ()]
        return labels or [None]


def _frame(regions: Sequence[_Region]) -> tuple[float, float] | None:
    """The image's size. A region that was drawn before the image had loaded gives it as 1 by 1."""
    sizes = [(r.result.get("original_width"), r.result.get("original_height")) for r in regions]
    return max(((float(w), float(h)) for w, h in sizes if w and h), default=None)


def _in_pixels(region: _Region, frame: tuple[float, float] | None, where: str) -> tuple[Any, ...]:
    value, (width, height) = region.result["value"], frame or _IN_PERCENT
    try:
        if region.shape == "polygons":
            points = [[float(x) * width / 100, float(y) * height / 100] for x, y in value["points"]]
            return (json_text(points),)
        sides = zip(ROLES["boxes"], [width, height] * 2, strict=False)
        box = [float(value[role]) * side / 100 for role, side in sides]
    except (TypeError, ValueError, OverflowError):
        raise DataError(
            f"{where}: a region of {quoted(region.control)} has coordinates that are not numbers."
        ) from None
    if value.get("rotation") and not frame:
        raise DataError(
            f"{where}: a box is turned, but has no `original_width` and `original_height`, so its "
            "shape is not known. Add the image's size."
        )
    return (*box, value.get("rotation"))


def _bounds(region: _Region) -> tuple[Any, Any]:
    """In HTML, `start` and `end` are paths, and `globalOffsets` count the text that is shown."""
    value = region.result["value"]
    value = value.get("globalOffsets") or value
    return value["start"], value["end"]


def _time(given: Any, where: str) -> Any:
    """A time series gives times in its own `timeFormat`. Dates become seconds."""
    if type(given) is not str:
        return given
    try:
        if not _DATE.match(given):
            return float(given)
        moment = datetime.fromisoformat(given)
    except ValueError:
        raise DataError(
            f"{where}: times such as {quoted(given)} cannot be compared. Write them as numbers, "
            "or as in 2024-01-31 09:30:00."
        ) from None
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def _quotes(regions: Sequence[_Region]) -> list[offsets.Quote]:
    given = ((_bounds(each), each.result["value"].get("text")) for each in regions)
    return [
        ([(start, end)], quote)
        for (start, end), quote in given
        if quote and (type(start), type(end), type(quote)) == (int, int, str)
    ]


def _text(task: Record, drawn: Sequence[Sequence[_Region]]) -> str | None:
    """An export does not say which of a task's fields was shown, but its spans quote it."""
    first = next((regions for regions in drawn if regions), None)
    if not first or type(first[0].result["value"]["start"]) is str:
        return None
    data = task.get("data") or {}
    texts = {k: v for k, v in data.items() if type(v) is str and v and not _LINK.fullmatch(v)}
    named = texts.get(first[0].result.get("to_name"))
    if quotes := _quotes(first):
        likely = filter(None, (named, *texts.values()))
        return next((text for text in likely if offsets.counting_that_fits(text, quotes)), named)
    return named


def _offsets(regions: Sequence[_Region], text: str | None) -> list[tuple[Any, ...]]:
    if not text:
        return [*map(_bounds, regions)]
    recount = offsets.counting_that_fits(text, _quotes(regions)) or next(offsets.countings(text))
    return [(*map(recount, _bounds(each)),) for each in regions]
