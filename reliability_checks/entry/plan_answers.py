"""The answers of `plan`: judges and items needed, from numbers alone."""

from __future__ import annotations

import math
import textwrap
from collections.abc import Callable
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING, Any

from reliability_checks.errors import ConfigError, counted
from reliability_checks.frozen import Frozen, asdict
from reliability_checks.planning import formulas as planning
from reliability_checks.stats.catalog import STATISTICS

if TYPE_CHECKING:
    from reliability_checks.planning.audit_size import AuditStudy

_BAR = 40
STUDY_FLAGS: dict[str, dict[str, Any]] = {
    "icc": {"model": "twoway_random", "type": "agreement", "rater_share": 0.0},
    "cohen_kappa": {"prevalence": None},
    "accuracy": {},
}
"""The flags that describe each statistic's study, with their defaults; None if required."""
_SLIGHT_RATER_SHARE = 0.1


class _Answer(Frozen):
    key: str
    fields: dict[str, Any]
    text: str


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def _judges(given: dict[str, Any]) -> _Answer:
    lower_bound, target = given["lower_bound"], given["target"]
    needed = planning.judges_needed(lower_bound, target)
    curve = planning.judges_curve(lower_bound, target) if needed else ()
    if needed:
        explanation = None
        note = (
            f"The mean of {counted(needed, 'rating')} reaches {target:g} when a single rating's "
            f"reliability is {lower_bound:g} (Spearman-Brown). Labels combined by majority vote "
            "follow another curve; a check on pilot data estimates how many."
        )
    elif target == 1:
        note = explanation = "No number of judges reaches a perfect 1. Choose a lower target."
    else:
        note = explanation = (
            "Averaging helps only when a single rating's reliability is above 0, and this lower "
            "bound does not show that. Run a larger pilot, or improve the guidelines."
        )
    fields = {
        "needed": needed,
        "target": target,
        "lower_bound": lower_bound,
        "explanation": explanation,
        "curve": [asdict(point) for point in curve],
    }
    headline = f"Judges needed: {f'{needed:,}' if needed else 'no number is enough'}"
    drawing = [_drawn(curve, needed)] if needed else []
    return _Answer("judges", fields, "\n\n".join([headline, *drawing, _wrapped(note)]))


def _drawn(curve: tuple[planning.CurvePoint, ...], needed: int) -> str:
    lines = [f"{'Judges':>8}  Reliability"]
    for point in curve:
        # Rounding down keeps a value that is short of the target from looking equal to it.
        shown = math.floor(point.lower * 1000 + 1e-9) / 1000
        bar = "#" * round(point.lower * _BAR)
        mark = "  <- target reached" if point.judges == needed else ""
        lines.append(f"{point.judges:>8,}  {shown:.3f}  {bar}{mark}")
    return "\n".join(lines)


def _design(given: dict[str, Any]) -> dict[str, Any]:
    """The study that the flags describe, with a check's defaults."""
    statistic = given.get("statistic", "icc")
    own = {name: given.get(name, default) for name, default in STUDY_FLAGS[statistic].items()}
    for name in chain(*STUDY_FLAGS.values()):
        if name in given and name not in own:
            raise ConfigError(f"{flag(name)} is not for --statistic {statistic}.")
        if name in own and own[name] is None:
            raise ConfigError(f"--statistic {statistic} needs {flag(name)}.")
    # A threshold on the lower limit is `gate_on: lower_bound`.
    is_classic = STATISTICS[statistic].shows_classic_interval and "threshold" not in given
    design = {
        "statistic": statistic,
        "expected": given["expected"],
        "raters": given.get("raters", 1 if statistic == "accuracy" else 2),
        **own,
        "interval": given.get("interval", "classic" if is_classic else "calibrated"),
        "confidence": given["confidence"],
    }
    _check_design(design)
    return design


def _check_design(design: dict[str, Any]) -> None:
    is_audit = design["statistic"] == "accuracy"
    raters, fewest = design["raters"], 1 if is_audit else 2
    planning.check_design(design["expected"], raters, fewest, confidence=design["confidence"])
    if is_audit:
        if design["interval"] != "calibrated":
            raise ConfigError("Accuracy is planned for its exact limits. Leave out --interval.")
    elif design["statistic"] == "cohen_kappa":
        planning.check_share("prevalence", design["prevalence"])
        if design["raters"] != 2:
            raise ConfigError("Cohen's kappa is of two raters. Leave out --raters.")
    elif (design["model"], design["type"]) == ("oneway", "consistency"):
        raise ConfigError("The one-way model has no consistency form. Use --model twoway_mixed.")
    elif design["rater_share"]:
        planning.check_share("rater share", design["rater_share"])
        if not _counts_rater_levels(design):
            raise ConfigError("--rater-share is for agreement in a two-way model.")


def _counts_rater_levels(design: dict[str, Any]) -> bool:
    return design.get("type") == "agreement" and design["model"] != "oneway"


class _Goal(Frozen):
    """What the interval must do, with what chance, and the ICC's textbook formula for that."""

    key: str
    fields: dict[str, Any]
    words: str
    is_met: Callable[[Any, Any], Any]
    """Of the lower and the upper limit."""
    chance: float
    formula: Callable[..., int]
    source: str


def _width(given: dict[str, Any]) -> _Answer:
    width, assurance = given["width"], given.get("assurance")
    planning.check_share("width", width)
    if assurance is None:
        formula, source = partial(planning.items_for_width, width=width), "Bonett 2002"
    else:
        planning.check_chance("assurance", assurance)
        formula = partial(planning.items_for_assured_width, width=width, assurance=assurance)
        source = "Zou 2012"
    goal = _Goal(
        "items_for_width",
        {"width": width, "assurance": assurance},
        f"is at most {width:g} wide",
        lambda lower, upper: upper - lower <= width,
        assurance or 0.5,
        formula,
        source,
    )
    return _items(_design(given), goal)


def _threshold(given: dict[str, Any]) -> _Answer:
    design, threshold, power = _design(given), given["threshold"], given.get("power", 0.8)
    planning.check_threshold(design["expected"], threshold)
    planning.check_chance("power", power)
    goal = _Goal(
        "items_for_threshold",
        {"threshold": threshold, "power": power},
        f"lies wholly above {threshold:g}",
        lambda lower, upper: lower >= threshold,
        power,
        partial(planning.items_for_threshold, threshold=threshold, power=power),
        "Walter, Eliasziw and Donner 1998",
    )
    return _items(design, goal)


def _items(design: dict[str, Any], goal: _Goal) -> _Answer:
    needed, source = _needed(design, goal)
    interval = f"the {design['interval']} {_percent(design['confidence'])} interval"
    outcome = f"{interval} {goal.words} in {_percent(goal.chance)} of studies ({source})"
    explanation = None
    if needed:
        notes = [f"With {counted(needed, 'item')}, {_described(design)}, {outcome}."]
    else:
        explanation = (
            f"With {_described(design)}, there is no size up to a million items at which {outcome}."
        )
        if design.get("model") == "twoway_random" and design["rater_share"]:
            explanation += " So few raters say too little about raters in general: add raters."
        notes = [explanation]
    fields = {"needed": needed, **design, **goal.fields, "explanation": explanation}
    if needed and design["statistic"] == "accuracy":
        if "threshold" in fields:
            fields["errors_allowed"] = _audit(design).errors_allowed(needed, fields["threshold"])
        notes.append(_about_audit(fields.get("errors_allowed")))
        notes.append(f"  reliability-checks sample DATASET --size {needed} --seed S")
    if needed and _counts_rater_levels(design) and not design["rater_share"]:
        notes.append(_if_raters_differ(design, goal))
    headline = f"Items needed: {f'{needed:,}' if needed else 'no number is enough'}"
    return _Answer(goal.key, fields, "\n\n".join([headline, *map(_wrapped, notes)]))


def _if_raters_differ(design: dict[str, Any], goal: _Goal) -> str:
    if (design["model"], design["interval"]) != ("twoway_random", "calibrated"):
        return "That assumes raters who are alike in level. If not, give --rater-share."
    needed = _needed(design | {"rater_share": _SLIGHT_RATER_SHARE}, goal)[0]
    then = f"it takes {counted(needed, 'item')}" if needed else "no number is enough: add raters"
    return (
        "That holds only if raters do not differ in level at all. If such differences are a "
        f"tenth of the error (--rater-share {_SLIGHT_RATER_SHARE}), {then}."
    )


def _needed(design: dict[str, Any], goal: _Goal) -> tuple[int | None, str]:
    """The items, and how they were found: by formula where one holds, else by simulation."""
    keys = dict(design)
    statistic = keys.pop("statistic")
    if statistic == "icc" and keys["interval"] == "classic" and not keys["rater_share"]:
        needed = goal.formula(
            keys["expected"], raters=keys["raters"], confidence=keys["confidence"]
        )
        return needed, goal.source
    if statistic == "accuracy":
        return _audit(design).items_needed(goal.is_met, goal.chance), "Clopper and Pearson 1934"
    from reliability_checks.planning.studies import STUDIES, items_needed

    study = STUDIES[statistic](**keys)
    return items_needed(study, lambda i: goal.is_met(i.lower, i.upper), goal.chance), "simulated"


def _audit(design: dict[str, Any]) -> AuditStudy:
    from reliability_checks.planning.audit_size import AuditStudy

    return AuditStudy(design["expected"], design["confidence"])


def _about_audit(errors: int | None) -> str:
    passes = "" if errors is None else f"It passes with {errors:,} wrong at most. "
    return (
        f"{passes}The size also serves several ratings an item, even if raters err on the same "
        "items. For recall or precision, this many items must have the label. To draw them:"
    )


def _described(design: dict[str, Any]) -> str:
    if design["statistic"] == "accuracy":
        return f"one rating an item and a true accuracy of {design['expected']:g}"
    if design["statistic"] == "cohen_kappa":
        prevalence = _percent(design["prevalence"])
        return (
            f"two raters, a true kappa of {design['expected']:g} and a prevalence of {prevalence}"
        )
    return (
        f"{design['raters']:,} ratings an item and a true ICC of {design['expected']:g} "
        f"({design['model']}, {design['type']})"
    )


def _percent(share: float) -> str:
    return f"{share * 100:g}%"


def _wrapped(text: str) -> str:
    return textwrap.fill(text, 79, break_on_hyphens=False)


ANSWERS = {"lower_bound": _judges, "width": _width, "threshold": _threshold}
