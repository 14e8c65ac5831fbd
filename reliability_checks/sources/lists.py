"""Plain lists and arrays of ratings, as a frame with a column for each rater."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from reliability_checks.errors import DataError

if TYPE_CHECKING:
    import pandas as pd


def is_sequence(value: Any) -> bool:
    """A list, a tuple, an array or a Series of any library, but no frame."""
    has_one_axis = len(getattr(value, "shape", ())) == 1 or hasattr(value, "to_pylist")
    is_plain = isinstance(value, list | tuple | range | np.ndarray)
    return is_plain or (has_one_axis and not hasattr(value, "columns"))


def frame_of_rows(rows: Any) -> pd.DataFrame:
    """A row for each item. Two plain lists are two raters: nobody measures just two items."""
    if not isinstance(rows, list | tuple):
        if len(shape := np.shape(rows)) != 2:
            raise DataError(f"The ratings have the shape {shape}. {_HOW}")
        return frame_of_raters([*(rows if np.ma.isMaskedArray(rows) else np.asarray(rows)).T])
    if not rows or not all(map(is_sequence, rows)):
        raise DataError(f"The ratings are one flat list. {_HOW}")
    if len(rows) == 2:
        return frame_of_raters(rows)
    _refuse_ragged(rows, "row")
    return frame_of_raters([[*column] for column in zip(*rows, strict=True)])


_HOW = "Give a list for each rater, or an array with a row per item and a column per rater."


def frame_of_raters(lists: Sequence[Any]) -> pd.DataFrame:
    """Items are matched by position, and named by it or by the index that Series share."""
    import pandas as pd

    if not lists or not all(is_sequence(each) and getattr(each, "ndim", 1) == 1 for each in lists):
        raise DataError(f"One rater's ratings are not a list. {_HOW}")
    _refuse_ragged(lists, "list")
    indexes = [each.index for each in lists if isinstance(each, pd.Series)]
    if not all(each.equals(indexes[0]) for each in indexes):
        raise DataError(
            "The Series have different indexes, so their items may not be in one order. "
            "Align them, or pass `.to_numpy()` of each to match them by position."
        )
    names = [getattr(each, "name", None) for each in lists]
    if len({n.casefold() for n in names if isinstance(n, str) and n} - {"item"}) < len(names):
        names = [f"rater{number}" for number in range(1, len(lists) + 1)]
    has_ids = indexes and indexes[0].is_unique and indexes[0].nlevels == 1
    columns = {"item": np.asarray(indexes[0]) if has_ids else np.arange(len(lists[0]))}
    return pd.DataFrame(columns | dict(zip(names, map(_cells, lists), strict=True)))


def _cells(ratings: Any) -> Any:
    import pandas as pd

    if hasattr(ratings, "to_pylist"):
        ratings = ratings.to_pylist()
    elif not isinstance(ratings, np.ndarray | pd.Series):
        ratings = list(ratings)
    return pd.Series(ratings).reset_index(drop=True)


def _refuse_ragged(parts: Sequence[Any], noun: str) -> None:
    for number, part in enumerate(parts, 1):
        if len(part) != len(parts[0]):
            raise DataError(
                f"The first {noun} has {len(parts[0]):,} ratings, and {noun} {number:,} has "
                f"{len(part):,}. Put None where a rating is missing."
            )
