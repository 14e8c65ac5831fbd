"""Drift: each slice of a check beside the same one in an earlier JSON report."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from itertools import compress
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from reliability_checks.config.questions import QUESTION
from reliability_checks.errors import ConfigError, Problem
from reliability_checks.findings import Finding
from reliability_checks.frozen import Frozen, field, replace
from reliability_checks.gate.decide import Previous
from reliability_checks.gate.fingerprint import SELECTION
from reliability_checks.gate.record import SKIPPED, CheckRecord, TrendPoint
from reliability_checks.periods import is_period
from reliability_checks.text import fold, name_key

if TYPE_CHECKING:
    from reliability_checks.gate.stored import StoredResult

SliceKey = tuple[tuple[str, str], ...]
_SLICES_NAMED = 5


class Drift(Frozen):
    """What the baseline holds for one check."""

    previous: Sequence[Previous]
    """For each of the check's slices, in order."""
    is_compared: bool = False
    notes: tuple[Finding, ...] = ()
    """For every slice."""
    vanished: Sequence[tuple[Mapping[str, str], Previous]] = ()
    """The baseline's slices that are gone, and that `max_drop` misses."""
    gone: Finding | None = None
    """Names the others that are gone."""
    trends: Mapping[SliceKey, tuple[TrendPoint, ...]] = field(default_factory=dict)


class Earlier(Protocol):
    """What a run is compared with: a `Baseline`, or a `History`."""

    def drift(
        self, check: CheckRecord, slices: Sequence[Mapping[str, str]], rater_column: str
    ) -> Drift: ...

    def gone_questions(self, asked: Sequence[CheckRecord]) -> Drift: ...


class Baseline(Frozen):
    file: str | None = None
    exists: bool = False
    by_name: Mapping[str, list[StoredResult]] = field(default_factory=dict)

    def drift(
        self, check: CheckRecord, slices: Sequence[Mapping[str, str]], rater_column: str
    ) -> Drift:
        stored = self._of_check(check)
        if check.question and (by_question := _by_question(stored, check)):
            stored = by_question.get(fold(check.question), [])
            if not any(each.estimate is not None for each in stored):
                return Drift([Previous()] * len(slices), is_compared=True)
        changes = check.fingerprint.differences(stored[0].fingerprint) if stored else {}
        if fault := self._fault(check, stored, changes):
            return Drift([Previous(fault=fault)] * len(slices))
        if not stored:
            note = Finding.of("not_compared", file=self.file, exists=self.exists)
            return Drift([Previous()] * len(slices), notes=(note,) if self.file else ())
        before = {slice_key(each.slice): each for each in stored}
        keys = _as_spelled_before([*map(slice_key, slices)], before)
        gone = [
            before[key] for key in sorted(before.keys() - keys) if SKIPPED not in dict(key).values()
        ]
        is_enforced = check.rule.max_drop is not None and "vanished" not in check.allow
        is_missed = [is_enforced and should_stay(each, check, rater_column) for each in gone]
        return Drift(
            [_previous(before.get(key)) for key in keys],
            is_compared=True,
            notes=(Finding.of("other_selection", keys=[*changes]),) if changes else (),
            vanished=[(each.slice, _previous(each)) for each in compress(gone, is_missed)],
            gone=_gone([e for e, missed in zip(gone, is_missed, strict=True) if not missed]),
        )

    def gone_questions(self, asked: Sequence[CheckRecord]) -> Drift:
        """The questions that the baseline measured, and that the check no longer asks."""
        check, names = asked[0], {fold(each.question or "") for each in asked}
        by_question = _by_question(self._of_check(check), check) if check.question else {}
        gone = [
            replace(measured[0], slice={QUESTION: measured[0].slice[QUESTION]})
            for name, results in by_question.items()
            if name not in names and (measured := [r for r in results if r.estimate is not None])
        ]
        if check.rule.max_drop is None or "vanished" in check.allow:
            return Drift([], gone=_gone(gone))
        return Drift([], vanished=[(each.slice, _previous(each)) for each in gone])

    def _of_check(self, check: CheckRecord) -> list[StoredResult]:
        stored = self.by_name.get(check.name, [])
        # Two configs may use one name.
        return [each for each in stored if each.config == check.config] or stored

    def _fault(
        self, check: CheckRecord, stored: Sequence[StoredResult], changes: Mapping[str, object]
    ) -> Finding | None:
        if defining := {key: two for key, two in changes.items() if key not in SELECTION}:
            return Finding.of("baseline_differs", file=self.file, changes=defining)
        grouping = check.grouping
        is_usable = any(e.estimate is not None and e.slice.keys() == grouping for e in stored)
        if check.rule.max_drop is None or is_usable:
            return None
        return Finding.of("baseline_needed", file=self.file, exists=self.exists)


def load_earlier(baseline: str | Path | None, history: str | Path | None) -> Earlier:
    if history is None:
        return load_baseline(baseline)
    if baseline is not None:
        raise ConfigError(
            "Give a baseline or a history, not both. To begin a history with a baseline, "
            "copy that file into the folder."
        )
    from reliability_checks.gate.history import load_history

    return load_history(history)


def load_baseline(path: str | Path | None) -> Baseline:
    if path is None or not Path(path).exists():
        return Baseline(None if path is None else str(path))
    from reliability_checks.gate.stored import DamagedReport, read_report

    try:
        return Baseline(str(path), True, read_report(Path(path)).by_name)
    except DamagedReport as error:
        remedy = "Make a new one from a run that you accept, with --report FILE.json."
        raise ConfigError(Problem(f"The baseline {error.fault}. {remedy}", str(path))) from None


def _by_question(
    stored: Sequence[StoredResult], check: CheckRecord
) -> dict[str, list[StoredResult]]:
    """Empty unless the baseline measured some question in the slices that the check has now."""
    found: dict[str, list[StoredResult]] = {}
    if any(each.estimate is not None and each.slice.keys() == check.grouping for each in stored):
        for each in stored:
            found.setdefault(fold(each.slice.get(QUESTION, "")), []).append(each)
    return found


def slice_key(piece: Mapping[str, str]) -> SliceKey:
    return tuple(sorted(piece.items()))


def folded_key(key: SliceKey) -> SliceKey:
    return tuple((name, name_key(value)) for name, value in key)


def _as_spelled_before(keys: list[SliceKey], before: Collection[SliceKey]) -> list[SliceKey]:
    """A group shows as it was first spelled in the file, which may differ from night to night."""
    unmatched = {folded_key(key): key for key in sorted(set(before) - set(keys))}
    return [key if key in before else unmatched.get(folded_key(key), key) for key in keys]


def _previous(result: StoredResult | None) -> Previous:
    return Previous(result.estimate, result.error) if result else Previous()


def should_stay(result: StoredResult, check: CheckRecord, rater_column: str) -> bool:
    """Raters, files, dates and weeks come and go. Any other slice that was measured is missed."""
    passing = {"rater", "pair", "file", fold(rater_column)}
    return (
        result.estimate is not None
        and result.slice.keys() == check.grouping
        and not any(
            fold(column) in passing or is_period(column, value)
            for column, value in result.slice.items()
        )
    )


def _gone(results: Sequence[StoredResult]) -> Finding | None:
    named = [each.slice for each in results[:_SLICES_NAMED]]
    return Finding.of("slices_gone", slices=named, count=len(results)) if results else None
