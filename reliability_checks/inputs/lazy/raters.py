"""Leaving out who gave a rating, so that a crowd's items fall into few patterns."""

from __future__ import annotations

import re
from collections.abc import Sequence

import narwhals as nw
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reliability_checks.errors import quoted
from reliability_checks.inputs.arrays import from_numpy, to_numpy
from reliability_checks.inputs.cleaning.summaries import SUMMARY_HEADING
from reliability_checks.inputs.encoding import encode, join
from reliability_checks.inputs.lazy.frame import Field, Frame, NoCollapse, Query, fetch, totals
from reliability_checks.inputs.lazy.items import ITEM, SPACE, trimmed
from reliability_checks.inputs.roles import Roles
from reliability_checks.inputs.text import fold, name_key
from reliability_checks.ratings import Ints

MAX_SPELLINGS = 2_000_000
LARGEST_PANEL = 25
NOTE = (
    "The engine merged items without their raters' names, so raters were not counted, diagnosed "
    "or checked for copying. A check with `per: rater` keeps the names."
)
_HEADING, _BLANK, _ONCE = -2, -1, 0


def refuse_needed_names(roles: Roles, summaries: Sequence[str]) -> None:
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


def rater_key(frame: Frame, field: Field, *, case_sensitive: bool) -> nw.Expr:
    """One key for all of a rater's spellings, once it is shown to merge just what cleaning does."""
    key = trimmed(field)
    if field.is_text:
        key = key.str.replace_all(f"{SPACE}+", " ")
        key = key if case_sensitive else key.str.to_lowercase()
        is_whole = key.str.contains(r"^[0-9]+\.0+$")
        key = nw.when(is_whole).then(key.str.replace_all(r"\.0+$", "")).otherwise(key)
    spellings = frame.query.select(spelling=field.cells, rater_key=key).unique()
    found = fetch(spellings.head(MAX_SPELLINGS + 1))
    if len(found) > MAX_SPELLINGS:
        raise NoCollapse(f"there are over {MAX_SPELLINGS:,} raters")
    column = join([encode(found["spelling"].combine_chunks())], distinct=False)
    texts = column.values.take(from_numpy(column.codes)).to_pylist()
    ours_of, theirs_of = {"": ""}, {"": ""}
    for text, theirs in zip(texts, found["rater_key"].to_pylist(), strict=True):
        ours = name_key(text, case_sensitive=case_sensitive)
        if ours_of.setdefault(theirs, ours) != ours or theirs_of.setdefault(ours, theirs) != theirs:
            raise NoCollapse(f"the engine cannot match the spellings of rater {quoted(text)}")
        if re.search(SUMMARY_HEADING, text, re.IGNORECASE):
            raise NoCollapse(f"rater {quoted(text)} may hold the others' total or mean")
    return key


def without_names(rows: Query, column: str, heading: str) -> Query:
    """In place of each key, what cleaning needs: is it blank or a heading, and who shares it."""
    key = nw.col(column)
    rows = rows.with_columns(times=nw.len().over(ITEM, column), seat=key.rank("dense").over(ITEM))
    seat = nw.col("seat").cast(nw.Int64)
    for applies, instead in (
        (nw.col("times") == 1, _ONCE),
        (key == "", _BLANK),
        (key.str.to_lowercase() == heading.strip().lower(), _HEADING),
    ):
        seat = nw.when(applies).then(nw.lit(instead, nw.Int64)).otherwise(seat)
    return rows.with_columns(seat.cast(nw.Int64).alias(column)).drop("times", "seat")


def numbered(seats: pa.Array, item: Ints, heading: str) -> pa.Array:
    """Stand-in raters for `without_names`: the same within an item only where the rater was."""
    seat = to_numpy(seats)
    place = np.arange(len(item)) - item.searchsorted(item)
    numbers = pa.array(np.where(seat == _ONCE, -1 - place, seat), mask=seat == _BLANK)
    return pc.if_else(from_numpy(seat == _HEADING), heading, numbers.cast(pa.string()))
