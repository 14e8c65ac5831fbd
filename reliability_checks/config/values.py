"""The kinds of value that a config's keys take, in each form that people write them."""

import codecs
from collections.abc import Callable, Collection, Mapping
from typing import Annotated, Any, Literal, get_args

from pydantic_core import core_schema

from reliability_checks.config.forms import Form, form_of
from reliability_checks.config.reasons import HeldReason
from reliability_checks.config.templates import Template

_SCALAR = {"type": ["string", "number", "boolean"]}
_SCALARS: dict[str, Any] = {"anyOf": [_SCALAR, {"type": "array", "items": _SCALAR, "minItems": 1}]}


def _as_text(value: Any) -> Any:
    """Python callers write labels as numbers and booleans, and paths as paths."""
    return value if value is None or isinstance(value, list | tuple | dict) else str(value)


def _as_list(value: Any) -> Any:
    is_many = hasattr(value, "__iter__") and not isinstance(value, str | dict)
    return list(value) if is_many else [value]


def as_questions(value: Any) -> Any:
    """A question with no keys of its own may be written by its name alone."""
    if not isinstance(value, dict):
        if any(isinstance(name, dict | list) for name in _as_list(value)):
            raise ValueError("Write each question as `column: {its keys}`, with no `-` before it.")
        return {name: {} for name in _as_list(value)}
    return {name: {} if keys in (None, "", "null", "~") else keys for name, keys in value.items()}


def _one_or_list(value: Any, as_names: Any) -> Any:
    names = as_names(value)
    return names if isinstance(value, list | tuple) or len(names) > 1 else names[0]


def _as_condition(value: Any) -> Any:
    if not isinstance(value, dict):
        return (True, value)
    if list(value) != ["not"]:
        raise ValueError("Give a value, a list of values, or `{not: [...]}`.")
    return (False, value["not"])


def _one_column(value: Any, as_rows: Any) -> Any:
    """A rater's name, or one column with its values."""
    if isinstance(value, dict) and len(value) == 1:
        if not isinstance(next(iter(value.values())), dict):
            return as_rows(value)
    elif value not in ("", None) and not isinstance(value, dict | list | tuple):
        return str(value)
    raise ValueError("Give `peers`, one rater's name, or one column's value: {guideline: v1}.")


def _as_weights(value: Any) -> Any:
    if isinstance(value, str):
        if value not in ("none", "linear", "quadratic"):
            raise ValueError("Use none, linear, quadratic or a matrix.")
        return value
    try:
        matrix = tuple(tuple(float(cell) for cell in _as_list(row)) for row in value)
    except (TypeError, ValueError):
        raise ValueError("Write a matrix as rows of numbers: [[0, 1], [1, 0]].") from None
    if len(matrix) < 2 or any(len(row) != len(matrix) for row in matrix):
        raise ValueError("The matrix needs a row and a column for each category.")
    cells = [cell for row in matrix for cell in row]
    if any(cells[:: len(matrix) + 1]) or not any(cells) or not all(0 <= c < 1e100 for c in cells):
        raise ValueError("Weights are of disagreement: 0 on the diagonal, positive elsewhere.")
    return matrix


def _as_fixed_effects(value: Any) -> Any:
    if isinstance(value, dict):
        types = {str(name): str(type).lower() for name, type in value.items()}
        kinds = {type for name, type in types.items() if not is_interaction(name, types)}
        if "" in types or not kinds <= {"factor", "number"}:
            raise ValueError(
                "Give each column as `factor` or `number`: {site: factor, age: number}."
            )
        return {k: "interaction" if is_interaction(k, types) else v for k, v in types.items()}
    names = _as_list(value)
    if any(name in ("", None) or isinstance(name, list | tuple | dict) for name in names):
        raise ValueError("Give a list of columns, or a mapping: {site: factor, age: number}.")
    return tuple(map(str, names))


def is_interaction(name: str, effects: Collection[str]) -> bool:
    """`a:b` is one if `a` and `b` are fixed effects too. Else it is a column with a colon."""
    parts = [part.strip() for part in name.split(":")]
    return len(parts) == 2 and all(part in effects for part in parts)


def _as_geometry(value: Any) -> Any:
    names = [*value.values()] if isinstance(value, dict) else _as_list(value)
    if any(name in ("", None) or isinstance(name, list | tuple | dict) for name in names):
        raise ValueError("Give a list of columns, or a mapping: {start: begin, end: stop}.")
    columns = tuple(map(str, names))
    return dict(zip(map(str, value), columns, strict=True)) if isinstance(value, dict) else columns


def _known_encoding(name: str) -> str:
    try:
        "".encode(name)
        return codecs.lookup(name).name
    except LookupError:
        raise ValueError("Use an encoding's name, such as utf-8, cp1252 or shift_jis.") from None


def _one_character(separator: str) -> str:
    separator = {"tab": "\t", "\\t": "\t", "space": " "}.get(separator.lower(), separator)
    if len(separator.encode()) != 1 or separator in '"\r\n\0\x1e' or separator.isalnum():
        raise ValueError('Use one character in quotes, such as ";", or the word tab.')
    return separator


def _template(text: str) -> str:
    Template.of(text)
    return text


def one_of(*choices: str) -> Form:
    """A `Literal` whose choices come from a table."""
    return Form(core_schema.literal_schema([*choices]))


def number(**bounds: Any) -> Form:
    return Form(core_schema.float_schema(allow_inf_nan=False, **bounds))


def count(most: int) -> Form:
    return Form(core_schema.int_schema(ge=1, le=most))


def _one_or_more(member: Form, least: int = 1) -> Form:
    members = core_schema.tuple_schema([member.schema], variadic_item_index=0, min_length=least)
    return Form(members).after(_as_list).shown_as(_SCALARS)


def _read_by(read: Callable[[Any], Any], *written: Mapping[str, Any]) -> Form:
    return Form(core_schema.no_info_plain_validator_function(read)).shown_as({"anyOf": [*written]})


_TEXT = form_of(str).after(_as_text).shown_as(_SCALAR)
_NAME = Form(core_schema.str_schema(min_length=1)).after(_as_text).shown_as(_SCALAR)
_TEXTS, _NAMES = _one_or_more(_TEXT), _one_or_more(_NAME)
Text = Annotated[str, _TEXT]
Name = Annotated[str, _NAME]
TemplateText = Annotated[str, _NAME.then(_template)]
Texts = Annotated[tuple[str, ...], _TEXTS]
Names = Annotated[tuple[str, ...], _NAMES]
NameOrNames = Annotated[str | tuple[str, ...], _NAMES.inside(_one_or_list)]
Separator = Annotated[str, form_of(str).then(_one_character)]
Encoding = Annotated[str, form_of(str).then(_known_encoding)]
Threshold = Annotated[float, number(ge=-1, le=1)]
Share = Annotated[float, number(gt=0, le=1)]
Count = Annotated[int, count(10**12)]
Range = Annotated[tuple[float, float], Form(core_schema.tuple_schema([number().schema] * 2))]

_NOT = {"properties": {"not": _SCALARS}, "required": ["not"], "additionalProperties": False}
Condition = Annotated[
    tuple[bool, tuple[str, ...]],
    Form(core_schema.tuple_schema([form_of(bool).schema, _TEXTS.schema]))
    .after(_as_condition)
    .shown_as({"anyOf": [*_SCALARS["anyOf"], {"type": "object", **_NOT}]}),
]
"""Whether rows with these values are kept or dropped, and the values."""
Where = dict[Name, Condition]
_ONE_COLUMN = {"type": "object", "additionalProperties": _SCALARS, "maxProperties": 1}
RivalKey = Annotated[
    str | dict[str, tuple[str, ...]],
    form_of(dict[Name, Texts]).inside(_one_column).shown_as({"anyOf": [_SCALAR, _ONE_COLUMN]}),
]
_REASON = {"enum": [*get_args(HeldReason)]}
Reasons = Annotated[
    tuple[HeldReason, ...],
    _one_or_more(form_of(HeldReason), least=0).shown_as(
        {"anyOf": [_REASON, {"type": "array", "items": _REASON}]}
    ),
]
_MATRIX = {"type": "array", "items": {"type": "array", "items": {"type": "number"}}}
WeightsKey = Annotated[
    Any, _read_by(_as_weights, {"enum": ["none", "linear", "quadratic"]}, _MATRIX)
]
GeometryKey = Annotated[
    tuple[str, ...] | dict[str, str], _read_by(_as_geometry, *_SCALARS["anyOf"], {"type": "object"})
]
EffectType = Literal["factor", "number"]
_EFFECT_TYPES = {
    "type": "object",
    "additionalProperties": {"enum": ["factor", "number", "interaction"]},
}
FixedEffectsKey = Annotated[
    tuple[str, ...] | dict[str, EffectType | Literal["interaction"]] | None,
    _read_by(_as_fixed_effects, *_SCALARS["anyOf"], _EFFECT_TYPES),
]
