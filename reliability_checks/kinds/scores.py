"""A rating that is an amount."""

from reliability_checks.codes import Mask
from reliability_checks.kinds.consensus import Matches, against_mean
from reliability_checks.kinds.kind import RatingKind
from reliability_checks.ratings import Ratings


class Scores(RatingKind):
    name = "scores"
    is_ordered = True
    are_amounts = True
    for_any_raters = "icc"
    for_anonymous_raters = "icc with `model: oneway`"

    def consensus(self, ratings: Ratings, judged: Mask, votes: Mask) -> Matches:
        return against_mean(ratings, judged, votes)
