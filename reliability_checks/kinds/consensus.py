"""What the other raters made of an item, beside each rating of it."""

from __future__ import annotations

import numpy as np

from reliability_checks.codes import Floats, Ints, Mask, run_starts
from reliability_checks.errors import DataError
from reliability_checks.frozen import Frozen
from reliability_checks.grouped import Cells, spans
from reliability_checks.ratings import Ratings, Scale

MAX_TIED = 200_000_000


class Matches(Frozen, eq=False):
    """Ratings, each with the value that it is held against. `row` ascends."""

    row: Ints
    own: Ints
    reference: Ints
    scale: Scale
    share: Floats
    """Under 1 when a tie gives a rating several references."""


def against_mean(ratings: Ratings, judged: Mask, votes: Mask) -> Matches:
    """Each judged rating beside the mean of the item's other voting ratings."""
    # Averaging differences from the item's first score keeps the mean exact when raters agree.
    origin = ratings.scores[ratings.starts][ratings.item]
    own = np.where(votes, ratings.scores - origin, 0)
    others = np.add.reduceat(votes, ratings.starts, dtype=np.int32)[ratings.item] - votes
    row = np.flatnonzero(judged & (others > 0))
    totals = np.add.reduceat(own, ratings.starts)[ratings.item[row]]
    means = origin[row] + (totals - own[row]) / others[row]
    scores, codes = np.unique(np.append(ratings.scores[row], means), return_inverse=True)
    own_codes, mean_codes = np.split(codes, 2)
    return Matches(row, own_codes, mean_codes, Scale.of_numbers(scores), np.ones(len(row)))


def against_majority(ratings: Ratings, judged: Mask, votes: Mask) -> Matches:
    """Each judged rating beside the label that most of the item's other voting ratings gave.

    A tie is shared evenly among its labels. Dropping ties would drop just the hard items.
    """
    cells, cell_of = Cells.of(ratings.item, ratings.value, ratings.n_items, len(ratings.scale))
    count = np.bincount(cell_of[votes], minlength=len(cells.label))
    top = np.maximum.reduceat(count, cells.starts).repeat(cells.sizes)
    # Without the rating's own vote, a label one vote behind may draw level.
    in_reach = (count >= top - 1) & (count > 0)
    contenders = np.flatnonzero(in_reach)
    per_item = np.add.reduceat(in_reach, cells.starts, dtype=np.int64)
    row = np.flatnonzero(judged & (per_item > 0)[ratings.item])
    sizes = per_item[ratings.item[row]]
    if sizes.sum() > MAX_TIED:
        raise DataError(
            "The ratings are spread over too many labels to have a majority. "
            "If they are scores, use icc or `level: interval`."
        )
    cell = contenders[spans((np.cumsum(per_item) - per_item)[ratings.item[row]], sizes)]
    row = row.repeat(sizes)
    support = count[cell] - (votes[row] & (cell_of[row] == cell))
    wins = (support > 0) & (support == np.maximum.reduceat(support, run_starts(row)).repeat(sizes))
    row, cell = row[wins], cell[wins]
    tied = np.diff(run_starts(row), append=len(row))
    return Matches(row, ratings.value[row], cells.label[cell], ratings.scale, 1 / tied.repeat(tied))


def against_each(ratings: Ratings, judged: Mask, votes: Mask) -> Matches:
    """Each judged rating beside each of the item's other voting ratings, which share its weight."""
    voters, row = np.flatnonzero(votes), np.flatnonzero(judged)
    count = np.bincount(ratings.item[voters], minlength=ratings.n_items)
    sizes = count[ratings.item[row]]
    if sizes.sum() > MAX_TIED:
        raise DataError(
            f"Holding each rater against all the others takes over {MAX_TIED:,} comparisons, "
            "which is the limit. Name one rater as `reference`."
        )
    other = voters[spans((np.cumsum(count) - count)[ratings.item[row]], sizes)]
    row = row.repeat(sizes)
    row, other = row[row != other], other[row != other]
    share = 1 / (count[ratings.item[row]] - votes[row])
    return Matches(row, ratings.value[row], ratings.value[other], ratings.scale, share)
