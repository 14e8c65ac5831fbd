"""Known answers: a cell that lists an item's regions, as further rows like the raters' own."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import orjson
import pyarrow as pa

from reliability_checks.arrays import from_strings
from reliability_checks.codes import Ints
from reliability_checks.errors import DataError, quoted
from reliability_checks.frozen import Frozen, replace
from reliability_checks.kinds.cells import TextColumn
from reliability_checks.kinds.regions.placing import is_blank

LABEL = "label"
"""The role of the ratings' column."""


class KnownAnswers(Frozen, eq=False):
    """Each different answer of each item. An item with two is refused later, as for labels."""

    answer: Ints
    """For each cell, its answer, or -1."""
    item: Ints
    """For each answer."""
    owner: Ints
    """For each region of an answer, that answer."""
    row: Ints
    """For each region, a cell that lists it."""
    locate: Callable[[int], str]
    cells: Sequence[Mapping[str, str]]
    """For each region, by role."""

    @staticmethod
    def of(cells: TextColumn, item: Ints, columns: Mapping[str, str]) -> KnownAnswers:
        """`item` is each cell's. `columns` are those of the required roles, then the label's."""
        rows = np.flatnonzero(~is_blank(cells)[cells.codes])
        key = item[rows].astype(np.int64) * len(cells.texts) + cells.codes[rows]
        _, first, code = np.unique(key, return_index=True, return_inverse=True)
        answer = np.full(len(item), -1)
        answer[rows] = code
        lists = [_regions_in(cells, row, columns) for row in rows[first].tolist()]
        owner = np.arange(len(lists)).repeat([len(each) for each in lists])
        regions = [region for each in lists for region in each]
        return KnownAnswers(
            answer, item[rows[first]], owner, rows[first][owner], cells.locate, regions
        )

    def after(self, column: TextColumn, role: str) -> TextColumn:
        """The raters' cells, and then those of the known regions."""
        size, own = len(column.codes), [each.get(role, "") for each in self.cells]
        code_of = {text: at for at, text in enumerate(dict.fromkeys(own), len(column.texts))}

        def locate(row: int) -> str:
            if row < size:
                return column.locate(row)
            return f"{self.locate(int(self.row[row - size]))}, in the known answer"

        return replace(
            column,
            codes=np.append(column.codes, np.array([code_of[each] for each in own], np.int32)),
            held=pa.concat_arrays([column.texts, from_strings([*code_of])]),
            locate=locate,
            count=np.count_nonzero,
        )


def _regions_in(cells: TextColumn, row: int, columns: Mapping[str, str]) -> list[dict[str, str]]:
    text = cells.texts[int(cells.codes[row])].as_py()
    try:
        if not isinstance(listed := orjson.loads(text), list):
            raise ValueError(text)
        return [_by_role(each, columns) for each in listed]
    except (ValueError, TypeError, KeyError):
        raise DataError(
            f"{cells.locate(row)}: the known answer {quoted(text)} is no list of regions. Write it "
            f"as JSON, [[{', '.join(columns)}], ...], or as [] if there is nothing to mark. If "
            "the known answers are one rater's rows, name that rater as `reference`."
        ) from None


def _by_role(region: Any, columns: Mapping[str, str]) -> dict[str, str]:
    region = orjson.loads(region) if isinstance(region, str) else region
    if isinstance(region, dict):
        given = {role: region[name if name in region else role] for role, name in columns.items()}
        given |= {role: region[role] for role in ("rotation", "fragments") if role in region}
    else:
        # Labels that the check does not compare may still be written.
        has_spare = LABEL not in columns and len(region) == len(columns) + 1
        given = dict(zip(columns, region[:-1] if has_spare else region, strict=True))
    return {
        role: each.strip() if isinstance(each, str) else orjson.dumps(each).decode()
        for role, each in given.items()
    }
