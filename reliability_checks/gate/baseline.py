"""Drift: each result beside the same one in an earlier JSON report."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import orjson

from reliability_checks.errors import ConfigError, Problem
from reliability_checks.gate.figures import bar, figure, reaches
from reliability_checks.gate.results import SCHEMA_VERSION, Change, CheckResult
from reliability_checks.text import decoded, name_key

MAX_BASELINE_BYTES = 1 << 30
_REMAKE = "Make a new one from a run that you accept, with --report FILE.json."
Entry = Mapping[str, Any]
Key = tuple[tuple[str, str], ...]


@dataclass(frozen=True)
class Baseline:
    file: str | None
    checks: Mapping[str, list[Entry]] | None
    """The earlier results by check name. None if there is no baseline."""

    def compared(self, results: list[CheckResult]) -> list[CheckResult]:
        """One check's results, with their changes and with `max_drop` enforced."""
        check = results[0].check
        entries = (self.checks or {}).get(check.name, [])
        # Two configs may use one name.
        entries = [e for e in entries if e.get("config") == results[0].config] or entries
        if fault := self._fault(results[0], entries):
            return [_refused(each, fault) for each in results]
        if not entries:
            lack = "does not exist" if self.checks is None else "lacks this check"
            note = f"Not compared: {self.file} {lack}."
            return [_noted(each, note) for each in results] if self.file else results
        before = {_key(entry["slice"]): entry.get("estimate") for entry in entries}
        keys = _as_spelled_before([_key(each.slice) for each in results], before)
        results = [_against(each, before.get(key)) for each, key in zip(results, keys, strict=True)]
        if (gone := before.keys() - keys) and results[0].status != "error":
            names = sorted(", ".join(f"{k}={v}" for k, v in key) or "the whole" for key in gone)
            more = f" and {len(names) - 5:,} more" if len(names) > 5 else ""
            note = f"Gone since the baseline: {'; '.join(names[:5])}{more}."
            results[0] = replace(results[0], gone=note, messages=(*results[0].messages, note))
        return results

    def _fault(self, result: CheckResult, entries: list[Entry]) -> str | None:
        check = result.check
        now = _measure(check.statistic, check.options, check.held_against)
        for entry in entries[:1]:
            then = _measure(
                entry["statistic"], entry.get("options", check.options), entry.get("reference")
            )
            if then != now:
                return f"{self.file} measured {then} for this check, not {now}. {_REMAKE}"
        if check.max_drop is None:
            return None
        if self.file is None:
            return (
                "`max_drop` needs --baseline RESULT.json. This run's JSON report can be the first."
            )
        if self.checks is None:
            return f"`max_drop` needs a baseline, and {self.file} does not exist. {_REMAKE}"
        grouping = {*check.by, *filter(None, [check.per])}
        if not any(
            e.get("estimate") is not None and e["slice"].keys() == grouping for e in entries
        ):
            return f"`max_drop` needs an earlier estimate, and {self.file} has none. {_REMAKE}"
        return None


def load_baseline(path: str | Path | None) -> Baseline:
    if path is None or not Path(path).exists():
        return Baseline(None if path is None else str(path), None)

    def refusal(fault: str) -> ConfigError:
        return ConfigError(Problem(f"The baseline {fault}. {_REMAKE}", str(path)))

    try:
        if Path(path).stat().st_size > MAX_BASELINE_BYTES:
            raise refusal(f"is over {MAX_BASELINE_BYTES >> 30} GB")
        report = orjson.loads(decoded(Path(path).read_bytes()) or "")
    except OSError as error:
        raise refusal(f"cannot be read ({error.strerror})") from None
    except ValueError:
        raise refusal("is not JSON, or is cut short") from None
    if not isinstance(report, dict) or not isinstance(report.get("checks"), list):
        raise refusal("is not a JSON report of reliability-checks")
    if report.get("schema_version") != SCHEMA_VERSION:
        raise refusal("has a `schema_version` that this release does not know")
    checks: dict[str, list[Entry]] = {}
    for entry in report["checks"]:
        if not _is_result(entry):
            raise refusal("has an entry under `checks` that is not a result")
        checks.setdefault(entry["name"], []).append(entry)
    return Baseline(str(path), checks)


def _is_result(entry: Any) -> bool:
    return (
        isinstance(entry, dict)
        and all(isinstance(entry.get(key), str) for key in ("name", "statistic"))
        and isinstance(entry.get("slice"), dict)
        and isinstance(entry.get("options", {}), dict)
        and isinstance(entry.get("estimate"), int | float | None)
    )


def _measure(statistic: str, options: Mapping[str, Any], reference: Any) -> str:
    """What was measured, in words. How it was estimated may change."""
    parts = [
        f"{key} {orjson.dumps(value).decode().strip(chr(34))}"
        for key, value in sorted({**options, "reference": reference}.items())
        if value and key not in ("method", "visit")
    ]
    return f"{statistic} ({', '.join(parts)})" if parts else statistic


def _key(piece: Mapping[str, Any]) -> Key:
    return tuple(sorted((key, str(value)) for key, value in piece.items()))


def _as_spelled_before(keys: list[Key], before: Collection[Key]) -> list[Key]:
    """A group shows as it was first spelled in the file, which may differ from night to night."""

    def folded(key: Key) -> Key:
        return tuple((name, name_key(value)) for name, value in key)

    unmatched = {folded(key): key for key in sorted(set(before) - set(keys))}
    return [key if key in before else unmatched.get(folded(key), key) for key in keys]


def _noted(result: CheckResult, note: str) -> CheckResult:
    return replace(result, drift=note, messages=(*result.messages, note))


def _refused(result: CheckResult, fault: str) -> CheckResult:
    return replace(result, status="error", reason=None, messages=(fault, *result.messages))


def _against(result: CheckResult, earlier: float | None) -> CheckResult:
    if result.estimate is None:
        return result
    if earlier is None:
        return _noted(result, "New since the baseline.")
    change, limit = result.estimate - earlier, result.check.max_drop
    result = replace(result, baseline=Change(earlier, change))
    size = figure(-change, [limit and limit + 2e-12]).lstrip("-")
    moved = f"{'Down' if change < 0 else 'Up'} {size} from {figure(earlier)} in the baseline"
    if limit is None or reaches(change, -limit):
        return _noted(
            result,
            f"{moved}." if float(size.replace("n/a", "inf")) else "The same as in the baseline.",
        )
    messages = (f"{moved}, which is more than the {bar(limit)} allowed.", *result.messages)
    return replace(result, status="fail", reason=result.reason or "dropped", messages=messages)
