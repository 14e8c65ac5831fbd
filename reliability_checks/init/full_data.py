"""All of the data, read once and cleaned as `run` will clean it."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from reliability_checks.cleaning.dataset import CleanedRatings, LoadedDataset
from reliability_checks.cleaning.spec import CleaningSpec
from reliability_checks.config.load import parse_config
from reliability_checks.errors import DataError, counted
from reliability_checks.init.reading import Flags, Keys, OpenChoice, Question
from reliability_checks.ratings import Ratings
from reliability_checks.sources.column_plan import ColumnPlan
from reliability_checks.sources.reading import OnProgress, read_dataset
from reliability_checks.sources.source import Input
from reliability_checks.sources.table import Table


def any_check(dataset: Keys) -> Keys:
    """One that takes the dataset's ratings on whatever scale they are."""
    return {"statistic": "f1" if "regions" in dataset else "krippendorff_alpha", "min": 0}


class FullData:
    def __init__(self, questions: Sequence[Question], base: Path, on_progress: OnProgress) -> None:
        self._questions, self._base, self._on_progress = questions, base, on_progress
        self._tables: dict[str, tuple[Table, tuple[Input, ...]]] = {}

    def cleaned(self, dataset: Keys, check: Keys) -> CleanedRatings:
        plan = _plan(dataset, [check])
        spec = CleaningSpec.of(plan.checks[0], plan.dataset)
        return LoadedDataset(plan, *self._table(dataset)).clean(spec)

    def ratings(self, dataset: Keys, check: Keys) -> Ratings:
        """On whatever scale they are, and with all slices as one.

        If the data is refused unless some rows are dropped or merged, that is the user's choice.
        """
        self._table(dataset)
        try:
            return self._pooled(dataset, check).groups[0].ratings
        except DataError as error:
            if answers := self._remedies(dataset, check):
                raise OpenChoice(str(error), answers) from None
            raise

    def _pooled(self, dataset: Keys, check: Keys) -> CleanedRatings:
        if "by" in check:
            dataset = dataset | {"item": [*dataset["item"], *check["by"]]}
        own = {"reference": check["reference"]} if "reference" in check else {}
        own |= {"level": "interval"} if dataset.get("duplicates") == "mean" else {}
        return self.cleaned(dataset, any_check(dataset) | own)

    def _remedies(self, dataset: Keys, check: Keys) -> list[tuple[str, Flags]]:
        last, drop = {"duplicates": "last"}, {"invalid": "drop"}
        for keys in (last, drop, last | drop):
            try:
                cleaned = self._pooled(keys | dataset, check)
            except DataError:
                continue
            dropped, scale = cleaned.ledger.ratings_dropped, cleaned.groups[0].ratings.scale
            if "invalid" in keys:
                count = counted(dropped.get("invalid", 0), "invalid rating")
                return [(f"drop {count}", Flags(keys=drop))]
            count = counted(dropped.get("duplicate", 0), "earlier one")
            answers = [(f"a rater's last rating counts, which drops {count}", Flags(keys=last))]
            if "regions" in dataset:
                return [
                    *answers,
                    ("all that a rater marked counts", Flags(keys={"duplicates": "union"})),
                ]
            if scale.scores is None:
                union = {"duplicates": "union", "multi_label": True}
                return [("a rater's rows are one set of labels", Flags(keys=union)), *answers]
            return [("a rater's scores are averaged", Flags(keys={"duplicates": "mean"})), *answers]
        return []

    def _table(self, dataset: Keys) -> tuple[Table, tuple[Input, ...]]:
        """With the columns of every question, so that one pass over the files serves them all."""
        key = repr((dataset.get("headings"), "format" in dataset and dataset.get("multi_label")))
        if "regions" in dataset:  # Each set of regions has rows of its own.
            key = repr((dataset["regions"], dataset.get("rating")))
        if key not in self._tables:
            every = [q.dataset for q in self._questions if "regions" not in q.dataset]
            every = [dataset] if "regions" in dataset else every
            raters = [name for each in every for name in each.get("raters", ())]
            by = {"by": by} if (by := self._questions[0].check.get("by")) else {}
            ratings = [{"rating": each["rating"]} for each in every if "rating" in each] or [{}]
            plan = _plan(
                dataset | ({"raters": raters} if raters else {}),
                [any_check(dataset) | by | each for each in ratings],
            )
            self._tables[key] = read_dataset("data", plan, self._base, None, self._on_progress)
        return self._tables[key]


def _plan(dataset: Keys, checks: Sequence[Keys]) -> ColumnPlan:
    named = [{"name": f"check {at + 1}"} | check for at, check in enumerate(checks)]
    config = parse_config({"datasets": {"data": dataset}, "checks": named})
    return ColumnPlan(config.datasets["data"], config.checks)
