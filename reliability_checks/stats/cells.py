"""Sparse tallies of labels within groups: the non-empty cells of a groups x labels table."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from reliability_checks.ratings import Floats, Ints, compact, run_starts

_NARROW = 8


class Cells(NamedTuple):
    """Cells ordered by group, then label. Each group is a run given by `starts` and `sizes`."""

    label: Ints
    starts: Ints
    sizes: Ints

    @staticmethod
    def of(group: Ints, label: Ints, n_groups: int, n_labels: int) -> tuple["Cells", Ints]:
        """The cells that these rows fall in, and the cell of each row."""
        key: Ints = group.astype(np.int32 if n_groups * n_labels < 2**31 else np.int64)
        key *= n_labels
        key += label
        cell, used = compact(key, n_groups * n_labels)
        starts = run_starts(used // n_labels)
        return Cells(used % n_labels, starts, np.append(starts[1:], len(used)) - starts), cell

    def total(self, values: Floats) -> Floats:
        """Beside each cell, the sum of `values` over its group."""
        return np.add.reduceat(values, self.starts).repeat(self.sizes)

    def first(self, values: Floats) -> Floats:
        """Beside each cell, the value in its group's first cell."""
        return values[self.starts].repeat(self.sizes)


def tally(codes: Ints, weights: Floats | None, size: int) -> Floats:
    """The sum of the weights of each code below `size`."""
    return np.bincount(codes, weights, size).astype(np.float64, copy=False)


def run_sums(values: NDArray[Any], sizes: Ints) -> NDArray[Any]:
    """Sum consecutive runs. Adding columns is several times faster when runs are short and even."""
    width = even_width(sizes)
    if not width:
        return np.add.reduceat(values, np.cumsum(sizes) - sizes)
    sums = values[::width].copy()
    for column in range(1, width):
        sums += values[column::width]
    return sums


def even_width(sizes: Ints) -> int:
    """The size that all runs share if it is small, else zero."""
    width = int(sizes[0])
    return width if width <= _NARROW and (sizes == width).all() else 0
