"""Leaving out who gave a rating, so that a crowd's items fall into few patterns."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import narwhals as nw
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reliability_checks.arrays import TEXT, from_numpy, from_strings, to_numpy
from reliability_checks.cleaning.summaries import (
    MOST_CANDIDATES,
    SUMMARY_HEADING,
    VERDICT_NAME,
)
from reliability_checks.errors import quoted
from reliability_checks.ratings import Ints
from reliability_checks.sources.column_plan import ColumnPlan
from reliability_checks.sources.lazy.frame import (
    Field,
    Frame,
    NoCollapse,
    Query,
    as_read,
    fetch,
    totals,
)
from reliability_checks.sources.lazy.items import ITEM, SPACE, trimmed
from reliability_checks.text import fold, name_key

MAX_SPELLINGS = 2_000_000
LARGEST_PANEL = 25


def refuse_needed_names(roles: ColumnPlan, summaries: Sequence[str]) -> None:
    dataset = roles.dataset
    if dataset.raters or fold(roles.rater) in map(fold, (*roles.extras, *roles.item)):
        raise NoCollapse("the config selects or groups by rater")
    for check in roles.checks:
        names_one = check.raters or check.candidates or check.reference
        if (
            names_one
            or check.per in ("rater", "pair")
            or check.definition.raters == "ignored"
            or check.definition.needs_raters(check.options)
        ):
            raise NoCollapse(f"check {quoted(check.name)} needs to know who gave each rating")
    if summaries:
        raise NoCollapse(f"item {quoted(summaries[0])} may hold each rater's total")


def is_panel(frame: Frame, field: Field) -> bool:
    names = frame.query.select(spelling=field.text()).unique()
    return totals(names, name_count=nw.len())[0] <= LARGEST_PANEL


@dataclass(frozen=True)
class RaterPseudonyms:
    """Replaces each rater by a seat, which shows only what cleaning needs to know."""

    key: nw.Expr
    """The same for all of a rater's spellings."""
    kept: Mapping[str, str]
    """By key, the names that mean something: blank, a repeated heading, or perhaps a total."""

    @staticmethod
    def of(frame: Frame, field: Field, *, case_sensitive: bool) -> RaterPseudonyms:
        spellings = frame.query.select(spelling=field.cells).unique()
        spelled = replace(field, cells=nw.col("spelling"))
        found = fetch(
            spellings.head(MAX_SPELLINGS + 1).with_columns(
                key=_key(spelled, case_sensitive), text=spelled.text()
            )
        )
        names = _names_by_key(found, case_sensitive)
        # Tidying every row's rater is a large part of the engine's work, and seldom needed.
        is_tidy = found["key"].equals(found["text"])
        key = field.text() if is_tidy else _key(field, case_sensitive)
        is_headed = re.compile(f"{SUMMARY_HEADING}|{VERDICT_NAME}", re.IGNORECASE).search
        headed = sorted(filter(is_headed, names), key=lambda each: (len(each), each))
        heading = [each for each in names if fold(each) == fold(field.heading)]
        kept = {each: names[each] for each in (*heading, *headed[:MOST_CANDIDATES])}
        return RaterPseudonyms(key, {"": "", **kept})

    def seated(self, rows: Query, column: str) -> Query:
        """Seats are positive where an item's rows share a rater, and negative for kept names."""
        key = nw.col(column)
        rows = rows.with_columns(times=nw.len().over(ITEM, column), at=key.rank("dense").over(ITEM))
        shared = nw.when(nw.col("times") > 1).then(nw.col("at").cast(nw.Int64)).otherwise(0)
        seats = {each: -1 - at for at, each in enumerate(self.kept)}
        seat = key.replace_strict(seats, default=shared, return_dtype=nw.Int64)
        return rows.with_columns(seat.alias(column)).drop("times", "at")

    def stand_ins(self, seats: pa.Array, item: Ints) -> pa.Array:
        """Raters that are the same within an item only where the real ones were."""
        seat = to_numpy(seats)
        place = np.arange(len(item)) - item.searchsorted(item)
        numbers = from_numpy(np.where(seat == 0, -1 - place, seat)).cast(TEXT)
        names = from_strings([*self.kept.values()]).take(from_numpy((-1 - seat).clip(0)))
        return pc.if_else(from_numpy(seat < 0), names, numbers)


def _key(field: Field, case_sensitive: bool) -> nw.Expr:
    """As near to `name_key` as every engine can come."""
    if not field.is_text:
        return field.text()
    key = trimmed(field).str.replace_all(f"{SPACE}+", " ")
    key = key if case_sensitive else key.str.to_lowercase()
    is_whole = key.str.contains(r"^[0-9]+\.0+$")
    return nw.when(is_whole).then(key.str.replace_all(r"\.0+$", "")).otherwise(key)


def _names_by_key(found: pa.Table, case_sensitive: bool) -> dict[str, str]:
    """Raises `NoCollapse` unless the engine's keys merge just the spellings that cleaning would."""
    if len(found) > MAX_SPELLINGS:
        raise NoCollapse(f"there are over {MAX_SPELLINGS:,} raters")
    texts = as_read(found["spelling"].combine_chunks()).to_pylist()
    keys = found["key"].to_pylist()
    ours_of, theirs_of = {"": ""}, {"": ""}
    for text, theirs in zip(texts, keys, strict=True):
        ours = name_key(text, case_sensitive=case_sensitive)
        if ours_of.setdefault(theirs, ours) != ours or theirs_of.setdefault(ours, theirs) != theirs:
            raise NoCollapse(f"the engine cannot match the spellings of rater {quoted(text)}")
    return dict(zip(keys, texts, strict=True))
