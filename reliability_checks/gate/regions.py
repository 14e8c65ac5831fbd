"""A slice's regions, as a diagnosis, a list of items to redo and a page each need them."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from reliability_checks.config.reference import Consensus
from reliability_checks.diagnosis.records import RegionDiagnosis
from reliability_checks.diagnosis.regions.causes import Judged, causes_in
from reliability_checks.diagnosis.regions.disputes import Disputes
from reliability_checks.diagnosis.regions.drawing import drawing_of
from reliability_checks.gate.redo import GivenRating, Redo
from reliability_checks.gate.slices import Slice
from reliability_checks.grouped import blocks
from reliability_checks.kinds.kind import RatingKind
from reliability_checks.kinds.regions.distance import RegionDistance
from reliability_checks.ratings import Floats, Ints, Ratings

if TYPE_CHECKING:
    from reliability_checks.gate.comparison import Comparison


def judged_in(piece: Slice) -> Judged | None:
    if (comparison := piece.comparison) is None:
        return None
    source = comparison.ratings
    return Judged(source.rater_names, np.asarray(source.rater)[comparison.row], comparison.share)


def causes_behind(piece: Slice, kind: RatingKind, most: int | None) -> RegionDiagnosis | None:
    shared = (piece.compared or piece.ratings)().shared()
    return causes_in(shared, RegionDistance.of(kind, shared), judged_in(piece), most)


def regions_to_redo(
    ratings: Ratings,
    kind: RatingKind,
    items: Ints,
    disagreement: Floats,
    slices: Mapping[str, Mapping[str, str]],
    comparison: Comparison | None,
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
