"""A sampled column, and what its cells look like."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reliability_checks.cleaning.columns import is_saved_index
from reliability_checks.init.headings import Role, role_of
from reliability_checks.kinds.numbers import numbers_in
from reliability_checks.kinds.parsing import MISSING_MARKERS
from reliability_checks.ratings import Floats, Ints, Mask
from reliability_checks.sources.column import Column, combine
from reliability_checks.text import fold

_MISSING = f"^({'|'.join(map(re.escape, MISSING_MARKERS))})$"
_MOMENT = r"^\d{4}-\d\d-\d\d|^\d\d?[/.]\d\d?[/.]\d{2,4}\b|\d:\d\d:\d\d"
_COMMONEST = 300
_SHORT_SCALE = 10


@dataclass(frozen=True, eq=False)
class Field:
    name: str
    """As a config names the column."""
    heading: str
    column: Column
    """Its values are distinct."""

    @cached_property
    def role(self) -> Role:
        if self.share(self.column.matching(_MOMENT)) > 0.8:
            return "visit" if role_of(self.heading) == "visit" else "aside"
        return role_of(self.heading)

    @cached_property
    def is_filled(self) -> Mask:
        """For each row."""
        return ~self.column.matching(_MISSING)[self.column.codes]

    @cached_property
    def uses(self) -> Ints:
        """For each value; 0 for those that mean no value."""
        return np.bincount(self.column.codes[self.is_filled], minlength=len(self.column.values))

    @property
    def filled(self) -> int:
        return int(self.uses.sum())

    @property
    def distinct(self) -> int:
        return int(np.count_nonzero(self.uses))

    @property
    def is_complete(self) -> bool:
        """But for a footer or a slip."""
        return self.filled >= 0.9 * len(self.is_filled) - 1 and self.filled > 0

    @property
    def repeats(self) -> bool:
        return self.distinct < 0.95 * self.filled

    def share(self, flagged: Mask) -> float:
        """The share of the filled cells that hold a flagged value."""
        return float(self.uses[flagged].sum() / max(self.filled, 1))

    @cached_property
    def numbers(self) -> Floats:
        """For each row; NaN for a word or no value."""
        return numbers_in(self.column.values)[self.column.codes]

    @cached_property
    def known_numbers(self) -> Floats:
        return self.numbers[~np.isnan(self.numbers)].clip(-1e100, 1e100)

    @property
    def is_numeric(self) -> bool:
        return len(self.known_numbers) > 0.7 * self.filled

    @property
    def is_whole(self) -> bool:
        return self.is_numeric and bool((self.known_numbers % 1 == 0).all())

    @cached_property
    def bulk(self) -> tuple[float, float]:
        """The range of the numbers, less the ends, where a missing code would be."""
        low, high = np.quantile(self.known_numbers, [0.1, 0.9], method="nearest")
        return float(low), float(high)

    @cached_property
    def is_serial(self) -> bool:
        """Whether it numbers the rows."""
        if is_saved_index(fold(self.name)) and not self.repeats:
            return True
        steps = np.diff(self.known_numbers)
        return self.is_whole and len(steps) > 2 and bool(np.mean(steps == 1) > 0.85)

    @cached_property
    def is_shuffled_serial(self) -> bool:
        is_distinct = self.is_whole and self.distinct == self.filled > 10
        return is_distinct and bool(np.ptp(self.known_numbers) < self.filled)

    @cached_property
    def is_bracketed(self) -> bool:
        return self.share(self.column.matching(r"""^\[(["'\[\]]|.*[, ].*\]$)|^\{[^:]*\}$""")) > 0.02

    @cached_property
    def holds_lists(self) -> bool:
        """A comma or a bar may also be part of a label: members of lists recur in other cells."""
        if self.is_bracketed or self.is_numeric:
            return self.is_bracketed
        cells = [re.split(r"\s*[|;,]\s*", text) for text in self.commonest]
        members = Counter(member for cell in cells for member in cell)
        several = [cell for cell in cells if len(cell) > 1]
        mixed = sum(all(members[member] > 1 for member in cell) for cell in several)
        return mixed >= max(2, 0.7 * len(several))

    @cached_property
    def is_prose(self) -> bool:
        wordy = self.share(self.column.matching(r"(\S+\s+){3}\S|^https?:|^\{.*:"))
        return wordy > 0.5 and self.distinct > min(20, self.filled / 2) and not self.holds_lists

    @cached_property
    def commonest(self) -> Counter[str]:
        counts = Counter[str]()
        for code in np.argsort(-self.uses, kind="stable")[: min(_COMMONEST, self.distinct)]:
            counts[fold(self.column.names[code])] += int(self.uses[code])
        return counts

    @cached_property
    def vocabulary(self) -> Counter[str]:
        """The commonest labels, with lists taken apart."""
        counts = Counter[str]()
        for text, uses in self.commonest.items():
            for member in re.split(r"[|;,]", text):
                counts[member.strip("[]{}\"' ").removesuffix(".0")] += uses
        return counts

    def is_like(self, other: Field) -> bool:
        """Whether the two could be on one scale. A rater who is harsh or lazy still is."""
        if self.is_numeric and other.is_numeric:
            (low, high), (other_low, other_high) = self.bulk, other.bulk
            wide = max(high - low, other_high - other_low)
            gap = max(low - other_high, other_low - high)
            return gap <= 0 or gap <= max(wide, 1) <= _SHORT_SCALE or self._follows(other)
        mine, theirs = self.vocabulary, other.vocabulary
        shared = mine.keys() & theirs.keys()
        return any(sum(each[k] for k in shared) > each.total() / 2 for each in (mine, theirs))

    def _follows(self, other: Field) -> bool:
        """Whether the two rise together, over ranges of a like size."""
        rows = ~np.isnan(self.numbers) & ~np.isnan(other.numbers)
        first, second = (each.numbers[rows].clip(-1e50, 1e50) for each in (self, other))
        if len(first) < 4 or not second.std() / 3 < first.std() < 3 * second.std():
            return False
        return bool(np.corrcoef(first, second)[0, 1] > 0.5)


def names_of(fields: Iterable[Field]) -> list[str]:
    return [field.name for field in fields]


def group_sizes(fields: Sequence[Field]) -> Ints:
    """How many rows share each combination of values, among the rows that have them all."""
    rows = np.logical_and.reduce([field.is_filled for field in fields])
    codes = [field.column.codes[rows] for field in fields]
    return np.bincount(combine(codes, [len(field.column.values) for field in fields])[0])


def repeat_share(fields: Sequence[Field]) -> float:
    """The share of rows that repeat an earlier row's values in these columns."""
    sizes = group_sizes(fields)
    return float(1 - len(sizes) / sizes.sum()) if len(sizes) else 1.0


def pairs_alike(fields: Sequence[Field]) -> float:
    sizes = group_sizes(fields).astype(np.float64)
    return float(sizes @ (sizes - 1)) / 2


def crossing(first: Sequence[Field], second: Field) -> float:
    """How many repeats of a pair of values chance would give, if there are next to none.

    Items and raters cross like that. Two raters' columns repeat their pairs more than by chance.
    """
    rows = len(second.is_filled)
    expected = pairs_alike(first) * pairs_alike([second]) / max(rows * (rows - 1) / 2, 1)
    return expected if expected >= 1 and pairs_alike([*first, second]) <= 0.2 * expected else 0.0


def determines(keys: Sequence[Field], field: Field) -> bool:
    """Whether rows that are alike in `keys`, of which there are some, are alike in `field`."""
    if (repeats := repeat_share(keys)) < 0.05:
        return False
    return field.is_complete and repeat_share([*keys, field]) >= repeats - 1e-9
