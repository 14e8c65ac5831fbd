"""A check's usable ratings as one `Ratings` for each of its groups, with duplicates settled."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from reliability_checks.arrays import from_strings
from reliability_checks.cleaning.covariates import covariate, visit_column
from reliability_checks.cleaning.names import labelled, merged
from reliability_checks.cleaning.rows import RatingRows
from reliability_checks.cleaning.select import Selection
from reliability_checks.cleaning.spec import CleaningSpec
from reliability_checks.config.models import Dataset
from reliability_checks.errors import DataError, quoted
from reliability_checks.kinds.numbers import numbers_in
from reliability_checks.kinds.repeats import Repeats
from reliability_checks.ratings import (
    NO_GOLD,
    Covariate,
    Floats,
    Ints,
    Mask,
    Names,
    Ratings,
    Scale,
    is_ascending,
    run_starts,
    stable_order,
)
from reliability_checks.sources.column import combine
from reliability_checks.sources.column_plan import ColumnPlan
from reliability_checks.sources.table import pattern_name
from reliability_checks.text import fold

MAX_SLICES = 200_000
_NO_ORDER = (
    "A lazy frame's rows have no order, so none is `first` or `last`. "
    "Keep one rating in your query, or set `duplicates: mean` for scores"
)


@dataclass(frozen=True, eq=False)
class Group:
    key: Mapping[str, str]
    ratings: Ratings
    unrated_items: int
    """Items that are listed, but that nobody rated."""


@dataclass(frozen=True, eq=False)
class _Entries:
    """Entries of the long table, ordered by `unit`: an item within a group."""

    entry: Ints | None
    """None while they are all there, in the table's order."""
    unit: Ints
    value: Ints

    def take(self, rows: Ints | Mask) -> _Entries:
        if self.entry is not None:
            entry = self.entry[rows]
        else:
            entry = np.flatnonzero(rows) if rows.dtype == np.bool_ else np.asarray(rows, np.int64)
        return _Entries(entry, self.unit[entry if self.entry is None else rows], self.value[rows])

    def of(self, column: Ints) -> Ints:
        return column if self.entry is None else column[self.entry]

    def place(self, row: int) -> int:
        return row if self.entry is None else int(self.entry[row])

    @staticmethod
    def usable(unit: Ints, value: Ints) -> _Entries:
        entries = _Entries(None, unit, value)
        if value.min(initial=0) < 0:
            entries = entries.take(value >= 0)
        return entries if is_ascending(entries.unit) else entries.take(stable_order(entries.unit))


@dataclass(frozen=True, eq=False)
class _Units:
    """Each item once for every group that it is in, ordered by group."""

    of_entry: Ints
    names: Names
    frequency: Floats | None
    keys: Sequence[Mapping[str, str]]
    bounds: Ints
    """Each group's first unit, and then the number of units."""


def split(
    selection: Selection, roles: ColumnPlan, spec: CleaningSpec
) -> tuple[list[Group], str | None, int]:
    """The groups, the column taken for the visit, and how many ratings were duplicates."""
    long, scale = selection.long, selection.scale
    units = _units(long, spec.by, roles.dataset.case_sensitive)
    entries = _Entries.usable(units.of_entry, selection.value)
    if not len(entries.unit):
        raise DataError(
            f"{long.table.name} holds no ratings. Check the file, `rating` and `where`."
        )
    before = _weight(entries, units)
    covariates: dict[str, Covariate] = {}
    visit = rater = None
    if spec.repeated_measures:
        entries, covariates, visit = _measurements(long, entries, roles, spec)
    elif long.rater:
        entries, scale = _settled(long, units, entries, scale, roles.dataset)
        rater = None if long.anonymous else entries.of(long.rater.codes)
    duplicates = before - _weight(entries, units)
    names = long.rater.names if long.rater and rater is not None else Names.of(())
    unit, value = entries.unit, entries.value
    gold = None if selection.gold is None else _known_answers(selection, units, scale)

    unrated = np.zeros(len(units.keys))
    if "other_raters" not in selection.dropped and selection.value.min() < 0:
        unrated = _unrated(long, units, unit)
    groups = []
    edges = unit.searchsorted(units.bounds.astype(unit.dtype)).tolist()
    for at, key in enumerate(units.keys):
        rows = slice(edges[at], edges[at + 1])
        ratings = Ratings.build(
            unit[rows],
            None if rater is None else rater[rows],
            value[rows],
            scale,
            item_names=units.names,
            rater_names=names,
            frequency=units.frequency,
            covariates={k: replace(c, value=c.value[rows]) for k, c in covariates.items()},
            gold=gold,
        )
        # A note under the table has no group and no rating.
        if ratings.n_items or any(key.values()):
            groups.append(Group(key, ratings, round(unrated[at])))
    return groups, visit, duplicates


def _units(long: RatingRows, by: Sequence[str], case_sensitive: bool) -> _Units:
    unit, names = long.item.codes, long.item.names
    keys: list[Mapping[str, str]] = [{}]
    bounds: Ints = np.array([0, len(names)])
    if by and long.size:
        labels = long.table.value_labels
        columns = [
            merged(labelled(long.column(n), labels.get(fold(n), {})), case_sensitive=case_sensitive)
            for n in by
        ]
        group, rows = combine([c.codes for c in columns], [len(c.values) for c in columns])
        if len(rows) > MAX_SLICES:
            raise DataError(
                f"`by` makes {len(rows):,} groups, past the limit of {MAX_SLICES:,}. "
                "Group by a column with fewer values."
            )
        keys = [{n: c.text(row) for n, c in zip(by, columns, strict=True)} for row in rows]
        unit, example = combine([group, unit], [len(rows), len(names)])
        names = names.take(long.item.codes[example])
        bounds = np.append(run_starts(group[example]), len(example))
    frequency = None
    if long.frequency is not None:
        frequency = np.ones(len(names))
        frequency[unit] = long.frequency
        names = names if long.table.frequency is None else _as_examples(names, frequency)
    return _Units(unit, names, frequency, keys, bounds)


def _as_examples(names: Names, frequency: Floats) -> Names:
    return Names(len(names), lambda code: pattern_name(names[code], frequency[code]))


def _weight(entries: _Entries, units: _Units) -> int:
    frequency = units.frequency
    return len(entries.unit) if frequency is None else round(frequency[entries.unit].sum())


def _unrated(long: RatingRows, units: _Units, rated: Ints) -> Floats:
    weight = np.ones(len(units.names)) if units.frequency is None else units.frequency.copy()
    weight[rated] = 0
    if (blank := long.item.rows_with(long.item.is_blank)) is not None:
        weight[units.of_entry[blank]] = 0
    return np.add.reduceat(weight, units.bounds[:-1])


def _settled(
    long: RatingRows, units: _Units, entries: _Entries, scale: Scale, dataset: Dataset
) -> tuple[_Entries, Scale]:
    """One rating for each item and rater."""
    rater, policy = long.rater or long.item, dataset.duplicates
    repeats = Repeats.find(entries.unit, entries.of(rater.codes), entries.value)
    if repeats is None:
        return entries, scale
    conflicts = _weight(entries.take(repeats.first[repeats.conflicts]), units)
    has_order = long.table.ordered
    if conflicts and policy not in (("first", "last", "mean") if has_order else ("mean",)):
        first, second = map(entries.place, repeats.first_conflict())
        who = "Two rows give" if long.anonymous else f"Rater {quoted(rater.text(first))} gave"
        more = f" {conflicts - 1:,} more like it." if conflicts > 1 else ""
        remedy = "Set `duplicates` to first, last or mean" if has_order else _NO_ORDER
        if dataset.multi_label and has_order:
            remedy = (
                "Put all of a rater's labels for an item in one cell, as `a|b`. "
                "If a later row replaces an earlier one, set `duplicates: last`"
            )
        other_row = f" ({long.locate(first)})" if has_order else ""
        raise DataError(
            f"{long.locate(second)}: {who} item {quoted(long.item.text(first))} both "
            f"{quoted(long.rating.text(second))} and {quoted(long.rating.text(first))}"
            f"{other_row}.{more} {remedy}; or if these "
            "are different questions or rounds, add that column to `by` or `item`."
        )
    kept = entries.take(repeats.last if policy == "last" else repeats.first)
    if not conflicts or policy != "mean":
        return kept, scale
    if scale.scores is None or (
        scale.declared and np.isnan(numbers_in(from_strings([*scale.labels]))).any()
    ):
        raise DataError("`duplicates: mean` needs numbers. For labels, use first or last.")
    scores, value = np.unique(repeats.means(scale.scores), return_inverse=True)
    return replace(kept, value=value), Scale.of_numbers(scores)


def _measurements(
    long: RatingRows, entries: _Entries, roles: ColumnPlan, spec: CleaningSpec
) -> tuple[_Entries, dict[str, Covariate], str | None]:
    """Repeated measurements, which have covariates in place of raters."""
    used = long if entries.entry is None else long.take(entries.entry)
    visit, named = visit_column(used, spec, roles), [*(spec.fixed_effects or ()), spec.visit]
    covariates = {
        name: covariate(used, name, roles.dataset, guessed=name not in named)
        for name in dict.fromkeys([*named, visit])
        if name
    }
    repeats = Repeats.find(entries.unit, covariates[visit].value, entries.value) if visit else None
    # Where a visit has one value, a repeat is a row given twice. Elsewhere it is a replicate.
    if repeats is None or repeats.conflicts.any():
        return entries, covariates, visit
    kept = {name: replace(c, value=c.value[repeats.first]) for name, c in covariates.items()}
    return entries.take(repeats.first), kept, visit


def _known_answers(selection: Selection, units: _Units, scale: Scale) -> Ints:
    long = selection.long
    gold = _Entries.usable(units.of_entry, np.asarray(selection.gold))
    if repeats := Repeats.find(gold.unit, np.zeros_like(gold.unit), gold.value):
        if repeats.conflicts.any():
            first, second = map(gold.place, repeats.first_conflict())
            other_row = long.locate(first) if long.table.ordered else "another row"
            raise DataError(
                f"{long.locate(second)}: item {quoted(long.item.text(first))} has another known "
                f"answer here than in {other_row}. Correct one."
            )
        gold = gold.take(repeats.first)
    if scale is not selection.scale:
        raise DataError("`duplicates: mean` cannot be compared with gold. Use first or last.")
    answers = np.full(len(units.names), NO_GOLD, dtype=np.int32)
    answers[gold.unit] = gold.value
    return answers
