"""The layout of a disputed item's regions: over its text, on a time line, or on a blank frame."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

from reliability_checks.frozen import Frozen

if TYPE_CHECKING:
    from reliability_checks.diagnosis.regions.drawing import Drawing, Layer, Mark

_CONTEXT = 60
_LONGEST_EXCERPT = 700
_SPACE = re.compile(r"\s+")
_MOST_CORNERS = 48
_MOST_LANES = 6
_WIDTH = 300
_LANE = 22


class Piece(NamedTuple):
    """A stretch of text in which no span begins or ends."""

    text: str
    tone: str
    """`odds`, `agreed`, or empty outside every span."""
    ending: list[Mark]


class Bar(NamedTuple):
    mark: Mark
    stretches: list[tuple[str, str]]
    """The left edge and the width of each fragment, in percent."""
    top: int


class Outline(NamedTuple):
    mark: Mark
    path: str
    corner: tuple[float, float]
    """Where its label goes."""


def picture_of(drawing: Drawing) -> Excerpt | TimeLine | Frame | None:
    if not (marks := drawing.marks):
        return None
    if len(marks[0].low) == 2:
        return Frame.of(drawing)
    if drawing.text is not None:
        return Excerpt(drawing, drawing.text)
    return TimeLine(drawing, min(m.low[0] for m in marks), max(m.high[0] for m in marks))


def tone(mark: Mark) -> str:
    return "odds" if mark.is_at_odds else "agreed"


def _fragments(mark: Mark) -> list[tuple[float, float]]:
    parts = [(float(ring[:, 0].min()), float(ring[:, 0].max())) for ring in mark.rings]
    return parts or [(mark.low[0], mark.high[0])]


class Excerpt(Frozen):
    drawing: Drawing
    text: str
    form = "text"

    def windows(self) -> list[tuple[int, int]]:
        """All of a short text; of a long one, what lies around the first spans at odds."""
        if len(self.text) <= _LONGEST_EXCERPT:
            return [(0, len(self.text))]
        marks = [m for m in self.drawing.marks if m.is_at_odds] or self.drawing.marks
        found: list[tuple[int, int]] = []
        for edge in sorted(int(edge) for mark in marks for edge in (mark.low[0], mark.high[0])):
            if sum(stop - start for start, stop in found) > _LONGEST_EXCERPT:
                break
            start = max(edge - _CONTEXT, 0)
            start = found.pop()[0] if found and start <= found[-1][1] else start
            found.append((start, min(edge + _CONTEXT, len(self.text))))
        return found

    def pieces(self, layer: Layer) -> Iterator[Piece]:
        parts = [(int(a), int(b), mark) for mark in layer.marks for a, b in _fragments(mark)]
        shown = 0
        for first, last in self.windows():
            if first > shown:
                yield Piece(" … ", "", [])
            edges = {first, last, *(e for a, b, _ in parts for e in (a, b) if first < e < last)}
            for start, stop in pairwise(sorted(edges)):
                over = [(b, mark) for a, b, mark in parts if a <= start and stop <= b]
                tones = {tone(mark) for _, mark in over}
                ending = [mark for end, mark in over if end == stop]
                yield Piece(_SPACE.sub(" ", self.text[start:stop]), max(tones, default=""), ending)
            shown = last
        if shown < len(self.text):
            yield Piece(" …", "", [])


class TimeLine(Frozen):
    drawing: Drawing
    start: float
    end: float
    form = "line"

    def bars(self, layer: Layer) -> list[Bar]:
        """Regions that overlap go in lanes of their own."""
        ends: list[float] = []
        bars = []
        for mark in layer.marks:
            free = (at for at, end in enumerate(ends) if end <= mark.low[0])
            lane = next(free, min(len(ends), _MOST_LANES - 1))
            ends[lane : lane + 1] = [mark.high[0]]
            stretches = [
                (self._share(a - self.start), self._share(b - a)) for a, b in _fragments(mark)
            ]
            bars.append(Bar(mark, stretches, lane * _LANE))
        return bars

    def height(self, layer: Layer) -> int:
        return max((bar.top for bar in self.bars(layer)), default=0) + _LANE

    def _share(self, length: float) -> str:
        return f"{100 * length / (self.end - self.start):.2f}%"


class Frame(Frozen):
    """In units in which the longer side is `_WIDTH`, so that lines and labels have one size."""

    drawing: Drawing
    origin: tuple[float, float]
    zoom: float
    width: float
    height: float
    form = "frame"

    @staticmethod
    def of(drawing: Drawing) -> Frame:
        corners = [corner for mark in drawing.marks for corner in (mark.low, mark.high)]
        corners += [(0.0, 0.0), drawing.frame] if drawing.frame else []
        (left, right), (top, bottom) = (
            (min(axis), max(axis)) for axis in zip(*corners, strict=True)
        )
        longer = max(right - left, bottom - top)
        margin = 0 if drawing.frame else longer / 15
        zoom = _WIDTH / (longer + 2 * margin)
        width, height = (
            round((side + 2 * margin) * zoom, 1) for side in (right - left, bottom - top)
        )
        return Frame(drawing, (left - margin, top - margin), zoom, width, height)

    def outlines(self, layer: Layer) -> Iterator[Outline]:
        for mark in layer.marks:
            (left, top), (right, bottom) = mark.low, mark.high
            rings = [ring[:: len(ring) // _MOST_CORNERS + 1].tolist() for ring in mark.rings[:8]]
            rings = rings or [[(left, top), (right, top), (right, bottom), (left, bottom)]]
            path = "".join(
                "M" + " ".join("{:g},{:g}".format(*self._at(*corner)) for corner in ring) + "Z"
                for ring in rings
            )
            x, y = self._at(left, top)
            yield Outline(mark, path, (x, max(round(y - 2.5, 1), 10)))

    def _at(self, x: float, y: float) -> tuple[float, float]:
        left, top = self.origin
        return round((x - left) * self.zoom, 1), round((y - top) * self.zoom, 1)
