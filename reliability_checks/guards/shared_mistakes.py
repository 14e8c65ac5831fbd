"""Tell a copy from two experts: both agree closely, but only a copy repeats mistakes.

Take an item on which the pair agree, and two other raters both give another label. If the pair are
experts their label is the right one, so a third rater is at least as likely to side with them as
with those two, however hard the item is. If they share a mistake, the third sides with the two.

An item may have no third rater to ask, and on an ordered scale three seldom give the same step.
There the test is weaker: whether the pair is outvoted by two others as often as an ordinary rater.
"""

from __future__ import annotations

import numpy as np

from reliability_checks.codes import Floats, Mask, compact
from reliability_checks.frozen import Frozen
from reliability_checks.grouped import Cells, tally
from reliability_checks.guards.lookalikes import FEWEST_ITEMS, Pair
from reliability_checks.ratings import Ratings

_EXPERTS_OUTVOTED = 2 / 3
"""For the test with two other raters. Two experts are assumed to be outvoted by both at most this
often, for each time that a given one of the others is outvoted."""
_LEAST_EACH_WAY = 0.1
_OWN_DISAGREEMENT = -1 / 6
"""The score of an item on which the pair differ. Raters who slip also slip together, by luck."""
_FEWEST_MISTAKES = 0.5
"""As a share of the others' mistakes. A pair that makes fewer is simply better than they are."""
_STAKES = np.array([0.05, 0.1, 0.25, 0.5, 1, 1.5, 2])


class PairEvidence(Frozen):
    """A pair of raters beside the other raters of the items that they share."""

    chance: float
    """How often the two would differ by chance."""
    others_unlike: float | None
    """The share of the others' ratings that differ from the pair's. None if they are too few."""
    shared_mistakes: float
    """The log likelihood ratio against their being independent and right."""


def weigh_pair(shared: Ratings, pair: Pair, is_other: Mask, *, is_ordered: bool) -> PairEvidence:
    """`shared` holds items that both rated, and `is_other` the raters to compare them with."""
    rater, weight = np.asarray(shared.rater), shared.frequency
    value, used = compact(shared.value, len(shared.scale))
    first, second = (value[rater == each] for each in pair)
    uses = tally(first, weight, len(used))
    chance = 1 - float(uses @ tally(second, weight, len(used))) / weight.sum() ** 2

    cells, cell = Cells.of(shared.item, value, shared.n_items, len(used))
    votes = tally(cell, is_other[rater].astype(np.float64), len(cells.label))
    item = np.arange(shared.n_items).repeat(cells.sizes)
    others, backers = np.add.reduceat(votes, cells.starts), votes[cell[rater == pair[0]]]
    if (compared := weight @ (others > 0)) < FEWEST_ITEMS / 2:
        return PairEvidence(chance, None, 0.0)
    unlike = float(weight @ ((others - backers) / np.maximum(others, 1)) / compared)
    other_uses = tally(cells.label, votes * weight[item], len(used))
    if unlike > 0.8 * (1 - uses @ other_uses / uses.sum() / other_uses.sum()):
        return PairEvidence(chance, unlike, 0.0)  # The others may be guessing.

    theirs, agree = first[item], first == second
    rival_votes = votes * ((cells.label != theirs) & agree[item])
    asks_third = (others >= 3) & (not is_ordered)
    mistakes, upheld = _outvoted(rival_votes, backers[item], others[item], asks_third[item])
    scores, cell_weight = mistakes - upheld, weight[item]
    # The others may share a bias, such as missing a rare label or scoring too high, which the pair
    # do not. That shows in one direction only, whereas copied mistakes go both ways.
    directions = [uses[cells.label] - (uses[theirs] - 1) > 0.5 * (cells.label < theirs)]
    if is_ordered:
        position = np.asarray(shared.scale.scores)[used]
        directions.append(position[cells.label] > position[theirs])
    least = _LEAST_EACH_WAY * (total := scores * cell_weight).sum()
    both_ways = all(total @ way > least for up in directions for way in (up, ~up))
    usual = weight @ (_lone_dissents(backers, others, asks_third) * agree)
    if not both_ways or cell_weight @ mistakes < _FEWEST_MISTAKES * usual:
        return PairEvidence(chance, unlike, 0.0)
    by_item = np.add.reduceat(scores, cells.starts) + _OWN_DISAGREEMENT * (~agree & (others >= 2))
    # Scores are at least -1/3, and experts' have a mean of at most 0. This is Owen's empirical
    # likelihood ratio for that mean, maximised over a grid.
    return PairEvidence(
        chance, unlike, float((np.log1p(_STAKES[:, None] * by_item) @ weight).max())
    )


def _outvoted(
    votes: Floats, backers: Floats, others: Floats, asks_third: Mask
) -> tuple[Floats, Floats]:
    """For a rival label with this many votes: the chance that all the raters asked give it, and
    that all but the last do, who backs the pair."""
    but_last = votes / np.maximum(others, 1)
    but_last *= np.where(asks_third, (votes - 1) / np.maximum(others - 1, 1), 1)
    asked = 1 + asks_third
    but_last /= np.maximum(others - asked, 1)
    return but_last * (votes - asked), but_last * backers * np.where(
        asks_third, 1, _EXPERTS_OUTVOTED
    )


def _lone_dissents(backers: Floats, others: Floats, asks_third: Mask) -> Floats:
    """By item, the chance that another rater is outvoted as clearly, by the pair and the rest."""
    outvoted = (others - backers) * backers / np.maximum(others * (others - 1), 1)
    return outvoted * np.where(asks_third, (backers - 1) / np.maximum(others - 2, 1), 1)
