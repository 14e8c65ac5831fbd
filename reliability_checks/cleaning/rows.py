"""The form that every layout is brought to: one row for each rating."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from reliability_checks.cleaning.ledger import Ledger
from reliability_checks.codes import Floats, Ints, Mask
from reliability_checks.errors import listed, quoted
from reliability_checks.findings import Finding
from reliability_checks.frozen import Frozen, field, replace
from reliability_checks.kinds.cells import Parts, TextColumn
from reliability_checks.sources.column import Column, combine
from reliability_checks.sources.table import Table
from reliability_checks.text import fold


class Objection(Frozen, eq=False):
    """An error about some rows of the table. It waits, since `where` may yet leave them out."""

    table_rows: Ints
    explain: Callable[[int], str]
    """The message about one of them."""


class Headings(Frozen, eq=False):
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


class Undelivered(Frozen, eq=False):
    """The manifest's items that have no row among the ratings."""

    items: Ints
    """Their codes in the joined columns."""
    ids: Column
    columns: Mapping[str, Column]
    """By key, all that is known of them: the joined columns, and the parts of their ids."""
    is_placed: bool = True
    """False once a filter has asked what only their ratings could have told."""
    gold: Ints | None = None
    """Their known answers on the ratings' scale, once these are parsed."""

    def take(self, kept: Mask) -> Undelivered:
        columns = {key: column.take(kept) for key, column in self.columns.items()}
        return replace(self, items=self.items[kept], ids=self.ids.take(kept), columns=columns)


class JoinedColumns(Frozen, eq=False):
    """What `manifest` and `join` say of each item."""

    codes: Ints
    """For each row, its item."""
    columns: Mapping[str, Column]
    """By key, a value for each item."""
    places: Mapping[str, Callable[[int], str]]
    """By key, where a user finds an item's value."""
    files: str
    headings: Sequence[str]
    """Every column of those files, read or not."""
    is_ordered: Mask | None = None
    """For each item, whether the manifest lists it."""
    undelivered: Undelivered | None = None


def known_answer(key: str) -> str:
    """The key of a joined column of gold that is headed as the ratings are."""
    return f"{key} (known answer)"


class Whole(Frozen, eq=False):
    """Where a rating takes several rows of the table, and the first stands for it: all the rows."""

    rows: RatingRows
    first: Ints
    """For each of them, the first row of its rating."""
    label_column: str | None


class RatingRows(Frozen, eq=False):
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
    times: Ints | None = None
    """In a large table of counts, how many of its item's ratings each row stands for."""
    value_labels: Mapping[str, str] = field(default_factory=dict)
    findings: tuple[Finding, ...] = ()
    objections: tuple[Objection, ...] = ()
    whole: Whole | None = None
    joined: JoinedColumns | None = None

    @property
    def undelivered(self) -> Undelivered | None:
        return self.joined.undelivered if self.joined else None

    def with_undelivered(self, undelivered: Undelivered) -> RatingRows:
        return replace(self, joined=self.joined and replace(self.joined, undelivered=undelivered))

    @property
    def size(self) -> int:
        return len(self.rating.codes)

    @property
    def rater_codes(self) -> Ints:
        """All zero where no column tells raters apart."""
        return self.rater.codes if self.rater else np.zeros(self.size, dtype=np.int32)

    @property
    def weights(self) -> Floats | Ints | None:
        """How many ratings each row stands for. None means one."""
        return self.frequency if self.times is None else self.times

    def count(self, rows: Mask | None = None) -> int:
        """How many ratings these rows stand for; by default, all."""
        if (weights := self.weights) is None:
            return self.size if rows is None else int(np.count_nonzero(rows))
        return round(float(weights[slice(None) if rows is None else rows].sum()))

    def per_question(self, codes: Ints) -> Ints:
        """These codes, told apart further by the question that a template finds in the heading."""
        if self.headings is None or (question := self.headings.question) is None:
            return codes
        sizes = [int(codes.max()) + 1, len(question)]
        return combine([codes, question[self.headings.codes]], sizes)[0]

    def has(self, name: str) -> bool:
        is_field = self.headings is not None and fold(name) in self.headings.fields
        is_joined = self.joined is not None and fold(name) in self.joined.columns
        return is_field or is_joined or (self.table.has(name) and fold(name) in self.table.columns)

    def column(self, name: str) -> Column:
        """One of the table's columns, a field of the headings or a joined one, beside each row."""
        advice = ""
        if self.joined:
            if column := self.joined.columns.get(fold(name)):
                return column.take(self.joined.codes)
            advice = f"Nor is it in {self.joined.files}, among {listed(self.joined.headings, 40)}."
        if self.headings and fold(name) in self.headings.fields:
            return self.headings.fields[fold(name)].take(self.headings.codes)
        column = self.table.column(name, advice)
        return column if self.table_row is None else column.take(self.table_row)

    def cells(self, column: str | None = None) -> TextColumn:
        cells = self.as_cells(self.column(column) if column else self.rating)
        if column and self.joined and fold(column) in self.joined.columns:
            place, items = self.joined.places[fold(column)], self.joined.codes
            return replace(cells, locate=lambda row: place(items[row]))
        return cells

    def parts(self) -> Parts:
        if self.whole is None or self.rater is None:
            raise TypeError("each of these ratings is one row")
        position = np.full(self.table.size, -1, dtype=np.int32)
        position[self.table_rows()] = np.arange(self.size)
        rows, rating = self.whole.rows, position[self.whole.first]
        if rating.min(initial=0) < 0:
            rows, rating = rows.take(rating >= 0), rating[rating >= 0]

        def optional(name: str) -> TextColumn | None:
            column = self.table.columns.get(fold(name))
            if column and rows.table_row is not None:
                column = column.take(rows.table_row)
            return rows.as_cells(column) if column else None

        def of_item(name: str) -> TextColumn:
            if self.joined and fold(name) in self.joined.columns:
                return self.cells(name)
            self.column(name)  # Its error names the joined files too.
            every = rows.column(name).distinct()
            given = np.flatnonzero(~every.is_blank[every.codes])
            codes = np.full(self.size, every.is_blank.argmax())
            codes[rating[given]] = every.codes[given]
            differs = np.zeros(rows.size, dtype=np.bool_)
            differs[given] = codes[rating[given]] != every.codes[given]
            advice = "Each such cell speaks of the whole item, so write the same in all, or in one."
            rows.as_cells(every).refuse_rows(
                differs, f"differs from a later {quoted(name)}", advice
            )
            return self.as_cells(Column(codes, every.values))

        item = self.joined.codes if self.joined else self.item.codes
        is_owned = ~(self.item.is_blank[self.item.codes] | self.rater.is_blank[self.rater.codes])
        has_labels = self.whole.label_column is not None
        return Parts(rows, rating, item, is_owned, has_labels, optional, of_item)

    def as_cells(self, column: Column) -> TextColumn:
        return TextColumn(column.codes, column.held, self.locate, self.count)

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
            times=None if self.times is None else self.times[rows],
            joined=self.joined and replace(self.joined, codes=self.joined.codes[rows]),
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
