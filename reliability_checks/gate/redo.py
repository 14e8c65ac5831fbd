"""A check's items to redo: each once, however many slices or comparisons dispute it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from reliability_checks.diagnosis.items import disputed_codes
from reliability_checks.diagnosis.records import DisputedItem
from reliability_checks.gate.accounts import account_of
from reliability_checks.gate.record import slice_name
from reliability_checks.gate.slices import Slice
from reliability_checks.guards.guard import Context

if TYPE_CHECKING:
    from reliability_checks.diagnosis.regions.drawing import Drawing


class GivenRating(NamedTuple):
    rater: str | None
    rating: str
    expected: str | None = None
    """The reference's value, in a check against one."""
    is_tie: bool = False
    """Whether `expected` is one of several labels that tie for the majority."""
    place: str | None = None
    """The group or label that it belongs to, where an item is disputed in several."""


class Redo(NamedTuple):
    item: str
    disagreement: float
    """Zero for an item that is listed only because its rater fails."""
    ratings: Sequence[GivenRating]
    stands_for: float
    """Over 1 for a row of a cross-table, or an item that was merged with others like it."""
    slices: Mapping[str, Mapping[str, str]]
    """The keys of the slices that dispute it, by their names."""
    ratings_left_out: int = 0
    draw: Callable[[], Drawing] | None = None

    @staticmethod
    def of(item: DisputedItem) -> Redo:
        given = [GivenRating(each.rater, each.rating) for each in item.ratings]
        return Redo(item.item, item.disagreement, given, item.frequency, {}, item.ratings_left_out)


def disputes_in(
    piece: Slice, context: Context, key: Mapping[str, str], most: int | None
) -> Iterator[Redo]:
    """The disputed items of one slice, worst first. Against a reference, an item may repeat."""
    check = context.check
    # With fixed effects, raw scores differ for reasons that the model has taken out.
    if check.fixed_effects:
        return iter(())
    ratings = piece.unweighted()
    among = check.definition.lowered_by(ratings, context.kind)
    items, disagreement = disputed_codes(
        ratings, context.kind, ignore_offsets=check.ignores_offsets, most=most, among=among
    )
    return account_of(context.kind).listed_items(
        ratings, context.kind, items, disagreement, {slice_name(key): key}, piece.comparison
    )


def merged_by_item(disputes: Iterable[Redo], per: str | None) -> Iterator[Redo]:
    """Each item once: the worst first, and then the most often disputed."""
    by_item: dict[str, list[Redo]] = {}
    for each in disputes:
        by_item.setdefault(each.item, []).append(each)

    def badness(same: list[Redo]) -> tuple[float, float]:
        worst = max(each.disagreement for each in same)
        return round(worst, 12), sum(each.stands_for for each in same)

    for same in sorted(by_item.values(), key=badness, reverse=True):
        yield same[0] if len(same) == 1 else _merged(same, per)


def _merged(same: Sequence[Redo], per: str | None) -> Redo:
    """Slices by rater or pair share one set of ratings. Groups and labels each have their own."""
    shared = per if per in ("rater", "pair") else None
    by_place: dict[str, list[GivenRating]] = {}
    for each in same:
        (key,) = each.slices.values()
        place = ", ".join(value for column, value in key.items() if column != shared)
        by_place.setdefault(place, []).extend(each.ratings)
    ratings = [
        rating._replace(place=place) if len(by_place) > 1 else rating
        for place, given in by_place.items()
        for rating in (dict.fromkeys(given) if shared else given)
    ]
    return Redo(
        same[0].item,
        max(each.disagreement for each in same),
        ratings,
        max(each.stands_for for each in same),
        {name: key for each in same for name, key in each.slices.items()},
        draw=same[0].draw,
    )
