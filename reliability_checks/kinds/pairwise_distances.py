"""Distances with no shortcut, for which every pair of distinct values must be compared."""

from abc import abstractmethod
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from reliability_checks.codes import Floats, Ints
from reliability_checks.errors import DataError
from reliability_checks.grouped import Cells, count_pairs, row_pairs, tally
from reliability_checks.kinds.distances import Distance

MAX_RATIO_VALUES = 50_000
MAX_LABEL_SETS = 30_000
MAX_COMPARISONS = 200_000_000
_TABLE_SIZE = 1500
_BLOCK_CELLS = 1 << 17


class Pairwise(Distance):
    """Looks distances up in a table when labels are few, and works in blocks when they are many."""

    @abstractmethod
    def _rows(self, labels: Ints) -> Floats:
        """The distance from each of these labels to every label."""

    def _elements(self, first: Ints, second: Ints) -> Floats:
        """`between`, for when labels are many."""
        return self._table[first, second]

    @cached_property
    def _table(self) -> Floats:
        return self._rows(np.arange(self.size))

    @property
    def work(self) -> int:
        return self.size**2 // 50

    def between(self, first: Ints, second: Ints) -> Floats:
        if self.size <= _TABLE_SIZE:
            return self._table[first, second]
        return self._elements(first, second)

    def pooled(self, mass: Floats) -> Floats:
        if self.size <= _TABLE_SIZE:
            return self._table @ mass
        parts = np.array_split(np.arange(self.size), self.size**2 // _BLOCK_CELLS)
        return np.concatenate([self._rows(labels) @ mass for labels in parts])

    def grouped(self, cells: Cells, mass: Floats) -> Floats:
        if (pairs := count_pairs(cells.sizes)) > MAX_COMPARISONS:
            raise DataError(
                f"This distance would have to compare {pairs:,} pairs of different ratings, and "
                f"the limit is {MAX_COMPARISONS:,}. Round the scores or merge similar labels."
            )
        sums = np.zeros(len(mass))
        for first, second in row_pairs(cells.starts, cells.sizes):
            distance = self.between(cells.label[first], cells.label[second])
            np.add.at(sums, first, distance * mass[second])
            np.add.at(sums, second, distance * mass[first])
        return sums


class Given(Pairwise):
    """The user's matrix of disagreement weights, scaled so that the largest is 1."""

    separates_labels = False

    def __init__(self, weights: Sequence[Sequence[float]]) -> None:
        super().__init__(len(weights))
        table = np.array(weights, dtype=np.float64)
        table /= table.max() or 1
        if (uneven := np.argwhere(np.abs(table - table.T) > 1e-12)).size:
            row, column = uneven[0]
            raise DataError(
                f"`weights` has {weights[row][column]:g} in row {row + 1}, column {column + 1} "
                f"but {weights[column][row]:g} in row {column + 1}, column {row + 1}. Make them "
                "equal: otherwise the result would depend on which rater happens to come first."
            )
        self._table = table

    def _rows(self, labels: Ints) -> Floats:
        return self._table[labels]


class Ratio(Pairwise):
    """The squared difference of two amounts over their squared sum."""

    def __init__(self, scores: Floats) -> None:
        super().__init__(len(scores))
        if scores.min() < 0:
            raise DataError(
                f"`level: ratio` is for amounts of zero or more, but {scores.min():g} is among "
                "the scores. Use `level: interval`, or list it under `missing` if it is no rating."
            )
        if self.size > MAX_RATIO_VALUES:
            raise DataError(
                f"There are {self.size:,} different scores, and `level: ratio` takes at most "
                f"{MAX_RATIO_VALUES:,}. Round them, or use `level: interval` on their logarithms."
            )
        # The floor makes two zeros equal instead of 0/0.
        self._amount = np.maximum(scores / 2, np.finfo(np.float64).tiny)
        # Zero has no logarithm, so it is placed at a tenth of the smallest amount.
        smallest = scores.min(where=scores > 0, initial=scores.max() or 1)
        self.position = np.log(np.maximum(scores, smallest / 10))

    def _rows(self, labels: Ints) -> Floats:
        return self._elements(labels[:, None], np.arange(self.size))

    def _elements(self, first: Ints, second: Ints) -> Floats:
        one, other = self._amount[first], self._amount[second]
        distance = one - other
        distance /= one + other
        distance *= distance
        return distance


class SetOverlap(Pairwise):
    """Jaccard's distance between label sets, or Passonneau's MASI."""

    def __init__(self, sets: Sequence[frozenset[str]], *, masi: bool) -> None:
        super().__init__(len(sets))
        if self.size > MAX_LABEL_SETS:
            raise DataError(
                f"There are {self.size:,} different sets of labels, and the limit is "
                f"{MAX_LABEL_SETS:,}. Merge similar labels, or split the check with `by`."
            )
        self._sets, self._masi = sets, masi
        self._members = np.array([len(members) for members in sets], dtype=np.float64)
        holders = defaultdict(list)
        for code, members in enumerate(sets):
            for member in members:
                holders[member].append(code)
        self._holders = {member: np.array(codes) for member, codes in holders.items()}

    def _rows(self, labels: Ints) -> Floats:
        common = np.zeros((len(labels), self.size))
        for row, label in zip(common, labels.tolist(), strict=True):
            if holders := [self._holders[member] for member in self._sets[label]]:
                row[:] = tally(np.concatenate(holders), None, self.size)
        return self._from_counts(common, self._members[labels, None], self._members)

    def _elements(self, first: Ints, second: Ints) -> Floats:
        pairs = zip(first.ravel().tolist(), second.ravel().tolist(), strict=True)
        common = np.array([len(self._sets[a] & self._sets[b]) for a, b in pairs], dtype=np.float64)
        return self._from_counts(
            common.reshape(first.shape), self._members[first], self._members[second]
        )

    def _from_counts(self, common: Floats, first: Floats, second: Floats) -> Floats:
        union = first + second - common
        equal = common == union
        similarity = common / np.maximum(union, 1)
        if self._masi:
            similarity *= np.where(common == np.minimum(first, second), 2 / 3, 1 / 3)
        return np.where(equal, 0, 1 - similarity)
