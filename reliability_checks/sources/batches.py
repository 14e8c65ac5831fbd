"""Batches of cells of any type become one `Column`."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import groupby
from typing import cast

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reliability_checks.arrays import (
    TEXT,
    blanks,
    from_numpy,
    from_strings,
    raw_bytes,
    spelled,
    text_scalar,
    to_numpy,
    with_nan_for_null,
)
from reliability_checks.codes import Ints
from reliability_checks.errors import DataError
from reliability_checks.frozen import Frozen, replace
from reliability_checks.sources.cells import bytes_text, hex_text
from reliability_checks.sources.column import Column
from reliability_checks.sources.distinct import distinct_texts

_SAMPLE = 2048
_SMALL = 1024
_PLAIN = (TEXT, pa.int64(), pa.float64())
_BLANK = text_scalar("")


class EncodedBatch(Frozen):
    """One batch of a column: values with a code for each row, or with the length of each run."""

    rows: int
    values: pa.Array
    codes: Ints | None = None
    runs: Ints | None = None
    is_categorical: bool = False

    @staticmethod
    def blank(rows: int) -> EncodedBatch:
        return EncodedBatch(rows, from_strings([""]), codes=np.zeros(rows, dtype=np.int8))

    def filled(self) -> int:
        """How many rows have a value."""
        has_text = ~blanks(self.values)
        return (
            self.rows
            if has_text.all()
            else int(np.count_nonzero(self.per_row(has_text.view(np.int8))))
        )

    def per_row(self, per_value: Ints) -> Ints:
        if self.codes is not None:
            return per_value.take(self.codes)
        return per_value if self.runs is None else per_value.repeat(self.runs)


class SmallBatch(Frozen):
    """Cells that wait to be encoded with their neighbours, as there may be thousands of files."""

    cells: pa.Array
    verbatim: bool

    is_categorical = False

    @property
    def rows(self) -> int:
        return len(self.cells)

    def filled(self) -> int:
        empty = blanks(self.cells).sum() if self.cells.type == TEXT else self.cells.null_count
        return self.rows - int(empty)


Piece = EncodedBatch | SmallBatch


def as_piece(cells: pa.Array, *, verbatim: bool = False) -> Piece:
    is_small = len(cells) <= _SMALL and cells.type in _PLAIN
    return SmallBatch(cells, verbatim) if is_small else _encode(cells, verbatim=verbatim)


def _gathered(pieces: list[Piece]) -> Iterator[EncodedBatch]:
    def sort_of(piece: Piece) -> tuple[pa.DataType, bool] | None:
        return (piece.cells.type, piece.verbatim) if isinstance(piece, SmallBatch) else None

    for sort, run in groupby(pieces, sort_of):
        if sort is None:
            yield from cast(Iterator[EncodedBatch], run)
        else:
            cells = pa.concat_arrays([each.cells for each in cast(Iterator[SmallBatch], run)])
            yield _encode(cells, verbatim=sort[1])


def _encode(cells: pa.Array, *, verbatim: bool) -> EncodedBatch:
    tidy: Callable[[pa.Array], pa.Array] = as_text if verbatim else tidied
    if pa.types.is_dictionary(cells.type):
        texts = as_text(cells.dictionary).take(cells.indices)
        return replace(_encode(texts, verbatim=verbatim), is_categorical=True)
    if cells.type == pa.float64():
        cells, tidy = with_nan_for_null(cells), lambda doubles: doubles
    elif not pa.types.is_integer(cells.type) and (cells.null_count or cells.type != pa.string()):
        cells = as_text(cells)
    if len(cells) > _SAMPLE and not cells.null_count and _runs_are_distinct(cells[:_SAMPLE]):
        # In a column of ids only neighbours are equal, so comparing them beats hashing.
        is_new = np.append(True, to_numpy(pc.not_equal(cells[1:], cells[:-1])))
        if is_new.all():
            return EncodedBatch(len(cells), tidy(cells))
        runs = np.diff(np.flatnonzero(is_new), append=len(cells))
        heads = cells.filter(from_numpy(is_new))
        return EncodedBatch(len(cells), tidy(heads), runs=_narrow(runs, int(runs.max())))
    encoded = pc.dictionary_encode(cells, null_encoding="encode")
    codes = _narrow(to_numpy(encoded.indices), len(encoded.dictionary))
    return EncodedBatch(len(cells), tidy(encoded.dictionary), codes=codes)


def join(given: list[Piece], *, distinct: bool) -> Column:
    """Join the batches into one column, emptying `given` to free their memory.

    Merging equal values is costly where few repeat, so there it is done only if `distinct`.
    """
    pieces = [*_gathered(given)]
    given.clear()
    chunks = [piece.values for piece in pieces] or [from_strings([])]
    if distinct or any(chunk.type == TEXT for chunk in chunks):
        chunks = [*map(spelled, chunks)]
    if distinct or all(piece.codes is not None for piece in pieces):
        code, values = distinct_texts(chunks)
    else:
        values = pa.concat_arrays(chunks)
        code = np.arange(len(values), dtype=np.int32)
    del chunks
    codes = np.empty(sum(piece.rows for piece in pieces), dtype=np.int32)
    row, value = len(codes), len(code)
    while pieces:
        piece = pieces.pop()
        codes[row - piece.rows : row] = piece.per_row(code[value - len(piece.values) : value])
        row, value = row - piece.rows, value - len(piece.values)
    return Column(codes, values)


def _narrow(numbers: Ints, largest: int) -> Ints:
    return numbers.astype(np.min_scalar_type(-largest - 1), copy=False)


def _runs_are_distinct(sample: pa.Array) -> bool:
    runs = 1 + pc.not_equal(sample[1:], sample[:-1]).true_count
    return bool(len(pc.unique(sample)) > 0.9 * runs)


def tidied(values: pa.Array) -> pa.Array:
    """The values as trimmed text in Unicode's composed form."""
    texts = as_text(values)
    content = raw_bytes(texts)
    if content.max(initial=0) > 127:
        # NFKC only where there are full-width forms: it would also turn a superscript into a digit.
        is_wide = pc.match_substring_regex(texts, "[\uff01-\uff5e]")
        if is_wide.true_count:
            texts = pc.if_else(is_wide, pc.utf8_normalize(texts, "NFKC"), texts)
        return pc.utf8_trim(pc.utf8_trim_whitespace(pc.utf8_normalize(texts, "NFC")), "\ufeff")
    return pc.ascii_trim_whitespace(texts) if content.min(initial=255) <= 32 else texts


def as_text(cells: pa.Array) -> pa.Array:
    """Cells of any type as text, blank for null."""
    if cells.type == TEXT and not cells.null_count:
        return cells
    try:
        return pc.coalesce(_cast_to_text(cells), _BLANK)
    except (pa.ArrowException, UnicodeError):
        raise DataError(f"Cells of type {cells.type} cannot be read as text.") from None


def _cast_to_text(cells: pa.Array) -> pa.Array:
    """Cells as a person would type them, keeping nulls."""
    kind = cells.type
    if pa.types.is_floating(kind):
        return spelled(cells)
    if pa.types.is_decimal(kind):
        # Without the zeros of its scale, 1.000 equals the 1 of another file or of the config.
        return pc.replace_substring_regex(
            cells.cast(TEXT), r"^(0)E.*|(\.\d*[1-9])0+$|\.0+$", r"\1\2"
        )
    if pa.types.is_fixed_size_binary(kind):
        return from_strings([hex_text(cell) if cell else "" for cell in cells.to_pylist()])
    if kind in (pa.binary(), pa.large_binary(), pa.binary_view()):
        encoded = pc.dictionary_encode(cells.cast(pa.large_binary()))
        return from_strings([*map(bytes_text, encoded.dictionary.to_pylist())]).take(
            encoded.indices
        )
    if pa.types.is_timestamp(kind):
        return pc.replace_substring_regex(cells.cast(TEXT), r"( 00:00:00)?(\.0+)?$", "")
    if isinstance(kind, pa.ListType | pa.LargeListType | pa.FixedSizeListType):
        return _lists_as_text(cells)
    if isinstance(kind, pa.BaseExtensionType):
        return from_strings(["" if cell is None else str(cell) for cell in cells.to_pylist()])
    return cells.cast(TEXT)


def _lists_as_text(cells: pa.Array) -> pa.Array:
    """Lists as JSON text, the form in which they arrive from text files."""
    if pa.types.is_nested(cells.type.value_type):
        import json

        lists = cells.to_pylist()
        return from_strings(["" if c is None else json.dumps(c, default=str) for c in lists])
    lists = cells.cast(pa.large_list(cells.type.value_type))
    members = as_text(lists.flatten())
    members = pc.replace_substring(pc.replace_substring(members, "\\", "\\\\"), '"', '\\"')
    quote = text_scalar('"')
    members = pc.binary_join_element_wise(quote, members, quote, _BLANK)
    lengths = pc.coalesce(pc.list_value_length(lists), from_numpy(np.zeros(1, np.int64))[0])
    offsets = from_numpy(np.append(0, np.cumsum(to_numpy(lengths))))
    joined = pc.binary_join(pa.LargeListArray.from_arrays(offsets, members), text_scalar(", "))
    written = pc.binary_join_element_wise(text_scalar("["), joined, text_scalar("]"), _BLANK)
    return pc.if_else(cells.is_valid(), written, _BLANK)
