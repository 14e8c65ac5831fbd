"""One question of a check: a result for each slice, and an explanation of the worst."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache, partial

from reliability_checks.cleaning.dataset import CleanedRatings
from reliability_checks.cleaning.groups import Group
from reliability_checks.config.reference import Gold
from reliability_checks.findings import Finding
from reliability_checks.frozen import replace
from reliability_checks.gate.allowance import Attempt
from reliability_checks.gate.baseline import Drift, Earlier, slice_key
from reliability_checks.gate.basis import Basis, Origin
from reliability_checks.gate.decide import (
    Measured,
    Outcome,
    Previous,
    Rule,
    Skipped,
    Undefined,
    Vanished,
    Verdict,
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
from reliability_checks.stats.bands import Band, band_of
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
        keys = [self._key(each.piece) for each in trials]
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
            self._result(trial, outcome, previous, self._basis(trial) if keeps_basis else None)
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
        return results + [self._vanished(key, before) for key, before in drift.vanished]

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

    def _basis(self, trial: Trial) -> Basis:
        origins = [Origin(own.group, piece.raters) for own, piece in trial.members]
        return Basis(trial.piece, self._context, self._estimator, origins)

    def _vanished(self, key: Mapping[str, str], previous: Previous) -> CheckResult:
        verdict = decide(Vanished(), self._record.rule, previous, self._strict)
        return CheckResult(
            check=self._record,
            status=verdict.status,
            reason=verdict.reason,
            findings=verdict.findings,
            slice={**self._record.question_slice, **key},
        )

    def _result(
        self, trial: Trial, outcome: Outcome, previous: Previous, basis: Basis | None
    ) -> CheckResult:
        """The verdict, with what there is to say of the slice's group, data and baseline."""
        piece, drift = trial.piece, self._drift
        key, verdict = self._key(piece), self._verdict(piece, outcome, previous)
        copied, peers, unchecked, gold = self._about(trial.members[0][0]) if trial.is_one else _NONE
        copied = tuple(pair for pair in copied if set(piece.raters) <= set(pair.raters))
        consensus = self._consensus(*dict.fromkeys(each.group for each, _ in trial.members))
        estimate = outcome.estimate if isinstance(outcome, Measured) else None
        change = _change(estimate, previous)

        findings = [*verdict.findings]
        if estimate:
            findings += [*self._more_overlap(verdict, piece, estimate), *estimate.findings]
        if consensus and verdict.status != "skip":
            findings.append(consensus.finding)
        if peers and estimate:
            findings.append(Finding.of("peers", estimate=peers.estimate))
        named = copied[: _COPIES_NAMED if verdict.reason == "copied" else 1]
        findings += [*(pair.finding for pair in named if pair.finding not in findings), *unchecked]
        findings += self._cleaned.findings
        if estimate and drift.is_compared:
            findings += _change_since(change, verdict, self._record.rule)
        return CheckResult(
            check=self._record,
            status=verdict.status,
            reason=verdict.reason,
            settled=verdict.settled,
            findings=(*findings, *drift.notes),
            slice=key,
            measured=estimate,
            counts=_counts(piece, outcome),
            band=self._band(estimate),
            judges=judges_for(estimate, None, self._context) if estimate else None,
            copied=copied,
            peers=peers,
            consensus=consensus,
            baseline=change,
            trend=drift.trends.get(slice_key(key), ()),
            account=self._estimator.ledger(piece, estimate),
            gold_coverage=gold,
            basis=basis,
        )

    def _key(self, piece: Slice) -> dict[str, str]:
        return {**self._record.question_slice, **piece.key}

    def _verdict(self, piece: Slice, outcome: Outcome, previous: Previous) -> Verdict:
        rule = self._record.rule
        if isinstance(outcome, Measured) and rule.is_met(outcome.estimate.value):
            limit = self._estimator.calibrated_limit(piece, outcome.estimate)
            outcome = replace(outcome, calibrated_limit=limit)
        return decide(outcome, rule, previous, self._strict)

    def _band(self, estimate: Estimate | None) -> Band | None:
        if estimate is None or estimate.versus:
            return None
        return band_of(estimate.value, self._check.definition.bands)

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

    def _more_overlap(
        self, verdict: Verdict, piece: Slice, estimate: Estimate
    ) -> Iterator[Finding]:
        if any(each.code == "too_few_items" for each in verdict.findings):
            yield Finding.of(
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


def _counts(piece: Slice, outcome: Outcome) -> Counts | None:
    if isinstance(outcome, Undefined):
        return piece.counts or Counts.of(piece.ratings().shared())
    return outcome.estimate.counts if isinstance(outcome, Measured) else None


def _change(estimate: Estimate | None, previous: Previous) -> Change | None:
    if estimate is None or previous.estimate is None:
        return None
    return Change(previous.estimate, estimate.value - previous.estimate)


def _change_since(moved: Change | None, verdict: Verdict, rule: Rule) -> Iterator[Finding]:
    """How the estimate moved, unless the verdict has said so."""
    if moved is None:
        yield Finding.of("new_slice")
    elif all(each.code != "dropped" for each in verdict.findings):
        yield rule.finding(
            "changed", earlier=moved.estimate, change=moved.change, max_drop=rule.max_drop
        )
