"""The JSON report, which also serves as a baseline. What is not finite is written as null."""

import re
from operator import methodcaller
from typing import Any

import orjson

from reliability_checks import __version__
from reliability_checks.frozen import Frozen
from reliability_checks.gate.record import SCHEMA_VERSION, CheckResult, RunResult
from reliability_checks.stats.estimate import Estimate

_FLAGS = orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE | orjson.OPT_SERIALIZE_NUMPY
_SAID_ELSEWHERE = ("label", "value", "interval", "counts", "single", *Estimate.unshown)
_DETAILS = [name for name in Estimate.__struct_fields__ if name not in _SAID_ELSEWHERE]
_INPUTS_REPEATED = 10
_TERMINAL_CONTROLS = re.compile("[\x7f-\x9f]")


def render(run: RunResult) -> str:
    report = {
        "schema_version": SCHEMA_VERSION,
        "version": __version__,
        "created": run.created,
        "status": run.status,
        "errors": [*map(str, run.errors)],
        "checks": [
            _result(result, is_first=not at)
            for results in run.by_check()
            for at, result in enumerate(results)
        ],
    }
    return as_json(report)


def estimate_details(estimate: Estimate | None) -> dict[str, Any]:
    """Its fields other than the value, the interval and the counts."""
    return {name: getattr(estimate, name, None) for name in _DETAILS}


def as_json(report: dict[str, Any]) -> str:
    try:
        text = orjson.dumps(report, methodcaller("shown"), _FLAGS).decode()
    except orjson.JSONEncodeError:
        text = orjson.dumps(_in_utf8(report), option=_FLAGS).decode()
    return text if text.isascii() else _TERMINAL_CONTROLS.sub(lambda c: f"\\u{ord(c[0]):04x}", text)


def _result(result: CheckResult, *, is_first: bool) -> dict[str, Any]:
    check, account = result.check, result.account and result.account.shown()
    # Thousands of slices times thousands of files would swamp the report.
    if account and not is_first and len(account["inputs"]) > _INPUTS_REPEATED:
        account["inputs"] = None
    return {
        "name": check.name,
        "dataset": check.dataset,
        "slice": result.slice,
        "statistic": check.statistic,
        "options": check.options,
        "reference": check.reference,
        "fingerprint": check.fingerprint,
        "label": result.label,
        "status": result.status,
        "reason": result.reason,
        "settled": result.settled,
        "allow": check.allow,
        "min": check.rule.min,
        "max": check.rule.max,
        "warn_below": check.rule.warn_below,
        "gate_on": check.rule.gate_on,
        "estimate": result.estimate,
        "interval": result.interval,
        "band": result.band,
        "counts": result.counts,
        "messages": result.messages,
        "findings": result.findings,
        "judges": result.judges,
        "more_items": result.more_items,
        **estimate_details(result.measured),
        "consensus": result.consensus,
        "peers": result.peers,
        "baseline": result.baseline,
        "diagnosis": result.diagnosis,
        "copied": result.copied,
        "account": account,
        "config": check.config,
        "line": check.line,
    }


def _in_utf8(value: Any) -> Any:
    """A file's name may hold bytes that are not UTF-8, which JSON cannot."""
    match value:
        case Frozen():
            return _in_utf8(value.shown())
        case dict():
            return {key: _in_utf8(each) for key, each in value.items()}
        case list() | tuple():
            return [*map(_in_utf8, value)]
        case str():
            return value.encode(errors="replace").decode()
    return value
