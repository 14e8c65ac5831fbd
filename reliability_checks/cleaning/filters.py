"""Narrowing the rows to those that a check asks for: by the export's marks, rater and `where`."""

from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np
import pyarrow.compute as pc

from reliability_checks.arrays import from_strings, to_numpy
from reliability_checks.cleaning.disguises import refuse_derived_raters
from reliability_checks.cleaning.names import labelled, merge_spellings
from reliability_checks.cleaning.rows import RatingRows
from reliability_checks.cleaning.spec import CleaningSpec, Filter
from reliability_checks.cleaning.unanswered import SKIP_REASONS
from reliability_checks.codes import Mask
from reliability_checks.errors import DataError, did_you_mean, listed, quoted
from reliability_checks.findings import Finding
from reliability_checks.frozen import replace
from reliability_checks.sources.column import Column
from reliability_checks.sources.column_plan import ColumnPlan
from reliability_checks.text import fold, name_key


def filtered(
    rows: RatingRows, plan: ColumnPlan, spec: CleaningSpec, control: str | None
) -> RatingRows:
    """`control` is an export's column of known answers, which marks its control tasks."""
    dataset = plan.dataset
    rows = _with_one_name_per_rater(_without_exclusions(rows), plan)
    for names in (dataset.raters, spec.raters):
        rows = _of_raters(rows, names, dataset.case_sensitive)
    if spec.raters_as_listed and (names := spec.raters or dataset.raters) and rows.rater:
        rows = replace(rows, rater=_as_listed(rows.rater, names, dataset.case_sensitive))
    for condition in (*dataset.where.items(), *spec.where):
        rows = _where(rows, condition, plan)
    for objection in rows.objections:
        if len(left := np.intersect1d(objection.table_rows, rows.table_rows())):
            raise DataError(objection.explain(int(left[0])))
    if not (rows.rater_is_heading or dataset.raters or spec.raters):
        agreed_answers = spec.pools_raters and dataset.rater_from != "file"
        refuse_derived_raters(rows, plan, agreed_answers=agreed_answers)
    if control and not spec.against_gold:
        known = rows.column(control)
        rows = rows.without(known.rows_with(~known.is_blank), "control_task")
    return rows


def unknown_rater(name: str, raters: Sequence[str]) -> str:
    hint = did_you_mean(name, raters[:5000])
    return f"There is no rater {quoted(name)}.{hint} The raters are {listed(raters)}."


def _without_exclusions(rows: RatingRows) -> RatingRows:
    """Drop the rows that an export marks as no rating, such as rejected work. Skips stay."""
    if (exclusions := rows.table.exclusions) is None:
        return rows
    for code, reason in enumerate(exclusions.names):
        if reason and reason not in SKIP_REASONS:
            rows = rows.without(exclusions.codes[rows.table_rows()] == code, reason)
    return rows


def _with_one_name_per_rater(rows: RatingRows, plan: ColumnPlan) -> RatingRows:
    if rows.rater is None or rows.anonymous:
        return rows
    labels = {} if rows.rater_is_heading else rows.table.value_labels.get(fold(plan.rater), {})
    rater = merge_spellings(
        labelled(rows.rater, labels),
        case_sensitive=plan.dataset.case_sensitive,
        sort=not rows.rater_is_heading,
    )
    return replace(rows, rater=rater)


def _of_raters(rows: RatingRows, names: Sequence[str], case_sensitive: bool) -> RatingRows:
    if not names:
        return rows
    if rows.rater is None or rows.anonymous:
        raise DataError(f"`raters` cannot be chosen: {rows.table.name} does not name its raters.")
    matches, unmatched = _matches(rows.rater, names, case_sensitive, {})
    if unmatched:
        raise DataError(unknown_rater(unmatched[0], list(rows.rater.names)))
    return rows.without(rows.rater.rows_with(~matches), "other_raters")


def _as_listed(rater: Column, names: Sequence[str], case_sensitive: bool) -> Column:
    key = partial(name_key, case_sensitive=case_sensitive)
    place, own = {key(name): at for at, name in enumerate(names)}, list(rater.names)
    order = np.argsort([place.get(key(name), len(place)) for name in own])
    return Column.of(np.argsort(order).astype(np.int32)[rater.codes], [own[at] for at in order])


def _where(rows: RatingRows, condition: Filter, plan: ColumnPlan) -> RatingRows:
    name, (keep, values) = condition
    key = fold(name)

    def matched(column: Column) -> tuple[Column, Mask, list[str]]:
        if key in map(fold, plan.item):
            return column, *_exact_matches(column, values)
        column, labels = column.distinct(), rows.table.value_labels.get(key, {})
        return column, *_matches(column, values, plan.dataset.case_sensitive, labels)

    if (undelivered := rows.undelivered) and key in undelivered.columns:
        column, matches, _ = matched(undelivered.columns[key])
        rows = rows.with_undelivered(undelivered.take((matches == keep)[column.codes]))
    elif undelivered:
        rows = rows.with_undelivered(replace(undelivered, is_placed=False))
    column, matches, unmatched = matched(rows.column(name))
    if keep and not matches.any() and rows.size:
        some = column.values[:1000].to_pylist()
        raise DataError(
            f"`where` leaves no ratings: {quoted(name)} in {rows.table.name} is never "
            f"{listed(values)}.{did_you_mean(values[0], some)} It holds {listed(some, 8)}."
        )
    if unmatched:
        rows = rows.noting(Finding.of("filter_matches_nothing", column=name, values=unmatched))
    return rows.without(column.rows_with(matches != keep), "where")


def _matches(
    column: Column, values: Sequence[str], case_sensitive: bool, value_labels: Mapping[str, str]
) -> tuple[Mask, list[str]]:
    """Mask of the column's values that are among `values`, and those `values` that it lacks."""

    def key(text: str) -> str:
        return name_key(value_labels.get(text, text), case_sensitive=case_sensitive)

    keys, wanted = list(map(key, column.values.to_pylist())), set(map(key, values))
    absent = wanted.difference(keys)
    matches = np.array([each in wanted for each in keys], dtype=np.bool_)
    return matches, [value for value in values if key(value) in absent]


def _exact_matches(column: Column, values: Sequence[str]) -> tuple[Mask, list[str]]:
    """The same for item ids, which are compared as they are written."""
    matches = pc.is_in(column.values, value_set=from_strings(values))
    found = set(column.values.filter(matches).to_pylist())
    return to_numpy(matches), [value for value in values if value not in found]
