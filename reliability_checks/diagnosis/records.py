"""What a diagnosis returns. Every field becomes the JSON field of the same name."""

from __future__ import annotations

from typing import Literal

from reliability_checks.findings import Finding
from reliability_checks.frozen import Frozen
from reliability_checks.stats.estimate import Matrix

Fault = Literal["near_constant", "swapped", "harsh", "lenient", "random", "erratic"]
_FAR_APART = 3


class Suspect(Frozen):
    """A rater who lowers reliability by more than luck or ordinary differences explain."""

    rater: str
    fault: Fault
    description: str
    """Follows the rater's name in a sentence: "gives 'ok' to 98% of items"."""
    ratings: int
    finding: Finding
    """What `description` puts into words."""

    unshown = ("finding",)


class RaterRow(Frozen):
    """One rater against the raters of the same items who are not suspects."""

    rater: str
    ratings: int
    reliability: float | None
    """Agreement with them beyond chance: 1 is perfect, 0 is chance."""
    agreement: float | None
    """For labels, one minus the mean distance to them: with no weights, the share that match."""
    offset: float | None
    """For scores, this rater's mean score minus theirs."""
    fault: Fault | None
    judged: bool
    """False when the rater has too few ratings for the figures to mean much."""


class Offset(Frozen):
    """The widest gap in level, when levels cost reliability but no one rater is to blame."""

    higher: str
    lower: str
    difference: float


class AccurateRater(Frozen):
    """A rater who is much nearer to the known answers than the others are."""

    rater: str
    known_answers: int
    error: float
    """For labels, the share of them that the rater got wrong. For scores, the mean difference."""
    others_error: float


class RaterDiagnosis(Frozen):
    count: int
    suspects: tuple[Suspect, ...]
    """Most harmful first."""
    suspect_share: float
    """The share of all ratings that the suspects gave."""
    estimate_without: float | None
    estimate_is_sampled: bool
    """True when the data is so large that `estimate_without` is from a sample of the items."""
    too_few_ratings: int
    """How many raters rated too few items to be judged."""
    offset: Offset | None
    nearest_to_gold: tuple[AccurateRater, ...]
    """Best first. They are never suspects, however much they disagree with the others."""
    table: tuple[RaterRow, ...]
    """A bounded number of raters: suspects, then the rest worst first, then the unjudged."""

    unshown = ("table",)


class LabelReliability(Frozen):
    """One minus the label's mean distance to the item's other ratings, over that by chance.

    With no weights, that is the kappa of this label against all the others together.
    """

    label: str
    ratings: int
    reliability: float


class ConfusedPair(Frozen):
    labels: tuple[str, str]
    items: int
    """The items that were given both labels."""
    share: float
    """Their part of all disagreement."""


class StrayLabel(Frozen):
    label: str
    ratings: int


class Confusion(Frozen):
    """The coincidence matrix: how often the row's label and the column's were given to one item.

    It is symmetric. Each rating counts once, split evenly among the item's other ratings.
    """

    labels: tuple[str, ...]
    counts: Matrix
    labels_left_out: int


class LabelDiagnosis(Frozen):
    least_reliable: tuple[LabelReliability, ...]
    confused: tuple[ConfusedPair, ...]
    strays: tuple[StrayLabel, ...]
    confusion: Confusion | None
    """None for label sets."""

    unshown = ("confusion",)

    @property
    def weakest(self) -> tuple[LabelReliability, ...]:
        """`least_reliable`, or nothing for a choice of two labels, which are equally reliable."""
        is_ranked = len(self.least_reliable) > 2 or self.confusion is None
        return self.least_reliable if is_ranked else ()


class GivenRating(Frozen):
    rater: str | None
    rating: str


class DisputedItem(Frozen):
    item: str
    disagreement: float
    """For labels, the mean distance between two of its ratings: with no weights, the share of
    pairs that differ. For scores, how far apart they are, as a multiple of how far all are.
    For regions, how many of a rating's find no match, on average."""
    ratings: tuple[GivenRating, ...]
    ratings_left_out: int
    frequency: int
    """How many items, all rated alike, this one stands for."""

    @property
    def distinct_ratings(self) -> list[str]:
        return [*dict.fromkeys(given.rating for given in self.ratings)]


class ItemDiagnosis(Frozen):
    to_redo: int
    most_disputed: tuple[DisputedItem, ...]

    @property
    def first_to_redo(self) -> list[str]:
        return [*dict.fromkeys(each.item for each in self.most_disputed)][:3]


class RegionRow(Frozen):
    """A label's or a rater's comparisons. The five shares are of both sides, and add up to 1."""

    name: str
    regions: int
    agreement: float
    missed: float
    """Marked only by the other side. For a label between raters, by either one side."""
    extra: float
    wrong_labels: float
    loose_edges: float
    size_ratio: float | None
    """Their regions' size over that of the other side's for the same things: a geometric mean."""

    @property
    def main_cause(self) -> str:
        causes = ("missed", "extra", "wrong_labels", "loose_edges")
        return max(causes, key=lambda cause: getattr(self, cause))


class LabelSwap(Frozen):
    labels: tuple[str, str]
    share: float
    """Of all regions, those that one side gave the one label and the other side the other."""


class RegionDiagnosis(Frozen):
    overall: RegionRow
    labels: tuple[RegionRow, ...]
    raters: tuple[RegionRow, ...]
    """Like `labels`, a bounded number with the least agreement first."""
    swaps: tuple[LabelSwap, ...]
    outliers: tuple[RegionRow, ...]
    """The raters who disagree far more than the rest do."""
    is_sampled: bool


class Diagnosis(Frozen):
    raters: RaterDiagnosis | None
    """None when raters are anonymous."""
    labels: LabelDiagnosis | None
    """None for scores on a fine scale."""
    items: ItemDiagnosis
    sentences: tuple[str, ...]
    """The findings in words."""
    findings: tuple[Finding, ...]
    """Most useful first."""
    regions: RegionDiagnosis | None = None
    """For regions, in place of `raters` and `labels`."""

    unshown = ("findings",)

    @property
    def likely_slip(self) -> DisputedItem | None:
        """An item whose scores are very far apart, unless a stray label already explains it."""
        if not self.items.to_redo or self.regions or (self.labels and self.labels.strays):
            return None
        worst = self.items.most_disputed[0]
        return worst if worst.disagreement > _FAR_APART else None
