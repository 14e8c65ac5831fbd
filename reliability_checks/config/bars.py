"""Which bar a check is held to: `min` for a reliability, and `max` for an error."""

from collections.abc import Iterator
from typing import Any

from reliability_checks.config.models import Check
from reliability_checks.stats.catalog import Statistic

_OF_RELIABILITY = ("min", "warn_below", "judges_target")


def bar_faults(check: Check, *, is_known: bool) -> Iterator[tuple[str, str]]:
    """Each is a key and what to do about it. `is_known` is whether the statistic is one of ours."""
    name = check.statistic
    if is_known and check.definition.measures_error:
        for key in _OF_RELIABILITY:
            if getattr(check, key) is not None:
                yield key, f"{name} is an error, where less is better. Remove `{key}`; use `max`."
        if check.versus:
            yield "versus", f"`versus` compares reliabilities. Hold each side's {name} to a `max`."
        if check.max is None and check.min is None:
            yield "max", "`max` is missing. Add it, in the units of the scores."
        elif check.max is not None and check.max < 0:
            yield "max", f"{name} is never negative. Give a `max` of 0 or more."
        return
    if check.max is not None and is_known:
        yield "max", f"`max` is for sem and limits_of_agreement. Hold {name} to a `min`."
    elif check.min is None and check.max is None:
        yield "min", "`min` is missing. Add it."
    if check.min is not None and check.warn_below is not None and check.warn_below <= check.min:
        yield "warn_below", f"`warn_below` must be above `min` ({check.min:g}), or it never warns."
    if is_known and (check.max_drop or 0) > 1:
        yield "max_drop", "`max_drop` is not a percentage. Write a fall of 5 points as 0.05."


def defaults_for(statistic: Statistic, defaults: dict[str, Any]) -> dict[str, Any]:
    """The defaults that suit a statistic. Those written for a `min` must not loosen a `max`."""
    is_error = statistic.measures_error
    foreign = {*_OF_RELIABILITY} if is_error else {"max"}
    if is_error and "max" not in defaults:
        foreign.add("max_drop")
    taken = {key: value for key, value in defaults.items() if key not in foreign}
    gate_on = str(taken.get("gate_on")).lower()
    if is_error and gate_on == "lower_bound":
        taken["gate_on"] = "upper_bound"
    elif not is_error and gate_on == "upper_bound" and "max" in defaults:
        taken["gate_on"] = "lower_bound"
    return taken
