"""`per: category`: each label against all the others, as yes or no."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from reliability_checks.errors import DataError
from reliability_checks.gate.slices import Slice, Source, in_name_order, refuse_too_many
from reliability_checks.grouped import spans, tally
from reliability_checks.ratings import (
    Floats,
    Ints,
    Mask,
    Names,
    Ratings,
    Scale,
    run_starts,
    stable_order,
)
from reliability_checks.stats.estimate import Counts

MAX_WORK = 500_000_000
"""Labels times ratings, after items that lack a label have been merged."""
_MERGE_FROM = 20_000_000


def each_category(base: Slice, declared: Sequence[str], *, keep_raters: bool) -> Iterator[Slice]:
    ratings = base.ratings()
    labels, rows_of = _rows_by_label(ratings, declared)
    refuse_too_many(len(labels))
    if not labels:
        yield base
        return
    if len(labels) * len(ratings.item) <= _MERGE_FROM:
        build = partial(_in_full, ratings)
    else:
        kind, example = _designs(ratings, keep_raters)
        if len(labels) * int(ratings.sizes[example].sum()) > MAX_WORK:
            raise DataError(
                f"{len(labels):,} labels, each over {len(example):,} different panels of raters, "
                "is past the limit of `per: category`. Use fleiss_kappa or krippendorff_alpha."
            )
        totals = tally(kind, ratings.frequency, len(example))
        panel = ratings if keep_raters else replace(ratings, rater=None)
        build = partial(_merged, panel, kind, example, totals)
    counts = base.counts or Counts.of(ratings.shared())
    compared = ratings.frequency * (ratings.sizes > 1)
    for label, rows in zip(labels, rows_of, strict=True):
        items = ratings.item[rows]
        size = compared[items[run_starts(items)]].sum() * base.independent_share
        yield replace(
            base,
            key={**base.key, "category": label},
            ratings=partial(build, label, rows),
            size=round(size),
            counts=None if keep_raters and not base.counts else counts,
            source=Source(ratings, partial(_in_part, ratings, label, rows)),
        )


def _rows_by_label(ratings: Ratings, declared: Sequence[str]) -> tuple[list[str], list[Ints]]:
    scale = ratings.scale
    order = stable_order(ratings.value)
    by_value = np.split(order, np.cumsum(np.bincount(ratings.value, minlength=len(scale)))[:-1])
    if scale.sets is None:
        codes = range(len(scale)) if scale.scores is not None else in_name_order(scale.labels)
        return [scale.labels[code] for code in codes], [by_value[code] for code in codes]
    parts: dict[str, list[Ints]] = {label: [order[:0]] for label in declared}
    for members, rows in zip(scale.sets, by_value, strict=False):
        for label in members:
            parts.setdefault(label, []).append(rows)
    names = Names.of([*parts])
    labels = [*parts] if declared else [names[code] for code in in_name_order(names)]
    return labels, [np.sort(np.concatenate(parts[label])) for label in labels]


def _yes_or_no(label: str) -> Scale:
    return Scale(Names.of([label, f"not {label}"]), declared=True)


def _in_full(ratings: Ratings, label: str, rows: Ints) -> Ratings:
    value = np.ones_like(ratings.value)
    value[rows] = 0
    return replace(ratings, value=value, scale=_yes_or_no(label))


def _in_part(ratings: Ratings, label: str, rows: Ints, kept: Mask) -> Ratings:
    return _in_full(ratings, label, rows).select(kept)


def _designs(ratings: Ratings, keep_raters: bool) -> tuple[Ints, Ints]:
    """For each item its kind, by who or how many rated it, and an item of each kind."""
    marks: Ints = ratings.sizes
    if keep_raters and ratings.rater is not None:
        tokens = np.random.default_rng(0).integers(2**63, size=ratings.n_raters)
        marks = np.add.reduceat(tokens[ratings.rater], ratings.starts)
    _, example, kind = np.unique(marks, return_index=True, return_inverse=True)
    return kind, example


def _merged(
    ratings: Ratings, kind: Ints, example: Ints, totals: Floats, label: str, rows: Ints
) -> Ratings:
    """The items with the label, and one item for all those of each kind that lack it."""
    having = ratings.item[rows]
    having = having[run_starts(having)]
    lacking = totals - np.bincount(kind[having], ratings.frequency[having], len(totals))
    items = np.concatenate([having, example[lacking > 1e-6]])
    sizes = ratings.sizes[items]
    source = spans(ratings.starts[items], sizes)
    value = np.ones(len(source), dtype=np.int32)
    value[source[: sizes[: len(having)].sum()].searchsorted(rows)] = 0
    return Ratings.build(
        np.arange(len(items), dtype=np.int32).repeat(sizes),
        None if ratings.rater is None else ratings.rater[source],
        value,
        _yes_or_no(label),
        item_names=ratings.item_names.take(items),
        rater_names=ratings.rater_names,
        frequency=np.concatenate([ratings.frequency[having], lacking[lacking > 1e-6]]),
    )
