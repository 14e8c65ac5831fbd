"""Slices that are dates or weeks. A reader follows these through time, not from worst to best."""

from collections.abc import Sequence

from reliability_checks.gate.record import SKIPPED, CheckResult, worst_first
from reliability_checks.periods import in_time_order, names_periods


def timeline(results: Sequence[CheckResult], most: int) -> list[CheckResult] | None:
    """Of one check's results, those that do not pass and then the latest, in order of time.

    None if its slices are not periods.
    """
    if not any(_holds_periods(results, column) for column in results[0].check.by):
        return None
    unwell = [each for each in worst_first(results) if each.status not in ("pass", "skip")]
    latest = [each for each in reversed(results) if each.status != "skip"]
    chosen = set([*dict.fromkeys((*unwell, *latest, *reversed(results)))][:most])
    return [each for each in results if each in chosen]


def _holds_periods(results: Sequence[CheckResult], column: str) -> bool:
    values = {each.slice.get(column, "") for each in results} - {SKIPPED}
    return names_periods(column) or in_time_order([*values]) is not None
