"""Every pair of rows within a group, such as two ratings of one item."""

from collections.abc import Iterator

import numpy as np

from reliability_checks.ratings import Ints

_BATCH = 1 << 18


def count_pairs(sizes: Ints) -> int:
    """How many pairs `row_pairs` yields, so that a caller can refuse before any work is done."""
    return int((sizes.astype(np.int64) * (sizes - 1)).sum()) // 2


def row_pairs(starts: Ints, sizes: Ints) -> Iterator[tuple[Ints, Ints]]:
    """Yield the earlier and the later row of each pair, in batches of bounded size.

    Groups are consecutive runs of rows from row 0, as `Ratings.starts` and `sizes` give them.
    """
    for groups, rows in blocks(starts, sizes):
        row = np.arange(rows.start, rows.stop)
        partners = np.repeat(starts[groups] + sizes[groups], sizes[groups]) - row - 1
        for batch, _ in blocks(np.cumsum(partners) - partners, partners):
            yield np.repeat(row[batch], partners[batch]), spans(row[batch] + 1, partners[batch])


def blocks(starts: Ints, sizes: Ints) -> Iterator[tuple[slice, slice]]:
    """Cut consecutive groups into cache-sized runs. Yields a slice of groups and its rows."""
    first = 0
    while first < len(starts):
        last = int(starts.searchsorted(starts[first] + _BATCH))
        yield slice(first, last), slice(int(starts[first]), int(starts[last - 1] + sizes[last - 1]))
        first = last


def spans(starts: Ints, sizes: Ints) -> Ints:
    """The concatenation of `range(start, start + size)` for each start and size."""
    rows: Ints = np.repeat(starts - (np.cumsum(sizes) - sizes), sizes) + np.arange(sizes.sum())
    return rows
