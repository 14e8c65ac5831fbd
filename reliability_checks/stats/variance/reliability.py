"""The ICC with replicates, and the standard error of measurement with or without them.

With variances s of items, r of raters, sr of the two together and e of replicates, the error is
r + sr + e between raters and e between replicates. The ICC is the share of the variance that is
not error (Eliasziw and others 1994), and the SEM is the error's root (de Vet and others 2006).
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Literal

from reliability_checks.codes import Floats
from reliability_checks.errors import UndefinedStatistic
from reliability_checks.findings import Finding
from reliability_checks.frozen import Frozen, replace
from reliability_checks.kinds.replicates import Replicates
from reliability_checks.ratings import Ratings
from reliability_checks.stats.catalog import Between, IntervalMethod
from reliability_checks.stats.design import comparable, non_overlap, ratings_per_item
from reliability_checks.stats.estimate import (
    Counts,
    Estimate,
    Interval,
    MeasurementError,
    Model,
    SingleRating,
)
from reliability_checks.stats.variance.components import Components
from reliability_checks.stats.variance.fit import (
    BOOTSTRAP_REFITTED_RATINGS,
    lift_finding,
    redrawn,
    resampled_limits,
)
from reliability_checks.stats.variance.icc import (
    MODELS,
    Form,
    Method,
    ModelName,
    form_label,
    icc,
    solve,
)
from reliability_checks.stats.variance.interaction import fit_interaction
from reliability_checks.stats.variance.rater_means import RaterMeans

_WORTH_TELLING = 0.05
_FEW_RATERS = 10


class _Split(Frozen, eq=False):
    """A fit, with its variance divided into signal and error."""

    ratings: Ratings
    components: Components
    form: Form
    between: Between | None
    """None without replicates."""
    counts: Counts
    averaged: float = 1.0
    """The raters, or the replicates, that an average is of."""
    overlap: float = 0.0
    uses_all: bool = True
    findings: tuple[Finding, ...] = ()

    @property
    def signal(self) -> Floats:
        parts = self.components
        if self.between != "replicates":
            return parts.item
        return parts.item + parts.interaction + self.form.agreement * parts.rater

    @property
    def error(self) -> Floats:
        parts, form = self.components, self.form
        if self.between == "replicates":
            return parts.residual / (self.averaged if form.average else 1)
        if not form.average:
            return form.agreement * parts.rater + parts.interaction + parts.residual
        rater = (1.0 if form.agreement else self.overlap) * parts.rater
        replicates = parts.within.replicates if parts.within else 1
        return (rater + parts.interaction + parts.residual / replicates) / self.averaged

    @property
    def error_variance(self) -> float:
        return max(self.components.value(self.error), 0.0)

    @property
    def share(self) -> float:
        total = self.components.value(self.signal + self.error)
        return self.components.value(self.signal) / total if total > 0 else -math.inf

    def share_limits(self, confidence: float, *, classic: bool = True) -> Interval:
        if math.isinf(self.share):
            return Interval(-math.inf, -math.inf, confidence, "none")
        return self.components.share_limits(self.signal, self.error, confidence, classic=classic)

    def error_limits(self, confidence: float, *, classic: bool) -> Interval:
        limits = self.components.limits(self.error, confidence, classic=classic)
        return replace(limits, lower=math.sqrt(limits.lower), upper=math.sqrt(limits.upper))

    def in_form(self, **changes: bool) -> _Split:
        return replace(self, form=replace(self.form, **changes))  # type: ignore[arg-type]


def replicated_icc(
    ratings: Ratings,
    *,
    confidence: float,
    interval: IntervalMethod,
    replicates: Replicates,
    between: Between = "raters",
    model: ModelName = "twoway_random",
    type: Literal["agreement", "consistency"] = "agreement",
    unit: Literal["single", "average"] = "single",
    method: Method = "auto",
) -> Estimate:
    """The inter-rater or the intra-rater ICC, from one model of all the replicates.

    Consistency leaves out the rater variance. An average is of all of an item's ratings between
    raters, and of one rater's between replicates. It is undefined without two items that have two
    raters, or two replicates.
    """
    form = Form(model, type == "agreement", unit == "average", method)
    split = _split(ratings, replicates, between, form)
    if split.between is None:
        plain = icc(
            replicates.first(ratings),
            confidence=confidence,
            interval=interval,
            model=model,
            type=type,
            unit=unit,
            method=method,
        )
        return replace(plain, findings=(*plain.findings, Finding.of("no_replicates")))
    calibrated = split.share_limits(confidence, classic=False)
    limits = split.share_limits(confidence) if interval == "classic" else calibrated
    if interval == "bootstrap" and split.error_variance:
        limits = _bootstrap(split, replicates, lambda draw: draw.share, confidence)
    single = split.in_form(average=False)
    lower = limits.lower
    if form.average:
        lower = single.share_limits(confidence, classic=interval == "classic").lower
    is_intra = between == "replicates"
    return replace(
        _estimate(split, "Intra-rater ICC" if is_intra else form_label(form), split.share, limits),
        calibrated_lower=calibrated.lower,
        single=None if is_intra else SingleRating(single.share, lower),
        test=None if is_intra else split.components.fit.table.test(),
    )


def sem(
    ratings: Ratings,
    *,
    confidence: float,
    interval: IntervalMethod,
    replicates: Replicates | None = None,
    between: Between = "raters",
    model: ModelName = "twoway_random",
    type: Literal["agreement", "consistency"] = "agreement",
    method: Method = "auto",
) -> Estimate:
    """The standard deviation of one item's scores, in their own units.

    It comes from the ICC's model, and is undefined where that is.
    """
    split = _split(ratings, replicates, between, Form(model, type == "agreement", False, method))
    value = math.sqrt(split.error_variance)
    limits = split.error_limits(confidence, classic=interval == "classic")
    if interval == "bootstrap" and value:
        # Negated, so that a draw with no value counts as an infinite error.
        drawn = _bootstrap(split, replicates, lambda d: -math.sqrt(d.error_variance), confidence)
        limits = replace(drawn, lower=-drawn.upper, upper=-drawn.lower)
    estimate = _estimate(
        split, "Intra-rater SEM" if between == "replicates" else "SEM", value, limits
    )
    change = MeasurementError.of(split.error_variance).smallest_real_difference
    finding = Finding.of("smallest_detectable_change", change=change)
    return replace(estimate, findings=(finding, *estimate.findings))


def _split(ratings: Ratings, replicates: Replicates | None, between: Between, form: Form) -> _Split:
    comparable(ratings)
    if replicates is None:
        if between == "replicates":
            raise _no_replicates()
        plain = solve(ratings, form)
        parts = Components(plain.fit, None, form.model == "twoway_mixed")
        split = _Split(plain.ratings, parts, form, None, Counts.of(ratings.shared()))
        return replace(split, uses_all=plain.ratings is ratings, findings=plain.findings)
    means = RaterMeans.of(ratings, replicates)
    is_repeated, is_shared = means.by_item(means.replicates - 1) > 0, means.ratings.sizes > 1
    is_compared = is_repeated if between == "replicates" else is_shared
    if ratings.frequency[is_compared].sum() < 2 - 1e-9:
        raise _no_replicates() if between == "replicates" else _one_rater()
    every = _fitted(ratings, replicates, means, between, form)
    if is_compared.all():
        return every
    compared = comparable(ratings.select_items(is_compared))
    without = _fitted(compared, replicates, RaterMeans.of(compared, replicates), between, form)
    once, singles = ratings.frequency[~is_compared].sum(), without.in_form(average=False)
    lifted = every.in_form(average=False).share
    if finding := lift_finding(once, lifted, singles.share, singles.share_limits):
        return replace(without, uses_all=False, findings=(finding,))
    return replace(every, counts=without.counts)


def _fitted(
    ratings: Ratings, replicates: Replicates, means: RaterMeans, between: Between, form: Form
) -> _Split:
    if means.replicates.max() == 1:
        return _split(replicates.first(ratings), None, between, form)
    cells, weight = means.ratings, means.weight
    if cells.frequency[cells.sizes > 1].sum() < 2 - 1e-9:
        # With one rater to an item, nothing tells the rater's part from the item's.
        form = replace(form, model="oneway", agreement=True)
        parts = Components(solve(replicates.as_raters(ratings), form).fit)
    else:
        parts = fit_interaction(means, form)
    if between == "replicates":
        averaged = float(weight.sum() / (weight @ (1 / means.replicates)))
        return _Split(ratings, parts, form, between, means.counts(), averaged)
    if not form.agreement and parts.fit.table.rater is None:
        raise UndefinedStatistic(
            "The raters have too few items in common to tell a rater's leniency from random error, "
            "which consistency needs. Use `model: oneway`, or let raters share more."
        )
    is_needed = form.average and not form.agreement
    overlap = non_overlap(cells, cells.rater) if is_needed and cells.rater is not None else 0.0
    return _Split(ratings, parts, form, between, means.counts(), ratings_per_item(cells), overlap)


def _no_replicates() -> UndefinedStatistic:
    return UndefinedStatistic(
        "Fewer than two items were rated twice by one rater, so no replicates can be compared. "
        "Check the `replicate` column, and that the item ids match from one replicate to the next."
    )


def _one_rater() -> UndefinedStatistic:
    return UndefinedStatistic(
        "Fewer than two items have two raters, so there is nothing to compare between raters. "
        "For a rater's agreement with themself, set `between: replicates`."
    )


def _bootstrap(
    split: _Split,
    replicates: Replicates | None,
    value: Callable[[_Split], float],
    confidence: float,
) -> Interval:
    def refit(frequency: Floats) -> float:
        draw = redrawn(split.ratings, frequency)
        return value(_split(draw, replicates if split.between else None, between, split.form))

    between = split.between or "raters"
    return resampled_limits(split.ratings, refit, confidence, BOOTSTRAP_REFITTED_RATINGS)


def _estimate(split: _Split, label: str, value: float, limits: Interval) -> Estimate:
    parts, classic = split.components, "calibrated" not in limits.method
    return Estimate(
        label=label,
        value=value,
        interval=limits,
        counts=split.counts,
        uses_single_ratings=split.uses_all,
        variance=parts.variance(),
        variance_intervals=parts.variance_intervals(limits.confidence, classic=classic),
        model=_model(split),
        measurement_error=MeasurementError.of(split.error_variance),
        findings=(*split.findings, *parts.fit.findings, *_flattered_by_raters(split)),
        advice=_advice(split, limits),
    )


def _model(split: _Split) -> Model:
    form, is_intra = split.form, split.between == "replicates"
    effects, generalises_to = MODELS[form.model]
    if split.between:
        effects += f" with replicates, between {split.between}"
    mean = f"mean of {round(split.averaged, 2):g} {'replicates' if is_intra else 'raters'}"
    kind = "absolute agreement" if form.agreement else "consistency"
    is_alone = is_intra and split.counts.raters == 1
    return Model(
        description=f"{effects}, {kind}, {mean if form.average else 'single rating'}",
        generalises_to="this rater's other ratings" if is_alone else generalises_to,
        estimator=split.components.fit.estimator,
        ratings_per_item=split.averaged if split.between else None,
    )


def _flattered_by_raters(split: _Split) -> tuple[Finding, ...]:
    """Between replicates, the raters' levels count as signal, though they tell no items apart."""
    if split.between != "replicates" or not split.form.agreement:
        return ()
    without = split.in_form(agreement=False).share
    is_flattered = split.share > without + _WORTH_TELLING
    return (Finding.of("rater_levels_count", consistency=without),) if is_flattered else ()


def _advice(split: _Split, limits: Interval) -> tuple[Finding, ...]:
    raters = split.counts.raters or 0
    if split.between == "replicates" or not limits.method.endswith("random raters"):
        return ()
    parts = split.components
    fixed = replace(split, components=replace(parts, fixed_raters=True))
    widths = [each.error_limits(limits.confidence, classic=True).upper for each in (split, fixed)]
    is_widened = raters < _FEW_RATERS and widths[0] > 1.2 * widths[1]
    return (Finding.of("few_raters_widen_interval", raters=raters),) if is_widened else ()
