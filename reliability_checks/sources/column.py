"""A column of text, held as codes into its values so that each value is cleaned only once."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reliability_checks.arrays import TEXT, blanks, from_numpy, from_strings, spelled, to_numpy
from reliability_checks.codes import Ints, Mask, compact
from reliability_checks.frozen import Frozen
from reliability_checks.ratings import Names
from reliability_checks.sources.distinct import distinct_texts

_FEW_VALUES = 20
_SHORT_TEXT = 1000


class Column(Frozen, eq=False):
    codes: Ints
    held: pa.Array
    """The values. Doubles stay so until their text is wanted, which for geometry it seldom is."""

    @cached_property
    def values(self) -> pa.Array:
        """Trimmed text, blank where there is no value. It may repeat; see `distinct`."""
        return spelled(self.held)

    @staticmethod
    def of(codes: Ints, values: Sequence[str]) -> Column:
        return Column(codes, from_strings(values))

    @staticmethod
    def numbered(size: int) -> Column:
        """Each row's number from 1."""
        codes = np.arange(size, dtype=np.int32)
        return Column(codes, from_numpy(codes + 1).cast(TEXT))

    @staticmethod
    def interleaved(columns: Sequence[Column]) -> Column:
        """The cells of several columns, row by row."""
        codes = np.empty((len(columns[0].codes), len(columns)), dtype=np.int32)
        offset = 0
        for at, column in enumerate(columns):
            codes[:, at] = column.codes + offset
            offset += len(column.values)
        return Column(codes.ravel(), pa.concat_arrays([column.values for column in columns]))

    @property
    def names(self) -> Names:
        values = self.values
        return Names(len(values), lambda code: values[code].as_py(), values)

    @property
    def is_blank(self) -> Mask:
        """For each value, whether it is blank."""
        return blanks(self.held)

    def text(self, row: int) -> str:
        return self.names[self.codes[row]]

    def rows_with(self, flagged: Mask) -> Mask | None:
        """Mask of the rows whose value is flagged, or None if no value is flagged."""
        return flagged[self.codes] if flagged.any() else None

    def take(self, rows: Ints | Mask) -> Column:
        codes, used = compact(self.codes[rows], len(self.held))
        whole = len(used) == len(self.held)
        return Column(codes, self.held if whole else self.held.take(from_numpy(used)))

    def distinct(self) -> Column:
        code, values = distinct_texts([self.values])
        return self if len(values) == len(self.values) else Column(code[self.codes], values)

    def matching(self, pattern: str) -> Mask:
        """For each value, whether it holds this regular expression, in any letter case."""
        if len(self.values) <= _FEW_VALUES and self.values.nbytes <= _SHORT_TEXT:
            # Arrow compiles the pattern on every call, which would be most of a small check.
            # Python's engine backtracks, so a long cell, such as an embedded image, takes it hours.
            found = [re.search(pattern, text, re.IGNORECASE) for text in self.values.to_pylist()]
            return np.array([*map(bool, found)], dtype=np.bool_)
        return to_numpy(pc.match_substring_regex(self.values, pattern, ignore_case=True))


def combine(codes: Sequence[Ints], sizes: Sequence[int]) -> tuple[Ints, Ints]:
    """Return a code for each row's combination of `codes`, and for each such code one row."""
    combined, size = codes[0], sizes[0]
    for other, other_size in zip(codes[1:], sizes[1:], strict=True):
        key: Ints = combined.astype(np.int32 if size * other_size < 2**31 else np.int64)
        key *= other_size
        key += other
        combined, used = compact(key, size * other_size)
        size = len(used)
    if len(codes) == 1:
        combined, used = compact(combined, size)
    example = np.empty(len(used), dtype=np.int32)
    example[combined] = np.arange(len(combined), dtype=np.int32)
    return combined.astype(np.int32, copy=False), example
