"""The columns that place a region, by the part that each plays."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Literal

from reliability_checks.errors import listed, quoted

Shape = Literal["spans", "segments", "boxes", "polygons"]
Geometry = Sequence[str] | Mapping[str, str]
"""The config's key: the required columns in order, or any columns by their roles."""

NO_LABELS = "none"
"""As `rating`, it says that regions are compared without labels."""
SUBMISSION = "submission"
"""The column that tells apart the times that one rater worked on one item."""
TEXT = "item_text"
FRAME = ("frame_width", "frame_height")
_REQUIRED: Mapping[Shape, tuple[str, ...]] = {
    "spans": ("start", "end"),
    "segments": ("start", "end"),
    "boxes": ("x", "y", "width", "height"),
    "polygons": ("points",),
}
_OPTIONAL: Mapping[Shape, tuple[str, ...]] = {
    "spans": ("fragments", TEXT, SUBMISSION),
    "segments": (SUBMISSION,),
    "boxes": ("rotation", *FRAME, SUBMISSION),
    "polygons": (*FRAME, SUBMISSION),
}
_FAR_CORNER = {"width": "x2", "height": "y2"}
_NAMES_A_CORNER = re.compile(r"(?i)(^|[^a-z])([xy]_?(\d|max|end|br)|max_?[xy]|right|bottom)$")


def required_columns(shape: Shape, geometry: Geometry) -> dict[str, str]:
    """By role, the columns that every file must have."""
    if not isinstance(geometry, Mapping):
        return dict(zip(_REQUIRED[shape], geometry or _REQUIRED[shape], strict=False))
    roles = (_FAR_CORNER[r] if _FAR_CORNER.get(r) in geometry else r for r in _REQUIRED[shape])
    return {role: geometry.get(role, role) for role in roles}


def optional_columns(shape: Shape, geometry: Geometry) -> dict[str, str]:
    """By role, the columns that are read if they are there."""
    named = geometry if isinstance(geometry, Mapping) else {}
    return {role: named.get(role, role) for role in _OPTIONAL[shape]}


def geometry_faults(shape: Shape, geometry: Geometry) -> Iterator[str]:
    required = _REQUIRED[shape]
    if isinstance(geometry, Mapping):
        roles = [*required, *(_FAR_CORNER.values() if shape == "boxes" else ()), *_OPTIONAL[shape]]
        for role in geometry:
            if role not in roles:
                yield f"{quoted(role)} is no part of {shape}. They have {listed(roles, 12)}."
            elif _FAR_CORNER.get(role) in geometry:
                yield f"`{role}` and `{_FAR_CORNER[role]}` say the same. Remove one."
    elif geometry and len(geometry) != len(required):
        yield f"For {shape}, `geometry` names the columns of {', '.join(required)}, in that order."
    elif shape == "boxes" and geometry and _NAMES_A_CORNER.search(geometry[2]):
        # Read as a width, a far corner would make every box larger, and raters agree better.
        x, y, x2, y2 = geometry
        yield (
            f"The third column is the width, but {quoted(x2)} looks like a corner. If it is, write "
            f"`geometry: {{x: {x}, y: {y}, x2: {x2}, y2: {y2}}}`; if not, use `width` and `height`."
        )
    columns = [name.lower() for name in required_columns(shape, geometry).values()]
    if len(set(columns)) < len(columns):
        yield "`geometry` names one column twice. Give each its own."
