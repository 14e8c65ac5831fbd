"""One rater rating one item more than once."""

from __future__ import annotations

import numpy as np

from reliability_checks.codes import Floats, Ints, Mask, is_ascending, run_starts, stable_order
from reliability_checks.frozen import Frozen
from reliability_checks.ratings import Scale

_SMALL_ITEM = 10
_CHUNK = 1 << 17


class Merged(Frozen, eq=False):
    """One rating for each run of `Repeats`."""

    row: Ints
    """The row that stands for the run."""
    value: Ints
    scale: Scale


class Repeats(Frozen, eq=False):
    """Rows sorted into runs of the same item and rater, each run in the order of the file."""

    order: Ints
    """The rows, run by run."""
    starts: Ints
    value: Ints
    """In the same order."""

    @staticmethod
    def find(item: Ints, rater: Ints, value: Ints) -> Repeats | None:
        """None if there are none. `item` ascends."""
        raters = int(rater.max(initial=0)) + 1
        if not _has_repeats(item, rater, raters):
            return None
        key = item.astype(np.int64) * raters + rater
        order = stable_order(key)
        return Repeats(order, run_starts(key[order]), value[order])

    @property
    def ends(self) -> Ints:
        return np.append(self.starts[1:], len(self.order))

    def keeping(self, places: Ints, scale: Scale) -> Merged:
        """Each run as the row at its place in `order`."""
        return Merged(self.order[places], self.value[places], scale)

    @property
    def first(self) -> Ints:
        return self.order[self.starts]

    @property
    def conflicts(self) -> Mask:
        """For each run, whether its ratings differ."""
        lowest = np.minimum.reduceat(self.value, self.starts)
        differ: Mask = lowest != np.maximum.reduceat(self.value, self.starts)
        return differ

    def first_conflict(self) -> tuple[int, int]:
        """Two rows of one run that differ."""
        start = self.starts[np.argmax(self.conflicts)]
        other = start + np.argmax(self.value[start:] != self.value[start])
        return int(self.order[start]), int(self.order[other])

    def means(self, scores: Floats) -> Floats:
        """Each run's mean score. Equal scores give exactly that score, with no rounding error."""
        sizes, own = self.ends - self.starts, scores[self.value]
        lowest = np.minimum.reduceat(own, self.starts)
        means: Floats = lowest + np.add.reduceat(own - lowest.repeat(sizes), self.starts) / sizes
        return means


def _has_repeats(item: Ints, rater: Ints, raters: int) -> bool:
    """Takes a chunk of whole items at a time, since a chunk fits in the processor's cache."""
    start = 0
    while start < len(item):
        stop = int(item.searchsorted(item[min(start + _CHUNK, len(item)) - 1], side="right"))
        if _chunk_has_repeats(item[start:stop], rater[start:stop], raters):
            return True
        start = stop
    return False


def _chunk_has_repeats(item: Ints, rater: Ints, raters: int) -> bool:
    span = (int(item[-1]) - int(item[0]) + 1) * raters
    key = (item - item[0]).astype(np.int32 if span < 2**31 else np.int64)
    key *= raters
    key += rater
    if is_ascending(key, strictly=True):
        return False
    if not (item[_SMALL_ITEM:] == item[:-_SMALL_ITEM]).any():
        # A repeat is then within a few rows, and comparing those is much faster than sorting.
        return any((key[gap:] == key[:-gap]).any() for gap in range(1, _SMALL_ITEM))
    key.sort()
    return not is_ascending(key, strictly=True)
