"""One question of a check: a result for each slice, and an explanation of the worst."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import lru_cache, partial

from reliability_checks.cleaning.dataset import CleanedRatings
from reliability_checks.cleaning.groups import Group
from reliability_checks.config.reference import Gold
from reliability_checks.findings import Finding
from reliability_checks.gate.allowance import Attempt
from reliability_checks.gate.baseline import Drift, Earlier, slice_key
from reliability_checks.gate.basis import Basis, Origin
from reliability_checks.gate.decide import (
    Measured,
    Outcome,
    Previous,
    Skipped,
    Undefined,
    Vanished,
    decide,
)
from reliability_checks.gate.estimator import Estimator
from reliability_checks.gate.explanation import explained, judges_for
from reliability_checks.gate.record import (
    Change,
    CheckRecord,
    CheckResult,
    ConsensusRaters,
    GoldCoverage,
    Peers,
    worst_first,
)
from reliability_checks.gate.slices import Slice, refuse_too_many
from reliability_checks.gate.together import together
from reliability_checks.gate.trials import DoubtedGroup, Trial
from reliability_checks.guards.copied import CopiedPair
from reliability_checks.guards.guard import Context
from reliability_checks.ratings import NO_GOLD, Ratings
from reliability_checks.stats.bands import band_of
from reliability_checks.stats.estimate import Counts, Estimate

EXPLAINED_SLICES = 10
"""A check's worst slices get a diagnosis; doing thousands would cost more than it tells."""
_COPIES_NAMED = 3
_RATERS_NAMED = 5
_AboutGroup = tuple[tuple[CopiedPair, ...], Peers | None, tuple[Finding, ...], GoldCoverage | None]
"""A group's copied pairs, its peers' result, the raters whom nobody checked, and its gold."""
_NONE: _AboutGroup = ((), None, (), None)


class Evaluation:
    def __init__(
        self,
        context: Context,
        record: CheckRecord,
        cleaned: CleanedRatings,
        *,
        strict: bool,
        with_gold: Callable[[], CleanedRatings] | None,
        rival_rows: CleanedRatings | None = None,
    ) -> None:
        self._context, self._record, self._cleaned, self._strict = context, record, cleaned, strict
        self._check, self._estimator = context.check, Estimator(context, cleaned)
        self._with_gold, self._rival_rows = with_gold, rival_rows
        self._consensus = lru_cache(maxsize=1)(self._consensus_of)
        self._about_groups: dict[DoubtedGroup, _AboutGroup] = {}
        self._drift = Drift([])
        self.attempts: list[Attempt] = []

    def measure(self, baseline: Earlier, on_progress: Callable[[float], None]) -> None:
        trials = self._trials()
        keys = [{**self._record.question_slice, **each.piece.key} for each in trials]
        self._drift = baseline.drift(self._record, keys, self._cleaned.rater_column)
        for trial, previous in zip(trials, self._drift.previous, strict=True):
            on_progress(len(self.attempts) / len(trials))
            skipped = self._is_skipped(trial)
            outcome = Skipped(trial.piece.size, False) if skipped else trial.outcome()
            self.attempts.append(Attempt(trial, outcome, previous))

    @property
    def skips_all(self) -> bool:
        return all(isinstance(each.outcome, Skipped) for each in self.attempts)

    def results(self, *, keeps_basis: bool, may_skip_all: bool) -> list[CheckResult]:
        """A rare question may be skipped as a whole, unless it is rare for want of answers."""
        drift, trials = self._drift, [each.trial for each in self.attempts]
        outcomes = [each.outcome for each in self.attempts]
        if self.skips_all and (not may_skip_all or any(g.unanswered for g in self._cleaned.groups)):
            outcomes = [Skipped(each.piece.size, True) for each in trials]
        results = [
            self._remarked(self._decided(trial.piece, outcome, previous), trial, drift)
            for trial, outcome, previous in zip(trials, outcomes, drift.previous, strict=True)
        ]
        if drift.gone and results[0].status != "error":
            results[0] = replace(results[0], findings=(*results[0].findings, drift.gone))
        low = [r for r in results if r.status in ("fail", "warn") and r.measured and not r.is_held]
        worst = set(worst_first(low)[:EXPLAINED_SLICES])
        for at, (result, trial) in enumerate(zip(results, trials, strict=True)):
            if result in worst:
                results[at] = explained(
                    result, trial.piece, self._context, self._estimator, self._with_gold
                )
            if keeps_basis:
                origins = [Origin(own.group.ratings, piece.raters) for own, piece in trial.members]
                basis = Basis(trial.piece, self._context, self._estimator, origins)
                results[at] = replace(results[at], basis=basis)
        return results + [self._result(key, Vanished(), before) for key, before in drift.vanished]

    def _trials(self) -> list[Trial]:
        """One for each slice, and one for the skipped slices if together they are enough."""
        trials: list[Trial] = []
        trial = partial(Trial, estimator=self._estimator, per=self._check.per)
        for group in self._cleaned.groups:
            doubted = DoubtedGroup(group, self._context, self._estimator)
            trials += [trial(each, [(doubted, each)]) for each in self._estimator.slices(group)]
            refuse_too_many(len(trials))
        small = [t.members[0] for t in trials if t.piece.size and self._is_skipped(t)]
        if sum(piece.size for _, piece in small) >= (self._check.skip_under or math.inf):
            joint = self._estimator.sized(together([piece for _, piece in small], self._check.per))
            trials += [each for each in [trial(joint, small)] if not self._is_skipped(each)]
        if not self._check.versus:
            return trials
        from reliability_checks.gate.versus import Rivals

        return [*map(Rivals(self._context, self._cleaned, self._rival_rows).against, trials)]

    def _is_skipped(self, trial: Trial) -> bool:
        """A group is not small for being undelivered."""
        owed = trial.members[0][0].group.undelivered if trial.is_one and not trial.per else 0
        return trial.piece.size + owed < (self._check.skip_under or 0)

    def _result(self, key: Mapping[str, str], outcome: Outcome, previous: Previous) -> CheckResult:
        verdict = decide(outcome, self._record.rule, previous, self._strict)
        return CheckResult(
            check=self._record,
            status=verdict.status,
            reason=verdict.reason,
            settled=verdict.settled,
            findings=verdict.findings,
            slice={**self._record.question_slice, **key},
        )

    def _decided(self, piece: Slice, outcome: Outcome, previous: Previous) -> CheckResult:
        if not isinstance(outcome, Measured):
            result = self._result(piece.key, outcome, previous)
            if isinstance(outcome, Undefined):
                result = replace(result, counts=piece.counts or Counts.of(piece.ratings().shared()))
            return replace(result, account=self._estimator.ledger(piece, None))
        estimate, earlier = outcome.estimate, previous.estimate
        if self._record.rule.is_met(estimate.value):
            limit = self._estimator.calibrated_limit(piece, estimate)
            outcome = replace(outcome, calibrated_limit=limit)
        result = self._result(piece.key, outcome, previous)
        lacks_overlap = any(each.code == "too_few_items" for each in result.findings)
        advice = [self._more_overlap(piece, estimate)] if lacks_overlap else []
        return replace(
            result,
            findings=(*result.findings, *advice, *estimate.findings),
            measured=estimate,
            counts=estimate.counts,
            band=None if estimate.versus else band_of(estimate.value, self._check.definition.bands),
            judges=judges_for(estimate, None, self._context),
            baseline=None if earlier is None else Change(earlier, estimate.value - earlier),
            account=self._estimator.ledger(piece, estimate),
        )

    def _remarked(self, result: CheckResult, trial: Trial, drift: Drift) -> CheckResult:
        """With what there is to say of its group, its data and its baseline."""
        copied, peers, unchecked, gold = self._about(trial.members[0][0]) if trial.is_one else _NONE
        own = tuple(pair for pair in copied if set(trial.piece.raters) <= set(pair.raters))
        findings = [*result.findings]
        consensus = self._consensus(*dict.fromkeys(each.group for each, _ in trial.members))
        if consensus and result.status != "skip":
            findings.append(consensus.finding)
        if peers and result.measured:
            findings.append(Finding.of("peers", estimate=peers.estimate))
        named = own[: _COPIES_NAMED if result.reason == "copied" else 1]
        findings += [*(pair.finding for pair in named if pair.finding not in findings), *unchecked]
        findings += [*self._cleaned.findings, *_change_since(result, drift), *drift.notes]
        return replace(
            result,
            findings=tuple(findings),
            peers=peers,
            consensus=consensus,
            copied=own,
            trend=drift.trends.get(slice_key(result.slice), ()),
            gold_coverage=gold,
        )

    def _consensus_of(self, *groups: Group) -> ConsensusRaters | None:
        names = (name for group in groups for name in self._estimator.consensus(group))
        return ConsensusRaters.of([*dict.fromkeys(names)])

    def _about(self, doubted: DoubtedGroup) -> _AboutGroup:
        if doubted not in self._about_groups:
            copied = next((tuple(each.pairs) for each in doubted.doubts if each.pairs), ())
            unchecked = tuple(self._unchecked_raters(doubted.group.ratings))
            gold = _gold_coverage(doubted.group.ratings)
            self._about_groups[doubted] = copied, self._peers(doubted.group), unchecked, gold
        return self._about_groups[doubted]

    def _more_overlap(self, piece: Slice, estimate: Estimate) -> Finding:
        return Finding.of(
            "compare_more_items",
            against_gold=self._check.held_against == Gold(),
            mostly_unshared=estimate.counts.items < piece.all_items / 2,
            could_skip=bool(piece.key) and not self._check.skip_under,
        )

    def _peers(self, group: Group) -> Peers | None:
        """Under `versus`, the result has its own yardstick."""
        piece = None if self._check.versus else self._estimator.peers(group)
        outcome = piece and Trial(piece, (), self._estimator, None).outcome()
        if not isinstance(outcome, Measured):
            return None
        estimate = outcome.estimate
        return Peers(estimate.value, estimate.interval, estimate.counts.raters)

    def _unchecked_raters(self, ratings: Ratings) -> Iterator[Finding]:
        """A rater whose ids match nobody's would drop out of a statistic without a trace."""
        if self._check.per or self._check.held_against:
            return
        shared = ratings.shared()
        if shared.n_raters not in (0, ratings.n_raters):
            compared = set(shared.rater_names)
            names = [name for name in ratings.rater_names if name not in compared]
            yield Finding.of("unchecked_raters", raters=names[:_RATERS_NAMED], count=len(names))


def _gold_coverage(ratings: Ratings) -> GoldCoverage | None:
    if ratings.gold is None:
        return None
    known = ratings.frequency.sum(where=ratings.gold != NO_GOLD)
    return GoldCoverage(round(known), round(ratings.frequency.sum()))


def _change_since(result: CheckResult, drift: Drift) -> Iterator[Finding]:
    """How the estimate moved, unless the verdict has said so."""
    if not (drift.is_compared and result.measured):
        return
    if result.baseline is None:
        yield Finding.of("new_slice")
    elif all(each.code != "dropped" for each in result.findings):
        moved, rule = result.baseline, result.check.rule
        yield rule.finding(
            "changed", earlier=moved.estimate, change=moved.change, max_drop=rule.max_drop
        )
