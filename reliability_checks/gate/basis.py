"""The ratings behind a result, kept in memory so that reports and Python can look into them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from reliability_checks.gate.slices import Slice
    from reliability_checks.guards.guard import Context
    from reliability_checks.ratings import Ratings


class Origin(NamedTuple):
    """All the ratings of a group, and the raters in it that a slice is about, if any."""

    ratings: Ratings
    raters: tuple[str, ...]


@dataclass(frozen=True, eq=False, repr=False)
class Basis:
    """No part of the record: a result that is pickled or deeply copied has None in its place."""

    piece: Slice | None
    """None in a report that may be sent, where the slice would give away known answers."""
    context: Context
    origins: Sequence[Origin]
    may_name_items: bool = True

    def __reduce__(self) -> tuple[Any, ...]:
        return type(None), ()
