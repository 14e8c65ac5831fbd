"""Who rated what: which items can show reliability, and how far their raters overlap."""

import numpy as np

from reliability_checks.codes import Ints
from reliability_checks.errors import UndefinedStatistic, quoted
from reliability_checks.findings import Finding
from reliability_checks.ratings import Ratings

_FEWEST_ITEMS = 2 - 1e-9
"""Fractional frequencies may add up to a hair under two."""


def informative(ratings: Ratings, *, must_vary: bool = True) -> Ratings:
    """The items rated at least twice, provided that they show anything about reliability."""
    shared = ratings.shared()
    if not shared.n_items:
        raise UndefinedStatistic(
            "No item was rated twice, so there is nothing to compare. "
            "Check that the raters' item ids match."
        )
    if must_vary and not np.count_nonzero(shared.value != shared.value[0]):
        raise UndefinedStatistic(
            f"Every rating of the shared items is {quoted(shared.scale.labels[shared.value[0]])}, "
            "so the data cannot show that raters tell items apart. Add items that differ."
        )
    return shared


def comparable(ratings: Ratings, *, must_vary: bool = True) -> Ratings:
    """The informative items, of which it takes two to tell items apart."""
    shared = informative(ratings, must_vary=must_vary)
    if shared.total_items < _FEWEST_ITEMS:
        raise UndefinedStatistic(
            "Only one item was rated twice, so the data cannot show that raters tell items apart. "
            "Add items, and check that the raters' item ids match."
        )
    return shared


def is_complete(ratings: Ratings) -> bool:
    return len(ratings.item) == ratings.n_items * ratings.n_raters


def complete_items(ratings: Ratings) -> tuple[Ratings, tuple[Finding, ...]]:
    """The items that every rater scored, and a finding that counts the others."""
    if is_complete(ratings):
        return comparable(ratings), ()
    informative(ratings)
    keep = ratings.sizes == ratings.n_raters
    everyone = "both raters" if ratings.n_raters == 2 else f"all {ratings.n_raters:,} raters"
    if ratings.frequency[keep].sum() < _FEWEST_ITEMS:
        raise UndefinedStatistic(
            f"This statistic needs items scored by {everyone}, and there are fewer than two. "
            "Use `icc`, which allows gaps, or name the panel with `raters`."
        )
    finding = Finding.of(
        "incomplete_items",
        left_out=round(ratings.frequency[~keep].sum()),
        items=round(ratings.frequency.sum()),
        raters=ratings.n_raters,
    )
    return comparable(ratings.select_items(keep)), (finding,)


def ratings_per_item(ratings: Ratings) -> float:
    """The harmonic mean, which governs the error of the items' mean scores."""
    return float(ratings.frequency.sum() / (ratings.frequency / ratings.sizes).sum())


def non_overlap(ratings: Ratings, rater: Ints) -> float:
    """The share of the rater variance that disturbs the order of the items' mean scores.

    It is Q of Putka and others (2008) times the ratings per item: 0 when every item meets the same
    raters, and 1 when no two items share one.
    """
    items, weight = float(ratings.frequency.sum()), ratings.frequency / ratings.sizes
    by_rater = np.bincount(rater, np.repeat(weight, ratings.sizes))
    own = float(weight.sum())
    share = 1 - (float(by_rater @ by_rater) - own) / (items - 1) / own
    return share if share > 1e-9 else 0.0


def count_panels(ratings: Ratings, rater: Ints) -> int:
    """The number of groups of raters that have no item in common with each other."""
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import connected_components

    # Raters come first among the nodes, and each item links to its raters.
    nodes, links = ratings.n_raters + ratings.n_items, len(rater)
    starts = np.concatenate([np.zeros(ratings.n_raters, np.intp), ratings.starts, [links]])
    graph = csr_array((np.ones(links), np.ascontiguousarray(rater), starts), shape=(nodes, nodes))
    return int(connected_components(graph, directed=False, return_labels=False))
