"""Habits with particular labels: giving nearly always the same one, or swapping two."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from reliability_checks.ratings import Floats, Ints, Mask
from reliability_checks.stats.batches import Batches, add_by_key, add_up, ratio

MOST_LABELS = 1 << 16


@dataclass(frozen=True, eq=False)
class Favourites:
    """By rater, the label that has most of their ratings if one has, and its share."""

    label: Ints
    share: Floats


def favourites_of(batches: Batches) -> Favourites:
    """A majority label wins the vote on each bit of its code, so no raters x labels is needed."""
    raters = batches.ratings.n_raters
    bits = np.arange((len(batches.ratings.scale) - 1).bit_length())
    votes = np.zeros((1 + len(bits), raters))
    for batch in batches:
        np.add.at(votes[0], batch.rater, batch.weight)
        for bit in bits.tolist():
            np.add.at(votes[1 + bit], batch.rater, batch.weight * (batch.value >> bit & 1))
    label = (1 << bits) @ (2 * votes[1:] > votes[0])
    matches = np.zeros(raters)
    for batch in batches:
        np.add.at(matches, batch.rater, batch.weight * (batch.value == label[batch.rater]))
    return Favourites(label, ratio(matches, votes[0]))


def departures(
    batches: Batches, favourites: Favourites, among: Mask, trusted: Mask
) -> tuple[Floats, Floats, Floats]:
    """For raters `among`: the ratings compared, and the share of their own and of their peers'
    that are not the rater's favourite."""
    totals = np.zeros((3, len(among)))
    for batch in batches if among.any() else ():
        row, peer, weight = batch.partners(np.flatnonzero(among[batch.rater]), trusted[batch.rater])
        favourite = favourites.label[batch.rater[row]]
        own, theirs = batch.value[row] != favourite, batch.value[peer] != favourite
        add_up(totals, batch.rater[row], weight, weight * own, weight * theirs)
    return totals[0], ratio(totals[1], totals[0]), ratio(totals[2], totals[0])


def swaps_of(batches: Batches, among: Mask, trusted: Mask) -> dict[int, tuple[int, int]]:
    """For raters `among`, two labels that they give the other way round from their peers."""
    labels = len(batches.ratings.scale)
    if not among.any() or labels > MOST_LABELS:
        return {}
    parts = []
    for batch in batches:
        row, peer, weight = batch.partners(np.flatnonzero(among[batch.rater]), trusted[batch.rater])
        key = (batch.rater[row] * labels + batch.value[row]) * labels + batch.value[peer]
        parts.append(add_by_key([(key, weight)]))
    key, count = add_by_key(parts)
    rater, first, second = key // labels**2, key // labels % labels, key % labels

    def times(own: Ints, theirs: Ints) -> Floats:
        wanted = (rater * labels + own) * labels + theirs
        place = np.minimum(key.searchsorted(wanted), len(key) - 1)
        found: Floats = np.where(key[place] == wanted, count[place], 0)
        return found

    def lead(crossed: Floats, straight: Floats) -> Floats:
        return ratio(crossed - straight, np.sqrt(crossed + straight))

    back, first_kept, second_kept = times(second, first), times(first, first), times(second, second)
    evidence = lead(count + back, first_kept + second_kept)
    # Leaning towards one of the labels is no swap: it must go both ways.
    both_ways = np.minimum(lead(count, second_kept), lead(back, first_kept)) > 1
    found = np.flatnonzero((first < second) & both_ways & (evidence > 2.75))
    return {
        int(rater[cell]): (int(first[cell]), int(second[cell]))
        for cell in found[np.argsort(evidence[found])]
    }
