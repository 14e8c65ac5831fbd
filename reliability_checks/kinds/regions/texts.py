"""The items' texts, as characters that offsets count."""

from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from reliability_checks.arrays import byte_offsets, raw_bytes
from reliability_checks.codes import Floats, Ints, Mask

_LAST_SPACE = 0x3000


class Texts:
    def __init__(self, texts: pa.Array) -> None:
        self._characters: NDArray[Any] = raw_bytes(texts)
        self._starts: Ints = byte_offsets(texts)
        if self._characters.max(initial=0) > 127:
            strings = texts.to_pylist()
            self._characters = np.frombuffer("".join(strings).encode("utf-32-le"), np.uint32)
            self._starts = np.cumsum([0, *map(len, strings)])
        self.lengths: Floats = np.append(np.diff(self._starts), np.inf)
        """Of each text. The code -1, of a text that is not known, has no limit."""

    @cached_property
    def _is_space(self) -> NDArray[np.bool_]:
        return np.strings.isspace(np.arange(_LAST_SPACE + 2, dtype=np.uint32).view("U1"))

    def trimmed(self, text: Ints, start: Floats, end: Floats) -> tuple[Floats, Floats]:
        """The spans without white space at their edges."""
        if not len(self._characters):
            return start, end
        origin = self._starts[text]
        first, stop = origin + start.astype(np.int64), origin + end.astype(np.int64)
        for edge, step, look in ((first, 1, 0), (stop, -1, -1)):
            moving = np.flatnonzero((first < stop) & self._has_space(edge + look))
            while len(moving):
                edge[moving] += step
                moving = moving[
                    (first[moving] < stop[moving]) & self._has_space(edge[moving] + look)
                ]
        return (first - origin).astype(np.float64), (stop - origin).astype(np.float64)

    def _has_space(self, positions: Ints) -> Mask:
        return self._is_space.take(self._characters.take(positions, mode="clip"), mode="clip")
