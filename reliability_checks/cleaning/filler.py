"""Rows that are no data: empty ones, and the headers of files that were joined end to end."""

from collections.abc import Callable, Iterable

import numpy as np
import pyarrow.compute as pc

from reliability_checks.arrays import from_strings, to_numpy
from reliability_checks.cleaning.ledger import Ledger
from reliability_checks.codes import Ints, Mask, each_once
from reliability_checks.errors import DataError
from reliability_checks.frozen import replace
from reliability_checks.sources.column import Column
from reliability_checks.sources.table import Table


def without_filler(table: Table, ledger: Ledger) -> tuple[Table, Ledger]:
    headings = {key: table.heading(key) for key in table.columns}
    if not headings:
        return table, ledger
    empty = _rows_where((table.columns[key], lambda c: c.is_blank) for key in headings)
    ledger = ledger.without_rows(table.count(empty), "empty")
    table = table.without(empty)
    if table.parts[0].header:
        return _without_headers(table, ledger, _repeats_of_tall_header(table))
    # Only headings with letters mark a header: a row of counts could repeat those that are numbers.
    words = [key for key, heading in headings.items() if any(map(str.isalpha, heading))]
    if len(words) < min(2, len(headings)):
        return table, ledger
    any_heading = _among({name for part in table.parts for name in part.headings.values()} - {""})
    rows = _rows_where((table.columns[key], any_heading) for key in words)
    if not len(rows):
        return table, ledger
    same = np.logical_and.reduce(
        [_holds(table.columns[key].take(rows), _among([headings[key]])) for key in words]
    )
    for row in rows[~same][:100]:
        cells = {table.columns[key].text(row).lower() for key in words}
        if cells == {headings[key].lower() for key in words}:
            raise DataError(
                f"{table.locate(row)} is a second header, with the columns in another order. "
                "Keep the joined files apart, and list them under `path`."
            )
    return _without_headers(table, ledger, rows[same])


def _repeats_of_tall_header(table: Table) -> Ints:
    """The rows that repeat any row of a header that has several."""
    found = [np.empty(0, dtype=np.int64)]
    for header in table.parts[0].header:
        cells = {key: header.get(key, "").strip() for key in table.columns}
        if any(map(str.isalpha, "".join(cells.values()))):
            found.append(_rows_where((table.columns[k], _among([c])) for k, c in cells.items()))
    return each_once(*found)


def _without_headers(table: Table, ledger: Ledger, rows: Ints) -> tuple[Table, Ledger]:
    ledger = ledger.without_rows(table.count(rows), "repeated_header")
    return replace(table.without(rows), breaks=table.positions()[rows].tolist()), ledger


def _among(names: Iterable[str]) -> Callable[[Column], Mask]:
    lowered = pc.utf8_lower(from_strings(list(names)))
    return lambda column: to_numpy(pc.is_in(pc.utf8_lower(column.values), value_set=lowered))


def _holds(column: Column, test: Callable[[Column], Mask]) -> Mask:
    return test(column)[column.codes]


def _rows_where(tests: Iterable[tuple[Column, Callable[[Column], Mask]]]) -> Ints:
    """The rows whose every cell passes. Starting with the fewest values clears most files fast."""
    (first, test), *others = sorted(tests, key=lambda each: len(each[0].held))
    found = first.rows_with(test(first))
    rows = np.empty(0, dtype=np.int64) if found is None else np.flatnonzero(found)
    for column, test in others:
        if len(rows):
            rows = rows[_holds(column.take(rows), test)]
    return rows
