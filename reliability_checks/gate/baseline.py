"""Drift: each slice of a check beside the same one in an earlier JSON report."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from reliability_checks.findings import Finding
from reliability_checks.gate.decide import Previous
from reliability_checks.gate.fingerprint import SELECTION
from reliability_checks.gate.record import CheckRecord
from reliability_checks.text import name_key

if TYPE_CHECKING:
    from reliability_checks.gate.stored import StoredResult

SliceKey = tuple[tuple[str, str], ...]
_SLICES_NAMED = 5


@dataclass(frozen=True)
class Drift:
    """What the baseline holds for one check."""

    previous: Sequence[Previous]
    """For each of the check's slices, in order."""
    is_compared: bool = False
    notes: tuple[Finding, ...] = ()
    """For every slice."""
    vanished: Finding | None = None


@dataclass(frozen=True)
class Baseline:
    file: str | None = None
    exists: bool = False
    by_name: Mapping[str, list[StoredResult]] = field(default_factory=dict)

    def drift(self, check: CheckRecord, slices: Sequence[Mapping[str, str]]) -> Drift:
        stored = self.by_name.get(check.name, [])
        # Two configs may use one name.
        stored = [each for each in stored if each.config == check.config] or stored
        changes = check.fingerprint.differences(stored[0].fingerprint) if stored else {}
        if fault := self._fault(check, stored, changes):
            return Drift([Previous(fault=fault)] * len(slices))
        if not stored:
            note = Finding.of("not_compared", file=self.file, exists=self.exists)
            return Drift([Previous()] * len(slices), notes=(note,) if self.file else ())
        before = {_key(each.slice): each.estimate for each in stored}
        keys = _as_spelled_before([*map(_key, slices)], before)
        return Drift(
            [Previous(before.get(key)) for key in keys],
            is_compared=True,
            notes=(Finding.of("other_selection", keys=[*changes]),) if changes else (),
            vanished=_vanished(sorted(before.keys() - keys)),
        )

    def _fault(
        self, check: CheckRecord, stored: Sequence[StoredResult], changes: Mapping[str, object]
    ) -> Finding | None:
        if defining := {key: two for key, two in changes.items() if key not in SELECTION}:
            return Finding.of("baseline_differs", file=self.file, changes=defining)
        grouping = {*check.by, *filter(None, [check.per])}
        is_usable = any(e.estimate is not None and e.slice.keys() == grouping for e in stored)
        if check.rule.max_drop is None or is_usable:
            return None
        return Finding.of("baseline_needed", file=self.file, exists=self.exists)


def load_baseline(path: str | Path | None) -> Baseline:
    if path is None or not Path(path).exists():
        return Baseline(None if path is None else str(path))
    from reliability_checks.gate.stored import read_report

    by_name: dict[str, list[StoredResult]] = {}
    for result in read_report(Path(path)):
        by_name.setdefault(result.name, []).append(result)
    return Baseline(str(path), True, by_name)


def _key(piece: Mapping[str, str]) -> SliceKey:
    return tuple(sorted(piece.items()))


def _as_spelled_before(keys: list[SliceKey], before: Collection[SliceKey]) -> list[SliceKey]:
    """A group shows as it was first spelled in the file, which may differ from night to night."""

    def folded(key: SliceKey) -> SliceKey:
        return tuple((name, name_key(value)) for name, value in key)

    unmatched = {folded(key): key for key in sorted(set(before) - set(keys))}
    return [key if key in before else unmatched.get(folded(key), key) for key in keys]


def _vanished(keys: Sequence[SliceKey]) -> Finding | None:
    named = [dict(key) for key in keys[:_SLICES_NAMED]]
    return Finding.of("slices_vanished", slices=named, count=len(keys)) if keys else None
