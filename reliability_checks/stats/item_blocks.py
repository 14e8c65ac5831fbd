"""Walk the shared items, or a sample of them, in blocks that keep temporaries small."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cached_property

import numpy as np

from reliability_checks.codes import Floats, Ints, Mask
from reliability_checks.frozen import Frozen
from reliability_checks.grouped import blocks, run_sums, spans, tally
from reliability_checks.ratings import Ratings

_MOST_KEPT = 1_500_000
_PARTNERS = 4
_GOLDEN_RATIO = np.uint32(2654435769)


class ItemBlock(Frozen, eq=False):
    """Some whole items of `ratings`. Arrays have an entry per rating unless they say otherwise."""

    ratings: Ratings
    items: slice | Ints
    rows: slice | Ints

    @staticmethod
    def of(ratings: Ratings, items: Ints) -> ItemBlock:
        return ItemBlock(ratings, items, spans(ratings.starts[items], ratings.lengths[items]))

    @cached_property
    def sizes(self) -> Ints:
        """Per item."""
        return self.ratings.sizes[self.items]

    @cached_property
    def lengths(self) -> Ints:
        """Per item, its number of rows."""
        return self.ratings.lengths[self.items]

    @cached_property
    def starts(self) -> Ints:
        """Per item, its first row within the block."""
        starts: Ints = np.cumsum(self.lengths) - self.lengths
        return starts

    @cached_property
    def frequency(self) -> Floats:
        """Per item."""
        return self.ratings.frequency[self.items]

    @cached_property
    def item(self) -> Ints:
        """Numbered from zero within the block."""
        return np.arange(len(self.sizes)).repeat(self.lengths)

    @cached_property
    def rater(self) -> Ints:
        if self.ratings.rater is None:
            raise TypeError("these raters are anonymous")
        return self.ratings.rater[self.rows].astype(np.intp)

    @cached_property
    def value(self) -> Ints:
        return self.ratings.value[self.rows]

    @cached_property
    def weight(self) -> Floats:
        return self.ratings.counted(self.frequency.repeat(self.lengths), self.rows)

    @cached_property
    def times(self) -> Ints | None:
        return None if self.ratings.times is None else self.ratings.times[self.rows]

    def sums(self, values: Floats) -> Floats:
        """Per item, the sum of `values` over its ratings."""
        return run_sums(self.ratings.counted(values, self.rows), self.lengths)

    def total(self, values: Floats) -> Floats:
        """Beside each rating, the sum of `values` over its item."""
        return self.sums(values).repeat(self.lengths)

    def partners(self, rows: Ints, allowed: Mask) -> tuple[Ints, Ints, Floats]:
        """Pair each of `rows` with up to four other `allowed` ratings of its item.

        Returns the row, the partner's row, and a weight that adds up to the row's own.
        """
        size = self.sizes[self.item[rows], None]
        start = self.starts[self.item[rows], None]
        steps: Ints = np.arange(1, _PARTNERS + 1)
        partner = start + np.remainder(rows[:, None] - start + steps, size)
        usable = (steps < size) & allowed[partner]
        counts = usable.sum(axis=1)
        share = self.weight[rows] / np.maximum(counts, 1)
        return rows.repeat(counts), partner[usable], share.repeat(counts)


class ItemBlocks:
    """The items rated at least twice, or those of them in `keep`. Can be walked many times."""

    def __init__(self, ratings: Ratings, keep: Mask | None = None) -> None:
        self.ratings = ratings
        self._keep = ratings.sizes >= 2 if keep is None else keep & (ratings.sizes >= 2)
        self.rows = int(ratings.lengths.sum(where=self._keep))
        self._kept = list(self._cut()) if self.rows <= _MOST_KEPT else None

    def __iter__(self) -> Iterator[ItemBlock]:
        return self._cut() if self._kept is None else iter(self._kept)

    def _cut(self) -> Iterator[ItemBlock]:
        starts, sizes = self.ratings.starts, self.ratings.lengths
        if self.rows == len(self.ratings.item):
            yield from (
                ItemBlock(self.ratings, items, rows) for items, rows in blocks(starts, sizes)
            )
            return
        kept = np.flatnonzero(self._keep)
        sizes = sizes[kept]
        for part, _ in blocks(np.cumsum(sizes) - sizes, sizes):
            yield ItemBlock.of(self.ratings, kept[part])


def sampling_keys(count: int) -> Floats:
    """For each item, a fixed number from 0 to 1. Those under a share are an even sample."""
    # Multiples of the golden ratio fall in step with no period in the order of the items.
    keys: Floats = np.arange(count, dtype=np.uint32) * _GOLDEN_RATIO / 2.0**32
    return keys


def sample(ratings: Ratings, rows: float) -> ItemBlocks:
    """A sample of whole shared items, with about this many ratings."""
    if len(ratings.item) <= rows:
        return ItemBlocks(ratings)
    drawn = ItemBlocks(ratings, sampling_keys(ratings.n_items) < rows / len(ratings.item))
    # When most items are rated once, the sample holds too few shared ones: take them all.
    return drawn if drawn.rows >= rows / 10 else ItemBlocks(ratings)


def add_up(totals: Floats, codes: Ints, *columns: Floats) -> None:
    """Add each column to its row of `totals`, by code."""
    for total, column in zip(totals, columns, strict=True):
        np.add.at(total, codes, column)


def ratio(top: Floats, bottom: Floats) -> Floats:
    """Divide, giving zero where there is nothing to divide by."""
    return np.divide(top, bottom, out=np.zeros(len(top)), where=bottom > 0)


def add_by_key(parts: Iterable[tuple[Ints, Floats]]) -> tuple[Ints, Floats]:
    """The distinct keys of all the parts, ascending, and their weights. No key is negative."""
    keys, weights = zip(*parts, strict=True)
    key, weight = np.concatenate(keys), np.concatenate(weights)
    if (size := int(key.max(initial=0)) + 1) <= len(key):
        distinct = np.bincount(key).nonzero()[0]
        return distinct, tally(key, weight, size)[distinct]
    if (weight == 1).all():
        # Counting needs only a sort, which is many times faster than an argsort.
        distinct, counts = np.unique(key, return_counts=True)
        return distinct, counts.astype(np.float64)
    distinct, code = np.unique(key, return_inverse=True)
    return distinct, tally(code, weight, len(distinct))
