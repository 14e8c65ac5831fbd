"""What a statistic returns. Every field becomes the JSON field of the same name."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, ClassVar

from reliability_checks.findings import Finding
from reliability_checks.frozen import Frozen

if TYPE_CHECKING:
    from reliability_checks.codes import Floats
    from reliability_checks.ratings import Ratings
    from reliability_checks.stats.influence import Influence

Matrix = tuple[tuple[float, ...], ...]
_NORMAL_95 = 1.959963984540054
DIFFERENCE = " diff."
"""What the label of a difference ends in."""


class Interval(Frozen):
    lower: float
    upper: float
    confidence: float
    method: str


class Counts(Frozen):
    """Items rated at least twice that the statistic used, with their raters and ratings."""

    items: int
    raters: int | None
    ratings: int

    @staticmethod
    def of(ratings: Ratings) -> Counts:
        return Counts(
            items=round(ratings.total_items),
            raters=ratings.n_raters or None,
            ratings=round(ratings.total_ratings),
        )


class Clusters(Frozen):
    """The clusters of items that an interval allows for."""

    column: str
    count: int
    effective: float
    """The number of equal clusters that would hold as much evidence."""


class Side(Frozen):
    estimate: float
    interval: Interval
    counts: Counts


class Versus(Frozen):
    """The two sides of a difference."""

    name: str
    """The rival's, in words."""
    own: Side
    rival: Side
    shared_items: int
    own_only: int
    rival_only: int
    """These three count the items that were compared on both sides, and on just one."""
    correlation: float
    """Of the two estimates, from one sample of items to the next."""


class SignificanceTest(Frozen):
    """Of no reliability at all, unless its field says otherwise."""

    p_value: float
    f: float | None = None
    t: float | None = None
    chi_square: float | None = None
    df1: float | None = None
    df2: float | None = None
    z: float | None = None


class Variance(Frozen):
    item: float
    rater: float | None
    residual: float
    visit: float | None = None
    """Between the visits of one subject, where `mixed_icc` has replicates to tell it apart."""
    interaction: float | None = None
    """Of item by rater, where there are replicates to tell it apart."""


class VarianceIntervals(Frozen):
    """The limits of each field of `Variance`."""

    item: Interval
    rater: Interval | None
    residual: Interval
    visit: Interval | None = None
    interaction: Interval | None = None


class SingleRating(Frozen):
    """The reliability of one rating, from which the judges needed follow."""

    estimate: float
    lower: float


class Agreement(Frozen):
    observed: float
    chance: float


class Matrices(Frozen):
    """Two raters' cross-table in items: rows are the first rater. Weights are of disagreement."""

    raters: tuple[str, str]
    labels: tuple[str, ...]
    observed: Matrix
    expected: Matrix
    weights: Matrix


class LabelFigures(Frozen):
    """With this label as the positive one. The last two need a reference."""

    label: str
    specific_agreement: float | None
    sensitivity: float | None
    specificity: float | None


class TwoLabels(Frozen):
    labels: tuple[LabelFigures, LabelFigures]
    prevalence_index: float
    bias_index: float
    mcnemar: SignificanceTest | None
    """That the two raters use the labels equally often. None if they never differ."""


class VisitCorrelation(Frozen):
    visits: tuple[str, str]
    subjects: int
    correlation: float


class Model(Frozen):
    """Which variance model an ICC comes from, and what it says something about."""

    description: str
    generalises_to: str
    estimator: str
    mcgraw_wong: str | None = None
    shrout_fleiss: str | None = None
    ratings_per_item: float | None = None

    @property
    def finding(self) -> Finding:
        return Finding.of(
            "variance_model", description=self.description, generalises_to=self.generalises_to
        )


class MeasurementError(Frozen):
    """In the units of the scores."""

    standard_error: float
    smallest_real_difference: float
    difference_variance: float
    within_subject_cv: float | None = None
    """Under `transform: log`, the error as a share of the score."""

    @staticmethod
    def of(variance: float) -> MeasurementError:
        """95% of the differences between two scores of one item are under the smallest real one."""
        return MeasurementError(variance**0.5, _NORMAL_95 * (2 * variance) ** 0.5, 2 * variance)


class LimitsOfAgreement(Frozen):
    """Of the first rater's score minus the second's."""

    raters: tuple[str, str]
    bias: float
    lower: float
    upper: float
    sd: float
    bias_interval: Interval | None
    lower_interval: Interval | None
    upper_interval: Interval | None
    """The three intervals are None for items in clusters."""

    @property
    def finding(self) -> Finding:
        def with_limits(value: float, limits: Interval | None) -> list[float]:
            return [value, limits.lower, limits.upper] if limits else [value]

        return Finding.of(
            "limits_of_agreement",
            raters=list(self.raters),
            bias=with_limits(self.bias, self.bias_interval),
            lower=with_limits(self.lower, self.lower_interval),
            upper=with_limits(self.upper, self.upper_interval),
        )


class MeanDifference(Frozen):
    """A paired test of two raters' means: first minus second."""

    raters: tuple[str, str]
    difference: float
    lower: float
    upper: float
    p_value: float


class FixedEffect(Frozen):
    term: str
    estimate: float
    se: float


class Assumption(Frozen):
    name: str
    in_doubt: bool
    p_value: float | None
    finding: Finding

    unshown = ("finding",)

    @property
    def message(self) -> str:
        return str(self.finding)

    def shown(self) -> dict[str, Any]:
        return super().shown() | {"message": self.message}


class Residuals(Frozen, eq=False):
    """A bounded, evenly spaced sample of a fit's conditional residuals, for plots."""

    fitted: Floats
    residual: Floats
    visit: tuple[str, ...] | None


class Estimate(Frozen, kw_only=True):
    """A statistic's value.

    An average ICC is undefined when the single-rating one is below -1/(k-1). It is then minus
    infinity, and so are its limits.
    """

    label: str
    value: float
    interval: Interval
    counts: Counts
    uses_single_ratings: bool = False
    """Whether items that were rated once took part, although `counts` leaves them out."""
    compared_items: int | None = None
    """All the items that were compared, where `counts` has only those that bear on the value."""
    calibrated_lower: float | None = None
    """Beside another kind of interval, where the fit gives this limit for little more work."""
    se: float | None = None
    unrelated: float | None = None
    """For regions, what ratings of different items score, as a guide to what chance gives."""
    clusters: Clusters | None = None
    versus: Versus | None = None
    influence: Influence | None = None
    """Set only on a side of a difference, until the two are subtracted."""
    single: SingleRating | None = None
    test: SignificanceTest | None = None
    variance: Variance | None = None
    variance_intervals: VarianceIntervals | None = None
    model: Model | None = None
    measurement_error: MeasurementError | None = None
    limits: LimitsOfAgreement | None = None
    agreement: Agreement | None = None
    matrices: Matrices | None = None
    two_labels: TwoLabels | None = None
    mean_difference: MeanDifference | None = None
    fixed_effects: tuple[FixedEffect, ...] | None = None
    visit_correlations: tuple[VisitCorrelation, ...] | None = None
    assumptions: tuple[Assumption, ...] | None = None
    residuals: Residuals | None = None
    findings: tuple[Finding, ...] = ()
    """To show whatever the verdict: items left out, an assumption in doubt."""
    advice: tuple[Finding, ...] = ()
    """To show when the check does not pass."""

    unshown: ClassVar[tuple[str, ...]] = (
        "uses_single_ratings",
        "compared_items",
        "calibrated_lower",
        "influence",
        "residuals",
        "findings",
        "advice",
    )

    @property
    def cautions(self) -> tuple[str, ...]:
        """The findings in words."""
        return tuple(map(str, self.findings))
