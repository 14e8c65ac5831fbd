"""What the page shows and what it only counts, so that its size does not grow with the run."""

from __future__ import annotations

from collections.abc import Sequence

from msgspec import Struct

from reliability_checks.frozen import Frozen, field
from reliability_checks.gate.decide import WORST_FIRST
from reliability_checks.gate.evidence import evidence_behind
from reliability_checks.gate.record import CheckResult, RunResult, worst_first
from reliability_checks.reports.html_report.charts import ChartBudget
from reliability_checks.reports.html_report.details import Details
from reliability_checks.reports.scorecard import Scorecard, is_scored, scorecards
from reliability_checks.reports.summaries import causes
from reliability_checks.reports.timeline import timeline

_CHECKS_LISTED = 60
_CHECKS_IN_FULL = 10
_SLICES_LISTED = 25
_SLICES_IN_FULL = 3
_RESULTS_IN_FULL = 12
_COPIES_LISTED = 10
_SCORECARDS = 3


class Section(Struct):
    """One check. `results` are worst first."""

    anchor: str
    results: Sequence[CheckResult]
    copies: list[str]
    """A sentence for each pair of raters who look copied."""
    periods: Sequence[CheckResult] | None
    """If the slices are dates or weeks, those to list, in order of time."""
    is_on_scorecard: bool = False
    details: list[Details] = field(default_factory=list)

    @property
    def worst(self) -> CheckResult:
        return self.results[0]

    @property
    def listed(self) -> Sequence[CheckResult]:
        """The scorecard speaks for raters who are merely low, but cannot say why others fail."""
        results = self.results
        if self.is_on_scorecard:
            results = [each for each in results if causes(each) or not is_scored(each)]
        elif self.periods:
            return self.periods
        return results[:_SLICES_LISTED]

    @property
    def unlisted(self) -> Sequence[CheckResult]:
        listed = set(self.listed)
        return () if self.is_on_scorecard else [r for r in self.results if r not in listed]

    @property
    def copies_listed(self) -> list[str]:
        return self.copies[:_COPIES_LISTED]

    @property
    def gone(self) -> list[str]:
        """Slices that the baseline had and this run lacks are noted on whichever came first."""
        return [str(f) for each in self.results for f in each.findings if f.code == "slices_gone"]

    @property
    def unsettled(self) -> int:
        return sum(each.is_unsettled for each in self.results)


class Outline(Frozen):
    sections: list[Section]
    """Every check, worst first."""
    scorecards: list[Scorecard]

    @property
    def listed(self) -> list[Section]:
        return self.sections[:_CHECKS_LISTED]

    @property
    def unlisted(self) -> list[CheckResult]:
        """The worst result of each of the other checks."""
        return [each.worst for each in self.sections[_CHECKS_LISTED:]]

    @property
    def in_full(self) -> list[Section]:
        return [each for each in self.sections if each.details]


def outline(run: RunResult) -> Outline:
    cards = scorecards(run)[:_SCORECARDS]
    scored = {name for card in cards for name in card.checks}
    sections = [
        Section(
            f"check-{number}",
            worst_first(results),
            _copies(results),
            timeline(results, _SLICES_LISTED),
            results[0].name in scored and len(results) > _SLICES_LISTED,
        )
        for number, results in enumerate(run.by_check(), 1)
    ]
    sections.sort(key=lambda each: (WORST_FIRST.index(each.worst.status), not each.copies))
    # An error has nothing to draw, and its message is in the table of results.
    judged = [each for each in sections if any(result.counts for result in each.results)]
    chosen = judged[:_CHECKS_IN_FULL]
    # Every check's worst result comes before any check's second worst.
    turns = [(at, each, r) for each in chosen for at, r in enumerate(_explained(each.results))]
    turns = sorted(turns, key=lambda turn: turn[0])[:_RESULTS_IN_FULL]
    results, budget = [result for _, _, result in turns], ChartBudget()
    evidence = evidence_behind(results)
    for (_, section, result), found in zip(turns, evidence, strict=True):
        section.details.append(Details(result, found, budget.charts(result, found)))
    return Outline(sections, cards)


def _copies(results: Sequence[CheckResult]) -> list[str]:
    """A pair may be found in many groups. The one with the most items speaks for them."""
    found = sorted((pair for each in results for pair in each.copied), key=lambda p: -p.items)
    sentences: dict[tuple[str, str], str] = {}
    for pair in found:
        sentences.setdefault(pair.raters, str(pair.finding))
    return list(sentences.values())


def _explained(results: Sequence[CheckResult]) -> list[CheckResult]:
    """The worst few that do not pass; when all pass, the lowest."""
    judged = [each for each in results if each.counts]
    unwell = [each for each in judged if each.status != "pass" and each.measured]
    return unwell[:_SLICES_IN_FULL] or judged[:1]
