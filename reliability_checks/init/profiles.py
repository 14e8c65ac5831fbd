"""What one column's cells look like, and how the values of several columns go together."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np

from reliability_checks.codes import Floats, Ints, Mask, stable_order
from reliability_checks.frozen import Frozen, field
from reliability_checks.init.hints import Hint, hint_of
from reliability_checks.kinds.numbers import numbers_in
from reliability_checks.kinds.parsing import MISSING_MARKERS
from reliability_checks.sources.column import Column, combine
from reliability_checks.text import fold

_MISSING = f"^({'|'.join(map(re.escape, MISSING_MARKERS))})$"
_DATE_OR_TIME = r"^\d{4}[-/]\d\d[-/]\d\d|^\d\d?[/.]\d\d?[/.]\d{2,4}\b|\d:\d\d:\d\d"
_BRACKETED_LIST = r"""^\[(["'\[\]]|.*[, ].*\]$)|^\{[^:]*\}$"""
_NO_RATINGS: dict[Hint, str] = {
    **dict.fromkeys(("aside", "text", "item", "rater", "person", "source"), "ids, times and notes"),
    **dict.fromkeys(("group", "visit", "question"), "groups, for `by`"),
    "gold": "known answers, for `gold` and `reference: gold`",
    "derived": "named as made from other columns",
}
_COMMONEST = 300
_MOST_COMPARED = 20_000
"""Ratings that are enough to tell whether raters agree at all."""


class ColumnProfile(Frozen, eq=False):
    name: str
    """As a config names the column."""
    heading: str
    """As the file has it: it may be blank, or the same as another's."""
    column: Column
    """Its values are distinct."""
    is_source: bool = False
    """It is not in the file, and holds the name of each row's file or sheet."""
    _group_sizes: dict[tuple[str, ...], Ints] = field(default_factory=dict)

    @cached_property
    def hint(self) -> Hint:
        hint = "source" if self.is_source else hint_of(self.heading)
        is_date = hint not in ("visit", "source") and self.share_matching(_DATE_OR_TIME) > 0.8
        return "aside" if is_date else hint

    @cached_property
    def is_filled(self) -> Mask:
        """For each row."""
        return ~self.column.matching(_MISSING)[self.column.codes]

    @cached_property
    def uses(self) -> Ints:
        """For each value; 0 for those that mean no value."""
        return np.bincount(self.column.codes[self.is_filled], minlength=len(self.column.values))

    @cached_property
    def filled(self) -> int:
        return int(self.uses.sum())

    @cached_property
    def distinct(self) -> int:
        return int(np.count_nonzero(self.uses))

    @property
    def is_complete(self) -> bool:
        """Filled on every row, but for a footer or a few gaps."""
        return self.filled >= 0.9 * len(self.is_filled) - 1

    @property
    def repeats(self) -> bool:
        return self.distinct < 0.95 * self.filled

    @property
    def is_in_long_runs(self) -> bool:
        codes = self.column.codes
        return bool(np.count_nonzero(codes[1:] != codes[:-1]) < len(codes) / 20)

    def share_matching(self, pattern: str) -> float:
        """The share of the filled cells in which this regular expression is found."""
        return float(self.uses[self.column.matching(pattern)].sum() / max(self.filled, 1))

    @cached_property
    def numbers(self) -> Floats:
        """For each row; NaN for a word or no value. Clipped, so that sums of squares are finite."""
        return numbers_in(self.column.values).clip(-1e50, 1e50)[self.column.codes]

    @cached_property
    def known_numbers(self) -> Floats:
        return self.numbers[~np.isnan(self.numbers)]

    @property
    def is_numeric(self) -> bool:
        return len(self.known_numbers) > 0.7 * self.filled

    @cached_property
    def is_whole(self) -> bool:
        return self.is_numeric and bool((self.known_numbers % 1 == 0).all())

    @cached_property
    def is_row_id(self) -> bool:
        """Whether it tells the rows apart as names or serial numbers do, and ratings do not."""
        if self.repeats or not self.is_complete or self.holds_lists:
            return False
        if not self.is_numeric or self.hint in ("item", "person", "rater", "aside"):
            return True
        steps = np.diff(self.known_numbers)
        is_serial = len(steps) > 2 and np.mean(steps == 1) > 0.85
        return self.is_whole and bool(is_serial or (len(steps) > 7 and (steps > 0).all()))

    @cached_property
    def holds_lists(self) -> bool:
        """A comma or a bar may be part of a label. It separates if the parts recur elsewhere."""
        if self.share_matching(_BRACKETED_LIST) > 0.02:
            return True
        if self.is_numeric:
            return False
        cells = [re.split(r"\s*[|;,]\s*", text) for text in self.commonest]
        members = Counter(member for cell in cells for member in cell)
        several = [cell for cell in cells if len(cell) > 1]
        recombined = sum(all(members[member] > 1 for member in cell) for cell in several)
        return recombined >= max(2, 0.7 * len(several))

    @cached_property
    def is_free_text(self) -> bool:
        is_wordy = self.share_matching(r"(\S+\s+){3}\S|^https?:|^\{.*:") > 0.5
        return is_wordy and self.distinct > min(20, self.filled / 2) and not self.holds_lists

    @property
    def why_no_rating(self) -> str | None:
        """Why it is taken to hold no ratings, whatever the other columns are."""
        return _NO_RATINGS.get("aside" if self.is_free_text or self.is_row_id else self.hint)

    @cached_property
    def commonest(self) -> Counter[str]:
        counts = Counter[str]()
        for code in np.argsort(-self.uses, kind="stable")[: min(_COMMONEST, self.distinct)]:
            counts[fold(self.column.names[code])] += int(self.uses[code])
        return counts

    @cached_property
    def _vocabulary(self) -> Counter[str]:
        """The commonest labels, with lists taken apart."""
        counts = Counter[str]()
        for text, uses in self.commonest.items():
            for member in re.split(r"[|;,]", text):
                counts[member.strip("[]{}\"' ").removesuffix(".0")] += uses
        return counts

    @cached_property
    def _central_range(self) -> tuple[float, float]:
        """Without the tails, where a missing-value code would be."""
        low, high = np.quantile(self.known_numbers, [0.1, 0.9], method="nearest")
        return float(low), float(high)

    def shares_scale_with(self, other: ColumnProfile) -> bool:
        """A harsh rater does, and so does one who always gives the same rating."""
        if self.is_numeric and other.is_numeric:
            (low, high), (other_low, other_high) = self._central_range, other._central_range
            gap = max(low - other_high, other_low - high)
            narrow, wide = sorted([high - low, other_high - other_low])
            return gap <= (max(wide, 1) if wide <= 10 else narrow)
        mine, theirs = self._vocabulary, other._vocabulary
        shared = mine.keys() & theirs.keys()
        return any(sum(each[k] for k in shared) > each.total() / 2 for each in (mine, theirs))

    def comparable(self, rows: Ints | slice, codes: dict[str, int] | None) -> Floats:
        """These rows' numbers, or with `codes` a code for each text; NaN for no value."""
        if codes is None:
            return self.numbers[rows]
        column = self.column.take(np.arange(len(self.is_filled))[rows])
        own = [codes.setdefault(fold(text), len(codes)) for text in column.values.to_pylist()]
        return np.where(self.is_filled[rows], np.array(own)[column.codes], np.nan)


Columns = Sequence[ColumnProfile]


def names_of(columns: Iterable[ColumnProfile]) -> tuple[str, ...]:
    return tuple(column.name for column in columns)


def _group_codes(columns: Columns, rows: Mask | slice) -> Ints:
    codes = [each.column.codes[rows] for each in columns]
    return combine(codes, [len(each.column.values) for each in columns])[0]


def group_sizes(columns: Columns) -> Ints:
    """How many rows share each combination of values, among the rows that have them all."""
    known, key = columns[0]._group_sizes, names_of(columns)
    if key not in known:
        rows = np.logical_and.reduce([each.is_filled for each in columns])
        known[key] = np.bincount(_group_codes(columns, rows))
    return known[key]


def repeat_share(columns: Columns) -> float:
    """The share of rows that repeat an earlier row's values in these columns."""
    sizes = group_sizes(columns)
    return float(1 - len(sizes) / sizes.sum()) if len(sizes) else 1.0


def avoided_repeats(first: Columns, second: ColumnProfile) -> float:
    """How many pairs of rows chance would make alike in all these columns, if hardly any are.

    Otherwise 0. Items and raters avoid repeats, since nobody rates an item twice.
    """

    def pairs_alike(columns: Columns) -> float:
        sizes = group_sizes(columns).astype(np.float64)
        return float(sizes @ (sizes - 1)) / 2

    rows = len(second.is_filled)
    expected = pairs_alike(first) * pairs_alike([second]) / max(rows * (rows - 1) / 2, 1)
    return expected if pairs_alike([*first, second]) <= 0.2 * expected else 0.0


def determines(keys: Columns, column: ColumnProfile) -> bool:
    """Whether the rows that are alike in `keys`, of which there are some, are alike in `column`."""
    repeats = repeat_share(keys)
    return repeats > 0.05 and column.is_complete and repeat_share([*keys, column]) >= repeats - 1e-9


def cells_of(columns: Columns, most: int = _MOST_COMPARED) -> Floats:
    """A row for each of the first rows: numbers if all the columns hold them, or else codes."""
    codes: dict[str, int] | None = None if all(each.is_numeric for each in columns) else {}
    rows = slice(max(most // len(columns), 100))
    return np.column_stack([each.comparable(rows, codes) for each in columns])


def agreement_across(columns: Columns, *, transposed: bool = False) -> int:
    """Points, from 0 to 2, for how alike each row's cells are. Transposed, each column's."""
    cells = cells_of(columns).T if transposed else cells_of(columns)
    group = np.arange(len(cells)).repeat(cells.shape[1])
    return _agreement(group, cells.ravel(), are_numbers=all(each.is_numeric for each in columns))


def agreement_within(item: Columns, rating: ColumnProfile) -> int:
    """Points, from 0 to 2, for how alike the ratings on the rows of one item are."""
    group = _group_codes(item, slice(None))
    rows = stable_order(group)[:_MOST_COMPARED]
    values = rating.comparable(rows, None if rating.is_numeric else {})
    return _agreement(group[rows], values, are_numbers=rating.is_numeric)


def _agreement(group: Ints, values: Floats, *, are_numbers: bool) -> int:
    """From kappa, or the correlation of ranks, between neighbouring values of one group."""
    group, values = group[~np.isnan(values)], values[~np.isnan(values)]
    _, code, uses = np.unique(values, return_inverse=True, return_counts=True)
    second = np.flatnonzero(group[1:] == group[:-1]) + 1
    if len(uses) < 2 or not len(second):
        return 0
    by_chance = float(uses @ uses) / len(values) ** 2
    agreement = (np.mean(code[second] == code[second - 1]) - by_chance) / (1 - by_chance)
    if are_numbers:
        rank = (np.cumsum(uses) - uses / 2)[code]
        spread = np.mean((rank[second] - rank[second - 1]) ** 2) / (2 * rank.var())
        agreement = max(agreement, 1 - spread)
    is_beyond_noise = agreement > 2 / np.sqrt(len(second))
    return int(agreement > 0.1) + int(agreement > 0.3) if is_beyond_noise else 0
