"""Raters by questions, so that a rater who is poor on a whole rubric is named only once."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby

from reliability_checks.config.questions import QUESTION
from reliability_checks.errors import listed, quoted
from reliability_checks.frozen import Frozen
from reliability_checks.gate.record import SKIPPED, CheckResult, RunResult, worst_first
from reliability_checks.text import natural_order

_QUESTIONS_NAMED = 3


class ScoreRow(Frozen):
    rater: str
    results: Mapping[str, CheckResult]
    """By question, the rater's worst result of any check."""
    stands_out: Sequence[str]
    """The questions on which a diagnosis names the rater."""

    @property
    def failed(self) -> list[str]:
        return [q for q, each in self.results.items() if each.status == "fail" and _is_low(each)]

    @property
    def unproven(self) -> list[str]:
        """The questions that do not pass, though not for a low result."""
        results = self.results.items()
        return [q for q, each in results if each.status in ("fail", "error") and not _is_low(each)]

    @property
    def warned(self) -> list[str]:
        return [question for question, each in self.results.items() if each.status == "warn"]

    @property
    def badness(self) -> tuple[int, ...]:
        return tuple(map(len, (self.failed, self.unproven, self.warned, self.stands_out)))


class Scorecard(Frozen):
    """Of one dataset."""

    dataset: str
    checks: Sequence[str]
    """Those that give each rater a result. With none, there are only the diagnoses to go by."""
    questions: Sequence[str]
    rows: Sequence[ScoreRow]
    """The worst first."""

    @property
    def flagged(self) -> list[ScoreRow]:
        return [row for row in self.rows if any(row.badness)]

    def summary(self, row: ScoreRow) -> str:
        """Such as "fails 8 of 12 questions"."""
        judged = sum(each.status != "skip" for each in row.results.values())
        for words, found, total in (
            ("fails", row.failed, judged),
            ("has not shown a pass on", row.unproven, judged),
            ("has a warning on", row.warned, judged),
            ("stands out on", row.stands_out, len(self.questions)),
        ):
            if found:
                return f"{words} {len(found)} of {total} question{'s' * (total != 1)}"
        return ""

    def sentence(self, row: ScoreRow) -> str:
        questions = row.failed or row.unproven or row.warned or row.stands_out
        text = f"{quoted(row.rater)} {self.summary(row)}: {listed(questions, _QUESTIONS_NAMED)}."
        if row.failed:
            text += f" At worst: {row.results[row.failed[0]].messages[0]}"
        return text

    def sentences(self, most: int) -> list[str]:
        flagged = self.flagged
        rest = [f"And {len(flagged) - most:,} more of the {len(self.rows):,} raters."]
        return [*map(self.sentence, flagged[:most]), *rest * (len(flagged) > most)]


def is_scored(result: CheckResult) -> bool:
    """Whether the result is one rater's on one question, and so has its place on a scorecard."""
    is_of_one = result.check.per == "rater" and result.slice.get("rater", SKIPPED) != SKIPPED
    return is_of_one and _has_question(result)


def scorecards(run: RunResult) -> list[Scorecard]:
    def dataset(result: CheckResult) -> tuple[str, str]:
        return result.check.config or "", result.check.dataset

    rubrics = sorted(filter(_has_question, run.checks), key=dataset)
    cards = (_scorecard(name, [*results]) for (_, name), results in groupby(rubrics, dataset))
    return [card for card in cards if card.rows and len(card.questions) > 1]


def _scorecard(dataset: str, results: Sequence[CheckResult]) -> Scorecard:
    scored = [*filter(is_scored, results)]
    worst: dict[str, dict[str, CheckResult]] = {}
    for result in worst_first(scored):
        worst.setdefault(result.slice["rater"], {}).setdefault(result.slice[QUESTION], result)
    named: dict[str, dict[str, None]] = {}
    for rater, question in _suspects(results):
        named.setdefault(rater, {})[question] = None
    rows = [
        ScoreRow(rater, worst.get(rater, {}), [*named.get(rater, ())])
        for rater in sorted({*worst, *named}, key=natural_order)
    ]
    rows.sort(key=lambda row: row.badness, reverse=True)
    questions = [*dict.fromkeys(each.slice[QUESTION] for each in results)]
    return Scorecard(dataset, [*dict.fromkeys(each.name for each in scored)], questions, rows)


def _suspects(results: Sequence[CheckResult]) -> Iterator[tuple[str, str]]:
    for result in results:
        if result.diagnosis and result.diagnosis.raters and not result.check.reference:
            yield from ((s.rater, result.slice[QUESTION]) for s in result.diagnosis.raters.suspects)


def _has_question(result: CheckResult) -> bool:
    return result.slice.get(QUESTION, SKIPPED) != SKIPPED


def _is_low(result: CheckResult) -> bool:
    return not (result.lacks_data or result.is_held or result.status == "error")
