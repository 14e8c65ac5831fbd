"""A check on a rubric, as one check for each question, with that question's keys in place."""

from typing import Any

from reliability_checks.config.models import Check, Dataset
from reliability_checks.config.reference import Gold
from reliability_checks.frozen import Frozen, asdict, replace
from reliability_checks.text import fold

QUESTION = "question"
"""The key of a slice that names its question."""
_RULES_OUT: dict[str, dict[str, Any]] = {
    "categories": {"range": None},
    "multi_label": {"range": None},
    "range": {"categories": (), "multi_label": False},
}
"""By a question's key, those of the dataset's that it cannot also take."""


class Asked(Frozen):
    """A check of one column of ratings."""

    check: Check
    dataset: Dataset
    question: str | None
    """None if the check is about one column only, and so has no slice for it."""


def questions_asked(check: Check, dataset: Dataset) -> list[Asked]:
    if isinstance(check.rating, str) or not (check.rating or dataset.questions):
        return [Asked(check, for_question(dataset, check.column), None)]
    asked = [
        Asked(replace(check, rating=name), for_question(dataset, name), name)
        for name in check.rating or question_names(dataset)
    ]
    if check.rating or check.held_against != Gold():
        return asked
    return [each for each in asked if each.dataset.gold] or asked


def question_names(dataset: Dataset) -> list[str]:
    """The dataset's `rating`, if it names one, is a question too."""
    own = [dataset.rating] if dataset.rating and not dataset.question(dataset.rating) else []
    return [*own, *dataset.questions]


def is_own_rating(dataset: Dataset, column: str | None) -> bool:
    """Whether this is the column to which the dataset's `gold` belongs."""
    return column is None or fold(column) == fold(dataset.rating or "rating")


def for_question(dataset: Dataset, column: str | None) -> Dataset:
    """The dataset with the question's keys in place of its own. `where` stays apart: both apply."""
    keys: dict[str, Any] = {} if is_own_rating(dataset, column) else {"gold": None}
    if question := dataset.question(column):
        own = {k: v for k, v in asdict(question).items() if v is not None and k != "where"}
        for key in filter(own.get, _RULES_OUT):
            keys |= _RULES_OUT[key]
        keys |= own
    return replace(dataset, **keys)
