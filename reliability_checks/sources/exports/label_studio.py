"""Label Studio's JSON export, as one row for each annotation."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cache, lru_cache, partial
from typing import TYPE_CHECKING, Any, get_args

from reliability_checks.config.geometry import Shape
from reliability_checks.errors import DataError, quoted
from reliability_checks.frozen import replace
from reliability_checks.sources.exports.export_format import (
    ExportFormat,
    choices_as_rating,
    is_json_with,
)
from reliability_checks.sources.source import InputFile, Request, Source
from reliability_checks.text import fold

if TYPE_CHECKING:
    from reliability_checks.sources.json_shapes import Record
    from reliability_checks.sources.json_stream import RecordBlock

_ANSWER_KEYS = ("choices", "rating", "number", "taxonomy", "selected")
_WHOLE_TASK_KEYS = frozenset((*_ANSWER_KEYS, "text", "datetime"))
"""A result whose value has any other key is a region, or is about one."""
_ANSWER_TYPES = ("choices", "rating", "number", "taxonomy", "textarea", "datetime")
MALFORMED = (KeyError, TypeError, AttributeError, ValueError)
"""What reading a record as a task raises if it is none."""
_SHAPES = (
    ("sequence", "boxes in a video"),
    ("ranges", "ranges of a video's frames"),
    ("rle", "brush masks"),
    ("imageDataURL", "brush masks"),
    ("radiusX", "ellipses"),
    ("vertices", "vectors"),
    ("points", "polygons"),
    ("height", "boxes"),
    ("x", "keypoints"),
    ("globalOffsets", "spans"),
    ("startOffset", "spans of paragraphs or HTML without `globalOffsets`"),
    ("channel", "segments"),
    ("instant", "segments"),
    ("start", "spans"),
)
"""What a region is, by the first of these keys that its value has."""
_OWN_FIELDS = frozenset(("id", "completed_by", "data", "meta", "annotation"))
_ANNOTATION_COLUMNS = [
    (field, f"annotation.{field}")
    for field in (
        *("id", "ground_truth", "lead_time", "created_at", "updated_at"),
        *("parent_annotation", "parent_prediction"),
    )
]


def _open(file: InputFile, request: Request) -> Source:
    from reliability_checks.sources.exports.derived import with_empty_sets
    from reliability_checks.sources.json_records import records_source
    from reliability_checks.sources.json_stream import RecordBlock

    other_controls: dict[str, str | None] = {}
    """Those that give no rating, with the shape that each draws."""

    @cache
    def column_of(control: str) -> tuple[str, bool]:
        """Its name, and whether it holds sets."""
        column = control if _is_question(control) else f"result.{control}"
        return column, request.holds_sets(column)

    def row_of(task: Record, annotation: Record) -> Record:
        row = own_fields(task, annotation)
        for control, answer in _answers(annotation["result"] or (), other_controls).items():
            column, holds_sets = column_of(control)
            row[column] = choices_as_rating(answer, holds_sets)
        return row

    def blocks() -> Iterator[RecordBlock]:
        for block in read_tasks(file, request):
            rows: list[Record] = []
            tasks: list[Any] = []
            reasons: list[str | None] = []
            for at, task in enumerate(block.records):
                try:
                    for annotation in annotations_of(task):
                        rows.append(row_of(task, annotation))
                        reasons.append(exclusion(annotation))
                except MALFORMED:
                    raise not_a_task(file, block, at) from None
                tasks += [task.get("id")] * (len(rows) - len(tasks))
            yield RecordBlock(rows, partial(place_of, tasks), reasons)

    optional = (*request.optional, "id", "completed_by")
    source = records_source(file.name, blocks, replace(request, optional=optional), _is_question)
    if not source.columns:
        raise DataError(f"{file.name}: none of its tasks has an annotation yet.")
    questions = _questions(source.columns)
    named = set(map(fold, request.required)) - set(map(fold, source.columns))
    for name, shape in other_controls.items():
        if shape in get_args(Shape) and (fold(name) in named or not (questions or request.ratings)):
            raise DataError(
                f"{file.name}: {quoted(name)} marks regions. To compare them, set "
                f"`regions: {shape}`, and check them with f1."
            )
        if fold(name) in named:
            raise DataError(
                f"{file.name}: {quoted(name)} marks regions or holds free text. Only a choice, "
                "rating, number, taxonomy or pairwise answer about a whole task is a rating."
            )
    return with_empty_sets(source, request, questions)


def read_tasks(file: InputFile, request: Request) -> Iterator[RecordBlock]:
    from reliability_checks.sources.json_stream import read_blocks

    return read_blocks(file, replace(request, required=("id", "data", "annotations")))


def annotations_of(task: Record) -> Sequence[Record]:
    return task["completions" if "completions" in task else "annotations"] or ()


def not_a_task(file: InputFile, block: RecordBlock, at: int) -> DataError:
    return DataError(
        f"{file.name}, {block.place(at)}: this is not a Label Studio task with its "
        "`annotations`. Export the project as JSON, not JSON-MIN."
    )


def shape_of(result: Record) -> str | None:
    """What kind of region the result is, or is about. None if it is about the whole task."""
    value = result.get("value") or {}
    if _WHOLE_TASK_KEYS.issuperset(value):
        return None
    shape = _shape_with(*value) or f"{result.get('type')} regions"
    if "item_index" in result:
        return f"{shape} on a task's several images"
    return "segments" if shape == "spans" and "original_length" in result else shape


@lru_cache
def _shape_with(*keys: str) -> str | None:
    return next((name for key, name in _SHAPES if key in keys), None)


def is_answer(result: Record) -> bool:
    """Whether a region's result says something about it, other than its label."""
    return result.get("type") in _ANSWER_TYPES


def label_of(choice: Any) -> Any:
    """A taxonomy, or nested choices, gives each label as its path."""
    return " > ".join(map(str, choice)) if type(choice) is list else choice


def exclusion(annotation: Record) -> str | None:
    return "cancelled" if annotation.get("was_cancelled") or annotation.get("skipped") else None


def place_of(tasks: Sequence[Any], at: int) -> str:
    return f"task {quoted(tasks[at]) if isinstance(tasks[at], str) else tasks[at]}"


def _answers(
    results: Sequence[Record], other_controls: dict[str, str | None]
) -> dict[str, list[Any]]:
    """By control. Those that give no answer are entered in `other_controls`."""
    answers: dict[str, list[Any]] = {}
    regions = _region_ids(results) if len(results) > 1 else ()
    for result in results:
        if "from_name" not in result:
            continue  # A relation between regions.
        name = str(result["from_name"])
        answer = None if regions and result.get("id") in regions else _answer(result)
        if answer is None:
            if name not in other_controls:
                other_controls[name] = None if is_answer(result) else shape_of(result)
        else:
            answers[name] = answers[name] + answer if name in answers else answer
    return answers


def own_fields(task: Record, annotation: Record) -> Record:
    rater = annotation.get("completed_by")
    row = {
        "id": task.get("id"),
        "completed_by": rater.get("id", rater.get("email")) if type(rater) is dict else rater,
    }
    for field in ("data", "meta"):
        if task.get(field):
            row[field] = task[field]
    for field, column in _ANNOTATION_COLUMNS:
        if field in annotation:
            row[column] = annotation[field]
    return row


def _region_ids(results: Sequence[Record]) -> set[Any]:
    """An answer about a region shares its id."""
    regions = (each for each in results if not _WHOLE_TASK_KEYS.issuperset(each.get("value") or ()))
    return {each.get("id") for each in regions} - {None}


def _answer(result: Record) -> list[Any] | None:
    """What was chosen for the task as a whole; None for any other kind of result."""
    value = result.get("value") or {}
    if "item_index" in result or not _WHOLE_TASK_KEYS.issuperset(value):
        return None
    for key in _ANSWER_KEYS:
        if key in value:
            given = value[key] if type(value[key]) is list else [value[key]]
            if len(given) == 1 and type(given[0]) is str:
                return given
            return [label_of(choice) for choice in given if choice is not None]
    return None


def _is_question(column: str) -> bool:
    return column.partition(".")[0].casefold() not in _OWN_FIELDS


def _questions(columns: Sequence[str]) -> list[str]:
    return list(filter(_is_question, columns))


LABEL_STUDIO = ExportFormat(
    _open,
    item="id",
    rater="completed_by",
    questions=_questions,
    is_its_file=lambda head: is_json_with(head, "completed_by", "result", "from_name"),
)
