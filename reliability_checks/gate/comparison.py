"""Ratings held against gold answers, against the others' consensus, or against one rater."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from reliability_checks.codes import Floats, Ints, Mask, run_lengths, run_starts
from reliability_checks.config.models import Check
from reliability_checks.config.reference import Consensus, Gold, NamedRater, Reference, rater_names
from reliability_checks.frozen import Frozen, replace
from reliability_checks.grouped import spans
from reliability_checks.kinds.consensus import Matches, against_majority
from reliability_checks.kinds.kind import RatingKind
from reliability_checks.ratings import NO_GOLD, Ratings, Scale, Units
from reliability_checks.stats.estimate import Counts
from reliability_checks.text import name_key


class Comparison(Frozen, eq=False):
    """Some of a group's ratings, each beside the value that it is held against.

    The arrays have an entry for each such pair, in the order of the items.
    """

    ratings: Ratings
    reference: Reference
    row: Ints
    """The judged rating's row in `ratings`, which gives its item and its rater."""
    own: Ints
    expected: Ints
    scale: Scale
    """Of `own` and `expected`. A consensus of scores has values that no rater gave."""
    share: Floats
    """Under 1 when a tie gives a rating several expected values."""

    @property
    def item(self) -> Ints:
        return self.ratings.item[self.row]

    @property
    def unanswered(self) -> Ints:
        """The entries whose rating was not given. Only a guard's comparison has any."""
        if (value := self.ratings.scale.unanswered) is None:
            return self.row[:0]
        return np.flatnonzero(self.ratings.value[self.row] == value)

    def take(self, entries: Ints) -> Comparison:
        row, share = self.row[entries], self.share[entries]
        own, expected = self.own[entries], self.expected[entries]
        return Comparison(self.ratings, self.reference, row, own, expected, self.scale, share)

    @property
    def n_raters(self) -> int | None:
        rater = self.ratings.rater
        return None if rater is None else int(np.count_nonzero(np.bincount(rater[self.row])))

    def counts(self, raters: int | None) -> Counts:
        frequency = self.ratings.frequency[item := self.item]
        return Counts(
            items=round(float(frequency[run_starts(item)].sum())),
            raters=raters,
            ratings=round(float(frequency @ self.share)),
        )

    @property
    def frequency(self) -> Floats:
        """How many ratings each entry stands for."""
        return self.ratings.frequency[self.item] * self.share

    def as_two_raters(self, name: str) -> Ratings:
        """The form that a statistic takes: entry `i` is item `i`, rated by `name` and reference.

        An item's entries share its weight. So rating easy items more often gains nothing, and
        the interval does not take the ratings of one item for independent evidence.
        """
        starts = run_starts(item := self.item)
        times = np.add.reduceat(self.share, starts) if len(item) else self.share
        return Ratings.of_pairs(
            self.own,
            self.expected,
            self.scale,
            frequency=self.frequency / times.repeat(run_lengths(starts, len(item))),
            item_names=self.ratings.item_names.take(item),
            raters=(name, self.reference.name),
            units=Units(item, self.ratings.frequency),
        )


class Panel:
    """A group's raters: who is judged, who makes the reference, and who is neither."""

    def __init__(
        self, ratings: Ratings, check: Check, *, case_sensitive: bool, judges_members: bool = False
    ) -> None:
        """The members of a listed consensus are judged only if `judges_members`."""
        reference, candidates = check.held_against or Consensus(), check.candidates
        self.ratings, self._reference, self._case_sensitive = ratings, reference, case_sensitive
        self.rater: Ints = np.zeros_like(ratings.item) if ratings.rater is None else ratings.rater
        """For each rating. Anonymous raters count as one."""
        self._keys = [*map(self._key, ratings.rater_names)] or [None]
        is_named, is_candidate = self._called(rater_names(reference)), self._called(candidates)
        is_rival = self._called(rater_names(check.rival))
        is_open = reference == Consensus()
        self.votes: Mask = ~is_candidate & ~is_rival if is_open else is_named
        free = (~is_named | judges_members) & ~is_rival
        self.judged: Mask = free & is_candidate if candidates else free
        self.peers: Mask = is_named if check.members else free & ~self.judged
        self.rivals: Mask = is_rival if isinstance(check.rival, NamedRater) else self.peers
        judged = {key for key, is_judged in zip(self._keys, self.judged, strict=True) if is_judged}
        self.absent = [name for name in candidates if self._key(name) not in judged]
        """The candidates who have nothing to be judged on in this group."""

    def compare(self, raters: Mask, kind: RatingKind) -> Comparison:
        matches = self._matches(raters[self.rater], kind)
        own, expected, scale = matches.own, matches.reference, matches.scale
        if (unanswered := self.ratings.scale.unanswered) is not None:
            is_unanswered = self.ratings.value[matches.row] == unanswered
            own = np.where(is_unanswered, kind.wrong_answers(scale, expected), own)
            # A declared scale keeps its unused values, and must not gain one.
            scale = scale.take(np.arange(unanswered)) if scale.declared else scale
            scale = replace(scale, unanswered=None)
        return Comparison(
            self.ratings, self._reference, matches.row, own, expected, scale, matches.share
        )

    def _matches(self, judged: Mask, kind: RatingKind) -> Matches:
        ratings = self.ratings
        if not ratings.n_items:
            return Matches(ratings.item, ratings.value, ratings.value, ratings.scale, np.ones(0))
        votes = self.votes[self.rater]
        if ratings.scale.unanswered is not None:
            votes &= ratings.value != ratings.scale.unanswered
        match self._reference:
            case Gold():
                known = np.asarray(ratings.gold)[ratings.item]
                row = np.flatnonzero(judged & (known != NO_GOLD))
                own = ratings.value[row]
                return Matches(row, own, known[row], ratings.scale, np.ones(len(row)))
            case Consensus():
                return kind.consensus(ratings, judged, votes)
            case NamedRater():
                # The majority of one is that one's value, exactly, whatever the kind.
                return against_majority(ratings, judged, votes)

    def _key(self, name: str) -> str | None:
        return name_key(name, case_sensitive=self._case_sensitive)

    def _called(self, names: Iterable[str]) -> Mask:
        wanted = set(map(self._key, names))
        return np.array([key in wanted for key in self._keys])


class LevelledPanel(Panel):
    """Holds each rating against what the rivals are held against: the consensus less each one."""

    def compare(self, raters: Mask, kind: RatingKind) -> Comparison:
        both = super().compare(raters | self.rivals, kind)
        rater, item, items = self.rater[both.row], both.item, self.ratings.n_items
        theirs, first = np.flatnonzero(self.rivals[rater]), run_starts(both.row)
        ours = first[raters[rater[first]]]
        sizes = np.bincount(item[theirs], minlength=items)
        met = theirs[spans((np.cumsum(sizes) - sizes)[item[ours]], sizes[item[ours]])]
        rivals = np.bincount(item[theirs], both.share[theirs], items)
        return replace(
            both.take(ours.repeat(sizes[item[ours]])),
            expected=both.expected[met],
            share=both.share[met] / rivals[item[met]],
        )
