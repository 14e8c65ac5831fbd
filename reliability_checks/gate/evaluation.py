"""One check on cleaned data: a verdict for each slice, and an explanation of the worst."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace

from reliability_checks.cleaning.dataset import CleanedRatings
from reliability_checks.cleaning.groups import Group
from reliability_checks.config.models import Check, Dataset
from reliability_checks.errors import DataError, UndefinedStatistic, counted, listed
from reliability_checks.gate.doubts import Doubt, doubts
from reliability_checks.gate.estimator import Estimator
from reliability_checks.gate.figures import figure
from reliability_checks.gate.results import CheckResult, Peers, worst_first
from reliability_checks.gate.slices import Slice, Source, refuse_too_many
from reliability_checks.gate.verdict import judge
from reliability_checks.guards.copied import CopiedPair, copied_pairs
from reliability_checks.kinds.resolve import kind_of
from reliability_checks.planning.pilot import Judges, plan_items, plan_judges
from reliability_checks.ratings import Ratings
from reliability_checks.stats.bands import band_of
from reliability_checks.stats.estimate import Counts, Estimate

EXPLAINED_SLICES = 10
"""A check's worst slices get a diagnosis; doing thousands would cost more than it tells."""


class Evaluation:
    def __init__(self, check: Check, dataset: Dataset, prepared: CleanedRatings) -> None:
        self._check, self._dataset, self._prepared = check, dataset, prepared
        self._estimator = Estimator(check, dataset, prepared)
        self._level, self._kind = check.ratings_level, kind_of(check, dataset)
        target = check.judges_target or check.min
        self._target = target if target > 0 and not check.held_against else None

    def results(self, on_progress: Callable[[float], None]) -> list[CheckResult]:
        results: list[CheckResult] = []
        groups = self._prepared.groups
        for done, group in enumerate(groups):
            on_progress(done / len(groups))
            results += self._group(group)
            refuse_too_many(len(results))
        if all(each.status == "skip" for each in results):
            note = "Every slice was skipped, so nothing has been shown. Lower `skip_under`."
            return [
                replace(
                    each, status="fail", reason="too_few_items", messages=(*each.messages, note)
                )
                for each in results
            ]
        return results

    def explained(self, results: list[CheckResult]) -> list[CheckResult]:
        """With planning and diagnosis added to the worst of those that do not pass."""
        unwell = [each for each in results if each.status in ("fail", "warn") and each.measured]
        worst = set(worst_first(unwell)[:EXPLAINED_SLICES])
        return [self._explained(each) if each in worst else each for each in results]

    def _group(self, group: Group) -> Iterator[CheckResult]:
        slices, peer_slice = self._estimator.slices(group)
        peers = self._peers(peer_slice)
        copied, cautions = self._copied(group), self._strangers(group.ratings)
        for piece in slices:
            result = self._slice(piece)
            own = tuple(pair for pair in copied if set(piece.raters) <= set(pair.raters))
            remarks = [
                *(pair.sentence for pair in own[:3]),
                *cautions,
                *map(str, self._prepared.findings),
            ]
            if peers and result.measured:
                remarks.insert(
                    0,
                    f"The other raters reach {figure(peers.estimate)} against the same reference.",
                )
            if remarks or peers:
                result = replace(
                    result, peers=peers, copied=own, messages=(*result.messages, *remarks)
                )
            yield result

    def _slice(self, piece: Slice) -> CheckResult:
        check = self._check
        account = self._estimator.account(piece)
        result = CheckResult(check=check, status="error", slice=piece.key, account=account)
        if check.skip_under and piece.size < check.skip_under:
            note = f"Skipped: {counted(piece.size, 'item')}, under {check.skip_under:,}."
            return replace(result, status="skip", messages=(note,))
        ratings = piece.ratings()
        try:
            estimate = self._estimator.estimate(piece, ratings)
            verdict = judge(check, estimate, piece.all_items)
            far = self._doubts(piece, ratings, passes=verdict.status != "fail")
        except UndefinedStatistic as error:
            counts = piece.counts or Counts.of(ratings.shared())
            return replace(
                result, status="fail", reason="undefined", counts=counts, messages=(str(error),)
            )
        except DataError as error:
            return replace(result, messages=(str(error),))
        return replace(
            result,
            status=verdict.status,
            reason=verdict.reason,
            measured=estimate,
            counts=estimate.counts,
            account=self._estimator.account(piece, estimate),
            band=band_of(estimate.value, check.definition.bands),
            judges=self._judges(estimate, ratings, detailed=False),
            messages=(*verdict.sentences, *far, *estimate.cautions),
            ratings=ratings,
            kind=self._kind,
        )

    def _doubts(self, piece: Slice, ratings: Ratings, *, passes: bool) -> tuple[str, ...]:
        """Refuses a pass that rests on likely slips, and points them out on a failure."""
        source = piece.source or Source.of(ratings)
        found = doubts(source.ratings, self._check, self._dataset)
        if not passes:
            return tuple(each.sentence for each in found if not each.only_inflates)
        for each in found:
            self._refuse_if_decisive(piece, source, each)
        return ()

    def _refuse_if_decisive(self, piece: Slice, source: Source, doubt: Doubt) -> None:
        try:
            kept = source.keeping(~doubt.values[source.ratings.value])
            without = self._estimator.estimate(piece, kept)
        except (UndefinedStatistic, DataError):
            without = None
        if without and judge(self._check, without, 0).reason not in ("below_min", "inconclusive"):
            return
        rest = (
            f"is {figure(without.value, [self._check.min])} and fails"
            if without
            else "is undefined"
        )
        raise DataError(
            f"The pass rests on {doubt.found}. Without them the result {rest}. {doubt.advice}"
        )

    def _judges(self, estimate: Estimate, ratings: Ratings, *, detailed: bool) -> Judges | None:
        if self._target is None:
            return None
        return plan_judges(
            estimate,
            ratings,
            target=self._target,
            kind=kind_of(self._check, self._dataset),
            detailed=detailed,
        )

    def _peers(self, piece: Slice | None) -> Peers | None:
        try:
            estimate = piece and self._estimator.estimate(piece, piece.ratings())
        except UndefinedStatistic:
            return None
        return (
            Peers(estimate.value, estimate.interval, estimate.counts.raters) if estimate else None
        )

    def _copied(self, group: Group) -> list[CopiedPair]:
        if self._prepared.anonymous:
            return []
        return list(copied_pairs(group.ratings, self._kind))

    def _strangers(self, ratings: Ratings) -> list[str]:
        """A rater whose ids match nobody's drops out of a statistic without a trace."""
        if self._check.per or self._check.reference:
            return []
        shared = ratings.shared()
        if shared.n_raters in (0, ratings.n_raters):
            return []
        compared = set(shared.rater_names)
        names = listed((name for name in ratings.rater_names if name not in compared), 5)
        return [f"Nobody else rated any item of {names}, so their work was not checked."]

    def _explained(self, result: CheckResult) -> CheckResult:
        from reliability_checks.diagnosis.diagnose import diagnose

        check, estimate, ratings = self._check, result.measured, result.ratings
        if estimate is None or ratings is None or result.reason == "too_few_items":
            return result
        sentences: list[str] = []
        more = diagnosis = None
        if result.reason == "inconclusive":
            more = plan_items(estimate, threshold=check.min, options=check.options)
            sentences.append(more.sentence)
        judges = self._judges(estimate, ratings, detailed=True)
        if judges and result.reason in ("below_min", "inconclusive"):
            sentences += judges.sentences
        sentences += map(str, estimate.advice)
        if check.reference and not check.per and (estimate.counts.raters or 0) > 1:
            sentences.append("Add `per: rater` to see who is furthest from the reference.")
        # Raw scores differ by the fixed effects, which is no disagreement.
        if not check.fixed_effects:
            diagnosis = diagnose(
                ratings,
                self._kind,
                refit=self._estimator.value,
                ignore_offsets=check.ignores_offsets,
                unit="rating" if check.held_against else "item",
            )
            sentences += diagnosis.sentences
        messages = (*result.messages, *sentences)
        return replace(
            result, judges=judges, more_items=more, diagnosis=diagnosis, messages=messages
        )
