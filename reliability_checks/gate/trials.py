"""Measuring a slice: as it stands, and again with each doubt about its data taken at its worst."""

from __future__ import annotations

from collections.abc import Sequence
from copy import copy
from functools import partial

import numpy as np

from reliability_checks.cleaning.groups import Group
from reliability_checks.errors import DataError, UndefinedStatistic
from reliability_checks.frozen import Frozen, replace
from reliability_checks.gate.decide import Measured, Outcome, Refused, Undefined
from reliability_checks.gate.estimator import Estimator
from reliability_checks.gate.slices import Slice
from reliability_checks.gate.together import together
from reliability_checks.grouped import run_sums
from reliability_checks.guards.catalog import doubts_about
from reliability_checks.guards.guard import Context, Doubt
from reliability_checks.ratings import Ratings


class DoubtedGroup:
    """A group with the doubts about it. For each doubt it is sliced again at most once."""

    def __init__(self, group: Group, context: Context, estimator: Estimator) -> None:
        self.group, self._estimator = group, estimator
        self.doubts = doubts_about(group, context)
        self._amended: dict[Doubt, dict[tuple[str, ...], Slice]] = {}

    def sliced_by(self, estimator: Estimator) -> DoubtedGroup:
        """The same group and doubts, for the other side of a difference."""
        other = copy(self)
        other._estimator, other._amended = estimator, {}
        return other

    def without(self, doubt: Doubt, piece: Slice) -> Slice | None:
        """The same slice without the doubtful part; None if nothing is left of it."""
        if doubt not in self._amended:
            slices = self._estimator.slices(replace(self.group, ratings=doubt.without()))
            self._amended[doubt] = {tuple(each.key.values()): each for each in slices}
        return self._amended[doubt].get(tuple(piece.key.values()))


class Trial(Frozen, eq=False):
    piece: Slice
    members: Sequence[tuple[DoubtedGroup, Slice]]
    """The slice with its group; or, for the skipped slices together, each of them with its own."""
    estimator: Estimator
    per: str | None

    @property
    def is_one(self) -> bool:
        return self.piece is self.members[0][1]

    def outcome(self, confidence: float | None = None) -> Outcome:
        """With `confidence`, it also has the interval at that level, for the gate to use."""
        outcome = self._measure(self.piece, confidence)
        if not isinstance(outcome, Measured):
            return outcome
        # Many groups may have doubts of one kind, which are then taken at their worst together.
        kinds = {
            (doubt.found.code, doubt if len(self.members) == 1 else None): doubt
            for group, piece in reversed(self.members)
            for doubt in group.doubts
            if doubt.concerns(piece.raters)
        }
        retrials = [(d, partial(self._without, d, outcome, confidence)) for d in kinds.values()]
        return replace(outcome, doubts=retrials) if retrials else outcome

    def _measure(self, piece: Slice, confidence: float | None) -> Outcome:
        try:
            estimate = self.estimator.estimate(piece)
            wider = confidence and self.estimator.estimate(piece, confidence).interval
        except UndefinedStatistic as error:
            return Undefined(str(error))
        except DataError as error:
            return Refused(str(error))
        return Measured(estimate, piece.all_items, wider or estimate.interval)

    def _without(self, doubt: Doubt, given: Measured, confidence: float | None) -> Outcome:
        pieces, credited, size = [], 0.0, 0
        for group, piece in self.members:
            alike = (d for d in group.doubts if d.found.code == doubt.found.code)
            own = doubt if doubt in group.doubts else next(alike, None)
            amended = group.without(own, piece) if own and own.concerns(piece.raters) else piece
            pieces += [amended] if amended else []
            credited, size = credited + piece.size * (own.credit if own else 1), size + piece.size
        if not pieces:
            return Undefined("Nothing is left of the slice.")
        piece = pieces[0] if self.is_one else together(pieces, self.per)
        credit = credited / size if size else 1
        if piece.comparison or (ratings := piece.ratings()).scale.unanswered is None:
            again = self._measure(piece, confidence)
            if credit < 1 and isinstance(again, Measured):
                return self._shrunk(again, credit)
            return again
        return self._shrunk(given, credit * _share_of_pairs_answered(ratings))

    def _shrunk(self, given: Measured, share: float) -> Measured:
        """A guess agrees with nothing beyond chance, so a pair with one adds nothing to a value."""
        if self.estimator.measures_error:
            return given.moved(lambda error: error / share if share else np.inf)
        return given.moved(lambda value: min(value, value * share))


def _share_of_pairs_answered(ratings: Ratings) -> float:
    asked, is_given = ratings.sizes, ratings.value != ratings.scale.unanswered
    given = run_sums(ratings.counted(is_given.astype(np.int64)), ratings.lengths)
    share = given * (given - 1) / np.maximum(asked * (asked - 1), 1)
    return float(ratings.frequency @ share / ratings.frequency.sum(where=asked > 1))
