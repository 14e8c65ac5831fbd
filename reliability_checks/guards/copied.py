"""Pairs of raters so alike that one looks copied.

Two careful raters also agree closely, but they differ from the others only where the others are
wrong, while a copy repeats mistakes. So how well the two match the others says how alike they can
honestly be, and a pair is reported only when it is far more alike than that.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, field

import numpy as np

from reliability_checks.findings import Finding
from reliability_checks.grouped import Cells, blocks, run_sums, tally
from reliability_checks.guards.lookalikes import FEWEST_ITEMS, MOST_UNLIKE, Lookalikes, lookalikes
from reliability_checks.kinds.kind import RatingKind
from reliability_checks.ratings import Floats, Ints, Mask, Ratings, compact
from reliability_checks.stats.estimate import NOT_IN_JSON
from reliability_checks.stats.item_blocks import ItemBlock

_WEIGHED_ROWS = 20_000
_WEIGHED_ITEMS = 200
_RISK = 0.01
_FINE_SCALE = 0.94
"""Scores are as good as continuous when two of them, drawn at random, differ this often."""


@dataclass(frozen=True)
class CopiedPair:
    raters: tuple[str, str]
    items: int
    identical: int
    """Of the items that both rated, those they rated exactly alike."""
    others_agreement: float | None
    """The share of identical ratings between other raters and them."""
    sentence: str
    finding: Finding = field(repr=False, metadata=NOT_IN_JSON)


@dataclass(eq=False)
class _Overlap:
    """The items that two raters both rated: counted in full, and the first of them kept."""

    raters: tuple[int, int]
    items: float = 0
    unlike: float = 0
    kept: list[int] = field(default_factory=list)


def copied_pairs(ratings: Ratings, kind: RatingKind) -> tuple[CopiedPair, ...]:
    """The pairs whose identical ratings honest work does not explain, most items first."""
    if ratings.rater is None or ratings.frequency.sum() < FEWEST_ITEMS:
        return ()
    scored = kind.is_ordered
    if ratings.n_raters == 2 and not (scored and len(ratings.scale) >= 1 / (1 - _FINE_SCALE)):
        return ()
    screen = lookalikes(ratings)
    if not screen.pairs:
        return ()
    found = (
        _verdict(ratings, overlap, screen, scored)
        for overlap in _overlaps(ratings, ratings.rater, screen.pairs)
        if overlap.items >= FEWEST_ITEMS and overlap.unlike <= MOST_UNLIKE * overlap.items
    )
    return tuple(sorted(filter(None, found), key=lambda pair: -pair.items))


def _overlaps(ratings: Ratings, rater: Ints, pairs: list[tuple[int, int]]) -> list[_Overlap]:
    overlaps = [_Overlap(pair) for pair in pairs]
    involved = np.unique(pairs).tolist()
    wanted = np.zeros(ratings.n_raters, dtype=np.bool_)
    wanted[involved] = True
    most_kept = max(_WEIGHED_ROWS * ratings.n_items // len(rater), _WEIGHED_ITEMS)
    for _, block in blocks(ratings.starts, ratings.sizes):
        rows = block.start + np.flatnonzero(wanted.take(rater[block]))
        whose = rater[rows]
        rows_of = {each: rows[whose == each] for each in involved}
        for overlap in overlaps:
            first, second = (rows_of[each] for each in overlap.raters)
            if not len(first) or not len(second):
                continue
            items = ratings.item[first]
            second = second.take(ratings.item[second].searchsorted(items), mode="clip")
            both = ratings.item[second] == items
            frequency = ratings.frequency[items[both]]
            overlap.items += frequency.sum()
            overlap.unlike += frequency @ (ratings.value[first] != ratings.value[second])[both]
            overlap.kept += items[both][: most_kept - len(overlap.kept)].tolist()
    return overlaps


def _verdict(
    ratings: Ratings, overlap: _Overlap, screen: Lookalikes, scored: bool
) -> CopiedPair | None:
    unlike = overlap.unlike / overlap.items
    against = _Against(ItemBlock.of(ratings, np.array(overlap.kept)), overlap.raters)
    others = screen.usual if against.unlike is None else against.unlike
    implied, outdoes_others = against.implied_kappa()
    near_perfect = unlike <= min((others or 0) / 20, 0.002)
    if scored and against.chance_within_pair >= _FINE_SCALE and (against.unlike or 1) > 0.75:
        honest, others = 0.5, against.unlike
    elif others is None or unlike > others / 5 or (outdoes_others and not near_perfect):
        return None
    elif implied is not None:
        honest = against.chance_within_pair * (1 - implied)
    elif near_perfect and (scored or others < 0.8 * against.chance):
        # Nothing shows whether the two are merely better, so only a near-perfect copy counts.
        honest = min(others / 3, against.chance_within_pair / 3)
    else:
        return None
    if _surprise(unlike, honest) * overlap.items < math.log(max(screen.tests, 1) / _RISK):
        return None
    names = (ratings.rater_names[overlap.raters[0]], ratings.rater_names[overlap.raters[1]])
    items, identical = round(overlap.items), round(overlap.items - overlap.unlike)
    agreement = None if others is None else 1 - others
    finding = Finding.of(
        "identical_ratings",
        raters=list(names),
        items=items,
        identical=identical,
        others_agreement=agreement,
    )
    return CopiedPair(names, items, identical, agreement, str(finding), finding)


def _surprise(seen: float, expected: float) -> float:
    """Per item, minus the log of Chernoff's bound on the chance of so few differences."""
    if seen >= expected:
        return 0.0
    differing = seen * math.log(seen / expected) if seen else 0.0
    return differing + (1 - seen) * math.log((1 - seen) / (1 - expected))


class _Against:
    """A pair of raters against the other raters of the items that they share."""

    def __init__(self, block: ItemBlock, raters: tuple[int, int]) -> None:
        self._frequency = block.frequency
        pair: list[Mask] = [block.rater == each for each in raters]
        other = (~(pair[0] | pair[1])).astype(np.float64)
        self._others = others = block.sizes - 2
        cells, cell = Cells.of(block.item, block.value, len(block.sizes), len(block.ratings.scale))
        summed = block.total(other) - tally(cell, other, len(cells.label))[cell]
        self._to_others = [summed[rows] / np.maximum(others, 1) for rows in pair]
        pairs_of_others = np.maximum(others * (others - 1), 1)
        self._among_others = run_sums(summed * other, block.sizes) / pairs_of_others
        value, used = compact(block.value, len(block.ratings.scale))
        uses = (tally(value, block.weight * rows, len(used)) for rows in (*pair, other > 0))
        first, second, rest = (each / max(each.sum(), 1) for each in uses)
        self._chances = [1 - float(shares @ rest) for shares in (first, second, rest)]
        self.chance_within_pair = 1 - float(first @ second)
        self.chance = self._chances[0] if rest.any() else self.chance_within_pair
        weight = self._frequency * (others > 0)
        self.unlike: float | None = None
        """The share of the others' ratings that differ from the pair's."""
        if weight.sum() >= FEWEST_ITEMS / 2:
            self.unlike = float(np.average(np.mean(self._to_others, axis=0), weights=weight))

    def implied_kappa(self) -> tuple[float | None, bool]:
        """An upper limit for the pair's kappa if their errors are independent.

        It is k(a, others) k(b, others) / k(others, others), so it needs two other raters on an
        item who agree beyond chance. Also whether the pair is clearly better than they are: experts
        who get hard items right look like a copy.
        """
        weight = self._frequency * (self._others >= 2)
        if (items := weight.sum()) < FEWEST_ITEMS or min(self._chances) < 1e-9:
            return None, False
        by_item = 1 - np.array([*self._to_others, self._among_others]) / np.c_[self._chances]
        first, second, among = by_item @ weight / items
        if among < 0.1:
            return None, False
        implied = first * second / among
        influence: Floats = np.array([second, first, -implied]) @ by_item / among - implied
        limit = float(implied + 1.5 * math.sqrt(weight @ influence**2) / items)
        return max(limit, 0.0), bool(min(first, second) > 1.2 * among)
