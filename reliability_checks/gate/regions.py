"""The `Account` of ratings that are regions."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from reliability_checks.cleaning.dataset import CleanedRatings
from reliability_checks.codes import Floats, Ints, Mask
from reliability_checks.config.reference import Consensus
from reliability_checks.diagnosis.records import Diagnosis, RegionDiagnosis
from reliability_checks.diagnosis.regions.causes import Judged, causes_in
from reliability_checks.diagnosis.regions.diagnose import diagnose_regions
from reliability_checks.diagnosis.regions.disputes import Disputes
from reliability_checks.diagnosis.regions.drawing import drawing_of
from reliability_checks.findings import Finding
from reliability_checks.frozen import asdict, replace
from reliability_checks.gate.estimator import Estimator
from reliability_checks.gate.evidence import RATERS_LISTED, Evidence
from reliability_checks.gate.redo import GivenRating, Redo
from reliability_checks.gate.slices import Slice
from reliability_checks.grouped import blocks
from reliability_checks.guards.guard import Context
from reliability_checks.kinds.kind import RatingKind
from reliability_checks.kinds.regions.distance import RegionDistance
from reliability_checks.ratings import Ratings
from reliability_checks.text import natural_order

if TYPE_CHECKING:
    import pandas as pd

    from reliability_checks.gate.comparison import Comparison


def diagnosed(
    piece: Slice,
    context: Context,
    estimator: Estimator,
    among: Mask | None,
    with_gold: Callable[[], CleanedRatings] | None,
) -> tuple[Diagnosis | None, list[Finding]]:
    judged, weighted = _judged_in(piece), (piece.compared or piece.ratings)()
    diagnosis = diagnose_regions(
        weighted, context.kind, refit=estimator.value, judged=judged, among=among
    )
    return diagnosis, [*diagnosis.findings]


def evidence_of_pass(piece: Slice, context: Context) -> Evidence:
    if (found := _causes_behind(piece, context.kind, RATERS_LISTED + 1)) is None:
        return Evidence()
    panel = sorted(found.raters, key=lambda row: natural_order(row.name))
    listed = tuple(panel) if len(panel) <= RATERS_LISTED else ()
    return Evidence(regions=replace(found, raters=listed, outliers=()))


def rater_table(piece: Slice, context: Context) -> pd.DataFrame:
    import pandas as pd

    causes = _causes_behind(piece, context.kind, None)
    rows = map(asdict, causes.raters if causes else ())
    return pd.DataFrame(rows).rename(columns={"name": "rater"})


def _judged_in(piece: Slice) -> Judged | None:
    if (comparison := piece.comparison) is None:
        return None
    source = comparison.ratings
    return Judged(source.rater_names, np.asarray(source.rater)[comparison.row], comparison.share)


def _causes_behind(piece: Slice, kind: RatingKind, most: int | None) -> RegionDiagnosis | None:
    shared = (piece.compared or piece.ratings)().shared()
    return causes_in(shared, RegionDistance.of(kind, shared), _judged_in(piece), most)


def listed_items(
    ratings: Ratings,
    kind: RatingKind,
    items: Ints,
    disagreement: Floats,
    slices: Mapping[str, Mapping[str, str]],
    comparison: Comparison | None = None,
) -> Iterator[Redo]:
    """Each rating is given as its regions that are at odds."""
    distance, sizes = RegionDistance.of(kind, ratings), ratings.sizes[items]
    starts = np.cumsum(sizes) - sizes
    for part, rows in blocks(starts, sizes):
        disputes = Disputes.of(ratings, items[part], distance)
        raters = np.asarray(ratings.rater)[disputes.rows]
        for at in range(part.start, part.stop):
            code, first = int(items[at]), int(starts[at]) - rows.start
            draw = partial(drawing_of, ratings, code, distance)
            if comparison is None:
                own = range(first, first + int(sizes[at]))
                given = [GivenRating(ratings.rater_names[raters[n]], disputes.text(n)) for n in own]
            else:
                source, row = comparison.ratings, comparison.row[code]
                name = source.rater_names[np.asarray(source.rater)[row]]
                given = [GivenRating(name, disputes.text(first), disputes.text(first + 1))]
                draw = partial(draw, name)
                if isinstance(comparison.reference, Consensus):
                    everyone = RegionDistance.of(kind, source)
                    draw = partial(drawing_of, source, int(source.item[row]), everyone)
            name = ratings.item_names[code]
            yield Redo(name, float(disagreement[at]), given, 1, slices, draw=draw)
