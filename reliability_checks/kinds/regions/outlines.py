"""The regions that need shapely: polygons, turned boxes and spans in fragments."""

from __future__ import annotations

import math
import re
from typing import Any

import numpy as np
import orjson
import shapely

from reliability_checks.codes import Floats, Ints, Mask, run_starts, stable_order
from reliability_checks.grouped import tally
from reliability_checks.kinds.regions.geometry import Shapes

_SEPARATORS = re.compile(r"[\s,;()\[\]]+")
_POLYGONAL = [shapely.GeometryType.POLYGON, shapely.GeometryType.MULTIPOLYGON]


def polygon_in(text: str) -> Any:
    """From points as JSON, as plain numbers or as well-known text. None if it is none of these."""
    try:
        if text[0].isalpha():
            with np.errstate(invalid="ignore"):
                shape = shapely.from_wkt(text)
            is_finite = np.isfinite(shapely.get_coordinates(shape)).all()
            return shape if is_finite and shapely.get_type_id(shape) in _POLYGONAL else None
        rings = [np.array(ring, dtype=np.float64).reshape(-1, 2) for ring in _rings(_nested(text))]
    except (ValueError, TypeError, KeyError, RecursionError, shapely.errors.ShapelyError):
        return None
    if not all(np.isfinite(ring).all() for ring in rings):
        return None
    parts = [shapely.polygons(ring) for ring in rings if len(ring) > 2]
    return parts[0] if len(parts) == 1 else shapely.MultiPolygon(parts)


def numbers_of(text: str) -> list[float]:
    """Raises ValueError for anything but finite numbers between brackets and separators."""
    numbers = [float(each) for each in _SEPARATORS.split(re.sub(r'["\\]', "", text)) if each]
    if not all(map(math.isfinite, numbers)):
        raise ValueError(text)
    return numbers


def _nested(value: Any) -> Any:
    """As lists of numbers. A list inside a cell may itself have been saved as text."""
    if isinstance(value, str):
        try:
            value = orjson.loads(value)
        except orjson.JSONDecodeError:
            return numbers_of(value)
    if isinstance(value, dict):
        return [float(value["x"]), float(value["y"])]
    if not isinstance(value, list):
        return float(value)
    return [each if type(each) is float else _nested(each) for each in value]


def _rings(points: Any) -> list[Any]:
    """A polygon in several parts is a list of them, each of pairs or of x and y by turns."""
    first = points[0] if points else None
    has_parts = isinstance(first, list) and (len(first) >= 6 or list in map(type, first))
    if not has_parts and isinstance(first, list) and any(len(each) != 2 for each in points):
        raise ValueError("a point has two numbers")
    return list(points) if has_parts else [points]


def repaired(shapes: Shapes) -> tuple[Shapes, Mask]:
    """Valid shapes, and which of them were not, such as those whose edges cross."""
    is_invalid = ~shapely.is_valid(shapes) & ~shapely.is_missing(shapes)
    shapes = shapes.copy()
    shapes[is_invalid] = shapely.make_valid(
        shapes[is_invalid], method="structure", keep_collapsed=False
    )
    return shapes, is_invalid


def turned_boxes(x: Floats, y: Floats, width: Floats, height: Floats, degrees: Floats) -> Shapes:
    """Each turned about its corner (x, y): clockwise, where y runs down as it does in images."""
    turn = np.exp(1j * np.radians(degrees))
    corners = (x + 1j * y) + turn * np.array([0 * x, width, width + 1j * height, 1j * height])
    shapes: Shapes = shapely.polygons(np.dstack([corners.real.T, corners.imag.T]))
    return shapes


def fragmented(start: Floats, end: Floats) -> Any:
    keep = end > start
    return shapely.simplify(shapely.union_all(shapely.box(start[keep], 0, end[keep], 1)), 0)


def distinct_shapes(shapes: Shapes) -> tuple[Ints, Shapes]:
    """One code for shapes with the same corners, wherever they start and whichever way they run."""
    shapes = shapely.normalize(shapes)
    first_with: dict[bytes, int] = {}
    firsts = [first_with.setdefault(each, at) for at, each in enumerate(shapely.to_wkb(shapes))]
    used, code = np.unique(np.array(firsts, dtype=np.int64), return_inverse=True)
    return code, shapes[used]


def bounds_of(shapes: Shapes) -> Floats:
    """Rows of least x, least y, greatest x and greatest y. An empty shape has zeros."""
    bounds: Floats = np.nan_to_num(shapely.bounds(shapes)).T
    return bounds


def united_areas(shapes: Shapes, group: Ints, n_groups: int) -> Floats:
    order = stable_order(group)
    starts = run_starts(group[order])
    unions = [shapely.union_all(each) for each in np.split(shapes[order], starts[1:])]
    return tally(group[order][starts], shapely.area(unions), n_groups)


def rings_of(shape: Any) -> list[Floats]:
    """The corners of each of a shape's rings, holes included."""
    return [shapely.get_coordinates(ring) for ring in shapely.get_rings(shapely.get_parts(shape))]
