"""What every kind of rating can do. Code outside this package asks the kind, and never tests it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from reliability_checks.grouped import Cells
from reliability_checks.kinds.consensus import Matches, against_majority
from reliability_checks.kinds.distances import Distance
from reliability_checks.kinds.metrics import distance_for
from reliability_checks.ratings import Ints, Mask, Names, Ratings, Scale, stable_order
from reliability_checks.stats.catalog import KindName, Metric
from reliability_checks.text import in_name_order


@dataclass(frozen=True)
class RatingKind:
    """The defaults suit a rating that is one value of a scale."""

    metric: Metric
    categories: tuple[str, ...] = ()

    name: ClassVar[KindName]
    is_ordered: ClassVar[bool] = False
    """Whether every value has a score, so that a rater can be harsh or lenient."""
    are_amounts: ClassVar[bool] = False
    """Whether the difference of two ratings is a quantity in its own right."""
    for_any_raters: ClassVar[str] = "fleiss_kappa or krippendorff_alpha"
    for_anonymous_raters: ClassVar[str] = "fleiss_kappa or krippendorff_alpha"
    """The statistics to suggest when a check's own does not suit the panel."""

    def distance(self, ratings: Ratings) -> Distance:
        return distance_for(ratings, self.metric)

    def consensus(self, ratings: Ratings, judged: Mask, votes: Mask) -> Matches:
        """Each `judged` rating beside what the item's other voting ratings come to."""
        return against_majority(ratings, judged, votes)

    def members(self, scale: Scale) -> tuple[Names, Cells] | None:
        """If a value holds several labels: all those labels, and the ones in each value."""
        return None

    def rows_by_label(self, ratings: Ratings) -> dict[str, Ints]:
        """For one label against the rest: the ascending rows that have each label."""
        scale, rows = ratings.scale, rows_by_value(ratings)
        codes = range(len(scale)) if scale.scores is not None else in_name_order(scale.labels)
        return {scale.labels[code]: rows[code] for code in codes}


def rows_by_value(ratings: Ratings) -> list[Ints]:
    uses = np.bincount(ratings.value, minlength=len(ratings.scale))
    return np.split(stable_order(ratings.value), np.cumsum(uses)[:-1])
