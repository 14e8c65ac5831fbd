"""A cheap screen for pairs of raters who hardly ever differ, on a sample of the items."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from reliability_checks.grouped import row_pairs
from reliability_checks.ratings import Floats, Ints, Ratings, run_starts
from reliability_checks.stats.item_blocks import ItemBlock, add_by_key, sampling_keys

FEWEST_ITEMS = 20
MOST_UNLIKE = 0.1
_MOST_PAIRS = 400_000
_MOST_ROWS = 200_000
_FEWEST_SAMPLED_ITEMS = 200
_MOST_CANDIDATES = 30
_BANDS = 4


@dataclass(frozen=True)
class Lookalikes:
    pairs: list[tuple[int, int]]
    tests: float
    """How many pairs of raters could have been proposed."""
    usual: float | None = None
    """The share of all pairs of ratings that differ."""


def lookalikes(ratings: Ratings) -> Lookalikes:
    """A few pairs of raters that are worth counting exactly."""
    raters, rows = ratings.n_raters, len(ratings.item)
    pairs = (int(ratings.sizes @ ratings.sizes) - rows) / 2
    if not pairs:
        return Lookalikes([], 0)
    tests = raters * (raters - 1) / 2
    # A few raters meet on so many items that a small sample shows every pair of them.
    share = min(min(_MOST_PAIRS, 2000 * raters**2) / pairs, 1)
    if share < 1 and share * ratings.n_items < _FEWEST_SAMPLED_ITEMS:
        return Lookalikes(_same_fingerprints(_spread(ratings, _MOST_ROWS / rows)), tests)
    block = _spread(ratings, share)
    if block.sizes.max() < 2:
        return Lookalikes([], 0)
    key, weight = add_by_key(_pair_keys(block, raters))
    starts = run_starts(key >> 1)
    shared, unlike = np.add.reduceat(weight, starts), np.add.reduceat(weight * (key & 1), starts)
    usual = float(unlike.sum() / shared.sum())
    enough = shared >= max(FEWEST_ITEMS * share, 5)
    limit = MOST_UNLIKE if raters == 2 else min(MOST_UNLIKE, usual / 3)
    close = np.flatnonzero(enough & (unlike < limit * shared))
    close = close[np.argsort(3 * unlike[close] - usual * shared[close], kind="stable")]
    found = [divmod(int(pair) >> 1, raters) for pair in key[starts[close[:_MOST_CANDIDATES]]]]
    return Lookalikes(found, int(enough.sum()) if share == 1 else tests, usual)


def _spread(ratings: Ratings, share: float) -> ItemBlock:
    """One item from each of many equal stretches of the items."""
    if share >= 1:
        return ItemBlock(ratings, slice(None), slice(None))
    count = max(int(share * ratings.n_items), 1)
    edges = np.arange(count + 1) * ratings.n_items // count
    return ItemBlock.of(
        ratings, edges[:-1] + (sampling_keys(count) * np.diff(edges)).astype(np.intp)
    )


def _pair_keys(block: ItemBlock, raters: int) -> Iterator[tuple[Ints, Floats]]:
    """For two ratings of an item, a key made of both raters and a last bit for "they differ"."""
    for first, second in row_pairs(block.starts, block.sizes):
        one, other = block.rater[first], block.rater[second]
        key = (np.minimum(one, other) * raters + np.maximum(one, other)) * 2
        key += block.value[first] != block.value[second]
        yield key, block.weight[first]


def _same_fingerprints(block: ItemBlock) -> list[tuple[int, int]]:
    """When items have too many raters to pair up: raters alike throughout a band of items."""
    mixed = (block.item.astype(np.uint64) << 32 | block.value.astype(np.uint64)) + 1
    for _ in range(2):
        mixed *= np.uint64(0x9E3779B97F4A7C15)
        mixed ^= mixed >> 29
    prints = np.zeros((_BANDS, block.ratings.n_raters), dtype=np.uint64)
    np.add.at(prints.ravel(), block.item % _BANDS * prints.shape[1] + block.rater, mixed)
    alike: Counter[tuple[int, int]] = Counter()
    for band in prints:
        order = np.argsort(band, kind="stable")
        same = np.flatnonzero((np.diff(band[order]) == 0) & (band[order[1:]] != 0))
        alike.update(zip(order[same].tolist(), order[same + 1].tolist(), strict=True))
    return [pair for pair, _ in alike.most_common(_MOST_CANDIDATES)]
