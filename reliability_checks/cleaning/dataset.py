"""A dataset that has been read, and gives each check its cleaned ratings."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from reliability_checks.cleaning.filler import without_filler
from reliability_checks.cleaning.groups import Group, split
from reliability_checks.cleaning.layouts import LAYOUTS, is_saved_index
from reliability_checks.cleaning.ledger import Ledger
from reliability_checks.cleaning.rows import RatingRows
from reliability_checks.cleaning.select import select
from reliability_checks.cleaning.spec import CleaningSpec
from reliability_checks.config.load import Config
from reliability_checks.errors import DataError, listed, quoted
from reliability_checks.findings import Finding
from reliability_checks.sources.column_plan import ColumnPlan
from reliability_checks.sources.reading import OnProgress, read_dataset
from reliability_checks.sources.source import Input
from reliability_checks.sources.table import Table
from reliability_checks.text import fold

_KEPT = 4
"""How many checks' ratings are remembered for later checks that want the same."""


@dataclass(frozen=True, eq=False)
class CleanedRatings:
    groups: Sequence[Group]
    ledger: Ledger
    findings: tuple[Finding, ...]
    anonymous: bool
    visit: str | None


def load_dataset(
    config: Config, name: str, supplied: Any, on_progress: OnProgress
) -> LoadedDataset:
    """`supplied` is a frame or paths to read in place of the config's own, or None."""
    roles = ColumnPlan(
        config.datasets[name], [each for each in config.checks if each.dataset == name]
    )
    return LoadedDataset(roles, *read_dataset(name, roles, config.base, supplied, on_progress))


class LoadedDataset:
    def __init__(self, roles: ColumnPlan, table: Table, inputs: tuple[Input, ...]) -> None:
        self._roles, self._inputs = roles, inputs
        self._rows_read, self._table = table.count(), without_filler(table)
        self._longs: dict[str, RatingRows] = {}
        self._prepared: dict[CleaningSpec, CleanedRatings] = {}

    def clean(self, spec: CleaningSpec) -> CleanedRatings:
        if spec not in self._prepared:
            if len(self._prepared) == _KEPT:
                del self._prepared[next(iter(self._prepared))]
            self._prepared[spec] = self._prepare(spec)
        return self._prepared[spec]

    def _prepare(self, spec: CleaningSpec) -> CleanedRatings:
        roles, table = self._roles, self._table
        rating = roles.rating(spec.rating, table)
        if rating not in self._longs:
            self._longs[rating] = LAYOUTS[roles.dataset.layout](table, roles, rating)
        long = self._longs[rating]
        if not long.size:
            raise DataError(f"{table.name} holds no ratings. Check the export that made it.")
        if long.rater is None:
            self._refuse_hidden_duplicates(spec)
            _refuse_joined_copies(table)
        selection = select(long, roles, spec, rating)
        groups, visit, duplicates = split(selection, roles, spec)
        read = long.count() + sum(long.dropped.values())
        used = read - sum(selection.dropped.values())
        account = Ledger(
            self._inputs,
            self._rows_read,
            table.dropped,
            read,
            used,
            selection.dropped,
            selection.recoded,
        ).narrowed(used - duplicates, "duplicate")
        cautions = (*selection.cautions, *table.findings)
        if roles.dataset.rater_from and (copy := self._copy()):
            copied, original = copy.split(" is a copy of ")
            cautions += (Finding.of("copied_file", copy=copied, original=original),)
        return CleanedRatings(groups, account, cautions, long.anonymous, visit)

    def _copy(self) -> str | None:
        seen: dict[str, str] = {}
        for each in self._inputs:
            if each.sha256 and seen.setdefault(each.sha256, each.name) != each.name:
                return f"{each.name} is a copy of {seen[each.sha256]}"
        return None

    def _refuse_hidden_duplicates(self, spec: CleaningSpec) -> None:
        """Without raters, a rating that is given twice would count as agreement."""
        roles = self._roles
        if copy := self._copy():
            raise DataError(f"{copy}. Remove one.")
        if roles.dataset.anonymous or spec.repeated_measures:
            return
        known = set(map(fold, (*roles.item, *roles.ratings, roles.dataset.gold or "")))
        for part in self._table.parts:
            others = [
                n for k, n in part.headings.items() if k not in known and not is_saved_index(k)
            ]
            if others:
                raise DataError(
                    f"{part.name} has no column {quoted(roles.rater)}. Its other columns are "
                    f"{listed(others, 40)}. Name the one with the raters as `rater`; if there is "
                    "none, set `anonymous: true` or `rater_from: file`."
                )


def _refuse_joined_copies(table: Table) -> None:
    """The same goes for one file joined to itself, or saved twice with other line ends."""
    starts = sorted([*(part.start for part in table.parts), *table.breaks])
    if len(starts) < 2:
        return
    edges = np.append(table.positions().searchsorted(starts), table.size)
    seen: dict[int, int] = {}
    for start, stop in pairwise(edges.tolist()):
        cells = (each.codes[start:stop].tobytes() for each in table.columns.values())
        if stop - start > 1 and (first := seen.setdefault(hash(tuple(cells)), start)) != start:
            raise DataError(
                f"{table.locate(start)}: the {stop - start:,} rows from here repeat those from "
                f"{table.locate(first)}. Remove the copy, or add a column that names the raters."
            )
