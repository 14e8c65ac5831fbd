"""Raters so alike that one looks copied. A pass must survive with the copies as one rater."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from reliability_checks.cleaning.groups import Group
from reliability_checks.codes import Ints, stable_order
from reliability_checks.config.reference import Gold, NamedRater
from reliability_checks.findings import Finding
from reliability_checks.frozen import Frozen, replace
from reliability_checks.grouped import blocks, tally
from reliability_checks.guards.guard import Context, Doubt
from reliability_checks.guards.lookalikes import (
    FEWEST_ITEMS,
    FLAWLESS_RUN,
    MOST_UNLIKE,
    Lookalikes,
    Pair,
    linked,
    lookalikes,
    sample_items,
    surprise,
)
from reliability_checks.guards.shared_mistakes import PairEvidence, weigh_pair
from reliability_checks.kinds.kind import RatingKind
from reliability_checks.ratings import Ratings
from reliability_checks.text import name_key

_CONVINCING = math.log(100)
"""A log likelihood ratio that luck reaches about once in 1,000 samples."""
_EXPERTS_UNLIKE, _BEST_UNLIKE = 0.03, 0.01
"""How often two experts differ, and the least that any two do, as shares of the chance rate."""
_MOST_FOR_FEW_DIFFERENCES = 3.5
"""Under `_CONVINCING`, so that differing less than experts do is never enough by itself."""
_FINE_SCALE = 0.94
"""Scores are as good as continuous when two of them, drawn at random, differ this often."""
_WEIGHED_ROWS, _WEIGHED_ITEMS = 50_000, 500
_WELL_SAMPLED = 200


class CopiedPair(Frozen):
    raters: tuple[str, str]
    items: int
    identical: int
    """Of the items that both rated, those they rated exactly alike."""
    others_agreement: float | None
    """The share of identical ratings between other raters and them."""
    sentence: str
    finding: Finding

    unshown = ("finding",)


class _Overlap(Frozen, eq=False):
    """The items that both of two raters rated."""

    raters: Pair
    codes: Ints
    items: float
    unlike: float
    """The share of them on which the two differ."""


def copied(group: Group, context: Context) -> Iterator[Doubt]:
    check = context.check
    # Copying a colleague gains nothing against known answers, and repeat visits are not raters.
    if check.held_against == Gold() or check.definition.raters == "ignored":
        return
    if check.is_intra_rater:
        return
    group = group.on_first_replicates()
    ratings = group.ratings
    pairs = _with_same_files(copied_pairs(ratings, context.kind), group)
    doubt = partial(Doubt, "copied", remedy=Finding.of("ask_about_copies"), pairs=pairs)
    # Two raters are named as a pair, unless their items are few and long.
    if (ratings.n_raters != 2 or not pairs) and (items := _flawless_items(ratings, context.kind)):
        found = Finding.of("raters_never_differ", items=items)
        yield doubt(found, without=partial(replace(ratings, times=None).select, ratings.starts))
        return
    if not pairs:
        return
    merged = partial(_as_one_rater, ratings, pairs, context)
    first_pair = {name: pair for pair in reversed(pairs) for name in pair.raters}

    def rests_on_copies(raters: Sequence[str]) -> bool:
        if len(raters) == 2:
            return len(set(_rings(pairs, raters))) == 1
        return not first_pair.keys() & set(raters)

    yield doubt(pairs[0].finding, without=merged, concerns=rests_on_copies)
    # A copy who is judged alone stands for the others, so that there is still someone to judge.
    for name, pair in first_pair.items() if check.per == "rater" else ():
        yield doubt(pair.finding, without=partial(merged, name), concerns=partial(_is_only, name))


def copied_pairs(ratings: Ratings, kind: RatingKind) -> tuple[CopiedPair, ...]:
    """The pairs whose identical ratings honest work does not explain, most items first."""
    if ratings.n_raters < 2 or not _could_share_enough(ratings):
        return ()
    if ratings.n_raters > 2:
        search = lookalikes(ratings, kind)
    elif _flawless_items(ratings, kind) or (
        _has_numbers(kind) and len(ratings.scale) >= FEWEST_ITEMS / 2
    ):
        sample = sample_items(ratings, None, _WEIGHED_ITEMS)
        search = Lookalikes([(0, 1)], np.zeros(2, int), None, None if sample is ratings else sample)
    else:
        return ()
    pairs = search.pairs
    if search.sample:
        # Counting over all the ratings is slow, so a pair that the sample clears is dropped.
        pairs = [
            overlap.raters
            for overlap in _overlaps(search.sample, pairs)
            if overlap.items < _WELL_SAMPLED
            or overlap.unlike <= _BEST_UNLIKE / 2
            or _if_copied(search.sample, kind, overlap, search)
        ]
    found = (_if_copied(ratings, kind, overlap, search) for overlap in _overlaps(ratings, pairs))
    return tuple(sorted(filter(None, found), key=lambda pair: -pair.items))


def _could_share_enough(ratings: Ratings) -> bool:
    """Whether two raters have as many items as it takes. In a crowd's small group, none has."""
    if ratings.total_items < FEWEST_ITEMS:
        return False
    if len(ratings.item) >= FEWEST_ITEMS * ratings.n_raters:
        return True
    workload = tally(np.asarray(ratings.rater), ratings.frequency[ratings.item], 0)
    return bool(np.count_nonzero(workload >= FEWEST_ITEMS) >= 2)


def _with_same_files(pairs: Sequence[CopiedPair], group: Group) -> list[CopiedPair]:
    """Identical files are a copy however few their items."""
    if not group.same_files:
        return list(pairs)
    ratings, by_raters = group.ratings, {frozenset(pair.raters): pair for pair in pairs}
    code = {name: at for at, name in enumerate(ratings.rater_names)}
    present = [(code[a], code[b]) for a, b in group.same_files if a in code and b in code]
    for overlap in _overlaps(ratings, present):
        pair = _described(ratings, overlap, None)
        finding = Finding.of("identical_files", raters=list(pair.raters))
        by_raters[frozenset(pair.raters)] = replace(pair, sentence=str(finding), finding=finding)
    return list(by_raters.values())


def _flawless_items(ratings: Ratings, kind: RatingKind) -> int:
    """The number of shared items, if no two ratings of any differ and by chance many would."""
    for _, rows in blocks(ratings.starts, ratings.lengths):
        item, value = ratings.item[rows], ratings.value[rows]
        if np.count_nonzero((item[1:] == item[:-1]) & (value[1:] != value[:-1])):
            return 0
    weight = ratings.frequency * (ratings.sizes >= 2)
    values = ratings.value[ratings.starts]
    uses, items = tally(values, weight, 0), weight.sum()
    answers = kind.answers_per_rating(ratings.scale, values[weight > 0])
    return round(items) if items and (items - uses @ uses / items) * answers >= FLAWLESS_RUN else 0


def _overlaps(ratings: Ratings, pairs: Sequence[Pair]) -> Iterator[_Overlap]:
    if not pairs:
        return
    rater, wanted = np.asarray(ratings.rater), np.zeros(ratings.n_raters, dtype=np.bool_)
    wanted[np.ravel(pairs)] = True
    parts = (rows for _, rows in blocks(ratings.starts, ratings.sizes))
    rows = np.concatenate([part.start + np.flatnonzero(wanted.take(rater[part])) for part in parts])
    rows = rows[stable_order(rater[rows])]
    edges = rater[rows].searchsorted(np.arange(ratings.n_raters + 1, dtype=rater.dtype))
    for pair in pairs:
        first, second = (rows[edges[each] : edges[each + 1]] for each in pair)
        if len(second):
            second = second.take(
                ratings.item[second].searchsorted(ratings.item[first]), mode="clip"
            )
            both = ratings.item[first] == ratings.item[second]
            first, second = first[both], second[both]
        codes = ratings.item[second]
        weight = ratings.frequency[codes]
        unlike = weight @ (ratings.value[first[: len(second)]] != ratings.value[second])
        yield _Overlap(pair, codes, float(weight.sum()), float(unlike / max(weight.sum(), 1)))


def _if_copied(
    ratings: Ratings, kind: RatingKind, overlap: _Overlap, search: Lookalikes
) -> CopiedPair | None:
    if overlap.items < FEWEST_ITEMS or overlap.unlike > MOST_UNLIKE:
        return None
    most = max(_WEIGHED_ROWS * ratings.n_items // len(ratings.item), _WEIGHED_ITEMS)
    shared = sample_items(ratings, overlap.codes, most)
    # In a ring of copies, the rest of the ring would back every mistake.
    is_other = search.group != search.group[overlap.raters[0]]
    evidence = weigh_pair(shared, overlap.raters, is_other, is_ordered=kind.is_ordered)
    others = search.usual if evidence.others_unlike is None else evidence.others_unlike
    answers = overlap.items * kind.answers_per_rating(shared.scale, shared.value)
    if not (
        (overlap.unlike == 0 and answers * evidence.chance >= FLAWLESS_RUN)
        or (_has_numbers(kind) and _too_exact(shared, kind, overlap, evidence))
        or (others and _too_alike(overlap, evidence, others, ratings.n_raters, len(search.pairs)))
    ):
        return None
    return _described(ratings, overlap, None if others is None else 1 - others)


def _has_numbers(kind: RatingKind) -> bool:
    return kind.is_ordered or kind.are_placed


def _too_exact(
    shared: Ratings, kind: RatingKind, overlap: _Overlap, evidence: PairEvidence
) -> bool:
    """Whether two raters keep giving the very same score, on a scale too fine for that."""
    if evidence.others_unlike is None:
        # Whole numbers may be counts, on which careful people do agree exactly.
        is_measured = kind.has_fractions(shared)
    else:
        is_measured = evidence.others_unlike > 0.75
    unlikely = overlap.items * surprise(overlap.unlike, 0.5) > 2 * _CONVINCING
    return is_measured and evidence.chance >= _FINE_SCALE and bool(unlikely)


def _too_alike(
    overlap: _Overlap, evidence: PairEvidence, others: float, raters: int, proposed: int
) -> bool:
    """Whether a pair is more alike than ordinary raters are, and is not just two experts."""

    def against(rate: float) -> float:
        return overlap.items * float(surprise(overlap.unlike, rate))

    ordinary = min(others, evidence.chance)
    if overlap.unlike > ordinary / 3 or against(ordinary) < _CONVINCING + 2 * math.log(raters):
        return False
    needed = _CONVINCING + math.log(proposed)
    if overlap.unlike <= others / 20 and against(_BEST_UNLIKE * evidence.chance) > needed:
        return True
    few_differences = min(against(_EXPERTS_UNLIKE * evidence.chance), _MOST_FOR_FEW_DIFFERENCES)
    return evidence.shared_mistakes + few_differences > needed


def _described(ratings: Ratings, overlap: _Overlap, others_agreement: float | None) -> CopiedPair:
    names = (ratings.rater_names[overlap.raters[0]], ratings.rater_names[overlap.raters[1]])
    items, identical = round(overlap.items), round(overlap.items * (1 - overlap.unlike))
    finding = Finding.of(
        "identical_ratings",
        raters=list(names),
        items=items,
        identical=identical,
        others_agreement=others_agreement,
    )
    return CopiedPair(names, items, identical, others_agreement, str(finding), finding)


def _is_only(name: str, raters: Sequence[str]) -> bool:
    return list(raters) == [name]


def _rings(pairs: Sequence[CopiedPair], names: Sequence[str]) -> Ints:
    """For each name, a number that is the same for raters who are copies of each other."""
    every = dict.fromkeys([*names, *(name for pair in pairs for name in pair.raters)])
    code = {name: at for at, name in enumerate(every)}
    _, ring = linked([(code[p.raters[0]], code[p.raters[1]]) for p in pairs], len(code))
    return ring[: len(names)]


def _as_one_rater(
    ratings: Ratings, pairs: Sequence[CopiedPair], context: Context, *preferred: str
) -> Ratings:
    """The ratings with at most one, on each item, from each ring of copies.

    The one that stays is the reference's if it has one, then a `preferred` rater's or candidate's.
    """
    rater, names = np.asarray(ratings.rater), list(ratings.rater_names)
    ring = _rings(pairs, names)
    rows = np.flatnonzero((np.bincount(ring)[ring] > 1)[rater])
    key = partial(name_key, case_sensitive=context.dataset.case_sensitive)
    reference = context.check.held_against
    first = [*([reference.name] if isinstance(reference, NamedRater) else []), *preferred]
    order = dict.fromkeys(map(key, [*first, *context.check.candidates, *names]))
    place = {each: at for at, each in enumerate(order)}
    rank = np.array([place[key(name)] for name in names])
    rows = rows[stable_order(rank[rater[rows]])]
    item_and_ring = ratings.item[rows].astype(np.int64) * ratings.n_raters + ring[rater[rows]]
    keep = np.ones(len(rater), dtype=np.bool_)
    keep[rows] = False
    keep[rows[np.unique(item_and_ring, return_index=True)[1]]] = True
    return ratings.select(keep)
