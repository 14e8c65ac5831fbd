"""Accuracy, recall, precision and F1: one ratio of sums, with the counts plugged in.

The kind of rating says how much each rating marks, and how much of that an item's ratings have in
common. Against a reference each item has two ratings: the judged one, then the reference's.
A statistic is undefined when no item adds to its denominator.
"""

from dataclasses import dataclass
from typing import Literal

from reliability_checks.errors import UndefinedStatistic, quoted
from reliability_checks.grouped import run_sums
from reliability_checks.kinds.kind import RatingKind
from reliability_checks.kinds.labels import Labels
from reliability_checks.kinds.overlap import whole_ratings
from reliability_checks.ratings import Floats, Ratings
from reliability_checks.stats.catalog import IntervalMethod
from reliability_checks.stats.design import comparable
from reliability_checks.stats.estimate import Counts, Estimate
from reliability_checks.stats.influence import Influence
from reliability_checks.stats.matches.ratio import Ratio

_LABELS = Labels("nominal")


@dataclass(frozen=True)
class Share:
    """A member of the family. Call it on ratings."""

    label: str
    out_of: Literal["judged", "reference", "both"]
    """Whose marks make the denominator."""
    is_all_or_nothing: bool = False
    """Whether a rating is right only as a whole, whatever its parts."""

    def __call__(
        self,
        ratings: Ratings,
        *,
        confidence: float = 0.95,
        interval: IntervalMethod = "calibrated",
        kind: RatingKind = _LABELS,
        label: str | None = None,
    ) -> Estimate:
        """With `label`, the ratings are already that label against the rest."""
        shared = comparable(ratings, must_vary=False)
        hits, trials = self._counts(shared, kind)
        if not trials.any():
            raise UndefinedStatistic(self._nothing_counts(shared))
        ratio = Ratio.of(shared, hits, trials, sides=2 if self.out_of == "both" else 1)
        limits, findings = ratio.interval(confidence, interval)
        compared = Counts.of(shared)
        return Estimate(
            label=f"{self.label} of {label}" if label else self.label,
            value=ratio.value,
            interval=limits,
            counts=Counts(round(ratio.units), compared.raters, compared.ratings),
            compared_items=None if self.is_all_or_nothing else compared.items,
            se=ratio.standard_error,
            findings=findings,
        )

    def influence(self, ratings: Ratings, *, kind: RatingKind = _LABELS, **_: object) -> Influence:
        hits, trials = self._counts(shared := ratings.shared(), kind)
        return Influence.of_ratio(shared, trials - hits, trials, floor=0.0)

    def _counts(self, ratings: Ratings, kind: RatingKind) -> tuple[Floats, Floats]:
        """Each item's numerator and denominator. Each pair of its m ratings counts 1 / (m - 1)."""
        overlap = whole_ratings(ratings) if self.is_all_or_nothing else kind.overlap(ratings)
        if self.out_of == "both":
            return 2 * overlap.common / (ratings.sizes - 1), run_sums(overlap.size, ratings.sizes)
        return overlap.common, overlap.size[ratings.rater == int(self.out_of == "reference")]

    def _nothing_counts(self, ratings: Ratings) -> str:
        what = quoted(ratings.scale.labels[0]) if ratings.scale.is_yes_or_no else "anything"
        lacking = {
            "judged": f"No judged rating marks {what}",
            "reference": f"The reference does not mark {what} on any compared item",
            "both": f"No compared rating marks {what}",
        }[self.out_of]
        return f"{lacking}, so there is nothing to take a share of. Add items that have it."


accuracy = Share("Accuracy", "reference", is_all_or_nothing=True)
recall = Share("Recall", "reference")
precision = Share("Precision", "judged")
f1 = Share("F1", "both")
