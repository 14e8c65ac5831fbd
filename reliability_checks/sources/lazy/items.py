"""Item ids in the engine: when two are the same, and which must stay out of any pattern."""

from __future__ import annotations

from collections.abc import Sequence

import narwhals as nw
import pyarrow.compute as pc

from reliability_checks.errors import quoted
from reliability_checks.sources.column_plan import ColumnPlan
from reliability_checks.sources.headings import SUMMARY_HEADING
from reliability_checks.sources.lazy.frame import (
    EngineColumn,
    EngineFrame,
    NoCollapse,
    Query,
    as_local_text,
    fetch,
    totals,
)
from reliability_checks.sources.loose_ids import RESPELLINGS
from reliability_checks.sources.table import ITEM_JOINER
from reliability_checks.text import fold

ITEM = "item_id"
PART_JOINER = "\x1f"
SPACE = "[\\t-\\r \x85\xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000]"
_LETTERS = "\u0391-\u03ce\u0400-\u0482\u3041-\u3096\u30a0-\u30ff\u4e00-\u9fff\uac00-\ud7a3"
"""Plain Greek, Cyrillic, kana, Han and Hangul."""
_MAY_BE_RESPELLED = f"[^\\t-\\r -\u02ff{_LETTERS}]"
"""Characters that Unicode normalisation may change. An id without any is only trimmed."""


def trimmed(column: EngineColumn) -> nw.Expr:
    text = column.text()
    return text.str.replace_all(f"^{SPACE}+|{SPACE}+$", "") if column.is_text else text


def whole_id(parts: Sequence[nw.Expr]) -> nw.Expr:
    return nw.concat_str(parts, separator=PART_JOINER) if len(parts) > 1 else parts[0]


def summary_ids(frame: EngineFrame, columns: Sequence[EngineColumn]) -> list[str]:
    """The ids that may head a row of totals. Refuses ids that the engine would not match."""
    if not any(column.is_text for column in columns):
        return []
    ids = frame.query.select(**{f"part{at}": trimmed(column) for at, column in enumerate(columns)})
    parts = [nw.col(name) for name in ids.columns]
    is_unusual = nw.any_horizontal(
        (p.str.contains(_MAY_BE_RESPELLED) for p in parts), ignore_nulls=True
    )
    is_headed = whole_id(parts).str.to_lowercase().str.contains(SUMMARY_HEADING)
    odd, headed = totals(
        ids, odd=is_unusual.cast(nw.Int64).sum(), headed=is_headed.cast(nw.Int64).sum()
    )
    if odd:
        _refuse_uncomposed(frame, ids.filter(is_unusual).unique(), odd)
    if not headed:
        return []
    found = fetch(ids.filter(is_headed).select(whole_id(parts).alias(ITEM)).unique())
    return sorted(found[ITEM].to_pylist())


def refuse_near_matches(frame: EngineFrame, columns: Sequence[EngineColumn]) -> None:
    """Patterns keep no ids, so ids that may have been meant to match must be fetched."""
    if not any(column.is_text for column in columns):
        return
    parts = [trimmed(column) for column in columns]
    ids = frame.query.select(nw.concat_str(parts, separator=ITEM_JOINER).alias(ITEM))
    whole, lower = nw.col(ITEM), nw.col(ITEM).str.to_lowercase()
    styles = [whole == lower, whole == whole.str.to_uppercase()]
    styles += [lower.str.contains(pattern) for pattern, _ in RESPELLINGS]
    rows, shortest, longest, *uses = totals(
        ids,
        row_count=nw.len(),
        shortest=whole.str.len_chars().min(),
        longest=whole.str.len_chars().max(),
        **{f"style{at}": style.cast(nw.Int64).sum() for at, style in enumerate(styles)},
    )
    # Counting distinct ids is slow, and ids of one style cannot differ in style.
    if not any(0 < count < rows for count in (uses[:2] if shortest == longest else uses)):
        return
    for pattern, replacement in RESPELLINGS:
        lower = lower.str.replace_all(pattern, replacement.replace("\\", frame.engine.group_sign))
    bare = ids.unique().select(bare=lower)
    if totals(bare.unique(), row_count=nw.len()) < totals(bare, row_count=nw.len()):
        raise NoCollapse("some of its ids differ only in letter case, zeros or a file's name")


def _refuse_uncomposed(frame: EngineFrame, ids: Query, most: int) -> None:
    """Most engines cannot see that an accent typed apart from its letter makes the same id."""
    for batch in frame.batches(ids, most):
        for texts in batch:
            is_respelled = pc.not_equal(texts, as_local_text(texts))
            odd = texts.filter(pc.or_(is_respelled, pc.match_substring(texts, PART_JOINER)))
            if len(odd):
                raise NoCollapse(
                    f"the id {quoted(odd[0].as_py())} has a hidden or full-width character or is "
                    "not in Unicode's composed form (NFC), so the engine cannot match it"
                )


def special_value(
    part: nw.Expr, column: EngineColumn, frame: EngineFrame, plan: ColumnPlan
) -> nw.Expr:
    """A part of an id if it is blank, a repeated heading or named by `where`; otherwise null."""
    named = [
        value
        for where in plan.filters
        for name, (_, values) in where.items()
        if fold(name) == fold(column.heading)
        for value in values
    ]
    headings = [each.heading.strip().lower() for each in frame.columns]
    is_special = part.is_in(["", *named])
    if column.is_text:
        is_special |= part.str.to_lowercase().is_in(headings)
    return nw.when(is_special).then(part)


def is_read_as_a_cell(column: EngineColumn, plan: ColumnPlan) -> bool:
    """Whether a check uses every value of this part of the id, as `by` does."""
    names: list[str | None] = [*plan.golds, plan.rater, *plan.ratings, *plan.dataset.raters]
    names.append(plan.dataset.cluster_column)
    for check in plan.checks:
        names += [*check.by, *(check.fixed_effects or ()), check.visit]
        names += plan.visits if "visit" in check.options else ()
    if not column.is_text and not column.dtype.is_integer():
        names += plan.extras
    return fold(column.heading) in {fold(name) for name in names if name}
