"""Which raters, labels and items lower reliability."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from reliability_checks.errors import counted, listed, quoted

_FAULT_HEADINGS = {
    "near_constant": "Near-constant",
    "swapped": "Labels swapped",
    "harsh": "Harsh",
    "lenient": "Lenient",
    "random": "Close to random",
    "erratic": "Erratic",
}


def level_gap(higher: str, lower: str, difference: float) -> str:
    return (
        f"{quoted(higher)} scores {_two_digits(difference)} higher than {quoted(lower)} on average."
    )


def raters_differ_in_level(higher: str, lower: str, difference: float) -> str:
    gap = level_gap(higher, lower, difference)
    return f"Raters differ in level: {gap} Calibrate them on the same scored examples."


def level_differs_from_reference(higher: str, lower: str, difference: float) -> str:
    gap = level_gap(higher, lower, difference)
    return f"{gap} Calibrate against the reference, on other items than these."


def gold_sides_with(
    rater: str,
    known_answers: int,
    error: float,
    others_error: float,
    are_scores: bool,
    also: Sequence[str],
) -> str:
    if are_scores:
        own, theirs = f"is off by {_two_digits(error)} on average", _two_digits(others_error)
    else:
        own, theirs = f"is right on {1 - error:.0%}", f"{1 - others_error:.0%}"
    return (
        f"The known answers side with {listed([rater, *also])}. Of {known_answers:,}, "
        f"{quoted(rater)} {own}, against {theirs} for the others, so correct the others first."
    )


def suspects_stand_out(
    suspects: int, raters: int, share: float, estimate_without: float | None, is_sampled: bool
) -> str:
    stand = "stands" if suspects == 1 else "stand"
    found = f"{suspects:,} of {raters:,} raters {stand} out, with {_share(share)} of the ratings."
    if estimate_without is None:
        return found
    if estimate_without > 0:
        # Rounded down, so that it never seems to reach a bar that it misses.
        estimate_without = math.floor(estimate_without * 1000 + 1e-9) / 1000
    return f"{found} Without them the estimate is {'about ' * is_sampled}{estimate_without:.3f}."


def suspects_share(share: float) -> str:
    return f"That is {_share(share)} of the ratings."


def rater_fault(
    fault: str, labels: Sequence[str] = (), share: float = 0.0, offset: float = 0.0
) -> str:
    """What follows a suspect's name in a sentence."""
    if fault == "near_constant" and labels:
        return f"gives {quoted(labels[0])} to {math.floor(share * 100 + 1e-9)}% of items"
    if fault == "swapped" and labels:
        return f"swaps {quoted(labels[0])} and {quoted(labels[1])}"
    return {
        "near_constant": "gives nearly the same score to every item",
        "swapped": "uses the scale backwards",
        "harsh": f"scores {_two_digits(abs(offset))} lower than the others",
        "lenient": f"scores {_two_digits(abs(offset))} higher than the others",
        "random": "agrees with the others little more than guessing would",
        "erratic": "disagrees with the others far more than they do with each other",
    }[fault]


def suspects_described(raters: Sequence[str], faults: Sequence[Mapping[str, Any]]) -> str:
    return " ".join(
        f"{quoted(rater)} {rater_fault(**fault)}."
        for rater, fault in zip(raters, faults, strict=True)
    )


def suspects_by_fault(raters: Mapping[str, Sequence[str]], counts: Mapping[str, int]) -> str:
    return " ".join(
        f"{_FAULT_HEADINGS[fault]}: {_first_of(names, counts[fault])}."
        for fault, names in raters.items()
    )


def raters_not_judged(count: int, raters: int, fewest: int) -> str:
    return (
        f"{count:,} of {raters:,} raters rated fewer than {fewest} shared items, "
        "too few to judge them."
    )


def labels_hardly_used(labels: Sequence[str], count: int) -> str:
    return (
        f"{_first_of(labels, count)} {'is' if count == 1 else 'are'} hardly used, "
        "perhaps only by mistake. List the valid labels under `categories`."
    )


def least_reliable_label(label: str, reliability: float) -> str:
    return f"The least reliable label is {quoted(label)} ({reliability:.2f})."


def labels_confused(
    labels: Sequence[str], items: int, share: float, least_reliable: str, reliability: float
) -> str:
    return (
        f"{quoted(labels[0])} and {quoted(labels[1])} are confused most, on "
        f"{counted(items, 'item')} ({share:.0%} of all disagreement). "
        + least_reliable_label(least_reliable, reliability)
    )


def scores_far_apart(item: str, scores: Sequence[str]) -> str:
    return f"The scores of {quoted(item)} are very far apart ({listed(scores, 6)}). Is one a slip?"


def redo_disputed(count: int, unit: str, first: Sequence[str]) -> str:
    if count == 1:
        return f"Redo the one disputed {unit}, {quoted(first[0])}."
    return f"Redo the {count:,} disputed {unit}s, starting with {listed(first)}."


def measure_on_fresh_items() -> str:
    return "Then measure again on fresh items: redoing only the disputed ones inflates agreement."


def gold_not_used(message: str) -> str:
    return f"The diagnosis could not use the known answers. {message}"


def _first_of(names: Sequence[str], count: int) -> str:
    """The names that were kept out of `count`, and how many were not."""
    return listed(names) + (f" and {count - len(names):,} more" if count > len(names) else "")


def _share(share: float) -> str:
    return f"{share:.0%}" if share >= 0.01 else "under 1%"


def _two_digits(difference: float) -> str:
    return f"{difference:,.0f}" if 10 <= difference < 1e15 else f"{difference:.2g}"
