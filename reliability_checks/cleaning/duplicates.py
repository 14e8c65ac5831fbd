"""From usable rows to one rating for each item and rater, and one known answer for each item."""

from __future__ import annotations

import numpy as np

from reliability_checks.cleaning.rows import RatingRows
from reliability_checks.codes import Ints, Mask, is_ascending, stable_order
from reliability_checks.config.models import Dataset
from reliability_checks.errors import DataError, quoted
from reliability_checks.frozen import Frozen, replace
from reliability_checks.kinds.kind import RatingKind
from reliability_checks.kinds.repeats import Repeats
from reliability_checks.ratings import NO_GOLD, Scale

_NO_ORDER = (
    "A lazy frame's rows have no order, so none is `first` or `last`. "
    "Keep one rating in your query, or set `duplicates: mean` for scores"
)


class UsableRows(Frozen, eq=False):
    """Those of the `RatingRows` that have a value, sorted by item."""

    row: Ints | None
    """Each one's place among the `RatingRows`; None while they are all there, in their order."""
    item: Ints
    """An item that is in several groups has a code in each."""
    value: Ints
    rater: Ints | None = None
    """Kept once it has been looked up, which is slow for many sorted rows."""

    @staticmethod
    def of(item: Ints, value: Ints, order: Ints | None = None) -> UsableRows:
        """`order` sorts the rows by item, if that is known already."""
        usable = UsableRows(None, item, value)
        usable = usable if order is None else usable.take(order)
        if value.min(initial=0) < 0:
            usable = usable.take(usable.value >= 0)
        return usable if is_ascending(usable.item) else usable.take(stable_order(usable.item))

    def take(self, chosen: Ints | Mask) -> UsableRows:
        at = np.flatnonzero(chosen) if chosen.dtype == np.bool_ else np.asarray(chosen, np.int64)
        return UsableRows(
            at if self.row is None else self.row[at], self.item.take(at), self.value.take(at)
        )

    def beside(self, column: Ints) -> Ints:
        """A column of the `RatingRows`, for just these."""
        return column if self.row is None else column.take(self.row)

    def row_of(self, at: int) -> int:
        return at if self.row is None else int(self.row[at])

    def count(self, rows: RatingRows) -> int:
        """How many ratings these stand for."""
        if (weights := rows.weights) is None:
            return len(self.item)
        return round(float(weights[slice(None) if self.row is None else self.row].sum()))


def one_per_rater(
    rows: RatingRows, usable: UsableRows, scale: Scale, kind: RatingKind, dataset: Dataset
) -> tuple[UsableRows, Scale]:
    """Have the kind merge a rater's rows for an item, and refuse those that it cannot merge."""
    rater = usable.beside(rows.rater_codes)
    repeats = Repeats.find(usable.item, rater, usable.value)
    if repeats is None:
        return replace(usable, rater=rater), scale
    if rows.times is not None:
        _refuse_other_counts(rows, usable, rater, rows.times)
    has_order = rows.table.ordered
    needs_order = dataset.duplicates in ("first", "last")
    policy = dataset.duplicates if has_order or not needs_order else "error"
    if merged := kind.merge(repeats, scale, policy):
        return replace(usable.take(merged.row), value=merged.value), merged.scale
    conflicts = usable.take(repeats.first[repeats.conflicts]).count(rows)
    pair = repeats.first_conflict()
    first, second = map(usable.row_of, pair)
    earlier, later = rows.rating.text(first), rows.rating.text(second)
    if rows.whole:
        earlier, later = (scale.labels[usable.value[at]] for at in pair)
    who = "Two rows give"
    if rows.rater and not rows.anonymous:
        who = f"Rater {quoted(rows.rater.text(first))} gave"
    more = f" {conflicts - 1:,} more like it." if conflicts > 1 else ""
    other_row = f" ({rows.locate(first)})" if has_order else ""
    raise DataError(
        f"{rows.locate(second)}: {who} item {quoted(rows.item.text(first))} both "
        f"{quoted(later)} and {quoted(earlier)}"
        f"{other_row}.{more} {kind.duplicates_advice if has_order else _NO_ORDER}; or if these "
        "are different questions or rounds, add that column to `by` or `item`. If they are "
        "planned repeats, name the column that numbers them as `replicate`."
    )


def _refuse_other_counts(rows: RatingRows, usable: UsableRows, rater: Ints, times: Ints) -> None:
    repeats = Repeats.find(usable.item, rater, usable.beside(times))
    if repeats and repeats.conflicts.any():
        first, second = map(usable.row_of, repeats.first_conflict())
        raise DataError(
            f"{rows.locate(second)}: item {quoted(rows.item.text(first))} has other counts here "
            f"than in {rows.locate(first)}. Keep one row or add them up; or if these are different "
            "questions or rounds, add that column to `by` or `item`."
        )


def first_of_each(rows: RatingRows, usable: UsableRows, n_items: int) -> tuple[UsableRows, Mask]:
    """Each rater's first rating of each item, and a mask of the items that anyone rated again."""
    is_redone = np.zeros(n_items, dtype=np.bool_)
    repeats = Repeats.find(usable.item, usable.beside(rows.rater_codes), usable.value)
    if repeats is None:
        return usable, is_redone
    first = usable.take(repeats.first)
    is_redone[first.item[repeats.ends - repeats.starts > 1]] = True
    return first, is_redone


def known_answers(rows: RatingRows, item: Ints, gold: Ints, n_items: int) -> Ints:
    """Each item's known answer, or NO_GOLD. `item` and `gold` have a code for each row."""
    known = UsableRows.of(item, gold)
    repeats = Repeats.find(known.item, np.zeros_like(known.item), known.value)
    if repeats and repeats.conflicts.any():
        first, second = map(known.row_of, repeats.first_conflict())
        other_row = rows.locate(first) if rows.table.ordered else "another row"
        raise DataError(
            f"{rows.locate(second)}: item {quoted(rows.item.text(first))} has another known "
            f"answer here than in {other_row}. Correct one."
        )
    answers = np.full(n_items, NO_GOLD, dtype=np.int32)
    answers[known.item] = known.value
    return answers
