"""One check on cleaned data: a result for each slice, and an explanation of the worst."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import TYPE_CHECKING

from reliability_checks.cleaning.dataset import CleanedRatings
from reliability_checks.cleaning.groups import Group
from reliability_checks.config.reference import Gold
from reliability_checks.errors import DataError, UndefinedStatistic
from reliability_checks.findings import Finding
from reliability_checks.gate.baseline import Baseline, Drift
from reliability_checks.gate.decide import (
    Measured,
    Outcome,
    Previous,
    Refused,
    Skipped,
    Undefined,
    decide,
)
from reliability_checks.gate.estimator import Estimator
from reliability_checks.gate.record import Change, CheckRecord, CheckResult, Peers, worst_first
from reliability_checks.gate.slices import Slice, refuse_too_many
from reliability_checks.guards.catalog import doubts_about
from reliability_checks.guards.copied import copied_pairs
from reliability_checks.guards.guard import Context, Doubt
from reliability_checks.planning.pilot import Judges, plan_items, plan_judges
from reliability_checks.ratings import Ratings
from reliability_checks.stats.bands import band_of
from reliability_checks.stats.estimate import Counts, Estimate

if TYPE_CHECKING:
    from reliability_checks.gate.evidence import EvidenceBuilder

EXPLAINED_SLICES = 10
"""A check's worst slices get a diagnosis; doing thousands would cost more than it tells."""
_COPIES_NAMED = 3
_RATERS_NAMED = 5


class Evaluation:
    def __init__(
        self, context: Context, record: CheckRecord, cleaned: CleanedRatings, *, strict: bool
    ) -> None:
        self._context, self._record, self._cleaned, self._strict = context, record, cleaned, strict
        self._check, self._estimator = context.check, Estimator(context, cleaned)

    def results(
        self,
        baseline: Baseline,
        evidence: EvidenceBuilder | None,
        on_progress: Callable[[float], None],
    ) -> list[CheckResult]:
        slices: list[Slice] = []
        by_group = []
        for group in self._cleaned.groups:
            by_group.append(self._estimator.slices(group))
            slices += by_group[-1]
            refuse_too_many(len(slices))
        drift = baseline.drift(self._record, [piece.key for piece in slices])
        previous, skips_all = iter(drift.previous), all(map(self._is_skipped, slices))
        results: list[CheckResult] = []
        for group, own in zip(self._cleaned.groups, by_group, strict=True):
            on_progress(len(results) / len(slices))
            results += self._of_group(group, own, previous, drift, skips_all=skips_all)
        if drift.vanished and results[0].status != "error":
            results[0] = replace(results[0], findings=(*results[0].findings, drift.vanished))
        unwell = [each for each in results if each.status in ("fail", "warn") and each.measured]
        worst = set(worst_first(unwell)[:EXPLAINED_SLICES])
        for at, (result, piece) in enumerate(zip(results, slices, strict=True)):
            if result in worst:
                results[at] = self._explained(result, piece)
            if evidence and result.measured:
                evidence.keep(result, piece, self._context)
        return results

    def _of_group(
        self,
        group: Group,
        slices: Sequence[Slice],
        previous: Iterator[Previous],
        drift: Drift,
        *,
        skips_all: bool,
    ) -> Iterator[CheckResult]:
        doubts = [(d, self._retrial(group, d)) for d in doubts_about(group, self._context)]
        copied = copied_pairs(group.ratings, self._context.kind)
        peers = self._peers(group)
        remarks = (*self._unchecked_raters(group.ratings), *self._cleaned.findings)
        for piece, earlier in zip(slices, previous, strict=False):
            skipped = self._is_skipped(piece)
            outcome = Skipped(piece.size, skips_all) if skipped else self._measure(piece)
            if isinstance(outcome, Measured):
                trials = [
                    (doubt, partial(retrial, piece.key))
                    for doubt, retrial in doubts
                    if doubt.concerns(piece.raters)
                ]
                outcome = replace(outcome, doubts=trials)
            result = self._decided(piece, outcome, earlier)
            own = tuple(pair for pair in copied if set(piece.raters) <= set(pair.raters))
            findings = [*result.findings]
            if peers and result.measured:
                findings.append(Finding.of("peers", estimate=peers.estimate))
            findings += [*(pair.finding for pair in own[:_COPIES_NAMED]), *remarks]
            findings += [*_change_since(result, drift), *drift.notes]
            yield replace(result, findings=tuple(findings), peers=peers, copied=own)

    def _is_skipped(self, piece: Slice) -> bool:
        return piece.size < (self._check.skip_under or 0)

    def _measure(self, piece: Slice) -> Outcome:
        try:
            return Measured(self._estimator.estimate(piece, piece.ratings()), piece.all_items)
        except UndefinedStatistic as error:
            return Undefined(str(error))
        except DataError as error:
            return Refused(str(error))

    def _retrial(self, group: Group, doubt: Doubt) -> Callable[[Mapping[str, str]], Outcome]:
        """Measures any slice of the group without the doubtful part. The group is sliced once."""

        @cache
        def slices() -> dict[tuple[str, ...], Slice]:
            amended = self._estimator.slices(replace(group, ratings=doubt.without()))
            return {tuple(piece.key.values()): piece for piece in amended}

        def retrial(key: Mapping[str, str]) -> Outcome:
            piece = slices().get(tuple(key.values()))
            return self._measure(piece) if piece else Undefined("Nothing is left of the slice.")

        return retrial

    def _decided(self, piece: Slice, outcome: Outcome, previous: Previous) -> CheckResult:
        verdict = decide(outcome, self._record.rule, previous, self._strict)
        estimate = outcome.estimate if isinstance(outcome, Measured) else None
        result = CheckResult(
            check=self._record,
            status=verdict.status,
            reason=verdict.reason,
            findings=verdict.findings,
            slice=piece.key,
            account=self._estimator.ledger(piece, estimate),
        )
        if isinstance(outcome, Undefined):
            return replace(result, counts=piece.counts or Counts.of(piece.ratings().shared()))
        if estimate is None:
            return result
        advice = [self._more_overlap(piece, estimate)] if verdict.reason == "too_few_items" else []
        earlier = previous.estimate
        return replace(
            result,
            findings=(*verdict.findings, *advice, *estimate.findings),
            measured=estimate,
            counts=estimate.counts,
            band=band_of(estimate.value, self._check.definition.bands),
            judges=self._judges(estimate, None),
            baseline=None if earlier is None else Change(earlier, estimate.value - earlier),
        )

    def _more_overlap(self, piece: Slice, estimate: Estimate) -> Finding:
        return Finding.of(
            "compare_more_items",
            against_gold=self._check.held_against == Gold(),
            mostly_unshared=estimate.counts.items < piece.all_items / 2,
            could_skip=bool(piece.key) and not self._check.skip_under,
        )

    def _judges(self, estimate: Estimate, ratings: Ratings | None) -> Judges | None:
        target = self._check.judges_target or self._check.min
        if target <= 0 or self._check.held_against:
            return None
        return plan_judges(estimate, ratings, target=target, kind=self._context.kind)

    def _peers(self, group: Group) -> Peers | None:
        piece = self._estimator.peers(group)
        outcome = piece and self._measure(piece)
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

    def _explained(self, result: CheckResult, piece: Slice) -> CheckResult:
        """With planning and diagnosis added."""
        from reliability_checks.diagnosis.diagnose import diagnose

        check, estimate = self._check, result.measured
        if estimate is None or result.reason == "too_few_items":
            return result
        ratings, findings = piece.ratings(), [*result.findings]
        more = diagnosis = None
        if result.reason == "inconclusive":
            more = plan_items(estimate, threshold=check.min, options=check.options)
            findings.append(more.finding)
        judges = self._judges(estimate, ratings)
        if judges and result.reason in ("below_min", "inconclusive"):
            findings += judges.findings
        findings += estimate.advice
        if check.held_against and not check.per and (estimate.counts.raters or 0) > 1:
            findings.append(Finding.of("try_per_rater"))
        # Raw scores differ by the fixed effects, which is no disagreement.
        if not check.fixed_effects:
            diagnosis = diagnose(
                ratings,
                self._context.kind,
                refit=self._estimator.value,
                ignore_offsets=check.ignores_offsets,
                unit="rating" if check.held_against else "item",
            )
            findings += diagnosis.findings
        return replace(
            result, judges=judges, more_items=more, diagnosis=diagnosis, findings=tuple(findings)
        )


def _change_since(result: CheckResult, drift: Drift) -> Iterator[Finding]:
    """How the estimate moved, unless the verdict has said so."""
    if not (drift.is_compared and result.measured):
        return
    if result.baseline is None:
        yield Finding.of("new_slice")
    elif all(each.code != "dropped" for each in result.findings):
        moved, max_drop = result.baseline, result.check.rule.max_drop
        yield Finding.of("changed", earlier=moved.estimate, change=moved.change, max_drop=max_drop)
