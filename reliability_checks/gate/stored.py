"""Results read back from a JSON report, of this release or any earlier one."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from statistics import NormalDist
from typing import Any

import orjson
from pydantic import TypeAdapter, ValidationError

from reliability_checks.errors import ConfigError, Problem
from reliability_checks.gate.fingerprint import Fingerprint, defining_options
from reliability_checks.gate.record import SCHEMA_VERSION
from reliability_checks.text import decoded

MAX_REPORT_BYTES = 1 << 30


@dataclass(frozen=True)
class StoredInterval:
    confidence: float
    lower: float | None = None
    upper: float | None = None


@dataclass(frozen=True)
class StoredResult:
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
        """The standard error that the distance down to the lower limit implies."""
        if self.estimate is None or self.interval is None or self.interval.lower is None:
            return 0.0
        level = min(max((1 + self.interval.confidence) / 2, 0.75), 1 - 1e-9)
        return max(self.estimate - self.interval.lower, 0) / NormalDist().inv_cdf(level)


def read_report(path: Path) -> list[StoredResult]:
    def refusal(fault: str) -> ConfigError:
        remedy = "Make a new one from a run that you accept, with --report FILE.json."
        return ConfigError(Problem(f"The baseline {fault}. {remedy}", str(path)))

    try:
        if path.stat().st_size > MAX_REPORT_BYTES:
            raise refusal(f"is over {MAX_REPORT_BYTES >> 30} GB")
        report = orjson.loads(decoded(path.read_bytes()) or "")
    except OSError as error:
        raise refusal(f"cannot be read ({error.strerror})") from None
    except ValueError:
        raise refusal("is not JSON, or is cut short") from None
    if not isinstance(report, dict) or not isinstance(report.get("checks"), list):
        raise refusal("is not a JSON report of reliability-checks")
    if report.get("schema_version") != SCHEMA_VERSION:
        raise refusal("has a `schema_version` that this release does not know")
    try:
        return TypeAdapter(list[StoredResult]).validate_python([*map(_migrated, report["checks"])])
    except (ValidationError, TypeError, KeyError, AttributeError):
        raise refusal("has an entry under `checks` that is not a result") from None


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
