"""`versus`: a slice's estimate minus its rival's, and the doubts about either side."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, lru_cache, partial
from math import isfinite

import numpy as np

from reliability_checks.cleaning.dataset import CleanedRatings
from reliability_checks.config.reference import OtherRows
from reliability_checks.findings import Finding
from reliability_checks.frozen import replace
from reliability_checks.gate.decide import DEFAULT_MIN_ITEMS, Measured, Outcome, Undefined
from reliability_checks.gate.estimator import Estimator
from reliability_checks.gate.slices import Slice
from reliability_checks.gate.together import together
from reliability_checks.gate.trials import DoubtedGroup, Trial
from reliability_checks.grouped import spans
from reliability_checks.guards.guard import Context, Doubt
from reliability_checks.ratings import Ratings
from reliability_checks.stats.difference import Pairing, codes_among
from reliability_checks.stats.estimate import DIFFERENCE, Estimate, Side, Versus
from reliability_checks.text import fold, name_key

_Member = tuple[DoubtedGroup, Slice]
_Key = frozenset[tuple[str, str]]


class Rivals:
    """Finds, for each of a check's trials, the one that is subtracted from it."""

    def __init__(
        self, context: Context, cleaned: CleanedRatings, other_rows: CleanedRatings | None
    ) -> None:
        """`other_rows` are the rival's, where it is not among the same ratings."""
        check = context.check
        self.context, self.name = context, str(check.rival)
        self._own_keys = {fold(check.rival.column)} if isinstance(check.rival, OtherRows) else set()
        """The keys of a slice that the rival's does not have."""
        self._other_rows, self._cleaned = other_rows, cleaned
        if other_rows:
            self._estimator, self._per = Estimator(context, other_rows), check.per
        else:
            self._per = None if check.per == "rater" else check.per
            self._own_keys |= {"rater"} if check.per == "rater" else set()
            pooled = replace(context, check=replace(check, per=self._per))
            self._estimator = Estimator(pooled, cleaned, role="rival")
        self._members: dict[_Key, _Member] = {}
        self._sliced: set[DoubtedGroup] = set()
        self._trials: dict[tuple[Slice, ...], Trial] = {}
        # Many raters in a row may have the same rival.
        self.outcome = lru_cache(maxsize=1)(Trial.outcome)
        self.ratings = lru_cache(maxsize=1)(lambda trial: trial.piece.ratings())
        for group in other_rows.groups if other_rows else ():
            self._add(DoubtedGroup(group, context, self._estimator))

    def against(self, own: Trial) -> Contest:
        for doubted, _ in own.members:
            if not self._other_rows and doubted not in self._sliced:
                self._sliced.add(doubted)
                self._add(doubted.sliced_by(self._estimator))
        found = (self._members.get(self._key(piece.key)) for _, piece in own.members)
        members = [*dict.fromkeys(each for each in found if each and each[1].size)]
        rival = self._trial(members) if members else None
        return Contest(own.piece, own.members, own.estimator, own.per, self, rival)

    def on_rivals_terms(self, own: Trial) -> Slice | None:
        """The same ratings against the consensus that the rival meets, if that is another one.

        A member is held against the other members only, and fewer raters make a noisier consensus.
        """
        if self._other_rows or not self.context.check.rival_votes:
            return None
        found = (self._levelled(doubted).get(self._all(each.key)) for doubted, each in own.members)
        pieces = [each for each in found if each and each.size]
        if not pieces:
            return None
        return pieces[0] if own.is_one else together(pieces, own.per)

    @cached_property
    def _levelled(self) -> Callable[[DoubtedGroup], dict[_Key, Slice]]:
        estimator = Estimator(self.context, self._cleaned, role="levelled")

        @lru_cache(maxsize=1)
        def slices(doubted: DoubtedGroup) -> dict[_Key, Slice]:
            return {self._all(each.key): each for each in estimator.slices(doubted.group)}

        return slices

    def _add(self, doubted: DoubtedGroup) -> None:
        for piece in self._estimator.slices(doubted.group):
            self._members[self._key(piece.key)] = doubted, piece

    def _trial(self, members: Sequence[_Member]) -> Trial:
        pieces = tuple(piece for _, piece in members)
        if pieces not in self._trials:
            piece = together(pieces, self._per) if pieces[1:] else pieces[0]
            self._trials[pieces] = Trial(piece, members, self._estimator, self._per)
        return self._trials[pieces]

    def _key(self, key: Mapping[str, str]) -> _Key:
        return self._all({k: value for k, value in key.items() if fold(k) not in self._own_keys})

    def _all(self, key: Mapping[str, str]) -> _Key:
        """Rows that were cleaned apart may spell a name differently."""
        plain = partial(name_key, case_sensitive=self.context.dataset.case_sensitive)
        return frozenset((column, plain(value)) for column, value in key.items())


class Contest(Trial, eq=False):
    """A trial whose outcome is a difference."""

    rivals: Rivals
    rival: Trial | None

    def outcome(self, confidence: float | None = None) -> Outcome:
        own = super().outcome(confidence)
        if not isinstance(own, Measured):
            return own
        if self.rival is None:
            return Undefined(f"There is no result for {self.rivals.name} here to compare with.")
        rival = self.rivals.outcome(self.rival, confidence)
        given = self._difference(own, rival, self.rival)
        if not (isinstance(given, Measured) and isinstance(rival, Measured)):
            return given
        ours = dict(own.doubts)
        # The rival's blanks would only lower what is subtracted.
        theirs = {doubt: again for doubt, again in rival.doubts if doubt.reason != "unanswered"}

        def without(doubt: Doubt) -> Outcome:
            first = ours[doubt]() if doubt in ours else own
            return self._difference(first, theirs[doubt]() if doubt in theirs else rival)

        doubts = [(doubt, partial(without, doubt)) for doubt in {**ours, **theirs}]
        if uneven := self._unevenness(given.estimate.versus):
            doubts.append((uneven, partial(self._on_even_terms, given, self.rival)))
        return replace(given, doubts=doubts)

    def _difference(self, own: Outcome, rival: Outcome, trial: Trial | None = None) -> Outcome:
        """With the rival's `trial`, it has the calibrated limits too."""
        if not isinstance(own, Measured):
            return own
        if isinstance(rival, Undefined):
            return Undefined(f"For {self.rivals.name}: {rival.why}")
        if not isinstance(rival, Measured):
            return rival
        ours, theirs = own.estimate, rival.estimate
        if not (ours.influence and theirs.influence and isfinite(ours.value - theirs.value)):
            return Undefined("One side is too far below zero to have a value.")
        is_clustered = bool(ours.clusters or theirs.clusters)
        pairing = Pairing(ours.influence, theirs.influence, by_cluster=is_clustered)
        first, second = (Side(each.value, each.interval, each.counts) for each in (ours, theirs))
        estimate = _subtracted(ours, theirs, pairing, self.rivals.name)
        if trial and self.rivals.context.check.interval_method != "calibrated":
            calibrated = pairing.interval(
                replace(first, interval=self.estimator.calibrated_interval(self.piece)),
                replace(second, interval=trial.estimator.calibrated_interval(trial.piece)),
            )
            estimate = replace(estimate, calibrated_lower=calibrated.lower)
        gated = pairing.interval(
            replace(first, interval=own.gated_interval),
            replace(second, interval=rival.gated_interval),
        )
        return Measured(estimate, own.all_items, gated)

    def _unevenness(self, sides: Versus | None) -> Doubt | None:
        context = self.rivals.context
        if sides is None or "uneven_sides" in context.dataset.allow:
            return None
        if context.check.rival_votes:
            found = Finding.of("rival_meets_fewer_raters", name=sides.name)
        elif _is_nested(sides):
            found = Finding.of("sides_differ_in_items", name=sides.name, shared=sides.shared_items)
        else:
            return None
        remedy = Finding.of("make_sides_even", by_items=not context.check.rival_votes)
        return Doubt("uneven_sides", found, remedy, self.piece.ratings)

    def _on_even_terms(self, given: Measured, rival: Trial) -> Outcome:
        """The difference, moved to its value on the shared items and the rival's reference."""
        ours = (self.rivals.on_rivals_terms(self) or self.piece).ratings()
        theirs = self.rivals.ratings(rival)
        if given.estimate.versus and _is_nested(given.estimate.versus):
            theirs = _compared_in(theirs, ours)
            ours = _compared_in(ours, theirs)
        first, second = self.estimator.value(ours), rival.estimator.value(theirs)
        if first is None or second is None:
            return Undefined("The shared items show nothing.")
        shift = first - second - given.estimate.value
        return given.moved(lambda value: value + shift)


def _subtracted(own: Estimate, rival: Estimate, pairing: Pairing, name: str) -> Estimate:
    first, second = (Side(each.value, each.interval, each.counts) for each in (own, rival))
    both = Finding.of(
        "both_sides",
        own=own.value,
        rival=rival.value,
        name=name,
        items=pairing.items,
        shared=pairing.shared_items,
    )
    return Estimate(
        label=own.label + DIFFERENCE,
        value=own.value - rival.value,
        interval=pairing.interval(first, second),
        # Too few items on either side are too few for the difference.
        counts=replace(own.counts, items=min(own.counts.items, rival.counts.items)),
        uses_single_ratings=own.uses_single_ratings,
        compared_items=own.compared_items,
        clusters=own.clusters or rival.clusters,
        versus=Versus(name, first, second, *_overlap(pairing), pairing.correlation),
        findings=(both, *own.findings),
    )


def _overlap(pairing: Pairing) -> tuple[int, int, int]:
    shared = pairing.shared_items
    return shared, pairing.items[0] - shared, pairing.items[1] - shared


def _is_nested(sides: Versus) -> bool:
    """Whether one side has mostly some of the other's items. Few in common are an accident."""
    fewer, more = sorted((sides.own_only, sides.rival_only))
    return more > 0 and sides.shared_items >= max(fewer, DEFAULT_MIN_ITEMS)


def _compared_in(ratings: Ratings, other: Ratings) -> Ratings:
    """Just the items that have two ratings or more in `other`."""
    names, others = ratings.item_names, other.item_names
    origins = codes_among(names, names.origins(), others)
    items = np.flatnonzero(np.isin(origins, others.origins()[other.sizes > 1]))
    return ratings.select(spans(ratings.starts[items], ratings.sizes[items]))
