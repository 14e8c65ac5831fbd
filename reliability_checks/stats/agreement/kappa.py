"""The kappa family: one routine, with a chance model and weights plugged in.

Each is (pa - pe) / (1 - pe), where pa is the mean agreement between two ratings of an item and pe
is what chance would give (Gwet 2014, Handbook of Inter-Rater Reliability). Each is undefined when
fewer than two items were rated twice, or when those items have only one label.
"""

from math import sqrt

import numpy as np

from reliability_checks.codes import Floats
from reliability_checks.errors import UndefinedStatistic
from reliability_checks.findings import Finding
from reliability_checks.frozen import Frozen, replace
from reliability_checks.kinds.distances import Distance
from reliability_checks.kinds.metrics import distance_for
from reliability_checks.ratings import Ratings
from reliability_checks.stats.agreement import chance
from reliability_checks.stats.agreement.coefficient import (
    Coefficient,
    rare_label_advice,
)
from reliability_checks.stats.agreement.cross_table import cross_table
from reliability_checks.stats.agreement.disagreement import Disagreement, require_distinct_labels
from reliability_checks.stats.agreement.patterns import RatedOnce, condensed
from reliability_checks.stats.agreement.significance import pooled_test, two_rater_test
from reliability_checks.stats.agreement.two_labels import two_labels
from reliability_checks.stats.catalog import IntervalMethod, Weights, weights_metric
from reliability_checks.stats.estimate import Counts, Estimate
from reliability_checks.stats.influence import Influence
from reliability_checks.stats.matches.shares import accuracy


class Kappa(Frozen):
    """A member of the family. Call it on ratings."""

    label: str
    chance_model: chance.ChanceModel
    weighted_label: str | None = None
    """The label under weights, in which `{}` stands for their kind."""
    two_raters: bool = False

    def __call__(
        self,
        ratings: Ratings,
        *,
        confidence: float = 0.95,
        interval: IntervalMethod = "calibrated",
        weights: Weights = "none",
        rated_once: RatedOnce = "drop",
        must_vary: bool = True,
    ) -> Estimate:
        named = self.chance_model is chance.own_chance
        used, counts = condensed(
            ratings, interval, keep_raters=named, rated_once=rated_once, must_vary=must_vary
        )
        distance = distance_for(used, weights_metric(weights))
        if must_vary:
            require_distinct_labels(used, distance)
        fitted = self._fit(used, distance, self._label(weights), counts)
        from_margins = self.chance_model in (chance.own_chance, chance.pooled_chance)
        table, test = cross_table(used, distance, self.chance_model), None
        if table and from_margins and used.are_all_shared:
            test = two_rater_test(fitted.value, table)
        elif self.chance_model is chance.pooled_chance and weights == "none":
            test = pooled_test(fitted.value, used) if used.are_all_shared else None
        left_out = _incomplete_pairs(ratings) if self.two_raters else ()
        estimate = fitted.estimate(
            confidence,
            interval,
            is_correlation=from_margins,
            test=test,
            matrices=table,
            two_labels=two_labels(table, against_reference=bool(ratings.units)) if table else None,
            findings=left_out,
            advice=rare_label_advice(used, fitted.fit) if from_margins else (),
        )
        if not (ratings.units and self.chance_model is chance.no_chance and weights == "none"):
            return estimate
        # Against a reference this is accuracy, whose limits know which ratings share an item.
        share = accuracy(ratings, confidence=confidence, interval=interval)
        findings = share.findings + left_out
        return replace(estimate, interval=share.interval, se=share.se, findings=findings)

    def influence(
        self, ratings: Ratings, *, weights: Weights = "none", rated_once: RatedOnce = "drop"
    ) -> Influence:
        used = ratings if rated_once == "keep" else ratings.shared()
        distance = distance_for(used, weights_metric(weights))
        fitted = self._fit(used, distance, self.label, Counts.of(used))
        return fitted.fit.influence_of(used, fitted.floor)

    def _label(self, weights: Weights) -> str:
        if weights == "none" or self.weighted_label is None:
            return self.label
        return self.weighted_label.format(
            weights.capitalize() if isinstance(weights, str) else "Weighted"
        )

    def _fit(self, ratings: Ratings, distance: Distance, label: str, counts: Counts) -> Coefficient:
        within = distance.within_items(ratings)
        by_chance = self.chance_model(ratings, distance)
        paired = None if ratings.are_all_shared else ratings.sizes >= 2

        def weight(frequency: Floats) -> Floats | float:
            if paired is None:
                return 1.0
            if not (compared := frequency @ paired):
                raise UndefinedStatistic("No item was rated twice.")
            return np.where(paired, float(frequency.sum() / compared), 0.0)

        def refit(frequency: Floats) -> Disagreement:
            return Disagreement.of(within, weight(frequency), frequency, by_chance(frequency))

        fit = refit(ratings.frequency)
        # With items rated once, Gwet's published variance has this extra term.
        surplus = (weight(ratings.frequency) - 1) * (1 - fit.ratio)
        variance = fit.variance(fit.influence - surplus)
        # Fleiss, Cohen and Everitt's variance is the same linearisation, over n instead of n - 1.
        cohen = self.two_raters and self.chance_model is chance.own_chance
        return Coefficient(
            label=label,
            fit=fit,
            counts=counts,
            refit=refit,
            work=ratings.n_ratings + distance.work,
            se=sqrt(variance * (1 - 1 / fit.items) if cohen else variance),
            normal=cohen,
            floor=0.0 if self.chance_model is chance.no_chance else -1.0,
        )


cohen_kappa = Kappa("Cohen's kappa", chance.own_chance, "{} kappa", two_raters=True)
scott_pi = Kappa("Scott's pi", chance.pooled_chance, "{} pi", two_raters=True)
fleiss_kappa = Kappa("Fleiss' kappa", chance.pooled_chance, "{} Fleiss")
conger_kappa = Kappa("Conger's kappa", chance.own_chance, "{} Conger")
gwet_ac = Kappa("Gwet's AC1", chance.gwet_chance, "Gwet's AC2")
brennan_prediger = Kappa("Brennan-Prediger", chance.uniform_chance, "{} B-P")
percent_agreement = Kappa("Agreement", chance.no_chance, "Wtd. agreement")


def _incomplete_pairs(ratings: Ratings) -> tuple[Finding, ...]:
    if ratings.are_all_shared:
        return ()
    return (
        Finding.of("incomplete_pairs", items=round(ratings.frequency[ratings.sizes < 2].sum())),
    )
