"""What one check asks of cleaning."""

from __future__ import annotations

from collections.abc import Hashable

from reliability_checks.config.models import Check, Dataset
from reliability_checks.config.reference import Gold, OtherRows
from reliability_checks.config.values import EffectType
from reliability_checks.frozen import Frozen, asdict, replace
from reliability_checks.kinds.kind import RatingKind
from reliability_checks.kinds.resolve import kind_of
from reliability_checks.text import fold

Filter = tuple[str, tuple[bool, tuple[str, ...]]]
"""An entry of `where`: a column, whether rows with these values are kept, and the values."""


class CleaningSpec(Frozen, eq=False, kw_only=True):
    """All that cleaning knows of a check, so checks with an equal `key` share their ratings."""

    kind: RatingKind
    rating: str | None
    dataset: Dataset
    """With the keys of that question in place."""
    raters: tuple[str, ...]
    where: tuple[Filter, ...]
    by: tuple[str, ...]
    against_gold: bool
    pools_raters: bool
    """Whether every rater's ratings count towards one figure, or one consensus."""
    repeated_measures: bool
    """Whether an item's ratings are measurements with covariates, and raters play no part."""
    fixed_effects: tuple[str, ...]
    effect_types: tuple[tuple[str, EffectType], ...]
    visit: str | None
    transform: str | None
    takes_counts: bool
    """Whether all that the check computes allows for `Ratings.times`."""
    raters_as_listed: bool
    """Whether `raters` also says who comes first, as in a difference of two."""

    @property
    def key(self) -> Hashable:
        """Equal for the specs of one dataset that clean alike, however their kinds measure."""
        kind = self.kind.name, self.kind.metric, self.kind.categories
        return tuple((asdict(self) | {"dataset": None, "kind": kind}).values())

    @property
    def columns(self) -> list[str]:
        """The columns that the check groups by, filters by or adjusts for."""
        filters = (name for name, _ in self.where)
        return [*self.by, *filters, *self.fixed_effects, *filter(None, [self.visit])]

    def of_other_rows(self, check: Check, rows: OtherRows) -> CleaningSpec:
        """For the rival of `check`, whose spec this is: the same in all but that column."""
        dropped = [each for each in _own_filters(check) if fold(each[0]) == fold(rows.column)]
        where = [each for each in self.where if each not in dropped]
        by = tuple(name for name in self.by if fold(name) != fold(rows.column))
        return replace(self, where=((rows.column, (True, rows.values)), *where), by=by)

    @staticmethod
    def of(check: Check, dataset: Dataset) -> CleaningSpec:
        question = dataset.question(check.column)
        return CleaningSpec(
            kind=kind_of(check, dataset),
            rating=check.column,
            dataset=dataset,
            raters=check.raters,
            where=(*(question.where.items() if question else ()), *_own_filters(check)),
            by=check.by,
            against_gold=check.held_against == Gold(),
            pools_raters=check.pools_raters,
            repeated_measures=check.definition.raters == "ignored",
            fixed_effects=check.effect_columns,
            effect_types=tuple(check.effect_types.items()),
            visit=check.visit,
            transform=check.transform,
            takes_counts=_takes_counts(check, dataset),
            raters_as_listed=check.definition.measures_error and check.definition.raters == "two",
        )


def _takes_counts(check: Check, dataset: Dataset) -> bool:
    if dataset.layout != "counts" or dataset.multi_label or check.held_against or check.rival:
        return False
    if check.statistic == "icc":
        return check.interval_method != "bootstrap"
    return check.definition.function.startswith("agreement.")


def _own_filters(check: Check) -> list[Filter]:
    """The rows of `versus` are never on this side too."""
    filters: list[Filter] = [*check.where.items()]
    if isinstance(rival := check.rival, OtherRows):
        filters.insert(0, (rival.column, (False, rival.values)))
    return filters
