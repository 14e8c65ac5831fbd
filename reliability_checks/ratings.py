"""The one data type: sparse ratings, grouped by item, with a frequency for each item."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property, lru_cache
from typing import Any, Literal, Protocol

import numpy as np
from numpy.typing import NDArray

from reliability_checks.codes import (
    Floats,
    Ints,
    Mask,
    compact,
    is_ascending,
    run_lengths,
    run_starts,
    stable_order,
)
from reliability_checks.frozen import Frozen, field, replace

NO_GOLD = -1
_KNOWN_OF_ITEMS = ("starts", "lengths", "sizes", "total_items", "total_ratings", "are_all_shared")
"""The cached properties of `Ratings` that do not depend on its values."""


class Names(Frozen, eq=False):
    """The names behind codes. They are made on demand, since there may be millions."""

    size: int
    lookup: Callable[[int], str]
    texts: Any = None
    """For names from a column, its Arrow array: that of the first `Names`, before any `take`."""
    taken: Ints | None = None
    clusters: Names | None = None
    """For items that come in clusters, the name of each one's. It follows every selection."""

    @staticmethod
    def of(names: Sequence[str]) -> Names:
        return Names(len(names), names.__getitem__)

    def __len__(self) -> int:
        return self.size

    def __getitem__(self, code: int | np.integer[Any]) -> str:
        return self.lookup(int(code))

    def __iter__(self) -> Iterator[str]:
        return map(self.lookup, range(self.size))

    def take(self, codes: Ints) -> Names:
        if len(codes) == self.size and is_ascending(codes, strictly=True):
            return self
        taken = codes if self.taken is None else self.taken[codes]
        clusters = None if self.clusters is None else self.clusters.take(codes)
        return Names(len(codes), lambda code: self[codes[code]], self.texts, taken, clusters)

    @staticmethod
    def joined(parts: Sequence[Names]) -> Names:
        """Selections from the same names, end to end."""
        offsets = np.cumsum([0, *map(len, parts)])

        def lookup(code: int) -> str:
            at = int(offsets.searchsorted(code, side="right")) - 1
            return parts[at][code - offsets[at]]

        origins = np.concatenate([each.origins() for each in parts])
        clusters = [each.clusters for each in parts if each.clusters is not None]
        united = Names.joined(clusters) if clusters else None
        return Names(int(offsets[-1]), lookup, parts[0].texts, origins, united)

    def origins(self) -> Ints:
        """Each name's code before any `take`, which tells the same item in two selections."""
        return np.arange(self.size) if self.taken is None else self.taken


class Contents(Protocol):
    """What each value of a scale holds, where its label cannot say it all. Its kind reads it."""

    def take(self, codes: Ints) -> Contents: ...

    def with_unanswered(self) -> Contents: ...

    def followed_by(self, others: Sequence[Contents]) -> Scale:
        """These values and then the others', which come from the same cleaned ratings."""


class Scale(Frozen, eq=False):
    """The distinct values that a rating can take.

    A declared scale lists the config's `categories` in their order, used or not. Any other lists
    only the values in use: numbers ascending, words alphabetically.
    """

    labels: Names
    scores: Floats | None = None
    """Numbers score by value and declared words by place; other words have no score."""
    declared: bool = False
    sets: tuple[frozenset[str], ...] | None = None
    """For label sets, the members of each value."""
    unanswered: int | None = None
    """The value that stands for a rating which was not given. Only a guard's ratings have one."""
    is_yes_or_no: bool = False
    """For one label against the rest: the first value is that label, and the second its absence."""
    contents: Contents | None = None

    @staticmethod
    @lru_cache(maxsize=1024)
    def yes_or_no(label: str) -> Scale:
        return Scale(Names.of([label, f"not {label}"]), declared=True, is_yes_or_no=True)

    @staticmethod
    def of_numbers(scores: Floats) -> Scale:
        return Scale(Names(len(scores), lambda code: f"{scores[code]:.15g}"), scores)

    def __len__(self) -> int:
        return len(self.labels)

    def take(self, codes: Ints) -> Scale:
        return Scale(
            self.labels.take(codes),
            None if self.scores is None else self.scores[codes],
            self.declared,
            None if self.sets is None else tuple(self.sets[code] for code in codes),
            None if self.unanswered is None else _position(codes, self.unanswered),
            contents=self.contents and self.contents.take(codes),
        )

    def with_unanswered(self) -> Scale:
        """With one more value, at the end. Its score and members stand in, and mean nothing."""
        size, name = len(self), "(no answer)"
        return Scale(
            Names(size + 1, lambda code: self.labels[code] if code < size else name),
            None if self.scores is None else np.append(self.scores, self.scores[-1:]),
            self.declared,
            None if self.sets is None else (*self.sets, frozenset([name])),
            size,
            contents=self.contents and self.contents.with_unanswered(),
        )


class Covariate(Frozen, eq=False):
    """Another column beside each rating: codes into a scale, which has scores if it is numeric."""

    value: Ints
    scale: Scale
    declared: Literal["factor", "number"] | None = None
    """What the config, or the column's type, says that it is. Undeclared numbers are a slope."""

    @property
    def is_factor(self) -> bool:
        return self.declared == "factor" or self.scale.scores is None


class Units(Frozen, eq=False):
    """Sampling units: groups of items that were drawn together, and so are not independent."""

    code: Ints
    """Each item's unit."""
    frequency: Floats
    """By code, how many like units it stands for. Its items' frequencies cover them all."""

    def take(self, items: Ints) -> Units:
        return Units(self.code[items], self.frequency)

    def compacted(self) -> Units:
        code, used = compact(self.code, len(self.frequency))
        return Units(code, self.frequency[used])

    def totals(self, values: Floats) -> Floats:
        """By code, the sum of the items' values that falls to one such unit."""
        return np.bincount(self.code, values, len(self.frequency)) / self.frequency

    @staticmethod
    def joined(parts: Sequence[Units | None]) -> Units | None:
        """For items put end to end. Parts that were taken from one `Units` share its codes."""
        given = [each for each in parts if each is not None]
        if len(given) < len(parts):
            return None
        sources = {id(each.frequency): each.frequency for each in given}
        starts = dict(zip(sources, np.cumsum([0, *map(len, sources.values())]), strict=False))
        codes = [each.code + starts[id(each.frequency)] for each in given]
        return Units(np.concatenate(codes), np.concatenate([*sources.values()]))


class Ratings(Frozen, eq=False):
    """Parallel arrays with one entry per rating. Make one with `build`.

    `item` ascends and skips no code. Every rater code is in use, and a rater rates an item at most
    once, in no set order. `rater` is None when raters are anonymous. An item with frequency 3
    stands for three items rated exactly alike; frequencies are positive whole numbers.
    Codes may be 32-bit: widen them before multiplying.
    """

    item: Ints
    rater: Ints | None
    value: Ints
    frequency: Floats
    scale: Scale
    item_names: Names
    rater_names: Names
    covariates: Mapping[str, Covariate] = field(default_factory=dict)
    gold: Ints | None = None
    """Each item's known answer on the same scale, or NO_GOLD. Set only for a check against gold."""
    units: Units | None = None
    """Against a reference, each item here is one rating: these are the items that were rated."""
    times: Ints | None = None
    """How many anonymous ratings each row stands for; None means one.

    Only a large table of counts has them, and only for a check that `takes_counts`.
    """

    @staticmethod
    def build(
        item: Ints,
        rater: Ints | None,
        value: Ints,
        scale: Scale,
        *,
        item_names: Names,
        rater_names: Names,
        frequency: Floats | None = None,
        covariates: Mapping[str, Covariate] | None = None,
        gold: Ints | None = None,
        units: Units | None = None,
        times: Ints | None = None,
    ) -> Ratings:
        """Group rows by item and drop unused codes. What is said of items goes by their codes."""
        rows = slice(None) if is_ascending(item) else stable_order(item)
        item = item[rows]
        starts = run_starts(item)
        items = item[starts]
        if len(items) and items[-1] != len(items) - 1:
            item = np.arange(len(items), dtype=np.int32).repeat(run_lengths(starts, len(item)))
        if rater is not None:
            rater, raters = compact(rater[rows], len(rater_names))
            rater_names = rater_names.take(raters)
        if gold is None:
            value, scale = in_use(value[rows], scale)
        else:
            gold = gold[items]
            known = gold != NO_GOLD
            both, scale = in_use(np.concatenate([value[rows], gold[known]]), scale)
            value, gold[known] = both[: len(item)], both[len(item) :]
        ratings = Ratings(
            item,
            rater,
            value,
            np.ones(len(items)) if frequency is None else frequency[items],
            scale,
            item_names.take(items),
            rater_names,
            {
                name: Covariate(*in_use(covariate.value[rows], covariate.scale), covariate.declared)
                for name, covariate in (covariates or {}).items()
            },
            gold,
            units and units.take(items),
            None if times is None else times[rows],
        )
        ratings.__dict__["starts"] = starts
        return ratings

    @staticmethod
    def of_pairs(
        first: Ints,
        second: Ints,
        scale: Scale,
        *,
        frequency: Floats,
        item_names: Names,
        raters: tuple[str, str],
        units: Units | None = None,
    ) -> Ratings:
        """Two raters' values side by side, with an item for each pair of them."""
        rows = np.arange(2 * len(first), dtype=np.int32)
        value = np.empty(len(rows), dtype=np.result_type(first, second))
        value[::2], value[1::2] = first, second
        value, scale = in_use(value, scale)
        names = Names.of(raters if len(rows) else ())
        pairs = Ratings(
            rows >> 1, rows & 1, value, frequency, scale, item_names, names, units=units
        )
        twos = np.full(len(first), 2)
        pairs.__dict__.update(
            starts=np.arange(0, len(rows), 2), lengths=twos, sizes=twos, are_all_shared=True
        )
        return pairs

    def with_values(self, value: Ints, scale: Scale) -> Ratings:
        """The same rows with other values. What is known of the items is not worked out again."""
        other = replace(self, value=value, scale=scale)
        other.__dict__.update({name: getattr(self, name) for name in _KNOWN_OF_ITEMS})
        return other

    @property
    def n_items(self) -> int:
        """Item codes in use, not weighted by frequency."""
        return len(self.frequency)

    @property
    def n_raters(self) -> int:
        """Zero when raters are anonymous."""
        return 0 if self.rater is None else len(self.rater_names)

    @cached_property
    def starts(self) -> Ints:
        """Each item's first row, as `np.add.reduceat` takes it."""
        return run_starts(self.item)

    @cached_property
    def lengths(self) -> Ints:
        """The number of rows of each item."""
        return run_lengths(self.starts, len(self.item))

    @cached_property
    def sizes(self) -> Ints:
        """The number of ratings of each item."""
        return self.lengths if self.times is None else np.add.reduceat(self.times, self.starts)

    @cached_property
    def total_items(self) -> float:
        """Weighted by frequency."""
        return float(self.frequency.sum())

    @cached_property
    def total_ratings(self) -> float:
        """Weighted by frequency."""
        return float((self.frequency * self.sizes).sum())

    @cached_property
    def are_all_shared(self) -> bool:
        """Whether every item was rated at least twice."""
        return not np.count_nonzero(self.sizes < 2)

    @property
    def n_ratings(self) -> int:
        """Not weighted by frequency."""
        return len(self.item) if self.times is None else int(self.times.sum())

    def counted(self, values: NDArray[Any], rows: slice | Ints = slice(None)) -> NDArray[Any]:
        """A value for each of these rows, taken as many times as the row has ratings."""
        return values if self.times is None else values * self.times[rows]

    def written_out(self, most: int) -> Ratings:
        """With a row for each rating, but no more than `most` for one that had `times`."""
        if self.times is None:
            return self
        rows = np.arange(len(self.item)).repeat(np.minimum(self.times, most))
        return replace(self, times=None).select(rows)

    @cached_property
    def scores(self) -> Floats:
        """Each rating's score. The gate has checked that the scale has them."""
        if self.scale.scores is None:
            raise TypeError("these ratings are unordered labels")
        return self.scale.scores[self.value]

    def select(self, rows: Mask | Ints | slice) -> Ratings:
        """Keep some ratings. Items, raters and undeclared labels left unused are dropped."""
        return Ratings.build(
            self.item[rows],
            None if self.rater is None else self.rater[rows],
            self.value[rows],
            self.scale,
            item_names=self.item_names,
            rater_names=self.rater_names,
            frequency=self.frequency,
            covariates={k: replace(c, value=c.value[rows]) for k, c in self.covariates.items()},
            gold=self.gold,
            units=self.units,
            times=None if self.times is None else self.times[rows],
        )

    def select_items(self, keep: Mask) -> Ratings:
        return self if keep.all() else self.select(np.repeat(keep, self.lengths))

    def shared(self) -> Ratings:
        """The items rated at least twice."""
        return self if self.are_all_shared else self._shared

    @cached_property
    def _shared(self) -> Ratings:
        return self.select_items(self.sizes >= 2)


def _position(codes: Ints, code: int) -> int | None:
    return next(iter(np.flatnonzero(codes == code).tolist()), None)


def in_use(value: Ints, scale: Scale) -> tuple[Ints, Scale]:
    """The same values on a scale without unused ones, unless it was declared."""
    if scale.declared:
        return value, scale
    value, used = compact(value, len(scale))
    return value, scale if len(used) == len(scale) else scale.take(used)
