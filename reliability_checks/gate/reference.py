"""Raters held against gold answers, against the others' consensus, or against one of them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from reliability_checks.cleaning.filters import unknown_rater
from reliability_checks.cleaning.groups import Group
from reliability_checks.config.models import Check
from reliability_checks.errors import DataError
from reliability_checks.gate.slices import Slice, in_name_order, two_raters
from reliability_checks.kinds.consensus import Matches, against_majority, against_mean
from reliability_checks.ratings import Ints, Mask, Ratings, run_starts, stable_order
from reliability_checks.stats.estimate import Counts
from reliability_checks.text import name_key


def named_raters(check: Check) -> list[str]:
    is_rater = check.reference not in (None, "gold", "consensus")
    return [*check.candidates, *([check.reference] if is_rater and check.reference else [])]


class Comparison:
    """A group's ratings, each beside its reference."""

    def __init__(self, group: Group, check: Check, *, case_sensitive: bool) -> None:
        self._group, self._check = group, check
        self._key = partial(name_key, case_sensitive=case_sensitive)
        self._name = str(check.held_against)
        ratings = self._ratings = group.ratings
        self._rater: Ints = np.zeros_like(ratings.item) if ratings.rater is None else ratings.rater
        self._anonymous = ratings.rater is None or "" in ratings.rater_names
        if self._name == "consensus":
            self._is_reference = self._raters_called(())
            self._votes = ~self._raters_called(check.candidates)
        else:
            self._is_reference = self._raters_called([] if self._name == "gold" else [self._name])
            self._votes = self._is_reference
        candidates = self._raters_called(check.candidates) if check.candidates else True
        self._is_judged: Mask = ~self._is_reference & candidates

    def pooled(self) -> Slice:
        return self._pooled(self._is_judged)

    def peers(self) -> Slice:
        return self._pooled(~self._is_judged & ~self._is_reference)

    def each_rater(self) -> Iterator[Slice]:
        ratings, matches = self._ratings, self._matches(self._is_judged)
        rater, count = self._rater[matches.row], len(self._is_judged)
        by_rater = np.split(
            stable_order(rater), np.cumsum(np.bincount(rater, minlength=count))[:-1]
        )
        workload = np.bincount(self._rater, ratings.frequency[ratings.item], count)
        codes = [code for code in in_name_order(ratings.rater_names) if self._is_judged[code]]
        for code in codes:
            name = ratings.rater_names[code]
            yield self._slice(
                matches, by_rater[code], name, round(workload[code]), round(workload[code])
            )
        present = {self._key(ratings.rater_names[code]) for code in codes}
        for name in self._check.candidates:
            if self._key(name) not in present:
                yield self._slice(matches, rater[:0], name, 0, 0)
        if not codes and not self._check.candidates:
            yield self.pooled()

    def _raters_called(self, names: Sequence[str]) -> Mask:
        keys = set(map(self._key, names))
        return np.array([self._key(name) in keys for name in self._ratings.rater_names] or [False])

    def _matches(self, raters: Mask) -> Matches:
        ratings, check = self._ratings, self._check
        if not ratings.n_items:
            return Matches(ratings.item, ratings.value, ratings.value, ratings.scale, np.ones(0))
        if ratings.gold is not None:
            known = ratings.gold[ratings.item]
            row = np.flatnonzero(raters[self._rater] & (known >= 0))
            return Matches(row, ratings.value[row], known[row], ratings.scale, np.ones(len(row)))
        # The majority of one is that one's value, exactly.
        match = against_mean if check.has_scores and self._name == "consensus" else against_majority
        return match(ratings, raters[self._rater], self._votes[self._rater])

    def _pooled(self, raters: Mask) -> Slice:
        ratings, matches = self._ratings, self._matches(raters)
        own = ratings.item[raters[self._rater]]
        items = round(ratings.frequency[own[run_starts(own)]].sum()) + self._group.unrated_items
        everything = np.arange(len(matches.row))
        return self._slice(matches, everything, None, items, round(ratings.frequency[own].sum()))

    def _slice(
        self, matches: Matches, chosen: Ints, rater: str | None, all_items: int, given: int
    ) -> Slice:
        ratings, row = self._ratings, matches.row[chosen]
        item = ratings.item[row]
        frequency = ratings.frequency[item] * matches.share[chosen]
        starts = run_starts(item)
        copies = ratings.frequency[item[starts]]
        times = np.add.reduceat(matches.share[chosen], starts) if len(item) else copies
        raters = None if self._anonymous else 1 if rater else len(np.unique(self._rater[row]))
        counts = Counts(round(copies.sum()), raters, round(frequency.sum()))
        # Ratings of one item are not independent. At worst they all say the same as one would.
        share = float(copies @ times / (copies @ times**2)) if len(item) else 1.0

        def build() -> Ratings:
            values = matches.own[chosen], matches.reference[chosen]
            who = [rater or "raters", self._name]
            return two_raters(*values, matches.scale, frequency, ratings.item_names.take(item), who)

        key = {**self._group.key, **({"rater": rater} if rater else {})}
        named = (rater,) if rater else ()
        return Slice(key, build, counts.items, all_items, given, counts, min(share, 1.0), named)


def refuse_unknown_raters(check: Check, groups: Sequence[Group], case_sensitive: bool) -> None:
    if not (wanted := named_raters(check)):
        return
    names = [*dict.fromkeys(name for group in groups for name in group.ratings.rater_names)]
    known = {name_key(name, case_sensitive=case_sensitive) for name in names}
    for name in wanted:
        if name_key(name, case_sensitive=case_sensitive) not in known:
            raise DataError(unknown_rater(name, names))
