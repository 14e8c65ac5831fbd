"""The form that every layout is brought to: one row for each rating."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from reliability_checks.cleaning.ledger import Ledger
from reliability_checks.errors import quoted
from reliability_checks.findings import Finding
from reliability_checks.kinds.cells import TextColumn
from reliability_checks.ratings import Floats, Ints, Mask
from reliability_checks.sources.column import Column, combine
from reliability_checks.sources.table import Table
from reliability_checks.text import fold


@dataclass(frozen=True, eq=False)
class Objection:
    """An error about some rows of the table. It waits, since `where` may yet leave them out."""

    table_rows: Ints
    explain: Callable[[int], str]
    """The message about one of them."""


@dataclass(frozen=True, eq=False)
class Headings:
    """Under a template, the column that each row came from, and what its heading says."""

    codes: Ints
    """For each row."""
    names: Sequence[str]
    fields: Mapping[str, Column]
    """By key, the field's text in each heading."""
    question: Ints | None
    """For each heading, a code for the fields that name neither item nor rater."""
    is_grid: bool
    """Whether the headings tell items or raters apart, so that there is a cell for every pair."""


@dataclass(frozen=True, eq=False)
class RatingRows:
    """Parallel columns of text, in the order of the table."""

    table: Table
    ledger: Ledger
    item: Column
    """Its values are distinct."""
    rater: Column | None
    rating: Column
    table_row: Ints | None = None
    """The row of the table that each came from; None while the rows are the table's own."""
    anonymous: bool = False
    """Raters have no names. A `rater` column then numbers an item's ratings, to show repeats."""
    rater_is_heading: bool = False
    headings: Headings | None = None
    frequency: Floats | None = None
    """How many items, all rated alike, each row's item stands for. None means one."""
    value_labels: Mapping[str, str] = field(default_factory=dict)
    findings: tuple[Finding, ...] = ()
    objections: tuple[Objection, ...] = ()

    @property
    def size(self) -> int:
        return len(self.rating.codes)

    @property
    def rater_codes(self) -> Ints:
        """All zero where no column tells raters apart."""
        return self.rater.codes if self.rater else np.zeros(self.size, dtype=np.int32)

    def count(self, rows: Mask | None = None) -> int:
        """How many ratings these rows stand for; by default, all."""
        if self.frequency is None:
            return self.size if rows is None else int(np.count_nonzero(rows))
        return round(float(self.frequency[slice(None) if rows is None else rows].sum()))

    def per_question(self, codes: Ints) -> Ints:
        """These codes, told apart further by the question that a template finds in the heading."""
        if self.headings is None or (question := self.headings.question) is None:
            return codes
        sizes = [int(codes.max()) + 1, len(question)]
        return combine([codes, question[self.headings.codes]], sizes)[0]

    def has(self, name: str) -> bool:
        is_field = self.headings is not None and fold(name) in self.headings.fields
        return is_field or (self.table.has(name) and fold(name) in self.table.columns)

    def column(self, name: str) -> Column:
        """One of the table's columns, or a field of the headings, beside the ratings."""
        if self.headings and fold(name) in self.headings.fields:
            return self.headings.fields[fold(name)].take(self.headings.codes)
        column = self.table.column(name)
        return column if self.table_row is None else column.take(self.table_row)

    def cells(self, column: str | None = None) -> TextColumn:
        return self.as_cells(self.column(column) if column else self.rating)

    def as_cells(self, column: Column) -> TextColumn:
        return TextColumn(column.codes, column.values, self.locate, self.count)

    def locate(self, row: int) -> str:
        place = self.table.locate(int(row if self.table_row is None else self.table_row[row]))
        if self.headings:
            return f"{place}, column {quoted(self.headings.names[self.headings.codes[row]])}"
        if self.rater is not None and self.rater_is_heading:
            return f"{place}, column {quoted(self.rater.text(row))}"
        return place

    def table_rows(self) -> Ints:
        return np.arange(self.size) if self.table_row is None else self.table_row

    def file_edges(self) -> Ints:
        """The first row of each file, counting those that were joined end to end, then the size."""
        edges = self.table.file_edges()
        if self.table_row is None:
            return edges
        return self.table_row.searchsorted(edges.astype(self.table_row.dtype))

    def take(self, rows: Ints | Mask) -> RatingRows:
        return replace(
            self,
            item=self.item.take(rows),
            rater=self.rater and self.rater.take(rows),
            rating=self.rating.take(rows),
            table_row=self.table_rows()[rows],
            headings=self.headings and replace(self.headings, codes=self.headings.codes[rows]),
            frequency=None if self.frequency is None else self.frequency[rows],
        )

    def without(self, rows: Mask | None, reason: str) -> RatingRows:
        if rows is None or not rows.any():
            return self
        ledger = self.ledger.holding(self.count()).without_ratings(self.count(rows), reason)
        return replace(self.take(~rows), ledger=ledger)

    def noting(self, *findings: Finding) -> RatingRows:
        return replace(self, findings=(*self.findings, *findings))

    def objecting(self, rows: Mask, message: str) -> RatingRows:
        objection = Objection(self.table_rows()[rows], lambda row: message)
        return replace(self, objections=(*self.objections, objection))
