"""The manifest's items that the ratings never mention, and the groups that they belong to."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import partial

import numpy as np

from reliability_checks.cleaning.rows import Undelivered
from reliability_checks.cleaning.unanswered import Answers
from reliability_checks.codes import Floats, Ints
from reliability_checks.frozen import Frozen, replace
from reliability_checks.ratings import NO_GOLD, Names
from reliability_checks.sources.column import combine
from reliability_checks.text import fold, name_key, tidy


class Shortfall(Frozen, eq=False):
    """A group's undelivered items. Those with one known answer are one item with a frequency."""

    names: Names
    frequency: Floats
    gold: Ints
    is_placed: bool
    """False if only the ratings could have told whether they belong here, so that they may not."""
    alike: Callable[[], Mapping[str, Sequence[str]]]
    """By each of `names`, all the items that it stands for."""

    @property
    def count(self) -> int:
        return int(self.frequency.sum())

    def added_to(self, answers: Answers) -> Answers:
        own, size = answers.item_names, len(answers.frequency)
        added = replace(self.names, taken=_next_origin(own) + np.arange(len(self.names)))
        if own.clusters is not None:
            # At their worst they are all one cluster.
            one = np.full(len(added), _next_origin(own.clusters))
            added = replace(added, clusters=Names(len(added), lambda _: "(unrated)", taken=one))
        is_ordered = np.zeros(size, np.bool_) if answers.is_ordered is None else answers.is_ordered
        return replace(
            answers,
            item_names=Names.joined([own, added]),
            frequency=np.append(answers.frequency, self.frequency),
            gold=None if answers.gold is None else np.append(answers.gold, self.gold),
            is_ordered=np.append(is_ordered, np.ones(len(self.names), np.bool_)),
            alike=self.alike,
        )


def _next_origin(names: Names) -> int:
    """Past those of every rated item, in any group."""
    return max(int(names.origins().max(initial=-1)) + 1, len(names.texts or ()))


def shortfalls(
    undelivered: Undelivered | None,
    by: Sequence[str],
    keys: Sequence[Mapping[str, str]],
    *,
    case_sensitive: bool,
) -> tuple[list[Shortfall | None], list[Mapping[str, str]]]:
    """The shortfall of each group in `keys`; and the keys of the groups that have no row at all.

    Where the manifest lacks a column of `by`, an item counts in every group that it may be in.
    """
    if undelivered is None or not len(undelivered.items):
        return [None] * len(keys), []

    def identity(key: Mapping[str, str]) -> tuple[str, ...]:
        return tuple(name_key(key[name], case_sensitive=case_sensitive) for name in known)

    known = {
        name: undelivered.columns[fold(name)] for name in by if fold(name) in undelivered.columns
    }
    is_placed = undelivered.is_placed and len(known) == len(by)
    gold = undelivered.gold
    gold = np.full(len(undelivered.items), NO_GOLD) if gold is None else np.maximum(gold, NO_GOLD)
    kind, examples = combine(
        [*(column.codes for column in known.values()), gold - NO_GOLD],
        [*(len(column.values) for column in known.values()), int(gold.max()) - NO_GOLD + 1],
    )
    frequency = np.bincount(kind).astype(np.float64)
    examples[kind[::-1]] = np.arange(len(kind))[::-1]  # The first of each kind names it.
    members: dict[tuple[str, ...], list[int]] = {}
    spelled: dict[tuple[str, ...], Mapping[str, str]] = {}
    for each in np.argsort(examples).tolist():
        key = {n: tidy(known[n].text(examples[each])) if n in known else "" for n in by}
        members.setdefault(identity(key), []).append(each)
        spelled.setdefault(identity(key), key)
    names, codes = undelivered.ids.names, undelivered.ids.codes

    def alike(own: list[int]) -> dict[str, list[str]]:
        return {names[codes[examples[k]]]: [names[c] for c in codes[kind == k]] for k in own}

    found = {
        group: Shortfall(
            Names.of([names[code] for code in codes[examples[own]]]),
            frequency[own],
            gold[examples[own]].astype(np.int32),
            is_placed,
            partial(alike, own),
        )
        for group, own in members.items()
    }
    present = set(map(identity, keys))
    absent = [key for group, key in spelled.items() if group not in present]
    return [found.get(identity(key)) for key in (*keys, *absent)], absent
