"""What to redo after a check against known answers, drawn up without looking at those answers."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from reliability_checks.diagnosis.items import disputed_codes
from reliability_checks.gate.basis import Basis
from reliability_checks.gate.record import CheckResult, slice_name
from reliability_checks.gate.redo import Redo, listed_items, merged_by_item
from reliability_checks.ratings import Ratings
from reliability_checks.text import natural_order

EVERY_ITEM = "(every item)"


def rework(results: Sequence[CheckResult]) -> Iterator[Redo]:
    """The items on which raters differ, then every other item of each rater who fails.

    Ties go by name, since the order of a file may show which items were added as tests.
    """
    searched: set[int] = set()
    found: list[Redo] = []
    for result in results:
        if result.basis is None or result.lacks_data:
            continue
        group = {k: v for k, v in result.slice.items() if k != result.check.per}
        for ratings, raters in result.basis.origins:
            for rater in raters:
                found += _of_rater(ratings, rater, group | {"rater": rater}, result.basis)
            if result.basis.may_name_items and id(ratings.value) not in searched:
                searched.add(id(ratings.value))
                found += _disputed(ratings, group, result.basis)
    found.sort(key=lambda each: natural_order(each.item))
    return merged_by_item(found, "rater")


def _of_rater(ratings: Ratings, rater: str, key: Mapping[str, str], basis: Basis) -> Iterator[Redo]:
    slices, names = {slice_name(key): key}, list(ratings.rater_names)
    if not basis.may_name_items:
        yield Redo(EVERY_ITEM, 0.0, (), 1, slices)
    elif rater in names:
        items = ratings.item[ratings.rater == names.index(rater)]
        yield from listed_items(ratings, basis.context.kind, items, np.zeros(len(items)), slices)


def _disputed(ratings: Ratings, key: Mapping[str, str], basis: Basis) -> Iterator[Redo]:
    check, kind = basis.context.check, basis.context.kind
    items, disagreement = disputed_codes(ratings, kind, ignore_offsets=check.ignores_offsets)
    return listed_items(ratings, kind, items, disagreement, {slice_name(key): key})
