"""`per: category` and `label`: a label against all the others, as yes or no."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from reliability_checks.codes import Floats, Ints, each_once, each_once_but, run_starts
from reliability_checks.errors import DataError
from reliability_checks.frozen import replace
from reliability_checks.gate.slices import Slice, refuse_too_many
from reliability_checks.grouped import spans, tally
from reliability_checks.kinds.kind import RatingKind
from reliability_checks.ratings import Ratings, Scale, Units
from reliability_checks.stats.estimate import Counts

MAX_WORK = 500_000_000
"""Labels times ratings, after items that lack a label have been merged."""
_MERGE_FROM = 20_000_000
_FEW_ITEMS, _FEW_VOTES = 200, 12
"""Slices with more items, or with so many ratings of one, seldom have the same tallies."""


def each_category(
    base: Slice, kind: RatingKind, *, keep_raters: bool, keep_items: bool
) -> Iterator[Slice]:
    """With `keep_items`, items that lack a label are never merged, as clusters and pairing need."""
    ratings = base.ratings()
    labels = kind.rows_by_label(ratings)
    refuse_too_many(len(labels))
    if not labels:
        yield base
        return
    if ratings.scale.unanswered is not None:
        # A rating that was not given is a guess at every label alike.
        yield from (replace(base, key={**base.key, "category": label}) for label in labels)
        return
    keep_items = keep_items or not kind.has_vocabulary
    if is_small := len(labels) * len(ratings.item) <= (MAX_WORK if keep_items else _MERGE_FROM):
        build = partial(kind.one_label, ratings)
    elif keep_items:
        raise DataError(
            f"{len(labels):,} labels, each over {len(ratings.item):,} ratings, is past the limit "
            "of `per: category` with regions, clusters or `versus`. Check a sample, or one `label`."
        )
    else:
        panel_of, example = _panels(ratings, keep_raters)
        if len(labels) * int(ratings.lengths[example].sum()) > MAX_WORK:
            raise DataError(
                f"{len(labels):,} labels, each over {len(example):,} different panels of raters, "
                "is past the limit of `per: category`. Use fleiss_kappa or krippendorff_alpha."
            )
        totals = tally(panel_of, ratings.frequency, len(example))
        panel = ratings if keep_raters else replace(ratings, rater=None)
        build = partial(_merged, panel, panel_of, example, totals)
    counts = base.counts or Counts.of(ratings.shared())
    compared = ratings.frequency * (ratings.sizes > 1)
    is_tallied = not (keep_raters or keep_items or base.comparison or base.replicates)
    is_tallied = is_tallied and counts.raters != 2 and _has_few_tallies(ratings)
    for label, rows in labels.items():
        rows = _with_blanks_wrong(base, rows)
        items = ratings.item[rows]
        yield replace(
            base,
            key={**base.key, "category": label},
            ratings=partial(build, label, rows),
            size=round(compared[items[run_starts(items)]].sum()),
            counts=None if keep_raters and not base.counts else counts,
            comparison=base.comparison if is_small else None,
            compared=None,
            likeness=(label, _tallies(ratings, items)) if is_tallied else None,
        )


def _has_few_tallies(ratings: Ratings) -> bool:
    is_small = ratings.times is None and ratings.n_items <= _FEW_ITEMS
    return is_small and bool(ratings.sizes.max() < _FEW_VOTES)


def _tallies(ratings: Ratings, voted: Ints) -> bytes:
    """How many items have each number of ratings and of votes. Small slices often share these."""
    votes = np.bincount(voted, minlength=ratings.n_items)
    return np.bincount(ratings.sizes * _FEW_VOTES + votes, ratings.frequency).tobytes()


def one_category(
    base: Slice, kind: RatingKind, is_wanted: Callable[[str], bool], name: str
) -> Slice:
    """The same slice, as one label against the rest. It need not have the label, called `name`."""

    def build() -> Ratings:
        ratings = base.ratings()
        if ratings.scale.unanswered is not None:
            return ratings
        found = (rows for label, rows in kind.rows_by_label(ratings).items() if is_wanted(label))
        rows = _with_blanks_wrong(base, next(found, ratings.item[:0]))
        return kind.one_label(ratings, name, rows)

    return replace(base, ratings=build, compared=None, likeness=None)


def _with_blanks_wrong(base: Slice, rows: Ints) -> Ints:
    """Against a reference, a rating that was not given has just the labels that it should not."""
    if base.comparison is None or not len(own := 2 * base.comparison.unanswered):
        return rows
    return each_once(each_once_but(rows, own), own[~np.isin(own + 1, rows)])


def _panels(ratings: Ratings, keep_raters: bool) -> tuple[Ints, Ints]:
    """Number the panels, by who or how many rated. Gives each item's, and an item of each."""
    marks: Ints = ratings.sizes
    if keep_raters and ratings.rater is not None:
        tokens = np.random.default_rng(0).integers(2**63, size=ratings.n_raters)
        marks = np.add.reduceat(tokens[ratings.rater], ratings.starts)
    _, example, panel_of = np.unique(marks, return_index=True, return_inverse=True)
    return panel_of, example


def _merged(
    ratings: Ratings, panel_of: Ints, example: Ints, totals: Floats, label: str, rows: Ints
) -> Ratings:
    """The items with the label, and one item for all those of each panel that lack it."""
    having = ratings.item[rows]
    having = having[run_starts(having)]
    if units := ratings.units:
        # A rated item's entries stay together, so that those merged are whole items too.
        first = units.code[having]
        first = first[run_starts(first)]
        starts = units.code.searchsorted(first)
        having = spans(starts, units.code.searchsorted(first, side="right") - starts)
    lacking = totals - np.bincount(panel_of[having], ratings.frequency[having], len(totals))
    items = np.concatenate([having, example[lacking > 1e-6]])
    lacking = lacking[lacking > 1e-6]
    if units:
        own = units.take(having).compacted()
        units = Units.joined([own, Units(np.arange(len(lacking)), lacking)])
    sizes = ratings.lengths[items]
    source = spans(ratings.starts[items], sizes)
    value = np.ones(len(source), dtype=np.int32)
    value[source[: sizes[: len(having)].sum()].searchsorted(rows)] = 0
    return Ratings.build(
        np.arange(len(items), dtype=np.int32).repeat(sizes),
        None if ratings.rater is None else ratings.rater[source],
        value,
        Scale.yes_or_no(label),
        item_names=ratings.item_names.take(items),
        rater_names=ratings.rater_names,
        frequency=np.concatenate([ratings.frequency[having], lacking]),
        units=units,
        times=None if ratings.times is None else ratings.times[source],
    )
