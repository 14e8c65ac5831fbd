"""A check's parsed rows as one `Ratings` for each group of its `by`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from reliability_checks.cleaning.covariates import with_covariates
from reliability_checks.cleaning.duplicates import UsableRows, known_answers, one_per_rater
from reliability_checks.cleaning.ledger import Ledger
from reliability_checks.cleaning.names import labelled_column, merge_spellings
from reliability_checks.cleaning.rows import RatingRows
from reliability_checks.cleaning.spec import CleaningSpec
from reliability_checks.errors import DataError
from reliability_checks.kinds.cells import ParsedRows
from reliability_checks.ratings import Covariate, Floats, Ints, Names, Ratings, run_starts
from reliability_checks.sources.column import combine
from reliability_checks.sources.column_plan import ColumnPlan
from reliability_checks.sources.table import pattern_name

MAX_SLICES = 200_000


@dataclass(frozen=True, eq=False)
class Group:
    key: Mapping[str, str]
    ratings: Ratings
    unrated_items: int
    """Items that are listed, but that nobody rated."""


@dataclass(frozen=True, eq=False)
class _GroupedItems:
    """The items, numbered group by group. One that is in several groups has a code in each."""

    codes: Ints
    """For each row."""
    names: Names
    frequency: Floats | None
    keys: Sequence[Mapping[str, str]]
    """For each group, its values of the `by` columns."""
    edges: Ints
    """Each group's first code, and then the number of codes."""


def grouped(
    rows: RatingRows, parsed: ParsedRows, plan: ColumnPlan, spec: CleaningSpec
) -> tuple[list[Group], Ledger, str | None]:
    """The groups, the ledger with their duplicates entered, and the column taken for the visit."""
    dataset, scale = plan.dataset, parsed.scale
    items = _grouped_items(rows, spec.by, dataset.case_sensitive)
    usable = UsableRows.of(items.codes, parsed.value)
    if not len(usable.item):
        raise DataError(
            f"{rows.table.name} holds no ratings. Check the file, `rating` and `where`."
        )
    covariates: dict[str, Covariate] = {}
    visit = rater = gold = None
    rater_names = Names.of(())
    if spec.repeated_measures:
        usable, covariates, visit = with_covariates(rows, usable, plan, spec)
    elif rows.rater:
        usable, scale = one_per_rater(rows, usable, scale, spec.kind, dataset)
        if not rows.anonymous:
            rater, rater_names = usable.beside(rows.rater.codes), rows.rater.names
    if parsed.gold is not None:
        gold = known_answers(rows, items.codes, parsed.gold, len(items.names))
        if dataset.duplicates == "mean" and scale is not parsed.scale:
            raise DataError("`duplicates: mean` cannot be compared with gold. Use first or last.")

    unrated = np.zeros(len(items.keys))
    if "other_raters" not in rows.ledger.ratings_dropped and parsed.value.min() < 0:
        unrated = _unrated_per_group(rows, items, usable.item)
    groups = []
    edges = usable.item.searchsorted(items.edges.astype(usable.item.dtype)).tolist()
    for at, key in enumerate(items.keys):
        own = slice(edges[at], edges[at + 1])
        ratings = Ratings.build(
            usable.item[own],
            None if rater is None else rater[own],
            usable.value[own],
            scale,
            item_names=items.names,
            rater_names=rater_names,
            frequency=items.frequency,
            covariates={k: replace(c, value=c.value[own]) for k, c in covariates.items()},
            gold=gold,
        )
        # A note under the table makes a group with a blank key and no rating.
        if ratings.n_items or any(key.values()):
            groups.append(Group(key, ratings, round(unrated[at])))
    return groups, rows.ledger.narrowed(usable.count(rows), "duplicate"), visit


def _grouped_items(rows: RatingRows, by: Sequence[str], case_sensitive: bool) -> _GroupedItems:
    codes, names = rows.item.codes, rows.item.names
    keys: list[Mapping[str, str]] = [{}]
    edges: Ints = np.array([0, len(names)])
    if by and rows.size:
        columns = [
            merge_spellings(labelled_column(rows, name), case_sensitive=case_sensitive)
            for name in by
        ]
        group, examples = combine([c.codes for c in columns], [len(c.values) for c in columns])
        if len(examples) > MAX_SLICES:
            raise DataError(
                f"`by` makes {len(examples):,} groups, past the limit of {MAX_SLICES:,}. "
                "Group by a column with fewer values."
            )
        keys = [{n: c.text(row) for n, c in zip(by, columns, strict=True)} for row in examples]
        codes, examples = combine([group, codes], [len(keys), len(names)])
        names = names.take(rows.item.codes[examples])
        edges = np.append(run_starts(group[examples]), len(examples))
    frequency = None
    if rows.frequency is not None:
        frequency = np.ones(len(names))
        frequency[codes] = rows.frequency
        names = names if rows.table.frequency is None else _as_examples(names, frequency)
    return _GroupedItems(codes, names, frequency, keys, edges)


def _as_examples(names: Names, frequency: Floats) -> Names:
    return Names(len(names), lambda code: pattern_name(names[code], frequency[code]))


def _unrated_per_group(rows: RatingRows, items: _GroupedItems, rated: Ints) -> Floats:
    weight = np.ones(len(items.names)) if items.frequency is None else items.frequency.copy()
    weight[rated] = 0
    if (blank := rows.item.rows_with(rows.item.is_blank)) is not None:
        weight[items.codes[blank]] = 0
    return np.add.reduceat(weight, items.edges[:-1])
