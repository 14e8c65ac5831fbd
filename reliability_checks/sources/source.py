"""A reader takes an `InputFile` and a `Request`, and gives a `Source`."""

from __future__ import annotations

import gzip
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import IO, TYPE_CHECKING, cast

from reliability_checks.frozen import Frozen, field
from reliability_checks.text import fold

if TYPE_CHECKING:
    import pyarrow as pa

    from reliability_checks.codes import Floats
    from reliability_checks.findings import Finding

Batch = Sequence["pa.Array"]
"""Some rows, as one array for each column asked for.

An array holds text, numbers, booleans, dates or lists of these, and null for no value. A column's
type may differ between batches. A cell that holds a list may also be given as JSON text.
"""
ARROW_BATCH_ROWS = 1 << 17
PYTHON_BATCH_ROWS = 1 << 15
"""Fewer for a library that gives each cell as a Python object, which takes far more memory."""


class InputFile(Frozen):
    name: str
    """As the user would write it; messages show this."""
    path: Path
    on_read: Callable[[int], None] = lambda position: None
    """Told how far into the file a reader is."""
    fields: Mapping[str, str] = field(default_factory=dict)
    """Columns that the path gives: the fields of a template, or Hive's `key=value` folders."""

    @property
    def suffix(self) -> str:
        """The extension in lower case, looking past `.gz`."""
        return Path(self.name.lower().removesuffix(".gz")).suffix

    @cached_property
    def is_gzipped(self) -> bool:
        with self.path.open("rb", buffering=0) as stream:
            return stream.read(2) == b"\x1f\x8b"

    def open(self) -> IO[bytes]:
        """The content from its start, decompressed."""
        return cast(IO[bytes], gzip.open(self.path)) if self.is_gzipped else self.path.open("rb")


class Request(Frozen):
    """What the config says about a file. Names match a file's columns through `fold`."""

    required: tuple[str, ...] = ()
    """The header is the first row that has these columns."""
    optional: tuple[str, ...] = ()
    """Other columns that will be read if they are there."""
    columns: tuple[str, ...] | None = None
    """Names for a file that has no header."""
    header_rows: int = 1
    sheet: str | None = None
    separator: str | None = None
    encoding: str | None = None
    multi_label: bool = False
    multi_label_questions: Mapping[str, bool] = field(default_factory=dict)
    """By a column's key, what holds for it in place of `multi_label`."""
    regions: str | None = None
    """The shape of the regions that are wanted, each as a row of its own."""
    ratings: tuple[str, ...] = ()
    """The columns that are named as `rating`."""
    is_wide: bool = False
    holds_ratings: Callable[[str], bool] = lambda heading: False
    """Whether this is a column of ratings, where one merged cell may not stand for several rows."""

    def holds_sets(self, column: str) -> bool:
        own = self.multi_label_questions
        return own.get(fold(column), self.multi_label) if own else self.multi_label


class Source(Frozen):
    """A table that is open but not yet read.

    A column that was requested and is absent is no error here: the caller reports it.
    """

    name: str
    columns: Sequence[str]
    read: Callable[[Sequence[int]], Iterator[Batch]]
    """Streams the columns at these positions. Raises `DataError` on a damaged file."""
    place: Callable[[int], str] = lambda row: f"row {row + 1}"
    """Where a user finds the row with this 0-based position among those read."""
    query: str | None = None
    header: Sequence[Sequence[str]] = ()
    """The rows of a header that has several. `columns` are these, joined."""
    fields: Mapping[str, str] = field(default_factory=dict)
    """Further columns with one value throughout, such as the parts of the file's path."""
    numbered: Collection[int] = ()
    """The positions of columns that may repeat an earlier heading, and are then numbered."""
    value_labels: Mapping[int, Mapping[str, str]] = field(default_factory=dict)
    """By column position, the label of each code. Cells hold the codes; 1.0 is keyed as "1"."""
    close: Callable[[], None] = lambda: None
    """Releases a database connection, whether or not the rows were read."""
    frequency: Floats | None = None
    """For each row, how many items, all rated alike, its item stands for. None means one."""
    exclusions_at: int | None = None
    """A position past the columns, at which `read` gives why each row is no rating, or null."""
    not_compared: Mapping[str, int] = field(default_factory=dict)
    """How many of each thing an export holds beside its regions, such as relations."""
    findings: Sequence[Finding] = ()

    def position(self, column: str) -> int | None:
        return next((at for at, n in enumerate(self.columns) if fold(n) == fold(column)), None)


class Input(Frozen):
    """The record of one file, query or frame that was read."""

    name: str
    sha256: str | None = None
    query: str | None = None
    patterns: int | None = None
    """How many patterns of ratings a lazy frame's engine merged its items into, if it did."""
    rows_fetched: int | None = None
    """How many rows of ratings were fetched from a lazy frame's engine."""
