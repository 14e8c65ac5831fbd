"""Values that may be slips, in words. Declaring `range` or `categories` vouches for them."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from reliability_checks.config.models import Check, Dataset
from reliability_checks.errors import counted, listed, quoted
from reliability_checks.guards.value_rules import far_values, no_answer_marks, rare_labels
from reliability_checks.ratings import Mask, Ratings

_IF_MISSING = (
    "If they mean no rating, list them under `missing`; "
    "if they are real, declare `range` or `categories`."
)
_IF_STRAY = "Each label lowers the chance term, so list the real ones under `categories`."


@dataclass(frozen=True, eq=False)
class Doubt:
    values: Mask
    found: str
    advice: str
    only_inflates: bool = False
    """It can matter only to a pass."""

    @property
    def sentence(self) -> str:
        return f"There are {self.found}. {self.advice}"


def doubts(ratings: Ratings, check: Check, dataset: Dataset) -> Iterator[Doubt]:
    if dataset.range or dataset.categories:
        return
    kinds = {
        "scores far outside the rest": far_values(ratings, as_scores=check.is_ordered),
        "labels that look like no answer": no_answer_marks(ratings),
    }
    for kind, values in kinds.items():
        if values is not None:
            yield Doubt(values, f"{kind}: {_occurrences(ratings, values)}", _IF_MISSING)
    counts_labels = check.definition.counts_labels and check.per != "category"
    if counts_labels and (stray := rare_labels(ratings)) is not None:
        found = f"labels that are hardly used: {_occurrences(ratings, stray)}"
        yield Doubt(stray, found, _IF_STRAY, only_inflates=True)


def _occurrences(ratings: Ratings, values: Mask) -> str:
    rows = np.flatnonzero(values[ratings.value])
    labels = listed((ratings.scale.labels[code] for code in np.flatnonzero(values)), 5)
    first = quoted(ratings.item_names[ratings.item[rows[0]]])
    count = ratings.frequency[ratings.item[rows]].sum()
    return f"{labels} ({counted(max(count, 1), 'rating')}, the first in item {first})"
