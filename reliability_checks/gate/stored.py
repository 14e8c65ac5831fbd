"""Results read back from a JSON report, of this release or any earlier one."""

from __future__ import annotations

import re
from collections.abc import Mapping
from pathlib import Path
from statistics import NormalDist
from typing import Any

import msgspec
import orjson

from reliability_checks.errors import ReliabilityError
from reliability_checks.frozen import Frozen
from reliability_checks.gate.fingerprint import Fingerprint, defining_options
from reliability_checks.gate.record import SCHEMA_VERSION
from reliability_checks.stats.catalog import STATISTICS
from reliability_checks.text import decoded

MAX_REPORT_BYTES = 1 << 30
_CREATED = re.compile(rb'"created": *"([\w:.+-]+)"')


class StoredInterval(Frozen):
    confidence: float
    lower: float | None = None
    upper: float | None = None


class StoredResult(Frozen):
    """The part of a result that a later run compares itself with."""

    name: str
    slice: Mapping[str, str]
    fingerprint: Fingerprint
    estimate: float | None = None
    interval: StoredInterval | None = None
    status: str | None = None
    config: str | None = None

    @property
    def error(self) -> float:
        """The standard error that the distance to the worse limit implies."""
        if self.estimate is None or self.interval is None:
            return 0.0
        statistic = STATISTICS.get(self.fingerprint.statistic)
        is_error = statistic is not None and statistic.measures_error
        if (limit := (is_error and self.interval.upper) or self.interval.lower) is None:
            return 0.0
        level = min(max((1 + self.interval.confidence) / 2, 0.75), 1 - 1e-9)
        return abs(self.estimate - limit) / NormalDist().inv_cdf(level)


class StoredReport(Frozen):
    created: str | None
    by_name: Mapping[str, list[StoredResult]]
    """Each check's results."""


class DamagedReport(ReliabilityError):
    def __init__(self, fault: str, created: str | None = None) -> None:
        super().__init__(fault)
        self.fault, self.created = fault, created


def read_report(path: Path) -> StoredReport:
    try:
        if path.stat().st_size > MAX_REPORT_BYTES:
            raise DamagedReport(f"is over {MAX_REPORT_BYTES >> 30} GB")
        content = path.read_bytes()
    except OSError as error:
        raise DamagedReport(f"cannot be read ({error.strerror})") from None
    try:
        report = _parsed(content)
    except ValueError:
        found = _CREATED.search(content, endpos=200)
        raise DamagedReport("is not JSON, or is cut short", found and found[1].decode()) from None
    if not isinstance(report, dict) or not isinstance(report.get("checks"), list):
        raise DamagedReport("is not a JSON report of reliability-checks")
    created = str(report.get("created"))
    if report.get("schema_version") != SCHEMA_VERSION:
        raise DamagedReport("has a `schema_version` that this release does not know", created)
    try:
        results = msgspec.convert([*map(_migrated, report["checks"])], list[StoredResult])
    except (msgspec.ValidationError, TypeError, KeyError, AttributeError):
        raise DamagedReport("has an entry under `checks` that is not a result", created) from None
    by_name: dict[str, list[StoredResult]] = {}
    for result in results:
        by_name.setdefault(result.name, []).append(result)
    return StoredReport(created, by_name)


def _parsed(content: bytes) -> Any:
    """Nearly every report is in UTF-8, and looking for another encoding is slow."""
    try:
        return orjson.loads(content)
    except ValueError:
        return orjson.loads(decoded(content) or "")


def _migrated(entry: Any) -> Any:
    """0.1.0 wrote no fingerprint, but three of its fields say most of what was measured."""
    if "fingerprint" in entry:
        return entry
    fingerprint = {
        "statistic": entry["statistic"],
        "options": defining_options(entry["options"]) if "options" in entry else None,
        "reference": entry.get("reference") or "",
    }
    return entry | {"fingerprint": fingerprint}
