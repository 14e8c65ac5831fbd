"""The values of a scale of regions: each is a run of one shared array."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from reliability_checks.codes import Ints, Mask, each_once, stable_order
from reliability_checks.errors import quoted
from reliability_checks.frozen import Frozen, replace
from reliability_checks.grouped import spans
from reliability_checks.kinds.regions.geometry import STEPS, Regions
from reliability_checks.ratings import Contents, Names, Scale

_DESCRIBED, _QUOTED = 12, 40
_IN_CACHE = 1 << 14
_Hashes = NDArray[np.uint64]


class RegionSets(Frozen, eq=False):
    """A value's regions are in order of label, and then of their step on the first axis."""

    regions: Regions
    starts: Ints
    sizes: Ints
    is_guess: Mask
    """True for the value that stands for a rating which was not given."""
    whole: RegionSets | None = None
    """Once narrowed to one `label`: the same values with all their regions."""
    label: int = -1

    @staticmethod
    def of(scale: Scale) -> RegionSets:
        if not isinstance(scale.contents, RegionSets):
            raise TypeError("these ratings are not regions")
        return scale.contents

    @staticmethod
    def gather(regions: Regions, rating: Ints, n_ratings: int) -> tuple[Ints, RegionSets, int]:
        """Each rating's value, the values, and how many regions were exact repeats.

        Ratings with the same regions have the same value, which is how copies are found.
        """
        key = rating.astype(np.int64)
        for factor, codes in ((len(regions.labels), regions.label), (STEPS, regions.steps[0])):
            key *= factor
            key += codes
        rows = stable_order(key)
        key, marks = key[rows], _hashes(regions)[rows]
        if len(repeats := _repeats(key, marks)):
            rows, marks = np.delete(rows, repeats), np.delete(marks, repeats)
        sizes = np.bincount(rating[rows], minlength=n_ratings)
        stops = np.cumsum(sizes)
        sums = np.append(np.uint64(0), np.cumsum(marks))
        distinct, value = np.unique(sums[stops] - sums[stops - sizes], return_inverse=True)
        example = np.empty(len(distinct), dtype=np.int64)
        example[value] = np.arange(n_ratings)
        sets = RegionSets(
            regions.take(rows),
            (stops - sizes)[example],
            sizes[example],
            np.zeros(len(distinct), dtype=np.bool_),
        )
        return value.astype(np.int32), sets, len(repeats)

    def as_scale(self) -> Scale:
        def describe(code: int) -> str:
            return described(self.regions, self.starts[code] + np.arange(self.sizes[code]))

        return Scale(Names(len(self.starts), describe), contents=self)

    def take(self, codes: Ints) -> RegionSets:
        own = self.starts[codes], self.sizes[codes], self.is_guess[codes]
        return RegionSets(self.regions, *own, self.whole and self.whole.take(codes), self.label)

    def with_unanswered(self) -> RegionSets:
        starts, sizes = np.append(self.starts, 0), np.append(self.sizes, 0)
        return RegionSets(self.regions, starts, sizes, np.append(self.is_guess, True))

    def followed_by(self, others: Sequence[Contents]) -> Scale:
        parts = [self, *(each for each in others if isinstance(each, RegionSets))]
        return RegionSets(
            self.regions,
            np.concatenate([each.starts for each in parts]),
            np.concatenate([each.sizes for each in parts]),
            np.concatenate([each.is_guess for each in parts]),
        ).as_scale()

    def members(self, values: Ints) -> tuple[Ints, Ints]:
        """The regions of these values end to end, and the position of each one's value."""
        sizes = self.sizes[values]
        return spans(self.starts[values], sizes), np.arange(len(values)).repeat(sizes)

    def of_label(self, label: int, having: Ints) -> RegionSets:
        """The same values without their regions of other labels. Only `having` have this one."""
        having = each_once(having)
        region, at = self.members(having)
        own, value = self.regions.label[region], having[at]
        before = np.bincount(value[own < label], minlength=len(self.starts))
        sizes = np.bincount(value[own == label], minlength=len(self.starts))
        return replace(self, starts=self.starts + before, sizes=sizes, whole=self, label=label)


def described(regions: Regions, chosen: Ints) -> str:
    """Regions as a user would look for them: `PER 0-4; ORG 10-20`."""
    shown = sorted(chosen.tolist(), key=lambda at: (regions.low[0][at], regions.high[0][at]))
    more = [f"{len(shown) - _DESCRIBED:,} more"] if len(shown) > _DESCRIBED else []
    return "; ".join([*(describe(regions, at) for at in shown[:_DESCRIBED]), *more]) or "(nothing)"


def describe(regions: Regions, at: int) -> str:
    low, high = ([float(axis[at]) for axis in edge] for edge in (regions.low, regions.high))
    place = f"{low[0]:.12g}-{high[0]:.12g}"
    if len(low) == 2:
        place = f"{high[0] - low[0]:.5g}x{high[1] - low[1]:.5g} at ({low[0]:.7g}, {low[1]:.7g})"
    if isinstance(regions.scenes, Names) and regions.scene is not None and regions.scene[at] >= 0:
        words = regions.scenes[regions.scene[at]][int(low[0]) : int(high[0])]
        place += f" {quoted(words, _QUOTED)}"
    return f"{regions.labels[regions.label[at]]} {place}".strip()


def _repeats(key: Ints, marks: _Hashes) -> Ints:
    """The positions of the regions that repeat an earlier one, with which they share their key."""
    tied = np.flatnonzero(key[1:] == key[:-1])
    tied = each_once(tied, tied + 1)
    tied = tied[np.lexsort((marks[tied], key[tied]))]
    repeats: Ints = tied[1:][(np.diff(key[tied]) == 0) & (np.diff(marks[tied]) == 0)]
    return repeats


def _hashes(regions: Regions) -> _Hashes:
    """64 bits for each region. Two of a million different ones collide once in 40 million runs."""
    codes = [each for each in (regions.label, regions.outline, regions.scene) if each is not None]
    marks = np.ones(len(regions), dtype=np.uint64)
    for start in range(0, len(marks), _IN_CACHE):
        part = slice(start, start + _IN_CACHE)
        words = [each[part].astype(np.uint64) for each in codes]
        words += [(axis[part] + 0.0).view(np.uint64) for axis in (*regions.low, *regions.high)]
        for each in words:
            marks[part] += each
            _scramble(marks[part])
    return marks


def _scramble(words: _Hashes) -> None:
    """In place, with the constants of SplitMix64."""
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        words ^= words >> np.uint64(shift)
        words *= np.uint64(factor)
    words ^= words >> np.uint64(31)
