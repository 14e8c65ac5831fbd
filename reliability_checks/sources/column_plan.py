"""Which columns a dataset and its checks name, and so which must be read."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from reliability_checks.config.models import Check, Dataset
from reliability_checks.errors import DataError, listed
from reliability_checks.sources.formats import EXPORTS
from reliability_checks.sources.source import Request, Source
from reliability_checks.sources.table import Table, keys_of
from reliability_checks.text import fold

if TYPE_CHECKING:
    from reliability_checks.sources.exports import ExportFormat

_VISIT_COLUMNS = ("visit", "occasion", "session", "time", "week", "day", "days", "date")


@dataclass(frozen=True)
class ColumnPlan:
    dataset: Dataset
    checks: Sequence[Check]
    """All the dataset's checks, run or not: choosing one must not change what is a rater."""

    @property
    def preset(self) -> ExportFormat | None:
        if self.dataset.format not in EXPORTS:
            return None
        from reliability_checks.sources.exports import EXPORT_FORMATS

        return EXPORT_FORMATS[self.dataset.format]

    @property
    def item(self) -> tuple[str, ...]:
        return self.dataset.item or (self.preset.item if self.preset else "item",)

    @property
    def rater(self) -> str:
        return self.dataset.rater or (self.preset.rater if self.preset else "rater")

    @property
    def visits(self) -> tuple[str, ...]:
        """The columns that may name the occasion of a repeated measurement, likeliest first."""
        return (*_VISIT_COLUMNS, self.rater)

    @property
    def ratings(self) -> tuple[str, ...]:
        if self.dataset.layout not in ("long", "lists"):
            return ()
        default = self.dataset.rating or (None if self.preset else "rating")
        named = (check.rating or default for check in self.checks)
        return tuple(dict.fromkeys(name for name in named if name))

    @property
    def extras(self) -> tuple[str, ...]:
        """The columns that describe a rating without being one."""
        names = [self.dataset.gold, *self.dataset.where]
        for check in self.checks:
            names += [*check.by, *check.where, *(check.fixed_effects or ()), check.visit]
        return tuple(dict.fromkeys(name for name in names if name))

    @property
    def reads_every_column(self) -> bool:
        """Whether the ratings are in whichever columns the config gives no other role."""
        layout = self.dataset.layout
        return layout in ("counts", "table") or (layout == "wide" and not self.dataset.raters)

    @property
    def grouping(self) -> frozenset[str]:
        """The keys of the columns that any check groups by or adjusts for. They hold no rating."""
        names = (n for c in self.checks for n in (*c.by, *(c.fixed_effects or ()), c.visit))
        return frozenset(fold(name) for name in names if name)

    @property
    def filter_only(self) -> frozenset[str]:
        """The keys of the columns that only a check's `where` names, and that may hold ratings."""
        if not self.reads_every_column:
            return frozenset()
        settled = map(fold, (*self.item, *self.dataset.where, self.dataset.gold or ""))
        named = frozenset(fold(name) for check in self.checks for name in check.where)
        return named.difference(settled, self.grouping)

    def request(self) -> Request:
        dataset = self.dataset
        required = {
            "long": (*self.item, self.rater, *self.ratings),
            "lists": (*self.item, *self.ratings),
            "wide": (*self.item, *dataset.raters),
            "counts": (*self.item, *dataset.categories),
            "table": dataset.categories,
        }
        repeated = any("visit" in check.options for check in self.checks)
        return Request(
            required=required[dataset.layout],
            optional=(*self.extras, *(_VISIT_COLUMNS if repeated else ())),
            columns=dataset.columns or None,
            sheet=dataset.sheet,
            separator=dataset.separator,
            encoding=dataset.encoding,
            multi_label=dataset.multi_label,
            ratings=self.ratings or dataset.raters,
        )

    def keys_to_read(self, source: Source) -> set[str]:
        if self.reads_every_column:
            return set(keys_of(source))
        request = self.request()
        names = [*request.required, *request.optional]
        if self.preset:
            questions = [*self.ratings, *self.preset.questions(source.columns)]
            names += [*questions, *filter(None, map(self.preset.gold, questions))]
        return set(map(fold, names))

    def rating(self, chosen: str | None, table: Table) -> str:
        named = chosen or self.dataset.rating
        if named or not self.preset:
            return named or "rating"
        questions = self.preset.questions(list(table.parts[0].headings.values()))
        if len(questions) != 1:
            found = f"answers to {listed(questions)}" if questions else "no answers"
            raise DataError(f"{table.name} holds {found}. Name the one to check as `rating`.")
        return questions[0]

    def control(self, rating: str, table: Table) -> str | None:
        """The export's column of known answers, if it has control tasks."""
        name = self.preset.gold(rating) if self.preset else None
        return name if name and fold(name) in table.columns else None
