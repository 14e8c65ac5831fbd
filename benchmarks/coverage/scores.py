"""Simulated designs for the statistics of scores. Every score has variance 1."""

import math
from collections.abc import Iterator

import numpy as np

from benchmarks.coverage.study import Design
from reliability_checks.codes import Floats
from reliability_checks.frozen import Frozen
from reliability_checks.ratings import Covariate, Names, Ratings, Scale
from reliability_checks.stats.spearman_brown import reliability_of_mean

NOT_NORMAL = ("hard items", "skewed", "1 to 5", "0/1 even", "0/1 at 90/10")
_LABEL_SHARES = {
    "1 to 5": (0.1, 0.2, 0.4, 0.2, 0.1),
    "0/1 even": (0.5, 0.5),
    "0/1 at 90/10": (0.9, 0.1),
}


class Study(Frozen):
    """`icc` is the items' share of the variance, and `bias` the raters' share of the rest."""

    items: int
    raters: int
    icc: float
    shape: str = "normal"
    bias: float = 0.0
    fixed: bool = False
    per_item: tuple[int, int] | None = None
    """The fewest and most raters of an item, when there are gaps."""
    trend: float = 0.0
    """A change per rater, taken as a visit, which the model is given as a fixed effect."""

    @property
    def consistency(self) -> float:
        return self.icc / (1 - self.bias * (1 - self.icc))

    def describe(self) -> str:
        parts = [self.shape, f"{self.raters} raters", f"item share {self.icc}"]
        if self.bias:
            parts.append(f"{self.bias:.0%} of error from rater level")
        if self.per_item:
            parts.append("{} to {} per item".format(*self.per_item))
        return ", ".join(parts)

    def sample(self, rng: np.random.Generator) -> Ratings:
        scores = self._labels(rng) if self.shape in _LABEL_SHARES else self._scores(rng)
        rated = np.ones(scores.shape, dtype=np.bool_)
        if self.per_item:
            sizes = rng.integers(*self.per_item, size=(self.items, 1), endpoint=True)
            rated = rng.random(scores.shape).argsort(axis=1) < sizes
        item, rater = np.nonzero(rated)
        levels, value = np.unique(scores[rated] + self.trend * rater, return_inverse=True)
        visits = Covariate(rater, Scale.of_numbers(np.arange(float(self.raters))))
        return Ratings.build(
            item,
            rater,
            value,
            Scale.of_numbers(levels),
            item_names=Names(self.items, str),
            rater_names=Names(self.raters, str),
            covariates={"visit": visits} if self.trend else {},
        )

    def _scores(self, rng: np.random.Generator) -> Floats:
        size = (self.items, self.raters + 1)
        draws = rng.gamma(2, 0.5**0.5, size) if self.shape == "skewed" else rng.normal(size=size)
        item, noise = draws[:, :1], draws[:, 1:]
        if self.shape == "hard items":
            # One item in five has three times the others' error.
            noise = noise * np.where(rng.random((self.items, 1)) < 0.2, 3, 1) / math.sqrt(2.6)
        rater = np.arange(self.raters) / np.arange(self.raters).std(ddof=1)
        if not self.fixed:
            rater = rng.normal(size=self.raters)
        error = math.sqrt(self.bias) * rater + math.sqrt(1 - self.bias) * noise
        return math.sqrt(self.icc) * item + math.sqrt(1 - self.icc) * error

    def _labels(self, rng: np.random.Generator) -> Floats:
        """Each rater sees the item's own label, or else guesses from the same shares."""
        shares = _LABEL_SHARES[self.shape]
        draws = rng.choice(len(shares), (self.items, self.raters + 1), p=shares).astype(np.float64)
        sees = rng.random((self.items, self.raters)) < math.sqrt(self.icc)
        return np.where(sees, draws[:, :1], draws[:, 1:])


def designs() -> list[Design]:
    return [*_complete(), *_incomplete(), *_others()]


def _design(family: str, study: Study, truth: float, statistic: str, **options: object) -> Design:
    if study.shape != "normal":
        family += "_not_normal"
    return Design(family, study.describe(), study.items, truth, study.sample, statistic, options)


def _grid(raters: tuple[int, ...]) -> Iterator[tuple[int, int, float, str]]:
    """Each size with each panel on normal scores, then each other shape at three sizes."""
    truths = (0.4, 0.8, 0.6, 0.9)
    for row, items in enumerate((20, 50, 200, 1000)):
        for column, count in enumerate(raters):
            yield items, count, truths[(row + column) % 4], "normal"
    for row, shape in enumerate(NOT_NORMAL):
        for column, items in enumerate((20, 50, 200)):
            count = raters[(row + column) % len(raters)]
            yield items, count, truths[(row + 2 * column + column // 2) % 4], shape


def _complete() -> Iterator[Design]:
    for items, raters, icc, shape in _grid((2, 3, 10)):
        study = Study(items, raters, icc, shape)
        yield _design("icc_oneway", study, icc, "icc", model="oneway")
        biases = (0.0,) if shape in _LABEL_SHARES else (0.1, 0.5) if shape == "normal" else (0.3,)
        for bias in biases:
            study = Study(items, raters, icc, shape, bias)
            yield _design("icc_random", study, icc, "icc")
            study = Study(items, raters, icc, shape, bias, fixed=True)
            yield _design("icc_fixed", study, icc, "icc", model="twoway_mixed")
        yield _design("icc_consistency", study, study.consistency, "icc", type="consistency")
        alpha = reliability_of_mean(study.consistency, raters)
        yield _design("cronbach_alpha", study, alpha, "cronbach_alpha")


def _incomplete() -> Iterator[Design]:
    for items, raters, per_item, icc, shape in (
        (20, 3, (2, 3), 0.8, "normal"),
        (20, 10, (2, 4), 0.4, "normal"),
        (50, 5, (1, 3), 0.6, "normal"),
        (50, 30, (2, 3), 0.9, "normal"),
        (200, 3, (2, 2), 0.8, "normal"),
        (1000, 10, (2, 5), 0.6, "normal"),
        (50, 5, (2, 4), 0.8, "hard items"),
        (50, 5, (2, 4), 0.6, "skewed"),
        (50, 5, (2, 4), 0.8, "0/1 at 90/10"),
    ):
        bias = 0.0 if shape in _LABEL_SHARES else 0.5
        study = Study(items, raters, icc, shape, per_item=per_item)
        yield _design("gaps_oneway", study, icc, "icc", model="oneway")
        study = Study(items, raters, icc, shape, bias, per_item=per_item)
        yield _design("gaps_random", study, icc, "icc")
        yield _design("gaps_consistency", study, study.consistency, "icc", type="consistency")
        if shape == "normal":
            yield _design("gaps_moments", study, icc, "icc", method="anova")
        study = Study(items, raters, icc, shape, bias, fixed=True, per_item=per_item)
        yield _design("gaps_fixed", study, icc, "icc", model="twoway_mixed")


def _others() -> Iterator[Design]:
    for items, raters, icc, shape in _grid((2, 3, 10)):
        if shape == "normal" or shape in _LABEL_SHARES:
            ranks = 6 / math.pi * math.asin(icc / 2) if shape == "normal" else icc
            w = (1 + (raters - 1) * ranks) / raters
            yield _design("kendall_w", Study(items, raters, icc, shape), w, "kendall_w")
        gaps = (raters // 2 + 1, raters) if raters > 2 else None
        study = Study(items, raters, icc, shape, per_item=gaps, trend=0.5)
        yield _design("mixed_icc", study, icc, "mixed_icc", fixed_effects=("visit",))
    for items, raters, icc, shape in dict.fromkeys(_grid((2, 2, 2))):
        study = Study(items, raters, icc, shape, 0.0 if shape in _LABEL_SHARES else 0.3, fixed=True)
        yield _design("pearson_r", study, study.consistency, "pearson_r")
        yield _design("lin_ccc", study, icc, "lin_ccc")
