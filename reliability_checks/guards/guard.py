"""What a guard is given, and what it gives back."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING

from reliability_checks.config.reasons import HeldReason
from reliability_checks.findings import Finding
from reliability_checks.frozen import Frozen

if TYPE_CHECKING:
    from reliability_checks.cleaning.groups import Group
    from reliability_checks.config.models import Check, Dataset
    from reliability_checks.guards.copied import CopiedPair
    from reliability_checks.kinds.kind import RatingKind
    from reliability_checks.ratings import Ratings


class Doubt(Frozen, eq=False):
    """Something in the data that may flatter the estimate. A pass must survive without it."""

    reason: HeldReason
    found: Finding
    remedy: Finding
    without: Callable[[], Ratings]
    """The group's ratings without the doubtful part. Made only when there is a pass to test."""
    may_lower: bool = False
    """Whether it can lower the estimate too, and so is worth mentioning under a failure."""
    concerns: Callable[[Sequence[str]], bool] = lambda raters: True
    """Whether it bears on a slice about these raters. A slice about everyone names none."""
    pairs: Sequence[CopiedPair] = ()
    """The raters who look copied, which a result lists even if they decide nothing."""
    credit: float = 1.0
    """Under 1 where `without` cannot show all that is lacking: the value's share that stays."""


class Context(Frozen):
    """What a guard may know besides the ratings."""

    check: Check
    dataset: Dataset
    kind: RatingKind


Guard = Callable[["Group", Context], Iterable[Doubt]]
