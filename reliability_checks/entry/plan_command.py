"""The `plan` command: judges and items needed, from numbers alone."""

from __future__ import annotations

import json
import math
import textwrap
from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING, Any

import click

from reliability_checks.errors import ConfigError, counted
from reliability_checks.planning import formulas as planning
from reliability_checks.stats.catalog import STATISTICS

if TYPE_CHECKING:
    from reliability_checks.stats.estimate import Interval

_BAR = 40
_QUESTIONS = """Ask at least one question:
  judges needed:               --lower-bound 0.5 --target 0.8
  items for an interval:       --expected 0.8 --raters 3 --width 0.2
  items to clear a threshold:  --expected 0.8 --raters 3 --threshold 0.7"""
_STATISTICS: dict[str, dict[str, Any]] = {
    "icc": {"model": "twoway_random", "type": "agreement", "rater_share": 0.0},
    "cohen_kappa": {"prevalence": None},
}
"""The flags that describe each statistic's study, with their defaults; None if required."""
_SLIGHT_RATER_SHARE = 0.1


@dataclass(frozen=True)
class _Answer:
    key: str
    fields: dict[str, Any]
    text: str


@click.command(short_help="Work out the judges and items needed, from numbers alone.")
@click.option(
    "--lower-bound",
    type=float,
    metavar="R",
    help="One rating's reliability: a pilot's lower limit.",
)
@click.option("--target", type=float, metavar="R", help="The reliability to reach with judges.")
@click.option(
    "--expected", "--icc", type=float, metavar="R", help="One rating's expected reliability."
)
@click.option("--statistic", type=click.Choice(list(_STATISTICS)), help="[default: icc]")
@click.option(
    "--model",
    type=click.Choice(["twoway_random", "twoway_mixed", "oneway"]),
    help="The ICC's model, as in a check.  [default: twoway_random]",
)
@click.option(
    "--type",
    type=click.Choice(["agreement", "consistency"]),
    help="The ICC's type.  [default: agreement]",
)
@click.option(
    "--rater-share",
    type=float,
    metavar="P",
    help="The share of an agreement ICC's error that is raters differing in level.  [default: 0]",
)
@click.option(
    "--prevalence", type=float, metavar="P", help="For kappa: the share of the rarer label."
)
@click.option(
    "--interval",
    type=click.Choice(["calibrated", "classic"]),
    help="By default the one that a check would use.",
)
@click.option("--raters", type=int, metavar="N", help="Ratings of each item.  [default: 2]")
@click.option("--width", type=float, metavar="W", help="The interval's full width, end to end.")
@click.option("--assurance", type=float, metavar="P", help="The chance of getting that width.")
@click.option("--threshold", "--min", type=float, metavar="R", help="The lower limit's bar.")
@click.option("--power", type=float, metavar="P", help="The chance of clearing it.  [default: 0.8]")
@click.option("--confidence", default=0.95, metavar="P", show_default=True, help="Two-sided.")
@click.option(
    "--format",
    "output",
    type=click.Choice(["text", "json"]),
    default="text",
    show_default=True,
    help="How to print the answer.",
)
def plan(output: str, **numbers: Any) -> None:
    """Work out the judges and items that a study needs, from numbers alone.

    \b
    A pilot showed that one rating's reliability is at least 0.5. How many
    judges must be averaged to reach 0.8?
      reliability-checks plan --lower-bound 0.5 --target 0.8

    \b
    We expect an ICC of 0.8 from 3 raters. How many items make its interval
    0.2 wide (about 0.7 to 0.9), nine times in ten?
      reliability-checks plan --expected 0.8 --raters 3 --width 0.2 \\
        --assurance 0.9

    \b
    How many items would show that it is above 0.7?
      reliability-checks plan --expected 0.8 --raters 3 --threshold 0.7 \\
        --model twoway_mixed

    \b
    The same for two raters' kappa, when 30% of items get the rarer label?
      reliability-checks plan --statistic cohen_kappa --prevalence 0.3 \\
        --expected 0.8 --threshold 0.7
    """
    given = {name: value for name, value in numbers.items() if value is not None}
    _check_complete(given)
    try:
        answers = [answer(given) for name, answer in _ANSWERS.items() if name in given]
    except ConfigError as error:
        raise click.UsageError(str(error)) from error
    if output == "json":
        document = {"schema_version": 1} | {answer.key: answer.fields for answer in answers}
        click.echo(json.dumps(document, indent=2))
        return
    click.echo("\n\n".join(answer.text for answer in answers))


_NEEDS = {
    "lower_bound": ("target",),
    "target": ("lower_bound",),
    "assurance": ("width",),
    "power": ("threshold",),
    "width": ("expected",),
    "threshold": ("expected",),
    **dict.fromkeys(
        (
            "expected",
            "raters",
            "statistic",
            "interval",
            "model",
            "type",
            "rater_share",
            "prevalence",
        ),
        ("width", "threshold"),
    ),
}


def _check_complete(given: dict[str, Any]) -> None:
    for name, value in given.items():
        if isinstance(value, float) and not math.isfinite(value):
            raise click.UsageError(f"{_flag(name)} must be a number, not {value}.")
        if name in _NEEDS and given.keys().isdisjoint(_NEEDS[name]):
            raise click.UsageError(f"{_flag(name)} needs {' or '.join(map(_flag, _NEEDS[name]))}.")
    if given.keys().isdisjoint(_ANSWERS):
        raise click.UsageError(_QUESTIONS)
    if given.get("target", 1) <= 0:
        raise click.UsageError("--target must be above 0. 0.8 is usual.")


def _flag(name: str) -> str:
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
    own = {name: given.get(name, default) for name, default in _STATISTICS[statistic].items()}
    for name in chain(*_STATISTICS.values()):
        if name in given and name not in own:
            raise ConfigError(f"{_flag(name)} is not for --statistic {statistic}.")
        if name in own and own[name] is None:
            raise ConfigError(f"--statistic {statistic} needs {_flag(name)}.")
    # A threshold on the lower limit is `gate_on: lower_bound`.
    is_classic = STATISTICS[statistic].shows_classic_interval and "threshold" not in given
    design = {
        "statistic": statistic,
        "expected": given["expected"],
        "raters": given.get("raters", 2),
        **own,
        "interval": given.get("interval", "classic" if is_classic else "calibrated"),
        "confidence": given["confidence"],
    }
    _check_design(design)
    return design


def _check_design(design: dict[str, Any]) -> None:
    planning.check_design(design["expected"], design["raters"], confidence=design["confidence"])
    if design["statistic"] == "cohen_kappa":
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


@dataclass(frozen=True)
class _Goal:
    """What the interval must do, with what chance, and the ICC's textbook formula for that."""

    key: str
    fields: dict[str, Any]
    words: str
    is_met: Callable[[Interval], bool]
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
        lambda limits: limits.upper - limits.lower <= width,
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
        lambda limits: limits.lower >= threshold,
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
    from reliability_checks.planning.studies import STUDIES, items_needed

    return items_needed(STUDIES[statistic](**keys), goal.is_met, goal.chance), "simulated"


def _described(design: dict[str, Any]) -> str:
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


_ANSWERS = {"lower_bound": _judges, "width": _width, "threshold": _threshold}
