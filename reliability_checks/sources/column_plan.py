"""Which columns a dataset and its checks name, and so which must be read."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from reliability_checks.config.geometry import TEXT
from reliability_checks.config.models import Check, Dataset
from reliability_checks.config.questions import for_question, questions_asked
from reliability_checks.config.reference import OtherRows
from reliability_checks.config.templates import Template
from reliability_checks.config.values import Where
from reliability_checks.errors import DataError, listed
from reliability_checks.frozen import Frozen, replace
from reliability_checks.sources.formats import EXPORTS
from reliability_checks.sources.header import header_cells
from reliability_checks.sources.source import Request, Source
from reliability_checks.sources.table import Table, keys_of
from reliability_checks.text import fold, tidy

if TYPE_CHECKING:
    from reliability_checks.sources.exports import ExportFormat

_VISIT_COLUMNS = ("visit", "occasion", "session", "time", "week", "day", "days", "date")


class ColumnPlan(Frozen):
    dataset: Dataset
    checks: Sequence[Check]
    """All the dataset's checks, run or not: choosing one must not change what is a rater."""

    @property
    def preset(self) -> ExportFormat | None:
        if self.dataset.format not in EXPORTS:
            return None
        from reliability_checks.sources.exports import EXPORT_FORMATS, REGION_FORMATS

        return (REGION_FORMATS if self.dataset.regions else EXPORT_FORMATS)[self.dataset.format]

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

    @cached_property
    def ratings(self) -> tuple[str, ...]:
        if self.dataset.shape not in ("long", "lists"):
            return ()
        default = self.dataset.rating or (None if self.preset else "rating")
        asked = (each for check in self.checks for each in questions_asked(check, self.dataset))
        named = (each.check.column or default for each in asked)
        return tuple(dict.fromkeys(name for name in named if name))

    @cached_property
    def rated(self) -> frozenset[str]:
        """The keys of the columns that are named as holding ratings, checked or not."""
        return frozenset(map(fold, (*self.ratings, *self.dataset.questions)))

    @property
    def golds(self) -> tuple[str, ...]:
        own = (each.gold for each in self.dataset.questions.values())
        return tuple(filter(None, (self.dataset.gold, *own)))

    @property
    def filters(self) -> tuple[Where, ...]:
        questions = self.dataset.questions.values()
        own = self.dataset.where, *(q.where for q in questions), *(c.where for c in self.checks)
        return *own, *({rows.column: (True, rows.values)} for rows in self._rival_rows)

    @property
    def _rival_rows(self) -> list[OtherRows]:
        return [check.rival for check in self.checks if isinstance(check.rival, OtherRows)]

    @property
    def _named_cluster(self) -> str | None:
        return self.dataset.cluster and self.dataset.cluster_column

    @property
    def extras(self) -> tuple[str, ...]:
        """The columns that describe a rating without being one."""
        names: list[str | None] = [
            *self.golds,
            self.dataset.replicate,
            *self.dataset.extract,
            self._named_cluster,
        ]
        names += [name for where in self.filters for name in where]
        for check in self.checks:
            names += [*check.by, *check.effect_columns, check.visit]
        return tuple(dict.fromkeys(name for name in names if name))

    @cached_property
    def named(self) -> frozenset[str]:
        """The keys of the columns with a role other than holding ratings."""
        return frozenset(map(fold, (*self.item, self.rater, *self.extras, "item", "rater")))

    @cached_property
    def headings(self) -> Template | None:
        return Template.of(self.dataset.headings) if self.dataset.headings else None

    @cached_property
    def fields(self) -> frozenset[str]:
        """The keys of the columns that `headings` and `extract` make, which no file need have."""
        templates = [
            *filter(None, [self.headings]),
            *map(Template.of, self.dataset.extract.values()),
        ]
        return frozenset(field for template in templates for field in template.fields)

    @property
    def reads_every_column(self) -> bool:
        """Whether the ratings are in whichever columns the config gives no other role."""
        layout = self.dataset.shape
        return layout in ("counts", "table") or (layout == "wide" and not self.dataset.raters)

    @property
    def grouping(self) -> frozenset[str]:
        """The keys of the columns that any check groups by or adjusts for. They hold no rating."""
        names = (n for c in self.checks for n in (*c.by, *c.effect_columns, c.visit))
        rivals = (rows.column for rows in self._rival_rows)
        others = (*rivals, self._named_cluster, self.dataset.replicate)
        return frozenset(fold(name) for name in (*names, *others) if name)

    @property
    def rounds(self) -> tuple[str, ...]:
        """The columns that tell apart one rater's planned ratings of one item."""
        names = (self.dataset.replicate, *(rows.column for rows in self._rival_rows))
        return tuple(filter(None, names))

    @property
    def filter_only(self) -> frozenset[str]:
        """The keys of the columns that only a check's `where` names, and that may hold ratings."""
        if not (self.reads_every_column or self.headings):
            return frozenset()
        settled = map(
            fold, (*self.item, *self.dataset.where, *self.dataset.extract, self.dataset.gold or "")
        )
        named = frozenset(fold(name) for check in self.checks for name in check.where)
        return named.difference(settled, self.grouping)

    @property
    def ids(self) -> set[str]:
        """The keys of the columns that need one code for each distinct value."""
        return {*map(fold, self.item), *self.verbatim}

    @property
    def verbatim(self) -> set[str]:
        """The keys of the columns that offsets point into, which must stay as they are written."""
        name = self.dataset.region_columns[1].get(TEXT)
        return {fold(name)} if name else set()

    @cached_property
    def request(self) -> Request:
        dataset = self.dataset
        required = {
            "long": (*self.item, self.rater, *self.ratings),
            "lists": (*self.item, *self.ratings),
            "wide": (*self.item, *dataset.raters),
            "counts": (*self.item, *dataset.categories),
            "table": dataset.categories,
            "headings": (*self.item, self.rater),
        }
        repeated = any("visit" in check.options for check in self.checks)
        placing, describing = dataset.region_columns
        if placing:
            required["long"] = (*self.item, self.rater, *placing.values())
        return Request(
            required=tuple(n for n in required[dataset.shape] if fold(n) not in self.fields),
            optional=(
                *(self.ratings if placing else ()),
                *describing.values(),
                *(n for n in self.extras if fold(n) not in self.fields),
                *dataset.extract,
                *(_VISIT_COLUMNS if repeated else ()),
            ),
            columns=dataset.columns or None,
            header_rows=dataset.header_rows,
            sheet=dataset.sheet,
            separator=dataset.separator,
            encoding=dataset.encoding,
            multi_label=dataset.multi_label,
            multi_label_questions={
                fold(q): for_question(dataset, q).multi_label for q in dataset.questions
            },
            regions=dataset.regions,
            ratings=self.ratings,
            is_wide=dataset.layout == "wide",
            holds_ratings=self._holds_ratings,
        )

    def _holds_ratings(self, heading: str) -> bool:
        if self.headings:
            return fold(heading) not in self.named and self._fits_headings(heading)
        return fold(heading) in map(fold, self.ratings or self.dataset.raters)

    def _fits_headings(self, heading: str) -> bool:
        return bool(self.headings and heading and self.headings.match(tidy(heading)) is not None)

    def as_named(self, source: Source) -> Source:
        """The source with its columns called what the config calls them, ready to be read."""
        if self.dataset.header_rows > 1:
            source = replace(source, columns=self._by_header_cells(source))
        if not self.headings:
            return source
        settled = self.named - self.filter_only - self.grouping
        fitting = (at for at, name in enumerate(source.columns) if self._fits_headings(name))
        return replace(
            source, numbered=[at for at in fitting if fold(source.columns[at]) not in settled]
        )

    def _by_header_cells(self, source: Source) -> list[str]:
        """Under a header of several rows, one cell may stand for a column's whole heading."""
        if not source.header:
            raise DataError(
                f"{source.name} is no text file or sheet, so its header has one row. "
                "Remove `header_rows`."
            )
        names, cells = list(source.columns), header_cells(source.header)[: len(source.columns)]
        uses = Counter(key for each in cells for key in set(map(fold, each)))
        wanted = {*self.named, *map(fold, self.request.required)} - set(map(fold, names))
        is_unmatched = not any(map(self._fits_headings, names))
        for at, own in enumerate(cells):
            aliases = [cell for cell in own if fold(cell) in wanted and uses[fold(cell)] == 1]
            aliases += filter(self._fits_headings, own) if is_unmatched else ()
            if aliases and fold(names[at]) not in self.named:
                names[at] = aliases[0]
        return names

    def keys_to_read(self, source: Source) -> set[str]:
        if self.reads_every_column:
            return set(keys_of(source))
        request = self.request
        names = [*request.required, *request.optional]
        if self.preset:
            questions = [*self.ratings, *self.preset.questions(source.columns)]
            names += [*questions, *filter(None, map(self.preset.gold, questions))]
        keys = keys_of(source)
        return {*map(fold, names), *(keys[at] for at in source.numbered)}

    def rating(self, chosen: str | None, table: Table) -> str:
        named = chosen or self.dataset.rating
        if named or self.headings or not self.preset:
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
