"""A cheap search, on a sample of the items, for pairs of raters who hardly ever differ."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator

import numpy as np

from reliability_checks.codes import Floats, Ints, run_starts
from reliability_checks.frozen import Frozen, replace
from reliability_checks.grouped import row_pairs, spans
from reliability_checks.kinds.kind import RatingKind
from reliability_checks.ratings import Ratings
from reliability_checks.stats.item_blocks import add_by_key, sampling_keys

Pair = tuple[int, int]
FEWEST_ITEMS = 20
MOST_UNLIKE = 0.1
FLAWLESS_RUN = 150
"""Raters who never differ, where chance would give this many disagreements, look copied."""
_MOST_RATING_PAIRS = 250_000
_ITEMS_FOR_A_PAIR = 4000
_MOST_PAIRED_RATERS = 64
"""The pairs of an item with more raters are too many to list."""
_BANDS, _BAND_ITEMS, _MOST_BAND_ROWS = 16, 20, 200_000
_MOST_PROPOSED = 1000


class Lookalikes(Frozen, eq=False):
    pairs: list[Pair]
    """Most alike first, and just enough of them to link each group of lookalikes."""
    group: Ints
    """By rater, a number that is the same for those whom the pairs link."""
    usual: float | None
    """The share of all pairs of ratings of an item that differ."""
    sample: Ratings | None
    """The items searched, unless that was all of them."""


def lookalikes(ratings: Ratings, kind: RatingKind) -> Lookalikes:
    sizes, proposed = ratings.sizes, list[Pair]()
    pairable = usual = sample = None
    if sizes.min() < 2 or sizes.max() > _MOST_PAIRED_RATERS:
        pairable = np.flatnonzero((sizes >= 2) & (sizes <= _MOST_PAIRED_RATERS))
        proposed = _same_in_bands(ratings, np.flatnonzero(sizes > _MOST_PAIRED_RATERS))
        sizes = sizes[pairable]
    if len(sizes):
        # In a small panel every pair meets on most items, so a smaller sample is enough.
        most = min(_MOST_RATING_PAIRS, _ITEMS_FOR_A_PAIR * ratings.n_raters**2 / 2)
        count = int(len(sizes) * most / ((int(sizes @ sizes) - int(sizes.sum())) / 2))
        searched = sample_items(ratings, pairable, count)
        close, usual = _close_pairs(searched, kind)
        proposed, sample = close + proposed, searched if count < len(sizes) else None
    return Lookalikes(*linked(proposed, ratings.n_raters), usual, sample)


def sample_items(ratings: Ratings, items: Ints | None, count: int) -> Ratings:
    """`count` evenly spread draws from these items (None for all), or all of them if fewer.

    An item is drawn in proportion to its frequency, so a table of patterns is sampled like the
    items that it stands for. Raters and values keep their codes, even if some are now unused.
    """
    frequency = ratings.frequency if items is None else ratings.frequency[items]
    if count < len(frequency):
        total = frequency.sum()
        places = (np.arange(count) + sampling_keys(count)) * (total / count)
        if total > len(frequency):
            places = np.cumsum(frequency)[:-1].searchsorted(places, side="right").astype(float)
        drawn, times = np.unique(places.astype(np.intp), return_counts=True)
        items, frequency = drawn if items is None else items[drawn], times.astype(np.float64)
    if items is None:
        return ratings
    rows = spans(ratings.starts[items], ratings.sizes[items])
    return replace(
        ratings,
        item=np.arange(len(items)).repeat(ratings.sizes[items]),
        rater=np.asarray(ratings.rater)[rows],
        value=ratings.value[rows],
        frequency=frequency,
    )


def linked(pairs: Iterable[Pair], raters: int) -> tuple[list[Pair], Ints]:
    """Those of the pairs that join two groups of raters, and the group that each rater ends in."""
    group, joining = np.arange(raters), list[Pair]()
    for first, second in pairs:
        if group[first] != group[second] and len(joining) < _MOST_PROPOSED:
            group[group == group[second]] = group[first]
            joining.append((first, second))
    return joining, group


def surprise(seen: Floats | float, expected: float) -> Floats:
    """Per item, minus the log of Chernoff's bound on the chance of so low a rate of differences."""
    expected = min(max(expected, 1e-12), 1 - 1e-12)
    rate = np.clip(seen, 1e-300, expected)
    nats: Floats = rate * np.log(rate / expected) + (1 - rate) * np.log((1 - rate) / (1 - expected))
    return nats


def _close_pairs(ratings: Ratings, kind: RatingKind) -> tuple[list[Pair], float]:
    """The pairs who differ far less often than is usual, or never; and what is usual."""
    key, weight = add_by_key(_pair_keys(ratings))
    starts = run_starts(key >> 1)
    shared, unlike = np.add.reduceat(weight, starts), np.add.reduceat(weight * (key & 1), starts)
    usual = float(unlike.sum() / shared.sum())
    tested = np.flatnonzero(shared >= 5)
    key, shared, rate = key[starts[tested]] >> 1, shared[tested], unlike[tested] / shared[tested]
    if not np.count_nonzero(rate <= MOST_UNLIKE):
        return [], usual
    # Among many pairs some are alike by luck, and each would cost a count over all the ratings.
    unusual = shared * surprise(rate, usual) > np.log(len(tested) + 1)
    is_close = unusual & (rate <= min(MOST_UNLIKE, usual / 3))
    answers = shared * kind.answers_per_rating(ratings.scale, ratings.value)
    close = np.flatnonzero(is_close | (rate == 0) & (answers >= FLAWLESS_RUN))
    close = close[np.lexsort((-shared[close], rate[close]))]
    return [divmod(pair, ratings.n_raters) for pair in key[close].tolist()], usual


def _pair_keys(ratings: Ratings) -> Iterator[tuple[Ints, Floats]]:
    """For two ratings of an item, a key made of both raters and a last bit for "they differ"."""
    rater, weight = np.asarray(ratings.rater, np.intp), ratings.frequency.repeat(ratings.sizes)
    for first, second in row_pairs(ratings.starts, ratings.sizes):
        one, other = rater[first], rater[second]
        key = (np.minimum(one, other) * ratings.n_raters + np.maximum(one, other)) * 2
        key += ratings.value[first] != ratings.value[second]
        yield key, weight[first]


def _same_in_bands(ratings: Ratings, items: Ints) -> list[Pair]:
    """For items with very many raters: pairs whose answers match in full in several bands of them.

    Each rater's answers in a band are hashed, so the work is in proportion to the ratings.
    """
    if ratings.frequency[items].sum() < FEWEST_ITEMS:
        return []
    items_per_band = _BAND_ITEMS * ratings.n_raters / ratings.sizes[items].mean()
    most = max(_MOST_BAND_ROWS / ratings.sizes[items].mean(), FEWEST_ITEMS)
    sample = sample_items(ratings, items, int(min(_BANDS * items_per_band, most)))
    bands = max(round(sample.n_items / items_per_band), 1)
    mixed = (sample.item.astype(np.uint64) << 32 | sample.value.astype(np.uint64)) + 1
    for _ in range(2):
        mixed *= np.uint64(0x9E3779B97F4A7C15)
        mixed ^= mixed >> 29
    hashes = np.zeros((bands, ratings.n_raters), dtype=np.uint64)
    np.add.at(hashes, (sample.item % bands, np.asarray(sample.rater)), mixed)
    matches: Counter[Pair] = Counter()
    for band in hashes:
        order = np.argsort(band, kind="stable")
        same = np.flatnonzero((np.diff(band[order]) == 0) & (band[order[1:]] != 0))
        matches.update(zip(order[same].tolist(), order[same + 1].tolist(), strict=True))
    return [pair for pair, times in matches.most_common() if times >= bands / 4]
