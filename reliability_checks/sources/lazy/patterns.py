"""Items with the very same rows, merged by the engine into one example with a frequency.

A pattern is the sorted list of an item's rows, compared in full, so no two can collide. Since it
is a real item's rows, the usual cleaning does to it just what it would do to each of the items.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

import narwhals as nw
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reliability_checks.arrays import from_numpy, to_numpy
from reliability_checks.ratings import Ints
from reliability_checks.sources.column_plan import ColumnPlan
from reliability_checks.sources.lazy import items, raters
from reliability_checks.sources.lazy.engines import REPEATS, ROWS, SIZE
from reliability_checks.sources.lazy.frame import Field, Frame, NoCollapse, Query, fetch, totals
from reliability_checks.sources.lazy.items import ITEM
from reliability_checks.text import fold

MAX_PATTERN_ROWS = 5_000_000
ALWAYS_NAMED_ROWS = 10_000
"""So few rows are not worth the loss of the raters' diagnosis."""
_COPIES, _SUMMARY = "copies", "summary_id"
_Nameless = tuple[int, raters.RaterPseudonyms]
"""The position of the rater column, and what replaces its names."""


@dataclass(frozen=True)
class Patterns:
    columns: Mapping[int, pa.Array]
    """The examples' rows, by the column's position in the frame."""
    frequency: Ints
    """For each row."""
    count: int
    raters_numbered: bool = False


def collapse(frame: Frame, wanted: Sequence[int], roles: ColumnPlan, rows: int) -> Patterns:
    """Raises `NoCollapse` unless the patterns come to half of the `rows`, and are few enough."""
    position = {fold(frame.fields[at].heading): at for at in wanted}
    ids = [position[key] for key in dict.fromkeys(map(fold, roles.item)) if key in position]
    most = min(rows // 2, MAX_PATTERN_ROWS)
    cells = {
        at: _comparable(frame.fields[at])
        for at in wanted
        if at not in ids or items.is_read_as_a_cell(frame.fields[at], roles)
    }
    if not ids:
        return _of_rows(frame, cells, most)
    summaries = items.surveyed(frame, [frame.fields[at] for at in ids])
    grouping = _Grouping(frame, roles, ids, summaries, most)
    rater = position.get(fold(roles.rater)) if roles.dataset.layout == "long" else None
    if rater is None or rows <= ALWAYS_NAMED_ROWS:
        return grouping.patterns(cells)
    return _named_or_not(grouping, cells, rater)


def _named_or_not(grouping: _Grouping, cells: Mapping[int, nw.Expr], rater: int) -> Patterns:
    """Names stay if a check needs them, or if they are a panel's and the items still collapse."""
    frame, roles, field = grouping.frame, grouping.roles, grouping.frame.fields[rater]
    try:
        raters.refuse_needed_names(roles, grouping.summaries)
        if raters.is_panel(frame, field):
            with suppress(NoCollapse):
                return grouping.patterns(cells)
        seating = raters.RaterPseudonyms.of(
            frame, field, case_sensitive=roles.dataset.case_sensitive
        )
    except NoCollapse as needed:
        try:
            return grouping.patterns(cells)
        except NoCollapse as too_many:
            raise NoCollapse(f"{too_many}, and the raters' names must stay: {needed}") from None
    return grouping.patterns({**cells, rater: seating.key}, (rater, seating))


def _comparable(field: Field) -> nw.Expr:
    return field.cells.cast(nw.String) if field.is_text else field.cells


def _named(cells: Mapping[int, nw.Expr]) -> dict[str, nw.Expr]:
    return {f"cell{at}": expression for at, expression in cells.items()}


def _counted(query: Query, keys: Sequence[str], name: str, *more: nw.Expr) -> Query:
    grouped = query.group_by(keys).agg(nw.len().alias(name), *more)
    return grouped.with_columns(nw.col(name).cast(nw.Int64))


def _fetched(patterns: Query, most: int) -> pa.Table:
    count, rows = totals(patterns, pattern_count=nw.len(), row_count=nw.col(SIZE).sum())
    if rows > most:
        raise NoCollapse(f"its items fall into {count:,} different patterns of {rows:,} rows")
    return fetch(patterns)


def _of_rows(frame: Frame, cells: Mapping[int, nw.Expr], most: int) -> Patterns:
    """Where no column names the item, each row is one."""
    named = _named(cells)
    patterns = _counted(frame.query.select(**named), [*named], _COPIES)
    found = _fetched(patterns.with_columns(nw.lit(1).alias(SIZE)).sort(*named), most)
    columns = {at: found[name].combine_chunks() for at, name in zip(cells, named, strict=True)}
    return Patterns(columns, to_numpy(found[_COPIES].combine_chunks()), len(found))


@dataclass(frozen=True)
class _Grouping:
    frame: Frame
    roles: ColumnPlan
    ids: Sequence[int]
    summaries: Sequence[str]
    most: int

    def patterns(self, cells: Mapping[int, nw.Expr], nameless: _Nameless | None = None) -> Patterns:
        found = _fetched(self._query(cells, nameless), self.most)
        # Engines return groups in any order. Totals go last, where cleaning looks for them.
        found = found.append_column("letters", pc.utf8_length(found[ITEM]))
        last = [_SUMMARY] if self.summaries else []
        order = [(name, "ascending") for name in (*last, "letters", ITEM)]
        found = found.sort_by(order)
        lists = found[ROWS].combine_chunks()
        distinct_rows = lists.flatten()
        row = np.repeat(np.arange(len(distinct_rows)), to_numpy(distinct_rows.field(REPEATS)))
        pattern = np.repeat(np.arange(len(found)), to_numpy(pc.list_value_length(lists)))[row]
        parts = pc.split_pattern(found[ITEM].combine_chunks(), items.PART_JOINER)
        columns = {
            at: pc.list_element(parts, part).take(from_numpy(pattern))
            for part, at in enumerate(self.ids)
        }
        for at, name in zip(cells, _named(cells), strict=True):
            columns[at] = distinct_rows.field(name).take(from_numpy(row))
        if nameless:
            rater, seating = nameless
            columns[rater] = seating.stand_ins(columns[rater], pattern)
        frequency = to_numpy(found[_COPIES].combine_chunks())[pattern]
        return Patterns(columns, frequency, len(found), nameless is not None)

    def _query(self, cells: Mapping[int, nw.Expr], nameless: _Nameless | None) -> Query:
        frame, named = self.frame, _named(cells)
        fields = {f"part{at}": frame.fields[at] for at in self.ids}
        rows = frame.query.select(**{name: items.trimmed(f) for name, f in fields.items()}, **named)
        whole = items.whole_id([nw.col(name) for name in fields])
        marks = {
            f"mark_{name}": items.mark(nw.col(name), field, frame, self.roles)
            for name, field in fields.items()
        }
        if self.summaries:
            marks[_SUMMARY] = nw.when(whole.is_in(self.summaries)).then(whole).otherwise(nw.lit(""))
        rows = rows.select(*named, whole.alias(ITEM), **marks)
        if nameless:
            rater, seating = nameless
            rows = seating.seated(rows, f"cell{rater}")
        # Counting equal rows first keeps a list short where one item has very many ratings.
        rows = _counted(rows, [ITEM, *marks, *named], REPEATS)
        nested = frame.engine.nested(rows.to_native(), [ITEM, *marks], [*named, REPEATS])
        return _counted(nw.from_native(nested), [*marks, ROWS, SIZE], _COPIES, nw.col(ITEM).min())
