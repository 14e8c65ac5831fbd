"""Simulated designs for replicates, errors of measurement and variance components."""

import math
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from benchmarks.coverage.study import CONFIDENCE, Design, Limits
from reliability_checks.codes import Floats
from reliability_checks.frozen import Frozen, replace
from reliability_checks.kinds.replicates import Replicates
from reliability_checks.ratings import Names, Ratings, Scale
from reliability_checks.stats.catalog import STATISTICS, IntervalMethod
from reliability_checks.stats.variance.bland_altman import REACH

NOT_NORMAL = ("hard items", "skewed", "whole numbers")
_POPULATION = 400_000


class Study(Frozen):
    """The variances are of raters, of item by rater and of replicates. That of items is 1."""

    items: int
    raters: int
    replicates: int
    variances: tuple[float, float, float]
    shape: str = "normal"
    gaps: float = 0.0
    fixed: bool = False

    def describe(self) -> str:
        sizes = f"{self.raters} {'fixed ' * self.fixed}raters x {self.replicates}"
        return f"{self.shape}, {sizes}, variances {self.variances}, {self.gaps:.0%} missing"

    @property
    def series(self) -> Replicates:
        codes = range(self.raters * self.replicates)
        series = {str(code): divmod(code, self.replicates) for code in codes}
        return Replicates(series, Names(self.raters, str), Names(self.replicates, str))

    def sample(self, rng: np.random.Generator) -> Ratings:
        scores = self._scores(rng).reshape(self.items, -1)
        item, series = np.divmod(
            np.flatnonzero(rng.random(scores.shape) >= self.gaps), scores.shape[1]
        )
        levels, value = np.unique(scores[item, series], return_inverse=True)
        names = {"item_names": Names(self.items, str), "rater_names": Names(scores.shape[1], str)}
        return Ratings.build(item, series, value, Scale.of_numbers(levels), **names)  # type: ignore[arg-type]

    def components(self) -> Floats:
        """The true variances of items, raters, their interaction and replicates."""
        if self.shape != "whole numbers":
            return np.array([1.0, *self.variances])
        # Rounding changes them, so they are found from a large sample. Raters have no levels.
        large = replace(self, items=_POPULATION, raters=2, replicates=2)
        covariance = np.cov(large._scores(np.random.default_rng(0)).reshape(_POPULATION, 4).T)
        total, own, other = (
            covariance.diagonal().mean(),
            covariance[0, 1],
            covariance[:2, 2:].mean(),
        )
        return np.array([other, 0.0, own - other, total - own])

    def _scores(self, rng: np.random.Generator) -> Floats:
        def draws(*size: int) -> Floats:
            return rng.gamma(2, 0.5**0.5, size) if self.shape == "skewed" else rng.normal(size=size)

        n, k, m = self.items, self.raters, self.replicates
        rater, interaction, error = map(math.sqrt, self.variances)
        noise = interaction * draws(n, k, 1) + error * draws(n, k, m)
        if self.shape == "hard items":
            # One item in five has three times the others' error.
            noise *= np.where(rng.random((n, 1, 1)) < 0.2, 3, 1) / math.sqrt(2.6)
        levels = np.arange(k) / np.arange(k).std(ddof=1) if self.fixed else rng.normal(size=k)
        scores: Floats = draws(n, 1, 1) + rater * levels[:, None] + noise
        return scores.round() if self.shape == "whole numbers" else scores


def designs() -> list[Design]:
    return [design for study in _studies() for design in _of(study)]


def _studies() -> Iterator[Study]:
    variances = ((0.05, 0.05, 0.05), (0.3, 0.0, 0.4), (0.0, 0.3, 0.1))
    panels = ((2, 2), (3, 3), (6, 2))
    for row, shape in enumerate(("normal", *NOT_NORMAL)):
        for column, items in enumerate((20, 50, 200)):
            rater, *others = variances[(2 * row + column) % 3]
            own = (0.0 if shape == "whole numbers" else rater, others[0], others[1])
            yield Study(items, *panels[(row + column) % 3], own, shape)
    yield Study(20, 3, 2, variances[0], gaps=0.2)
    yield Study(50, 2, 3, variances[1], gaps=0.3)
    yield Study(50, 4, 2, variances[2], "hard items", gaps=0.3)


def _of(study: Study) -> Iterator[Design]:
    def design(family: str, own: Study, truth: Any, statistic: str, **options: Any) -> Design:
        options |= {"replicates": own.series} if own.replicates > 1 else {}
        options |= {"model": "twoway_mixed"} if own.fixed and statistic in ("icc", "sem") else {}
        family += "" if own.shape == "normal" else "_not_normal"
        value = lambda: float(truth(*own.components()))  # noqa: E731
        return Design(family, own.describe(), own.items, value, own.sample, statistic, options)

    fixed = replace(study, fixed=True)
    for own in (study, fixed):
        yield design("inter_rater", own, lambda s, r, sr, e: s / (s + r + sr + e), "icc")
    intra = {"between": "replicates"}
    yield design("intra_rater", fixed, lambda s, r, sr, e: 1 - e / (s + r + sr + e), "icc", **intra)
    once = [] if study.gaps else [replace(fixed, replicates=1)]
    for own in (study, fixed, *once):
        yield design("sem", own, lambda s, r, sr, e: math.sqrt(r + sr + e), "sem")
    yield design("sem_intra", study, lambda s, r, sr, e: math.sqrt(e), "sem", **intra)
    for own in (fixed, *once):
        yield design(
            "limits_of_agreement", replace(own, raters=2), _outer_limit, "limits_of_agreement"
        )
    for at, name in () if study.gaps else ((0, "item"), (2, "interaction")):
        found = design("variance", study, lambda *all, at=at: max(all[at], 0), "sem")
        about = f"{name}, {found.description}"
        yield replace(found, description=about, limits=partial(_component, name))


def _outer_limit(item: float, rater: float, interaction: float, error: float) -> float:
    return math.sqrt(2 * rater) + REACH * math.sqrt(2 * (interaction + error))


def _component(name: str, design: Design, ratings: Ratings, method: IntervalMethod) -> Limits:
    found = STATISTICS["sem"].compute(
        ratings, design.options, confidence=CONFIDENCE, interval=method
    )
    limits = getattr(found.variance_intervals, name)
    return getattr(found.variance, name), limits.lower, limits.upper
