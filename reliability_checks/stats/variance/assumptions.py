"""Tests of the random-intercept model's assumptions.

Each test treats items as the independent units, so none relies on normal residuals. An assumption
is in doubt only when the evidence is strong and the departure is large enough to matter.
"""

from __future__ import annotations

import math
import re
from collections.abc import Iterator
from datetime import UTC, datetime

import numpy as np

from reliability_checks.codes import Floats, Ints, compact
from reliability_checks.distributions import ndtr, stdtr
from reliability_checks.findings import Finding
from reliability_checks.frozen import Frozen, replace
from reliability_checks.ratings import Covariate, Names, Ratings, Scale
from reliability_checks.stats.estimate import Assumption
from reliability_checks.stats.variance.anova import MeanSquares
from reliability_checks.stats.variance.intercept import InterceptFit
from reliability_checks.stats.variance.scores import item_means, within_items

SIGNIFICANCE = 0.01
FEWEST_SUBJECTS = 20
_SAMPLED_RATINGS = 50_000
_FEWEST_SAMPLED_ITEMS = 200
_MOST_TIMES = 12
_FEWEST_PER_VISIT = 5

# The smallest departures that matter.
_SHARE_OF_RESIDUAL_IN_MEANS = 0.02
_VARIANCE_RANGE_OVER_VISITS = 0.4
_SPREAD_PER_SD_OF_LEVEL = 0.1
_SPREAD_PER_SD_OF_GAP = 0.04
_NUMBERED = re.compile(r"(\D*)(\d{1,15}(?:\.\d+)?)(\D*)")
_YEAR_AND_MONTH = re.compile(r"\d{4}-\d\d")


class _Sample(Frozen, eq=False):
    """Items rated twice or more, with `residual` the scores less their fixed effects."""

    ratings: Ratings
    residual: Floats
    predicted: Floats
    weight: Floats
    model: InterceptFit

    def mean(self, values: Floats) -> float:
        return float(self.weight @ values / self.weight.sum())


class _Visits(Frozen, eq=False):
    """`group` is the visit, or a period when there are many times. `time` is per rating."""

    column: str
    group: Ints
    names: Names
    time: Floats | None


def assess(model: InterceptFit, visit: str | None) -> tuple[Assumption, ...]:
    table = model.fit.table
    found = [_enough_subjects(model.ratings), _positive_variances(table)]
    if table.residual:
        sample, visits = _sample(model, visit)
        found.append(_spread_by_level(sample))
        if visits:
            found.extend(_by_visit(sample, visits))
    return tuple(found)


def _enough_subjects(ratings: Ratings) -> Assumption:
    subjects = round(float(ratings.frequency @ (ratings.sizes > 1)))
    if few := subjects < FEWEST_SUBJECTS:
        finding = Finding.of("few_subjects", subjects=subjects, fewest=FEWEST_SUBJECTS)
    else:
        finding = Finding.of("enough_subjects", subjects=subjects)
    return Assumption("enough_subjects", few, None, finding)


def _positive_variances(table: MeanSquares) -> Assumption:
    name = code = "positive_variances"
    if not table.residual:
        code = "no_variance_within_subjects"
    elif table.item_variance <= 1e-9 * table.residual:
        code = "no_variance_between_subjects"
    return Assumption(name, code != name, None, Finding.of(code))


def _sample(model: InterceptFit, visit: str | None) -> tuple[_Sample, _Visits | None]:
    """A seeded sample of items, large enough to show any departure that matters."""
    ratings = model.ratings
    keep = ratings.sizes > 1
    share = max(_SAMPLED_RATINGS / ratings.sizes[keep].sum(), _FEWEST_SAMPLED_ITEMS / keep.sum())
    if share < 1:
        keep &= np.random.default_rng(0).random(ratings.n_items) < share * ratings.frequency
    rows = np.flatnonzero(np.repeat(keep, ratings.sizes))
    chosen = ratings if keep.all() else replace(ratings, covariates={}).select(rows)
    if share < 1:
        # Items were drawn in proportion to their frequencies.
        chosen = replace(chosen, frequency=np.maximum(1.0, chosen.frequency * share))
    residual = model.adjusted[rows]
    predicted = model.scores.levels[model.scores.codes[rows]] - residual
    weight = np.repeat(chosen.frequency, chosen.sizes)
    sample = _Sample(chosen, residual, predicted, weight, model)
    return sample, _visits(visit, ratings.covariates[visit], rows, weight) if visit else None


def _visits(column: str, covariate: Covariate, rows: Ints, weight: Floats) -> _Visits | None:
    codes, used = compact(covariate.value[rows], len(covariate.scale))
    if len(used) < 2:
        return None
    scale: Scale = covariate.scale.take(used)
    times = visit_times(scale)
    if times is None or times.min() == times.max():
        return _Visits(column, codes, scale.labels, None)
    times = times / np.abs(times).max()
    if len(used) <= _MOST_TIMES:
        return _Visits(column, codes, scale.labels, times[codes])
    order = np.argsort(times, kind="stable")
    counts = np.bincount(codes, weight)[order]
    before = (np.cumsum(counts) - counts) * (_MOST_TIMES // 2) // counts.sum()
    _, firsts, period = np.unique(before, return_index=True, return_inverse=True)
    names = Names.of([f"{scale.labels[order[first]]} onward" for first in firsts])
    return _Visits(column, period[np.argsort(order)][codes], names, times[codes])


def _by_visit(sample: _Sample, visits: _Visits) -> Iterator[Assumption]:
    steady = replace(sample, residual=sample.residual - _visit_effects(sample, visits))
    yield _mean_by_visit(sample, steady, visits)
    # A shift in the means would otherwise show in the other tests too.
    yield from _spread_by_visit(steady, visits)
    if visits.time is not None:
        yield from _correlation_by_gap(steady, visits.column, visits.time)


def _visit_effects(sample: _Sample, visits: _Visits) -> Floats:
    """Each rating's part of the within-item trend and of the visits' means."""
    ratings, weight = sample.ratings, sample.weight
    effects = np.zeros(len(weight))
    if visits.time is not None:
        elapsed = within_items(visits.time, ratings)
        if (spread := sample.mean(elapsed**2)) > 1e-28:
            slope = sample.mean(elapsed * sample.residual) / spread
            effects = slope * (visits.time - sample.mean(visits.time))
    counts = np.bincount(visits.group, weight)
    counts[counts < _FEWEST_PER_VISIT] = np.inf
    for _ in range(3):
        left = within_items(sample.residual - effects, ratings)
        effects += (np.bincount(visits.group, weight * left) / counts)[visits.group]
    return effects


def _mean_by_visit(sample: _Sample, steady: _Sample, visits: _Visits) -> Assumption:
    ratings, column = sample.ratings, visits.column
    within = within_items(sample.residual, ratings)
    p_value = _odd_visit(sample, visits, within)[0]
    if visits.time is not None:
        elapsed = within_items(visits.time, ratings)
        trend = np.add.reduceat(np.where(abs(elapsed) > 1e-14, elapsed, 0) * within, ratings.starts)
        p_value = min(1.0, 2 * p_value, 2 * _sum_is_zero(trend, ratings.frequency))
    left = sample.mean(within_items(steady.residual, ratings) ** 2)
    share = 1 - left / max(sample.mean(within**2), 1e-300)
    is_trend = visits.time is not None
    return _judged(
        "time_trend" if is_trend else "mean_by_visit",
        p_value,
        share > _SHARE_OF_RESIDUAL_IN_MEANS,
        Finding.of(
            "mean_changes_over_visits", column=column, is_trend=is_trend, share_of_error=share
        ),
        Finding.of("mean_steady_over_visits", column=column),
    )


def _spread_by_visit(sample: _Sample, visits: _Visits) -> Iterator[Assumption]:
    ratings, model = sample.ratings, sample.model
    counts = np.bincount(visits.group, sample.weight)
    common = counts >= _FEWEST_PER_VISIT
    if common.sum() < 2:
        return
    levels = item_means(sample.residual, ratings) * shrinkage(model, ratings.sizes)
    distance = np.abs(sample.residual - np.repeat(levels, ratings.sizes))
    p_value, visit, wider = _odd_visit(sample, visits, within_items(distance, ratings))
    squares = within_items(sample.residual**2, ratings)
    excess = (np.bincount(visits.group, sample.weight * squares) / counts)[common]
    column = visits.column
    yield _judged(
        "spread_by_visit",
        p_value,
        float(np.ptp(excess)) > _VARIANCE_RANGE_OVER_VISITS * model.row_variance,
        Finding.of(
            "spread_changes_over_visits", column=column, visit=visits.names[visit], is_wider=wider
        ),
        Finding.of("spread_steady_over_visits", column=column),
    )


def _spread_by_level(sample: _Sample) -> Assumption:
    ratings = sample.ratings
    sizes = np.repeat(ratings.sizes, ratings.sizes)
    within = within_items(sample.residual, ratings)
    level = sample.predicted + sample.residual - within
    distance = np.abs(within) * np.sqrt(sizes / (sizes - 1))
    p_value, slope = _association(ratings, ratings.item, level, distance)
    return _judged(
        "spread_by_level",
        p_value,
        abs(slope) > _SPREAD_PER_SD_OF_LEVEL,
        Finding.of("spread_changes_with_level", grows=slope > 0),
        Finding.of("spread_steady_over_levels"),
    )


def _correlation_by_gap(sample: _Sample, column: str, time: Floats) -> Iterator[Assumption]:
    """Test whether two measurements differ more when they are further apart in time."""
    ratings = sample.ratings
    order = np.lexsort((sample.residual, time, ratings.item))
    time, residual = time[order], sample.residual[order]
    longest = int(ratings.sizes.max())
    lags = [lag for lag in (1, 2, 3, 5, 8, 16, 64, 256) if lag < longest]
    firsts = [np.flatnonzero(ratings.item[:-lag] == ratings.item[lag:]) for lag in lags]
    first = np.concatenate(firsts)
    second = np.concatenate([rows + lag for rows, lag in zip(firsts, lags, strict=True)])
    apart = time[second] > time[first]
    first, second = first[apart], second[apart]
    gap = np.log(time[second] - time[first])
    if not len(gap) or np.ptp(gap) < 1e-3:
        return
    difference = np.abs(residual[second] - residual[first])
    p_value, slope = _association(ratings, ratings.item[first], gap, difference)
    yield _judged(
        "correlation_by_gap",
        p_value,
        abs(slope) > _SPREAD_PER_SD_OF_GAP,
        Finding.of("correlation_changes_with_gap", column=column, falls=slope > 0),
        Finding.of("correlation_steady_over_gaps", column=column),
    )


def shrinkage(model: InterceptFit, sizes: Ints) -> Floats:
    """The share of an item's mean residual that the model credits to the item's own level."""
    between = model.fit.table.item_variance
    return between / (between + model.row_variance / sizes)


def _odd_visit(sample: _Sample, visits: _Visits, centred: Floats) -> tuple[float, int, bool]:
    """The most unusual visit within items: its Bonferroni p-value, its code, and if it is high."""
    ratings, weight = sample.ratings, sample.weight
    spread = np.repeat(item_means(centred**2, ratings), ratings.sizes)
    variance = np.bincount(visits.group, weight * spread)
    tested = (np.bincount(visits.group, weight) >= _FEWEST_PER_VISIT) & (variance > 0)
    z = np.bincount(visits.group, weight * centred) / np.sqrt(np.where(tested, variance, np.inf))
    # Two visits have equal and opposite z, so break the tie towards the higher.
    visit = int(np.argmax(np.abs(z) + 1e-9 * z))
    tests = 1 if len(z) == 2 else max(int(tested.sum()), 1)
    return min(1.0, 2 * tests * float(ndtr(-abs(z[visit])))), visit, bool(z[visit] > 0)


def _association(ratings: Ratings, item: Ints, x: Floats, y: Floats) -> tuple[float, float]:
    """A p-value for the slope of y on x, and y's relative change per standard deviation of x."""
    weight = ratings.frequency[item] / ratings.frequency[item].sum()
    x, typical = x - weight @ x, float(weight @ y)
    spread = math.sqrt(weight @ x**2)
    if spread < 1e-12 or typical < 1e-12 or np.ptp(y) < 1e-9 * typical:
        return 1.0, 0.0
    products = x * (y - typical)
    by_item = np.asarray(np.bincount(item, products, ratings.n_items), dtype=np.float64)
    return _sum_is_zero(by_item, ratings.frequency), float(weight @ products) / spread / typical


def _sum_is_zero(by_item: Floats, frequency: Floats) -> float:
    """The p-value of a t test that the items' contributions average zero."""
    n = float(frequency.sum())
    mean = float(frequency @ by_item) / n
    variance = float(frequency @ (by_item - mean) ** 2) / (n - 1) / n
    if not variance:
        return 0.0 if mean else 1.0
    return 2 * float(stdtr(n - 1, -abs(mean) / math.sqrt(variance)))


def _judged(name: str, p_value: float, matters: bool, doubt: Finding, sound: Finding) -> Assumption:
    if p_value >= SIGNIFICANCE:
        return Assumption(name, False, p_value, sound)
    finding = doubt if matters else Finding.of("negligible_departure")
    return Assumption(name, matters, p_value, finding)


def visit_times(scale: Scale) -> Floats | None:
    """A time for each label: a number, an ISO date, or the number in `v2` and `v10`. Else None."""
    if scale.scores is not None:
        return scale.scores
    try:
        return np.array([_seconds(label) for label in scale.labels])
    except ValueError:
        pass
    times, wordings = [], set()
    for label in scale.labels:
        if not (parts := _NUMBERED.fullmatch(label.casefold())):
            return None
        wordings.add((parts[1].strip(), parts[3].strip().removesuffix("s")))
        times.append(float(parts[2]))
    return np.array(times) if len(wordings) == 1 else None


def _seconds(label: str) -> float:
    moment = datetime.fromisoformat(f"{label}-01" if _YEAR_AND_MONTH.fullmatch(label) else label)
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
