"""`replicate`: telling a rater's planned repeat ratings apart."""

from __future__ import annotations

import numpy as np

from reliability_checks.cleaning.names import labelled_column, merge_spellings
from reliability_checks.cleaning.rows import RatingRows
from reliability_checks.codes import Ints
from reliability_checks.errors import DataError, quoted
from reliability_checks.frozen import replace
from reliability_checks.kinds.replicates import Replicates
from reliability_checks.ratings import Names
from reliability_checks.sources.column import Column, combine
from reliability_checks.text import in_name_order

MAX_SERIES = 100_000
_ONLY_RATER = "the rater"


def as_series(
    rows: RatingRows, value: Ints, name: str, *, case_sensitive: bool
) -> tuple[RatingRows, Replicates]:
    """The rows with a rater for each rater and replicate. `name` is the column of replicates."""
    column = merge_spellings(labelled_column(rows, name), case_sensitive=case_sensitive, sort=False)
    if (blank := column.rows_with(column.is_blank)) is not None:
        advice = "Fill it in: 1 for a rater's first rating of an item, 2 for their second."
        rows.cells().refuse_rows(blank & (value >= 0), f"is a rating with no `{name}`", advice)
    rater = rows.rater or Column.of(rows.rater_codes, [_ONLY_RATER])
    sizes = [len(rater.values), len(column.values)]
    codes, examples = combine([rater.codes, column.codes], sizes)
    if len(examples) > MAX_SERIES:
        raise DataError(
            f"The raters and {quoted(name)} make {len(examples):,} combinations, past the limit of "
            f"{MAX_SERIES:,}. Number each rater's ratings of an item 1, 2, 3."
        )
    raters, labels = list(rater.names), [f"{name} {each}" for each in column.names]
    order = _earliest_first(column)
    place = np.argsort(order).tolist()
    pairs = zip(rater.codes[examples].tolist(), column.codes[examples].tolist(), strict=True)
    series = [(f"{raters[who]}, {labels[at]}", (who, place[at])) for who, at in pairs]
    # A row with no rater stays one: it is no rating that anybody declined.
    names = [text if raters[who] else "" for text, (who, _) in series]
    replicates = Replicates(dict(series), Names.of(raters), Names.of([labels[at] for at in order]))
    rows = replace(rows, rater=Column.of(codes, names), anonymous=False)
    return rows, replicates


def _earliest_first(column: Column) -> list[int]:
    """Numbered replicates go by number. Words, such as test and retest, go as the file has them."""
    if (column.matching(r"\d") | column.is_blank).all():
        return in_name_order(column.names)
    first_row = np.full(len(column.values), len(column.codes))
    np.minimum.at(first_row, column.codes, np.arange(len(column.codes)))
    order: list[int] = np.argsort(first_row).tolist()
    return order
