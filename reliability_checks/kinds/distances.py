"""How far apart two labels are, from 0 to 1. A kappa's agreement weight is one minus that."""

from abc import ABC, abstractmethod
from functools import cache

import numpy as np

from reliability_checks.codes import Floats, Ints, is_ascending
from reliability_checks.grouped import Cells, blocks, even_width, run_sums, tally
from reliability_checks.ratings import Ratings


class Distance(ABC):
    """A symmetric distance between the `size` labels of a scale."""

    separates_labels = True
    """Whether different labels are always some distance apart."""
    position: Floats
    """For ordered labels only: where each lies, on a line along which equal gaps cost the same."""

    def __init__(self, size: int) -> None:
        self.size = size

    @abstractmethod
    def between(self, first: Ints, second: Ints) -> Floats:
        """The distance between label codes, element by element."""

    @abstractmethod
    def grouped(self, cells: Cells, mass: Floats) -> Floats:
        """For each cell, the sum over its group of mass times the distance from that cell."""

    def pooled(self, mass: Floats) -> Floats:
        """For each label, the sum over all labels of mass times the distance from that label."""
        return self.grouped(Cells(np.arange(self.size), np.array([0]), np.array([self.size])), mass)

    @property
    def work(self) -> int:
        """The cost of `pooled`, in units of the cost of handling one rating."""
        return self.size

    def within_items(self, ratings: Ratings) -> Floats:
        """Each item's mean distance between two of its ratings; zero if it has only one."""
        means = np.empty(ratings.n_items)
        for items, rows in blocks(ratings.starts, ratings.lengths):
            sizes, value = ratings.sizes[items], ratings.value[rows]
            if ratings.times is None:
                sums = self._pair_sums(value, sizes)
            else:
                sums = self._by_cells(value, ratings.lengths[items], ratings.times[rows])
            means[items] = sums / np.maximum(sizes * (sizes - 1), 1)
        return means

    def _pair_sums(self, value: Ints, sizes: Ints) -> Floats:
        """Sum the distance over each item's ordered pairs of ratings."""
        if width := even_width(sizes):
            if width == 2:
                return 2 * self.between(value[::2], value[1::2])
            columns = value.reshape(-1, width).T
            first, second = _column_pairs(width)
            sums: Floats = 2 * self.between(columns[first], columns[second]).sum(axis=0)
            return sums
        return self._by_cells(value, sizes, None)

    def _by_cells(self, value: Ints, lengths: Ints, times: Ints | None) -> Floats:
        item = np.arange(len(lengths)).repeat(lengths)
        cells, cell = Cells.of(item, value, len(lengths), self.size)
        count = tally(cell, times, len(cells.label))
        return np.add.reduceat(count * self.grouped(cells, count), cells.starts)


class Nominal(Distance):
    """Any two different labels are equally far apart."""

    def between(self, first: Ints, second: Ints) -> Floats:
        return np.not_equal(first, second).astype(np.float64)

    def grouped(self, cells: Cells, mass: Floats) -> Floats:
        return cells.total(mass) - mass

    def pooled(self, mass: Floats) -> Floats:
        return float(mass.sum()) - mass


class Linear(Distance):
    """The difference of two scores, as a share of the range."""

    def __init__(self, scores: Floats) -> None:
        super().__init__(len(scores))
        self.position = _unit_range(scores)

    def between(self, first: Ints, second: Ints) -> Floats:
        return np.abs(self.position[first] - self.position[second])

    def grouped(self, cells: Cells, mass: Floats) -> Floats:
        position = self.position[cells.label]
        if is_ascending(self.position):
            return _absolute_sums(cells, position, mass)
        order = np.lexsort((position, cells.starts.repeat(cells.sizes)))
        sums = np.empty(len(order))
        sums[order] = _absolute_sums(cells, position[order], mass[order])
        return sums


class Squared(Distance):
    """The squared difference of two scores, as a share of the squared range."""

    def __init__(self, scores: Floats) -> None:
        super().__init__(len(scores))
        self.position = _unit_range(scores)

    def between(self, first: Ints, second: Ints) -> Floats:
        return np.square(self.position[first] - self.position[second])

    def grouped(self, cells: Cells, mass: Floats) -> Floats:
        offset = self.position[cells.label]
        offset -= cells.first(offset)
        total = cells.total(mass)
        offset -= cells.total(mass * offset) / np.where(total > 0, total, 1)
        offset *= offset
        return total * offset + cells.total(mass * offset)

    def pooled(self, mass: Floats) -> Floats:
        total = mass.sum()
        # Centring on a label in use first keeps the result exactly zero when it is the only one.
        squares: Floats = self.position - self.position[mass.argmax()]
        squares -= mass @ squares / total
        squares *= squares
        spread = mass @ squares
        squares *= total
        squares += spread
        return squares

    def _pair_sums(self, value: Ints, sizes: Ints) -> Floats:
        offset = self.position.take(value)
        offset -= offset[np.cumsum(sizes) - sizes].repeat(sizes)
        sums: Floats = 2 * (sizes * run_sums(offset**2, sizes) - run_sums(offset, sizes) ** 2)
        return sums


def label_scores(ratings: Ratings) -> Floats:
    """The score of each label. The gate has checked that the scale has them."""
    if ratings.scale.scores is None:
        raise TypeError("an ordered distance needs labels with scores")
    return ratings.scale.scores


def _unit_range(scores: Floats) -> Floats:
    # Halving first keeps the range finite for any finite scores.
    position = scores / 2
    position -= position.min()
    position /= position.max() or 1
    return position


def _absolute_sums(cells: Cells, position: Floats, mass: Floats) -> Floats:
    """Sum mass times absolute difference from running totals. Positions ascend in each group."""

    def below_less_above(values: Floats) -> Floats:
        below = np.cumsum(values)
        below -= values
        below -= cells.first(below)
        below *= 2
        below -= cells.total(values)
        return below

    position -= cells.first(position)
    return position * below_less_above(mass) - below_less_above(mass * position)


@cache
def _column_pairs(width: int) -> tuple[Ints, Ints]:
    return np.triu_indices(width, 1)
