"""Replicates, errors of measurement, and scores on the log scale."""

from collections.abc import Sequence

from reliability_checks.errors import quoted
from reliability_checks.reports.wording.figures import figure, quantity


def first_replicates(first: str) -> str:
    return (
        f"Only each rater's first rating of an item counts here ({quoted(first)}, if they gave it)."
    )


def no_replicates() -> str:
    return "No rater rated an item twice here, so the model has no item-by-rater variance."


def duplicates_averaged() -> str:
    return (
        "Repeated ratings were averaged, so this is the reliability of a rater's mean, and that of "
        "one rating may be lower. For that, name the column that numbers them as `replicate`."
    )


def rater_levels_count(consistency: float) -> str:
    return (
        "The raters differ in level, which counts in favour of an ICC between replicates. "
        f"Without that part (`type: consistency`) it is {figure(consistency)}."
    )


def smallest_detectable_change(change: float) -> str:
    size = quantity(change)
    return f"The smallest detectable change is {size}: 95% of changes by error alone are smaller."


def limits_of_agreement(
    raters: Sequence[str], bias: Sequence[float], lower: Sequence[float], upper: Sequence[float]
) -> str:
    """Each figure comes with the limits of its interval, if it has one."""
    first, second = map(quoted, raters)
    return (
        f"{first} minus {second} is {_with_limits(bias)} on average. 95% of differences lie "
        f"between {_with_limits(lower)} and {_with_limits(upper)}."
    )


def not_described(names: Sequence[str], message: str) -> str:
    return f"No value for {', '.join(names)}. {message}"


def on_logs() -> str:
    return "Measured on the natural logarithms of the scores."


def error_as_ratio(cv: float, ratio: float) -> str:
    return (
        f"{on_logs()} The within-subject CV is {quantity(100 * cv)}%, and a real change is one by "
        f"a factor of {quantity(ratio)} or more."
    )


def limits_as_ratios(raters: Sequence[str], ratios: Sequence[float]) -> str:
    (first, second), (typical, lower, upper) = map(quoted, raters), map(quantity, ratios)
    return (
        f"{on_logs()} {first} gives {typical} times the score of {second}, and for 95% of items "
        f"between {lower} and {upper} times."
    )


def _with_limits(figures: Sequence[float]) -> str:
    value, *limits = map(quantity, figures)
    return f"{value} ({' to '.join(limits)})" if limits else value
