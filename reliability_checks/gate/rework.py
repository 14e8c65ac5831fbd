"""What to redo or deliver, drawn up without looking at any known answers."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from reliability_checks.diagnosis.items import disputed_codes
from reliability_checks.gate.accounts import account_of
from reliability_checks.gate.basis import Basis
from reliability_checks.gate.record import CheckResult, slice_name
from reliability_checks.gate.redo import GivenRating, Redo, merged_by_item
from reliability_checks.guards.unanswered import Lacking
from reliability_checks.ratings import Ratings
from reliability_checks.text import natural_order

EVERY_ITEM = "(every item)"
EVERY_UNANSWERED_ITEM = "(every unanswered item)"


def rework(results: Sequence[CheckResult]) -> Iterator[Redo]:
    """The items on which raters differ, then every other item of each rater who fails.

    Ties go by name, since the order of a file may show which items were added as tests.
    """
    searched: dict[int, Ratings] = {}
    found: list[Redo] = []
    for result in results:
        if result.basis is None or result.lacks_data:
            continue
        key = _group_key(result)
        for group, raters in result.basis.origins:
            if (origin := id(group.ratings.value)) not in searched:
                searched[origin] = group.on_first_replicates().ratings
                if result.basis.may_name_items:
                    found += _disputed(searched[origin], key, result.basis)
            for rater in raters:
                found += _of_rater(searched[origin], rater, key | {"rater": rater}, result.basis)
    found.sort(key=lambda each: natural_order(each.item))
    return merged_by_item(found, "rater")


def unanswered_items(results: Sequence[CheckResult]) -> Iterator[Redo]:
    """Behind passes that are held for them: all, in order of id, whether they have gold or not."""
    searched: set[int] = set()
    found: list[Redo] = []
    for result in results:
        if result.reason != "unanswered" or (basis := result.basis) is None:
            continue
        slices = {slice_name(key := _group_key(result)): key}
        for group, _ in basis.origins:
            if id(group.ratings.value) in searched:
                continue
            searched.add(id(group.ratings.value))
            if not basis.may_name_items:
                found.append(Redo(EVERY_UNANSWERED_ITEM, 0.0, (), 1, slices))
            elif lacking := Lacking.of(group, basis.context):
                found += _lacking(lacking, slices)
    return iter(sorted(found, key=lambda each: natural_order(each.item)))


def _lacking(lacking: Lacking, slices: Mapping[str, Mapping[str, str]]) -> Iterator[Redo]:
    asked, alike = lacking.as_asked(), lacking.alike()
    by_item: dict[int, list[GivenRating]] = {}
    for row in np.flatnonzero(asked.value == asked.scale.unanswered).tolist():
        rater = None if asked.rater is None else asked.rater_names[asked.rater[row]]
        blank = GivenRating(rater, asked.scale.labels[asked.value[row]])
        by_item.setdefault(int(asked.item[row]), []).append(blank)
    for item, blanks in by_item.items():
        if (name := asked.item_names[item]) in alike:
            yield from (Redo(each, 0.0, blanks, 1, slices) for each in alike[name])
        else:
            yield Redo(name, 0.0, blanks, asked.frequency[item], slices)


def _group_key(result: CheckResult) -> dict[str, str]:
    return {k: v for k, v in result.slice.items() if k != result.check.per}


def _of_rater(ratings: Ratings, rater: str, key: Mapping[str, str], basis: Basis) -> Iterator[Redo]:
    slices, names = {slice_name(key): key}, list(ratings.rater_names)
    if not basis.may_name_items:
        yield Redo(EVERY_ITEM, 0.0, (), 1, slices)
    elif rater in names:
        items = ratings.item[ratings.rater == names.index(rater)]
        kind = basis.context.kind
        yield from account_of(kind).listed_items(ratings, kind, items, np.zeros(len(items)), slices)


def _disputed(ratings: Ratings, key: Mapping[str, str], basis: Basis) -> Iterator[Redo]:
    check, kind = basis.context.check, basis.context.kind
    items, disagreement = disputed_codes(ratings, kind, ignore_offsets=check.ignores_offsets)
    return account_of(kind).listed_items(ratings, kind, items, disagreement, {slice_name(key): key})
