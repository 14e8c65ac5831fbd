"""From the cells of each row to where its region lies, with the place of any fault."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow.compute as pc
from msgspec import Struct

from reliability_checks.arrays import TEXT, blanks, byte_offsets, from_strings, to_numpy
from reliability_checks.codes import Floats, Ints, Mask
from reliability_checks.config.models import Dataset
from reliability_checks.errors import DataError, quoted
from reliability_checks.frozen import field
from reliability_checks.kinds.cells import TextColumn
from reliability_checks.kinds.numbers import numbers_in
from reliability_checks.kinds.parsing import MISSING_MARKERS
from reliability_checks.kinds.regions.geometry import PLAIN, Shapes
from reliability_checks.kinds.regions.texts import Texts

_LARGEST = 1e100
"""Beyond this, an area would overflow."""
_OR_DROP = "Correct it, or set `invalid: drop`."


class Placing(Struct, eq=False):
    """Reads the rows' geometry. A row that has none, or a faulty one, has bounds that are NaN."""

    columns: Mapping[str, TextColumn]
    """By role."""
    dataset: Dataset
    is_invalid: Mask
    low: tuple[Floats, ...] = ()
    high: tuple[Floats, ...] = ()
    outline: Ints | None = None
    shapes: Shapes | None = None
    repaired: int = 0
    _numbers: dict[str, Floats] = field(default_factory=dict)

    def refuse(self, role: str, rows: Mask, fault: str, advice: str = _OR_DROP) -> None:
        if self.dataset.invalid != "drop":
            self.columns[role].refuse_rows(rows, fault, advice)
        self.is_invalid |= rows

    def numbers(self, role: str) -> Floats:
        """NaN where the cell is blank."""
        if role not in self._numbers:
            cells = self.columns[role]
            if cells.held.type == TEXT:
                numbers = numbers_in(cells.texts, self.dataset.decimal, cells.locate_text)
            else:
                numbers = to_numpy(cells.held).copy()
            if (is_odd := ~(np.abs(numbers) < _LARGEST)).any():
                numbers[is_odd] = np.nan
                is_odd &= ~is_blank(cells)
                self.refuse(role, is_odd[cells.codes], f"is not a number, as `{role}` must be")
            self._numbers[role] = numbers[cells.codes]
        return self._numbers[role]

    def segments(self) -> None:
        start, end = self._whole("start", "end")
        self._refuse_reversed("start", "end")
        self.low, self.high = (start,), (end,)

    def spans(self, texts: Texts | None, text: Ints) -> None:
        """`text` is the code of each row's text, or -1."""
        self.segments()
        (start,), (end,) = self.low, self.high
        for role, offset in (("start", start), ("end", end)):
            advice = "Offsets count characters from 0. For times, set `regions: segments`."
            self.refuse(role, (offset < 0) | (offset > np.floor(offset)), "is no offset", advice)
        if texts:
            advice = "Check that offsets count the characters of this text, and not its bytes."
            self.refuse("end", end > texts.lengths[text], "is past the end of the text", advice)
            usable = (text >= 0) & (end > start) & ~self.is_invalid
            start[usable], end[usable] = texts.trimmed(text[usable], start[usable], end[usable])
        if "fragments" in self.columns:
            self._fragments(texts, text)

    def boxes(self) -> None:
        roles = ["x2" if "x2" in self.columns else "width"]
        roles += ["y2" if "y2" in self.columns else "height"]
        x, y, *far = self._whole("x", "y", *roles)
        for at, (near, role) in enumerate(zip("xy", roles, strict=True)):
            if role in ("x2", "y2"):
                self._refuse_reversed(near, role)
            else:
                self.refuse(role, far[at] < 0, f"is a negative {role}")
                far[at] = far[at] + self.numbers(near)
        self.low, self.high = (x, y), tuple(far)
        if "rotation" not in self.columns:
            return
        turn = self.numbers("rotation") % 360
        rows = np.flatnonzero((turn > 0) & (far[0] > x) & (far[1] > y))
        if len(rows):
            from reliability_checks.kinds.regions.outlines import turned_boxes

            width, height = far[0][rows] - x[rows], far[1][rows] - y[rows]
            self._outlined(rows, turned_boxes(x[rows], y[rows], width, height, turn[rows]))

    def polygons(self) -> None:
        from reliability_checks.kinds.regions.outlines import polygon_in, repaired

        cells = self.columns["points"]
        is_given = ~is_blank(cells, "[]")
        shapes = np.full(len(cells.texts), None)
        texts = cells.texts.to_pylist()
        for code in np.flatnonzero(is_given).tolist():
            shapes[code] = polygon_in(texts[code])
        is_read = np.array([each is not None for each in shapes], dtype=np.bool_)
        advice = f"Write it as [[x, y], [x, y], ...]. {_OR_DROP}"
        self.refuse("points", (is_given & ~is_read)[cells.codes], "is no list of points", advice)
        shapes, was_invalid = repaired(shapes)
        self.repaired = int(np.count_nonzero(was_invalid[cells.codes]))
        x, y, x2, y2 = np.full((4, len(cells.codes)), np.nan)
        self.low, self.high = (x, y), (x2, y2)
        rows = np.flatnonzero(is_read[cells.codes])
        self._outlined(rows, shapes[cells.codes[rows]])

    def _fragments(self, texts: Texts | None, text: Ints) -> None:
        cells = self.columns["fragments"]
        rows = np.flatnonzero(~is_blank(cells, "[]")[cells.codes] & ~self.is_invalid)
        if not len(rows):
            return
        from reliability_checks.kinds.regions.outlines import fragmented, numbers_of

        shapes: dict[int, Any] = {}
        is_faulty = np.zeros(len(cells.codes), dtype=np.bool_)
        for row in rows.tolist():
            try:
                written = numbers_of(cells.texts[int(cells.codes[row])].as_py())
                start, end = np.reshape(written, (-1, 2)).T
                limit = texts.lengths[text[row]] if texts else np.inf
                is_faulty[row] = start.min() < 0 or (end < start).any() or end.max() > limit
            except ValueError:
                is_faulty[row] = True
            if not is_faulty[row]:
                if texts and text[row] >= 0:
                    start, end = texts.trimmed(text[[row] * len(start)], start, end)
                shapes[row] = fragmented(start, end)
        fault = "is no list of starts and ends within the text"
        self.refuse("fragments", is_faulty, fault, f'Write it as "0 4;10 14". {_OR_DROP}')
        self._outlined(np.array([*shapes], dtype=np.int64), np.array([*shapes.values()], object))
        if self.outline is not None and self.shapes is not None:
            # Fragments that touch are one ordinary span.
            is_whole = [each.geom_type != "MultiPolygon" for each in self.shapes]
            self.outline[np.append(is_whole, True).astype(np.bool_)[self.outline]] = PLAIN

    def _outlined(self, rows: Ints, shapes: Shapes) -> None:
        from reliability_checks.kinds.regions.outlines import bounds_of, distinct_shapes

        code, self.shapes = distinct_shapes(shapes)
        self.outline = np.full(len(self.is_invalid), PLAIN, dtype=np.int32)
        self.outline[rows] = code
        bounds = bounds_of(shapes)
        for axis, (low, high) in enumerate(zip(self.low, self.high, strict=True)):
            low[rows], high[rows] = bounds[axis], bounds[2 + axis]

    def _whole(self, *roles: str) -> list[Floats]:
        """The numbers in these columns, of which a row must have all or none."""
        numbers = [self.numbers(role) for role in roles]
        absent = np.array([*map(np.isnan, numbers)])
        if (is_partial := absent.any(axis=0) & ~absent.all(axis=0)).any():
            self._raise(
                np.asarray(is_partial),
                f"the region has no `{roles[int(absent[:, is_partial.argmax()].argmax())]}`. Fill "
                "it in, or leave all of its geometry blank if the rater marked nothing.",
            )
        return numbers

    def _refuse_reversed(self, near: str, far: str) -> None:
        if (is_reversed := self.numbers(far) < self.numbers(near)).any():
            row = int(is_reversed.argmax())
            first, last = (f"{self.numbers(role)[row]:.15g}" for role in (near, far))
            fault = f"`{far}` is {quoted(last)}, which is before its `{near}`, {quoted(first)}."
            self._raise(is_reversed, f"{fault} Check `geometry`. {_OR_DROP}")

    def _raise(self, rows: Mask, message: str) -> None:
        self.is_invalid |= rows
        if self.dataset.invalid != "drop":
            place = next(iter(self.columns.values())).locate(int(rows.argmax()))
            more = f" {rows.sum() - 1:,} more like it." if rows.sum() > 1 else ""
            raise DataError(f"{place}: {message}{more}")


def is_blank(cells: TextColumn, *markers: str) -> Mask:
    """For each text, whether it is empty or one of the usual ways to write that."""
    if cells.held.type != TEXT:
        return blanks(cells.held)
    known = from_strings([each.lower() for each in (*MISSING_MARKERS, "None", *markers)])
    if np.diff(byte_offsets(cells.texts)).min(initial=5) > 4:
        return np.zeros(len(cells.texts), dtype=np.bool_)
    return to_numpy(pc.is_in(pc.ascii_lower(cells.texts), value_set=known))
