"""The raters' part of a diagnosis: who lowers reliability, how, and the estimate without them."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

from reliability_checks.diagnosis.metric import (
    Metric,
    ScoreMetric,
    critical_value,
    metric_for,
    scaled,
)
from reliability_checks.diagnosis.records import (
    Fault,
    Offset,
    RaterDiagnosis,
    RaterRow,
    Suspect,
)
from reliability_checks.diagnosis.standing import moments_of
from reliability_checks.diagnosis.suspects import FEWEST_RATINGS, Verdicts, settle
from reliability_checks.findings import Finding
from reliability_checks.grouped import run_sums
from reliability_checks.kinds.kind import RatingKind
from reliability_checks.ratings import Floats, Ratings
from reliability_checks.stats.batches import Batches, ratio, sampling_keys

Refit = Callable[[Ratings], float | None]
TABLE_ROWS = 200
_ENOUGH_EACH = 500
_ENOUGH_IN_ALL = 500_000
_MOST_REFITTED = 25_000_000


def rater_findings(
    ratings: Ratings, kind: RatingKind, *, refit: Refit, ignore_offsets: bool = False
) -> RaterDiagnosis:
    return diagnose_raters(ratings, metric_for(ratings, kind, ignore_offsets=ignore_offsets), refit)


def diagnose_raters(ratings: Ratings, metric: Metric, refit: Refit) -> RaterDiagnosis:
    every = Batches(ratings)
    rows, workload = _workloads(every)
    batches = every if every.rows <= _ENOUGH_IN_ALL else _enough_of_each(every, rows)
    verdicts = settle(batches, metric)
    named = verdicts.named()
    offsets, offset = _levels(batches, metric, verdicts)
    faults = {rater: verdicts.fault(rater) for rater in named}
    findings = {rater: _fault_finding(ratings, verdicts, offsets, rater) for rater in named}
    del every, batches  # Their cached arrays would add to the refit's peak memory.
    return RaterDiagnosis(
        count=int(np.count_nonzero(workload)),
        suspects=tuple(
            Suspect(
                ratings.rater_names[rater],
                fault,
                str(findings[rater]),
                round(workload[rater]),
                findings[rater],
            )
            for rater, fault in faults.items()
        ),
        suspect_share=float(workload[named].sum() / workload.sum()),
        estimate_without=_without(ratings, named, refit) if named else None,
        estimate_is_sampled=bool(named) and len(ratings.item) > _MOST_REFITTED,
        too_few_ratings=int(((workload > 0) & (workload < FEWEST_RATINGS)).sum()),
        offset=None if named else offset,
        table=_table(ratings, verdicts, workload, offsets, faults),
    )


def _workloads(every: Batches) -> tuple[Floats, Floats]:
    """Each rater's rows on shared items, and the ratings that these stand for."""
    raters = every.ratings.n_raters
    rows, workload = np.zeros((2, raters))
    weighted = every.ratings.frequency.max() > 1
    for batch in every:
        rows += np.bincount(batch.rater, minlength=raters)
        if weighted:
            workload += np.bincount(batch.rater, batch.weight, raters)
    return rows, workload if weighted else rows


def _enough_of_each(every: Batches, rows: Floats) -> Batches:
    """A sample of items that has all the work of small raters, and plenty of everyone else's."""
    share = np.maximum(_ENOUGH_EACH / np.maximum(rows, 1), _ENOUGH_IN_ALL / every.rows)
    tickets = sampling_keys(every.ratings.n_items)
    if share.max() < 2 * share.min():
        return Batches(every.ratings, tickets < share.max())
    keep = np.zeros(len(tickets), dtype=np.bool_)
    for batch in every:
        drawn = tickets[batch.items].repeat(batch.sizes) < share[batch.rater]
        keep[batch.items] = run_sums(drawn.astype(np.int32), batch.sizes) > 0
    return Batches(every.ratings, keep)


def _levels(
    batches: Batches, metric: Metric, verdicts: Verdicts
) -> tuple[Floats | None, Offset | None]:
    """Each rater's offset in the user's units, and the widest gap if levels cost much."""
    ratings = batches.ratings
    if not isinstance(metric, ScoreMetric) or ratings.scale.scores is None:
        return None, None
    plain = scaled(ratings, ratings.scale.scores.take)
    compared, moments = moments_of(batches, plain, verdicts.trusted)
    offsets = moments.offset * plain.spread
    error = np.sqrt(ratio(moments.offset_variance, compared - 1))
    critical = critical_value(ratings.n_raters, compared, risk=0.025)
    sure = (compared >= 5) & (np.abs(moments.offset) > critical * error + 1e-6)
    costly = compared @ (moments.offset * sure) ** 2 > 0.15 * (compared @ moments.offset_variance)
    if metric.offsets is not None or not costly:
        return offsets, None
    known = np.flatnonzero(sure | (compared >= FEWEST_RATINGS))
    high, low = known[offsets[known].argmax()], known[offsets[known].argmin()]
    # Each offset is from the mean of the others, which leaves the rater out.
    gap = float(offsets[high] - offsets[low]) * (1 - 1 / int(np.count_nonzero(compared)))
    names = ratings.rater_names
    return offsets, None if high == low else Offset(names[high], names[low], gap)


def _fault_finding(
    ratings: Ratings, verdicts: Verdicts, offsets: Floats | None, rater: int
) -> Finding:
    fault, labels = verdicts.fault(rater), ratings.scale.labels
    if verdicts.favourites is not None and verdicts.one_label[rater]:
        label, share = verdicts.favourites.label[rater], verdicts.favourites.share[rater]
        return Finding.of("rater_fault", fault=fault, labels=[labels[label]], share=float(share))
    if rater in verdicts.swaps:
        swapped = [labels[label] for label in verdicts.swaps[rater]]
        return Finding.of("rater_fault", fault=fault, labels=swapped)
    if offsets is not None and fault in ("harsh", "lenient"):
        return Finding.of("rater_fault", fault=fault, offset=float(offsets[rater]))
    return Finding.of("rater_fault", fault=fault)


def _without(ratings: Ratings, named: list[int], refit: Refit) -> float | None:
    keep = np.ones(ratings.n_raters, dtype=np.bool_)
    keep[named] = False
    rows = keep[ratings.rater]
    if len(rows) > _MOST_REFITTED:
        # A second copy of so many ratings might not fit in memory.
        rows &= (sampling_keys(ratings.n_items) < _MOST_REFITTED / len(rows)).repeat(ratings.sizes)
    value = refit(ratings.select(rows))
    return float(value) if value is not None and math.isfinite(value) else None


def _table(
    ratings: Ratings,
    verdicts: Verdicts,
    workload: Floats,
    offsets: Floats | None,
    faults: dict[int, Fault],
) -> tuple[RaterRow, ...]:
    standing = verdicts.standing
    reliability = ratio(standing.skill, standing.chance)
    others = np.lexsort((np.where(verdicts.judged, reliability, -workload), ~verdicts.judged))
    order = dict.fromkeys([*faults, *others[workload[others] > 0][:TABLE_ROWS].tolist()])

    def figure(values: Floats | None, rater: int) -> float | None:
        return float(values[rater]) if values is not None and standing.compared[rater] else None

    agreement = 1 - standing.observed if offsets is None else None
    return tuple(
        RaterRow(
            rater=ratings.rater_names[rater],
            ratings=round(workload[rater]),
            reliability=figure(reliability, rater) if standing.chance[rater] > 0 else None,
            agreement=figure(agreement, rater),
            offset=figure(offsets, rater),
            fault=faults.get(rater),
            judged=bool(verdicts.judged[rater]),
        )
        for rater in list(order)[:TABLE_ROWS]
    )
