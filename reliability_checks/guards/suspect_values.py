"""Values that may be slips. Declaring `range` or `categories` vouches for them."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from reliability_checks.cleaning.groups import Group
from reliability_checks.codes import Mask
from reliability_checks.findings import Finding
from reliability_checks.frozen import replace
from reliability_checks.guards.guard import Context, Doubt
from reliability_checks.guards.value_rules import far_values, no_answer_marks, rare_labels, uses_of
from reliability_checks.kinds.log_scale import logged
from reliability_checks.ratings import NO_GOLD, Ratings

_VALUES_NAMED = 5


def suspect_values(group: Group, context: Context) -> Iterator[Doubt]:
    ratings, check = group.ratings, context.check
    if context.dataset.range or context.dataset.categories or not context.kind.has_vocabulary:
        return
    counts_labels = check.definition.counts_labels and check.per != "category"
    masks = {
        "far_scores": _far_scores(ratings, context),
        "no_answer_marks": no_answer_marks(ratings),
        "rare_labels": rare_labels(ratings) if counts_labels else None,
    }
    for code, values in masks.items():
        if values is not None:
            is_rare = code == "rare_labels"
            yield Doubt(
                "suspect_values",
                _occurrences(code, ratings, values),
                Finding.of("declare_labels" if is_rare else "declare_missing"),
                partial(_without, ratings, values),
                may_lower=not is_rare,
            )


def _far_scores(ratings: Ratings, context: Context) -> Mask | None:
    if not context.check.transform:
        return far_values(ratings, as_scores=context.kind.is_ordered)
    # A code is known by its value as written; a gap matters on the scale that is measured.
    codes, gaps = far_values(ratings, as_scores=False), far_values(logged(ratings), as_scores=True)
    return gaps if codes is None else codes if gaps is None else codes | gaps


def _occurrences(code: str, ratings: Ratings, values: Mask) -> Finding:
    items = ratings.item[values[ratings.value]]
    if ratings.gold is not None:
        items = np.append(items, np.flatnonzero(_is_among(ratings, values)))
    codes = np.flatnonzero(values)
    return Finding.of(
        code,
        values=[ratings.scale.labels[each] for each in codes[:_VALUES_NAMED]],
        distinct=len(codes),
        ratings=round(uses_of(ratings)[values].sum()),
        first_item=ratings.item_names[items[0]],
    )


def _is_among(ratings: Ratings, values: Mask) -> Mask:
    """For each item, whether its known answer is one of these values."""
    gold = np.asarray(ratings.gold)
    found: Mask = values[gold] & (gold != NO_GOLD)
    return found


def _without(ratings: Ratings, values: Mask) -> Ratings:
    if ratings.gold is not None:
        ratings = replace(ratings, gold=np.where(_is_among(ratings, values), NO_GOLD, ratings.gold))
    return ratings.select(~values[ratings.value])
