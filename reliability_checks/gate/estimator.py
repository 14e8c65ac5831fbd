"""A check's slices of a group, and its statistic on each."""

from __future__ import annotations

from collections.abc import Hashable
from functools import cached_property, partial
from itertools import compress
from typing import TYPE_CHECKING, Literal

import numpy as np

from reliability_checks.cleaning.dataset import CleanedRatings
from reliability_checks.cleaning.filters import unknown_rater
from reliability_checks.cleaning.groups import Group
from reliability_checks.cleaning.ledger import Ledger
from reliability_checks.config.reference import Consensus, Gold
from reliability_checks.errors import DataError, UndefinedStatistic, did_you_mean, listed, quoted
from reliability_checks.findings import Finding
from reliability_checks.frozen import replace
from reliability_checks.gate.slices import Slice, each_pair, each_rater, pooled, whole
from reliability_checks.guards.guard import Context
from reliability_checks.kinds.log_scale import logged
from reliability_checks.ratings import Names, Ratings
from reliability_checks.stats.catalog import IntervalMethod, Options
from reliability_checks.stats.estimate import Counts, Estimate, Interval
from reliability_checks.text import name_key

if TYPE_CHECKING:
    from reliability_checks.gate.comparison import Panel

Role = Literal["own", "rival", "levelled"]
"""Under `versus`, whose ratings are judged: this side's, the rival's, or ours on its terms."""
_FEWEST_DEFAULT_CLUSTERS = 10


class Estimator:
    def __init__(self, context: Context, cleaned: CleanedRatings, role: Role = "own") -> None:
        self._role = role
        self._check, self._kind, self._cleaned = context.check, context.kind, cleaned
        self._case_sensitive = context.dataset.case_sensitive
        self._dataset = context.dataset
        self._ledgers: dict[tuple[int, int], Ledger] = {}
        self._of_like_slices: dict[tuple[Hashable, float], Estimate] = {}
        self._options, self._reference = self._check.options, self._check.held_against
        if "visit" in self._options:
            self._options["visit"] = cleaned.visit
        self._needs_raters = self._check.definition.needs_raters(self._options)
        self._replicates = next((group.replicates for group in cleaned.groups), None)
        is_every = self._check.uses_every_replicate or self._check.is_intra_rater
        self._takes_first_replicates = bool(self._replicates) and not is_every
        if self._replicates and not (self._check.is_intra_rater or self._reference == Gold()):
            self._refuse_one_rater(self._replicates.rater_names)
        if cleaned.anonymous:
            self._refuse_anonymous()
        if self._check.named_raters:
            self._refuse_unknown_raters()
        if self._check.label:
            self._options["label"] = self._known_label(self._check.label)

    def slices(self, group: Group) -> list[Slice]:
        return [self.sized(self._of_label(each)) for each in self._slices(group)]

    def sized(self, piece: Slice) -> Slice:
        """For `skip_under`: recall and its like count only the items that bear on them."""
        if not (self._check.skip_under and "label" in self._options and piece.size > 1):
            return piece
        if (ratings := piece.ratings()).scale.unanswered is not None:
            return piece
        try:
            return replace(piece, size=self._compute(ratings, "classic").counts.items)
        except UndefinedStatistic:
            return replace(piece, size=0)

    def _slices(self, group: Group) -> list[Slice]:
        per, group = self._check.per, self.as_measured(group)
        if group.replicates:
            from reliability_checks.gate.replicated import replicated_slices

            slices = replicated_slices(group, group.replicates, self._check)
            return self._categories(slices[0]) if per == "category" else slices
        if per == "pair" and group.ratings.n_items:
            return list(each_pair(group))
        if self._reference:
            panel = self._panel(group)
            if per == "rater":
                return each_rater(group, panel, self._kind)
            judged = panel.rivals if self._role == "rival" else panel.judged
            base = pooled(group, panel, judged, self._kind)
        else:
            base = whole(group)
        return self._categories(base) if per == "category" else [base]

    def as_measured(self, group: Group) -> Group:
        """Guards see the ratings as they were given; the statistic may see fewer, or their logs."""
        group = group.on_first_replicates() if self._takes_first_replicates else group
        return replace(group, ratings=logged(group.ratings)) if self._check.transform else group

    def _categories(self, base: Slice) -> list[Slice]:
        from reliability_checks.gate.categories import each_category

        by_item = bool(self._check.versus) or self._is_clustered(base.ratings())
        return [
            *each_category(base, self._kind, keep_raters=self._needs_raters, keep_items=by_item)
        ]

    def peers(self, group: Group) -> Slice | None:
        """The raters who are not candidates, against the same reference."""
        if not (self._reference and self._check.candidates) or self._check.per == "category":
            return None
        panel = self._panel(group := self.as_measured(group))
        return self._of_label(pooled(group, panel, panel.peers, self._kind))

    def consensus(self, group: Group) -> list[str]:
        """The raters who make the group's consensus, if the check has one."""
        if not isinstance(self._reference, Consensus) or self._cleaned.anonymous:
            return []
        panel = self._panel(self.as_measured(group))
        return [*compress(panel.ratings.rater_names, panel.votes)]

    def estimate(self, piece: Slice, confidence: float = 0) -> Estimate:
        """At the check's own confidence, unless another is given."""
        if piece.counts and piece.counts.items == 1:
            raise UndefinedStatistic(
                "All the comparisons are of one item, so the data cannot show that raters "
                "tell items apart. Add items that can be compared."
            )
        if (estimate := self._of_like_slices.get((piece.likeness, confidence))) is None:
            estimate = self._with_limits(piece.ratings(), self._check.interval_method, confidence)
            if piece.likeness:
                self._of_like_slices[piece.likeness, confidence] = estimate
        if self._replicates and self._takes_first_replicates:
            first = Finding.of("first_replicates", first=self._replicates.replicate_names[0])
            estimate = replace(estimate, findings=(*estimate.findings, first))
        if self._check.transform:
            from reliability_checks.stats.ratios import with_ratios

            estimate = with_ratios(estimate)
        if piece.counts is None:
            return estimate
        if estimate.compared_items is None:
            is_same = estimate.counts == piece.counts
            return estimate if is_same else replace(estimate, counts=piece.counts)
        counts = replace(piece.counts, items=estimate.counts.items)
        return replace(estimate, counts=counts, compared_items=piece.counts.items)

    def calibrated_limit(self, piece: Slice, estimate: Estimate) -> float:
        """The lower limit, or an error's upper, that keeps its promise, whichever is shown."""
        if self._check.interval_method != "calibrated":
            if estimate.calibrated_lower is not None:
                return estimate.calibrated_lower
            estimate = self._with_limits(piece.ratings(), "calibrated")
        return estimate.interval.upper if self.measures_error else estimate.interval.lower

    @property
    def measures_error(self) -> bool:
        return self._check.definition.measures_error

    def calibrated_interval(self, piece: Slice) -> Interval:
        return self._with_limits(piece.ratings(), "calibrated").interval

    def value(self, ratings: Ratings) -> float | None:
        """The statistic alone, or None if these ratings do not have one."""
        try:
            return self._compute(ratings, "classic").value
        except (UndefinedStatistic, DataError):
            return None

    def ledger(self, piece: Slice, estimate: Estimate | None) -> Ledger:
        """The cleaning's ledger, carried on to the ratings that the slice's estimate used."""
        if estimate is None:
            used = 0
        elif self._reference or not (
            estimate.uses_single_ratings or self._check.rated_once == "keep"
        ):
            used = estimate.counts.ratings
        else:
            used = piece.all_ratings
        # Many small slices have the same numbers, and share a ledger.
        if (numbers := (piece.all_ratings, used)) not in self._ledgers:
            ledger = self._measured_ledger.narrowed(piece.all_ratings, "other_slices")
            self._ledgers[numbers] = ledger.narrowed(used, "not_comparable")
        return self._ledgers[numbers]

    @cached_property
    def _measured_ledger(self) -> Ledger:
        if not self._takes_first_replicates:
            return self._cleaned.ledger
        firsts = (group.on_first_replicates().ratings for group in self._cleaned.groups)
        used = sum(Counts.of(each).ratings for each in firsts)
        return self._cleaned.ledger.narrowed(used, "later_replicate")

    def _of_label(self, piece: Slice) -> Slice:
        if not (label := self._options.get("label")):
            return piece
        from reliability_checks.gate.categories import one_category

        return one_category(piece, self._kind, partial(self._are_same, label), label)

    def _known_label(self, label: str) -> str:
        """As the data spells it."""
        found = (self._kind.labels(group.ratings.scale) for group in self._cleaned.groups)
        labels = [*dict.fromkeys(each for own in found for each in own)]
        for each in labels:
            if self._are_same(label, each):
                return each
        raise DataError(
            f"`label` is {quoted(label)}, which no rating or known answer has."
            f"{did_you_mean(label, labels)} The labels are {listed(labels)}."
        )

    def _are_same(self, first: str, second: str) -> bool:
        keys = (name_key(each, case_sensitive=self._case_sensitive) for each in (first, second))
        return len(set(keys)) == 1

    def _panel(self, group: Group) -> Panel:
        from reliability_checks.gate.comparison import LevelledPanel, Panel

        return (LevelledPanel if self._role == "levelled" else Panel)(
            group.ratings,
            self._check,
            case_sensitive=self._case_sensitive,
            judges_members=self._has_only_members,
        )

    @cached_property
    def _has_only_members(self) -> bool:
        """With nobody else to judge, each member of a listed consensus is held to the others."""
        if not (members := self._check.members) or self._check.versus:
            return False
        key = partial(name_key, case_sensitive=self._case_sensitive)
        groups = map(self.as_measured, self._cleaned.groups)
        return {key(name) for g in groups for name in g.ratings.rater_names} <= {*map(key, members)}

    def _is_clustered(self, ratings: Ratings) -> bool:
        if (clusters := ratings.item_names.clusters) is None:
            return False
        if self._dataset.cluster:
            return True
        return int(np.count_nonzero(np.bincount(clusters.origins()))) >= _FEWEST_DEFAULT_CLUSTERS

    def _with_limits(
        self, ratings: Ratings, interval: IntervalMethod, confidence: float = 0
    ) -> Estimate:
        """With an interval that allows for any clusters, and the influences that `versus` needs."""
        estimate = self._compute(ratings, interval, confidence)
        is_clustered = self._is_clustered(ratings)
        if not (is_clustered or self._check.versus):
            return estimate
        from reliability_checks.stats.clusters import widened

        options = self._options_for(ratings)
        influence = self._check.definition.influence_on(ratings, options, self._kind)
        if is_clustered:
            column = self._dataset.cluster_column or ""
            estimate = widened(estimate, influence, column, classic=interval == "classic")
        return replace(estimate, influence=influence) if self._check.versus else estimate

    def _options_for(self, ratings: Ratings) -> Options:
        if not (self._replicates and self._replicates.are_in(ratings)):
            return self._options
        between = {"between": "replicates"} if self._check.is_intra_rater else {}
        return {**self._options, "replicates": self._replicates, **between}

    def _compute(
        self, ratings: Ratings, interval: IntervalMethod, confidence: float = 0
    ) -> Estimate:
        check, options = self._check, self._options_for(ratings)
        if (
            check.definition.raters == "two"
            and ratings.n_raters > 2
            and "replicates" not in options
        ):
            if check.is_intra_rater:
                raise DataError(
                    f"{check.statistic} compares two replicates, but there are "
                    f"{ratings.n_raters:,}. Use {self._kind.for_any_raters}, or choose two with "
                    "`where`."
                )
            raise DataError(
                f"{check.statistic} compares two raters, but there are {ratings.n_raters:,}: "
                f"{listed(ratings.rater_names, 6)}. Use {self._kind.for_any_raters}, choose two "
                "with `raters`, or set `per: pair`."
            )
        return check.definition.compute(
            ratings,
            options,
            confidence=confidence or check.confidence,
            interval=interval,
            against_gold=isinstance(self._reference, Gold),
            kind=self._kind,
        )

    def _refuse_one_rater(self, raters: Names) -> None:
        if len(raters) == 1:
            raise DataError(
                "The check compares raters, but there is only one. For their agreement with "
                "themself, set `between: replicates`."
            )

    def _refuse_anonymous(self) -> None:
        check = self._check
        unnamed = "but this data does not name them. Name their column as `rater`"
        if check.per in ("rater", "pair") or check.named_raters:
            raise DataError(f"The check tells raters apart, {unnamed}.")
        if self._needs_raters and not self._reference:
            raise DataError(
                f"{check.statistic} needs to know the raters, {unnamed}, "
                f"or use {self._kind.for_anonymous_raters}."
            )

    def _refuse_unknown_raters(self) -> None:
        groups = map(Group.on_first_replicates, self._cleaned.groups)
        names = [*dict.fromkeys(name for group in groups for name in group.ratings.rater_names)]
        known = {name_key(name, case_sensitive=self._case_sensitive) for name in names}
        for name in self._check.named_raters:
            if name_key(name, case_sensitive=self._case_sensitive) not in known:
                raise DataError(unknown_rater(name, names))
