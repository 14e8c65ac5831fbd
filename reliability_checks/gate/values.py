"""The `Account` of ratings that are values: labels, sets of labels and scores."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from reliability_checks.cleaning.dataset import CleanedRatings
from reliability_checks.codes import Floats, Ints, Mask, compact
from reliability_checks.diagnosis.diagnose import diagnose
from reliability_checks.diagnosis.labels import label_findings
from reliability_checks.diagnosis.raters import rater_findings
from reliability_checks.diagnosis.records import Diagnosis, RaterRow
from reliability_checks.errors import DataError
from reliability_checks.findings import Finding
from reliability_checks.frozen import asdict, replace
from reliability_checks.gate.estimator import Estimator
from reliability_checks.gate.evidence import RATERS_LISTED, Evidence
from reliability_checks.gate.redo import GivenRating, Redo
from reliability_checks.gate.slices import Slice
from reliability_checks.grouped import blocks, spans
from reliability_checks.guards.guard import Context
from reliability_checks.kinds.kind import RatingKind
from reliability_checks.ratings import Ratings
from reliability_checks.text import natural_order

if TYPE_CHECKING:
    import pandas as pd

    from reliability_checks.diagnosis.gold import GoldEvidence
    from reliability_checks.gate.comparison import Comparison

T = TypeVar("T")

_RATINGS_FOR_RATERS = 500_000
_AGAINST_PEERS = ["rater", "ratings", "reliability", "agreement", "offset", "fault", "judged"]


def diagnosed(
    piece: Slice,
    context: Context,
    estimator: Estimator,
    among: Mask | None,
    with_gold: Callable[[], CleanedRatings] | None,
) -> tuple[Diagnosis | None, list[Finding]]:
    check = context.check
    # Raw scores differ by the fixed effects, which is no disagreement.
    if check.fixed_effects:
        return None, []
    ratings, gold, findings = piece.unweighted(), None, []
    try:
        if with_gold and ratings.n_raters and not check.is_intra_rater:
            gold = _gold_evidence(with_gold(), piece, context)
    except DataError as error:
        findings.append(Finding.of("gold_not_used", message=str(error)))
    diagnosis = diagnose(
        ratings,
        context.kind,
        refit=(lambda _: None) if estimator.measures_error else estimator.value,
        ignore_offsets=check.ignores_offsets,
        against_reference=bool(check.held_against),
        gold=gold,
        among=among,
    )
    return diagnosis, [*findings, *diagnosis.findings]


def _gold_evidence(cleaned: CleanedRatings, piece: Slice, context: Context) -> GoldEvidence | None:
    from reliability_checks.diagnosis.gold import gold_evidence

    ignore_offsets = context.check.ignores_offsets
    for group in cleaned.groups:
        if group.key.items() <= piece.key.items():
            ratings = group.on_first_replicates().ratings
            return gold_evidence(ratings, context.kind, ignore_offsets=ignore_offsets)
    return None


def evidence_of_pass(piece: Slice, context: Context) -> Evidence:
    check, kind = context.check, context.kind
    if check.fixed_effects:
        return Evidence()
    ratings, raters = piece.unweighted(), list[RaterRow]()
    if 0 < ratings.n_raters <= RATERS_LISTED and len(ratings.item) <= _RATINGS_FOR_RATERS:
        table = rater_findings(
            ratings, kind, refit=lambda _: None, ignore_offsets=check.ignores_offsets
        ).table
        raters = [replace(row, fault=None) for row in table if row.judged]
    raters.sort(key=lambda row: natural_order(row.rater))
    return Evidence(label_findings(ratings, kind), raters)


def rater_table(piece: Slice, context: Context) -> pd.DataFrame:
    import pandas as pd

    ratings, check = (piece.compared or piece.ratings)(), context.check
    if not ratings.shared().n_raters:
        return pd.DataFrame(columns=_AGAINST_PEERS)
    table = rater_findings(
        ratings,
        context.kind,
        refit=lambda _: None,
        ignore_offsets=check.ignores_offsets,
        listed=ratings.n_raters,
    ).table
    return pd.DataFrame(map(asdict, table), columns=_AGAINST_PEERS)


def listed_items(
    ratings: Ratings,
    kind: RatingKind,
    items: Ints,
    disagreement: Floats,
    slices: Mapping[str, Mapping[str, str]],
    comparison: Comparison | None = None,
) -> Iterator[Redo]:
    sizes = ratings.lengths[items]
    for part, _ in blocks(np.cumsum(sizes) - sizes, sizes):
        codes = items[part]
        if comparison:
            given = _beside_reference(ratings, codes, comparison)
        else:
            given = _given(ratings, codes)
        figures = disagreement[part].tolist(), ratings.frequency[codes].tolist()
        for code, distance, frequency, own in zip(codes.tolist(), *figures, given, strict=True):
            yield Redo(ratings.item_names.lookup(code), distance, own, frequency, slices)


def _given(ratings: Ratings, items: Ints) -> list[list[GivenRating]]:
    """Each item's ratings, in one order of raters throughout."""
    sizes, labels = ratings.lengths[items], ratings.scale.labels
    rows = spans(ratings.starts[items], sizes)
    if ratings.times is not None:
        cells = zip(ratings.value[rows].tolist(), ratings.times[rows].tolist(), strict=True)
        given = [GivenRating(None, f"{labels[value]} \u00d7 {times:,}") for value, times in cells]
    elif ratings.rater is None:
        given = _looked_up(ratings.value[rows], lambda value: GivenRating(None, labels[value]))
    else:
        rows = rows[np.lexsort((ratings.rater[rows], np.arange(len(items)).repeat(sizes)))]
        size, raters = len(labels), ratings.rater_names
        given = _looked_up(
            ratings.rater[rows].astype(np.int64) * size + ratings.value[rows],
            lambda key: GivenRating(raters[key // size], labels[key % size]),
        )
    stops = np.cumsum(sizes).tolist()
    return [given[start:stop] for start, stop in zip([0, *stops], stops, strict=False)]


def _beside_reference(
    pairs: Ratings, entries: Ints, comparison: Comparison
) -> list[list[GivenRating]]:
    """`pairs` has an item for each entry of the comparison: one rating, and its reference."""
    own, expected = (pairs.value[pairs.starts[entries] + side] for side in (0, 1))
    labels, source = pairs.scale.labels, comparison.ratings
    raters: Sequence[str | None] = [None] * len(entries)
    if source.rater is not None:
        raters = _looked_up(source.rater[comparison.row[entries]], source.rater_names.lookup)
    references = labels.lookup
    if comparison.scale.labels is not source.scale.labels:
        # A mean of the others' scores would show every digit.
        means = np.asarray(pairs.scale.scores)
        references = lambda value: f"{means[value]:.6g}"  # noqa: E731
    columns = raters, _looked_up(own, labels.lookup), _looked_up(expected, references)
    ties = (comparison.share[entries] < 1).tolist()
    return [[GivenRating(*row)] for row in zip(*columns, ties, strict=True)]


def _looked_up(codes: Ints, lookup: Callable[[int], T]) -> list[T]:
    """Looks up each distinct code only once."""
    code, used = compact(codes, int(codes.max(initial=0)) + 1)
    found = [lookup(each) for each in used.tolist()]
    return [found[each] for each in code.tolist()]
