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
from reliability_checks.cleaning.ledger import Account
from reliability_checks.cleaning.rows import RatingRows
from reliability_checks.cleaning.select import select
from reliability_checks.config.load import Config
from reliability_checks.config.models import Check
from reliability_checks.errors import DataError, listed, quoted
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
    account: Account
    cautions: tuple[str, ...]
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
        self._prepared: dict[str, CleanedRatings] = {}

    def prepare(self, check: Check) -> CleanedRatings:
        # Everything that cleaning reads from a check, its guards included.
        wants = repr(
            (
                *(check.rating, check.raters, check.where, check.by, check.reference == "gold"),
                *(check.is_ordered, check.pools_raters, check.definition.raters == "ignored"),
                *(check.fixed_effects, check.visit),
            )
        )
        if wants not in self._prepared:
            if len(self._prepared) == _KEPT:
                del self._prepared[next(iter(self._prepared))]
            self._prepared[wants] = self._prepare(check)
        return self._prepared[wants]

    def _prepare(self, check: Check) -> CleanedRatings:
        roles, table = self._roles, self._table
        rating = roles.rating(check, table)
        if rating not in self._longs:
            self._longs[rating] = LAYOUTS[roles.dataset.layout](table, roles, rating)
        long = self._longs[rating]
        if not long.size:
            raise DataError(f"{table.name} holds no ratings. Check the export that made it.")
        if long.rater is None:
            self._refuse_hidden_duplicates(check)
            _refuse_joined_copies(table)
        selection = select(long, roles, check, rating)
        groups, visit, duplicates = split(selection, roles, check)
        read = long.count() + sum(long.dropped.values())
        used = read - sum(selection.dropped.values())
        account = Account(
            self._inputs,
            self._rows_read,
            table.dropped,
            read,
            used,
            selection.dropped,
            selection.recoded,
        ).narrowed(used - duplicates, "duplicate")
        cautions = (*selection.cautions, *map(str, table.findings))
        if roles.dataset.rater_from and (copy := self._copy()):
            cautions += (f"{copy}, byte for byte. Unless two raters made them, remove one.",)
        return CleanedRatings(groups, account, cautions, long.anonymous, visit)

    def _copy(self) -> str | None:
        seen: dict[str, str] = {}
        for each in self._inputs:
            if each.sha256 and seen.setdefault(each.sha256, each.name) != each.name:
                return f"{each.name} is a copy of {seen[each.sha256]}"
        return None

    def _refuse_hidden_duplicates(self, check: Check) -> None:
        """Without raters, a rating that is given twice would count as agreement."""
        roles = self._roles
        if copy := self._copy():
            raise DataError(f"{copy}. Remove one.")
        if roles.dataset.anonymous or check.definition.raters == "ignored":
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
