"""Accuracy, recall, precision and F1: one ratio of sums, with the counts plugged in.

The kind of rating says how much each rating marks, and how much of that an item's ratings have in
common. Against a reference each item has two ratings: the judged one, then the reference's.
A statistic is undefined when no item adds to its denominator.
"""

from typing import Literal

from reliability_checks.codes import Floats, Mask
from reliability_checks.errors import UndefinedStatistic, quoted
from reliability_checks.findings import Finding
from reliability_checks.frozen import Frozen
from reliability_checks.grouped import run_sums
from reliability_checks.kinds.kind import RatingKind
from reliability_checks.kinds.labels import Labels
from reliability_checks.kinds.overlap import Overlap, whole_ratings
from reliability_checks.ratings import Ratings
from reliability_checks.stats.catalog import IntervalMethod
from reliability_checks.stats.design import comparable, informative
from reliability_checks.stats.estimate import Counts, Estimate
from reliability_checks.stats.influence import Influence
from reliability_checks.stats.matches.ratio import Ratio

_LABELS = Labels("nominal")


class Share(Frozen):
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
        hits, trials = self._counts(shared, overlap := self._overlap(shared, kind))
        if not trials.any():
            raise UndefinedStatistic(self._nothing_counts(shared))
        has_reference = shared.units is not None
        if not has_reference and (shared.scale.is_yes_or_no or shared.scale.sets):
            informative(shared)  # Raters who put a label on every item show nothing by agreeing.
        sides = 2 if self.out_of == "both" else 1
        ratio = Ratio.of(shared, hits, trials, sides=sides, is_uneven=kind.are_placed)
        limits, findings = ratio.interval(confidence, interval)
        compared, unrelated = Counts.of(shared), kind.unrelated(shared)
        if unrelated is not None:
            findings += (Finding.of("unrelated_ratings", value=unrelated),)
        return Estimate(
            label=f"{self.label} of {label}" if label else self.label,
            value=ratio.value,
            interval=limits,
            counts=Counts(round(ratio.units), compared.raters, compared.ratings),
            compared_items=None if self.is_all_or_nothing else compared.items,
            se=ratio.standard_error,
            unrelated=unrelated,
            findings=findings,
            advice=_both_ways(shared, overlap)
            if has_reference and not self.is_all_or_nothing
            else (),
        )

    def influence(self, ratings: Ratings, *, kind: RatingKind = _LABELS, **_: object) -> Influence:
        hits, trials = self._counts(shared := ratings.shared(), self._overlap(shared, kind))
        return Influence.of_ratio(shared, trials - hits, trials, floor=0.0)

    def misses(self, ratings: Ratings, kind: RatingKind) -> Mask:
        """The items that lower it, of ratings beside their reference."""
        hits, trials = self._counts(ratings, self._overlap(ratings, kind))
        return hits < trials - 1e-9

    def _overlap(self, ratings: Ratings, kind: RatingKind) -> Overlap:
        return whole_ratings(ratings) if self.is_all_or_nothing else kind.overlap(ratings)

    def _counts(self, ratings: Ratings, overlap: Overlap) -> tuple[Floats, Floats]:
        """Each item's numerator and denominator. Each pair of its m ratings counts 1 / (m - 1)."""
        if self.out_of == "both":
            return 2 * overlap.common / (ratings.sizes - 1), run_sums(overlap.size, ratings.sizes)
        return overlap.common, overlap.size[int(self.out_of == "reference") :: 2]

    def _nothing_counts(self, ratings: Ratings) -> str:
        what = quoted(ratings.scale.labels[0]) if ratings.scale.is_yes_or_no else "anything"
        lacking = {
            "judged": f"No judged rating marks {what}",
            "reference": f"The reference does not mark {what} on any compared item",
            "both": f"No compared rating marks {what}",
        }[self.out_of]
        return f"{lacking}, so there is nothing to take a share of. Add items that have it."


def _both_ways(ratings: Ratings, overlap: Overlap) -> tuple[Finding, ...]:
    """Whether raters mark too little or too much: either is cheap to mend at the other's cost."""
    hits = float(ratings.frequency @ overlap.common)
    given, expected = (ratings.frequency @ overlap.size.reshape(-1, 2)).tolist()
    if not (given and expected):
        return ()
    return (Finding.of("missed_and_added", recall=hits / expected, precision=hits / given),)


accuracy = Share("Accuracy", "reference", is_all_or_nothing=True)
recall = Share("Recall", "reference")
precision = Share("Precision", "judged")
f1 = Share("F1", "both")
dice = Share("Dice", "both")
