"""A draft tried out with the gate's own reading and cleaning, on the whole of the data."""

from __future__ import annotations

from pathlib import Path

from reliability_checks.cleaning.copies import find_copy
from reliability_checks.cleaning.dataset import CleanedRatings, LoadedDataset
from reliability_checks.cleaning.spec import CleaningSpec
from reliability_checks.config.load import parse_config
from reliability_checks.errors import DataError, counted
from reliability_checks.init.draft import Draft, Keys
from reliability_checks.ratings import Ratings
from reliability_checks.sources.column_plan import ColumnPlan
from reliability_checks.sources.reading import OnProgress, read_dataset

_ANY_SCALE = {"statistic": "krippendorff_alpha", "min": 0}
_MOST_SETTLED = 0.2


class Trial:
    """The data is read once, and cleaned again whenever the draft has changed."""

    def __init__(self, draft: Draft, base: Path, on_progress: OnProgress) -> None:
        self._draft = draft
        roles = _roles(draft.dataset, _ANY_SCALE | _without(draft.check, "visit"))
        self._table, self._inputs = read_dataset("data", roles, base, None, on_progress)

    def _cleaned(self, dataset: Keys, check: Keys) -> CleanedRatings:
        roles = _roles(dataset, check)
        return LoadedDataset(roles, self._table, self._inputs).clean(
            CleaningSpec.of(roles.checks[0], roles.dataset)
        )

    def _pooled(self, changes: Keys) -> CleanedRatings:
        """All groups as one, so that they share one list of labels."""
        dataset, check = self._draft.dataset | changes, self._draft.check
        if "by" in check:
            dataset["item"] = [*dataset["item"], *check["by"]]
        return self._cleaned(dataset, _ANY_SCALE | _without(check, "by", "visit"))

    def ratings(self) -> Ratings:
        """Adds the least to the draft that lets the cleaning through, and says what that drops."""
        try:
            return self._pooled({}).groups[0].ratings
        except DataError as error:
            fault = error
        remedies: list[Keys] = [{"duplicates": "first"}, {"invalid": "drop"}]
        for changes in (*remedies, remedies[0] | remedies[1]):
            try:
                prepared = self._pooled(changes)
            except DataError:
                continue
            self._adopt(changes, prepared, fault)
            return prepared.groups[0].ratings
        raise fault

    def _adopt(self, changes: Keys, prepared: CleanedRatings, fault: DataError) -> None:
        dropped = prepared.ledger.ratings_dropped
        repeats, unowned = dropped.get("duplicate", 0), dropped.get("invalid", 0)
        if repeats + unowned > max(_MOST_SETTLED * prepared.ledger.ratings_read, 2):
            raise fault
        self._draft.dataset |= changes
        remedy = "Remove this key, and `run` says where."
        if "duplicates" in changes:
            self._draft.doubt(
                "duplicates",
                "A rater gave one item different ratings. `duplicates: first` keeps the first "
                f"and DROPS {counted(repeats, 'later rating')}. {remedy}",
            )
        if "invalid" in changes:
            self._draft.doubt(
                "invalid",
                f"`invalid: drop` DROPS {counted(unowned, 'rating')} with no item or no rater. "
                + remedy,
            )

    def verify(self) -> CleanedRatings:
        """The cleaning that `run` will do."""
        draft = self._draft
        if "rater_from" in draft.dataset and (copy := find_copy(self._table, self._inputs)):
            raise DataError(
                f"{copy.place} is a copy of {copy.original}, and would pass for a second "
                "rater who always agrees. Leave one out."
            )
        return self._cleaned(draft.dataset, draft.check)


def _without(keys: Keys, *names: str) -> Keys:
    return {key: value for key, value in keys.items() if key not in names}


def _roles(dataset: Keys, check: Keys) -> ColumnPlan:
    config = parse_config({"datasets": {"data": dataset}, "checks": [{"name": "check"} | check]})
    return ColumnPlan(config.datasets["data"], config.checks)
