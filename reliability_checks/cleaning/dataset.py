"""A dataset that has been read, and the steps that give each check its cleaned ratings."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from functools import cache, partial
from typing import TYPE_CHECKING, Any, TypeVar

from reliability_checks.cleaning.columns import is_saved_index
from reliability_checks.cleaning.copies import find_copy, refuse_copy
from reliability_checks.cleaning.fields import with_fields
from reliability_checks.cleaning.filler import without_filler
from reliability_checks.cleaning.filters import filtered
from reliability_checks.cleaning.groups import Group, grouped
from reliability_checks.cleaning.layouts import LayoutSpec, rating_rows
from reliability_checks.cleaning.ledger import Ledger
from reliability_checks.cleaning.parts import refuse_split_ratings
from reliability_checks.cleaning.replicates import as_series
from reliability_checks.cleaning.rows import RatingRows
from reliability_checks.cleaning.spec import CleaningSpec
from reliability_checks.cleaning.values import parse_values
from reliability_checks.config.load import Config
from reliability_checks.errors import DataError, listed, quoted
from reliability_checks.findings import Finding
from reliability_checks.frozen import Frozen, replace
from reliability_checks.ratings import Ratings
from reliability_checks.sources.column_plan import ColumnPlan
from reliability_checks.sources.joined_files import JoinedFile, read_joined
from reliability_checks.sources.reading import OnProgress, read_dataset
from reliability_checks.sources.source import Input
from reliability_checks.sources.table import Table
from reliability_checks.text import fold

if TYPE_CHECKING:
    from reliability_checks.cleaning.joins import Join

_MOST_CACHED = 4
_Value = TypeVar("_Value")


class CleanedRatings(Frozen, eq=False):
    groups: Sequence[Group]
    ledger: Ledger
    findings: tuple[Finding, ...]
    anonymous: bool
    visit: str | None
    """For repeated measures, the column that was taken to name the occasion."""
    rater_column: str


def load_dataset(
    config: Config, name: str, supplied: Any, on_progress: OnProgress
) -> LoadedDataset:
    """`supplied` is a frame or paths to read in place of the config's own, or None."""
    plan = ColumnPlan(config.datasets[name], [c for c in config.checks if c.dataset == name])
    table, inputs = read_dataset(name, plan, config.base, supplied, on_progress)
    return LoadedDataset(plan, table, inputs, read_joined(plan, config.base))


class LoadedDataset:
    """Read once for all of its checks. Those that ask the same of it share the work."""

    def __init__(
        self,
        plan: ColumnPlan,
        table: Table,
        inputs: tuple[Input, ...],
        joined: Sequence[JoinedFile] = (),
    ) -> None:
        self._plan, self._joined = plan, joined
        self._join: Join | None = None
        table, self._ledger = without_filler(table, Ledger(inputs, table.count()))
        self._table = with_fields(table, plan)
        self._rows: dict[Hashable, RatingRows] = {}
        self._cleaned: dict[Hashable, CleanedRatings] = {}

    def clean(self, spec: CleaningSpec) -> CleanedRatings:
        return self._cached(self._cleaned, spec.key, lambda: self._with_near_miss(spec))

    def _with_near_miss(self, spec: CleaningSpec) -> CleanedRatings:
        cleaned = self._clean(spec)
        if not (found := self._join and self._join.near_miss):
            return cleaned

        @cache
        def loosely() -> dict[tuple[str, ...], Ratings]:
            return {(*g.key.values(),): g.ratings for g in self._clean(spec, loosely=True).groups}

        def as_matched(group: Group) -> Ratings:
            return loosely().get((*group.key.values(),)) or group.ratings.select(slice(0))

        groups = [replace(g, near_miss=(found, partial(as_matched, g))) for g in cleaned.groups]
        return replace(cleaned, groups=groups)

    def rows(self, spec: CleaningSpec, *, loosely: bool = False) -> RatingRows:
        """Laid out, joined and filtered, with the ratings still as they were written."""
        plan, table = replace(self._plan, dataset=spec.dataset), self._table
        rating = plan.rating(spec.rating, table)
        rows = self._laid_out(rating, spec)
        if rows.rater is None:
            self._refuse_hidden_duplicates(rating, spec)
        refuse_split_ratings(rows, plan, spec)
        if self._joined:
            from reliability_checks.cleaning.joins import Join

            if self._join is None or not self._join.is_for(rows):
                self._join = Join(self._joined, rows, self._plan)
            rows = self._join.beside(rows, loosely=loosely)
        return filtered(rows, plan, spec, plan.control(rating, table))

    def _clean(self, spec: CleaningSpec, *, loosely: bool = False) -> CleanedRatings:
        plan, table = replace(self._plan, dataset=spec.dataset), self._table
        control = plan.control(plan.rating(spec.rating, table), table)
        rows, parsed = parse_values(self.rows(spec, loosely=loosely), plan, spec, control)
        replicates = None
        if (name := plan.dataset.replicate) and not spec.repeated_measures:
            case_sensitive = plan.dataset.case_sensitive
            rows, replicates = as_series(rows, parsed.value, name, case_sensitive=case_sensitive)
        groups, ledger, visit = grouped(rows, parsed, plan, spec)
        groups = [replace(each, replicates=replicates) for each in groups] if replicates else groups
        findings = (*rows.findings, *table.findings)
        if plan.dataset.duplicates == "mean" and "duplicate" in ledger.ratings_dropped:
            findings += () if spec.repeated_measures else (Finding.of("duplicates_averaged"),)
        return CleanedRatings(groups, ledger, findings, rows.anonymous, visit, plan.rater)

    def _cached(
        self, cache: dict[Hashable, _Value], key: Hashable, make: Callable[[], _Value]
    ) -> _Value:
        if key not in cache:
            if len(cache) >= max(_MOST_CACHED, len(self._plan.ratings)):
                del cache[next(iter(cache))]
            cache[key] = make()
        return cache[key]

    def _laid_out(self, rating: str, spec: CleaningSpec) -> RatingRows:
        own_filters = self._plan.filter_only & {fold(name) for name, _ in spec.where}
        layout = LayoutSpec(rating, own_filters, spec.kind.cells_are_lists, spec.takes_counts)
        return self._cached(
            self._rows, layout, lambda: rating_rows(self._table, self._ledger, self._plan, layout)
        )

    def _refuse_hidden_duplicates(self, rating: str, spec: CleaningSpec) -> None:
        """Without raters, a rating that is given twice would count as agreement."""
        plan, table = self._plan, self._table
        # Only this check's columns, so that another's cannot make two copies differ.
        visits = plan.visits if spec.repeated_measures else ()
        visits += tuple(filter(None, [plan.dataset.replicate]))
        own = map(fold, (*plan.item, rating, *spec.columns, *plan.dataset.where, *visits))
        # Copies differ in their paths, which matters only if that puts them in different groups.
        from_paths = table.parts[0].fields.keys() - set(map(fold, (*plan.item, rating, *spec.by)))
        columns = [table.columns[k] for k in own if k in table.columns and k not in from_paths]
        refuse_copy(find_copy(table, self._ledger.inputs, columns))
        if not (plan.dataset.anonymous or spec.repeated_measures):
            _refuse_unnamed_raters(table, plan)


def _refuse_unnamed_raters(table: Table, plan: ColumnPlan) -> None:
    """A file with no `rater` column may name its raters under another heading."""
    known = set(
        map(
            fold,
            (
                *plan.item,
                *plan.ratings,
                *plan.dataset.questions,
                *plan.dataset.extract,
                *plan.golds,
                plan.dataset.replicate or "",
            ),
        )
    )
    known |= {"file"} & table.made
    for part in table.parts:
        others = [n for k, n in part.headings.items() if k not in known and not is_saved_index(k)]
        if others:
            raise DataError(
                f"{part.name} has no column {quoted(plan.rater)}. Its other columns are "
                f"{listed(others, 40)}. Name the one with the raters as `rater`; if there is "
                "none, set `anonymous: true` or `rater_from: file`."
            )
