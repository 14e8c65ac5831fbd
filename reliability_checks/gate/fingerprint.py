"""What a check measures, so that it is only ever compared with a result that measured the same."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import orjson

from reliability_checks.config.models import Check, Dataset
from reliability_checks.frozen import Frozen, asdict
from reliability_checks.text import fold

_HOW_ESTIMATED = ("method", "visit")
SELECTION = ("raters", "where")
"""These choose the data. They may change from run to run, as the data itself does."""


class Fingerprint(Frozen):
    """A field is None where it does not apply, or where an older report did not record it."""

    statistic: str
    options: Mapping[str, Any] | None = None
    reference: str = ""
    candidates: tuple[str, ...] | None = None
    rating: str | None = None
    raters: tuple[str, ...] | None = None
    where: Mapping[str, Any] | None = None
    replicate: str = ""
    between: str = "raters"
    transform: str = ""
    members: tuple[str, ...] = ()
    versus: str = ""

    @staticmethod
    def of(check: Check, dataset: Dataset) -> Fingerprint:
        # An export's only question is not known by name until the file is read.
        rating = check.column or dataset.rating or (None if dataset.is_export else "rating")
        filters = filter(None, [dataset, dataset.question(check.column), check])
        return Fingerprint(
            check.statistic,
            defining_options(check.options_in(dataset)),
            check.held_against.name if check.held_against else "",
            _names(check.candidates),
            rating and fold(rating),
            _names(check.raters or dataset.raters),
            {k: v for each in filters for k, v in each.as_written().get("where", {}).items()},
            replicate=fold(dataset.replicate or ""),
            between=check.between or "raters",
            transform=check.transform or "",
            members=_names(check.members),
            versus=fold(str(check.rival or "")),
        )

    def differences(self, earlier: Fingerprint) -> dict[str, tuple[Any, Any]]:
        """By field, its earlier value and this one, wherever both are known and they differ."""
        pairs = {name: (getattr(earlier, name), now) for name, now in asdict(self).items()}
        return {name: two for name, two in pairs.items() if None not in two and two[0] != two[1]}


def defining_options(options: Mapping[str, Any]) -> dict[str, Any]:
    """Those that change what is estimated, in the form in which JSON gives them back."""
    chosen = {key: each for key, each in options.items() if each and key not in _HOW_ESTIMATED}
    plain: dict[str, Any] = orjson.loads(orjson.dumps(chosen))
    return plain


def _names(names: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(sorted(map(fold, names)))
