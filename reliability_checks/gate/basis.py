"""The ratings behind a result, kept in memory so that reports and Python can look into them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from reliability_checks.errors import DataError

if TYPE_CHECKING:
    from reliability_checks.cleaning.groups import Group
    from reliability_checks.gate.estimator import Estimator
    from reliability_checks.gate.slices import Slice
    from reliability_checks.guards.guard import Context


class Origin(NamedTuple):
    """A whole group, and the raters in it that a slice is about, if any."""

    group: Group
    raters: tuple[str, ...]


class Basis:
    """No part of the record: `pickle` and `deepcopy` of a result put None in its place.

    `piece` is None in a report that may be sent, where the slice would give away known answers.
    """

    def __init__(
        self,
        piece: Slice | None,
        context: Context,
        estimator: Estimator,
        origins: Sequence[Origin],
        *,
        may_name_items: bool = True,
    ) -> None:
        self.piece, self.context, self.estimator = piece, context, estimator
        self.origins, self.may_name_items = origins, may_name_items

    @property
    def measured(self) -> Slice:
        if self.piece is None:
            raise DataError("This copy of the result has been cleared of its known answers.")
        return self.piece

    def __reduce__(self) -> tuple[Any, ...]:
        return type(None), ()
