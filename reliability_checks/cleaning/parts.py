"""Tables with a row for each region, in which a rater's rows for an item are one rating."""

from __future__ import annotations

import numpy as np

from reliability_checks.cleaning.ledger import Ledger
from reliability_checks.cleaning.melting import items_of, raters_of
from reliability_checks.cleaning.names import merge_spellings
from reliability_checks.cleaning.rows import RatingRows, Whole
from reliability_checks.cleaning.spec import CleaningSpec
from reliability_checks.codes import Ints, run_starts, stable_order
from reliability_checks.config.geometry import NO_LABELS, SUBMISSION
from reliability_checks.errors import DataError, quoted
from reliability_checks.frozen import replace
from reliability_checks.sources.column import Column, combine
from reliability_checks.sources.column_plan import ColumnPlan
from reliability_checks.sources.table import Table
from reliability_checks.text import fold

_LABEL_HEADINGS = ("label", "labels", "class", "class_name", "category", "tag", "type", "entity")


def gathered_rows(table: Table, ledger: Ledger, plan: ColumnPlan, rating: str) -> RatingRows:
    """A row for each rating: the first of its rows in the table."""
    dataset, (required, optional) = plan.dataset, plan.dataset.region_columns
    item = items_of(table, plan, "Name the one with the items as `item`.")
    rater = raters_of(table, plan) or table.column(plan.rater, "Name the raters' one as `rater`.")
    for name in required.values():
        table.column(name, f"Name the columns of {', '.join(required)} as `geometry`.")
    for role, name in optional.items():
        if name != role:
            table.column(name, "Correct `geometry`.")
    labels = _labels(table, plan, rating)
    every = RatingRows(
        table,
        ledger,
        item,
        rater,
        labels or Column.of(np.zeros(table.size, dtype=np.int32), [""]),
        value_labels=table.value_labels.get(fold(rating), {}),
    )
    if not table.size:
        return every
    keys = [item, merge_spellings(rater, case_sensitive=dataset.case_sensitive)]
    keys += filter(None, [table.exclusions])
    apart = [*plan.rounds, *([] if dataset.duplicates == "union" else [optional[SUBMISSION]])]
    keys += [table.columns[key].distinct() for key in map(fold, apart) if key in table.columns]
    first = _first_rows(keys)
    whole = Whole(every, first, rating if labels else None)
    return replace(every.take(np.flatnonzero(first == np.arange(table.size))), whole=whole)


def _first_rows(keys: list[Column]) -> Ints:
    """For each row, the first one that has the same keys."""
    is_new = np.zeros(len(keys[0].codes), dtype=np.bool_)
    for column in keys:
        is_new[run_starts(column.codes)] = True
    # A rating's rows nearly always follow each other, which leaves few to sort.
    heads = np.flatnonzero(is_new)
    code, _ = combine([each.codes[heads] for each in keys], [len(each.values) for each in keys])
    order = stable_order(code)
    first: Ints = heads[order[run_starts(code[order])]].astype(np.int32)
    return first[code].repeat(np.diff(heads, append=len(is_new)))


def _labels(table: Table, plan: ColumnPlan, rating: str) -> Column | None:
    key = fold(rating)
    if key in table.columns or key not in ("rating", NO_LABELS):
        return table.column(rating, "Name the one with the regions' labels as `rating`.")
    for each in _LABEL_HEADINGS if key != NO_LABELS else ():
        if table.has(each) and each not in plan.named:
            # Without their labels, regions agree more often than they should.
            raise DataError(
                f"{table.name} has a column {quoted(table.heading(each))}. If it holds the "
                f"regions' labels, name it as `rating`. If not, set `rating: {NO_LABELS}`."
            )
    return None


def refuse_split_ratings(rows: RatingRows, plan: ColumnPlan, spec: CleaningSpec) -> None:
    """`by` and `where` choose whole ratings.

    If they chose regions, a rater who marked none of that sort would seem not to have seen the
    item, and the other raters' regions would go unchallenged.
    """
    if (whole := rows.whole) is None:
        return
    of_regions = [*plan.dataset.region_columns[0].values(), whole.label_column or ""]
    for name in filter(rows.has, [*spec.columns, *plan.dataset.where]):
        codes = whole.rows.column(name).distinct().codes
        differs = codes != codes[whole.first]
        if fold(name) in map(fold, of_regions) or differs.any():
            raise DataError(
                f"{whole.rows.locate(int(differs.argmax()))}: {quoted(name)} describes single "
                "regions, but `by` and `where` choose whole ratings. For labels, use `label` or "
                "`per: category`. If it names a question or a round, add it to `item`."
            )
