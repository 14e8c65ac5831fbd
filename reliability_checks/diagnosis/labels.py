"""The labels' part of a diagnosis: the least reliable, the most confused, and likely slips."""

from __future__ import annotations

import numpy as np

from reliability_checks.codes import Floats, Ints, Mask
from reliability_checks.diagnosis.distances import mean_distance_to
from reliability_checks.diagnosis.records import (
    ConfusedPair,
    Confusion,
    LabelDiagnosis,
    LabelReliability,
    StrayLabel,
)
from reliability_checks.grouped import Cells, spans, tally
from reliability_checks.guards.value_rules import far_values, rare_labels
from reliability_checks.kinds.distances import Distance
from reliability_checks.kinds.kind import RatingKind
from reliability_checks.ratings import Names, Ratings
from reliability_checks.stats.item_blocks import (
    ItemBlock,
    ItemBlocks,
    add_by_key,
    add_up,
    ratio,
    sample,
)

MATRIX_LABELS = 20
_LISTED = 5
_FEWEST_USES = 5
_SEARCH_SAMPLE = 500_000


def label_findings(ratings: Ratings, kind: RatingKind) -> LabelDiagnosis | None:
    """None for scores with too many values to be thought of as labels."""
    ratings = ratings.shared()
    scale, blocks = ratings.scale, ItemBlocks(ratings)
    if members := kind.members(scale):
        return LabelDiagnosis(_least_reliable_members(blocks, *members), (), (), None)
    if kind.is_ordered and len(scale) > MATRIX_LABELS:
        return None
    distance = kind.distance(ratings)
    if len(scale) <= MATRIX_LABELS:
        shown = np.arange(len(scale))
        coincidences, items, costs = _coincidences(blocks, distance, shown)
        uses, observed, matched = (
            coincidences.sum(axis=1),
            costs.sum(axis=1),
            coincidences.diagonal(),
        )
    else:
        uses, observed, matched = _label_totals(blocks, distance)
        shown = _worth_showing(ratings, distance, uses)
        coincidences, items, costs = _coincidences(blocks, distance, shown)
    labels, uses = tuple(scale.labels[label] for label in shown), uses.round(6)
    stray = _rare(ratings, kind) & (matched < 1e-6)
    by_chance = uses * mean_distance_to(uses, distance)
    return LabelDiagnosis(
        least_reliable=_least_reliable(scale.labels, uses * ~stray, observed, by_chance),
        confused=_confused(labels, costs, items, observed.sum()),
        strays=tuple(
            StrayLabel(scale.labels[label], round(uses[label]))
            for label in np.flatnonzero(stray)[:MATRIX_LABELS]
        ),
        confusion=Confusion(
            labels, tuple(map(tuple, coincidences.tolist())), len(scale) - len(shown)
        ),
    )


def _rare(ratings: Ratings, kind: RatingKind) -> Mask:
    nothing = np.zeros(len(ratings.scale), dtype=np.bool_)
    if (rare := rare_labels(ratings)) is None:
        return nothing
    # The end of an ordered scale may be rare without being a slip.
    far = far_values(ratings, as_scores=True) if kind.is_ordered else rare
    return nothing if far is None else rare & far


def _coincidences(
    blocks: ItemBlocks, distance: Distance, shown: Ints
) -> tuple[Floats, Floats, Floats]:
    """Three matrices of the shown labels: Krippendorff's coincidences, the number of items that
    have both labels, and the coincidences times the distance."""
    width = len(shown) + 1  # The last column gathers the labels that are not shown.
    column = np.full(distance.size, width - 1)
    column[shown] = np.arange(len(shown))
    coincidences, items = np.zeros((2, width, width))
    for block in blocks:
        count = len(block.sizes)
        cell = column.take(block.value)
        cell *= count
        cell += block.item
        counts = tally(cell, block.times, width * count).reshape(width, count)
        weighted = counts * (block.frequency / (block.sizes - 1))
        coincidences += weighted @ counts.T - np.diag(weighted.sum(axis=1))
        np.minimum(counts, 1, out=counts)
        items += np.multiply(counts, block.frequency, out=weighted) @ counts.T
    coincidences = np.maximum(coincidences[:-1, :-1], 0)
    return coincidences, items, coincidences * distance.between(shown[:, None], shown)


def _label_totals(blocks: ItemBlocks, distance: Distance) -> Floats:
    """By label: its uses, their summed mean distance to the item's other ratings, and how many
    of them had the same label beside them."""
    totals = np.zeros((3, distance.size))
    for block in blocks:
        cells, cell = Cells.of(block.item, block.value, len(block.sizes), distance.size)
        count = tally(cell, block.times, len(cells.label))
        uses = count * block.frequency.repeat(cells.sizes)
        observed = distance.grouped(cells, count) / (block.sizes - 1).repeat(cells.sizes)
        add_up(totals, cells.label, uses, uses * observed, uses * (count > 1))
    return totals


def _least_reliable_members(
    blocks: ItemBlocks, names: Names, members: Cells
) -> tuple[LabelReliability, ...]:
    """For ratings that hold several labels: agreement on whether each label applies."""
    totals, ratings = np.zeros((2, len(names))), 0.0
    for block in blocks:
        ratings += float(block.frequency @ block.sizes)
        counts = members.sizes[block.value]
        label = members.label[spans(members.starts[block.value], counts)]
        key, count = np.unique(block.item.repeat(counts) * len(names) + label, return_counts=True)
        item, label = np.divmod(key, max(len(names), 1))
        uses, sizes = count * block.frequency[item], block.sizes[item]
        add_up(totals, label, uses, uses * (sizes - count) / (sizes - 1))
    uses, observed = totals
    return _least_reliable(names, uses, observed, uses * (1 - uses / ratings))


def _worth_showing(ratings: Ratings, distance: Distance, uses: Floats) -> Ints:
    """Of many labels: those whose confusion costs most in a sample, and then the most used."""
    size = distance.size
    key, count = add_by_key(
        _differing_neighbours(block, size) for block in sample(ratings, _SEARCH_SAMPLE)
    )
    cost = count * distance.between(key // size, key % size)
    worst = key[np.argsort(-cost, kind="stable")[: _LISTED + 2]]
    busiest = np.argsort(-uses, kind="stable")[:MATRIX_LABELS]
    wanted = dict.fromkeys(np.concatenate([worst // size, worst % size, busiest]).tolist())
    return np.sort(list(wanted)[:MATRIX_LABELS])


def _differing_neighbours(block: ItemBlock, size: int) -> tuple[Ints, Floats]:
    """For adjacent ratings of an item that differ: a key made of their labels, and a weight."""
    value = block.value.astype(np.int64)
    row = np.flatnonzero((block.item[1:] == block.item[:-1]) & (value[1:] != value[:-1]))
    first, second = value[row], value[row + 1]
    return np.minimum(first, second) * size + np.maximum(first, second), block.weight[row]


def _least_reliable(
    names: Names, uses: Floats, observed: Floats, by_chance: Floats
) -> tuple[LabelReliability, ...]:
    reliability = 1 - ratio(observed, by_chance)
    usable = np.flatnonzero((uses >= _FEWEST_USES) & (by_chance > 0))
    return tuple(
        LabelReliability(names[label], round(uses[label]), float(reliability[label]))
        for label in usable[np.lexsort((-uses[usable], reliability[usable].round(12)))][:_LISTED]
    )


def _confused(
    labels: tuple[str, ...], costs: Floats, items: Floats, disagreement: float
) -> tuple[ConfusedPair, ...]:
    above = np.triu(costs, 1)
    worst = np.argsort(-above, axis=None, kind="stable")[:_LISTED].tolist()
    return tuple(
        ConfusedPair(
            (labels[first], labels[second]),
            round(items[first, second]),
            min(float(2 * costs[first, second] / disagreement), 1.0),
        )
        for first, second in (divmod(cell, len(labels)) for cell in worst)
        if above[first, second] > 0
    )
