"""The DataFrames behind a result. Unlike a report's tables, they are complete."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from reliability_checks.cleaning.groups import Group
from reliability_checks.codes import Floats, stable_order
from reliability_checks.errors import DataError, UndefinedStatistic
from reliability_checks.frozen import replace
from reliability_checks.gate.accounts import account_of
from reliability_checks.gate.basis import Basis
from reliability_checks.gate.evidence import CrossTable
from reliability_checks.gate.redo import disputes_in, merged_by_item
from reliability_checks.gate.replicated import replicated_slices
from reliability_checks.gate.slices import Slice, each_pair
from reliability_checks.ratings import Ratings
from reliability_checks.text import in_name_order

MOST_LABELS = 1000
_FIGURES = ["items", "estimate", "lower", "upper"]


def raters(basis: Basis) -> pd.DataFrame:
    if basis.context.check.held_against:
        found = pairs(basis).drop(columns="second").rename(columns={"first": "rater"})
        return _worst_first(found, basis)
    if basis.context.check.is_intra_rater:
        own = [(*each.raters, *_figures(each, basis)) for each in _beside_themselves(basis)]
        return _worst_first(pd.DataFrame(own, columns=["rater", *_FIGURES]), basis)
    return account_of(basis.context.kind).rater_table(basis.measured, basis.context)


def _worst_first(rows: pd.DataFrame, basis: Basis) -> pd.DataFrame:
    is_ascending = not basis.estimator.measures_error
    return rows.sort_values("estimate", ascending=is_ascending, kind="stable", ignore_index=True)


def _beside_themselves(basis: Basis) -> Iterator[Slice]:
    """Each rater's replicates, where the result is of one group and of all its labels."""
    check = basis.context.check
    if len(basis.origins) != 1 or check.label or check.per == "category":
        return
    ((group, names),) = basis.origins
    group, by_rater = basis.estimator.as_measured(group), replace(check, per="rater")
    slices = replicated_slices(group, group.replicates, by_rater) if group.replicates else []
    yield from (each for each in slices if each.size and (not names or each.raters == names))


def pairs(basis: Basis) -> pd.DataFrame:
    piece = basis.measured
    if basis.context.check.held_against:
        slices = _beside_reference(piece)
    elif piece.replicates and not basis.context.check.is_intra_rater:
        by_pair = replace(basis.context.check, per="pair")
        group = Group({}, piece.ratings(), replicates=piece.replicates)
        slices = iter(replicated_slices(group, piece.replicates, by_pair))
    else:
        ratings = (piece.compared or piece.ratings)()
        slices = each_pair(Group({}, ratings)) if ratings.shared().n_raters else iter(())
    rows = [(*each.raters, *_figures(each, basis)) for each in slices if each.size]
    return pd.DataFrame(rows, columns=["first", "second", *_FIGURES])


def _beside_reference(piece: Slice) -> Iterator[Slice]:
    """Each rater's part of a comparison, in which an entry is an item with two ratings."""
    if (comparison := piece.comparison) is None or comparison.ratings.rater is None:
        return
    source, entries = comparison.ratings, piece.unweighted()
    rater = np.asarray(source.rater)[comparison.row]
    ends = np.cumsum(np.bincount(rater, minlength=source.n_raters))
    of_rater = np.split(stable_order(rater), ends[:-1])
    for code in in_name_order(source.rater_names):
        own = of_rater[code]
        size = comparison.take(own).counts(raters=1).items
        yield Slice(
            key={},
            ratings=partial(entries.select, (2 * own[:, None] + (0, 1)).ravel()),
            size=size,
            all_items=size,
            all_ratings=size,
            raters=(source.rater_names[code], comparison.reference.name),
        )


def _figures(piece: Slice, basis: Basis) -> tuple[int, float, float, float]:
    try:
        found = basis.estimator.estimate(piece)
    except (UndefinedStatistic, DataError):
        return piece.size, np.nan, np.nan, np.nan
    return found.counts.items, found.value, found.interval.lower, found.interval.upper


def confusion(basis: Basis) -> pd.DataFrame:
    if not basis.context.kind.has_vocabulary:
        raise DataError("Regions have no confusion matrix. See `raters()` and `disputed()`.")
    ratings = basis.measured.unweighted().shared()
    if (size := len(ratings.scale)) > MOST_LABELS:
        raise DataError(
            f"There are {size:,} different ratings, and a confusion matrix takes {MOST_LABELS:,}. "
            "For scores, see `charts()`."
        )
    sides: list[Any] = [None, None]
    if ratings.n_raters == 2:
        counts, sides = CrossTable.of(ratings).counts, [*ratings.rater_names]
    else:
        counts = _coincidences(ratings)
    whole = counts.round()
    rows, columns = (pd.Index([*ratings.scale.labels], name=side) for side in sides)
    are_whole = np.allclose(counts, whole, rtol=0)
    return pd.DataFrame(whole.astype(np.int64) if are_whole else counts, rows, columns)


def _coincidences(ratings: Ratings) -> Floats:
    """Each rating counts once, split evenly among its item's other ratings."""
    from scipy.sparse import csr_array

    shape, places = (ratings.n_items, len(ratings.scale)), (ratings.item, ratings.value)
    weight = ratings.counted((ratings.frequency / (ratings.sizes - 1))[ratings.item])
    uses = ratings.counted(np.ones(len(weight)))
    met = csr_array((weight, places), shape).T @ csr_array((uses, places), shape)
    counts: Floats = met.toarray() - np.diag(np.bincount(ratings.value, weight, shape[1]))
    return np.maximum(counts, 0)


def disputed(basis: Basis) -> pd.DataFrame:
    found = disputes_in(basis.measured, basis.context, {}, None)
    has_reference = bool(basis.context.check.held_against)
    rows = [
        {
            "item": each.item,
            "disagreement": each.disagreement,
            "ratings": {given.rater: given.rating for given in each.ratings}
            if each.ratings[0].rater
            else [given.rating for given in each.ratings],
            "stands_for": round(each.stands_for) or 1,
            "reference": " | ".join(dict.fromkeys(given.expected or "" for given in each.ratings)),
        }
        for each in (merged_by_item(found, None) if has_reference else found)
    ]
    columns = ["item", "disagreement", "ratings", *["reference"] * has_reference, "stands_for"]
    return pd.DataFrame(rows, columns=columns)
