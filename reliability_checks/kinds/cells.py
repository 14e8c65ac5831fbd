"""The text that a kind of rating is given to parse, and what it gives back."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Protocol

import numpy as np
import pyarrow as pa

from reliability_checks.arrays import from_numpy, spelled
from reliability_checks.codes import Ints, Mask
from reliability_checks.errors import DataError, listed, quoted
from reliability_checks.findings import Finding
from reliability_checks.frozen import Frozen
from reliability_checks.ratings import Scale

MISSING, INVALID = -1, -2
_MOST_SHOWN = 1000


class TextColumn(Frozen, eq=False):
    """One column, as a code for each row into its `texts`, which are trimmed but not folded."""

    codes: Ints
    held: pa.Array
    """Text, or the doubles that the source gave."""
    locate: Callable[[int], str]
    """Where a user finds a row."""
    count: Callable[[Mask], int]
    """How many ratings some rows stand for."""

    @cached_property
    def texts(self) -> pa.Array:
        return spelled(self.held)

    def locate_text(self, code: int) -> str:
        return self.locate(int(np.argmax(self.codes == code)))

    def texts_of(self, rows: Mask) -> list[str]:
        """The different texts in these rows, up to a limit."""
        codes = np.flatnonzero(np.bincount(self.codes[rows]))[:_MOST_SHOWN]
        return list(dict.fromkeys(self.texts.take(from_numpy(codes)).to_pylist()))

    def refuse_texts(self, flagged: Mask, fault: str, advice: str) -> None:
        if flagged.any():
            self.refuse_rows(flagged[self.codes], fault, advice)

    def refuse_rows(self, rows: Mask, fault: str, advice: str) -> None:
        """If there are any such rows, raise an error that shows the first and counts the others."""
        if not rows.any():
            return
        first = int(np.argmax(rows))
        text, more = self.texts[int(self.codes[first])].as_py(), self.count(rows) - 1
        others = [each for each in self.texts_of(rows) if each != text]
        besides = f" ({listed(others, 4)})" if others else ""
        count = f" {more:,} more like it{besides}." if more else ""
        raise DataError(f"{self.locate(first)}: {quoted(text)} {fault}.{count} {advice}")


class Rows(Protocol):
    """The rows that a check uses. A kind reads from them whichever columns make up its ratings."""

    @property
    def value_labels(self) -> Mapping[str, str]:
        """A statistics package's label for each code in the rating column."""

    def cells(self, column: str | None = None) -> TextColumn:
        """A column by its name; by default, the ratings."""

    def parts(self) -> Parts:
        """Where a rating takes several rows of the table: all those rows."""


class Parts(Frozen, eq=False):
    """The rows of the table that make up some ratings."""

    rows: Rows
    rating: Ints
    """For each of those rows, the position of its rating."""
    item: Ints
    """For each rating, and then for any unrated items whose known answers are wanted."""
    is_owned: Mask
    """For each rating, whether it names both an item and a rater."""
    has_labels: bool
    optional: Callable[[str], TextColumn | None]
    """A column that not every file need have. It is blank in those that lack it."""
    of_item: Callable[[str], TextColumn]
    """A column about whole items, with a cell for each of `item`. One row is enough to give it."""


class ParsedRows(Frozen, eq=False):
    value: Ints
    """For each row: a code into the scale, MISSING or INVALID. An empty rating has a code."""
    gold: Ints | None
    """Likewise for each row's known answer, if these were asked for."""
    scale: Scale
    recoded: int = 0
    """How many ratings `recode` changed."""
    findings: tuple[Finding, ...] = ()
