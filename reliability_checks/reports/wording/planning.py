"""The judges and items needed."""

from reliability_checks.errors import counted


def judges_needed(
    target: float, needed: int, from_estimate: int, in_use: float, checks_mean: bool
) -> str:
    return (
        f"{_goal(target)}: {needed:,} ({from_estimate:,} by the estimate; {_in_use(in_use)})."
        + _only_the_mean(checks_mean)
    )


def judges_by_estimate(target: float, from_estimate: int, in_use: float, checks_mean: bool) -> str:
    return (
        f"{_goal(target)}: {from_estimate:,} by the estimate ({_in_use(in_use)}). "
        + judges_uncertain()
        + _only_the_mean(checks_mean)
    )


def judges_suffice(target: float, needed: int, in_use: float, checks_mean: bool) -> str:
    but = "" if checks_mean else ", but this check is not of their mean"
    return (
        f"The mean of the {round(in_use, 1):g} ratings of an item already reaches {target:g} "
        f"({needed:,} would do){but}."
    )


def judges_too_uneven(target: float, needed: int) -> str:
    return (
        f"The mean of {counted(needed, 'rating')} would reach {target:g} if every item had them "
        "from the same judges. Here the judges, or their number, differ from item to item."
    )


def _goal(target: float) -> str:
    return f"Judges needed for their mean to reach {target:g}"


def _only_the_mean(checks_mean: bool) -> str:
    return "" if checks_mean else " More judges do not make a single rating more reliable."


def _in_use(judges: float) -> str:
    return f"{round(judges, 1):g} in use"


def judges_uncertain() -> str:
    return (
        "The lower limit for a single rating is not above 0, so no number of judges is sure to "
        "be enough. Rate more items to find out."
    )


def judges_cannot_reach_one() -> str:
    return "No number of judges reaches a perfect 1."


def judges_cannot_help() -> str:
    return "Ratings agree no better than chance, so adding judges would not help."


def majority_needed(judges: int, if_ambiguous: int | None, largest_tried: int) -> str:
    vote = f"That is for averaged ratings. A majority vote needs about {judges} by the estimate"
    if if_ambiguous == judges:
        return f"{vote}."
    return f"{vote}, or {if_ambiguous or f'over {largest_tried}'} if items are truly ambiguous."


def majority_may_not_reach() -> str:
    return (
        "That is for averaged ratings. A majority vote might never get there, since it drowns "
        "out labels that judges often miss."
    )


def more_items_needed(more: int, total: int, power: float) -> str:
    return (
        f"About {counted(more, 'more item')} ({total:,} in all) would settle it, with an "
        f"{power:.0%} chance if the estimate holds."
    )


def more_marked_items_needed(more: int, total: int, power: float, to_compare: int) -> str:
    return (
        f"{more_items_needed(more, total, power)} Only items with a mark count, so that means "
        f"comparing about {to_compare:,} more."
    )


def too_close_to_settle(threshold: float) -> str:
    return (
        f"The estimate is so close to {threshold:g} that more items are unlikely to settle it. "
        "Raise the reliability itself."
    )


def more_raters_needed(raters: int, needed: int | None) -> str:
    enough = f" (at least {needed:,} in all)" if needed else ""
    return (
        f"More items will not settle it: {raters:,} raters say too little about raters in "
        f"general. More raters would{enough}."
    )
