"""What a run returns: plain records, which hold neither the data nor the config's models."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import TYPE_CHECKING, Any, NamedTuple, get_args

from reliability_checks.config.questions import QUESTION, Asked
from reliability_checks.config.reasons import HeldReason
from reliability_checks.errors import Problem
from reliability_checks.findings import Finding
from reliability_checks.frozen import Frozen, field
from reliability_checks.gate.decide import WORST_FIRST, Reason, Rule, Status, run_status
from reliability_checks.gate.fingerprint import Fingerprint
from reliability_checks.gate.tables import Tabular, estimate_row
from reliability_checks.stats.catalog import STATISTICS, KindName, Metric, Statistic

if TYPE_CHECKING:
    from datetime import datetime

    from reliability_checks.cleaning.ledger import Ledger
    from reliability_checks.config.load import Config
    from reliability_checks.diagnosis.records import Diagnosis
    from reliability_checks.gate.basis import Basis
    from reliability_checks.guards.copied import CopiedPair
    from reliability_checks.planning.pilot import Judges, MoreItems
    from reliability_checks.stats.bands import Band
    from reliability_checks.stats.estimate import Counts, Estimate, Interval

SCHEMA_VERSION = 1
SKIPPED = "(skipped)"
"""The name of the slice in which all skipped ones are judged together."""


class CheckRecord(Frozen, kw_only=True):
    """What was asked. All the slices of a check share it, or those of one of its questions."""

    name: str
    dataset: str
    config: str | None
    line: int | None
    statistic: str
    options: Mapping[str, Any]
    kind: KindName | None
    metric: Metric
    reference: str | None
    members: tuple[str, ...]
    """The raters of a consensus, if the check lists them."""
    versus: str | None
    """The rival whose result is subtracted, in words."""
    by: tuple[str, ...]
    per: str | None
    confidence: float
    rule: Rule
    allow: tuple[str, ...]
    fingerprint: Fingerprint
    question: str | None = None
    """Set if the check has a result for each question."""

    @staticmethod
    def of(asked: Asked, config: Config) -> CheckRecord:
        check, dataset = asked.check, asked.dataset
        return CheckRecord(
            name=check.name,
            dataset=check.dataset,
            config=config.file,
            line=config.lines.get(check.name),
            statistic=check.statistic,
            options=check.options_in(dataset),
            kind=check.kind_in(dataset),
            metric=check.metric,
            reference=check.held_against.name if check.held_against else None,
            members=check.members,
            versus=str(check.rival) if check.rival else None,
            by=check.by,
            per=check.per,
            confidence=check.confidence,
            rule=Rule.of(check),
            allow=dataset.allow,
            fingerprint=Fingerprint.of(check, dataset),
            question=asked.question,
        )

    @property
    def key(self) -> tuple[str | None, str]:
        """Tells it from every other check of a run."""
        return self.config, self.name

    @property
    def question_slice(self) -> dict[str, str]:
        return {QUESTION: self.question} if self.question else {}

    @property
    def grouping(self) -> set[str]:
        """The keys of each of its slices."""
        return {*self.question_slice, *self.by, *filter(None, [self.per])}

    @property
    def definition(self) -> Statistic:
        return STATISTICS[self.statistic]


class Change(Frozen):
    """Against the baseline."""

    estimate: float
    change: float


class ConsensusRaters(Frozen):
    """Who makes the consensus. Of a crowd, only the first hundred are named."""

    raters: tuple[str, ...]
    count: int

    @staticmethod
    def of(names: Sequence[str]) -> ConsensusRaters | None:
        return ConsensusRaters(tuple(names[:100]), len(names)) if names else None

    @property
    def finding(self) -> Finding:
        return Finding.of("consensus_of", raters=self.raters[:12], count=self.count)


class TrendPoint(NamedTuple):
    """A slice's result in one run of a history."""

    time: datetime
    estimate: float
    lower: float | None
    upper: float | None
    passed: bool


class Peers(Frozen):
    """How well the raters who are not candidates match the same reference."""

    estimate: float
    interval: Interval
    raters: int | None


class GoldCoverage(Frozen):
    """How many of a group's rated items have a known answer."""

    known: int
    items: int


class CheckResult(Frozen, Tabular, eq=False, kw_only=True):
    """The verdict on one slice of one check."""

    check: CheckRecord
    status: Status
    reason: Reason | None = None
    settled: bool | None = None
    """Whether the calibrated limit clears the bar too, whichever interval is shown."""
    findings: tuple[Finding, ...] = ()
    """Why it did not pass, what else to know, and what would help."""
    slice: Mapping[str, str] = field(default_factory=dict)
    measured: Estimate | None = None
    counts: Counts | None = None
    band: Band | None = None
    judges: Judges | None = None
    more_items: MoreItems | None = None
    diagnosis: Diagnosis | None = None
    copied: tuple[CopiedPair, ...] = ()
    peers: Peers | None = None
    consensus: ConsensusRaters | None = None
    baseline: Change | None = None
    trend: tuple[TrendPoint, ...] = ()
    """The earlier runs of a history, oldest first."""
    account: Ledger | None = None
    gold_coverage: GoldCoverage | None = None
    basis: Basis | None = None
    """None if the run did not keep its ratings, or if none could be read."""

    @property
    def key(self) -> tuple[str | None, ...]:
        """Tells it from every other result of a run."""
        return *self.check.key, *self.slice.values()

    @property
    def name(self) -> str:
        return self.check.name

    @property
    def messages(self) -> tuple[str, ...]:
        """The findings as plain sentences."""
        return tuple(map(str, self.findings))

    @property
    def slice_name(self) -> str:
        return slice_name(self.slice)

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
        """It passes, but the data leaves room for a true value that would not."""
        return self.status in ("pass", "warn") and not self.settled

    @property
    def lacks_data(self) -> bool:
        return self.reason in ("undefined", "too_few_items")

    @property
    def is_held(self) -> bool:
        return self.reason in get_args(HeldReason)

    def __repr__(self) -> str:
        value = "" if self.estimate is None else f" {self.label} {self.estimate:.4f}"
        return f"<CheckResult {self.title!r}: {self.status}{value}>"

    def rows(self) -> list[dict[str, Any]]:
        verdict: dict[str, Any] = {
            "status": self.status,
            "reason": self.reason,
        }
        verdict |= {"max" if self.check.rule.is_max else "min": self.check.rule.bar}
        row = {"name": self.name, "slice": self.slice_name, **verdict}
        row |= estimate_row(self.label, self.measured, self.counts)
        return [row | {"judges_needed": self.judges and self.judges.needed}]

    def _bases(self) -> list[tuple[dict[str, str], Basis]]:
        return [({}, self.basis)] if self.basis else []

    def remarks(self) -> list[str]:
        return [f"{self.title}: {' '.join(self.messages)}"] if self.findings else []


class RunResult(Frozen, Tabular, eq=False, kw_only=True):
    """The verdicts of a run: in the configs' order, then by slice."""

    checks: tuple[CheckResult, ...] = ()
    errors: tuple[Problem, ...] = ()
    """Faults outside any one check, such as those of a config."""
    strict: bool = False
    configs: tuple[Config, ...] = ()
    withholds_gold: bool = False
    """Whether this is the copy that may be sent to the raters, and differs from the whole."""
    created: str = field(default_factory=lambda: _now())

    @property
    def status(self) -> Status:
        statuses = {each.status for each in self.checks}
        return run_status(statuses, has_errors=bool(self.errors), strict=self.strict)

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
        return [list(results) for _, results in groupby(self.checks, lambda each: each.check.key)]

    def rows(self) -> list[dict[str, Any]]:
        return [row for each in self.checks for row in each.rows()]

    def _bases(self) -> list[tuple[dict[str, str], Basis]]:
        return [({"name": r.name, "slice": r.slice_name}, r.basis) for r in self.checks if r.basis]

    def remarks(self) -> list[str]:
        worst = worst_first(self.checks)[:20]
        return [*map(str, self.errors), *(line for each in worst for line in each.remarks())]


def slice_name(key: Mapping[str, str]) -> str:
    return ", ".join(f"{column}={value or '(blank)'}" for column, value in key.items())


def worst_first(results: Sequence[CheckResult]) -> list[CheckResult]:
    """By status, then by estimate. A slice that is merely too small comes after a low one."""

    def badness(result: CheckResult) -> tuple[int, bool, float]:
        merit = result.check.rule.sign * (result.estimate or 0.0)
        return WORST_FIRST.index(result.status), result.lacks_data, merit

    return sorted(results, key=badness)


def _now() -> str:
    from datetime import UTC, datetime

    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
