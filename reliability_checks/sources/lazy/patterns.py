"""Items with the very same rows, merged by the engine into one example with a frequency.

A pattern is the sorted list of an item's rows. Patterns are compared in full, not by a hash. The
example is a real item, so cleaning treats it just as it would treat each item that it stands for.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress

import narwhals as nw
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reliability_checks.arrays import from_numpy, to_numpy
from reliability_checks.codes import Ints
from reliability_checks.frozen import Frozen
from reliability_checks.sources.column_plan import ColumnPlan
from reliability_checks.sources.lazy import items, raters
from reliability_checks.sources.lazy.engines import REPEATS, ROWS, SIZE
from reliability_checks.sources.lazy.frame import (
    EngineColumn,
    EngineFrame,
    NoCollapse,
    Query,
    fetch,
    totals,
)
from reliability_checks.sources.lazy.items import ITEM
from reliability_checks.text import fold

MAX_PATTERN_ROWS = 5_000_000
ALWAYS_NAMED_ROWS = 10_000
"""Up to this size raters keep their names: fetching is cheap, and diagnosis needs them."""
_COPIES, _SUMMARY = "copies", "summary_id"
_Pseudonymised = tuple[int, raters.RaterPseudonyms]
"""The position of the rater column, and what replaces its names."""


class Patterns(Frozen):
    columns: Mapping[int, pa.Array]
    """The examples' rows, by the column's position in the frame."""
    frequency: Ints
    """For each row."""
    count: int
    raters_numbered: bool = False


def collapse(frame: EngineFrame, wanted: Sequence[int], plan: ColumnPlan, rows: int) -> Patterns:
    """Raises `NoCollapse` if the patterns hold over half of the `rows`, or too many to fetch."""
    position = {fold(frame.columns[at].heading): at for at in wanted}
    ids = [position[key] for key in dict.fromkeys(map(fold, plan.item)) if key in position]
    most = min(rows // 2, MAX_PATTERN_ROWS)
    cells = {
        at: _comparable(frame.columns[at])
        for at in wanted
        if at not in ids or items.is_read_as_a_cell(frame.columns[at], plan)
    }
    if not ids:
        return _row_patterns(frame, cells, most)
    summaries = items.summary_ids(frame, [frame.columns[at] for at in ids])
    if "unmatched_ids" not in plan.dataset.allow:
        items.refuse_near_matches(frame, [frame.columns[at] for at in ids])
    grouping = _Grouping(frame, plan, ids, summaries, most)
    rater = position.get(fold(plan.rater)) if plan.dataset.shape == "long" else None
    if fold(plan.rater) in {*plan.fields, *map(fold, plan.dataset.extract)}:
        rater = None
    if rater is None or rows <= ALWAYS_NAMED_ROWS:
        return grouping.patterns(cells)
    return _with_or_without_names(grouping, cells, rater)


def _with_or_without_names(
    grouping: _Grouping, cells: Mapping[int, nw.Expr], rater: int
) -> Patterns:
    """Keep raters' names if a check needs them, or if they are few and the items still merge."""
    frame, plan, column = grouping.frame, grouping.plan, grouping.frame.columns[rater]
    try:
        raters.refuse_needed_names(plan, grouping.summaries)
        if raters.is_panel(frame, column):
            with suppress(NoCollapse):
                return grouping.patterns(cells)
        pseudonyms = raters.RaterPseudonyms.of(
            frame, column, case_sensitive=plan.dataset.case_sensitive
        )
    except NoCollapse as needed:
        try:
            return grouping.patterns(cells)
        except NoCollapse as too_many:
            raise NoCollapse(f"{too_many}, and the raters' names must stay: {needed}") from None
    return grouping.patterns({**cells, rater: pseudonyms.key}, (rater, pseudonyms))


def _comparable(column: EngineColumn) -> nw.Expr:
    return column.cells.cast(nw.String) if column.is_text else column.cells


def _aliased(cells: Mapping[int, nw.Expr]) -> dict[str, nw.Expr]:
    return {f"cell{at}": expression for at, expression in cells.items()}


def _group_counts(query: Query, keys: Sequence[str], name: str, *more: nw.Expr) -> Query:
    grouped = query.group_by(keys).agg(nw.len().alias(name), *more)
    return grouped.with_columns(nw.col(name).cast(nw.Int64))


def _fetch_within_limit(patterns: Query, most: int) -> pa.Table:
    count, rows = totals(patterns, pattern_count=nw.len(), row_count=nw.col(SIZE).sum())
    if rows > most:
        raise NoCollapse(f"its items fall into {count:,} different patterns of {rows:,} rows")
    return fetch(patterns)


def _row_patterns(frame: EngineFrame, cells: Mapping[int, nw.Expr], most: int) -> Patterns:
    """The patterns of a frame with no item column, in which each row is an item."""
    named = _aliased(cells)
    patterns = _group_counts(frame.query.select(**named), [*named], _COPIES)
    found = _fetch_within_limit(patterns.with_columns(nw.lit(1).alias(SIZE)).sort(*named), most)
    columns = {at: found[name].combine_chunks() for at, name in zip(cells, named, strict=True)}
    return Patterns(columns, to_numpy(found[_COPIES].combine_chunks()), len(found))


class _Grouping(Frozen):
    frame: EngineFrame
    plan: ColumnPlan
    ids: Sequence[int]
    summaries: Sequence[str]
    most: int

    def patterns(
        self, cells: Mapping[int, nw.Expr], pseudonymised: _Pseudonymised | None = None
    ) -> Patterns:
        found = _fetch_within_limit(self._query(cells, pseudonymised), self.most)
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
        for at, name in zip(cells, _aliased(cells), strict=True):
            columns[at] = distinct_rows.field(name).take(from_numpy(row))
        if pseudonymised:
            rater, pseudonyms = pseudonymised
            columns[rater] = pseudonyms.as_names(columns[rater], pattern)
        frequency = to_numpy(found[_COPIES].combine_chunks())[pattern]
        return Patterns(columns, frequency, len(found), pseudonymised is not None)

    def _query(self, cells: Mapping[int, nw.Expr], pseudonymised: _Pseudonymised | None) -> Query:
        frame, named = self.frame, _aliased(cells)
        parts = {f"part{at}": frame.columns[at] for at in self.ids}
        rows = frame.query.select(**{name: items.trimmed(f) for name, f in parts.items()}, **named)
        whole = items.whole_id([nw.col(name) for name in parts])
        specials = {
            f"special_{name}": items.special_value(nw.col(name), column, frame, self.plan)
            for name, column in parts.items()
        }
        if self.summaries:
            specials[_SUMMARY] = (
                nw.when(whole.is_in(self.summaries)).then(whole).otherwise(nw.lit(""))
            )
        rows = rows.select(*named, whole.alias(ITEM), **specials)
        if pseudonymised:
            rater, pseudonyms = pseudonymised
            rows = pseudonyms.pseudonymised(rows, f"cell{rater}")
        # Counting equal rows first keeps a list short where one item has very many ratings.
        rows = _group_counts(rows, [ITEM, *specials, *named], REPEATS)
        nested = frame.engine.nested(rows.to_native(), [ITEM, *specials], [*named, REPEATS])
        return _group_counts(
            nw.from_native(nested), [*specials, ROWS, SIZE], _COPIES, nw.col(ITEM).min()
        )
