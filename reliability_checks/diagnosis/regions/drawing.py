"""An item's regions as plain data, for a report to draw."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from reliability_checks.codes import Floats, each_once
from reliability_checks.diagnosis.regions.disputes import Disputes
from reliability_checks.frozen import Frozen
from reliability_checks.kinds.regions.distance import RegionDistance
from reliability_checks.kinds.regions.geometry import PLAIN, Regions
from reliability_checks.ratings import Names, Ratings

_MOST_RATERS = 6
_MOST_MARKS = 60


class Mark(Frozen, eq=False):
    label: str
    low: tuple[float, ...]
    high: tuple[float, ...]
    rings: Sequence[Floats]
    """The corners of its outline, unless it fills its bounds."""
    is_at_odds: bool


class Layer(Frozen):
    rater: str
    marks: Sequence[Mark]
    marks_left_out: int


class Drawing(Frozen):
    layers: Sequence[Layer]
    raters_left_out: int
    text: str | None
    frame: tuple[float, float] | None

    @property
    def marks(self) -> list[Mark]:
        return [mark for layer in self.layers for mark in layer.marks]


def drawing_of(
    ratings: Ratings, item: int, distance: RegionDistance, first_rater: str | None = None
) -> Drawing:
    """Where there are too many raters or regions, those at odds come first."""
    disputes, regions = Disputes.of(ratings, np.array([item]), distance), distance.sets.regions
    names = [ratings.rater_names[code] for code in np.asarray(ratings.rater)[disputes.rows]]
    names[0] = first_rater or names[0]
    count = np.array([disputes.regions_of(at)[1].sum() for at in range(len(names))])
    order = np.argsort(-count, kind="stable")
    # Those least at odds show what the others differ from.
    shown = each_once(order[: _MOST_RATERS - 2], order[-2:]).tolist()
    layers = []
    for at in shown:
        own, is_at_odds = disputes.regions_of(at)
        chosen = np.lexsort((regions.low[0][own], ~is_at_odds))[:_MOST_MARKS]
        marks = [_mark(regions, own[each], bool(is_at_odds[each])) for each in chosen]
        marks.sort(key=lambda mark: (mark.low, mark.high, mark.label))
        layers.append(Layer(names[at], marks, len(own) - len(marks)))
    scene = -1 if regions.scene is None else regions.scene[disputes.region].max(initial=-1)
    text = frame = None
    if scene >= 0 and isinstance(regions.scenes, Names):
        text = regions.scenes[scene]
    elif scene >= 0 and isinstance(regions.scenes, np.ndarray):
        frame = float(regions.scenes[scene, 0]), float(regions.scenes[scene, 1])
    return Drawing(layers, len(names) - len(shown), text, frame)


def _mark(regions: Regions, at: int, is_at_odds: bool) -> Mark:
    low, high = (tuple(float(axis[at]) for axis in edge) for edge in (regions.low, regions.high))
    rings: list[Floats] = []
    if regions.outline is not None and regions.outline[at] != PLAIN:
        from reliability_checks.kinds.regions.outlines import rings_of

        rings = rings_of(regions.as_shapes(np.array([at]))[0])
    return Mark(regions.labels[regions.label[at]], low, high, rings, is_at_odds)
