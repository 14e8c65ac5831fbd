"""What a run returns. The JSON report has the same fields."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

from reliability_checks.errors import Problem
from reliability_checks.gate.figures import reaches
from reliability_checks.gate.tables import Tabular, estimate_row

if TYPE_CHECKING:
    from reliability_checks.cleaning.ledger import Ledger
    from reliability_checks.config.load import Config
    from reliability_checks.config.models import Check
    from reliability_checks.diagnosis.records import Diagnosis
    from reliability_checks.guards.copied import CopiedPair
    from reliability_checks.kinds.kind import RatingKind
    from reliability_checks.planning.pilot import Judges, MoreItems
    from reliability_checks.ratings import Ratings
    from reliability_checks.stats.bands import Band
    from reliability_checks.stats.estimate import Counts, Estimate, Interval

SCHEMA_VERSION = 1
Status = Literal["pass", "warn", "fail", "skip", "error"]
Reason = Literal["below_min", "inconclusive", "undefined", "too_few_items", "dropped"]
WORST_FIRST: tuple[Status, ...] = ("error", "fail", "warn", "pass", "skip")


@dataclass(frozen=True)
class Change:
    """Against the baseline."""

    estimate: float
    change: float


@dataclass(frozen=True)
class Peers:
    """How well the raters who are not candidates match the same reference."""

    estimate: float
    interval: Interval
    raters: int | None


@dataclass(frozen=True, kw_only=True, eq=False)
class CheckResult(Tabular):
    """The verdict on one slice of one check."""

    check: Check = field(repr=False)
    status: Status
    reason: Reason | None = None
    slice: Mapping[str, str] = field(default_factory=dict)
    measured: Estimate | None = None
    counts: Counts | None = None
    messages: tuple[str, ...] = ()
    """Plain sentences: why it did not pass, what would help, and what else to know."""
    band: Band | None = None
    judges: Judges | None = None
    more_items: MoreItems | None = None
    diagnosis: Diagnosis | None = None
    copied: tuple[CopiedPair, ...] = ()
    peers: Peers | None = None
    baseline: Change | None = None
    drift: str | None = None
    """The message that compares this result with the baseline."""
    gone: str | None = None
    """On a check's first result, the message that names slices which only the baseline has."""
    account: Ledger | None = None
    config: str | None = None
    line: int | None = None
    ratings: Ratings | None = field(default=None, repr=False)
    """What the statistic was computed on, for reports that draw it or list its items."""
    kind: RatingKind | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "messages", tuple(map(str, self.messages)))

    @property
    def name(self) -> str:
        return self.check.name

    @property
    def slice_name(self) -> str:
        return ", ".join(f"{key}={value or '(blank)'}" for key, value in self.slice.items())

    @property
    def title(self) -> str:
        return f"{self.name} [{self.slice_name}]" if self.slice else self.name

    @property
    def label(self) -> str:
        return self.measured.label if self.measured else self.check.definition.label

    @property
    def estimate(self) -> float | None:
        return self.measured.value if self.measured else None

    @property
    def interval(self) -> Interval | None:
        return self.measured.interval if self.measured else None

    @property
    def is_unsettled(self) -> bool:
        """It passes on the estimate, although its lower limit is under the bar."""
        passes = self.status in ("pass", "warn")
        return (
            passes
            and self.interval is not None
            and not reaches(self.interval.lower, self.check.min)
        )

    def __repr__(self) -> str:
        value = "" if self.estimate is None else f" {self.label} {self.estimate:.4f}"
        return f"<CheckResult {self.title!r}: {self.status}{value}>"

    def rows(self) -> list[dict[str, Any]]:
        verdict = {"status": self.status, "reason": self.reason, "min": self.check.min}
        row = {"name": self.name, "slice": self.slice_name, **verdict}
        row |= estimate_row(self.label, self.measured, self.counts)
        return [row | {"judges_needed": self.judges and self.judges.needed}]

    def remarks(self) -> list[str]:
        return [f"{self.title}: {' '.join(self.messages)}"] if self.messages else []


@dataclass(frozen=True, kw_only=True, eq=False)
class RunResult(Tabular):
    """The verdicts of a run: in the configs' order, then by slice."""

    checks: tuple[CheckResult, ...] = ()
    errors: tuple[Problem, ...] = ()
    """Faults outside any one check, such as those of a config."""
    strict: bool = False
    configs: tuple[Config, ...] = field(default=(), repr=False)
    created: str = field(default_factory=lambda: _now())

    @property
    def status(self) -> Status:
        found = {each.status for each in self.checks}
        if self.errors or not found:
            return "error"
        worst = min(found, key=WORST_FIRST.index)
        return "fail" if worst == "warn" and self.strict else worst

    @property
    def passed(self) -> bool:
        return self.status in ("pass", "warn")

    def __bool__(self) -> bool:
        """So that `assert run(...)` cannot pass on a failure."""
        return self.passed

    def __repr__(self) -> str:
        return f"<RunResult {self.status}: {list(self.checks[:10])}>"

    def by_check(self) -> list[list[CheckResult]]:
        """The results of each check together."""
        grouped: dict[int, list[CheckResult]] = {}
        for each in self.checks:
            grouped.setdefault(id(each.check), []).append(each)
        return list(grouped.values())

    def rows(self) -> list[dict[str, Any]]:
        return [row for each in self.checks for row in each.rows()]

    def remarks(self) -> list[str]:
        worst = worst_first(self.checks)[:20]
        return [*map(str, self.errors), *(line for each in worst for line in each.remarks())]


def worst_first(results: Sequence[CheckResult]) -> list[CheckResult]:
    """By status, then by estimate. A slice that is merely too small comes after a low one."""

    def badness(result: CheckResult) -> tuple[int, bool, float]:
        lacks_data = result.reason in ("undefined", "too_few_items")
        return WORST_FIRST.index(result.status), lacks_data, result.estimate or 0.0

    return sorted(results, key=badness)


def _now() -> str:
    from datetime import UTC, datetime

    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
