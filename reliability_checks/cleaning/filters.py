"""`where` and `raters`, and the rows that an export marks as no rating."""

from collections.abc import Mapping, Sequence

import numpy as np
import pyarrow.compute as pc

from reliability_checks.arrays import from_strings, to_numpy
from reliability_checks.cleaning.rows import RatingRows
from reliability_checks.config.models import Where
from reliability_checks.errors import DataError, did_you_mean, listed, quoted
from reliability_checks.findings import Finding
from reliability_checks.ratings import Mask
from reliability_checks.sources.column import Column
from reliability_checks.sources.column_plan import ColumnPlan
from reliability_checks.text import fold, name_key


def without_marked(long: RatingRows) -> RatingRows:
    if (exclusions := long.table.exclusions) is None:
        return long
    for reason in filter(None, exclusions.names):
        marks = exclusions.take(long.table_rows())
        long = long.without(marks.rows_with(marks.matching(f"^{reason}$")), reason)
    return long


def filtered(
    long: RatingRows, where: Where, roles: ColumnPlan, cautions: list[Finding]
) -> RatingRows:
    for name, (keep, values) in where.items():
        column, key = long.column(name), fold(name)
        if key in map(fold, roles.item):
            matches, unmatched = _exact_matches(column, values)
        else:
            column = column.distinct()
            labels = long.table.value_labels.get(key, {})
            matches, unmatched = _matches(column, values, roles.dataset.case_sensitive, labels)
        if keep and not matches.any() and long.size:
            some = column.values[:1000].to_pylist()
            raise DataError(
                f"`where` leaves no ratings: {quoted(name)} in {long.table.name} is never "
                f"{listed(values)}.{did_you_mean(values[0], some)} It holds {listed(some, 8)}."
            )
        if unmatched:
            cautions.append(Finding.of("filter_matches_nothing", column=name, values=unmatched))
        long = long.without(column.rows_with(matches != keep), "where")
    return long


def of_raters(long: RatingRows, names: Sequence[str], case_sensitive: bool) -> RatingRows:
    if not names:
        return long
    if long.rater is None or long.anonymous:
        raise DataError(f"`raters` cannot be chosen: {long.table.name} does not name its raters.")
    matches, unmatched = _matches(long.rater, names, case_sensitive, {})
    if unmatched:
        raise DataError(unknown_rater(unmatched[0], list(long.rater.names)))
    return long.without(long.rater.rows_with(~matches), "other_raters")


def unknown_rater(name: str, raters: Sequence[str]) -> str:
    hint = did_you_mean(name, raters[:5000])
    return f"There is no rater {quoted(name)}.{hint} The raters are {listed(raters)}."


def _matches(
    column: Column, values: Sequence[str], case_sensitive: bool, value_labels: Mapping[str, str]
) -> tuple[Mask, list[str]]:
    """For each of the column's values whether it is wanted, and the wanted ones that it lacks."""

    def key(text: str) -> str:
        return name_key(value_labels.get(text, text), case_sensitive=case_sensitive)

    keys, wanted = list(map(key, column.values.to_pylist())), set(map(key, values))
    absent = wanted.difference(keys)
    matches = np.array([each in wanted for each in keys], dtype=np.bool_)
    return matches, [value for value in values if key(value) in absent]


def _exact_matches(column: Column, values: Sequence[str]) -> tuple[Mask, list[str]]:
    matches = pc.is_in(column.values, value_set=from_strings(values))
    found = set(column.values.filter(matches).to_pylist())
    return to_numpy(matches), [value for value in values if value not in found]
