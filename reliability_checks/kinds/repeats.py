"""One rater rating one item more than once."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from reliability_checks.ratings import Floats, Ints, Mask, is_ascending, run_starts, stable_order

_CHUNK = 1 << 17


@dataclass(frozen=True, eq=False)
class Repeats:
    """Entries in runs of the same item and rater, each run in the order of the file."""

    order: Ints
    starts: Ints
    value: Ints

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
    def first(self) -> Ints:
        return self.order[self.starts]

    @property
    def last(self) -> Ints:
        ends: Ints = np.append(self.starts[1:], len(self.order))
        return self.order[ends - 1]

    @property
    def conflicts(self) -> Mask:
        """For each run, whether its ratings differ."""
        lowest = np.minimum.reduceat(self.value, self.starts)
        differ: Mask = lowest != np.maximum.reduceat(self.value, self.starts)
        return differ

    def first_conflict(self) -> tuple[int, int]:
        start = self.starts[np.argmax(self.conflicts)]
        other = start + np.argmax(self.value[start:] != self.value[start])
        return int(self.order[start]), int(self.order[other])

    def means(self, scores: Floats) -> Floats:
        """Each run's mean score, in which an exact repeat counts once."""
        run = np.repeat(np.arange(len(self.starts)), np.diff(self.starts, append=len(self.order)))
        run, value = np.divmod(np.unique(run * len(scores) + self.value), len(scores))
        means: Floats = np.bincount(run, scores[value]) / np.bincount(run)
        return means


def _has_repeats(item: Ints, rater: Ints, raters: int) -> bool:
    """A chunk of whole items at a time, which sorts within the processor's cache."""
    start = 0
    while start < len(item):
        stop = int(item.searchsorted(item[min(start + _CHUNK, len(item)) - 1], side="right"))
        span = (int(item[stop - 1]) - int(item[start]) + 1) * raters
        key = (item[start:stop] - item[start]).astype(np.int32 if span < 2**31 else np.int64)
        key *= raters
        key += rater[start:stop]
        if not is_ascending(key, strictly=True):
            key.sort()
            if not is_ascending(key, strictly=True):
                return True
        start = stop
    return False
