"""Ratings that cannot be used, each kind reported with its file, row, value and number."""

import numpy as np

from reliability_checks.cleaning.rows import RatingRows
from reliability_checks.config.models import Dataset
from reliability_checks.errors import DataError, did_you_mean, listed, quoted
from reliability_checks.kinds.parsing import INVALID, MISSING, SEVERAL, ParsedValues
from reliability_checks.ratings import Ints, Mask
from reliability_checks.sources.column import Column


def refuse(long: RatingRows, column: Column, entries: Mask | None, fault: str, advice: str) -> None:
    """Raise, if there are any such entries, about what the first of them holds."""
    if entries is None or not entries.any():
        return
    first = int(np.argmax(entries))
    text, more = column.text(first), long.count(entries) - 1
    others = [
        each for each in column.take(entries).distinct().values[:1000].to_pylist() if each != text
    ]
    besides = f" ({listed(others, 4)})" if others else ""
    count = f" {more:,} more like it{besides}." if more else ""
    raise DataError(f"{long.locate(first)}: {quoted(text)} {fault}.{count} {advice}")


def refuse_invalid(long: RatingRows, column: Column, code: Ints, dataset: Dataset) -> None:
    """`code` is the meaning of each of the column's values."""
    several = column.rows_with(code == SEVERAL)
    advice = "Set `multi_label: true` for sets of labels, or `layout: lists` for several ratings."
    refuse(long, column, several, "is a list", advice)
    entries = column.rows_with(code == INVALID)
    if entries is None or dataset.invalid == "drop":
        return
    advice = "Correct it, list it under `missing` or `recode`, or set `invalid: drop`."
    if dataset.range:
        fault = f"is not a number from {dataset.range[0]:g} to {dataset.range[1]:g}"
    else:
        fault = f"is not among the categories {listed(dataset.categories, 8)}"
        advice = (
            f"{did_you_mean(column.text(int(np.argmax(entries))), dataset.categories)} {advice}"
        )
    refuse(long, column, entries, fault, advice.strip())


def refuse_words(long: RatingRows, column: Column, code: Ints, meanings: ParsedValues) -> None:
    """For a statistic that needs order: words have none until `categories` gives it."""
    is_word = np.append(np.isnan(np.asarray(meanings.scale.scores)), False)[
        np.maximum(code, MISSING)
    ]
    if np.count_nonzero(is_word) < np.count_nonzero(code >= 0):
        advice = "Correct it, or list it under `missing` if it means no rating."
        if long.rater_is_heading:
            advice += " If its column is no rater, list the raters' columns as `raters`."
    else:
        advice = "This statistic needs an order: list the labels, lowest first, as `categories`."
    refuse(long, column, column.rows_with(is_word), "is not a number", advice)


def unowned_ratings(long: RatingRows, code: Ints, dataset: Dataset) -> Mask | None:
    """The ratings that have no item or no rater, provided that they may be dropped."""
    unowned = None
    for role, column in (("item", long.item), ("rater", long.rater)):
        blank = column.rows_with(column.is_blank) if column else None
        if blank is None:
            continue
        blank &= (code != MISSING)[long.rating.codes]
        if dataset.invalid != "drop":
            advice = f"Fill in the {role} on every row, or set `invalid: drop`."
            refuse(long, long.rating, blank, f"is a rating with no {role}", advice)
        unowned = blank if unowned is None else unowned | blank
    return unowned
