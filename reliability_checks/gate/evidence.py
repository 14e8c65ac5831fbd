"""The tables behind results, computed from their ratings when a report asks for them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np

from reliability_checks.codes import Floats
from reliability_checks.diagnosis.labels import MATRIX_LABELS
from reliability_checks.diagnosis.records import LabelDiagnosis, RaterRow, RegionDiagnosis
from reliability_checks.errors import DataError, UndefinedStatistic
from reliability_checks.frozen import Frozen, replace
from reliability_checks.gate.accounts import account_of
from reliability_checks.gate.differences import Differences
from reliability_checks.gate.record import CheckResult
from reliability_checks.gate.redo import Redo, disputes_in, merged_by_item
from reliability_checks.gate.rework import rework, unanswered_items
from reliability_checks.gate.slices import Slice
from reliability_checks.grouped import tally
from reliability_checks.guards.guard import Context
from reliability_checks.ratings import Ratings

RATERS_LISTED = 20
_ITEMS_LISTED = 10
_DISPUTES_MERGED = 2000
_RATINGS_EXAMINED = 12_000_000


class CrossTable(Frozen, eq=False):
    """Two raters' items by the labels that they gave. The rows are the first rater's."""

    raters: tuple[str, str]
    labels: tuple[str, ...]
    counts: Floats

    @staticmethod
    def of(shared: Ratings) -> CrossTable:
        size, names = len(shared.scale), shared.rater_names
        first, second = (shared.value[shared.rater == side].astype(np.intp) for side in (0, 1))
        counts = tally(first * size + second, shared.frequency, size * size).reshape(size, size)
        return CrossTable((names[0], names[1]), tuple(shared.scale.labels), counts)


class Evidence(Frozen):
    """What a page shows under one result. A pass gets figures, but nobody is blamed in it."""

    labels: LabelDiagnosis | None = None
    raters: Sequence[RaterRow] = ()
    redo: Sequence[Redo] = ()
    differences: Differences | None = None
    against_reference: CrossTable | None = None
    regions: RegionDiagnosis | None = None


def items_to_redo(results: Sequence[CheckResult], most: int | None = None) -> Iterator[Redo]:
    """Of one check's results, worst first. `most` bounds the disputes of each result."""
    unwell = [r for r in results if r.status in ("fail", "warn") and r.measured and not r.is_held]
    if any(each.basis and not each.basis.piece for each in unwell):
        return rework(unwell)
    disputes = (
        dispute
        for result in unwell
        if (basis := result.basis) and basis.piece
        for dispute in disputes_in(basis.piece, basis.context, result.slice, most)
    )
    may_repeat = len(unwell) > 1 or results[0].check.reference
    return merged_by_item(disputes, results[0].check.per) if may_repeat else disputes


def items_to_relabel(results: Sequence[CheckResult]) -> Iterator[Redo]:
    """The items to redo, and then those still to be answered."""
    if all(each.reason != "unanswered" for each in results):
        return items_to_redo(results)
    listed = {each.item: each for each in items_to_redo(results)}
    for each in merged_by_item(unanswered_items(results), None):
        if (same := listed.setdefault(each.item, each)) is not each:
            ratings, slices = [*same.ratings, *each.ratings], {**same.slices, **each.slices}
            listed[each.item] = same._replace(ratings=ratings, slices=slices)
    return iter(listed.values())


def evidence_behind(results: Sequence[CheckResult]) -> list[Evidence]:
    """Earlier results come first in sharing a bounded number of passes over ratings."""
    found, examined = [], 0
    for result in results:
        evidence, basis = _as_diagnosed(result), result.basis
        if result.measured and basis and basis.piece and examined < _RATINGS_EXAMINED:
            ratings, context = basis.piece.unweighted(), basis.context
            examined += len(ratings.item)
            most = _DISPUTES_MERGED if result.check.reference else _ITEMS_LISTED
            if result.status == "pass":
                evidence = account_of(context.kind).evidence_of_pass(basis.piece, context)
            evidence = replace(
                evidence,
                redo=list(islice(items_to_redo([result], most), _ITEMS_LISTED)),
                differences=differences_in(basis.piece, ratings, context),
            )
            if (
                result.check.reference
                and context.kind.has_vocabulary
                and ratings.n_raters == 2
                and len(ratings.scale) <= MATRIX_LABELS
            ):
                evidence = replace(evidence, against_reference=CrossTable.of(ratings.shared()))
        # Against a reference, the two "raters" are the ratings and their reference. Between
        # replicates, they are the replicates.
        are_people = not result.check.reference and result.check.fingerprint.between == "raters"
        found.append(evidence if are_people else replace(evidence, raters=()))
    return found


def _as_diagnosed(result: CheckResult) -> Evidence:
    if (diagnosis := result.diagnosis) is None:
        return Evidence()
    table = diagnosis.raters.table if diagnosis.raters else ()
    raters = [row for row in table if row.judged or row.fault][:RATERS_LISTED]
    redo: dict[str, Redo] = {}
    for each in diagnosis.items.most_disputed:
        redo.setdefault(each.item, Redo.of(each))
    return Evidence(diagnosis.labels, raters, list(redo.values()), regions=diagnosis.regions)


def differences_in(piece: Slice, unweighted: Ratings, context: Context) -> Differences | None:
    """Between two raters, or between each rater's two replicates."""
    if not context.kind.are_amounts or (shared := unweighted.shared()).n_raters != 2:
        return None
    try:
        if piece.replicates and not context.check.is_intra_rater:
            return Differences.of(piece.ratings(), piece.replicates)
        return Differences.of(shared, None)
    except (UndefinedStatistic, DataError):
        return None
