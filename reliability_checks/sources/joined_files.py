"""Reading the files of `manifest` and `join`, which describe items and hold no ratings."""

from __future__ import annotations

from collections import deque
from functools import cached_property
from pathlib import Path

from reliability_checks.config.models import Dataset
from reliability_checks.errors import DataError
from reliability_checks.frozen import Frozen
from reliability_checks.sources.column_plan import ColumnPlan
from reliability_checks.sources.decoding import utf8_blocks
from reliability_checks.sources.paths import find_files
from reliability_checks.sources.reading import read_dataset
from reliability_checks.sources.source import Input, Request
from reliability_checks.sources.table import Table
from reliability_checks.text import fold


class JoinedFile(Frozen, eq=False):
    """One entry of `join`, or the `manifest`. The files of a glob are read end to end."""

    table: Table
    inputs: tuple[Input, ...]
    is_manifest: bool


class _JoinPlan(ColumnPlan):
    wanted: tuple[str, ...]

    @property
    def ids(self) -> set[str]:
        """None: matching the ids with the ratings' finds their repeats too."""
        return set()

    @cached_property
    def request(self) -> Request:
        return Request(required=self.item, optional=self.wanted, encoding=self.dataset.encoding)


def joinable(plan: ColumnPlan) -> list[str]:
    """The keys of the columns that a joined file may supply. It never says who rated, or how."""
    own = {*map(fold, (*plan.item, plan.rater, *plan.dataset.extract)), *plan.rated}
    golds = set(map(fold, plan.golds))
    return [*dict.fromkeys(k for k in map(fold, plan.extras) if k in golds or k not in own)]


def read_joined(plan: ColumnPlan, base: Path) -> list[JoinedFile]:
    """The manifest comes first."""
    dataset, files = plan.dataset, []
    for pattern in dataset.joined:
        encoding = dataset.encoding and (None if _is_utf8(pattern, base) else dataset.encoding)
        own = Dataset(path=(pattern,), item=plan.item, encoding=encoding)
        own_plan = _JoinPlan(own, (), tuple(joinable(plan)))
        table, inputs = read_dataset(pattern, own_plan, base, None, lambda share: None)
        files.append(
            JoinedFile(table, inputs, is_manifest=dataset.is_whole and pattern == dataset.manifest)
        )
    return files


def _is_utf8(pattern: str, base: Path) -> bool:
    """The ratings come from one program, and the files beside them often from another."""
    try:
        for file in find_files([pattern], base):
            deque(utf8_blocks(file, "utf-8"), maxlen=0)
    except DataError:
        return False
    return True
