"""A check's items to redo: each once, however many slices or comparisons dispute it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from reliability_checks.analysis.items import disputed_codes
from reliability_checks.gate.results import CheckResult
from reliability_checks.ratings import Ints, Names, Ratings, compact
from reliability_checks.stats.pairs import blocks, spans

_JOINER = " | "


class Redo(NamedTuple):
    item: str
    disagreement: float
    ratings: str
    slices: str
    stands_for: int
    """Over 1 for a row of a cross-table, or of a table with frequencies."""


class _Dispute(NamedTuple):
    disagreement: float
    frequency: float
    given: list[str]
    result: CheckResult


def items_to_redo(results: Sequence[CheckResult], most: int | None = None) -> Iterator[Redo]:
    """Worst first, and then the most often disputed. `most` bounds the disputes of each result."""
    found: dict[str, list[_Dispute]] = {}
    for result in results:
        for item, dispute in _disputes(result, most):
            found.setdefault(item, []).append(dispute)
    worst = np.array([max(each.disagreement for each in same) for same in found.values()])
    times = np.array([len(same) for same in found.values()])
    items, slices = list(found), {result: result.slice_name for result in results}
    order = np.lexsort((-times, -worst.round(12)))
    for at, disagreement in zip(order.tolist(), worst[order].tolist(), strict=True):
        same = found[items[at]]
        if len(same) == 1:
            ((_, frequency, given, result),) = same
            ratings, places = _listed(given, result), slices[result]
        else:
            frequency, ratings = max(each.frequency for each in same), _merged(same)
            places = _JOINER.join(dict.fromkeys(slices[each.result] for each in same))
        yield Redo(items[at], disagreement, ratings, places, max(round(frequency), 1))


def _disputes(result: CheckResult, most: int | None) -> Iterator[tuple[str, _Dispute]]:
    check, ratings = result.check, result.ratings
    # With fixed effects, raw scores differ for reasons that the model has taken out.
    if result.status not in ("fail", "warn") or ratings is None or check.fixed_effects:
        return
    items, disagreement = disputed_codes(
        ratings, level=check.ratings_level, ignore_offsets=check.ignores_offsets, most=most
    )
    sizes = ratings.sizes[items]
    for part, _ in blocks(np.cumsum(sizes) - sizes, sizes):
        codes = items[part]
        given = _against_reference(ratings, codes) if check.held_against else _given(ratings, codes)
        figures = disagreement[part].tolist(), ratings.frequency[codes].tolist()
        for code, distance, frequency, own in zip(codes.tolist(), *figures, given, strict=True):
            yield ratings.item_names.lookup(code), _Dispute(distance, frequency, own, result)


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


def _against_reference(ratings: Ratings, items: Ints) -> list[list[str]]:
    """Here an item is one rating beside its reference, and the two belong together."""
    return [[f"{own} ({reference})"] for own, reference in _given(ratings, items)]


def _spelled(names: Names, codes: Ints) -> list[str]:
    """Looks up each distinct name only once."""
    code, used = compact(codes, len(names))
    texts = [names.lookup(each) for each in used.tolist()]
    return [texts[each] for each in code.tolist()]


def _listed(given: Sequence[str], result: CheckResult) -> str:
    """Bare ratings get brackets, so that a spreadsheet does not take `-1 | 2` for a formula."""
    is_bare = result.ratings is not None and result.ratings.rater is None
    return f"[{_JOINER.join(given)}]" if is_bare else _JOINER.join(given)


def _merged(same: Sequence[_Dispute]) -> str:
    """Slices by rater or pair share one set of ratings. Groups and labels each have their own."""
    first = same[0].result
    shared = first.check.per if first.check.per in ("rater", "pair") else None
    parts: dict[str, list[str]] = {}
    for each in same:
        place = ", ".join(value for key, value in each.result.slice.items() if key != shared)
        parts.setdefault(place, []).extend(each.given)
    lists = {
        place: _listed([*dict.fromkeys(given)] if shared else given, first)
        for place, given in parts.items()
    }
    return " || ".join(
        f"({place}) {given}" if len(lists) > 1 else given for place, given in lists.items()
    )
