"""Further ratings that went to disputed items only: a third reader's, or a second try.

Items on which raters happened to agree keep their luck while the others are drawn again, so
agreement rises although the raters are no better.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import partial

import numpy as np
from scipy.special import ndtri, rel_entr

from reliability_checks.cleaning.groups import Group
from reliability_checks.config.reference import Gold
from reliability_checks.findings import Finding
from reliability_checks.guards.guard import Context, Doubt
from reliability_checks.kinds.kind import RatingKind
from reliability_checks.ratings import NO_GOLD, Floats, Mask, Ratings, run_starts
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
    uses = np.bincount(ratings.sizes)
    usual_sizes = (2 + np.flatnonzero(uses[2:]))[:-1][:_SIZES_TRIED]
    if not len(usual_sizes):
        return
    sample = ratings.select_items(_sampled(ratings, ratings.sizes > 1))
    disagreement = context.kind.distance(sample).within_items(sample)
    for size in usual_sizes.tolist():
        if _is_targeted(disagreement, sample.frequency, sample.sizes > size, len(usual_sizes)):
            items = round(ratings.frequency.sum(where=ratings.sizes > size))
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
    has_peer = first.sizes > 1 if first.gold is None else first.gold != NO_GOLD
    if not has_peer.any():
        return
    drawn = _sampled(first, has_peer)
    sample = first.select_items(drawn)
    distance = context.kind.distance(sample)
    if sample.gold is None:
        disagreement = distance.within_items(sample)
    else:
        errors = distance.between(sample.value, sample.gold[sample.item])
        disagreement = np.add.reduceat(errors, sample.starts) / sample.sizes
    if _is_targeted(disagreement, sample.frequency, is_redone[drawn], 1):
        items = round(first.frequency.sum(where=is_redone))
        found = Finding.of("disputes_redone", items=items)
        yield Doubt("redone", found, Finding.of("measure_afresh"), lambda: first)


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


def _without_extras(ratings: Ratings, kind: RatingKind, size: int, is_called_in: Mask) -> Ratings:
    """Keep `size` ratings of an item: the regular raters', and else those furthest apart.

    Rows may be in any order, and the ratings that set off a dispute are the ones that differ.
    """
    rows = np.flatnonzero((ratings.sizes > size)[ratings.item])
    item, value = ratings.item[rows], ratings.value[rows]
    # Labels go by turns, each before any repeat. Scores go from both ends inwards.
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
    late = np.zeros_like(turn) if ratings.rater is None else is_called_in[ratings.rater[rows]]
    rank = np.arange(len(rows)) - item.searchsorted(item)
    keep = np.ones(len(ratings.item), dtype=np.bool_)
    keep[rows[np.lexsort((turn, late, item))[rank >= size]]] = False
    return ratings.select(keep)
