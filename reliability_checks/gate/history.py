"""A folder of earlier JSON reports: each slice's trend, and a baseline that never moves."""

from __future__ import annotations

import math
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from functools import cache
from itertools import starmap
from pathlib import Path
from statistics import NormalDist, fmean

from reliability_checks.config.questions import QUESTION
from reliability_checks.errors import ConfigError, Problem
from reliability_checks.findings import Finding
from reliability_checks.frozen import Frozen, field, replace
from reliability_checks.gate.baseline import (
    Baseline,
    Drift,
    SliceKey,
    folded_key,
    should_stay,
    slice_key,
)
from reliability_checks.gate.decide import Previous
from reliability_checks.gate.fingerprint import SELECTION
from reliability_checks.gate.record import CheckRecord, TrendPoint
from reliability_checks.gate.stored import (
    DamagedReport,
    StoredInterval,
    StoredResult,
    read_report,
)
from reliability_checks.text import fold

ANCHOR_RUNS = 3
_PASSING = ("pass", "warn")
_DAMAGED_NAMED = 3
_NAME = "%Y-%m-%dT%H%M%S.%fZ"
_TIME_IN_NAME = re.compile(r"\d{4}-\d\d-\d\dT\d{6}\.\d{6}Z")
_Series = list[tuple[datetime, StoredResult]]
"""One slice's results, oldest first."""


class _Run(Frozen):
    time: datetime
    by_name: Mapping[str, list[StoredResult]]


class _Damaged(Frozen):
    time: datetime
    file: str
    fault: str


class History(Frozen):
    folder: str
    runs: Sequence[_Run] = ()
    damaged: Sequence[_Damaged] = ()
    _of_checks: dict[object, list[tuple[datetime, list[StoredResult]]]] = field(
        default_factory=dict
    )

    def drift(
        self, check: CheckRecord, slices: Sequence[Mapping[str, str]], rater_column: str
    ) -> Drift:
        runs = self._of_question(check)
        alike = [(time, results) for time, results in runs if _measure_alike(check, results)]
        keys = [*map(slice_key, slices)]
        series = _series(alike, keys)
        anchors = {key: _anchor(each) for key, each in series.items()}
        # Dates, files and raters that went long ago are no news.
        last = {id(each) for each in alike[-1][1]} if alike else set()
        is_enforced = check.rule.max_drop is not None and "vanished" not in check.allow
        stored = [anchor for key in keys if (anchor := anchors.get(key))]
        for key in series.keys() - keys:
            before = anchors[key] or series[key][-1][1]
            stays = is_enforced and should_stay(before, check, rater_column)
            stored += [before] if stays or id(series[key][-1][1]) in last else []
        drift = Drift([Previous()] * len(slices))
        if stored:
            stored = [replace(each, config=check.config) for each in stored]
            drift = Baseline(self.folder, True, {check.name: stored}).drift(
                check, slices, rater_column
            )
        notes = self._notes(check, len(runs), len(alike), is_anchored=any(anchors.values()))
        return replace(
            drift,
            notes=(*drift.notes, *notes),
            previous=[
                replace(previous, fault=self._fault(check, series.get(key), is_new=bool(alike)))
                for key, previous in zip(keys, drift.previous, strict=True)
            ],
            trends={key: tuple(starmap(_point, series.get(key, ()))) for key in keys},
            is_compared=any(anchors.values()),
        )

    def gone_questions(self, asked: Sequence[CheckRecord]) -> Drift:
        check, runs = asked[0], self._of_check(asked[0])
        is_enforced = check.rule.max_drop is not None and "vanished" not in check.allow
        kept = (runs if is_enforced else runs[-1:]) if check.question else []
        stored = [each for _, results in reversed(kept) for each in results]
        latest = {fold(each.slice.get(QUESTION, "")): each for each in reversed(stored)}
        latest.pop("", None)
        by_name = {check.name: [replace(each, config=check.config) for each in latest.values()]}
        return Baseline(self.folder, True, by_name).gone_questions(asked)

    def _of_check(self, check: CheckRecord) -> list[tuple[datetime, list[StoredResult]]]:
        """Each run's results for the check that have an estimate."""

        @cache
        def is_another(config: str | None) -> bool:
            """Configs may share a folder and a name. One that was moved keeps its history."""
            with suppress(OSError, ValueError):
                return bool(config and check.config) and not Path(config or "").samefile(
                    check.config or ""
                )
            return False

        if check.key not in self._of_checks:
            found = self._of_checks[check.key] = []
            for run in self.runs:
                named = run.by_name.get(check.name, [])
                own = [each for each in named if each.config == check.config]
                own = own or [each for each in named if not is_another(each.config)]
                if measured := [each for each in own if each.estimate is not None]:
                    found.append((run.time, measured))
        return self._of_checks[check.key]

    def _of_question(self, check: CheckRecord) -> list[tuple[datetime, list[StoredResult]]]:
        if not check.question:
            return self._of_check(check)
        is_own = cache(lambda question: fold(question) == fold(check.question or ""))
        runs = (
            (time, [each for each in results if is_own(each.slice.get(QUESTION, ""))])
            for time, results in self._of_check(check)
        )
        return [run for run in runs if run[1]]

    def _fault(self, check: CheckRecord, series: _Series | None, *, is_new: bool) -> Finding | None:
        """A lost early run would let a later, lower one into the baseline."""
        if check.rule.max_drop is None or not self.damaged or (series is None and is_new):
            return None
        first, passing = self.damaged[0], _first_passing(series or [])
        if len(passing) == ANCHOR_RUNS and first.time > passing[-1][0]:
            return None
        return Finding.of("baseline_run_damaged", file=first.file)

    def _notes(
        self, check: CheckRecord, runs: int, alike: int, *, is_anchored: bool
    ) -> Iterator[Finding]:
        if is_anchored:
            yield Finding.of("history_baseline", file=self.folder)
        else:
            yield Finding.of("history_begins", file=self.folder, runs=alike)
        if runs > alike < ANCHOR_RUNS:
            yield Finding.of("history_differs", file=self.folder, runs=runs - alike)
        for at, each in enumerate(self.damaged[:_DAMAGED_NAMED], 1):
            more = len(self.damaged) - at if at == _DAMAGED_NAMED else 0
            yield Finding.of("history_damaged", file=each.file, failure=each.fault, more=more)


def load_history(folder: str | Path) -> History:
    """A folder that does not exist yet is an empty history."""
    try:
        paths = sorted(each for each in Path(folder).iterdir() if _is_record(each))
    except FileNotFoundError:
        return History(str(folder))
    except OSError as error:
        message = f"The history cannot be read ({error.strerror}). Name a folder of JSON reports."
        raise ConfigError(Problem(message, str(folder))) from None
    runs, damaged = [], []
    for path in paths:
        try:
            report = read_report(path)
        except DamagedReport as error:
            damaged.append(_Damaged(_time_of(path, error.created), str(path), error.fault))
        else:
            runs.append(_Run(_time_of(path, report.created), report.by_name))
    return History(
        str(folder), sorted(runs, key=lambda r: r.time), sorted(damaged, key=lambda d: d.time)
    )


def new_record(folder: str | Path) -> Path:
    """A name that sorts by time, and that no other run takes, even at the same moment."""
    return Path(folder, f"{datetime.now(UTC).strftime(_NAME)}-{os.urandom(4).hex()}.json")


def _is_record(path: Path) -> bool:
    """A hidden file is a draft that another run is writing, or an editor's or a system's own."""
    return path.suffix.lower() == ".json" and not path.name.startswith(".") and not path.is_dir()


def _time_of(path: Path, created: str | None) -> datetime:
    """Not the file's own time if it can be helped: copying a folder changes that."""
    named = _TIME_IN_NAME.match(path.name)
    for text in filter(None, [named and named[0], created]):
        with suppress(ValueError):
            time = datetime.fromisoformat(text)
            return time if time.tzinfo else time.replace(tzinfo=UTC)
    with suppress(OSError):
        return datetime.fromtimestamp(path.stat().st_mtime, UTC)
    return datetime.min.replace(tzinfo=UTC)


def _measure_alike(check: CheckRecord, results: Sequence[StoredResult]) -> bool:
    changes = check.fingerprint.differences(results[0].fingerprint)
    return results[0].slice.keys() == check.grouping and changes.keys() <= set(SELECTION)


def _series(
    runs: Sequence[tuple[datetime, list[StoredResult]]], current: Sequence[SliceKey]
) -> dict[SliceKey, _Series]:
    """Each slice's results, under its key of today however it was spelled that night."""
    series: dict[SliceKey, _Series] = {}
    folded, known = cache(folded_key), set(current)
    spelling = {folded(key): key for key in current}
    for time, results in runs:
        keys = {slice_key(each.slice): each for each in results}
        for key, result in keys.items():
            usual = key if key in known else spelling.setdefault(folded(key), key)
            series.setdefault(key if usual in keys else usual, []).append((time, result))
    return series


def _first_passing(series: _Series) -> _Series:
    return [each for each in series if each[1].status in _PASSING][:ANCHOR_RUNS]


def _anchor(series: _Series) -> StoredResult | None:
    """The mean of the first passing runs, with the interval of such a mean."""
    if not (first := [result for _, result in _first_passing(series)]):
        return None
    mean = fmean(each.estimate or 0.0 for each in first)
    error = math.hypot(*(each.error for each in first)) / len(first)
    interval = StoredInterval(0.95, mean - error * NormalDist().inv_cdf(0.975))
    return replace(first[0], estimate=mean, interval=interval, slice=dict(series[-1][1].slice))


def _point(time: datetime, result: StoredResult) -> TrendPoint:
    limits = (result.interval.lower, result.interval.upper) if result.interval else (None, None)
    return TrendPoint(time, result.estimate or 0.0, *limits, result.status in _PASSING)
