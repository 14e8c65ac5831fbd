"""How a result is accounted for, which differs between ratings of values and of regions."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    import pandas as pd

    from reliability_checks.cleaning.dataset import CleanedRatings
    from reliability_checks.codes import Floats, Ints, Mask
    from reliability_checks.diagnosis.records import Diagnosis
    from reliability_checks.findings import Finding
    from reliability_checks.gate.comparison import Comparison
    from reliability_checks.gate.estimator import Estimator
    from reliability_checks.gate.evidence import Evidence
    from reliability_checks.gate.redo import Redo
    from reliability_checks.gate.slices import Slice
    from reliability_checks.guards.guard import Context
    from reliability_checks.kinds.kind import RatingKind
    from reliability_checks.ratings import Ratings


class Account(Protocol):
    """The functions of `gate.values` and of `gate.regions`."""

    def diagnosed(
        self,
        piece: Slice,
        context: Context,
        estimator: Estimator,
        among: Mask | None,
        with_gold: Callable[[], CleanedRatings] | None,
    ) -> tuple[Diagnosis | None, list[Finding]]:
        """Why a slice does not pass, and all that there is to say of it."""

    def evidence_of_pass(self, piece: Slice, context: Context) -> Evidence:
        """The whole panel in order of name, since a list of the worst would be an accusation."""

    def rater_table(self, piece: Slice, context: Context) -> pd.DataFrame:
        """Every rater against their peers."""

    def listed_items(
        self,
        ratings: Ratings,
        kind: RatingKind,
        items: Ints,
        disagreement: Floats,
        slices: Mapping[str, Mapping[str, str]],
        comparison: Comparison | None = None,
    ) -> Iterator[Redo]:
        """These items with their ratings, as a list to redo shows them."""


def account_of(kind: RatingKind) -> Account:
    if kind.are_placed:
        from reliability_checks.gate import regions

        return regions
    from reliability_checks.gate import values

    return values
