"""The shape of parsed JSON: which fields records have, and where an object keeps its records."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import chain
from typing import Any

from reliability_checks.errors import DataError, listed
from reliability_checks.sources.header import HEADER_SEARCH_ROWS, named_in
from reliability_checks.sources.source import Request

Record = dict[str, Any]
FieldPath = tuple[str, ...]

MAX_DEPTH = 64


def fields_of(
    records: Sequence[Record], name: str, parent: FieldPath = ()
) -> Iterator[tuple[FieldPath, type]]:
    """Every field at every depth, once for each type that it holds."""
    if len(parent) >= MAX_DEPTH:
        raise DataError(f"{name}: objects are nested deeper than the limit of {MAX_DEPTH} levels.")
    for key, values in _by_key(records).items():
        path, types = (*parent, key), set(map(type, values))
        in_order = dict.fromkeys(map(type, values)) if len(types) > 1 else types
        yield from ((path, each) for each in in_order)
        if dict in types:
            yield from fields_of([value for value in values if type(value) is dict], name, path)


def _by_key(records: Sequence[Record]) -> Mapping[str, Sequence[Any]]:
    if len(set(map(len, records))) == 1:
        with suppress(KeyError):  # Nearly always, all have the same keys.
            return {key: [record[key] for record in records] for key in records[0]}
    by_key = defaultdict(list)
    for record in records:
        for key, value in record.items():
            by_key[key].append(value)
    return by_key


def values_at(records: Sequence[Record], path: FieldPath) -> list[Any]:
    first, *deeper = path
    values = [record.get(first) for record in records]
    for key in deeper:
        values = [value.get(key) if type(value) is dict else None for value in values]
    return values


def records_within(
    document: Record, request: Request, is_alone: bool, name: str
) -> list[Record] | None:
    """The records that a top-level object holds, or None when it is itself a record."""
    required = request.required

    def score(records: Sequence[Record]) -> int:
        fields = fields_of(records[:HEADER_SEARCH_ROWS], name)
        return named_in([".".join(path) for path, _ in fields], required)

    if is_alone and (rows := _from_nested_keys(document, request, name)):
        return rows
    own = score([document])
    if required and (own == len(required) or (own and not is_alone)):
        return None
    arrays = dict(_record_arrays(document))
    scores = {path: score(records) for path, records in arrays.items()}
    best = max(scores.values(), default=0)
    if not arrays or (best <= own and (own or not is_alone)):
        return None
    tied = [path for path in arrays if scores[path] == best]
    if len(tied) == 1:
        return arrays[tied[0]]
    if set(tied) == {("schema", "fields"), ("data",)}:  # As pandas writes orient="table".
        return arrays["data",]
    raise DataError(
        f"{name} holds several lists of records: {listed(map('.'.join, tied))}. "
        "Save the one with the ratings as a file of its own."
    )


def _record_arrays(
    document: Record, parent: FieldPath = ()
) -> Iterator[tuple[FieldPath, list[Record]]]:
    for key, value in document.items():
        if type(value) is dict:
            yield from _record_arrays(value, (*parent, key))
        elif type(value) is list and set(map(type, value)) == {dict}:
            yield (*parent, key), value


def _from_nested_keys(document: Record, request: Request, name: str) -> list[Record] | None:
    """Records from {column: {row: value}}, as pandas writes, or from {rater: {item: label}}."""
    if len(document) < 2 or set(map(type, document.values())) != {dict}:
        return None
    outer, inner = list(document), list(dict.fromkeys(chain.from_iterable(document.values())))
    required = request.required
    # In a wide layout that has no item column, the keys are the items.
    lacks_item = request.is_wide and "item" in required and not named_in(outer + inner, ["item"])
    if named_in(outer, required) or (not required and all(map(str.isdigit, inner))):
        return _transposed(document, inner, keys_are_items=lacks_item)
    if not lacks_item:
        return None
    if named_in(inner, required):
        return [{"item": item, **ratings} for item, ratings in document.items()]
    if inner == [str(row) for row in range(len(inner))] or len(outer) >= len(inner):
        raise DataError(
            f"{name} has the keys {listed(outer, 5)}, which hold the keys {listed(inner, 5)}. "
            "List those that are raters as `raters`."
        )
    return _transposed(document, inner, keys_are_items=True)


def _transposed(document: Record, keys: Sequence[str], *, keys_are_items: bool) -> list[Record]:
    """A record for each of the inner `keys`. A column may lack some of them."""
    records: dict[str, Record] = {key: {"item": key} if keys_are_items else {} for key in keys}
    for column, values in document.items():
        for key, value in values.items():
            records[key][column] = value
    return list(records.values())
