"""The raters' part of a diagnosis: who lowers reliability, how, and the estimate without them."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

from reliability_checks.codes import Floats
from reliability_checks.diagnosis.distances import ItemDistances, StandardScores
from reliability_checks.diagnosis.gold import GoldEvidence
from reliability_checks.diagnosis.peers import critical_value, score_moments
from reliability_checks.diagnosis.records import (
    AccurateRater,
    Fault,
    Offset,
    RaterDiagnosis,
    RaterRow,
    Suspect,
)
from reliability_checks.diagnosis.suspects import FEWEST_RATINGS, Screening, screen_raters
from reliability_checks.findings import Finding
from reliability_checks.grouped import run_sums
from reliability_checks.kinds.kind import RatingKind
from reliability_checks.ratings import Ratings
from reliability_checks.stats.item_blocks import ItemBlocks, ratio, sampling_keys

Refit = Callable[[Ratings], float | None]
TABLE_ROWS = 200
_SMALL_PANEL = 10
_ENOUGH_EACH = 500
_ENOUGH_IN_ALL = 500_000
_MOST_REFITTED = 25_000_000


def rater_findings(
    ratings: Ratings,
    kind: RatingKind,
    *,
    refit: Refit,
    ignore_offsets: bool = False,
    listed: int = TABLE_ROWS,
) -> RaterDiagnosis:
    """The raters' part alone, for ratings with at least one shared item."""
    distances = ItemDistances.of(ratings.shared(), kind, ignore_offsets=ignore_offsets)
    return diagnose_raters(ratings, distances, refit, listed=listed)


def diagnose_raters(
    ratings: Ratings,
    distances: ItemDistances,
    refit: Refit,
    gold: GoldEvidence | None = None,
    listed: int = TABLE_ROWS,
) -> RaterDiagnosis:
    shared = ratings.shared()
    every = ItemBlocks(shared)
    rows, workload = _workloads(every)
    blocks = every if every.rows <= _ENOUGH_IN_ALL else _sample_for_each_rater(every, rows)
    screening = screen_raters(blocks, distances)
    named = screening.suspects()
    accurate = _worth_naming(gold, shared, named) if gold else ()
    cleared = {each.rater for each in accurate}
    named = [rater for rater in named if shared.rater_names[rater] not in cleared]
    offsets, offset = _rater_levels(blocks, distances, screening)
    faults = {rater: screening.fault(rater) for rater in named}
    findings = {rater: _fault_finding(shared, screening, offsets, rater) for rater in named}
    del every, blocks  # Their cached arrays would add to the refit's peak memory.
    return RaterDiagnosis(
        count=shared.n_raters,
        suspects=tuple(
            Suspect(
                shared.rater_names[rater],
                fault,
                str(findings[rater]),
                round(workload[rater]),
                findings[rater],
            )
            for rater, fault in faults.items()
        ),
        suspect_share=float(workload[named].sum() / workload.sum()),
        estimate_without=_estimate_without(ratings, {shared.rater_names[r] for r in named}, refit)
        if named
        else None,
        estimate_is_sampled=bool(named) and len(ratings.item) > _MOST_REFITTED,
        too_few_ratings=int((workload < FEWEST_RATINGS).sum()),
        offset=None if named else offset,
        nearest_to_gold=accurate,
        table=_table(shared, screening, workload, offsets, faults, listed),
    )


def _worth_naming(
    gold: GoldEvidence, ratings: Ratings, suspects: list[int]
) -> tuple[AccurateRater, ...]:
    """The suspects whom the known answers clear; with no suspects, the best of a small panel."""
    names = {ratings.rater_names[rater] for rater in suspects}
    if not suspects and ratings.n_raters <= _SMALL_PANEL:
        names = set(ratings.rater_names) & gold.certain
    return tuple(each for each in gold.likely if each.rater in names)


def _workloads(every: ItemBlocks) -> tuple[Floats, Floats]:
    """Each rater's number of rows, and of ratings, which differ when items have frequencies."""
    raters = every.ratings.n_raters
    rows, workload = np.zeros((2, raters))
    weighted = every.ratings.frequency.max() > 1
    for block in every:
        rows += np.bincount(block.rater, minlength=raters)
        if weighted:
            workload += np.bincount(block.rater, block.weight, raters)
    return rows, workload if weighted else rows


def _sample_for_each_rater(every: ItemBlocks, rows: Floats) -> ItemBlocks:
    """A sample of items with hundreds of each rater's ratings, or all of them if that is fewer."""
    share = np.maximum(_ENOUGH_EACH / np.maximum(rows, 1), _ENOUGH_IN_ALL / every.rows)
    keys = sampling_keys(every.ratings.n_items)
    if share.max() < 2 * share.min():
        return ItemBlocks(every.ratings, keys < share.max())
    keep = np.zeros(len(keys), dtype=np.bool_)
    for block in every:
        drawn = keys[block.items].repeat(block.sizes) < share[block.rater]
        keep[block.items] = run_sums(drawn.astype(np.int32), block.sizes) > 0
    return ItemBlocks(every.ratings, keep)


def _rater_levels(
    blocks: ItemBlocks, distances: ItemDistances, screening: Screening
) -> tuple[Floats | None, Offset | None]:
    """Each rater's offset in the user's units, and the widest gap if offsets cost much."""
    ratings = blocks.ratings
    if distances.scores is None or ratings.scale.scores is None:
        return None, None
    plain = StandardScores.of(ratings, ratings.scale.scores)
    moments = score_moments(blocks, plain, screening.trusted)
    compared = moments.compared
    offsets = moments.offset * plain.spread
    error = np.sqrt(ratio(moments.offset_variance, compared - 1))
    critical = critical_value(ratings.n_raters, compared, risk=0.025)
    significant = (compared >= 5) & (np.abs(moments.offset) > critical * error + 1e-6)
    costly = compared @ (moments.offset * significant) ** 2 > 0.15 * (
        compared @ moments.offset_variance
    )
    if distances.scores.offsets is not None or not costly:
        return offsets, None
    known = np.flatnonzero(significant | (compared >= FEWEST_RATINGS))
    high, low = known[offsets[known].argmax()], known[offsets[known].argmin()]
    # An offset from the mean of the other raters is k / (k - 1) times that from the mean of all.
    gap = float(offsets[high] - offsets[low]) * (1 - 1 / int(np.count_nonzero(compared)))
    names = ratings.rater_names
    return offsets, None if high == low else Offset(names[high], names[low], gap)


def _fault_finding(
    ratings: Ratings, screening: Screening, offsets: Floats | None, rater: int
) -> Finding:
    fault, labels = screening.fault(rater), ratings.scale.labels
    if screening.majority is not None and screening.one_label[rater]:
        label, share = screening.majority.label[rater], screening.majority.share[rater]
        return Finding.of("rater_fault", fault=fault, labels=[labels[label]], share=float(share))
    if rater in screening.swaps:
        swapped = [labels[label] for label in screening.swaps[rater]]
        return Finding.of("rater_fault", fault=fault, labels=swapped)
    if offsets is not None and fault in ("harsh", "lenient"):
        return Finding.of("rater_fault", fault=fault, offset=float(offsets[rater]))
    return Finding.of("rater_fault", fault=fault)


def _estimate_without(ratings: Ratings, names: set[str], refit: Refit) -> float | None:
    keep = np.array([name not in names for name in ratings.rater_names])
    rows = keep[ratings.rater]
    if len(rows) > _MOST_REFITTED:
        # A second copy of so many ratings might not fit in memory.
        rows &= (sampling_keys(ratings.n_items) < _MOST_REFITTED / len(rows)).repeat(ratings.sizes)
    value = refit(ratings.select(rows))
    return float(value) if value is not None and math.isfinite(value) else None


def _table(
    ratings: Ratings,
    screening: Screening,
    workload: Floats,
    offsets: Floats | None,
    faults: dict[int, Fault],
    listed: int,
) -> tuple[RaterRow, ...]:
    comparison = screening.comparison
    reliability = ratio(comparison.skill, comparison.chance)
    others = np.lexsort((np.where(screening.judged, reliability, -workload), ~screening.judged))
    order = dict.fromkeys([*faults, *others[:listed].tolist()])

    def figure(values: Floats | None, rater: int) -> float | None:
        return float(values[rater]) if values is not None and comparison.compared[rater] else None

    agreement = 1 - comparison.observed if offsets is None else None
    return tuple(
        RaterRow(
            rater=ratings.rater_names[rater],
            ratings=round(workload[rater]),
            reliability=figure(reliability, rater) if comparison.chance[rater] > 0 else None,
            agreement=figure(agreement, rater),
            offset=figure(offsets, rater),
            fault=faults.get(rater),
            judged=bool(screening.judged[rater]),
        )
        for rater in list(order)[:listed]
    )
