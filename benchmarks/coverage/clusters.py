"""Designs whose items come in clusters, and the population that differences are drawn from too.

Each item has a normal true score, which raters see with normal error. Labels are cuts of the
scores. A true value is that of a million independent items, which is within about 0.001.
"""

import itertools
import zlib
from collections.abc import Iterator
from functools import cache, partial
from typing import Any

import numpy as np

from benchmarks.coverage.study import CONFIDENCE, Design, Limits
from reliability_checks.codes import Floats, Ints
from reliability_checks.frozen import Frozen, replace
from reliability_checks.ratings import Names, Ratings, Scale
from reliability_checks.stats.catalog import STATISTICS, IntervalMethod
from reliability_checks.stats.clusters import widened

POPULATION = 1_000_000
CUTS = {"even labels": [0.0], "90/10 labels": [1.3], "grades": [-1.2, -0.4, 0.4, 1.2]}
LIKENESS = ("none", "difficulty", "one in five hard", "level", "leniency", "all")
"""What the items of a cluster have in common."""
SHAPES = ((10, 25), (20, 5), (20, 100), (50, 25))
"""Clusters, and their mean number of items."""
FAMILIES: dict[str, tuple[str, dict[str, Any], int, tuple[str, ...]]] = {
    "cohen": ("cohen_kappa", {}, 2, ("even labels", "90/10 labels")),
    "fleiss": ("fleiss_kappa", {}, 3, ("even labels", "90/10 labels", "grades")),
    "alpha-ordinal": ("krippendorff_alpha", {"level": "ordinal"}, 3, ("grades",)),
    "accuracy": ("accuracy", {}, 2, ("even labels", "grades")),
    "recall": ("recall", {}, 2, ("even labels", "90/10 labels")),
    "f1": ("f1", {}, 3, ("even labels", "90/10 labels")),
    "icc": ("icc", {"model": "twoway_mixed"}, 3, ("scores",)),
    "cronbach": ("cronbach_alpha", {}, 3, ("scores",)),
    "pearson": ("pearson_r", {}, 2, ("scores",)),
    "kendall": ("kendall_w", {}, 3, ("scores",)),
    "sem": ("sem", {"model": "twoway_mixed"}, 3, ("scores",)),
    "limits": ("limits_of_agreement", {}, 2, ("scores",)),
}


class Population(Frozen):
    scale: str
    errors: tuple[float, ...]
    """Each rater's standard deviation on a usual item. The true scores have 1."""
    likeness: str = "none"
    shared_error: float = 0.0
    """How much the errors of the first two raters correlate."""

    def sample(self, sizes: Ints, rng: np.random.Generator) -> Ratings:
        """Of clusters of these sizes."""
        cluster = np.arange(len(sizes)).repeat(sizes)
        scores = self._scores(cluster, rng)
        if self.scale == "scores":
            levels, value = np.unique(scores.round(3).ravel(), return_inverse=True)
            scale = Scale.of_numbers(levels)
        else:
            # The first label is the one for high scores, which is the rare one.
            cuts = CUTS[self.scale]
            value = len(cuts) - np.digitize(scores.ravel(), cuts)
            scale = replace(Scale.of_numbers(np.arange(len(cuts) + 1.0)), declared=True)
            scale = scale if cuts[1:] else Scale.yes_or_no("yes")
        item, rater = np.indices(scores.shape).reshape(2, -1)
        names = Names(len(cluster), str, clusters=Names(len(sizes), str).take(cluster))
        raters = Names(len(self.errors), str)
        return Ratings.build(item, rater, value, scale, item_names=names, rater_names=raters)

    def _scores(self, cluster: Ints, rng: np.random.Generator) -> Floats:
        count, raters = cluster[-1] + 1, len(self.errors)

        def normal(width: int, common: float) -> Floats:
            own, shared = rng.normal(size=(len(cluster), width)), rng.normal(size=(count, width))
            return np.sqrt(1 - common) * own + np.sqrt(common) * shared[cluster]

        def has(name: str) -> bool:
            return self.likeness in (name, "all")

        # Each cluster's amount of disagreement, as a multiple of the mean.
        amount = np.ones(count)
        if has("difficulty"):
            amount = rng.lognormal(-0.18, 0.6, count)
        elif has("one in five hard"):
            amount = np.where(rng.random(count) < 0.2, 4, 1) / 1.6
        spread = np.sqrt(amount) if self.scale == "scores" else amount
        noise = normal(raters, 0.3 * has("leniency"))
        noise[:, 1] *= np.sqrt(1 - self.shared_error**2)
        noise[:, 1] += self.shared_error * noise[:, 0]
        return normal(1, 0.4 * has("level")) + noise * spread[cluster, None] * self.errors

    def everyone(self) -> Ratings:
        return self.sample(np.ones(POPULATION, dtype=np.intp), np.random.default_rng(1))


def cluster_sizes(clusters: int, size: int, uneven: bool, rng: np.random.Generator) -> Ints:
    """Uneven sizes are log-normal: of 20, the largest is typically 20 times the smallest."""
    sizes = size * rng.lognormal(-0.32, 0.8, clusters) if uneven else np.full(clusters, size)
    return np.ceil(sizes).astype(np.intp)


def designs() -> Iterator[Design]:
    """Each family meets every likeness twice. The other factors are dealt evenly."""
    for family, (statistic, options, raters, scales) in FAMILIES.items():
        rng, likenesses = np.random.default_rng(zlib.crc32(family.encode())), LIKENESS * 2
        dealt = [
            [factor[turn % len(factor)] for turn in rng.permutation(len(likenesses))]
            for factor in (SHAPES, (False, True), scales, (0.25, 0.6))
        ]
        chosen = [*zip(likenesses, *dealt, strict=True)]
        chosen += itertools.product(["one in five hard"], SHAPES[2:3], [False], scales[:1], [0.25])
        for likeness, (clusters, size), uneven, scale, error in dict.fromkeys(chosen):
            is_exact = STATISTICS[statistic].needs_reference
            population = Population(scale, (error, 0) if is_exact else (error,) * raters, likeness)
            yield Design(
                f"clusters-{family}",
                f"{clusters} {'uneven ' * uneven}clusters, {scale}, error {error}, {likeness}",
                clusters * size,
                cache(partial(_truth, population, statistic, options)),
                partial(_sample, population, clusters, size, uneven),
                statistic,
                options,
                _limits,
            )


def _sample(
    population: Population, clusters: int, size: int, uneven: bool, rng: np.random.Generator
) -> Ratings:
    return population.sample(cluster_sizes(clusters, size, uneven, rng), rng)


def _truth(population: Population, name: str, options: dict[str, Any]) -> float:
    statistic, ratings = STATISTICS[name], population.everyone()
    options = {**statistic.options, **options}
    return statistic.compute(ratings, options, confidence=CONFIDENCE, interval="classic").value


def _limits(design: Design, ratings: Ratings, method: IntervalMethod) -> Limits:
    """The textbook interval takes the items to be independent."""
    statistic = STATISTICS[design.statistic]
    options = {**statistic.options, **design.options}
    estimate = statistic.compute(ratings, options, confidence=CONFIDENCE, interval=method)
    if method == "calibrated":
        estimate = widened(estimate, statistic.influence_on(ratings, options), "", classic=False)
    return estimate.value, estimate.interval.lower, estimate.interval.upper
