"""Leaving out who gave a rating, so that a crowd's items fall into few patterns."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence

import narwhals as nw
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reliability_checks.arrays import TEXT, from_numpy, from_strings, to_numpy
from reliability_checks.codes import Ints
from reliability_checks.errors import quoted
from reliability_checks.frozen import Frozen, replace
from reliability_checks.sources.column_plan import ColumnPlan
from reliability_checks.sources.headings import DERIVED_WORD, SUMMARY_HEADING
from reliability_checks.sources.lazy.frame import (
    EngineColumn,
    EngineFrame,
    NoCollapse,
    Query,
    as_local_text,
    fetch,
    totals,
)
from reliability_checks.sources.lazy.items import ITEM, SPACE, trimmed
from reliability_checks.text import fold, name_key

MAX_SPELLINGS = 2_000_000
LARGEST_PANEL = 25
_MOST_KEPT_NAMES = 200


def refuse_needed_names(plan: ColumnPlan, summaries: Sequence[str]) -> None:
    dataset = plan.dataset
    if dataset.raters or fold(plan.rater) in map(fold, (*plan.extras, *plan.item)):
        raise NoCollapse("the config selects or groups by rater")
    if dataset.replicate:
        raise NoCollapse("a rater's replicates must be told from other raters' ratings")
    for check in plan.checks:
        names_one = check.raters or check.named_raters or check.reference
        if (
            names_one
            or check.per in ("rater", "pair")
            or check.definition.raters == "ignored"
            or check.definition.needs_raters(check.options)
        ):
            raise NoCollapse(f"check {quoted(check.name)} needs to know who gave each rating")
    if summaries:
        raise NoCollapse(f"item {quoted(summaries[0])} may hold each rater's total")


def is_panel(frame: EngineFrame, column: EngineColumn) -> bool:
    names = frame.query.select(spelling=column.text()).unique()
    return totals(names, name_count=nw.len())[0] <= LARGEST_PANEL


class RaterPseudonyms(Frozen):
    """Replaces raters' names by numbers that show only which rows of an item share a rater."""

    key: nw.Expr
    """The same for all of a rater's spellings."""
    kept: Mapping[str, str]
    """By key, the names that cleaning acts on: a blank, a repeated heading, a possible total."""

    @staticmethod
    def of(frame: EngineFrame, column: EngineColumn, *, case_sensitive: bool) -> RaterPseudonyms:
        spellings = frame.query.select(spelling=column.cells).unique()
        spelled = replace(column, cells=nw.col("spelling"))
        found = fetch(
            spellings.head(MAX_SPELLINGS + 1).with_columns(
                key=_key(spelled, case_sensitive), text=spelled.text()
            )
        )
        names = _names_by_key(found, case_sensitive)
        # Tidying every row's rater is a large part of the engine's work, and seldom needed.
        is_tidy = found["key"].equals(found["text"])
        key = column.text() if is_tidy else _key(column, case_sensitive)
        is_derived = re.compile(f"{SUMMARY_HEADING}|{DERIVED_WORD}", re.IGNORECASE).search
        heading = fold(column.heading)
        kept = {k: names[k] for k in sorted(names) if is_derived(k) or fold(k) == heading}
        if len(kept) > _MOST_KEPT_NAMES:
            raise NoCollapse(
                f"over {_MOST_KEPT_NAMES} raters are named like a total or a consensus"
            )
        return RaterPseudonyms(key, {"": "", **kept})

    def pseudonymised(self, rows: Query, name: str) -> Query:
        """Number raters: 0 if they rated the item once, positive if again, negative if kept."""
        key = nw.col(name)
        rows = rows.with_columns(times=nw.len().over(ITEM, name), at=key.rank("dense").over(ITEM))
        shared = nw.when(nw.col("times") > 1).then(nw.col("at").cast(nw.Int64)).otherwise(0)
        numbers = {each: -1 - at for at, each in enumerate(self.kept)}
        number = key.replace_strict(numbers, default=shared, return_dtype=nw.Int64)
        return rows.with_columns(number.alias(name)).drop("times", "at")

    def as_names(self, numbers: pa.Array, item: Ints) -> pa.Array:
        """Names for the numbers, equal within an item only where the real names were."""
        number = to_numpy(numbers)
        place = np.arange(len(item)) - item.searchsorted(item)
        made_up = from_numpy(np.where(number == 0, -1 - place, number)).cast(TEXT)
        names = from_strings([*self.kept.values()]).take(from_numpy((-1 - number).clip(0)))
        return pc.if_else(from_numpy(number < 0), names, made_up)


def _key(column: EngineColumn, case_sensitive: bool) -> nw.Expr:
    """As near to `name_key` as every engine can come."""
    if not column.is_text:
        return column.text()
    key = trimmed(column).str.replace_all(f"{SPACE}+", " ")
    key = key if case_sensitive else key.str.to_lowercase()
    is_whole = key.str.contains(r"^[0-9]+\.0+$")
    return nw.when(is_whole).then(key.str.replace_all(r"\.0+$", "")).otherwise(key)


def _names_by_key(found: pa.Table, case_sensitive: bool) -> dict[str, str]:
    """Raises `NoCollapse` unless the engine's keys merge just the spellings that cleaning would."""
    if len(found) > MAX_SPELLINGS:
        raise NoCollapse(f"there are over {MAX_SPELLINGS:,} raters")
    texts = as_local_text(found["spelling"].combine_chunks()).to_pylist()
    keys = found["key"].to_pylist()
    ours_of, theirs_of = {"": ""}, {"": ""}
    for text, theirs in zip(texts, keys, strict=True):
        ours = name_key(text, case_sensitive=case_sensitive)
        if ours_of.setdefault(theirs, ours) != ours or theirs_of.setdefault(ours, theirs) != theirs:
            raise NoCollapse(f"the engine cannot match the spellings of rater {quoted(text)}")
    return dict(zip(keys, texts, strict=True))
