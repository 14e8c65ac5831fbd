"""The long table that every layout becomes: one entry for each rating."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from reliability_checks.errors import quoted
from reliability_checks.findings import Finding
from reliability_checks.ratings import Floats, Ints, Mask
from reliability_checks.sources.column import Column
from reliability_checks.sources.table import Table


@dataclass(frozen=True, eq=False)
class RatingRows:
    table: Table
    item: Column
    """Its values are distinct."""
    rater: Column | None
    rating: Column
    row: Ints | None = None
    """The table's row for each rating, unless they are the same."""
    anonymous: bool = False
    """With a `rater` column, that only numbers an item's ratings, so that repeated rows show."""
    rater_is_heading: bool = False
    frequency: Floats | None = None
    """For each rating, that of its item."""
    value_labels: Mapping[str, str] = field(default_factory=dict)
    dropped: Mapping[str, int] = field(default_factory=dict)
    cautions: tuple[Finding, ...] = ()

    @property
    def size(self) -> int:
        return len(self.rating.codes)

    def count(self, rows: Mask | None = None) -> int:
        """How many ratings these entries stand for; by default, all."""
        if self.frequency is None:
            return self.size if rows is None else int(np.count_nonzero(rows))
        return round(float(self.frequency[slice(None) if rows is None else rows].sum()))

    def column(self, name: str) -> Column:
        """One of the table's columns, with an entry for each rating."""
        column = self.table.column(name)
        return column if self.row is None else column.take(self.row)

    def locate(self, entry: int) -> str:
        place = self.table.locate(int(entry if self.row is None else self.row[entry]))
        if self.rater is not None and self.rater_is_heading:
            return f"{place}, column {quoted(self.rater.text(entry))}"
        return place

    def locate_value(self, column: Column, code: int) -> str:
        return self.locate(int(np.argmax(column.codes == code)))

    def table_rows(self) -> Ints:
        return np.arange(self.size) if self.row is None else self.row

    def take(self, entries: Ints | Mask) -> RatingRows:
        return replace(
            self,
            item=self.item.take(entries),
            rater=self.rater and self.rater.take(entries),
            rating=self.rating.take(entries),
            row=self.table_rows()[entries],
            frequency=None if self.frequency is None else self.frequency[entries],
        )

    def noting(self, *cautions: Finding) -> RatingRows:
        return replace(self, cautions=(*self.cautions, *cautions))

    def without(self, entries: Mask | None, reason: str) -> RatingRows:
        if entries is None or not entries.any():
            return self
        dropped = {**self.dropped, reason: self.dropped.get(reason, 0) + self.count(entries)}
        return replace(self.take(~entries), dropped=dropped)
