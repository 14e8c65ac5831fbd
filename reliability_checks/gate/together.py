"""Slices that are too small to judge alone, as one. Skipping them would leave a place to hide."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache, partial

import numpy as np

from reliability_checks.codes import Ints
from reliability_checks.frozen import replace
from reliability_checks.gate.record import SKIPPED
from reliability_checks.gate.slices import Slice
from reliability_checks.ratings import Names, Ratings, Scale, Units
from reliability_checks.stats.estimate import Counts


def together(slices: Sequence[Slice], per: str | None) -> Slice:
    """An item that is in several raters' or pairs' slices still counts once."""
    ratings = cache(partial(_joined, slices, per))
    size, counted = sum(each.size for each in slices), slices
    if per == "category":
        # The labels of a group all rest on the same ratings.
        counted = [*{tuple(each.key.values())[:-1]: each for each in slices}.values()]
    counts = [each.counts or Counts.of(each.ratings().shared()) for each in counted]
    items, given = sum(each.items for each in counts), sum(each.ratings for each in counts)
    all_items = sum(each.all_items for each in counted)
    if per in ("rater", "pair"):
        size = round(ratings().frequency.sum())
        items, all_items = size, round(all_items * size / max(items, 1))
        given = 2 * size if per == "pair" else given
    named = {name for each in slices for name in each.raters}
    raters = len(named) or max(each.raters or 0 for each in counts) or None
    return Slice(
        key=dict.fromkeys(slices[0].key, SKIPPED),
        ratings=ratings,
        size=size,
        all_items=all_items,
        all_ratings=sum(each.all_ratings for each in counted),
        counts=Counts(items, raters, given) if per or slices[0].counts else None,
        replicates=slices[0].replicates,
        compared=partial(_compared, slices) if slices[0].compared else None,
    )


def _compared(slices: Sequence[Slice]) -> Ratings:
    return _end_to_end([each.unweighted() for each in slices])


def _joined(slices: Sequence[Slice], per: str | None) -> Ratings:
    parts = [each.ratings() for each in slices]
    parts = [each for each in parts if each.n_items] or parts[:1]
    if per in ("rater", "pair"):
        sides = Names.of(["first", "second"] if per == "pair" else ["raters", "reference"])
        parts = [replace(each, rater_names=sides) for each in parts]
    elif per == "category":
        yes_or_no = Scale.yes_or_no("the label")
        parts = [
            p if p.scale.unanswered or p.scale.contents else replace(p, scale=yes_or_no)
            for p in parts
        ]
    joined = _end_to_end(parts)
    if per not in ("rater", "pair"):
        return joined
    origins = [each.item_names.origins() for each in parts]
    _, item = np.unique(np.concatenate(origins), return_inverse=True)
    times = np.bincount(item[np.concatenate([np.diff(o, prepend=-1) != 0 for o in origins])])
    units = None
    if joined.units:
        units = Units(item, np.empty(len(times)))
        units.frequency[item] = joined.units.frequency[joined.units.code]
    return replace(joined, frequency=joined.frequency / times[item], units=units)


def _end_to_end(parts: Sequence[Ratings]) -> Ratings:
    """All the items of the parts. Raters and values are matched by name."""
    first, offsets = parts[0], np.cumsum([0, *(each.n_items for each in parts)])
    raters, rater_codes = _united([each.rater_names for each in parts])
    scale, value_codes = _one_scale([each.scale for each in parts])
    covariates = {}
    for name, covariate in first.covariates.items():
        levels, codes = _one_scale([each.covariates[name].scale for each in parts])
        values = _recoded([each.covariates[name].value for each in parts], codes)
        covariates[name] = replace(covariate, value=values, scale=levels)
    times = [each.times for each in parts if each.times is not None]
    return Ratings.build(
        np.concatenate([each.item + at for each, at in zip(parts, offsets, strict=False)]),
        None if first.rater is None else _recoded([each.rater for each in parts], rater_codes),
        _recoded([each.value for each in parts], value_codes),
        scale,
        item_names=Names.joined([each.item_names for each in parts]),
        rater_names=Names.of(raters),
        frequency=np.concatenate([each.frequency for each in parts]),
        covariates=covariates,
        units=Units.joined([each.units for each in parts]),
        times=np.concatenate(times) if times else None,
    )


def _united(names: Sequence[Names]) -> tuple[list[str], list[Ints]]:
    """Every name once, and the new codes of each part's names."""
    code_of: dict[str, int] = {}
    codes = [[code_of.setdefault(name, len(code_of)) for name in each] for each in names]
    return [*code_of], [np.array(each, dtype=np.int32) for each in codes]


def _one_scale(scales: Sequence[Scale]) -> tuple[Scale, list[Ints]]:
    if contents := [each.contents for each in scales if each.contents]:
        joined = contents[0].followed_by(contents[1:])
        codes = np.split(np.arange(len(joined)), np.cumsum([len(each) for each in scales[:-1]]))
        blanks = (c[s.unanswered] for s, c in zip(scales, codes, strict=True) if s.unanswered)
        blank = next(map(int, blanks), None)
        for scale, code in zip(scales, codes, strict=True):
            if blank is not None and scale.unanswered is not None:
                code[scale.unanswered] = blank
        return replace(joined, unanswered=blank), codes
    labels, codes = _united([each.labels for each in scales])
    scores, sets, unanswered = np.zeros(len(labels)), [frozenset[str]()] * len(labels), None
    for scale, code in zip(scales, codes, strict=True):
        scores[code] = 0 if scale.scores is None else scale.scores
        for at, members in zip(code, scale.sets or (), strict=False):
            sets[at] = members
        unanswered = unanswered if scale.unanswered is None else int(code[scale.unanswered])
    first = scales[0]
    united = Scale(
        Names.of(labels),
        None if first.scores is None else scores,
        first.declared,
        None if first.sets is None else tuple(sets),
        unanswered,
        first.is_yes_or_no,
    )
    if first.declared:
        return united, codes
    order = np.argsort(scores, kind="stable")
    place = np.argsort(order)
    return united.take(order), [place[code] for code in codes]


def _recoded(values: Sequence[Ints | None], codes: Sequence[Ints]) -> Ints:
    return np.concatenate([code[value] for value, code in zip(values, codes, strict=True)])
