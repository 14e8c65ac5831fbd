"""What could fake a pass, and how to settle it."""

from collections.abc import Sequence

from reliability_checks.errors import counted, listed, quoted


def far_scores(values: Sequence[str], distinct: int, ratings: int, first_item: str) -> str:
    where = _occurrences(values, distinct, ratings, first_item)
    return f"There are scores far outside the rest: {where}."


def no_answer_marks(values: Sequence[str], distinct: int, ratings: int, first_item: str) -> str:
    where = _occurrences(values, distinct, ratings, first_item)
    return f"There are labels that look like no answer: {where}."


def rare_labels(values: Sequence[str], distinct: int, ratings: int, first_item: str) -> str:
    where = _occurrences(values, distinct, ratings, first_item)
    return f"There are labels that are hardly used: {where}."


def _occurrences(values: Sequence[str], distinct: int, ratings: int, first_item: str) -> str:
    place = f"{counted(ratings, 'rating')}, the first in item {quoted(first_item)}"
    return f"{listed(values, total=distinct)} ({place})"


def declare_missing() -> str:
    return (
        "If they mean no rating, list them under `missing`; "
        "if they are real, declare `range` or `categories`."
    )


def declare_labels() -> str:
    return "Each label lowers the chance term, so list the real ones under `categories`."


def unchecked_raters(raters: Sequence[str], count: int) -> str:
    names = listed(raters, total=count)
    return f"Nobody else rated any item of {names}, so their work was not checked."
