"""JSON Lines straight into Arrow, for stretches that hold nothing new or unusual.

Arrow is held to the fields and types that earlier records had. It refuses any other field or type,
a repeated key and an integer that does not fit. `json_stream` then reads that stretch itself, so
every rule and message has one home.
"""

import re
from collections.abc import Collection, Mapping
from types import NoneType

import numpy as np
import pyarrow as pa
import pyarrow.json

from reliability_checks.arrays import to_numpy
from reliability_checks.sources.cells import EXACT_IN_FLOAT
from reliability_checks.sources.json_shapes import FieldPath

FieldTypes = Mapping[FieldPath, Collection[type]]
"""The types that each field has held, earliest first. A parent comes before its fields."""
Columns = dict[FieldPath, pa.Array]

_ARROW_TYPES = {
    str: pa.string(),
    int: pa.int64(),
    float: pa.float64(),
    bool: pa.bool_(),
    list: pa.list_(pa.string()),
    NoneType: pa.null(),
}
_GAP = re.compile(r"\}\s*,\s*\{")


def parse_lines(data: bytes, fields: FieldTypes) -> tuple[int, Columns] | None:
    """The number of lines and the values of each field, if each line is one such record."""
    content = np.frombuffer(data, np.uint8)
    ends = np.flatnonzero(content == ord("\n"))
    starts = np.append(0, ends[:-1] + 1)
    # No record can span lines that end in } and start with {.
    if not ((content[starts] == ord("{")) & (content[ends - 1] == ord("}"))).all():
        return None
    if len(ends) * len(fields) > len(data):
        return None  # Columns would be mostly nulls, and far larger than the text.
    try:
        table = _read(
            data, pyarrow.json.ParseOptions(_schema(fields), unexpected_field_behavior="error")
        )
        table.validate(full=True)  # An escape may stand for half a character.
    except (pa.ArrowException, UnicodeError):
        return None
    columns = _leaves(dict(zip(table.column_names, table.columns, strict=True)))
    is_exact = table.num_rows == len(ends) and all(map(_is_exact, columns.values()))
    return (len(ends), columns) if is_exact else None


def parse_members(text: str, schema: pa.Schema) -> pa.RecordBatch | None:
    """These fields of the records in comma-separated text, if they have these types.

    A gap within a record or a string is no valid JSON once a line end has replaced its comma.
    """
    if (gap := _GAP.search(text)) is None:
        return None
    data = text.replace(gap.group(), "}\n{").encode()
    try:
        return _read(
            data, pyarrow.json.ParseOptions(schema, True, unexpected_field_behavior="ignore")
        )
    except pa.ArrowException:
        return None


def _read(data: bytes, options: pyarrow.json.ParseOptions) -> pa.RecordBatch:
    whole = pyarrow.json.ReadOptions(use_threads=False, block_size=len(data) + 1)
    table = pyarrow.json.read_json(pa.BufferReader(data), whole, options)
    return table.combine_chunks().to_batches()[0]


def _schema(fields: FieldTypes) -> pa.Schema:
    members: dict[FieldPath, list[pa.Field]] = {}
    for path, types in reversed(list(fields.items())):
        kind = next((each for each in types if each is not NoneType), NoneType)
        if kind is dict:
            arrow_type = pa.struct(members.get(path, []))
        else:
            arrow_type = _ARROW_TYPES[float if kind is int and float in types else kind]
        members.setdefault(path[:-1], []).append(pa.field(path[-1], arrow_type))
    return pa.schema(members.get((), []))


def _leaves(arrays: Mapping[str, pa.Array], parent: FieldPath = ()) -> Columns:
    columns: Columns = {}
    for name, array in arrays.items():
        if pa.types.is_struct(array.type):
            inner = dict(zip(array.type.names, array.flatten(), strict=True))
            columns |= _leaves(inner, (*parent, name))
        else:
            columns[*parent, name] = array
    return columns


def _is_exact(values: pa.Array) -> bool:
    """Among decimals, Arrow rounds a long integer, and takes words such as `Inf` for numbers."""
    if values.type != pa.float64():
        return True
    return bool((np.abs(to_numpy(values.drop_null())) < EXACT_IN_FLOAT).all())
