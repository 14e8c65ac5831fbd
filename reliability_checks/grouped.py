"""Array routines for rows that lie in consecutive groups, such as the ratings of each item."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from reliability_checks.codes import Floats, Ints, compact, run_lengths, run_starts

_NARROW = 8
_MANY_RUNS = 500
_BATCH = 1 << 18


class Cells(NamedTuple):
    """The non-empty cells of a groups x labels table, ordered by group and then by label."""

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
        return Cells(used % n_labels, starts, run_lengths(starts, len(used))), cell

    def total(self, values: Floats) -> Floats:
        """Beside each cell, the sum of `values` over its group."""
        return np.add.reduceat(values, self.starts).repeat(self.sizes)

    def first(self, values: Floats) -> Floats:
        """Beside each cell, the value in its group's first cell."""
        return values[self.starts].repeat(self.sizes)


def tally(codes: Ints, weights: Floats | Ints | None, size: int) -> Floats:
    """The sum of the weights of each code, for at least `size` codes."""
    if len(codes) <= _BATCH or 8 * (size := max(size, int(codes.max()) + 1)) > _BATCH:
        return np.bincount(codes, weights, size).astype(np.float64, copy=False)
    # NumPy would first copy all the codes to 64 bits.
    sums = np.zeros(size)
    for start in range(0, len(codes), _BATCH):
        rows = slice(start, start + _BATCH)
        sums += np.bincount(codes[rows], None if weights is None else weights[rows], size)
    return sums


def run_sums(values: NDArray[Any], sizes: Ints) -> NDArray[Any]:
    """Sum consecutive runs. Adding columns is several times faster for many short, even runs."""
    width = even_width(sizes) if len(sizes) >= _MANY_RUNS else 0
    if not width:
        return np.add.reduceat(values, sizes.cumsum() - sizes)
    sums = values[::width].copy()
    for column in range(1, width):
        sums += values[column::width]
    return sums


def even_width(sizes: Ints) -> int:
    """The size that all runs share if it is small, else zero."""
    width = int(sizes[0])
    return width if width <= _NARROW and not np.count_nonzero(sizes != width) else 0


def count_pairs(sizes: Ints) -> int:
    """How many pairs `row_pairs` yields, so that a caller can refuse before any work is done."""
    return int((sizes.astype(np.int64) * (sizes - 1)).sum()) // 2


def row_pairs(starts: Ints, sizes: Ints) -> Iterator[tuple[Ints, Ints]]:
    """Yield the earlier and the later row of each pair, in batches of bounded size.

    Groups are consecutive runs of rows from row 0, as `Ratings.starts` and `sizes` give them.
    """
    for groups, rows in blocks(starts, sizes):
        row = np.arange(rows.start, rows.stop)
        partners = (starts[groups] + sizes[groups]).repeat(sizes[groups]) - row - 1
        for batch, _ in blocks(partners.cumsum() - partners, partners):
            yield row[batch].repeat(partners[batch]), spans(row[batch] + 1, partners[batch])


def blocks(starts: Ints, sizes: Ints) -> Iterator[tuple[slice, slice]]:
    """Cut consecutive groups into cache-sized runs. Yields a slice of groups and its rows."""
    if len(starts) and starts.item(-1) < starts.item(0) + _BATCH:
        # Each of thousands of small slices comes this way several times.
        yield slice(0, len(starts)), slice(starts.item(0), starts.item(-1) + sizes.item(-1))
        return
    first = 0
    while first < len(starts):
        last = int(starts.searchsorted(starts[first] + _BATCH))
        yield slice(first, last), slice(int(starts[first]), int(starts[last - 1] + sizes[last - 1]))
        first = last


def spans(starts: Ints, sizes: Ints) -> Ints:
    """The concatenation of `range(start, start + size)` for each start and size."""
    rows: Ints = (starts - (sizes.cumsum() - sizes)).repeat(sizes) + np.arange(sizes.sum())
    return rows
