"""Why a result has its status. `bars` are the minimum, or maximum, and any warning level."""

from collections.abc import Mapping, Sequence
from typing import Any

import orjson

from reliability_checks.errors import counted, listed
from reliability_checks.reports.wording.figures import Bars, bar, figure, movement, quantity

_REMAKE = "Make a new one from a run that you accept, with --report FILE.json."
_AT_WORST = {
    "unanswered": "With no credit for the unanswered ratings",
    "suspect_values": "Without the suspect values",
    "copied": "With the copies counted as one rater",
    "arbitrated": "Without the extra ratings",
    "redone": "On the first ratings",
    "unmatched_ids": "With the ids matched",
    "uneven_sides": "With both sides measured alike",
    "not_ordered": "On the items of the manifest",
    "coded_factor": "With the numbers taken as codes",
    "all": "With the following doubts taken together",
}


def error(message: str) -> str:
    return message


def undefined(message: str) -> str:
    return message


def skipped(items: int, least: int) -> str:
    return f"Skipped: {counted(items, 'item')}, under {least:,}."


def all_skipped() -> str:
    return "Every slice was skipped, so nothing has been shown. Lower `skip_under`."


def too_few_items(items: int, all_items: int, least: int) -> str:
    found = f"{items:,} of {counted(all_items, 'item')} could be compared"
    return f"Too few items: {found}, and the check needs {least:,}."


def too_few_marked(items: int, compared: int, least: int) -> str:
    return (
        f"Too few items: of the {compared:,} compared, {items:,} had a mark that this statistic "
        f"counts, and the check needs {least:,}. Compare more that do, or set `min_items`."
    )


def compare_more_items(against_gold: bool, mostly_unshared: bool, could_skip: bool) -> str:
    advice = "Have more items rated twice"
    if against_gold:
        advice = "Give more of the rated items a known answer"
    elif mostly_unshared:
        advice += ", and check that the raters' item ids match"
    return advice + ("; or pass over small slices with `skip_under`." if could_skip else ".")


def below_min(value: float, bars: Bars) -> str:
    return f"{figure(value, bars)} is below the minimum of {bar(bars[0])}."


def clearly_below_min(value: float, bars: Bars) -> str:
    return f"{below_min(value, bars)[:-1]} by more than luck explains."


def not_clearly_below(value: float, bars: Bars) -> str:
    return f"{below_min(value, bars)[:-1]}, but by no more than luck explains."


def above_max(value: float, bars: Bars) -> str:
    return f"{quantity(value, bars)} is above the maximum of {bar(bars[0])}."


def clearly_above_max(value: float, bars: Bars) -> str:
    return f"{above_max(value, bars)[:-1]} by more than luck explains."


def not_clearly_above(value: float, bars: Bars) -> str:
    return f"{above_max(value, bars)[:-1]}, but by no more than luck explains."


def inconclusive(value: float, limit: float, bars: Bars, is_max: bool = False) -> str:
    if is_max:
        return (
            f"Not settled: {quantity(value, bars)} is within {bar(bars[0])}, but its upper limit, "
            f"{quantity(limit, bars)}, is not."
        )
    return (
        f"Not settled: {figure(value, bars)} reaches {bar(bars[0])}, "
        f"but its lower limit, {figure(limit, bars)}, does not."
    )


def passes_on_estimate(limit: float, is_shown: bool, bars: Bars, is_max: bool = False) -> str:
    side, past, show = ("upper", "over", quantity) if is_max else ("lower", "under", figure)
    which = f"the {'' if is_shown else 'calibrated '}{side} limit, {show(limit, bars)},"
    return f"Passes on the estimate only: {which} is {past} {bar(bars[0])}."


def below_warning(value: float, gate_on: str, bars: tuple[float, float]) -> str:
    shown, limit = figure(value, bars), gate_on.removesuffix("_bound")
    subject = shown if gate_on == "estimate" else f"The {limit} limit, {shown},"
    return f"{subject} is below the warning level of {bar(bars[1])}."


def held(reason: str, value: float | None, bars: Bars, failure: str, is_max: bool = False) -> str:
    """`failure` is why the check would not pass with the doubt taken at its worst."""
    if value is None:
        return f"The pass is held. {_AT_WORST[reason]} there would be nothing to measure."
    limit, show = ("an upper limit over", quantity) if is_max else ("a lower limit under", figure)
    then = {
        "below_min": f"which is below the minimum of {bar(bars[0])}",
        "above_max": f"which is above the maximum of {bar(bars[0])}",
        "inconclusive": f"with {limit} {bar(bars[0])}",
        "too_few_items": "from too few items",
        "dropped": f"which is too far {'above' if is_max else 'below'} the baseline",
        "warn": "which is a warning, and so fails a strict run",
    }
    would_be = f"the result would be {show(value, bars)}, {then[failure]}"
    return f"The pass is held. {_AT_WORST[reason]} {would_be}."


def warns_at_worst(reason: str, value: float, bars: Bars) -> str:
    return f"{_AT_WORST[reason]} the result would be {figure(value, bars)}, which is a warning."


def vanished(earlier: float, is_max: bool = False) -> str:
    was, moved = (quantity(earlier), "risen") if is_max else (figure(earlier), "dropped")
    return (
        f"This slice was {was} in the baseline and has no ratings now, so it may have "
        f"{moved} by any amount. Find out what became of its data."
    )


def allow_if_sound(reason: str) -> str:
    return f"If you have looked into it and it is sound, add `allow: [{reason}]` to the dataset."


def judged_alone(files: Sequence[str]) -> str:
    return (
        f"This is {listed(files)} without the other files, where a bad batch would not show. "
        "If it is too small to judge alone, raise `skip_under`."
    )


def dropped(earlier: float, change: float, max_drop: float, is_max: bool = False) -> str:
    moved = movement(earlier, change, max_drop, is_max)
    return f"{moved}, which is more than the {bar(max_drop)} allowed."


def baseline_differs(file: str, changes: Mapping[str, Sequence[Any]]) -> str:
    def spelled(value: Any) -> str:
        return orjson.dumps(value).decode().replace('"', "") if value else "none"

    # Another statistic has other options, which goes without saying.
    keys = ["statistic"] if "statistic" in changes else changes
    then, now = (", ".join(f"{k} {spelled(changes[k][at])}" for k in keys) for at in (0, 1))
    return f"{file} measured {then} for this check, not {now}. {_REMAKE}"


def baseline_run_damaged(file: str) -> str:
    return (
        f"{file} is damaged, and may be one of the first passing runs, against which `max_drop` "
        "is held. Restore it, or move it out of the folder."
    )


def baseline_needed(file: str | None, exists: bool) -> str:
    if file is None:
        return "`max_drop` needs --baseline RESULT.json, or a --history FOLDER that keeps each run."
    if not exists:
        return f"`max_drop` needs a baseline, and {file} does not exist. {_REMAKE}"
    return f"`max_drop` needs an earlier estimate, and {file} has none. {_REMAKE}"
