"""Ratings that were not given. Raters who pass over the hard items agree better on the rest."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial

import numpy as np

from reliability_checks.cleaning.groups import Group
from reliability_checks.codes import Ints, Mask
from reliability_checks.config.reference import Gold, rater_names
from reliability_checks.findings import Finding
from reliability_checks.frozen import Frozen
from reliability_checks.guards.guard import Context, Doubt
from reliability_checks.ratings import NO_GOLD, Names, Ratings
from reliability_checks.text import name_key


def unanswered(group: Group, context: Context) -> Iterator[Doubt]:
    if lacking := Lacking.of(group, context):
        found = Finding.of(
            "unanswered", count=lacking.count, asked=lacking.asked, item=lacking.first_item
        )
        remedy, credit = Finding.of("answer_them"), _credit(group, context, lacking.unowed_items)
        yield Doubt("unanswered", found, remedy, lacking.as_asked, credit=credit)


class Lacking(Frozen, eq=False):
    """A group's unanswered ratings, with those that a manifest asks of the check's own raters."""

    count: int
    asked: int
    first_item: str
    as_asked: Callable[[], Ratings]
    alike: Callable[[], Mapping[str, Sequence[str]]]
    unowed_items: int = 0
    """Items that only the reference rated, and that are owed by nobody in particular."""

    @staticmethod
    def of(group: Group, context: Context) -> Lacking | None:
        gaps, check, dataset = group.unanswered, context.check, context.dataset
        plain = None
        if gaps:
            plain = Lacking(gaps.count, gaps.asked, gaps.first_item, gaps.as_asked, gaps.alike)
        has_roles = check.candidates or rater_names(check.held_against)
        if not (dataset.manifest and dataset.is_whole and has_roles):
            return plain
        ratings = gaps.as_asked() if gaps else group.ratings
        ratings = group.replicates.first(ratings) if group.replicates else ratings
        item, rater = _left_out(ratings, _is_ordered(ratings, group), context)
        if not len(item):
            return plain
        count = round(ratings.frequency[item].sum())
        return Lacking(
            count + (gaps.count if gaps else 0),
            count + round(float(ratings.frequency @ ratings.sizes)),
            gaps.first_item if gaps else ratings.item_names[item.min()],
            partial(_with_blanks, ratings, item, rater),
            gaps.alike if gaps else dict,
            round(ratings.frequency[item[rater == ratings.n_raters]].sum()),
        )


def _is_ordered(asked: Ratings, group: Group) -> Mask:
    if group.is_ordered is None:
        return np.ones(asked.n_items, np.bool_)
    extras = group.ratings.item_names.origins()[~group.is_ordered]
    return ~np.isin(asked.item_names.origins(), extras)


def _left_out(ratings: Ratings, is_ordered: Mask, context: Context) -> tuple[Ints, Ints]:
    """The ordered items that the judged raters have no row for, and who owes each.

    Each candidate owes every item. Without candidates, an item that only the reference or the
    rival rated is owed by those who rated most of the others, or else by a further, unknown rater.
    """
    check, rater = context.check, np.asarray(ratings.rater)
    key = partial(name_key, case_sensitive=context.dataset.case_sensitive)

    def called(names: Sequence[str]) -> Mask:
        wanted = set(map(key, names))
        return np.array([key(name) in wanted for name in ratings.rater_names])

    def without(rows: Mask) -> Ints:
        return np.flatnonzero(is_ordered & ~np.bincount(ratings.item, rows).astype(np.bool_))

    if check.candidates:
        owing = np.flatnonzero(called(check.candidates))
        owed = [without(rater == each) for each in owing]
    else:
        is_judged = ~called([*rater_names(check.held_against), *rater_names(check.rival)])
        if not is_judged.any():
            return rater[:0], rater[:0]
        items = without(is_judged[rater])
        is_regular = np.bincount(rater) > (ratings.n_items - len(items)) / 2
        owing = np.flatnonzero(is_judged & is_regular)
        owing = owing if len(owing) else np.array([ratings.n_raters])
        owed = [items] * len(owing)
    return np.concatenate([rater[:0], *owed]), owing.repeat([len(each) for each in owed])


def _with_blanks(ratings: Ratings, item: Ints, rater: Ints) -> Ratings:
    scale = ratings.scale.with_unanswered() if ratings.scale.unanswered is None else ratings.scale
    return Ratings.build(
        np.append(ratings.item, item),
        np.append(np.asarray(ratings.rater), rater),
        np.append(ratings.value, np.full(len(item), scale.unanswered)),
        scale,
        item_names=ratings.item_names,
        rater_names=Names.of([*ratings.rater_names, "(absent rater)"]),
        frequency=ratings.frequency,
        gold=ratings.gold,
    )


def _credit(group: Group, context: Context, left_to_reference: int) -> float:
    """The share of the ordered items that a slice's own ratings, given or not, account for.

    An item that nobody rated has no reference but gold, and in a crowd it is in no rater's slice.
    """
    check, gaps, ratings = context.check, group.unanswered, group.ratings
    is_by_rater = check.per in ("rater", "pair")
    lost = 0
    if gaps and check.held_against not in (None, Gold()):
        lost = gaps.unrated_items
    elif gaps and is_by_rater:
        lost = gaps.unowed_items
    counts = True if ratings.gold is None else ratings.gold != NO_GOLD
    rated = float(ratings.frequency.sum(where=counts))
    kept = rated - left_to_reference * is_by_rater
    return kept / (rated + lost) if rated + lost else 1.0
