"""Designs for `versus`: two judges against one reference, a judge and its peers, or two samples."""

import zlib
from collections.abc import Iterator
from functools import cache, partial
from typing import Any

import numpy as np

from benchmarks.coverage.clusters import Population, cluster_sizes
from benchmarks.coverage.study import CONFIDENCE, Design, Limits
from reliability_checks.config.models import Check, Dataset
from reliability_checks.frozen import replace
from reliability_checks.gate.comparison import Panel
from reliability_checks.kinds.resolve import kind_of
from reliability_checks.ratings import Ratings
from reliability_checks.stats.catalog import IntervalMethod
from reliability_checks.stats.clusters import widened
from reliability_checks.stats.difference import Pairing
from reliability_checks.stats.estimate import Side

OVERLAPS = ("same items", "similar judges", "half shared", "other items", "peers", "clusters")
ERRORS = ((0.3, 0.3), (0.2, 0.6), (0.6, 0.2), (0.7, 0.7))
"""Of this side and of the rival."""
ITEMS = (30, 100, 400)
FAMILIES: dict[str, tuple[str, dict[str, Any], tuple[str, ...]]] = {
    "cohen": ("cohen_kappa", {}, ("even labels", "90/10 labels", "grades")),
    "accuracy": ("accuracy", {}, ("even labels", "90/10 labels", "grades")),
    "f1": ("f1", {}, ("even labels", "90/10 labels")),
    "alpha-interval": ("krippendorff_alpha", {"level": "interval"}, ("scores",)),
    "icc": ("icc", {"model": "twoway_mixed"}, ("scores",)),
}


def designs() -> Iterator[Design]:
    """Each family meets every overlap twice. The other factors are dealt evenly."""
    for family, (statistic, options, scales) in FAMILIES.items():
        rng, overlaps = np.random.default_rng(zlib.crc32(family.encode())), OVERLAPS * 2
        dealt = [
            [factor[turn % len(factor)] for turn in rng.permutation(len(overlaps))]
            for factor in (ITEMS, ERRORS, scales)
        ]
        for overlap, items, (own, rival), scale in dict.fromkeys(
            zip(overlaps, *dealt, strict=True)
        ):
            roles = {"reference": "2", "versus": "1"}
            population = Population(scale, (own, rival, 0.1), "none", 0.95 * ("similar" in overlap))
            if overlap == "peers":
                roles = {"reference": "consensus", "versus": "peers"}
                population = replace(population, errors=(own, rival, rival, rival))
            elif overlap == "clusters":
                population, items = replace(population, likeness="all"), 20 * (items // 10)
            check = Check.of(
                {"name": "c", "statistic": statistic, "candidates": "0"} | roles | options
            )
            yield Design(
                f"differences-{family}",
                f"{overlap}, {scale}, errors {own} and {rival}",
                items,
                cache(partial(_truth, population, check)),
                partial(_sample, population, items, overlap),
                statistic,
                options,
                partial(_limits, check),
            )


def _sample(population: Population, items: int, overlap: str, rng: np.random.Generator) -> Ratings:
    if overlap == "clusters":
        return population.sample(cluster_sizes(20, items // 20, False, rng), rng)
    start = {"half shared": items // 2, "other items": items}.get(overlap, 0)
    ratings = population.sample(np.ones(start + items, dtype=np.intp), rng)
    item, rater = ratings.item, ratings.rater
    return ratings.select(~((rater == 0) & (item >= items) | (rater == 1) & (item < start)))


def _truth(population: Population, check: Check) -> float:
    own, rival = (
        check.definition.compute(each, check.options, confidence=CONFIDENCE, interval="classic")
        for each in _sides(check, population.everyone())
    )
    return own.value - rival.value


def _sides(check: Check, ratings: Ratings) -> list[Ratings]:
    panel, kind = Panel(ratings, check, case_sensitive=True), kind_of(check, Dataset())
    return [panel.compare(each, kind).as_two_raters("") for each in (panel.judged, panel.rivals)]


def _limits(check: Check, design: Design, ratings: Ratings, method: IntervalMethod) -> Limits:
    statistic, options, sides, influences = check.definition, check.options, [], []
    for side in _sides(check, ratings):
        estimate = statistic.compute(side, options, confidence=CONFIDENCE, interval=method)
        influences.append(statistic.influence_on(side, options))
        estimate = widened(estimate, influences[-1], "", classic=method == "classic")
        sides.append(Side(estimate.value, estimate.interval, estimate.counts))
    limits = Pairing(*influences, by_cluster=True).interval(*sides)
    return sides[0].estimate - sides[1].estimate, limits.lower, limits.upper
