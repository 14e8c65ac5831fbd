"""The `plan` command: judges and items needed, from numbers alone."""

from __future__ import annotations

import json
import math
import textwrap
from dataclasses import asdict, dataclass
from typing import Any

import click

from reliability_checks.errors import ConfigError, counted
from reliability_checks.planning import formulas as planning

_BAR = 40
_QUESTIONS = """Ask at least one question:
  judges needed:               --lower-bound 0.5 --target 0.8
  items for an interval:       --expected 0.8 --raters 3 --width 0.2
  items to clear a threshold:  --expected 0.8 --raters 3 --threshold 0.7"""
_ITEMS_CAVEAT = (
    "Item counts assume scores from raters who are alike in level. If some are harsher than "
    "others, an agreement ICC needs more raters as well."
)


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
    "--expected", "--icc", type=float, metavar="R", help="The ICC expected of one rating."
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
      reliability-checks plan --expected 0.8 --raters 3 --threshold 0.7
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
    caveats = [_wrapped(_ITEMS_CAVEAT)] if "expected" in given else []
    click.echo("\n\n".join([answer.text for answer in answers] + caveats))


_NEEDS = {
    "lower_bound": ("target",),
    "target": ("lower_bound",),
    "assurance": ("width",),
    "power": ("threshold",),
    "width": ("expected",),
    "threshold": ("expected",),
    "expected": ("width", "threshold"),
    "raters": ("width", "threshold"),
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
    return {"raters": given.get("raters", 2), "confidence": given["confidence"]}


def _width(given: dict[str, Any]) -> _Answer:
    inputs = _design(given) | {"width": given["width"]}
    assurance = given.get("assurance")
    if assurance is None:
        needed = planning.items_for_width(given["expected"], **inputs)
        chance = "about half the time (Bonett 2002). To be surer, add --assurance 0.9"
    else:
        needed = planning.items_for_assured_width(given["expected"], assurance=assurance, **inputs)
        chance = f"{_percent(assurance)} of the time (Zou 2012)"
    outcome = f"is at most {given['width']:g} wide {chance}"
    return _items("items_for_width", needed, given, inputs | {"assurance": assurance}, outcome)


def _threshold(given: dict[str, Any]) -> _Answer:
    inputs = _design(given) | {"threshold": given["threshold"], "power": given.get("power", 0.8)}
    needed = planning.items_for_threshold(given["expected"], **inputs)
    outcome = (
        f"lies wholly above {given['threshold']:g} in {_percent(inputs['power'])} of studies "
        "(Walter, Eliasziw and Donner 1998)"
    )
    return _items("items_for_threshold", needed, given, inputs, outcome)


def _items(
    key: str, needed: int, given: dict[str, Any], inputs: dict[str, Any], outcome: str
) -> _Answer:
    note = (
        f"With {counted(needed, 'item')}, {inputs['raters']:,} ratings of each and a true ICC of "
        f"{given['expected']:g}, the {_percent(given['confidence'])} interval {outcome}."
    )
    fields = {"needed": needed, "expected": given["expected"], **inputs}
    return _Answer(key, fields, f"Items needed: {needed:,}\n\n{_wrapped(note)}")


def _percent(share: float) -> str:
    return f"{share * 100:g}%"


def _wrapped(text: str) -> str:
    return textwrap.fill(text, 79, break_on_hyphens=False)


_ANSWERS = {"lower_bound": _judges, "width": _width, "threshold": _threshold}
