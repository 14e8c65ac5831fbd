"""The table of statistics, which drives validation, the schema, help and docs.

It names each function instead of importing it, so that validating a config needs no NumPy.
"""

from __future__ import annotations

from collections.abc import Mapping
from functools import cache
from importlib import import_module
from operator import attrgetter
from typing import TYPE_CHECKING, Any, Literal

from reliability_checks.frozen import Frozen, field, replace

if TYPE_CHECKING:
    from reliability_checks.codes import Mask
    from reliability_checks.kinds.kind import RatingKind
    from reliability_checks.ratings import Ratings
    from reliability_checks.stats.estimate import Estimate
    from reliability_checks.stats.influence import Influence

IntervalMethod = Literal["calibrated", "classic", "bootstrap"]
Weights = Literal["none", "linear", "quadratic"] | tuple[tuple[float, ...], ...]
Level = Literal["nominal", "ordinal", "interval", "ratio", "jaccard", "masi"]
Between = Literal["raters", "replicates"]
Options = Mapping[str, Any]
Metric = Level | Literal["linear", "quadratic"] | tuple[tuple[float, ...], ...]
"""How far apart two ratings are: the one meaning behind the options `level` and `weights`."""
KindName = Literal["labels", "grades", "scores", "sets", "regions"]

METRICS: Mapping[KindName, tuple[str, ...]] = {
    "labels": ("nominal", "matrix"),
    "grades": ("ordinal", "linear", "quadratic"),
    "scores": ("interval", "ratio"),
    "sets": ("nominal", "jaccard", "masi"),
    "regions": ("nominal",),
}
"""The metrics that suit each kind of rating."""
_CATEGORICAL: tuple[KindName, ...] = ("labels", "grades", "sets")


def weights_metric(weights: Weights) -> Metric:
    return "nominal" if weights == "none" else weights


class Statistic(Frozen):
    """One row of the table.

    `function` is `module:name` in this package, called as
    `function(ratings, confidence=..., interval=..., **options)`. `options` holds the defaults.
    """

    label: str
    summary: str
    function: str
    options: Options = field(default_factory=dict)
    raters: Literal["any", "named", "two", "ignored"] = "any"
    kinds: tuple[KindName, ...] = _CATEGORICAL
    """The kinds of rating that it takes."""
    counts_labels: bool = False
    """Whether its chance term depends on how many labels there are."""
    corrects_for_chance: bool = True
    """If not, it is defined against gold even on one label: its function takes `must_vary`."""
    blind_to_offsets: bool = False
    """Whether a rater who always scores higher by the same amount costs nothing."""
    shows_classic_interval: bool = False
    """Whether, when only the estimate is gated, it shows the interval that R and SPSS print."""
    bands: Literal["icc", "kappa"] | None = None
    counts_matches: bool = False
    """Whether the kind of rating supplies its counts: its function then takes `kind`."""
    needs_reference: bool = False
    """Whether it has no meaning between raters. The reference is then gold by default."""
    measures_error: bool = False
    """Whether it is in the units of the scores, and less is better: it is then held to `max`."""
    with_replicates: str | None = None
    """The function for ratings with replicates, if it can use them all. It takes `replicates`."""
    models_replicates: bool = False
    """Whether that function compares replicates as well as raters: it then takes `between`."""
    influence: str | None = None
    """The function that gives each item's influence, called with the ratings and the options.
    By default the method `influence` of `function`."""

    @property
    def any_bar(self) -> dict[str, float]:
        """What makes a check complete where no verdict is wanted."""
        return {"max": 0} if self.measures_error else {"min": -1}

    def metric(self, options: Options) -> Metric:
        if "weights" in options:
            return weights_metric(options["weights"])
        level: Level = options.get("level", "nominal" if self.counts_matches else "interval")
        return level

    def kind(self, options: Options, declared: KindName | None) -> KindName | None:
        """The kind of rating that it reads under these options; None if it takes no such kind.

        Sets and regions are `declared` by their dataset. Other kinds follow from the metric.
        """
        metric = self.metric(options)
        name = metric if isinstance(metric, str) else "matrix"
        offered = (declared,) if declared else ("labels", "grades", "scores")
        fitting = (k for k in self.kinds if name in METRICS[k] and k in offered)
        return next(fitting, None)

    def ignores_offsets(self, options: Options) -> bool:
        return self.blind_to_offsets or options.get("type") == "consistency"

    def needs_raters(self, options: Options) -> bool:
        return self.raters in ("named", "two") and options.get("model") != "oneway"

    def compute(
        self,
        ratings: Ratings,
        options: Options,
        *,
        confidence: float,
        interval: IntervalMethod,
        against_gold: bool = False,
        kind: RatingKind | None = None,
    ) -> Estimate:
        """With `replicates` among the options, the ratings' raters are series of them."""
        is_replicated = "replicates" in options and self.with_replicates
        function = _imported(is_replicated or self.function)
        if against_gold and not self.corrects_for_chance:
            # Raters who always give one label show nothing by agreeing, unless it is the right one.
            options = {**options, "must_vary": False}
        if self.counts_matches and kind:
            options = {**options, "kind": kind}
        options = {key: each for key, each in options.items() if key != "iou"}  # The kind has it.
        estimate: Estimate = function(ratings, confidence=confidence, interval=interval, **options)
        return estimate

    def lowered_by(self, ratings: Ratings, kind: RatingKind) -> Mask | None:
        """The items that count against it, unless every disagreement does: not so for recall."""
        is_one_sided = self.counts_matches and self.needs_reference and ratings.n_items
        return _imported(self.function).misses(ratings, kind) if is_one_sided else None

    def influence_on(
        self, ratings: Ratings, options: Options, kind: RatingKind | None = None
    ) -> Influence:
        """For ratings on which `compute` gives an estimate."""
        if self.counts_matches and kind:
            options = {**options, "kind": kind}
        function = _imported(self.influence or f"{self.function}.influence")
        influence: Influence = function(ratings, **options)
        return replace(influence, is_error=True) if self.measures_error else influence


@cache
def _imported(function: str) -> Any:
    module, name = function.split(":")
    return attrgetter(name)(import_module(f"{__package__}.{module}"))


_PAIR: Options = {"weights": "none"}
_MANY: Options = {"weights": "none", "rated_once": "drop"}
_MATCH: Options = {"label": None, "iou": None}
_MARKS: tuple[KindName, ...] = (*_CATEGORICAL, "regions")

STATISTICS: Mapping[str, Statistic] = {
    "icc": Statistic(
        "ICC",
        "Intraclass correlation of scores, on complete or incomplete designs",
        "variance.icc:icc",
        {"model": "twoway_random", "type": "agreement", "unit": "single", "method": "auto"},
        raters="named",
        kinds=("scores",),
        shows_classic_interval=True,
        bands="icc",
        influence="variance.influence:icc",
        with_replicates="variance.reliability:replicated_icc",
        models_replicates=True,
    ),
    "mixed_icc": Statistic(
        "Mixed ICC",
        "Random-intercept ICC of repeated measurements, after fixed effects",
        "variance.mixed_icc:mixed_icc",
        {"fixed_effects": (), "visit": None},
        raters="ignored",
        kinds=("scores",),
        shows_classic_interval=True,
        bands="icc",
        influence="variance.influence:mixed_icc",
    ),
    "sem": Statistic(
        "SEM",
        "The standard error of measurement, with the smallest detectable change",
        "variance.reliability:sem",
        {"model": "twoway_random", "type": "agreement", "method": "auto"},
        raters="named",
        kinds=("scores",),
        shows_classic_interval=True,
        measures_error=True,
        influence="variance.influence:sem",
        with_replicates="variance.reliability:sem",
        models_replicates=True,
    ),
    "limits_of_agreement": Statistic(
        "Outer limit",
        "Of Bland and Altman's limits for two raters' differences, the one further from zero",
        "variance.bland_altman:limits_of_agreement",
        raters="two",
        kinds=("scores",),
        shows_classic_interval=True,
        measures_error=True,
        influence="variance.influence:limits_of_agreement",
        with_replicates="variance.bland_altman:limits_of_agreement",
    ),
    "cohen_kappa": Statistic(
        "Cohen's kappa",
        "Two raters' labels, with chance from each rater's own habits",
        "agreement.kappa:cohen_kappa",
        _PAIR,
        raters="two",
        bands="kappa",
    ),
    "scott_pi": Statistic(
        "Scott's pi",
        "Two raters' labels, with chance from their pooled habits",
        "agreement.kappa:scott_pi",
        _PAIR,
        raters="two",
        bands="kappa",
    ),
    "fleiss_kappa": Statistic(
        "Fleiss' kappa",
        "Labels from any number of raters, who may change between items",
        "agreement.kappa:fleiss_kappa",
        _MANY,
        bands="kappa",
    ),
    "conger_kappa": Statistic(
        "Conger's kappa",
        "Cohen's kappa extended to a panel of named raters",
        "agreement.kappa:conger_kappa",
        _MANY,
        raters="named",
        bands="kappa",
    ),
    "light_kappa": Statistic(
        "Light's kappa",
        "The mean of Cohen's kappa over pairs of raters",
        "agreement.light:light_kappa",
        _MANY,
        raters="named",
        bands="kappa",
        influence="agreement.light:influence",
    ),
    "gwet_ac": Statistic(
        "Gwet's AC1",
        "Agreement beyond chance that stays steady when a label is rare",
        "agreement.kappa:gwet_ac",
        _MANY,
        counts_labels=True,
        bands="kappa",
    ),
    "brennan_prediger": Statistic(
        "Brennan-Prediger",
        "Agreement beyond picking labels at random",
        "agreement.kappa:brennan_prediger",
        _MANY,
        counts_labels=True,
        bands="kappa",
    ),
    "percent_agreement": Statistic(
        "Agreement",
        "The share of pairs of ratings that agree, with no allowance for chance",
        "agreement.kappa:percent_agreement",
        _MANY,
        corrects_for_chance=False,
    ),
    "accuracy": Statistic(
        "Accuracy",
        "The share of ratings that equal the reference, by default gold",
        "matches.shares:accuracy",
        counts_matches=True,
        needs_reference=True,
    ),
    "recall": Statistic(
        "Recall",
        "Of what the reference gives a label, the share that raters give it too",
        "matches.shares:recall",
        _MATCH,
        kinds=_MARKS,
        counts_matches=True,
        needs_reference=True,
    ),
    "precision": Statistic(
        "Precision",
        "Of what raters give a label, the share that the reference gives it too",
        "matches.shares:precision",
        _MATCH,
        kinds=_MARKS,
        counts_matches=True,
        needs_reference=True,
    ),
    "f1": Statistic(
        "F1",
        "Recall and precision in one; between raters, agreement on one label or on regions",
        "matches.shares:f1",
        _MATCH,
        kinds=_MARKS,
        counts_matches=True,
    ),
    "dice": Statistic(
        "Dice",
        "The share of the marked length or area that raters have in common",
        "matches.shares:dice",
        {"label": None},
        kinds=("regions",),
        counts_matches=True,
    ),
    "krippendorff_alpha": Statistic(
        "Kripp. alpha",
        "Labels, ranks, scores or label sets, with any raters and any gaps",
        "agreement.alpha:krippendorff_alpha",
        {"level": "nominal"},
        kinds=(*_CATEGORICAL, "scores"),
        bands="kappa",
        influence="agreement.alpha:influence",
    ),
    "cronbach_alpha": Statistic(
        "Cronbach's alpha",
        "Consistency of the raters' mean score",
        "variance.icc:cronbach_alpha",
        raters="named",
        kinds=("scores",),
        blind_to_offsets=True,
        bands="icc",
        influence="variance.influence:cronbach_alpha",
    ),
    "kendall_w": Statistic(
        "Kendall's W",
        "How alike the raters rank the items",
        "kendall:kendall_w",
        raters="named",
        kinds=("scores",),
        blind_to_offsets=True,
        influence="kendall:influence",
    ),
    "pearson_r": Statistic(
        "Pearson's r",
        "Correlation of two raters' scores, blind to an offset between them",
        "correlation:pearson_r",
        raters="two",
        kinds=("scores",),
        blind_to_offsets=True,
        influence="variance.influence:pearson_r",
    ),
    "lin_ccc": Statistic(
        "Lin's CCC",
        "Concordance of two raters' scores with the line of equality",
        "correlation:lin_ccc",
        raters="two",
        kinds=("scores",),
        influence="variance.influence:lin_ccc",
    ),
}
