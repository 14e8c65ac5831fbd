"""A check's items to redo: each once, however many slices or comparisons dispute it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from reliability_checks.config.models import Check
from reliability_checks.diagnosis.items import disputed_codes
from reliability_checks.gate.results import CheckResult
from reliability_checks.grouped import blocks, spans
from reliability_checks.ratings import Ints, Names, Ratings, compact


class Redo(NamedTuple):
    item: str
    disagreement: float
    ratings: list[str]
    slices: list[str]
    stands_for: int
    """Over 1 for a row of a cross-table, or of a table with frequencies."""


class _Dispute(NamedTuple):
    item: str
    disagreement: float
    frequency: float
    given: list[str]
    result: CheckResult


def items_to_redo(results: Sequence[CheckResult], most: int | None = None) -> Iterator[Redo]:
    """Worst first, and then the most often disputed. `most` bounds the disputes of each result."""
    unwell = [each for each in results if each.status in ("fail", "warn")]
    slices = {result: result.slice_name for result in unwell}
    disputes = (each for result in unwell for each in _disputes(result, most))
    may_repeat = len(unwell) > 1 or results[0].check.held_against
    for same in _by_item(disputes) if may_repeat else ([each] for each in disputes):
        item, disagreement, frequency, ratings, result = same[0]
        places = [slices[result]]
        if len(same) > 1:
            disagreement = max(each.disagreement for each in same)
            frequency, ratings = max(each.frequency for each in same), _merged(same)
            places = [*dict.fromkeys(slices[each.result] for each in same)]
        yield Redo(item, disagreement, ratings, places, round(frequency) or 1)


def _by_item(disputes: Iterable[_Dispute]) -> list[list[_Dispute]]:
    found: dict[str, list[_Dispute]] = {}
    for each in disputes:
        found.setdefault(each.item, []).append(each)

    def badness(same: list[_Dispute]) -> tuple[float, float]:
        worst = max(each.disagreement for each in same)
        return round(worst, 12), sum(each.frequency for each in same)

    return sorted(found.values(), key=badness, reverse=True)


def _disputes(result: CheckResult, most: int | None) -> Iterator[_Dispute]:
    check, ratings = result.check, result.ratings
    # With fixed effects, raw scores differ for reasons that the model has taken out.
    if ratings is None or result.kind is None or check.fixed_effects:
        return
    items, disagreement = disputed_codes(
        ratings, result.kind, ignore_offsets=check.ignores_offsets, most=most
    )
    sizes = ratings.sizes[items]
    for part, _ in blocks(np.cumsum(sizes) - sizes, sizes):
        codes = items[part]
        if check.held_against:
            given = _against_reference(ratings, codes, check)
        else:
            given = _given(ratings, codes)
        figures = disagreement[part].tolist(), ratings.frequency[codes].tolist()
        for code, distance, frequency, own in zip(codes.tolist(), *figures, given, strict=True):
            yield _Dispute(ratings.item_names.lookup(code), distance, frequency, own, result)


def _given(ratings: Ratings, items: Ints) -> list[list[str]]:
    """Each item's ratings as text, in one order of raters throughout."""
    sizes = ratings.sizes[items]
    rows = spans(ratings.starts[items], sizes)
    if ratings.rater is None:
        texts = _spelled(ratings.scale.labels, ratings.value[rows])
    else:
        rows = rows[np.lexsort((ratings.rater[rows], np.arange(len(items)).repeat(sizes)))]
        size, raters, labels = len(ratings.scale), ratings.rater_names, ratings.scale.labels
        both = Names(
            ratings.n_raters * size, lambda key: f"{raters[key // size]}: {labels[key % size]}"
        )
        texts = _spelled(both, ratings.rater[rows].astype(np.int64) * size + ratings.value[rows])
    stops = np.cumsum(sizes).tolist()
    return [texts[start:stop] for start, stop in zip([0, *stops], stops, strict=False)]


def _against_reference(ratings: Ratings, items: Ints, check: Check) -> list[list[str]]:
    """Here an item is one rating beside its reference, and the two belong together."""
    own, reference = (ratings.value[ratings.starts[items] + side] for side in (0, 1))
    labels = references = ratings.scale.labels
    if check.held_against == "consensus" and check.has_scores:
        means = np.asarray(ratings.scale.scores)
        references = Names(len(labels), lambda code: f"{means[code]:.6g}")
    rater, other = ratings.rater_names
    # A tied majority splits a rating among the labels that lead.
    ties = np.where(ratings.frequency[items] % 1 > 0, ", in a tie", "").tolist()
    rows = zip(_spelled(labels, own), _spelled(references, reference), ties, strict=True)
    return [[f"{rater}: {given} ({other}: {expected}{tie})"] for given, expected, tie in rows]


def _spelled(names: Names, codes: Ints) -> list[str]:
    """Looks up each distinct name only once."""
    code, used = compact(codes, len(names))
    texts = [names.lookup(each) for each in used.tolist()]
    return [texts[each] for each in code.tolist()]


def _merged(same: Sequence[_Dispute]) -> list[str]:
    """Slices by rater or pair share one set of ratings. Groups and labels each have their own."""
    per = same[0].result.check.per
    shared = per if per in ("rater", "pair") else None
    parts: dict[str, list[str]] = {}
    for each in same:
        place = ", ".join(value for key, value in each.result.slice.items() if key != shared)
        parts.setdefault(place, []).extend(each.given)
    return [
        f"({place}) {rating}" if len(parts) > 1 else rating
        for place, given in parts.items()
        for rating in (dict.fromkeys(given) if shared else given)
    ]
