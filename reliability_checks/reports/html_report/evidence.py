"""The tables and charts behind one result. A pass gets figures, but nobody is blamed in it."""

from __future__ import annotations

from dataclasses import dataclass, replace
from itertools import islice

from reliability_checks.diagnosis.labels import label_findings
from reliability_checks.diagnosis.raters import rater_findings
from reliability_checks.diagnosis.records import LabelDiagnosis, LabelReliability, RaterRow
from reliability_checks.gate.results import CheckResult
from reliability_checks.kinds.kind import RatingKind
from reliability_checks.ratings import Ratings
from reliability_checks.reports.html_report.charts import Chart, ChartBudget
from reliability_checks.reports.html_report.matrix import Grid, grid_of
from reliability_checks.reports.redo import Redo, items_to_redo
from reliability_checks.text import natural_order

_RATERS_LISTED = 20
_ITEMS_LISTED = 10
_DISPUTES_MERGED = 2000
_RATINGS_EXAMINED = 12_000_000
_RATINGS_FOR_RATERS = 500_000


@dataclass(frozen=True)
class Evidence:
    result: CheckResult
    grid: Grid | None
    labels: LabelDiagnosis | None
    raters: list[RaterRow]
    redo: list[Redo]
    charts: list[Chart]

    @property
    def notes(self) -> list[str]:
        """The result's messages, without those that a chart, a table or a box of its own has."""
        result = self.result
        captions = [chart.caption for chart in self.charts]
        tested = (result.measured and result.measured.assumptions) or ()
        said = {*(pair.sentence for pair in result.copied), *(each.message for each in tested)}
        return [
            message
            for message in result.messages
            if message not in said and not any(message in caption for caption in captions)
        ]

    @property
    def faults(self) -> dict[str, str]:
        found = self.result.diagnosis and self.result.diagnosis.raters
        return {each.rater: each.description for each in found.suspects} if found else {}

    @property
    def weak_labels(self) -> tuple[LabelReliability, ...]:
        check = self.result.check
        if self.labels is None or check.has_scores or check.held_against:
            return ()
        return self.labels.weakest


class Gatherer:
    """Spends one page's allowance of charts, and of passes over ratings, on those who ask first."""

    def __init__(self) -> None:
        self._easel = ChartBudget()
        self._ratings_left = _RATINGS_EXAMINED

    def evidence(self, result: CheckResult) -> Evidence:
        ratings = result.ratings
        if ratings is not None and self._ratings_left <= 0:
            ratings = None
        self._ratings_left -= 0 if ratings is None else len(ratings.item)
        if result.diagnosis:
            labels, found = result.diagnosis.labels, result.diagnosis.raters
            raters = [row for row in found.table if row.judged or row.fault] if found else []
        elif result.status == "pass" and ratings and result.kind and not result.check.fixed_effects:
            labels = label_findings(ratings, result.kind)
            raters = _unblamed(result, ratings, result.kind)
        else:
            labels, raters = None, []
        if result.check.held_against:
            raters = []  # The two "raters" are the ratings and their reference.
        return Evidence(
            result,
            grid_of(result, labels),
            labels,
            raters[:_RATERS_LISTED],
            _redo(result) if ratings is not None else _redo_as_diagnosed(result),
            self._easel.charts(replace(result, ratings=ratings)),
        )


def _unblamed(result: CheckResult, ratings: Ratings, kind: RatingKind) -> list[RaterRow]:
    """The whole panel in order of name, since a list of the worst would be an accusation."""
    if not 0 < ratings.n_raters <= _RATERS_LISTED or len(ratings.item) > _RATINGS_FOR_RATERS:
        return []
    ignore_offsets = result.check.ignores_offsets
    table = rater_findings(ratings, kind, refit=lambda _: None, ignore_offsets=ignore_offsets).table
    rows = (replace(row, fault=None) for row in table if row.judged)
    return sorted(rows, key=lambda row: natural_order(row.rater))


def _redo(result: CheckResult) -> list[Redo]:
    most = _DISPUTES_MERGED if result.check.held_against else _ITEMS_LISTED
    return list(islice(items_to_redo([result], most), _ITEMS_LISTED))


def _redo_as_diagnosed(result: CheckResult) -> list[Redo]:
    """For a result whose ratings are not at hand."""
    listed: dict[str, Redo] = {}
    for each in result.diagnosis.items.most_disputed if result.diagnosis else ():
        given = [f"{r.rater}: {r.rating}" if r.rater else r.rating for r in each.ratings]
        given += ["..."] * bool(each.ratings_left_out)
        listed.setdefault(each.item, Redo(each.item, each.disagreement, given, [], each.frequency))
    return list(listed.values())
