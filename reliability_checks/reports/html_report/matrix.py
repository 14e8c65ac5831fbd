"""The confusion matrix, as a shaded table."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

from reliability_checks.diagnosis.records import LabelDiagnosis
from reliability_checks.gate.results import CheckResult
from reliability_checks.stats.estimate import Matrix

_MOST_LABELS = 20
_SHADES = 5
_HEADING_ROOM = 70
"""The characters that fit across the columns. With more, columns are headed by number."""


@dataclass(frozen=True)
class Grid:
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


def grid_of(result: CheckResult, labels: LabelDiagnosis | None) -> Grid | None:
    """None for scores, which have charts of their own, and for label sets."""
    if result.check.has_scores:
        return None
    table = result.measured and result.measured.matrices
    if table and len(table.labels) <= _MOST_LABELS and (labels is None or labels.confusion):
        return Grid(table.labels, table.observed, table.raters)
    if met := labels and labels.confusion:
        return Grid(met.labels, met.counts, None, met.labels_left_out)
    return None
