"""Regions as arrays, and the sizes of their intersections and unions."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reliability_checks.codes import Floats, Ints, Mask, stable_order
from reliability_checks.frozen import Frozen, replace
from reliability_checks.grouped import blocks, spans, tally
from reliability_checks.ratings import Names

Shapes = NDArray[Any]
"""An array of shapely's geometries."""
PLAIN = -1
"""The outline of a region that fills its bounds."""
STEPS = 1 << 16
_MOST_SLICED = 100
"""Slicing a union of boxes takes quadratic time, so shapely unites more than this many."""


class Regions(Frozen, eq=False):
    """An entry for each region. `low` and `high` have an array for each axis, of one or two."""

    low: tuple[Floats, ...]
    high: tuple[Floats, ...]
    label: Ints
    labels: Names
    outline: Ints | None = None
    """A code into `shapes`, or PLAIN. A span in fragments has a shape of height 1."""
    shapes: Shapes | None = None
    scene: Ints | None = None
    """A code into `scenes`, or -1 where the data does not give it."""
    scenes: Names | Floats | None = None
    """What regions are drawn on: the items' texts, or a row of width and height for each frame."""

    def __len__(self) -> int:
        return len(self.label)

    def take(self, chosen: Ints | Mask) -> Regions:
        return replace(
            self,
            low=tuple(axis[chosen] for axis in self.low),
            high=tuple(axis[chosen] for axis in self.high),
            label=self.label[chosen],
            outline=None if self.outline is None else self.outline[chosen],
            scene=None if self.scene is None else self.scene[chosen],
        )

    @cached_property
    def size(self) -> Floats:
        """Length or area."""
        size = self.high[0] - self.low[0]
        if len(self.low) == 2:
            size *= self.high[1] - self.low[1]
        if self.outline is not None:
            import shapely

            has_shape = self.outline != PLAIN
            size[has_shape] = shapely.area(self.shapes)[self.outline[has_shape]]
        return size

    @cached_property
    def steps(self) -> tuple[Ints, Ints]:
        """The first axis's bounds in whole steps, so that they fit in a key to sort by."""
        origin = self.low[0].min(initial=np.inf)
        per_unit = (STEPS - 1) / max(self.high[0].max(initial=-np.inf) - origin, 1e-290)
        low, high = (((e[0] - origin) * per_unit).astype(np.int32) for e in (self.low, self.high))
        return low, high

    def as_shapes(self, chosen: Ints) -> Shapes:
        import shapely

        is_plain = ~self._have_shapes(chosen)
        plain, shapes = chosen[is_plain], np.empty(len(chosen), dtype=object)
        low, high = ([axis[plain] for axis in edge] for edge in (self.low, self.high))
        shapes[is_plain] = shapely.box(*[*low, 0][:2], *[*high, 1][:2])
        if self.outline is not None and self.shapes is not None:
            shapes[~is_plain] = self.shapes[self.outline[chosen[~is_plain]]]
        return shapes

    def iou(self, first: Ints, second: Ints, *, at_least: float = 0) -> Floats:
        """Intersection over union, pair by pair. Below `at_least` it may be too high."""
        shared = np.ones(len(first))
        for low, high in zip(self.low, self.high, strict=True):
            extent = np.minimum(high[first], high[second])
            extent -= np.maximum(low[first], low[second])
            shared *= extent.clip(0, out=extent)
        own, other = self.size[first], self.size[second]
        if self.outline is not None:
            import shapely

            shared = np.minimum(shared, np.minimum(own, other))
            may_reach = (shared > 0) & (shared >= at_least * (own + other - shared))
            at = np.flatnonzero(may_reach & (self.outline[first] != self.outline[second]))
            both = shapely.intersection(self.as_shapes(first[at]), self.as_shapes(second[at]))
            shared[at] = shapely.area(both)
        ratio: Floats = shared / (own + other - shared)
        return ratio

    def covered(self, chosen: Ints, group: Ints, n_groups: int) -> Floats:
        """For each group, the size of the union of its `chosen` regions."""
        count = np.bincount(group, minlength=n_groups)
        is_hard = tally(group[self._have_shapes(chosen)], None, n_groups) > 0
        is_hard |= (count > _MOST_SLICED) & (len(self.low) == 2)
        is_alone, is_hard = (count == 1)[group], (is_hard & (count > 1))[group]
        sizes = tally(group[is_alone], self.size[chosen[is_alone]], n_groups)
        if is_hard.any():
            from reliability_checks.kinds.regions.outlines import united_areas

            sizes += united_areas(self.as_shapes(chosen[is_hard]), group[is_hard], n_groups)
        chosen, group = chosen[~is_alone & ~is_hard], group[~is_alone & ~is_hard]
        low, high = ([axis[chosen] for axis in edge] for edge in (self.low, self.high))
        return sizes + _union(low, high, group, n_groups)

    def _have_shapes(self, chosen: Ints) -> Mask:
        if self.outline is None:
            return np.zeros(len(chosen), dtype=np.bool_)
        has_shape: Mask = self.outline[chosen] != PLAIN
        return has_shape


def _union(low: list[Floats], high: list[Floats], group: Ints, n_groups: int) -> Floats:
    """Cut each group at every edge on the first axis, and add up what is covered in each slice."""
    edges, owner = np.concatenate([low[0], high[0]]), np.tile(group, 2)
    order = np.argsort(edges)
    order = order[stable_order(owner[order])]
    edges, owner = edges[order], owner[order]
    width = np.diff(edges, append=edges[-1:])
    if len(low) == 1:
        is_open = np.cumsum(np.where(order < len(group), 1, -1)) > 0
        return tally(owner, width * is_open, n_groups)
    place = np.empty_like(order)
    place[order] = np.arange(len(order))
    first, last = np.split(place, 2)
    height, boxes = np.zeros(len(edges)), stable_order(group)
    count = np.bincount(group, minlength=n_groups)
    work, stops = np.bincount(group, last - first, n_groups).astype(np.int64), np.cumsum(count)
    for groups, _ in blocks(np.cumsum(work) - work, work):
        start, stop = stops[groups.start] - count[groups.start], stops[groups.stop - 1]
        own = boxes[start:stop]
        crossed = last[own] - first[own]
        box, cut = own.repeat(crossed), spans(first[own] - 2 * start, crossed)
        height[2 * start : 2 * stop] = _union([low[1][box]], [high[1][box]], cut, 2 * len(own))
    return tally(owner, width * height, n_groups)
