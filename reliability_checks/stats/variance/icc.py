"""The intraclass correlation, in its ten forms, on complete and incomplete designs."""

from __future__ import annotations

import math
from typing import Literal

from reliability_checks.codes import Floats
from reliability_checks.errors import DataError, UndefinedStatistic
from reliability_checks.findings import Finding
from reliability_checks.frozen import Frozen, replace
from reliability_checks.ratings import Ratings
from reliability_checks.stats.catalog import IntervalMethod
from reliability_checks.stats.design import (
    comparable,
    complete_items,
    is_complete,
    non_overlap,
    ratings_per_item,
)
from reliability_checks.stats.estimate import Counts, Estimate, Interval, Model, SingleRating
from reliability_checks.stats.spearman_brown import reliability_of_mean
from reliability_checks.stats.variance.anova import ItemSums, anova, blocks_of
from reliability_checks.stats.variance.fit import (
    BOOTSTRAP_RATINGS,
    BOOTSTRAP_REFITTED_RATINGS,
    VarianceFit,
    redrawn,
    resampled_limits,
    single_ratings_finding,
)
from reliability_checks.stats.variance.moments import MOMENTS, moment_table
from reliability_checks.stats.variance.scores import ScaledScores

ModelName = Literal["twoway_random", "twoway_mixed", "oneway"]
Method = Literal["auto", "anova", "reml"]

_BOOTSTRAP_RATERS = 100
MODELS = {
    "oneway": ("one-way random effects", "any raters, who may differ from item to item"),
    "twoway_random": ("two-way random effects", "other raters like these"),
    "twoway_mixed": ("two-way mixed effects", "these raters only"),
}
_SHROUT_FLEISS = {("oneway", True): 1, ("twoway_random", True): 2, ("twoway_mixed", False): 3}


class Form(Frozen):
    model: ModelName
    agreement: bool
    average: bool
    method: Method


class Solution(Frozen, eq=False):
    """A fit of `ratings`, and which ICC to take from it.

    `error_share` of the rater variance counts as error: 1 for agreement, 0 for consistency, and in
    between for an average over raters who differ from item to item.
    """

    ratings: Ratings
    fit: VarianceFit
    error_share: float
    per_item: float
    average: bool
    findings: tuple[Finding, ...] = ()

    @property
    def averaged(self) -> float:
        return self.per_item if self.average else 1.0

    @property
    def value(self) -> float:
        return self.stepped_up(self.fit.table.ratio(self.error_share))

    def stepped_up(self, single: float) -> float:
        return reliability_of_mean(single, self.per_item) if self.average else single


def icc(
    ratings: Ratings,
    *,
    confidence: float,
    interval: IntervalMethod,
    model: ModelName = "twoway_random",
    type: Literal["agreement", "consistency"] = "agreement",
    unit: Literal["single", "average"] = "single",
    method: Method = "auto",
) -> Estimate:
    """The share of the scores' variance that lies between items.

    With item, rater and residual variances s, r and e, agreement is s / (s + r + e) and
    consistency s / (s + e) (Shrout and Fleiss 1979; McGraw and Wong 1996). Balanced designs use
    the analysis of variance, which keeps negative values. Others use REML, and averages then
    follow ten Hove, Jorgensen and van der Ark (2024). It is undefined without two items that
    were rated twice, or when no rater's scores vary.
    """
    form = Form(model, type == "agreement", unit == "average", method)
    solution = solve(ratings, form)
    fit, value = solution.fit, solution.value
    limits = single = _limits(solution, form, confidence, interval)
    overlap = not form.agreement and solution.error_share > 0
    if overlap:
        single = fit.limits(0.0, confidence, classic=interval == "classic")
    label = form_label(form, overlap)
    counts = Counts.of(ratings.shared())
    undefined = (Finding.of("average_icc_undefined"),) if math.isinf(value) else ()
    return Estimate(
        label=label,
        value=value,
        interval=Interval(
            solution.stepped_up(limits.lower),
            solution.stepped_up(limits.upper),
            confidence,
            limits.method,
        ),
        calibrated_lower=solution.stepped_up(
            _limits(solution, form, confidence, "calibrated").lower
        )
        if interval != "calibrated"
        else None,
        counts=counts,
        uses_single_ratings=solution.ratings is ratings,
        single=SingleRating(fit.table.ratio(float(form.agreement)), single.lower),
        test=fit.table.test(),
        variance=fit.variance(),
        model=_model(form, solution, None if overlap else label),
        measurement_error=fit.measurement_error(solution.error_share, solution.averaged),
        findings=solution.findings + fit.findings + undefined,
        advice=_advice(solution, form, limits, interval),
    )


def _is_balanced(ratings: Ratings, form: Form) -> bool:
    if form.model == "oneway":
        return bool(ratings.sizes.min() == ratings.sizes.max())
    return is_complete(ratings)


def solve(ratings: Ratings, form: Form, *, keep_all: bool = False) -> Solution:
    """Unless `keep_all`, items rated once are left out if they would lift the ICC."""
    comparable(ratings)
    if form.method == "reml" or not _is_balanced(ratings, form):
        return _solve_uneven(ratings, form, keep_all)
    two_way = form.model != "oneway"
    scores = ScaledScores.of(ratings.value, ratings.scale)
    if ratings.times is None:
        blocks = blocks_of(ratings, scores, two_way=two_way)
        table, items = anova(blocks, ratings.frequency, two_way=two_way)
    else:  # In a balanced design, the moments are the analysis of variance.
        items = ItemSums.of(scores.rows(), ratings)
        table = moment_table(ratings, items, None)
    fit = VarianceFit(table, items, scores.unit, "ANOVA", balanced=True)
    return Solution(ratings, fit, float(form.agreement), float(table.item.size), form.average)


def _solve_uneven(ratings: Ratings, form: Form, keep_all: bool) -> Solution:
    error_share = float(form.agreement)
    if form.average and not form.agreement and ratings.rater is not None:
        error_share = non_overlap(ratings, ratings.rater)
    per_item = ratings_per_item(ratings)
    fit, shared = _fit_uneven(ratings, form, error_share), ratings.shared()
    if shared is not ratings and not keep_all:
        without = _fit_uneven(shared, form, error_share)
        once = ratings.frequency.sum() - shared.frequency.sum()
        if finding := single_ratings_finding(once, fit, without, error_share):
            return Solution(shared, without, error_share, per_item, form.average, (finding,))
    return Solution(ratings, fit, error_share, per_item, form.average)


def _fit_uneven(ratings: Ratings, form: Form, error_share: float) -> VarianceFit:
    from reliability_checks.stats.variance.crossed import fit_crossed

    if form.model == "oneway" or ratings.rater is None:
        return _fit_oneway(ratings, form.method)
    # Agreement needs a rater variance, which only the fit with random raters gives.
    fixed = form.model == "twoway_mixed" and not error_share
    if fit := fit_crossed(ratings, ratings.rater, form.method, fixed=fixed):
        return fit
    if not form.agreement:
        raise UndefinedStatistic(
            "The raters have too few items in common to tell a rater's leniency from random error, "
            "which consistency needs. Use `model: oneway`, or let raters share more."
        )
    return replace(_fit_oneway(ratings, form.method), findings=(Finding.of("fitted_as_oneway"),))


def _fit_oneway(ratings: Ratings, method: Method) -> VarianceFit:
    from reliability_checks.stats.variance.intercept import fit_intercept

    if method != "anova":
        return fit_intercept(ratings).fit
    scores = ScaledScores.of(ratings.value, ratings.scale)
    items = ItemSums.of(scores.rows(), ratings)
    return VarianceFit(moment_table(ratings, items, None), items, scores.unit, MOMENTS)


def _limits(
    solution: Solution, form: Form, confidence: float, interval: IntervalMethod
) -> Interval:
    """The limits before they are stepped up to an average."""
    # Without any residual every draw would agree perfectly too, which proves nothing.
    if interval == "bootstrap" and solution.fit.table.residual:
        return _bootstrap(solution, form, confidence)
    return solution.fit.limits(
        solution.error_share,
        confidence,
        classic=interval == "classic",
        fixed_raters=form.model == "twoway_mixed",
    )


def _bootstrap(solution: Solution, form: Form, confidence: float) -> Interval:
    ratings, two_way = solution.ratings, form.model != "oneway"
    if solution.fit.balanced:
        blocks = list(
            blocks_of(ratings, ScaledScores.of(ratings.value, ratings.scale), two_way=two_way)
        )

        def recompute(frequency: Floats) -> float:
            return anova(blocks, frequency, two_way=two_way)[0].ratio(solution.error_share)

        return resampled_limits(ratings, recompute, confidence, BOOTSTRAP_RATINGS)
    if two_way and ratings.n_raters > _BOOTSTRAP_RATERS:
        raise DataError(
            f"The bootstrap refits the model for every draw, and takes at most {_BOOTSTRAP_RATERS} "
            f"raters; there are {ratings.n_raters:,}. Use `interval: calibrated`."
        )

    def refit(frequency: Floats) -> float:
        fit = _fit_uneven(redrawn(ratings, frequency), form, solution.error_share)
        return fit.table.ratio(solution.error_share)

    return resampled_limits(ratings, refit, confidence, BOOTSTRAP_REFITTED_RATINGS)


def form_label(form: Form, overlap: bool = False) -> str:
    unit = "k" if form.average else "1"
    if form.model == "oneway":
        return f"ICC({unit})"
    return f"ICC({'A' if form.agreement else 'Q' if overlap else 'C'},{unit})"


def _model(form: Form, solution: Solution, mcgraw_wong: str | None) -> Model:
    effects, generalises_to = MODELS[form.model]
    kind = "absolute agreement" if form.agreement else "consistency"
    unit = f"mean of {round(solution.averaged, 2):g} ratings" if form.average else "single rating"
    case = _SHROUT_FLEISS.get((form.model, form.agreement)) if mcgraw_wong else None
    return Model(
        description=f"{effects}, {kind}, {unit}",
        generalises_to=generalises_to,
        estimator=solution.fit.estimator,
        mcgraw_wong=mcgraw_wong,
        shrout_fleiss=f"ICC({case},{'k' if form.average else '1'})" if case else None,
        ratings_per_item=solution.per_item,
    )


def _advice(
    solution: Solution, form: Form, limits: Interval, interval: IntervalMethod
) -> tuple[Finding, ...]:
    table, raters = solution.fit.table, solution.ratings.n_raters
    if not (form.agreement and table.rater):
        return ()
    advice = []
    if form.model == "twoway_random" and interval == "calibrated" and raters < 10:
        fixed = solution.fit.limits(1.0, limits.confidence, classic=False, fixed_raters=True)
        if fixed.lower > max(limits.lower, 0.0) + 0.1:
            advice.append(Finding.of("few_raters_widen_interval", raters=raters))
    if table.rater_variance > table.residual and table.ratio(0.0) > table.ratio(1.0) + 0.05 > 0:
        advice.append(Finding.of("leniency_dominates", consistency=table.ratio(0.0)))
    return tuple(advice)


def cronbach_alpha(ratings: Ratings, *, confidence: float, interval: IntervalMethod) -> Estimate:
    """The consistency of the raters' mean score (Cronbach 1951), on the items that all scored.

    It equals ICC(C,k), and Feldt's limits are that ICC's exact F limits.
    """
    complete, left_out = complete_items(ratings)
    estimate = icc(
        complete,
        confidence=confidence,
        interval=interval,
        model="twoway_mixed",
        type="consistency",
        unit="average",
    )
    return replace(estimate, label="Cronbach's alpha", findings=left_out + estimate.findings)
