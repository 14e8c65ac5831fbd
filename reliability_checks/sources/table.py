"""The columns that are needed, read once from all of a dataset's sources."""

from __future__ import annotations

from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from reliability_checks.codes import Floats, Ints, Mask
from reliability_checks.errors import DataError, did_you_mean, listed, quoted
from reliability_checks.findings import Finding
from reliability_checks.frozen import Frozen, replace
from reliability_checks.sources.batches import EncodedBatch, Piece, as_piece, join
from reliability_checks.sources.column import Column
from reliability_checks.sources.source import Batch, Source
from reliability_checks.text import fold
from reliability_checks.threads import after_the_first

MAX_RATINGS = 500_000_000
MAX_EMPTY_ROWS = 2_000_000
"""Beyond ten for each value. They compress to almost nothing, yet cost as much as any row."""
MAX_EMPTY_CELLS = 100_000_000
UNNAMED = "unnamed: "
ITEM_JOINER = " / "
_SMALL_TABLE = 10_000


class SourceRows(Frozen):
    """The stretch of a table's rows that came from one source."""

    name: str
    start: int
    headings: Mapping[str, str]
    """Every column of the source, read or not, by its key."""
    place: Callable[[int], str]
    fields: Mapping[str, str]
    header: Sequence[Mapping[str, str]]
    """The rows of a header that has several, by key."""


class Table(Frozen, eq=False):
    columns: Mapping[str, Column]
    """By key, in the order of the file."""
    parts: Sequence[SourceRows]
    size: int
    value_labels: Mapping[str, Mapping[str, str]]
    origin: Ints | None = None
    """Each row's position as it was read, once some have been dropped."""
    breaks: Sequence[int] = ()
    """The positions, as read, at which files that were joined end to end begin."""
    ordered: bool = True
    """False for the rows of a lazy frame, which come in no fixed order."""
    raters_numbered: bool = False
    """The rater column names nobody: it only shows which of an item's rows share a rater."""
    made: frozenset[str] = frozenset()
    """The keys of the columns that templates made. They describe ratings, and hold none."""
    findings: tuple[Finding, ...] = ()
    frequency: Floats | None = None
    """For each row, how many items, all rated alike, its item stands for. None means one."""
    exclusions: Column | None = None
    """For each row of an export, why it is no rating, such as `rejected`. Blank if it counts."""
    categorical: frozenset[str] = frozenset()
    """The keys of the columns that came as pandas categories or Arrow dictionaries."""

    def count(self, rows: Ints | None = None) -> int:
        """How many rows these stand for, given their frequencies. By default, all rows."""
        if (frequency := self.frequency) is None:
            return self.size if rows is None else len(rows)
        return round(float(frequency[slice(None) if rows is None else rows].sum()))

    @property
    def name(self) -> str:
        more = len(self.parts) - 1
        return self.parts[0].name + (f" and {more:,} more" if more else "")

    def has(self, name: str) -> bool:
        return all(fold(name) in part.headings for part in self.parts)

    def heading(self, key: str) -> str:
        return next(part.headings[key] for part in self.parts if key in part.headings)

    def column(self, name: str, advice: str = "") -> Column:
        key = fold(name)
        for part in self.parts:
            if key not in part.headings:
                names = [each for each in part.headings.values() if each]
                raise DataError(
                    f"{part.name} has no column {quoted(name)}.{did_you_mean(name, names)} "
                    f"Its columns are {listed(names, 40)}. {advice}".strip()
                )
        return self.columns[key]

    def positions(self) -> Ints:
        return np.arange(self.size) if self.origin is None else self.origin

    def file_edges(self) -> Ints:
        """The first row of each file, counting those that were joined end to end, then the size."""
        starts = np.array(sorted([*(part.start for part in self.parts), *self.breaks]))
        starts = starts if self.origin is None else self.origin.searchsorted(starts)
        return np.append(starts, self.size)

    def locate(self, row: int) -> str:
        row = int(row if self.origin is None else self.origin[row])
        part = self.parts[bisect_right(self.parts, row, key=lambda part: part.start) - 1]
        return f"{part.name}, {part.place(row - part.start)}"

    def without(self, rows: Ints) -> Table:
        if not len(rows):
            return self
        keep: Mask = np.ones(self.size, dtype=np.bool_)
        keep[rows] = False
        return replace(
            self,
            columns={key: column.take(keep) for key, column in self.columns.items()},
            size=self.size - len(rows),
            origin=self.positions()[keep],
            frequency=None if self.frequency is None else self.frequency[keep],
            exclusions=self.exclusions and self.exclusions.take(keep),
        )


def pattern_name(item: str, frequency: float) -> str:
    """The name of an example item, which says how many items it stands for."""
    return item if frequency == 1 else f"{frequency:,.0f} items like {item}"


def keys_of(source: Source) -> list[str]:
    """The key of each column: its folded name, or what pandas calls a column that has none."""
    keys = [fold(name) or f"{UNNAMED}{at}" for at, name in enumerate(source.columns)]
    seen: Counter[str] = Counter()
    for at in source.numbered:
        seen[key := keys[at]] += 1
        keys[at] = key if seen[key] == 1 else f"{key}\n{seen[key]}"
    return keys


def read_table(
    sources: Iterable[Source],
    keys_to_read: Callable[[Source], Collection[str]],
    ids: Collection[str],
    verbatim: Collection[str] = (),
) -> Table:
    """Join the sources end to end. The columns in `ids` get one code for each distinct value.

    Cells are trimmed and composed, except in the columns that are `verbatim`.
    """
    pieces: dict[str, list[Piece]] = {}
    value_labels: dict[str, Mapping[str, str]] = {}
    exclusions: list[Piece] = []
    frequencies: list[Floats] = []
    parts, size = [], 0
    for source in sources:
        try:
            keys = keys_of(source)
            positions = _positions(source, keys, keys_to_read(source))
            extra = [] if source.exclusions_at is None else [source.exclusions_at]
            wanted = [*positions.values(), *extra]
            untouched = [at for key, at in positions.items() if key in verbatim]
            batches = _encoded(source, wanted, untouched)
            encoded = [*_within_limits(source, size, batches)] if positions else []
        finally:
            source.close()
        rows = sum(batch[0].rows for batch in encoded)
        for key in pieces.keys() - positions.keys():
            pieces[key] += _blanks(rows)
        for at, key in enumerate(positions):
            if key not in pieces:
                pieces[key] = _blanks(size)
            pieces[key] += [batch[at] for batch in encoded]
            _merge_labels(value_labels, key, source, positions[key])
        if extra and rows:
            exclusions += _blanks(size - sum(batch.rows for batch in exclusions))
            exclusions += [batch[-1] for batch in encoded]
        elif exclusions:
            exclusions += _blanks(rows)
        if source.frequency is not None:
            frequencies.append(source.frequency)
        headings = {key: name.strip() for key, name in zip(keys, source.columns, strict=True)}
        header = [dict(zip(keys, row, strict=False)) for row in source.header]
        parts.append(SourceRows(source.name, size, headings, source.place, source.fields, header))
        size += rows
        del encoded
    categorical = frozenset(k for k in pieces if any(b.is_categorical for b in pieces[k]))
    with ThreadPoolExecutor(2) as worker:
        others = {
            key: worker.submit(join, pieces[key], distinct=False)
            for key in pieces
            if key not in ids and size > _SMALL_TABLE
        }
        own = {key: join(pieces[key], distinct=key in ids) for key in pieces if key not in others}
        columns = {key: own[key] if key in own else others[key].result() for key in pieces}
    return Table(
        columns,
        parts,
        size,
        value_labels,
        frequency=np.concatenate(frequencies) if frequencies else None,
        categorical=categorical,
        exclusions=join(exclusions, distinct=True) if exclusions else None,
    )


def _blanks(rows: int) -> list[Piece]:
    return [EncodedBatch.blank(rows)] if rows else []


def _positions(source: Source, keys: list[str], wanted: Collection[str]) -> dict[str, int]:
    positions: dict[str, int] = {}
    for at, key in enumerate(keys):
        if key in wanted and positions.setdefault(key, at) != at:
            raise DataError(
                f"{source.name} has two columns called {quoted(source.columns[at])} "
                f"(numbers {positions[key] + 1} and {at + 1}). Rename one."
            )
    return positions


def _encoded(source: Source, wanted: list[int], verbatim: list[int]) -> Iterator[list[Piece]]:
    """Encode the columns batch by batch, while the next batch is parsed."""

    def encode_batch(batch: Batch) -> list[Piece]:
        pieces = []
        for at, cells in zip(wanted, batch, strict=True):
            try:
                pieces.append(as_piece(cells, verbatim=at in verbatim))
            except DataError as error:
                where = f"{source.name}, column {quoted(source.columns[at])}"
                raise DataError(f"{where}: {error} Name a column of plain values.") from None
        return pieces

    return after_the_first(encode_batch, (each for each in source.read(wanted) if len(each[0])))


def _within_limits(
    source: Source, rows: int, batches: Iterable[list[Piece]]
) -> Iterator[list[Piece]]:
    """Stop as soon as a source is too large. `rows` were read before it."""
    empty_rows = 0
    for batch in batches:
        size, values = batch[0].rows, 0
        for piece in batch:
            values += piece.filled() if values < size else 0
        rows += size
        filled = min(values, size)
        empty_rows += size - filled - 10 * filled
        refuse_too_many_rows(source.name, rows)
        if empty_rows > (most := min(MAX_EMPTY_ROWS, MAX_EMPTY_CELLS // len(batch))):
            raise DataError(
                f"{source.name} is nearly all empty rows: they pass the limit of {most:,}. "
                "Remove them, or check the export that made it."
            )
        yield batch


def refuse_too_many_rows(name: str, rows: int) -> None:
    if rows > MAX_RATINGS:
        raise DataError(f"{name} takes the data past {MAX_RATINGS:,} rows. Split it.")


def _merge_labels(known: dict[str, Mapping[str, str]], key: str, source: Source, at: int) -> None:
    labels, earlier = source.value_labels.get(at, {}), known.get(key, {})
    for code, label in labels.items():
        if fold(earlier.get(code, label)) != fold(label):
            raise DataError(
                f"{source.name} labels {code} in {quoted(source.columns[at])} as {quoted(label)}, "
                f"but an earlier file as {quoted(earlier[code])}. Give the files one coding."
            )
    known[key] = {**earlier, **labels}
