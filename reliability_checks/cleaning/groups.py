"""A check's parsed rows as one `Ratings` for each group of its `by`."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial

import numpy as np

from reliability_checks.cleaning.clusters import clusters_of
from reliability_checks.cleaning.copies import raters_with_same_files
from reliability_checks.cleaning.covariates import with_covariates
from reliability_checks.cleaning.duplicates import (
    UsableRows,
    first_of_each,
    known_answers,
    one_per_rater,
)
from reliability_checks.cleaning.id_matching import are_any_alike
from reliability_checks.cleaning.ledger import Ledger
from reliability_checks.cleaning.names import labelled_column, merge_spellings
from reliability_checks.cleaning.rows import RatingRows
from reliability_checks.cleaning.spec import CleaningSpec
from reliability_checks.cleaning.unanswered import Answers, Unanswered, declined_rows, unanswered_in
from reliability_checks.cleaning.undelivered import Shortfall, shortfalls
from reliability_checks.codes import Floats, Ints, Mask, is_ascending, run_starts, stable_order
from reliability_checks.errors import DataError
from reliability_checks.findings import Finding
from reliability_checks.frozen import Frozen, field, replace
from reliability_checks.kinds.cells import INVALID, ParsedRows
from reliability_checks.kinds.replicates import Replicates
from reliability_checks.ratings import Covariate, Names, Ratings, Scale
from reliability_checks.sources.column import combine
from reliability_checks.sources.column_plan import ColumnPlan
from reliability_checks.sources.table import pattern_name

MAX_SLICES = 200_000
_FEW_GROUPS = 12
"""Up to this many, a pass over the rows for each group is faster than sorting them."""
_SMALL_GROUP = 1000
"""Up to this many items in each, one search of all the groups' ids is faster than one in each."""


class Group(Frozen, eq=False):
    key: Mapping[str, str]
    ratings: Ratings
    unrated_items: int = 0
    """Items that are listed, but that nobody rated."""
    unanswered: Unanswered | None = None
    first_tries: Callable[[], tuple[Ratings, Mask]] | None = None
    """Where later ratings took the place of first ones: those, and which items were redone."""
    replicates: Replicates | None = None
    """Set where each of the ratings' raters is one series of a rater's replicates."""
    undelivered: int = 0
    """The manifest's items that belong here, could have been compared, and have no rating."""
    near_miss: tuple[Finding, Callable[[], Ratings]] | None = None
    """Ids that a joined file spells otherwise, and the ratings if these had matched."""
    same_files: Sequence[tuple[str, str]] = ()
    """Pairs of raters all of whose files are identical."""
    ids_may_be_alike: Callable[[], bool] = lambda: True
    """False if it is known that no two items' ids differ only in their spelling."""
    is_ordered: Mask | None = None
    """For each item, whether the manifest lists it. None unless some rated item is not listed."""

    def on_first_replicates(self) -> Group:
        if self.replicates is None:
            return self
        return replace(self, ratings=self.replicates.first(self.ratings), replicates=None)


class _GroupedItems(Frozen, eq=False):
    """The items, numbered group by group. One that is in several groups has a code in each."""

    codes: Ints
    """For each row."""
    names: Names
    frequency: Floats | None
    keys: Sequence[Mapping[str, str]]
    """For each group, its values of the `by` columns."""
    edges: Ints
    """Each group's first code, and then the number of codes."""
    order: Ints | None
    """The rows sorted by code, where that takes no sort."""


def grouped(
    rows: RatingRows, parsed: ParsedRows, plan: ColumnPlan, spec: CleaningSpec
) -> tuple[list[Group], Ledger, str | None]:
    """The groups, the ledger with their duplicates entered, and the column taken for the visit."""
    dataset, scale = plan.dataset, parsed.scale
    items = _grouped_items(rows, spec.by, dataset.case_sensitive)
    usable = UsableRows.of(items.codes, parsed.value, items.order)
    if not len(usable.item):
        dropped = [f"{n:,} ({why})" for why, n in rows.ledger.ratings_dropped.items()]
        why = f" Dropped: {', '.join(dropped)}." if dropped else ""
        raise DataError(
            f"{rows.table.name} holds no ratings.{why} Check the file, `rating` and `where`."
        )
    if (clusters := clusters_of(rows, items.codes, len(items.names), usable, spec)) is not None:
        items = replace(items, names=replace(items.names, clusters=clusters))
    owed, absent = shortfalls(
        rows.undelivered, spec.by, items.keys, case_sensitive=dataset.case_sensitive
    )
    edges = np.append(items.edges, items.edges[-1:].repeat(len(absent)))
    items = replace(items, keys=[*items.keys, *absent], edges=edges)
    table = _AllGroups(rows, items, usable, scale)
    visit = first_tries = None
    if spec.repeated_measures:
        usable, covariates, visit = with_covariates(rows, usable, plan, spec)
        table = replace(table, usable=usable, covariates=covariates)
    elif rows.rater:
        settled, scale = one_per_rater(rows, usable, scale, spec.kind, dataset)
        table = replace(table, usable=settled, scale=scale, are_named=not rows.anonymous)
    if parsed.gold is not None:
        table = replace(table, gold=known_answers(rows, items.codes, parsed.gold, len(items.names)))
        if dataset.duplicates == "mean" and scale is not parsed.scale:
            raise DataError("`duplicates: mean` cannot be compared with gold. Use first or last.")
    has_repeats = len(table.usable.item) < len(usable.item) and rows.table.ordered
    if has_repeats and dataset.duplicates in ("last", "mean"):
        first, is_redone = first_of_each(rows, usable, len(items.names))
        first_tries = replace(table, usable=first, scale=parsed.scale), is_redone

    per_item = None if spec.raters else dataset.ratings_per_item
    declined = listed = None
    is_ordered = _ordered(rows, items)
    has_extras = is_ordered is not None and not is_ordered.all()
    if parsed.value.min() < 0 or per_item or any(owed):
        table = replace(table, is_ordered=is_ordered)
        listed, declined = _listed(rows, items), _declined(rows, items, parsed, plan, spec)
    groups, same_files = [], raters_with_same_files(rows)
    are_small = len(items.keys) > max(_FEW_GROUPS, len(items.names) / _SMALL_GROUP)
    may_be_alike = cache(partial(are_any_alike, items.names)) if are_small else lambda: True
    for at, key in enumerate(items.keys):
        group = Group(key, table.ratings(at), same_files=same_files, ids_may_be_alike=may_be_alike)
        if listed is not None and declined is not None:
            weight = listed[items.edges[at] : items.edges[at + 1]]
            if "other_raters" not in rows.ledger.ratings_dropped:
                unrated = round(weight.sum() - group.ratings.frequency.sum())
                group = replace(group, unrated_items=unrated)
            gaps = table.unanswered(at, weight, declined, per_item, owed[at])
            group = replace(group, unanswered=gaps)
            if (short := owed[at]) is None or short.is_placed:
                unrated = group.unrated_items + (short.count if short else 0)
                undelivered = gaps.unrated_items if gaps else 0
                group = replace(group, unrated_items=unrated, undelivered=undelivered)
        if is_ordered is not None and has_extras:
            group = replace(group, is_ordered=is_ordered[table.rated_items(at)])
        if first_tries:
            group = replace(group, first_tries=partial(_first_tries, *first_tries, at))
        # A note under the table makes a group with a blank key and no rating.
        if group.ratings.n_items or any(key.values()) or group.undelivered:
            groups.append(group)
    return groups, rows.ledger.narrowed(table.usable.count(rows), "duplicate"), visit


class _AllGroups(Frozen, eq=False):
    """The ratings of every group, from which each group's are cut."""

    rows: RatingRows
    items: _GroupedItems
    usable: UsableRows
    scale: Scale
    are_named: bool = False
    covariates: Mapping[str, Covariate] = field(default_factory=dict)
    gold: Ints | None = None
    is_ordered: Mask | None = None

    @property
    def rater_names(self) -> Names:
        return self.rows.rater.names if self.rows.rater and self.are_named else Names.of(())

    @property
    def are_numbered(self) -> bool:
        """An engine that leaves out the raters' names still shows which rows share a rater."""
        return self.are_named or self.rows.table.raters_numbered

    def ratings(self, group: int) -> Ratings:
        own = self.rows_of(self.usable, group)
        return Ratings.build(
            self.usable.item[own],
            self._raters(self.usable, own) if self.are_named else None,
            self.usable.value[own],
            self.scale,
            item_names=self.items.names,
            rater_names=self.rater_names,
            frequency=self.items.frequency,
            covariates={k: replace(c, value=c.value[own]) for k, c in self.covariates.items()},
            gold=self.gold,
            times=self._times(self.usable, own),
        )

    def unanswered(
        self,
        group: int,
        listed: Floats,
        declined: UsableRows,
        per_item: int | None,
        shortfall: Shortfall | None,
    ) -> Unanswered | None:
        own, gaps = self.rows_of(self.usable, group), self.rows_of(declined, group)
        if gaps.start == gaps.stop and not per_item and self.is_ordered is None:
            return None
        start = self.items.edges[group]
        codes = np.arange(start, start + len(listed))
        answers = Answers(
            self.usable.item[own] - start,
            self._raters(self.usable, own) if self.are_numbered else None,
            self.usable.value[own],
            self.scale,
            self.items.names.take(codes),
            self.rater_names,
            listed,
            None if self.gold is None else self.gold[codes],
            None if self.is_ordered is None else self.is_ordered[codes],
            self._times(self.usable, own),
        )
        answers = shortfall.added_to(answers) if shortfall else answers
        item, is_invalid = declined.item[gaps] - start, declined.value[gaps] == INVALID
        rater = self._raters(declined, gaps) if self.are_numbered else None
        return unanswered_in(
            answers, item, rater, is_invalid, per_item, self._times(declined, gaps)
        )

    def rated_items(self, group: int) -> Ints:
        items = self.usable.item[self.rows_of(self.usable, group)]
        return items[run_starts(items)]

    def rows_of(self, rows: UsableRows, group: int) -> slice:
        edges = self.items.edges[group : group + 2].astype(rows.item.dtype)
        return slice(*rows.item.searchsorted(edges).tolist())

    def _times(self, rows: UsableRows, own: slice) -> Ints | None:
        times = self.rows.times
        return None if times is None else times[own if rows.row is None else rows.row[own]]

    def _raters(self, rows: UsableRows, own: slice) -> Ints:
        if rows.rater is not None:
            return rows.rater[own]
        return self.rows.rater_codes[own if rows.row is None else rows.row[own]]


def _first_tries(first: _AllGroups, is_redone: Mask, group: int) -> tuple[Ratings, Mask]:
    return first.ratings(group), is_redone[first.rated_items(group)]


def _declined(
    rows: RatingRows, items: _GroupedItems, parsed: ParsedRows, plan: ColumnPlan, spec: CleaningSpec
) -> UsableRows:
    value = parsed.value
    if spec.repeated_measures:
        declined = value == INVALID  # A blank is a missed visit, which the model allows for.
    else:
        is_grid = rows.headings.is_grid if rows.headings else plan.dataset.layout != "long"
        declined = declined_rows(rows, value, blanks_are_gaps=is_grid)
    chosen = np.flatnonzero(declined)
    chosen = chosen[stable_order(items.codes[chosen])]
    return UsableRows(chosen, items.codes[chosen], value[chosen])


def _grouped_items(rows: RatingRows, by: Sequence[str], case_sensitive: bool) -> _GroupedItems:
    codes, names = rows.item.codes, rows.item.names
    keys: list[Mapping[str, str]] = [{}]
    edges: Ints = np.array([0, len(names)])
    order = None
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
        if len(keys) <= _FEW_GROUPS and not is_ascending(group) and is_ascending(codes):
            order = np.concatenate([np.flatnonzero(group == each) for each in range(len(keys))])
        codes, examples = combine([group, codes], [len(keys), len(names)])
        names = names.take(rows.item.codes[examples])
        edges = np.append(run_starts(group[examples]), len(examples))
    frequency = None
    if rows.frequency is not None:
        frequency = np.ones(len(names))
        frequency[codes] = rows.frequency
        names = names if rows.table.frequency is None else _as_examples(names, frequency)
    return _GroupedItems(codes, names, frequency, keys, edges, order)


def _as_examples(names: Names, frequency: Floats) -> Names:
    return replace(names, lookup=lambda code: pattern_name(names[code], frequency[code]))


def _ordered(rows: RatingRows, items: _GroupedItems) -> Mask | None:
    """For each code, whether the manifest lists its item."""
    if rows.joined is None or rows.joined.is_ordered is None:
        return None
    is_ordered = np.zeros(len(items.names), dtype=np.bool_)
    is_ordered[items.codes] = rows.joined.is_ordered[rows.joined.codes]
    return is_ordered


def _listed(rows: RatingRows, items: _GroupedItems) -> Floats:
    """How many items each code stands for, rated or not. A blank id stands for none."""
    weight = np.ones(len(items.names)) if items.frequency is None else items.frequency.copy()
    if (blank := rows.item.rows_with(rows.item.is_blank)) is not None:
        weight[items.codes[blank]] = 0
    return weight
