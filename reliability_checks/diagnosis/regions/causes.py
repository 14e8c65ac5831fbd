"""Disagreement on regions, split into missed regions, wrong labels and loose edges."""

from __future__ import annotations

from collections import Counter

import numpy as np

from reliability_checks.codes import Floats, Ints, Mask
from reliability_checks.diagnosis.records import LabelSwap, RegionDiagnosis, RegionRow
from reliability_checks.distributions import ndtri
from reliability_checks.frozen import Frozen
from reliability_checks.grouped import row_pairs, run_sums, tally
from reliability_checks.kinds.regions.distance import RegionDistance
from reliability_checks.kinds.regions.mismatches import (
    AGREED,
    ALONE,
    LOOSE_EDGES,
    WRONG_LABEL,
    Fates,
    amounts_by_fate,
    fates_in,
)
from reliability_checks.ratings import Names, Ratings
from reliability_checks.stats.item_blocks import sampling_keys
from reliability_checks.text import natural_order

LISTED = 20
_MOST_COMPARED = 2_000_000
"""Regions times the other ratings of their item. Beyond that, a sample of the items will do."""
_FEWEST_REGIONS, _FEWEST_ITEMS = 20, 10
_MORE, _FAR_MORE, _RISK = 1.25, 1.5, 0.01
_MISSED, _COUNT, _PAIRED, _LOG_SIZE = range(4, 8)
"""The rows of a table of sums, after those of the four fates."""


class Judged(Frozen, eq=False):
    """Against a reference: who gave the first of each item's two ratings."""

    names: Names
    rater: Ints
    share: Floats
    """Under 1 where a rating is held against several others."""


def causes_in(
    shared: Ratings, distance: RegionDistance, judged: Judged | None, most: int | None = LISTED
) -> RegionDiagnosis | None:
    """None if nothing is marked. With no limit on the `most` rows listed, no sample is taken."""
    sets, sizes = distance.sets, shared.sizes
    work = run_sums(sets.sizes[shared.value], sizes) @ (sizes - 1)
    if not work:
        return None
    is_drawn = sampling_keys(shared.n_items) * work < (_MOST_COMPARED if most else np.inf)
    is_drawn[0] |= not is_drawn.any()
    names = judged.names if judged else shared.rater_names
    rater = judged.rater.repeat(2) if judged else np.asarray(shared.rater)
    sums = _Sums(shared, distance, rater, len(names), judged=judged)
    for first, second in row_pairs(shared.starts, sizes):
        first, second = (rows[is_drawn[shared.item[rows]]] for rows in (first, second))
        values = shared.value[first], shared.value[second]
        # Only beside the other labels can a wrong label be told from a missed region.
        for own, other in fates_in(sets.whole or sets, *values, distance.iou):
            own, other = (each.of_label(sets) for each in (own, other))
            sums.add(own, first[own.pair], second[own.pair], is_reference=False)
            sums.add(other, second[other.pair], first[other.pair], is_reference=judged is not None)
    if not sums.by_label.any():
        return None
    labels = sets.regions.labels
    overall = sums.by_label.sum(axis=1)
    items = np.bincount(rater[is_drawn[shared.item]], minlength=len(names)) // (1 + bool(judged))
    raters = _rows(names, sums.by_rater)
    return RegionDiagnosis(
        overall=_row("", overall),
        labels=_rows(labels, sums.by_label)[:most] if labels[0] else (),
        raters=raters[:most],
        swaps=tuple(
            LabelSwap((labels[a], labels[b]), lost / float(overall[: _MISSED + 1].sum()))
            for (a, b), lost in sorted(sums.swaps.items(), key=lambda s: (-s[1], s[0]))[:5]
        ),
        outliers=_outliers(raters, names, sums.by_rater, items, is_one_sided=bool(judged)),
        is_sampled=not is_drawn.all(),
    )


class _Sums:
    """How much of what was marked had each fate, by label and by rater."""

    def __init__(
        self,
        shared: Ratings,
        distance: RegionDistance,
        rater: Ints,
        n_raters: int,
        *,
        judged: Judged | None,
    ) -> None:
        self._regions, self._by_size = distance.sets.regions, distance.iou is None
        self._weight = (shared.frequency / (shared.sizes - 1))[shared.item]
        self._share = judged.share.repeat(2) if judged else self._weight
        self._rater, self._is_one_sided = rater, judged is not None
        self.by_label = np.zeros((8, len(self._regions.labels)))
        self.by_rater = np.zeros((8, n_raters))
        self.swaps: Counter[tuple[int, int]] = Counter()

    def add(self, side: Fates, row: Ints, other_row: Ints, *, is_reference: bool) -> None:
        """`row` is the rating that each region is in, and `other_row` the one beside it."""
        regions, weight = self._regions, self._weight[row]
        amounts = amounts_by_fate(regions, side, by_size=self._by_size) * weight
        is_paired, zeros = (side.fate == AGREED) | (side.fate == LOOSE_EDGES), 0 * weight
        growth = is_paired * np.log(regions.size[side.region] / regions.size[side.partner])
        own = [*amounts, zeros, self._share[row], weight * is_paired, weight * growth]
        # To the other rater, a region that stands alone is one that they missed.
        seen = [amounts[AGREED], zeros, *amounts[WRONG_LABEL:], amounts[ALONE]]
        label = regions.label[side.region]
        _add(self.by_label, label, seen if is_reference or not self._is_one_sided else own)
        if not self._is_one_sided:
            self.by_label[_COUNT] += tally(label, weight, len(regions.labels))
        if not is_reference:
            _add(self.by_rater, self._rater[row], own)
        if is_reference or not self._is_one_sided:
            _add(self.by_rater, self._rater[other_row], seen)
        wrong = np.flatnonzero(side.fate == WRONG_LABEL)
        pairs, pair = np.unique(
            np.sort([label[wrong], regions.label[side.partner[wrong]]], axis=0),
            axis=1,
            return_inverse=True,
        )
        lost = tally(pair.ravel(), amounts[WRONG_LABEL, wrong], pairs.shape[1])
        self.swaps.update(dict(zip(map(tuple, pairs.T.tolist()), lost.tolist(), strict=True)))


def _add(table: Floats, codes: Ints, columns: list[Floats]) -> None:
    for sums, values in zip(table, columns, strict=False):
        sums += tally(codes, values, len(sums))


def _rows(names: Names, table: Floats) -> tuple[RegionRow, ...]:
    """Least agreement first, and last of all those with too few regions to tell."""
    used = np.flatnonzero(table[: _MISSED + 1].any(axis=0))
    rows = (_row(names[code], table[:, code]) for code in used)
    return tuple(
        sorted(
            rows,
            key=lambda row: (
                row.regions < _FEWEST_REGIONS * row.agreement / 2,
                round(row.agreement, 12),
                natural_order(row.name),
            ),
        )
    )


def _row(name: str, sums: Floats) -> RegionRow:
    shares = (sums / sums[: _MISSED + 1].sum()).tolist()
    return RegionRow(
        name=name,
        regions=round(sums[_COUNT]),
        agreement=shares[AGREED],
        missed=shares[_MISSED],
        extra=shares[ALONE],
        wrong_labels=shares[WRONG_LABEL],
        loose_edges=shares[LOOSE_EDGES],
        size_ratio=float(np.exp(sums[_LOG_SIZE] / sums[_PAIRED])) if sums[_PAIRED] else None,
    )


def _outliers(
    rows: tuple[RegionRow, ...], names: Names, table: Floats, items: Ints, *, is_one_sided: bool
) -> tuple[RegionRow, ...]:
    """The raters who disagree far more than the rest do among themselves, beyond luck.

    Each item counts as one trial, which is cautious however many regions it has.
    """
    if len(rows) < 3 - is_one_sided:
        return ()
    marked = table[: _MISSED + 1].sum(axis=0)
    lost, times = marked - table[AGREED], 1 if is_one_sided else 2
    # Between raters, each comparison is in the sums of both.
    others = marked.sum() - times * marked
    usual = (lost.sum() - times * lost) / np.maximum(others, 1e-300)
    own, bar = lost / np.maximum(marked, 1e-300), -ndtri(_RISK / 3 / len(rows))

    def is_far_above(share: Floats, others_share: Floats, weight: Floats) -> Mask:
        first, second = (np.arcsin(np.sqrt(each.clip(0, 1))) for each in (share, others_share))
        is_sure = 2 * (first - second) * np.sqrt(items * weight.clip(0) / (marked + weight)) > bar
        is_far: Mask = (share >= _FAR_MORE * others_share) & is_sure
        return is_far

    stands_out = is_far_above(own, usual, others)
    # A region that one rater overlooks costs the other as much, but only one of them missed it.
    for amount in table[[_MISSED, ALONE]]:
        rest = marked.sum() - marked
        shares = amount / np.maximum(marked, 1e-300), (amount.sum() - amount) / rest
        stands_out |= is_far_above(*shares, rest) & (own >= _MORE * usual)
    stands_out &= items >= _FEWEST_ITEMS
    found = {names[code] for code in np.flatnonzero(stands_out)}
    return tuple(row for row in rows if row.name in found)
