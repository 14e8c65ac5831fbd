"""The slices of a group that a check judges: the whole, each rater or each pair of raters."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Mapping
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from reliability_checks.cleaning.groups import MAX_SLICES, Group
from reliability_checks.codes import Ints, Mask, each_once, run_starts, stable_order
from reliability_checks.errors import DataError
from reliability_checks.frozen import Frozen, replace
from reliability_checks.grouped import count_pairs, row_pairs
from reliability_checks.ratings import Ratings
from reliability_checks.stats.estimate import Counts
from reliability_checks.text import in_name_order

if TYPE_CHECKING:
    from reliability_checks.gate.comparison import Comparison, Panel
    from reliability_checks.kinds.kind import RatingKind
    from reliability_checks.kinds.replicates import Replicates

MAX_PAIRS_OF_RATINGS = 100_000_000
PAIR_JOINER = " & "


class Slice(Frozen, eq=False, kw_only=True):
    key: Mapping[str, str]
    ratings: Callable[[], Ratings]
    """What the statistic is computed on. Made on demand, since a skipped slice never needs it."""
    size: int
    """The items that `skip_under` counts."""
    all_items: int
    """With those that could not be compared."""
    all_ratings: int
    counts: Counts | None = None
    """Set where `ratings` were rearranged, so that their own counts would mislead."""
    raters: tuple[str, ...] = ()
    """The rater or pair that the slice is about."""
    comparison: Comparison | None = None
    """Against a reference, what each item of `ratings` stands for."""
    replicates: Replicates | None = None
    """Set where the raters of `ratings` are series of replicates."""
    compared: Callable[[], Ratings] | None = None
    """With replicates, the ratings that the slice is about, with one for each item and rater."""
    likeness: Hashable = None
    """Where set, it is equal for slices whose estimates can differ only in their `counts`."""

    def unweighted(self) -> Ratings:
        """For counting and listing: against a reference, each rating counts in full."""
        ratings = (self.compared or self.ratings)()
        return replace(ratings, frequency=self.comparison.frequency) if self.comparison else ratings


def refuse_too_many(slices: int) -> None:
    if slices > MAX_SLICES:
        raise DataError(
            f"The check has over {MAX_SLICES:,} slices, which is the limit. "
            "Narrow it with `raters` or `where`, or use `per: rater`."
        )


def whole(group: Group) -> Slice:
    ratings = group.ratings
    total = Counts.of(ratings)
    return Slice(
        key=group.key,
        ratings=lambda: ratings,
        size=round(ratings.frequency.sum(where=ratings.sizes > 1)),
        all_items=total.items + group.unrated_items,
        all_ratings=total.ratings,
    )


def pooled(group: Group, panel: Panel, raters: Mask, kind: RatingKind) -> Slice:
    """These raters together, against the reference."""
    frequency, items = group.ratings.frequency, group.ratings.item[raters[panel.rater]]
    all_items = round(frequency[items[run_starts(items)]].sum()) + group.unrated_items
    comparison = panel.compare(raters, kind)
    counts = comparison.counts(comparison.n_raters)
    return Slice(
        key=group.key,
        ratings=partial(comparison.as_two_raters, "raters"),
        size=counts.items,
        all_items=all_items,
        all_ratings=round(frequency[items].sum()),
        counts=counts,
        comparison=comparison,
    )


def each_rater(group: Group, panel: Panel, kind: RatingKind) -> list[Slice]:
    """Every judged rater against the reference, and each candidate who has no ratings here."""
    ratings, comparison = group.ratings, panel.compare(panel.judged, kind)
    rater, count = panel.rater[comparison.row], len(panel.judged)
    by_rater = np.split(stable_order(rater), np.cumsum(np.bincount(rater, minlength=count))[:-1])
    workload = np.bincount(panel.rater, ratings.frequency[ratings.item], count)

    def of_rater(name: str, entries: Ints, given: int) -> Slice:
        own = comparison.take(entries)
        counts = own.counts(raters=1)
        return Slice(
            key={**group.key, "rater": name},
            ratings=partial(own.as_two_raters, name),
            size=counts.items,
            all_items=given,
            all_ratings=given,
            counts=counts,
            raters=(name,),
            comparison=own,
        )

    slices = [
        of_rater(ratings.rater_names[code], by_rater[code], round(workload[code]))
        for code in in_name_order(ratings.rater_names)
        if panel.judged[code]
    ]
    slices += [of_rater(name, rater[:0], 0) for name in panel.absent]
    return slices or [pooled(group, panel, panel.judged, kind)]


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
        who = names[rank[a[0]]], names[rank[b[0]]]
        shared = round(ratings.frequency[ratings.item[a]].sum())
        both = round(workload[rank[a[0]]] + workload[rank[b[0]]])
        yield Slice(
            key={**group.key, "pair": PAIR_JOINER.join(who)},
            ratings=partial(_pair, ratings, a, b, who),
            size=shared,
            all_items=both - shared,
            all_ratings=both,
            raters=who,
        )
    for code in np.flatnonzero(alone):
        own, key = round(workload[code]), {**group.key, "pair": names[code]}
        nothing = partial(ratings.select, slice(0))
        yield Slice(key=key, ratings=nothing, size=0, all_items=own, all_ratings=own)


def _rows_by_pair(ratings: Ratings, rank: Ints) -> tuple[Ints, Ints]:
    """The two rows of every pair of ratings of an item, ordered by their raters' ranks."""
    found: list[Ints] = [np.empty((2, 0), dtype=np.int32)]
    seen = np.empty(0, dtype=np.int64)
    for a, b in row_pairs(ratings.starts, ratings.sizes):
        rows = np.where(rank[a] < rank[b], [a, b], [b, a]).astype(np.int32)
        found.append(rows)
        if ratings.n_raters**2 > 2 * MAX_SLICES:
            seen = each_once(seen, rank[rows[0]] * ratings.n_raters + rank[rows[1]])
            refuse_too_many(len(seen))
    first, second = np.concatenate(found, axis=1)
    order = stable_order(rank[first] * ratings.n_raters + rank[second])
    return first[order], second[order]


def _pair(ratings: Ratings, first: Ints, second: Ints, raters: tuple[str, str]) -> Ratings:
    item = ratings.item[first]
    return Ratings.of_pairs(
        ratings.value[first],
        ratings.value[second],
        ratings.scale,
        frequency=ratings.frequency[item],
        item_names=ratings.item_names.take(item),
        raters=raters,
    )
