"""Merge items that were rated alike into one item with a frequency."""

from typing import Literal

import numpy as np

from reliability_checks.codes import Floats, Ints, compact
from reliability_checks.grouped import blocks, run_sums, tally
from reliability_checks.ratings import Names, Ratings
from reliability_checks.stats.catalog import IntervalMethod
from reliability_checks.stats.design import comparable
from reliability_checks.stats.estimate import Counts

_FEW_PATTERNS = 2000
RatedOnce = Literal["drop", "keep"]
_COLLAPSE_FROM = 2000


def collapse(ratings: Ratings, *, keep_raters: bool) -> Ratings:
    """One item per distinct pattern, in an order that does not depend on the order of the items.

    A pattern is who gave which label, or without `keep_raters` only how often each label was
    given. Item names and covariates are lost. `ratings` itself is returned when few items
    are alike, or a pattern does not fit in a 63-bit number.
    """
    named = keep_raters and ratings.rater is not None
    labels = len(ratings.scale)
    if named:
        base, places = labels + 1, ratings.n_raters
    else:
        base, places = int(ratings.sizes.max(initial=1)) + 1, labels
    if not ratings.n_items or places > 62 or base**places >= 2**63:
        return ratings
    powers = base ** np.arange(places, dtype=np.int64)
    counted = _count_keys(ratings, powers, base**places, named)
    if counted is None:
        return ratings
    keys, frequency = counted
    digits = keys[:, None] // powers % base
    item, place = np.nonzero(digits)
    digit = digits[item, place]
    copies = digit if ratings.times is None else 1
    return Ratings.build(
        item if named else item.repeat(copies),
        place if named else None,
        digit - 1 if named else place.repeat(copies),
        ratings.scale,
        item_names=Names(len(keys), lambda code: f"pattern {code + 1}"),
        rater_names=ratings.rater_names if named else Names.of(()),
        frequency=frequency,
        times=None if ratings.times is None else digit,
    )


def _count_keys(
    ratings: Ratings, powers: Ints, size: int, named: bool
) -> tuple[Ints, Floats] | None:
    """A pattern's key has a digit per rater (the label plus one), or per label (its count)."""
    counted = []
    for items, rows in blocks(ratings.starts, ratings.lengths):
        if named and ratings.rater is not None:
            terms = powers.take(ratings.rater[rows])
            terms *= ratings.value[rows] + 1
        else:
            terms = ratings.counted(powers.take(ratings.value[rows]), rows)
        keys = run_sums(terms, ratings.lengths[items])
        counted.append(_merge(keys, ratings.frequency[items], size))
        if len(counted[-1][0]) > max(len(keys) // 2, _FEW_PATTERNS):
            return None
    every_key, every_frequency = zip(*counted, strict=True)
    return _merge(np.concatenate(every_key), np.concatenate(every_frequency), size)


def _merge(keys: Ints, frequency: Floats, size: int) -> tuple[Ints, Floats]:
    if size <= 4 * len(keys):
        totals = tally(keys, frequency, size)
        return np.flatnonzero(totals), totals[totals > 0]
    code, distinct = compact(keys, size)
    return distinct, tally(code, frequency, len(distinct))


def condensed(
    ratings: Ratings,
    method: IntervalMethod,
    *,
    keep_raters: bool,
    rated_once: RatedOnce = "drop",
    must_vary: bool = True,
) -> tuple[Ratings, Counts]:
    """The ratings that a coefficient rests on, in as few items as possible, and their counts.

    Like items are merged before those rated once are dropped, so large data is never copied.
    Two raters keep their names in any case, for the cross-table.
    """
    raters = _raters_compared(ratings)
    # A bootstrap of merged items is the same whether copies came as rows or as a frequency.
    if len(ratings.item) >= _COLLAPSE_FROM or method == "bootstrap":
        ratings = collapse(ratings, keep_raters=keep_raters or raters == 2)
    shared = comparable(ratings, must_vary=must_vary)
    counts = Counts(round(shared.total_items), raters or None, round(shared.total_ratings))
    return (ratings if rated_once == "keep" else shared, counts)


def _raters_compared(ratings: Ratings) -> int:
    """How many raters rated an item that someone else rated too."""
    if ratings.rater is None or ratings.are_all_shared:
        return ratings.n_raters
    seen = np.zeros(ratings.n_raters, dtype=np.bool_)
    for items, rows in blocks(ratings.starts, ratings.sizes):
        sizes = ratings.sizes[items]
        seen[ratings.rater[rows][(sizes >= 2).repeat(sizes)]] = True
        if seen.all():
            break
    return int(seen.sum())
