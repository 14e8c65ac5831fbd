"""A rater's planned repeat ratings of an item.

A rater's first ratings of all the items are one series, their second ratings another, and so on.
`Ratings` holds each series as a rater, so cleaning and the guards need know nothing of replicates.
"""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from reliability_checks.codes import Ints, compact, each_once
from reliability_checks.frozen import Frozen, replace
from reliability_checks.grouped import Cells
from reliability_checks.ratings import Names, Ratings


class Replicates(Frozen, eq=False):
    """Whose series each is, and which of their replicates."""

    series: Mapping[str, tuple[int, int]]
    """By a series' name, the codes of its rater and its replicate."""
    rater_names: Names
    replicate_names: Names
    """The earliest comes first."""

    def are_in(self, ratings: Ratings) -> bool:
        """Whether the raters of these ratings are series, and not yet people."""
        return any(name in self.series for name in ratings.rater_names)

    def raters(self, ratings: Ratings) -> tuple[Ints, Names]:
        """Each rating's real rater, numbered without gaps. An unknown series is its own rater."""
        known, series = self.rater_names, ratings.rater_names
        codes = [self.series.get(name, (len(known) + at, 0))[0] for at, name in enumerate(series)]
        rater, used = compact(np.array(codes, dtype=np.int32), len(known) + len(series))
        names = [known[code] if code < len(known) else series[code - len(known)] for code in used]
        return rater[np.asarray(ratings.rater)], Names.of(names)

    def first(self, ratings: Ratings) -> Ratings:
        """Each rater's earliest rating of each item."""
        if not self.are_in(ratings):
            return ratings
        rater, names = self.raters(ratings)
        cells, cell = Cells.of(ratings.item, rater, ratings.n_items, len(names))
        replicate = self._replicates(ratings)
        earliest = np.full(len(cells.label), len(self.replicate_names), dtype=replicate.dtype)
        np.minimum.at(earliest, cell, replicate)
        return replace(ratings, rater=rater, rater_names=names).select(replicate == earliest[cell])

    def as_raters(self, ratings: Ratings, *, shared: bool = False) -> Ratings:
        """With an item for each item and rater, and the replicates as its raters.

        If `shared`, an item's raters share its weight, so that no interval takes their ratings of
        one item for independent evidence.
        """
        if not self.are_in(ratings):
            return ratings
        rater, names = self.raters(ratings)
        cells, cell = Cells.of(ratings.item, rater, ratings.n_items, len(names))
        item = np.arange(ratings.n_items).repeat(cells.sizes)
        order = np.lexsort((replicate := self._replicates(ratings), cell))
        cell, replicate, turns = cell[order], replicate[order], self.replicate_names
        turn = np.arange(len(cell)) - cell.searchsorted(cell)
        if len(each_once(replicate)) > turn.max() + 1:
            # Replicates that are named by their dates have only their order in common.
            replicate, turns = turn, Names(int(turn.max()) + 1, lambda at: f"replicate {at + 1}")

        def name(code: int) -> str:
            return f"{ratings.item_names[item[code]]} ({names[cells.label[code]]})"

        item_names, frequency = ratings.item_names.take(item), ratings.frequency
        if shared:
            frequency = frequency / np.maximum(np.bincount(item, np.bincount(cell) > 1), 1)
        return Ratings.build(
            cell,
            replicate,
            ratings.value[order],
            ratings.scale,
            item_names=replace(item_names, lookup=name) if len(names) > 1 else item_names,
            rater_names=turns,
            frequency=frequency[item],
        )

    def _replicates(self, ratings: Ratings) -> Ints:
        codes = [self.series.get(name, (0, 0))[1] for name in ratings.rater_names]
        replicate: Ints = np.array(codes, dtype=np.int32)[np.asarray(ratings.rater)]
        return replicate
