"""The times of visits, where their labels show them."""

from __future__ import annotations

import re
from datetime import UTC, datetime

import numpy as np

from reliability_checks.ratings import Floats, Scale

_NUMBERED = re.compile(r"(\D*)(\d{1,15}(?:\.\d+)?)(\D*)")
_YEAR_AND_MONTH = re.compile(r"\d{4}-\d\d")


def visit_times(scale: Scale) -> Floats | None:
    """A time for each label: a number, an ISO date, or the number in `v2` and `v10`. Else None."""
    if scale.scores is not None:
        return scale.scores
    try:
        return np.array([_seconds(label) for label in scale.labels])
    except ValueError:
        pass
    times, wordings = [], set()
    for label in scale.labels:
        if not (parts := _NUMBERED.fullmatch(label.casefold())):
            return None
        wordings.add((parts[1].strip(), parts[3].strip().removesuffix("s")))
        times.append(float(parts[2]))
    return np.array(times) if len(wordings) == 1 else None


def _seconds(label: str) -> float:
    moment = datetime.fromisoformat(f"{label}-01" if _YEAR_AND_MONTH.fullmatch(label) else label)
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
