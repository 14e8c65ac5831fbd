"""Further ratings that went to disputed items only: a third reader's, or a second try.

Items on which raters happened to agree keep their luck while the others are drawn again, so
agreement rises although the raters are no better.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import partial

import numpy as np

from reliability_checks.cleaning.groups import Group
from reliability_checks.codes import Floats, Ints, Mask, compact, run_starts
from reliability_checks.config.reference import Gold
from reliability_checks.distributions import ndtri, rel_entr
from reliability_checks.findings import Finding
from reliability_checks.guards.guard import Context, Doubt
from reliability_checks.kinds.kind import RatingKind
from reliability_checks.ratings import NO_GOLD, Ratings
from reliability_checks.stats.item_blocks import sampling_keys

_RISK = 0.001
_FAR_MORE = 2
_SAMPLED_RATINGS = 100_000
_SIZES_TRIED = 4
_SPECIALIST = 0.9
"""A rater with this share of their work on items with extra ratings is the one called in."""


def arbitrated(group: Group, context: Context) -> Iterator[Doubt]:
    ratings, check = group.ratings, context.check
    pools_against_gold = check.held_against == Gold() and not check.per
    # Settling disputes makes a better reference for a candidate, and does not touch a pair.
    if check.candidates or not (check.pools_raters or pools_against_gold):
        return
    # Against a known answer, a single rating can already have gone badly.
    fewest = 1 if pools_against_gold else 2
    _, sizes = compact(ratings.sizes, int(ratings.sizes.max()) + 1)
    usual_sizes = sizes[sizes >= fewest][:-1][:_SIZES_TRIED]
    if not len(usual_sizes) or not (is_compared := _is_compared(ratings)).any():
        return
    sample = ratings.select_items(_sampled(ratings, is_compared))
    for size in usual_sizes.tolist():
        tried = sample
        if pools_against_gold:
            # Right answers from those who were called in would hide how the others had done.
            tried = sample.select(~_is_late(sample, _called_in(sample, size)))
        disagreement = _disagreement(tried, context.kind)
        if _is_targeted(disagreement, sample.frequency, sample.sizes > size, len(usual_sizes)):
            items = round(ratings.frequency.sum(where=is_compared & (ratings.sizes > size)))
            is_called_in = _called_in(ratings, size)
            called_in = {ratings.rater_names[code] for code in np.flatnonzero(is_called_in)}
            yield Doubt(
                "arbitrated",
                Finding.of("extra_ratings_on_disputes", items=items, usual=size),
                Finding.of("leave_out_arbitration"),
                partial(_without_extras, ratings, context.kind, size, is_called_in),
                concerns=called_in.isdisjoint,
            )
            return


def redone(group: Group, context: Context) -> Iterator[Doubt]:
    if group.first_tries is None:
        return
    first, is_redone = group.first_tries()
    if not (is_compared := _is_compared(first)).any():
        return
    drawn = _sampled(first, is_compared)
    sample = first.select_items(drawn)
    if _is_targeted(_disagreement(sample, context.kind), sample.frequency, is_redone[drawn], 1):
        items = round(first.frequency.sum(where=is_redone))
        found = Finding.of("disputes_redone", items=items)
        yield Doubt("redone", found, Finding.of("measure_afresh"), lambda: first)


def _is_compared(ratings: Ratings) -> Mask:
    return ratings.sizes > 1 if ratings.gold is None else ratings.gold != NO_GOLD


def _disagreement(ratings: Ratings, kind: RatingKind) -> Floats:
    """For each item, the mean distance among its ratings, or from its known answer."""
    if ratings.gold is None:
        return kind.distance(ratings).within_items(ratings)
    return np.add.reduceat(_errors(ratings, kind), ratings.starts) / ratings.sizes


def _errors(ratings: Ratings, kind: RatingKind) -> Floats:
    gold = np.asarray(ratings.gold)[ratings.item]
    return kind.distance(ratings).between(
        ratings.value, np.where(gold == NO_GOLD, ratings.value, gold)
    )


def _sampled(ratings: Ratings, among: Mask) -> Mask:
    share = _SAMPLED_RATINGS / max(int(ratings.sizes.sum(where=among)), 1)
    return among if share >= 1 else among & (sampling_keys(ratings.n_items) < share)


def _is_targeted(disagreement: Floats, frequency: Floats, is_chosen: Mask, tests: int) -> bool:
    """Whether the chosen items have far more disagreement than the others, beyond luck.

    An item's mean disagreement does not grow with its number of ratings, so none has to be
    singled out. The test is the likelihood ratio of two shares, which is cautious for any values
    from 0 to 1.
    """
    if is_chosen.all() or not is_chosen.any() or not disagreement.any():
        return False
    large = np.quantile(disagreement[disagreement > 0], 0.9)
    weighted = frequency * np.minimum(disagreement / large, 1)
    items = np.bincount(is_chosen, frequency)
    others, chosen = shares = np.bincount(is_chosen, weighted) / items
    overall = float(weighted.sum() / items.sum())
    surprise = items @ (rel_entr(shares, overall) + rel_entr(1 - shares.clip(max=1), 1 - overall))
    is_sure = math.sqrt(max(2 * surprise, 0)) > -ndtri(_RISK / tests)
    return bool(is_sure and chosen >= _FAR_MORE * others)


def _called_in(ratings: Ratings, size: int) -> Mask:
    """For each rater, whether they rate hardly any but the items with more than `size` ratings."""
    if ratings.rater is None:
        return np.zeros(0, dtype=np.bool_)
    weight = ratings.frequency[ratings.item]
    on_extended = np.bincount(ratings.rater, weight * (ratings.sizes > size)[ratings.item])
    called_in: Mask = on_extended >= _SPECIALIST * np.bincount(ratings.rater, weight)
    return called_in


def _is_late(ratings: Ratings, is_called_in: Mask) -> Mask:
    """Mask of the ratings by raters who were called in, on items that others rated too."""
    if ratings.rater is None:
        return np.zeros(len(ratings.item), dtype=np.bool_)
    is_late: Mask = is_called_in[ratings.rater]
    return is_late & np.logical_or.reduceat(~is_late, ratings.starts)[ratings.item]


def _without_extras(ratings: Ratings, kind: RatingKind, size: int, is_called_in: Mask) -> Ratings:
    """Keep `size` ratings of an item: the regular raters', and else the worst.

    Rows may be in any order, and the ratings that set off a dispute are the ones that differ.
    """
    ratings = ratings.written_out(size)
    rows = np.flatnonzero((ratings.sizes > size)[ratings.item])
    item, late = ratings.item[rows], _is_late(ratings, is_called_in)[rows]
    turn = _turns(ratings, kind, rows) if ratings.gold is None else -_errors(ratings, kind)[rows]
    rank = np.arange(len(rows)) - item.searchsorted(item)
    keep = np.ones(len(ratings.item), dtype=np.bool_)
    keep[rows[np.lexsort((turn, late, item))[rank >= size]]] = False
    return ratings.select(keep)


def _turns(ratings: Ratings, kind: RatingKind, rows: Ints) -> Ints:
    """An order within each item: labels each before any repeat, scores from both ends inwards."""
    item, value = ratings.item[rows], ratings.value[rows]
    order = np.lexsort((ratings.scores[rows] if kind.is_ordered else value, item))
    runs = run_starts(
        item if kind.is_ordered else item * np.int64(len(ratings.scale)) + value[order]
    )
    lengths = np.diff(runs, append=len(rows))
    place = np.arange(len(rows)) - runs.repeat(lengths)
    turn = np.empty(len(rows), dtype=np.int64)
    turn[order] = (
        np.minimum(place, lengths.repeat(lengths) - 1 - place) if kind.is_ordered else place
    )
    return turn
