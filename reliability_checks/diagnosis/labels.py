"""The labels' part of a diagnosis: the least reliable, the most confused, and strays."""

from __future__ import annotations

from itertools import chain

import numpy as np

from reliability_checks.diagnosis.records import (
    ConfusedPair,
    Confusion,
    LabelDiagnosis,
    LabelReliability,
    StrayLabel,
)
from reliability_checks.grouped import Cells, spans, tally
from reliability_checks.kinds.kind import RatingKind
from reliability_checks.ratings import Floats, Ints, Mask, Names, Ratings
from reliability_checks.stats.batches import Batch, Batches, add_by_key, add_up, ratio, sample

MATRIX_LABELS = 20
_LISTED = 5
_FEWEST_USES = 5
_SEARCH_SAMPLE = 500_000


def label_findings(ratings: Ratings, kind: RatingKind) -> LabelDiagnosis | None:
    """None for scores with too many values to be thought of as labels."""
    scale, batches = ratings.scale, Batches(ratings)
    if scale.sets is not None:
        names, members = _members(scale.sets)
        uses, split, total = _splits(batches, len(names), members)
        return LabelDiagnosis(_least_reliable(names, uses, split, total), (), (), None)
    if len(scale) <= MATRIX_LABELS:
        shown = np.arange(len(scale))
        met, items = _meetings(batches, shown)
        uses = met.sum(axis=1).round()[:-1]
        split = uses - met.diagonal()[:-1]
    elif not kind.is_ordered:
        uses, split, _ = _splits(batches, len(scale), None)
        shown = _worth_showing(ratings, uses)
        met, items = _meetings(batches, shown)
    else:
        return None
    met, labels = met[:-1, :-1], tuple(scale.labels[label] for label in shown)
    stray = _strays(ratings, uses, split, kind)
    return LabelDiagnosis(
        least_reliable=_least_reliable(scale.labels, uses * ~stray, split, uses.sum()),
        confused=_confused(labels, met, items, split.sum()),
        strays=tuple(
            StrayLabel(scale.labels[label], round(uses[label]))
            for label in np.flatnonzero(stray)[:MATRIX_LABELS]
        ),
        confusion=Confusion(labels, tuple(map(tuple, met.tolist())), len(scale) - len(shown)),
    )


def _meetings(batches: Batches, shown: Ints) -> tuple[Floats, Floats]:
    """The coincidence matrix of the shown labels, and the items that have both of two labels.

    A last row and column stand for all other labels.
    """
    width = len(shown) + 1
    column = np.full(len(batches.ratings.scale), width - 1)
    column[shown] = np.arange(len(shown))
    met, items = np.zeros((2, width, width))
    for batch in batches:
        count = len(batch.sizes)
        cell = column.take(batch.value)
        cell *= count
        cell += batch.item
        counts = tally(cell, None, width * count).reshape(width, count)
        weighted = counts * (batch.frequency / (batch.sizes - 1))
        met += weighted @ counts.T - np.diag(weighted.sum(axis=1))
        np.minimum(counts, 1, out=counts)
        items += np.multiply(counts, batch.frequency, out=weighted) @ counts.T
    return np.maximum(met, 0), items


def _members(sets: tuple[frozenset[str], ...]) -> tuple[Names, Cells]:
    """The labels that occur in sets, and each set's members as codes."""
    names = sorted(set().union(*sets))
    code = {name: place for place, name in enumerate(names)}
    sizes = np.array([len(members) for members in sets])
    label = np.array([code[name] for name in chain.from_iterable(sets)], dtype=np.intp)
    return Names.of(names), Cells(label, np.cumsum(sizes) - sizes, sizes)


def _splits(batches: Batches, size: int, members: Cells | None) -> tuple[Floats, Floats, float]:
    """By label, its uses and those of them that another rating did not share; and all ratings."""
    totals, ratings = np.zeros((2, size)), 0.0
    for batch in batches:
        ratings += float(batch.frequency @ batch.sizes)
        item, label = batch.item, batch.value
        if members is not None:
            counts = members.sizes[label]
            item, label = item.repeat(counts), members.label[spans(members.starts[label], counts)]
        key, count = np.unique(item * size + label, return_counts=True)
        item, label = np.divmod(key, max(size, 1))
        uses, sizes = count * batch.frequency[item], batch.sizes[item]
        add_up(totals, label, uses, uses * (sizes - count) / (sizes - 1))
    return totals[0], totals[1], ratings


def _worth_showing(ratings: Ratings, uses: Floats) -> Ints:
    """Of many labels, those most often confused in a sample, and then the most used."""
    size = len(uses)
    key, weight = add_by_key(
        _clashing_neighbours(batch, size) for batch in sample(ratings, _SEARCH_SAMPLE)
    )
    worst = key[np.argsort(-weight, kind="stable")[: _LISTED + 2]]
    busiest = np.argsort(-uses, kind="stable")[:MATRIX_LABELS]
    wanted = dict.fromkeys(np.concatenate([worst // size, worst % size, busiest]).tolist())
    return np.sort(list(wanted)[:MATRIX_LABELS])


def _clashing_neighbours(batch: Batch, size: int) -> tuple[Ints, Floats]:
    """A key for the two labels of each pair of adjacent ratings that differ, and its weight."""
    value = batch.value.astype(np.int64)
    row = np.flatnonzero((batch.item[1:] == batch.item[:-1]) & (value[1:] != value[:-1]))
    first, second = value[row], value[row + 1]
    return np.minimum(first, second) * size + np.maximum(first, second), batch.weight[row]


def _least_reliable(
    names: Names, uses: Floats, split: Floats, total: float
) -> tuple[LabelReliability, ...]:
    by_chance = uses * (1 - uses / total)
    reliability = 1 - ratio(split, by_chance)
    usable = np.flatnonzero((uses >= _FEWEST_USES) & (by_chance > 0))
    return tuple(
        LabelReliability(names[label], round(uses[label]), float(reliability[label]))
        for label in usable[np.lexsort((-uses[usable], reliability[usable]))][:_LISTED]
    )


def _confused(
    labels: tuple[str, ...], met: Floats, items: Floats, disagreement: float
) -> tuple[ConfusedPair, ...]:
    above = np.triu(met, 1)
    worst = np.argsort(-above, axis=None, kind="stable")[:_LISTED].tolist()
    return tuple(
        ConfusedPair(
            (labels[first], labels[second]),
            round(items[first, second]),
            min(float(2 * met[first, second] / disagreement), 1.0),
        )
        for first, second in (divmod(cell, len(labels)) for cell in worst)
        if above[first, second] > 0
    )


def _strays(ratings: Ratings, uses: Floats, split: Floats, kind: RatingKind) -> Mask:
    """Beside well-used labels, those used once or twice, or seldom and never twice on an item."""
    unshared = (uses <= 0.02 * uses.sum()) & (split > uses - 1e-6)
    stray: Mask = (uses > 0) & ((uses <= 2) | unshared)
    common = (uses > 0) & ~stray
    if ratings.scale.declared or common.sum() < 2:
        return np.zeros_like(stray)
    # In a long tail of rare labels, the rarest are not slips.
    stray &= uses[common].min() >= 10 * uses
    stray &= uses[stray].sum() <= 0.05 * uses.sum()
    if kind.is_ordered and (scores := ratings.scale.scores) is not None:
        # The end of a scale is rare without being a slip: a stray score lies far outside.
        low, high = scores[common].min(), scores[common].max()
        stray &= (scores / 2 < low - high / 2) | (scores / 2 > high - low / 2)
    return stray
