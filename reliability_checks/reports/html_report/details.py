"""The tables and charts that the page shows under one result."""

from __future__ import annotations

import math
from collections.abc import Sequence

from reliability_checks.diagnosis.records import LabelReliability
from reliability_checks.findings import Finding
from reliability_checks.frozen import Frozen
from reliability_checks.gate.evidence import Evidence
from reliability_checks.gate.record import CheckResult
from reliability_checks.reports.html_report.charts import Chart
from reliability_checks.reports.html_report.regions import Excerpt, Frame, TimeLine, picture_of
from reliability_checks.reports.summaries import is_told_by_figures
from reliability_checks.stats.estimate import Matrix

_MOST_LABELS = 20
_MOST_DRAWN = 4
_SHADES = 5
_HEADING_ROOM = 70
"""The characters that fit across the columns. With more, columns are headed by number."""


class Details(Frozen):
    result: CheckResult
    evidence: Evidence
    charts: Sequence[Chart]

    @property
    def notes(self) -> list[Finding]:
        """The result's findings, without those that a chart, a table or a box of its own has."""
        result = self.result
        tested = (result.measured and result.measured.assumptions) or ()
        shown = [each.finding for each in result.copied] + [each.finding for each in tested]
        shown += [finding for chart in self.charts for finding in chart.findings]
        if result.consensus and not result.check.by:
            shown.append(result.consensus.finding)
        shown += [each for each in result.findings if each.code == "unrelated_ratings"]
        return [each for each in result.findings if each not in shown]

    @property
    def repeats_its_row(self) -> bool:
        """Whether a slice, cleared of known answers, has nothing to add to its table's line."""
        result = self.result
        is_bare = result.basis and not result.basis.piece and not self.charts
        return bool(is_bare and result.slice) and is_told_by_figures(result)

    @property
    def faults(self) -> dict[str, str]:
        found = self.result.diagnosis and self.result.diagnosis.raters
        return {each.rater: each.description for each in found.suspects} if found else {}

    @property
    def pictures(self) -> list[tuple[str, Excerpt | TimeLine | Frame]]:
        """The regions of the most disputed items, each by its item's name."""
        worst = self.evidence.redo[:_MOST_DRAWN]
        drawn = ((each.item, picture_of(each.draw())) for each in worst if each.draw)
        return [(item, picture) for item, picture in drawn if picture]

    @property
    def weak_labels(self) -> tuple[LabelReliability, ...]:
        check, labels = self.result.check, self.evidence.labels
        return labels.weakest if labels and check.kind != "scores" and not check.reference else ()

    @property
    def confusion(self) -> ConfusionTable | None:
        """None for scores, which have charts of their own, and for label sets."""
        result, labels = self.result, self.evidence.labels
        if result.check.kind == "scores":
            return None
        table = result.measured and result.measured.matrices
        if table and len(table.labels) <= _MOST_LABELS and (labels is None or labels.confusion):
            return ConfusionTable(table.labels, table.observed, table.raters)
        if (cross := self.evidence.against_reference) and labels and labels.confusion:
            return ConfusionTable(cross.labels, cross.counts.tolist(), cross.raters)
        if met := labels and labels.confusion:
            return ConfusionTable(met.labels, met.counts, None, met.labels_left_out)
        return None


class ConfusionTable(Frozen):
    labels: Sequence[str]
    counts: Matrix
    raters: tuple[str, str] | None
    """Those of the rows and of the columns. None when ratings are set against each other."""
    labels_left_out: int = 0

    @property
    def is_numbered(self) -> bool:
        return sum(map(len, self.labels)) > _HEADING_ROOM

    @property
    def is_wide(self) -> bool:
        """Whether it needs more than half of the page."""
        columns = sum(6 if self.is_numbered else max(len(each), 6) for each in self.labels)
        return columns + max(map(len, self.labels)) > _HEADING_ROOM * 2 / 3

    def shade(self, row: int, count: float) -> int:
        """From 0 for none to 5 for the whole row."""
        return math.ceil(count / sum(self.counts[row]) * _SHADES) if count > 1e-9 else 0

    @staticmethod
    def text(count: float) -> str:
        return "·" if count <= 1e-9 else "<1" if count < 0.95 else f"{count:,.0f}"
