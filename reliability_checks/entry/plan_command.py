"""`reliability-checks plan`: its flags, and which of them go together."""

import json
import math
from typing import Any

import click

from reliability_checks.entry.plan_answers import ANSWERS, STUDY_FLAGS, flag
from reliability_checks.errors import ConfigError

_QUESTIONS = """Ask at least one question:
  judges needed:               --lower-bound 0.5 --target 0.8
  items for an interval:       --expected 0.8 --raters 3 --width 0.2
  items to clear a threshold:  --expected 0.8 --raters 3 --threshold 0.7"""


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
@click.option("--statistic", type=click.Choice(list(STUDY_FLAGS)), help="[default: icc]")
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

    \b
    How large an audit shows an accuracy of 95%, if it is really 98%?
      reliability-checks plan --statistic accuracy --expected 0.98 \\
        --threshold 0.95
    """
    given = {name: value for name, value in numbers.items() if value is not None}
    _check_complete(given)
    try:
        answers = [answer(given) for name, answer in ANSWERS.items() if name in given]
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
            raise click.UsageError(f"{flag(name)} must be a number, not {value}.")
        if name in _NEEDS and given.keys().isdisjoint(_NEEDS[name]):
            raise click.UsageError(f"{flag(name)} needs {' or '.join(map(flag, _NEEDS[name]))}.")
    if given.keys().isdisjoint(ANSWERS):
        raise click.UsageError(_QUESTIONS)
    if given.get("target", 1) <= 0:
        raise click.UsageError("--target must be above 0. 0.8 is usual.")
