"""What pairs of ratings have in common: matched regions, or shared length or area."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from reliability_checks.codes import Floats, Ints, Mask, compact, stable_order
from reliability_checks.errors import DataError
from reliability_checks.grouped import blocks, spans, tally
from reliability_checks.kinds.regions.geometry import STEPS, Regions
from reliability_checks.kinds.regions.sets import RegionSets
from reliability_checks.threads import after_the_first

TOLERANCE = 1e-9
MAX_CANDIDATES = 1_000_000_000
MAX_LINKS = 10_000_000
"""Limits on one batch of pairs, which only an item with a great many regions can reach."""


class Side(NamedTuple):
    """One side's regions in many pairs of ratings."""

    region: Ints
    pair: Ints

    def take(self, chosen: Ints | Mask) -> Side:
        return Side(self.region[chosen], self.pair[chosen])


def batches(sets: RegionSets, first: Ints, second: Ints) -> Iterator[tuple[slice, Side, Side]]:
    """Pairs of values, a cache-sized run at a time."""
    work = sets.sizes[first] + sets.sizes[second] + 1
    for pairs, _ in blocks(np.cumsum(work) - work, work):
        yield pairs, Side(*sets.members(first[pairs])), Side(*sets.members(second[pairs]))


def matched_counts(sets: RegionSets, first: Ints, second: Ints, iou: float) -> Floats:
    """For each pair of values, the size of the largest one-to-one matching of their regions."""
    counts: Floats = sets.sizes[first] * (first == second).astype(np.float64)
    differ = np.flatnonzero(first != second)

    def matched(batch: tuple[slice, Side, Side]) -> tuple[slice, Floats]:
        pairs, own, other = batch
        at, _ = largest_matching(sets.regions, own, other, iou)
        return pairs, tally(own.pair[at], None, pairs.stop - pairs.start)

    for pairs, found in after_the_first(matched, batches(sets, first[differ], second[differ])):
        counts[differ[pairs]] = found
    return counts


def largest_matching(
    regions: Regions, own: Side, other: Side, iou: float, *, by_label: bool = True
) -> tuple[Ints, Ints]:
    """The positions in each side of the regions that are matched with each other."""
    least = max(iou - TOLERANCE, TOLERANCE)
    found, links = [np.empty((2, 0), dtype=np.int32)], 0
    for a, b in _candidates(regions, own, other, by_label):
        reaches = regions.iou(own.region[a], other.region[b], at_least=least) >= least
        found.append(np.array([a[reaches], b[reaches]], dtype=np.int32))
        _refuse_past(links := links + found[-1].shape[1], MAX_LINKS)
    a, b = np.concatenate(found, axis=1)
    is_contested = (np.bincount(a) > 1)[a] | (np.bincount(b) > 1)[b]
    if not is_contested.any():
        return a, b
    won = _settled(a[is_contested], b[is_contested])
    return np.append(a[~is_contested], won[0]), np.append(b[~is_contested], won[1])


def _settled(a: Ints, b: Ints) -> tuple[Ints, Ints]:
    """The largest matching, as a flow of one unit through each region.

    SciPy's `maximum_bipartite_matching` can take a minute on a crowded image, and this an instant.
    """
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import maximum_flow

    (a, own), (b, other) = compact(a, int(a.max()) + 1), compact(b, int(b.max()) + 1)
    source, sink = len(own) + len(other), len(own) + len(other) + 1
    tails = [np.full(len(own), source), a, np.arange(len(own), source)]
    heads = [np.arange(len(own)), b + len(own), np.full(len(other), sink)]
    tail, head = (np.concatenate(each, dtype=np.int32) for each in (tails, heads))
    graph = csr_array((np.ones_like(tail), (tail, head)), shape=(sink + 1, sink + 1))
    flow = maximum_flow(graph, source, sink).flow[: len(own)].tocoo()
    return own[flow.row[flow.data > 0]], other[flow.col[flow.data > 0] - len(own)]


def _candidates(
    regions: Regions, own: Side, other: Side, by_label: bool
) -> Iterator[tuple[Ints, Ints]]:
    """Positions of the regions that may meet on the first axis: one starts within the other."""
    a, b = (_swept(regions, side, by_label) for side in (own, other))
    next_in_b = b.start.searchsorted(a.start)
    yield from _starting_within(a, b, next_in_b)
    next_in_a = np.cumsum(np.bincount(next_in_b, minlength=len(b.start) + 1)[:-1])
    later = _starting_within(b, a, next_in_a)
    yield from ((first, second) for second, first in later)


class _Swept(NamedTuple):
    """A side's regions along one line, on which each pair and label has a stretch of its own."""

    start: Ints
    end: Ints
    position: Ints


def _swept(regions: Regions, side: Side, by_label: bool) -> _Swept:
    stretch = (
        side.pair * len(regions.labels) + regions.label[side.region] if by_label else side.pair
    )
    start, end = (stretch * STEPS + steps[side.region] for steps in regions.steps)
    if by_label:
        return _Swept(start, end, np.arange(len(start)))
    order = stable_order(start)
    return _Swept(start[order], end[order], order)


def _starting_within(outer: _Swept, inner: _Swept, first: Ints) -> Iterator[tuple[Ints, Ints]]:
    # Most regions have nothing that starts within them, which one look settles.
    some = np.flatnonzero(np.append(inner.start, np.iinfo(np.int64).max)[first] <= outer.end)
    position, first = outer.position[some], first[some]
    count = inner.start.searchsorted(outer.end[some], side="right") - first
    _refuse_past(int(count.sum()), MAX_CANDIDATES)
    for part, _ in blocks(np.cumsum(count) - count, count):
        own = position[part].repeat(count[part])
        yield own, inner.position[spans(first[part], count[part])]


def _refuse_past(count: int, limit: int) -> None:
    if count > limit:
        raise DataError(
            f"Over {limit:,} pairs of regions lie on top of each other in one item, which is the "
            "limit. Check `item` and `geometry`, or cut the item into parts."
        )


def covered_sizes(sets: RegionSets, *values: Ints) -> Floats:
    """Position by position, the size that these values cover together, summed over labels."""
    regions, n_labels = sets.regions, len(sets.regions.labels)
    work = sum((sets.sizes[each] for each in values), np.ones(len(values[0]), dtype=np.int64))

    def covered(block: tuple[slice, slice]) -> Floats:
        part, _ = block
        region, at = np.concatenate([sets.members(each[part]) for each in values], axis=1)
        count = part.stop - part.start
        group, used = compact(at * n_labels + regions.label[region], count * n_labels)
        return tally(used // n_labels, regions.covered(region, group, len(used)), count)

    parts = after_the_first(covered, blocks(np.cumsum(work) - work, work))
    return np.concatenate([np.empty(0), *parts])


def shared_sizes(sets: RegionSets, first: Ints, second: Ints, size: Floats) -> Floats:
    """For each pair of values, the size that both cover. `size` is what each value covers."""
    shared = np.minimum(size[first], size[second])
    at = np.flatnonzero((first != second) & (shared > 0))
    total = size[first[at]] + size[second[at]]
    both = total - covered_sizes(sets, first[at], second[at])
    shared[at] = np.where(both > 1e-12 * total, np.minimum(both, shared[at]), 0)
    return shared
