"""JSON text as blocks of records: JSON Lines, arrays, wrapping objects, or these end to end."""

from __future__ import annotations

import json
import re
from array import array
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing
from functools import partial
from typing import TYPE_CHECKING, Any

import msgspec
import numpy as np

from reliability_checks.errors import DataError, listed, quoted
from reliability_checks.frozen import Frozen
from reliability_checks.sources.decoding import refuse_conflict_marker, text_blocks
from reliability_checks.sources.json_shapes import Record, records_within
from reliability_checks.sources.source import InputFile, Request
from reliability_checks.threads import after_the_first

if TYPE_CHECKING:
    from reliability_checks.sources.json_arrow import Columns, FieldTypes

Shortcut = Callable[[str], Any]
"""A faster way to read the text of some records with commas between. None where it cannot."""

BLOCK_CHARS = 1 << 17
_SHORTCUT_BLOCKS = 7
_ARROW_BLOCKS = 32
"""Arrow takes up to this many blocks at once."""
MAX_VALUE_CHARS = 256_000_000
"""One record, or one object that wraps all records, has to be parsed whole."""
_WRAPPED_BLOCK_RECORDS = 8192
_GAPS_TRIED = 200

_RECORDS = msgspec.json.Decoder(list[Record])
_SPACE = re.compile("[ \t\n\ufeff]*")
_LAST_GAP = re.compile(r".*\}(?=\s*,\s*\{)", re.DOTALL)


class RecordBlock(Frozen):
    records: list[Record]
    place: Callable[[int], str]
    """Where a user finds the record at this position in the block."""
    exclusions: Sequence[str | None] | None = None
    """In an export, why each record is no rating, or None where it counts."""
    columns: Columns | None = None
    """In place of `records`, their fields as Arrow read them."""

    def __len__(self) -> int:
        return len(next(iter(self.columns.values())) if self.columns else self.records)


def read_blocks(
    file: InputFile,
    request: Request,
    known: Callable[[], FieldTypes | None] = lambda: None,
    *,
    may_be_wrapped: bool = True,
) -> Iterator[RecordBlock]:
    """Lines that hold only the fields which `known` gives may come as `columns`."""
    with closing(text_blocks(file, request.encoding)) as text:
        yield from _Scanner(file.name, text, request, known).blocks(may_be_wrapped)


def read_lists(
    file: InputFile, request: Request, keys: Mapping[str, Shortcut | None]
) -> Iterator[tuple[str, Any]]:
    """In a file that is one object, the records under each of these keys, block by block.

    A block is a list of records, or what the key's shortcut made of their text.
    """
    with closing(text_blocks(file, request.encoding)) as text:
        yield from _Scanner(file.name, text, request, lambda: None).lists(keys)


class _RepeatedKey(ValueError):
    """Parsers keep a repeated key's last value, which could lose a rating."""


def _record_of(pairs: list[tuple[str, Any]]) -> Record:
    record = dict(pairs)
    if len(record) < len(pairs):
        for key, value in pairs:
            if record[key] != value:
                raise _RepeatedKey(key)
    return record


_EXACT = json.JSONDecoder(
    object_pairs_hook=_record_of, parse_constant=lambda word: None if word == "NaN" else word
)


def _count(data: bytes, character: str) -> int:
    """Ten times as fast as `bytes.count`."""
    return int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord(character)))


def _parse_records(members: str) -> list[Record] | None:
    """The records in comma-separated text, or None if it is anything else."""
    text = f"[{members}]"
    try:
        records = _RECORDS.decode(data := text.encode())
        # A repeated key would be dropped, and a colon with it.
        colons = _count(data, ":")
        if colons == sum(map(len, records)) or colons == _count(msgspec.json.encode(records), ":"):
            return records or None
    except (msgspec.DecodeError, ValueError, RecursionError):
        if "NaN" not in text:
            return None
    try:
        return msgspec.convert(_EXACT.decode(text), list[Record]) or None
    except (msgspec.DecodeError, ValueError, RecursionError):
        return None


def _up_to_last_gap(text: str) -> str:
    """The text before what is probably its last gap between two records of the outer array."""
    last, data = _LAST_GAP.match(text), text.encode()
    end, open_lists = len(text), _count(data, "[") - _count(data, "]")
    for _ in range(_GAPS_TRIED):
        if (gap := _LAST_GAP.match(text, 0, end)) is None:
            break
        open_lists -= text.count("[", gap.end(), end) - text.count("]", gap.end(), end)
        end = gap.end()
        if not open_lists:
            return gap.group()
    return last.group() if last else ""


def _on_lines(records: list[Record], lines: Sequence[int]) -> RecordBlock:
    return RecordBlock(records, lambda at: f"line {lines[at]}")


def _of_columns(columns: Columns, first_line: int) -> RecordBlock:
    return RecordBlock([], lambda at: f"line {first_line + at}", columns=columns)


def _numbered(records: list[Record], before: int) -> RecordBlock:
    return RecordBlock(records, lambda at: f"record {before + at + 1}")


class _Scanner:
    """Takes many records in one parse where it can, and else one value at a time.

    Only the second way reports faults, so that each has its exact line.
    """

    def __init__(
        self,
        name: str,
        stream: Iterator[str],
        request: Request,
        known: Callable[[], FieldTypes | None],
    ) -> None:
        self.name, self.stream, self.request, self.known = name, stream, request, known
        self.text, self.at = "", 0
        self.line = 1
        self.records_seen = 0
        self.arrow_from_line = 0

    def lists(self, keys: Mapping[str, Shortcut | None]) -> Iterator[tuple[str, Any]]:
        met: set[str] = set()
        self._pass("{", f"one object with the keys {listed(keys)}")
        while self._peek() == '"':
            key, _ = self._value()
            if key in met:
                raise self._fault(f"the key {quoted(key)} is there twice. Keep one.")
            met.add(key)
            self._pass(":", "a colon")
            if self._peek() == "[" and key in keys:
                yield key, []
                yield from ((key, block) for block in self._members(keys[key]))
            else:
                self._fill(BLOCK_CHARS)  # Half of a number would be a number too.
                self._value()
            if self._peek() != "}":
                self._pass(",", "a comma or the closing }")
        self._pass("}", "a key or the closing }")
        if self._peek():
            raise self._unexpected("the end of the file")

    def _members(self, shortcut: Shortcut | None) -> Iterator[Any]:
        self._advance(self.at + 1)
        pause = 0
        while self._peek() != "]":
            if shortcut and (pause := pause - 1) < 0:
                self._fill(size := _SHORTCUT_BLOCKS * BLOCK_CHARS)
                members = _LAST_GAP.match(self.text, self.at, self.at + size)
                if members and (parsed := shortcut(members.group())) is not None:
                    self._advance(members.end())
                    self._pass_comma()
                    yield parsed
                    continue
                pause = _ARROW_BLOCKS
            yield (self._members_at_once() or self._one_by_one(in_array=True)).records
        self._advance(self.at + 1)

    def _pass(self, mark: str, wanted: str) -> None:
        if self._peek() != mark:
            raise self._unexpected(wanted)
        self._advance(self.at + 1)

    def blocks(self, may_be_wrapped: bool) -> Iterator[RecordBlock]:
        for block in self._documents(may_be_wrapped):
            self.records_seen += len(block)
            yield block
        if not self.records_seen:
            raise DataError(f"{self.name} holds no records.")

    def _documents(self, may_be_wrapped: bool) -> Iterator[RecordBlock]:
        # The first object shows whether objects are records themselves, or wrap them.
        objects_are_records = not may_be_wrapped
        while start := self._peek():
            if start == "[":
                yield from self._array()
            elif objects_are_records:
                yield from self._lines_by_arrow()
                if self._peek() not in ("", "["):
                    yield self._lines_at_once() or self._one_by_one(in_array=False)
            else:
                line, (record, _) = self.line, self._object()
                is_alone = not self.records_seen and not self._peek()
                within = records_within(record, self.request, is_alone, self.name)
                if within is None:
                    objects_are_records = True
                    yield _on_lines([record], [line])
                    continue
                for at in range(0, len(within), _WRAPPED_BLOCK_RECORDS):
                    yield _numbered(within[at : at + _WRAPPED_BLOCK_RECORDS], self.records_seen)

    def _array(self) -> Iterator[RecordBlock]:
        self._advance(self.at + 1)
        while self._peek() != "]":
            block = self._members_at_once() or self._one_by_one(in_array=True)
            yield _numbered(block.records, self.records_seen)
        self._advance(self.at + 1)

    def _lines_by_arrow(self) -> Iterator[RecordBlock]:
        """Stretches are parsed ahead in threads. Where Arrow refuses one, they are put back."""
        if self.line < self.arrow_from_line or not (fields := self.known()):
            return
        from reliability_checks.sources.json_arrow import parse_lines

        taken: deque[bytes] = deque()

        def stretches() -> Iterator[bytes]:
            while data := self._take_lines():
                taken.append(data)
                yield data

        with closing(after_the_first(partial(parse_lines, fields=fields), stretches())) as results:
            while parsed := next(results, None):
                taken.popleft()
                first, (lines, columns) = self.line, parsed
                self.line += lines
                yield _of_columns(columns, first)
        if taken:
            self.arrow_from_line = self.line + _count(taken[0], "\n")
            self.text, self.at = b"".join(taken).decode() + self.text[self.at :], 0

    def _take_lines(self) -> bytes:
        """The next stretch of whole lines, if there are enough to be worth Arrow's while."""
        self._fill(_ARROW_BLOCKS * BLOCK_CHARS // 2)
        start, end = self.at, self.text.rfind("\n", self.at, self.at + _ARROW_BLOCKS * BLOCK_CHARS)
        if end - start < BLOCK_CHARS:
            return b""
        self.at = end + 1
        return self.text[start : self.at].encode()

    def _lines_at_once(self) -> RecordBlock | None:
        self._fill(BLOCK_CHARS)
        end = self.text.rfind("\n", self.at, self.at + BLOCK_CHARS)
        if end < 0:
            return None
        lines = self.text[self.at : end].split("\n")
        numbers: Sequence[int] = range(self.line, self.line + len(lines))
        if not all(lines):
            numbers = array("q", [n for n, line in zip(numbers, lines, strict=True) if line])
        records = _parse_records(",".join(filter(None, lines)))
        if records is None or len(records) != len(numbers):
            return None
        self.line, self.at = self.line + len(lines) - 1, end
        return _on_lines(records, numbers)

    def _members_at_once(self) -> RecordBlock | None:
        self._fill(BLOCK_CHARS)
        # A gap inside a record or a string leaves it open, so what precedes it does not parse.
        members = _up_to_last_gap(self.text[self.at : self.at + BLOCK_CHARS])
        if (records := _parse_records(members)) is None:
            return None
        self._advance(self.at + len(members))
        self._pass_comma()
        return _numbered(records, self.records_seen)

    def _one_by_one(self, *, in_array: bool) -> RecordBlock:
        records, lines, size = [], array("q"), 0
        while size < BLOCK_CHARS:
            lines.append(self.line)
            record, length = self._object()
            records.append(record)
            size += length
            if in_array:
                self._pass_comma()
            if self._peek() != "{":
                break
        return _on_lines(records, lines)

    def _pass_comma(self) -> None:
        following = self._peek()
        if following == ",":
            self._advance(self.at + 1)
        elif following != "]":
            raise self._unexpected("a comma or the closing ]")

    def _object(self) -> tuple[Record, int]:
        """The object that starts here, and the length of its text."""
        if self._peek() != "{":
            raise self._unexpected('a record such as {"item": 1, "rater": "a", "rating": 3}')
        return self._value()

    def _value(self) -> tuple[Any, int]:
        while True:
            try:
                record, end = _EXACT.raw_decode(self.text, self.at)
            except json.JSONDecodeError as error:
                self._read_more_or_raise(error)
            except _RepeatedKey as error:
                raise self._fault(
                    f"the object that starts here has the key {quoted(error.args[0])} twice, "
                    "with different values. Keep one."
                ) from None
            except RecursionError:
                raise self._fault("values are nested too deeply to be ratings.") from None
            except ValueError:
                raise self._fault("a number has thousands of digits.") from None
            else:
                length = end - self.at
                self._advance(end)
                return record, length

    def _read_more_or_raise(self, error: json.JSONDecodeError) -> None:
        """Get more text if the parser only ran out of it; else raise the fault."""
        held = len(self.text) - self.at
        ran_out = error.msg.startswith("Unterminated") or len(self.text) - error.pos < 16
        if ran_out and held > MAX_VALUE_CHARS:
            raise self._fault(
                f"one object is longer than the limit of {MAX_VALUE_CHARS:,} characters. "
                "Save the records as JSON Lines or as a plain array, which have no limit."
            ) from None
        if ran_out and self._fill(min(max(16 * held, BLOCK_CHARS), MAX_VALUE_CHARS + 1)):
            return
        start = self.line
        self._advance(min(error.pos, len(self.text.rstrip())))
        where = "" if start == self.line else f" in the record that starts on line {start}"
        reason = error.msg.removesuffix(" at").removesuffix(" starting")
        raise self._fault(
            f"not valid JSON{where} ({reason}). Mend it; if the file is cut short, export it again."
        ) from None

    def _peek(self) -> str:
        """Move to the next character that is not a space, and return it; nothing at the end."""
        while True:
            if space := _SPACE.match(self.text, self.at):
                self._advance(space.end())
            if self.at < len(self.text) or not self._fill(BLOCK_CHARS):
                return self.text[self.at : self.at + 1]

    def _advance(self, to: int) -> None:
        if (first := self.text.find("\n", self.at, to)) >= 0:  # Far faster, on one long line.
            self.line += self.text.count("\n", first, to)
        self.at = to

    def _fill(self, size: int) -> bool:
        """Hold `size` unread characters, if the file has them. Says whether any were added."""
        lacking, more = size - (len(self.text) - self.at), []
        while lacking > 0 and (block := next(self.stream, "")):
            more.append(block)
            lacking -= len(block)
        if more:
            self.text, self.at = "".join([self.text[self.at :], *more]), 0
        return bool(more)

    def _unexpected(self, wanted: str) -> DataError:
        if found := self.text[self.at : self.at + 40].partition("\n")[0]:
            return self._fault(f"expected {wanted}, but found {quoted(found)}.")
        return self._fault(
            "the file ends before its closing bracket. It is cut short: export it again."
        )

    def _fault(self, message: str) -> DataError:
        rest_of_line = self.text[self.at : self.at + 100].partition("\n")[0]
        refuse_conflict_marker(rest_of_line, f"{self.name}, line {self.line}")
        return DataError(f"{self.name}, line {self.line}: {message}")
