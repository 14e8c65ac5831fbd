"""Raters who give nearly always the same label, and raters who swap two labels."""

from __future__ import annotations

import numpy as np

from reliability_checks.codes import Floats, Ints, Mask
from reliability_checks.frozen import Frozen
from reliability_checks.kinds.distances import Distance
from reliability_checks.stats.item_blocks import ItemBlocks, add_by_key, add_up, ratio

MOST_LABELS = 1 << 16
_SWAP_Z = 2.75


class MajorityLabels(Frozen, eq=False):
    """By rater: the label of over half of their ratings, and its share. Arbitrary if none is."""

    label: Ints
    share: Floats


def majority_labels(blocks: ItemBlocks) -> MajorityLabels:
    # A majority label wins a vote on each bit of its code. That saves a raters x labels table.
    raters = blocks.ratings.n_raters
    bits = np.arange((len(blocks.ratings.scale) - 1).bit_length())
    votes = np.zeros((1 + len(bits), raters))
    for block in blocks:
        np.add.at(votes[0], block.rater, block.weight)
        for bit in bits.tolist():
            np.add.at(votes[1 + bit], block.rater, block.weight * (block.value >> bit & 1))
    label = (1 << bits) @ (2 * votes[1:] > votes[0])
    matches = np.zeros(raters)
    for block in blocks:
        np.add.at(matches, block.rater, block.weight * (block.value == label[block.rater]))
    return MajorityLabels(label, ratio(matches, votes[0]))


def distances_from_label(
    blocks: ItemBlocks, distance: Distance, label: Ints, among: Mask, trusted: Mask
) -> tuple[Floats, Floats, Floats]:
    """For the raters `among`, each with a `label`: how many of their ratings had a peer, the mean
    distance of those ratings from the label, and that of the peers' ratings."""
    totals = np.zeros((3, len(among)))
    for block in blocks if among.any() else ():
        row, peer, weight = block.partners(np.flatnonzero(among[block.rater]), trusted[block.rater])
        rater = block.rater[row]
        own, theirs = (distance.between(block.value[rows], label[rater]) for rows in (row, peer))
        add_up(totals, rater, weight, weight * own, weight * theirs)
    return totals[0], ratio(totals[1], totals[0]), ratio(totals[2], totals[0])


def swapped_labels(
    blocks: ItemBlocks, distance: Distance, among: Mask, trusted: Mask, *, least_distance: float
) -> dict[int, tuple[int, int]]:
    """For the raters `among`: two labels, at least `least_distance` apart, that they give the
    other way round from their peers."""
    labels = len(blocks.ratings.scale)
    if not among.any() or labels > MOST_LABELS:
        return {}
    parts = []
    for block in blocks:
        row, peer, weight = block.partners(np.flatnonzero(among[block.rater]), trusted[block.rater])
        key = (block.rater[row] * labels + block.value[row]) * labels + block.value[peer]
        parts.append(add_by_key([(key, weight)]))
    key, count = add_by_key(parts)
    rater, first, second = key // labels**2, key // labels % labels, key % labels

    def times(own: Ints, theirs: Ints) -> Floats:
        """How often the rater gave `own` where a peer gave `theirs`."""
        wanted = (rater * labels + own) * labels + theirs
        place = np.minimum(key.searchsorted(wanted), len(key) - 1)
        found: Floats = np.where(key[place] == wanted, count[place], 0)
        return found

    def z_score(crossed: Floats, matched: Floats) -> Floats:
        return ratio(crossed - matched, np.sqrt(crossed + matched))

    back, both_first, both_second = times(second, first), times(first, first), times(second, second)
    evidence = z_score(count + back, both_first + both_second)
    # A rater who only prefers one of the labels has not swapped them.
    both_ways = np.minimum(z_score(count, both_second), z_score(back, both_first)) > 1
    found = np.flatnonzero((first < second) & both_ways & (evidence > _SWAP_Z))
    found = found[distance.between(first[found], second[found]) >= least_distance]
    # Later entries replace earlier ones, so each rater keeps their clearest swap.
    return {
        int(rater[cell]): (int(first[cell]), int(second[cell]))
        for cell in found[np.argsort(evidence[found])]
    }
