"""`transform: log`: scores as their natural logarithms, under the labels that they were given."""

from __future__ import annotations

import numpy as np

from reliability_checks.frozen import replace
from reliability_checks.kinds.cells import ParsedRows, Rows
from reliability_checks.ratings import Ratings


def refuse_without_log(rows: Rows, parsed: ParsedRows, gold: str | None) -> None:
    """`gold` is the column of known answers, if they were read."""
    if parsed.scale.scores is None or not (has_none := parsed.scale.scores <= 0).any():
        return
    advice = (
        "Correct it; or under `recode`, give a value below the limit of detection a positive one; "
        "or remove `transform: log`."
    )
    for column, value in ((None, parsed.value), (gold, parsed.gold)):
        if value is not None:
            faulty = (value >= 0) & has_none[np.maximum(value, 0)]
            rows.cells(column).refuse_rows(faulty, "has no logarithm", advice)


def logged(ratings: Ratings) -> Ratings:
    if (scores := ratings.scale.scores) is None:
        return ratings
    # A declared scale may list a zero that nobody gave.
    least = scores.min(where=scores > 0, initial=np.finfo(np.float64).max)
    return replace(ratings, scale=replace(ratings.scale, scores=np.log(np.maximum(scores, least))))
