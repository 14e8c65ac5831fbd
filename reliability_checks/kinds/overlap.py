"""How much each rating marks, and how much of it an item's ratings have in common."""

from typing import NamedTuple

import numpy as np

from reliability_checks.codes import Floats, Ints
from reliability_checks.grouped import Cells, even_width, run_sums, spans, tally
from reliability_checks.ratings import Ratings


class Overlap(NamedTuple):
    size: Floats
    """For each rating."""
    common: Floats
    """For each item, summed over its pairs of ratings."""


def whole_ratings(ratings: Ratings) -> Overlap:
    """Each rating is one thing, which two ratings share if they are equal."""
    value, size = ratings.value, np.ones(len(ratings.value))
    if even_width(ratings.sizes) == 2:
        return Overlap(size, (value[::2] == value[1::2]).astype(np.float64))
    return Overlap(size, _equal_pairs(ratings.item, value, ratings.n_items, len(ratings.scale)))


def one_label(ratings: Ratings) -> Overlap:
    """For one label against the rest: a rating marks the label, or nothing."""
    size = (ratings.value == 0).astype(np.float64)
    marks = run_sums(size, ratings.sizes)
    return Overlap(size, marks * (marks - 1) / 2)


def shared_members(ratings: Ratings, members: Cells, n_labels: int) -> Overlap:
    """For sets: `members` holds the labels in each value."""
    sizes = members.sizes[ratings.value]
    label = members.label[spans(members.starts[ratings.value], sizes)]
    common = _equal_pairs(ratings.item.repeat(sizes), label, ratings.n_items, max(n_labels, 1))
    return Overlap(sizes.astype(np.float64), common)


def _equal_pairs(item: Ints, label: Ints, n_items: int, n_labels: int) -> Floats:
    """For each item, how many pairs of its rows have one label."""
    _, cell = Cells.of(item, label, n_items, n_labels)
    return tally(item, (np.bincount(cell)[cell] - 1) / 2, n_items)
