"""A check's slices, and its statistic on each."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from reliability_checks.cleaning.dataset import CleanedRatings
from reliability_checks.cleaning.groups import Group
from reliability_checks.cleaning.ledger import Ledger
from reliability_checks.config.models import Check, Dataset
from reliability_checks.errors import DataError, UndefinedStatistic, listed
from reliability_checks.gate.slices import Slice, each_pair, scaled, whole
from reliability_checks.ratings import Ratings
from reliability_checks.stats.catalog import IntervalMethod
from reliability_checks.stats.estimate import Estimate


class Estimator:
    def __init__(self, check: Check, dataset: Dataset, prepared: CleanedRatings) -> None:
        self._check, self._dataset, self._options = check, dataset, check.options
        self._account = prepared.ledger
        if "visit" in self._options:
            self._options["visit"] = prepared.visit
        self._needs_raters = check.definition.needs_raters(self._options)
        if prepared.anonymous:
            self._refuse_anonymous()
        if check.reference:
            from reliability_checks.gate.reference import refuse_unknown_raters

            refuse_unknown_raters(check, prepared.groups, dataset.case_sensitive)

    def slices(self, group: Group) -> tuple[Iterator[Slice], Slice | None]:
        """The group's slices, and the slice of the candidates' peers if there are candidates."""
        check, peers = self._check, None
        if check.per == "pair":
            return each_pair(group) if group.ratings.n_items else iter([whole(group)]), None
        if check.held_against:
            from reliability_checks.gate.reference import Comparison

            comparison = Comparison(group, check, case_sensitive=self._dataset.case_sensitive)
            peers = comparison.peers() if check.candidates and check.per != "category" else None
            if check.per == "rater":
                return comparison.each_rater(), peers
            base = comparison.pooled()
        else:
            base = whole(group)
        if check.per != "category":
            return iter([base]), peers
        from reliability_checks.gate.categories import each_category

        return each_category(base, self._dataset.categories, keep_raters=self._needs_raters), None

    def estimate(self, piece: Slice, ratings: Ratings) -> Estimate:
        if piece.counts and 0 < ratings.frequency.sum() * piece.independent_share < 2 - 1e-9:
            raise UndefinedStatistic(
                "Nearly all the comparisons are of one item, so the data cannot show that raters "
                "tell items apart. Add items that can be compared."
            )
        estimate = self._compute(ratings, self._check.interval_method)
        if piece.independent_share < 1 - 1e-9:
            wary = self._compute(
                scaled(ratings, piece.independent_share), self._check.interval_method
            )
            lower, upper = wary.interval.lower, wary.interval.upper
            limits = replace(
                wary.interval, lower=min(lower, estimate.value), upper=max(upper, estimate.value)
            )
            estimate = replace(estimate, interval=limits, se=wary.se, test=wary.test)
        return replace(estimate, counts=piece.counts) if piece.counts else estimate

    def account(self, piece: Slice, estimate: Estimate | None = None) -> Ledger:
        """The account of a slice, and once it has an estimate, of what that left out."""
        account = self._account.narrowed(piece.ratings_in_slice, "other_slices")
        if estimate is None:
            return account.narrowed(0, "not_comparable")
        uses_all = estimate.uses_single_ratings or self._check.rated_once == "keep"
        if uses_all and not self._check.held_against:
            return account
        return account.narrowed(estimate.counts.ratings, "not_comparable")

    def value(self, ratings: Ratings) -> float | None:
        """The statistic alone, or None if these ratings do not have one."""
        try:
            return self._compute(ratings, "classic").value
        except (UndefinedStatistic, DataError):
            return None

    def _compute(self, ratings: Ratings, interval: IntervalMethod) -> Estimate:
        check = self._check
        if check.definition.raters == "two" and ratings.n_raters > 2:
            instead = "icc" if check.definition.scores else "fleiss_kappa or krippendorff_alpha"
            raise DataError(
                f"{check.statistic} compares two raters, but there are {ratings.n_raters:,}: "
                f"{listed(ratings.rater_names, 6)}. Use {instead}, choose two with `raters`, "
                "or set `per: pair`."
            )
        return check.definition.compute(
            ratings,
            self._options,
            confidence=check.confidence,
            interval=interval,
            against_gold=check.reference == "gold",
        )

    def _refuse_anonymous(self) -> None:
        check = self._check
        unnamed = "but this data does not name them. Name their column as `rater`"
        names_one = check.candidates or check.reference not in (None, "gold", "consensus")
        if check.per in ("rater", "pair") or names_one:
            raise DataError(f"The check tells raters apart, {unnamed}.")
        if self._needs_raters and not check.reference:
            scores = check.definition.scores
            instead = "icc with `model: oneway`" if scores else "fleiss_kappa or krippendorff_alpha"
            raise DataError(
                f"{check.statistic} needs to know the raters, {unnamed}, or use {instead}."
            )
