"""The slices of a group that a check judges: the whole, or each rater, pair or label."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from reliability_checks.cleaning.groups import MAX_SLICES, Group
from reliability_checks.errors import DataError
from reliability_checks.grouped import count_pairs, row_pairs
from reliability_checks.ratings import (
    Floats,
    Ints,
    Mask,
    Names,
    Ratings,
    Scale,
    run_starts,
    stable_order,
)
from reliability_checks.stats.estimate import Counts
from reliability_checks.text import natural_order

MAX_PAIRS_OF_RATINGS = 100_000_000
PAIR_JOINER = " & "


@dataclass(frozen=True, eq=False)
class Source:
    """Ratings as they were given, and what a slice would be with only some of them."""

    ratings: Ratings
    keeping: Callable[[Mask], Ratings]

    @staticmethod
    def of(ratings: Ratings) -> Source:
        return Source(ratings, ratings.select)


@dataclass(frozen=True, eq=False)
class Slice:
    key: Mapping[str, str]
    ratings: Callable[[], Ratings]
    """Made on demand, since a slice that is skipped never needs them."""
    size: int
    """The items that `skip_under` counts."""
    all_items: int
    ratings_in_slice: int
    counts: Counts | None = None
    """Set where `ratings` were rearranged, so that their own counts would mislead."""
    independent_share: float = 1.0
    """Under 1 when an item appears several times: the interval rests on this share of them."""
    raters: tuple[str, ...] = ()
    source: Source | None = None
    """Set where `ratings` no longer show the labels that were given."""


def whole(group: Group) -> Slice:
    ratings = group.ratings
    total = Counts.of(ratings)
    shared = round(ratings.frequency.sum(where=ratings.sizes > 1))
    return Slice(
        group.key, lambda: ratings, shared, total.items + group.unrated_items, total.ratings
    )


def two_raters(
    first: Ints, second: Ints, scale: Scale, frequency: Floats, items: Names, raters: list[str]
) -> Ratings:
    """Two raters' values side by side."""
    count = len(first)
    return Ratings.build(
        np.arange(count, dtype=np.int32).repeat(2),
        np.tile(np.arange(2, dtype=np.int32), count),
        np.column_stack([first, second]).ravel(),
        scale,
        item_names=items,
        rater_names=Names.of(raters),
        frequency=frequency,
    )


def refuse_too_many(slices: int) -> None:
    if slices > MAX_SLICES:
        raise DataError(
            f"The check has over {MAX_SLICES:,} slices, which is the limit. "
            "Narrow it with `raters` or `where`, or use `per: rater`."
        )


def in_name_order(names: Names) -> list[int]:
    return sorted(range(len(names)), key=lambda code: natural_order(names[code]))


def each_pair(group: Group) -> Iterator[Slice]:
    """Every pair of raters with an item in common, and each rater who is in no such pair."""
    ratings = group.ratings
    if (pairs := count_pairs(ratings.sizes)) > MAX_PAIRS_OF_RATINGS:
        raise DataError(
            f"`per: pair` would compare {pairs:,} pairs of ratings, past the limit of "
            f"{MAX_PAIRS_OF_RATINGS:,}. Narrow it with `raters`, or use `per: rater`."
        )
    order, count = in_name_order(ratings.rater_names), ratings.n_raters
    names = [ratings.rater_names[code] for code in order]
    rank = np.argsort(order)[np.asarray(ratings.rater)]
    workload = np.bincount(rank, ratings.frequency[ratings.item], count)
    alone = np.bincount(rank, (ratings.sizes > 1).repeat(ratings.sizes), count) == 0
    first, second = _rows_by_pair(ratings, rank)
    starts = run_starts(rank[first] * count + rank[second])
    refuse_too_many(len(starts))
    for start, stop in zip(starts, [*starts[1:], len(first)], strict=False):
        a, b = first[start:stop], second[start:stop]
        who = [names[rank[a[0]]], names[rank[b[0]]]]
        shared = round(ratings.frequency[ratings.item[a]].sum())
        both = round(workload[rank[a[0]]] + workload[rank[b[0]]])
        key = {**group.key, "pair": PAIR_JOINER.join(who)}
        build = partial(_pair, ratings, a, b, who)
        yield Slice(key, build, shared, both - shared, both, raters=tuple(who))
    for code in np.flatnonzero(alone):
        own, key = round(workload[code]), {**group.key, "pair": names[code]}
        yield Slice(key, partial(ratings.select, slice(0)), 0, own, own)


def _rows_by_pair(ratings: Ratings, rank: Ints) -> tuple[Ints, Ints]:
    found: list[Ints] = [np.empty((2, 0), dtype=np.int32)]
    seen = np.empty(0, dtype=np.int64)
    for a, b in row_pairs(ratings.starts, ratings.sizes):
        rows = np.where(rank[a] < rank[b], [a, b], [b, a]).astype(np.int32)
        found.append(rows)
        if ratings.n_raters**2 > 2 * MAX_SLICES:
            seen = np.union1d(seen, rank[rows[0]] * ratings.n_raters + rank[rows[1]])
            refuse_too_many(len(seen))
    first, second = np.concatenate(found, axis=1)
    order = stable_order(rank[first] * ratings.n_raters + rank[second])
    return first[order], second[order]


def _pair(ratings: Ratings, first: Ints, second: Ints, who: list[str]) -> Ratings:
    item = ratings.item[first]
    values = ratings.value[first], ratings.value[second]
    return two_raters(
        *values, ratings.scale, ratings.frequency[item], ratings.item_names.take(item), who
    )


def scaled(ratings: Ratings, share: float) -> Ratings:
    return replace(ratings, frequency=ratings.frequency * share)
