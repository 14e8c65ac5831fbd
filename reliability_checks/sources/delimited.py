"""CSV and its relatives."""

import csv
import io
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, islice, pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from reliability_checks.arrays import TEXT, from_strings, to_numpy
from reliability_checks.errors import DataError, counted, quoted
from reliability_checks.frozen import Frozen
from reliability_checks.sources.decoding import refuse_conflict_marker, utf8_blocks
from reliability_checks.sources.header import (
    HEADER_SEARCH_ROWS,
    find_header,
    header_span,
    joined_header,
    named_in,
)
from reliability_checks.sources.source import Batch, InputFile, Request, Source
from reliability_checks.threads import after_the_first

MAX_ROW_BYTES = 32 << 20
MAX_COLUMNS = 100_000
_BLOCK_CELLS = 2_000_000
_SEPARATORS = ("\t", ";", ",", "|", " ")
_NO_SEPARATOR = "\x1f"
"""Reads each line as one cell, for a file whose only column holds lists such as `a|b`."""
_QUOTE = ord('"')
_SENTINEL = "\x1eend"
"""A row added after a block with quotes. If it parses as a row, no quote was left open."""


class _Dialect(Frozen):
    """How a file's first rows read with one separator."""

    separator: str
    names: list[str]
    width: int
    preamble: list[list[str]]
    """The rows down to the header."""
    preamble_bytes: int
    fit: tuple[int, bool, float, bool]
    """Ranks separators: required names found, several columns, even rows, not a space."""


def open_delimited(file: InputFile, request: Request) -> Source:
    csv.field_size_limit(max(csv.field_size_limit(), 2 * MAX_ROW_BYTES))
    blocks = utf8_blocks(file, request.encoding)
    head = next(blocks, b"")
    text = [line.decode() for line in _first_lines(head)]
    found = [s for s in _SEPARATORS if any(s in line for line in text)]
    separators = request.separator or [*(found or ","), _NO_SEPARATOR]
    dialects = [dialect for each in separators if (dialect := _dialect(text, each, request))]
    if not dialects:
        raise DataError(f"{file.name} is empty. Check the export that made it.")
    dialect = max(dialects, key=lambda dialect: dialect.fit)
    if dialect.width > MAX_COLUMNS:
        raise DataError(f"{file.name} has over {MAX_COLUMNS:,} columns. Use the long layout.")
    return Source(
        file.name,
        dialect.names,
        lambda wanted: _batches(
            file, chain([head[dialect.preamble_bytes :]], blocks), dialect, wanted
        ),
        lambda row: f"row {row + len(dialect.preamble) + 1}",
        header=dialect.preamble[-request.header_rows :] if request.header_rows > 1 else (),
    )


def _first_lines(head: bytes) -> list[bytes]:
    """The lines to search for the header: more if quotes may spread a row over several."""
    most = HEADER_SEARCH_ROWS * (20 if b'"' in head else 1)
    lines = head[: 1 << 16].splitlines(keepends=True)
    return (lines if len(lines) > most else head.splitlines(keepends=True))[:most]


def _dialect(lines: list[str], separator: str, request: Request) -> _Dialect | None:
    reader = csv.reader(lines, delimiter=separator)
    rows, ends = [], []
    for row in islice(reader, HEADER_SEARCH_ROWS):
        rows.append(row)
        ends.append(reader.line_num)
    header = find_header(rows, request.required)
    if header is None:
        return None
    span = header_span(rows, header, request.header_rows)
    names = list(request.columns or joined_header(rows[span]))
    # `columns` may repeat a header that the file has, which is then no data.
    has_header = not request.columns or named_in(rows[header], names) == named_in(names, names)
    skipped = min(span.stop, len(rows)) if has_header else 0
    body = [row for row in rows[skipped:] if _filled_width(row)]
    usual = Counter(map(len, body)).most_common(1)[0][0] if body else len(names)
    if usual == len(names) + 1 and separator != "," and _starts_with_row_numbers(body, usual):
        names.insert(0, "")
    padded = usual >= _filled_width(names) and all(_filled_width(r) <= len(names) for r in body)
    width = usual if padded else len(names)
    fitting = sum(len(row) == width for row in body) / max(len(body), 1)
    return _Dialect(
        separator,
        names[:width],
        width,
        rows[:skipped],
        len("".join(lines[: ends[skipped - 1]]).encode()) if skipped else 0,
        (
            named_in([*names, *chain(*rows[span])] if has_header else names, request.required),
            width > 1,
            round(fitting, 1),
            separator != " ",
        ),
    )


def _filled_width(row: Sequence[str]) -> int:
    width = len(row)
    while width and not row[width - 1].strip():
        width -= 1
    return width


def _starts_with_row_numbers(body: list[list[str]], width: int) -> bool:
    """R's `write.table` numbers the rows and gives that column no name."""
    return all(row[0] == str(at) and _filled_width(row) == width for at, row in enumerate(body, 1))


def _batches(
    file: InputFile, blocks: Iterator[bytes], dialect: _Dialect, wanted: Sequence[int]
) -> Iterator[Batch]:
    parser = _Parser(file.name, dialect, wanted)
    pending = bytearray()
    pieces = _likely_rows(_bounded(blocks, dialect.width))
    for piece, parsed in after_the_first(lambda each: (each, parser.quickly(each)), pieces):
        # Text is left pending if its last line end was inside quotes after all.
        if pending:
            pending = pending + piece
            parsed = parser.quickly(pending)
        else:
            pending = piece
        if piece.endswith((b"\n", b"\r")) and (batch := parser.parse(pending, parsed)):
            yield batch
            pending = bytearray()
        if len(pending) > MAX_ROW_BYTES:
            break
    if pending:
        raise DataError(
            f"{file.name}, row {parser.open_row(pending)}: a quote is opened and not closed "
            f"within {MAX_ROW_BYTES >> 20} MB, or the row is longer than that. The file may "
            "be cut short. Get it again, or mend the quote."
        )


def _bounded(blocks: Iterator[bytes], width: int) -> Iterator[bytes]:
    """Cut up blocks with very many lines, since a blank one becomes a whole row of cells."""
    most = max(_BLOCK_CELLS // width, 1)
    for block in blocks:
        content, cuts = np.frombuffer(block, np.uint8), []
        is_end = content == ord("\n")
        if b"\r" in block:
            is_end |= content == ord("\r")
        if np.count_nonzero(is_end) > most:
            cuts = np.flatnonzero(is_end)[most::most].tolist()
        yield from (block[start:stop] for start, stop in pairwise([0, *cuts, len(block)]))


def _likely_rows(blocks: Iterator[bytes]) -> Iterator[bytearray]:
    """Pieces that end in a line end, unless there is none within the limit of a row."""
    rest = bytearray()
    for block in blocks:
        rest += block
        if cut := _last_row_end(rest) or (len(rest) if len(rest) > MAX_ROW_BYTES else 0):
            piece, rest = rest, rest[cut:]
            del piece[cut:]
            yield piece
    if rest:
        yield rest + b"\n"


def _last_row_end(data: bytearray) -> int:
    """The likely end of the last whole row: a line end after an even number of quotes."""

    def line_end(before: int) -> int:
        # A final CR may be half of CRLF.
        return (data.rfind(b"\n", 0, before) + 1) or (data.rfind(b"\r", 0, max(before - 1, 0)) + 1)

    cut = last = line_end(len(data))
    quotes = (
        int(np.count_nonzero(np.frombuffer(data, np.uint8, cut) == _QUOTE)) if b'"' in data else 0
    )
    while quotes % 2 and cut:
        earlier = line_end(data.rfind(b'"', 0, cut))
        quotes -= data.count(b'"', earlier, cut)
        cut = earlier
    return cut or last


class _Parser:
    """Parses successive blocks of whole rows, and knows which row it has reached."""

    def __init__(self, name: str, dialect: _Dialect, wanted: Sequence[int]) -> None:
        self._name, self._dialect, self._wanted = name, dialect, wanted
        self._next_row = len(dialect.preamble) + 1
        self._names = [str(at) for at in range(dialect.width)]
        self._parse = pyarrow.csv.ParseOptions(
            delimiter=dialect.separator, newlines_in_values=True, ignore_empty_lines=False
        )
        self._convert = pyarrow.csv.ConvertOptions(
            include_columns=[self._names[at] for at in wanted],
            column_types={self._names[at]: TEXT for at in wanted},
            check_utf8=False,
        )

    def quickly(self, data: bytearray) -> Batch | None:
        """The rows, where Arrow can be trusted with them. Any thread may ask."""
        block = self._with_sentinel(data)
        batch = self._parse_with_arrow(block)
        is_doubtful = batch and block is not data and self._may_swallow_rows(block, len(batch[0]))
        return None if is_doubtful else batch

    def parse(self, data: bytearray, quick: Batch | None) -> Batch | None:
        """The next rows, given what `quickly` made of them. None if they end inside quotes."""
        batch = quick or self._parse_row_by_row(self._with_sentinel(data))
        if batch and b'"' in data:
            closed = batch[0][-1].as_py() == _SENTINEL
            batch = [column[:-1] for column in batch] if closed else None
        if batch and self._dialect.width == 1:
            self._refuse_conflict(batch[0])
        self._next_row += len(batch[0]) if batch else 0
        return batch

    def _with_sentinel(self, data: bytearray) -> bytearray:
        if b'"' not in data:
            return data
        return data + self._dialect.separator.join([_SENTINEL] * self._dialect.width).encode()

    def _refuse_conflict(self, cells: pa.Array) -> None:
        """With one column, a conflict's markers parse like any other row."""
        for row in np.flatnonzero(to_numpy(pc.starts_with(cells, ">" * 7 + " ")))[:1]:
            refuse_conflict_marker(cells[row].as_py(), f"{self._name}, row {self._next_row + row}")

    def open_row(self, block: bytearray) -> int:
        return self._next_row + sum(1 for _ in self._rows(block, strict=False)) - 1

    def _may_swallow_rows(self, block: bytearray, rows: int) -> bool:
        """Whether some cell holds a line break, and some quote is not at the edge of a cell."""
        content = np.frombuffer(block, np.uint8)
        if np.count_nonzero(content == ord("\n")) < rows:
            return False
        quotes = np.flatnonzero(content == _QUOTE)
        is_edge = np.zeros(256, dtype=np.bool_)
        is_edge[list(f'{self._dialect.separator}"\r\n'.encode())] = True
        before, after = content.take(quotes[::2] - 1, mode="clip"), content.take(quotes[1::2] + 1)
        return not (is_edge.take(before).all() and is_edge.take(after).all())

    def _parse_with_arrow(self, block: bytearray) -> Batch | None:
        read = pyarrow.csv.ReadOptions(
            use_threads=False, block_size=len(block) + 1, column_names=self._names
        )
        try:
            table = pyarrow.csv.read_csv(pa.BufferReader(block), read, self._parse, self._convert)
        except pa.ArrowInvalid:
            return None
        return [c.chunk(0) if c.num_chunks == 1 else c.combine_chunks() for c in table.columns]

    def _rows(self, block: bytearray, *, strict: bool) -> Iterator[list[str]]:
        lines = io.StringIO(block.decode(), newline="")
        return csv.reader(lines, delimiter=self._dialect.separator, strict=strict)

    def _parse_row_by_row(self, block: bytearray) -> Batch | None:
        rows: list[list[str]] = []
        try:
            rows.extend(self._rows(block, strict=True))
        except csv.Error as error:
            if "end of data" in str(error):
                return None
            row = next(islice(self._rows(block, strict=False), len(rows), None))
            if any("\n" in cell for cell in row):
                raise DataError(
                    f"{self._name}, row {self._next_row + len(rows)}: a stray quote joins this row "
                    'to the next ones. Write a quote inside a quoted cell as "".'
                ) from None
            rows = list(self._rows(block, strict=False))
        for at, row in enumerate(rows):
            if len(row) != self._dialect.width:
                rows[at] = self._to_width(row, self._next_row + at)
        return [from_strings([row[column] for row in rows]) for column in self._wanted]

    def _to_width(self, row: list[str], number: int) -> list[str]:
        """Pad or cut a row of another width, if that loses nothing."""
        dialect = self._dialect
        if not _filled_width(row) or row in dialect.preamble[:-1]:
            return [""] * dialect.width
        if len(row) >= _filled_width(dialect.names) and _filled_width(row) <= len(dialect.names):
            return (row + [""] * dialect.width)[: dialect.width]
        refuse_conflict_marker(dialect.separator.join(row), f"{self._name}, row {number}")
        advice = (
            "Put quotes around a cell that holds the separator, such as a decimal comma."
            if len(row) > dialect.width
            else "If the file was cut short, get it again; else complete or remove the row."
        )
        raise DataError(
            f"{self._name}, row {number}: {counted(len(row), 'cell')} where the header has "
            f"{len(dialect.names)}: {quoted(dialect.separator.join(row))}. {advice}"
        )
