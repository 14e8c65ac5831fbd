"""Simulated raters with known faults, for the diagnosis study and its tests."""

from dataclasses import dataclass

import numpy as np

from reliability_checks.ratings import Names, Ratings, Scale

EVEN = (0.5, 0.5)
FIVE = (0.35, 0.25, 0.2, 0.12, 0.08)
RARE = (0.9, 0.1)


@dataclass
class Crowd:
    """Arrays of items x ratings per item. Raters are named r0, r1...; labels A, B..."""

    rng: np.random.Generator
    rater: np.ndarray
    value: np.ndarray
    truth: np.ndarray
    labels: int | None

    def of(self, rater):
        return self.rater == rater

    def guess(self, rater):
        rows = self.of(rater)
        pool = self.value.ravel() if self.labels is None else self.labels
        self.value[rows] = self.rng.choice(pool, rows.sum())
        return self

    def repeat(self, rater, value=0, share=0.97):
        self.value[self.of(rater) & (self.rng.random(self.value.shape) < share)] = value
        return self

    def swap(self, rater, first=0, second=1):
        rows = self.of(rater) & np.isin(self.value, (first, second))
        self.value[rows] = first + second - self.value[rows]
        return self

    def shift(self, rater, by):
        self.value[self.of(rater)] += by
        return self

    def excel(self, rater, accuracy):
        """Make a rater right on this share of the items that they rated."""
        rows = self.of(rater)
        slips = self.rng.random(rows.sum()) > accuracy
        wrong = self.rng.integers(1, self.labels, rows.sum()) * slips
        self.value[rows] = (self.truth[rows.any(axis=1)] + wrong) % self.labels
        return self

    def copy(self, source, copier, share=1.0):
        """Put the copier on all of the source's items, and copy this share of the ratings."""
        items = np.flatnonzero(self.of(source).any(axis=1))
        column = self.of(source)[items].argmax(axis=1)
        there = self.of(copier)[items]
        beside = np.where(there.any(axis=1), there.argmax(axis=1), column - 1)
        self.rater[items, beside] = copier
        copied = self.rng.random(len(items)) < share
        self.value[items[copied], beside[copied]] = self.value[items[copied], column[copied]]
        return self

    def likert(self):
        self.value = np.clip(np.round(self.value), -2, 2) + 3
        return self

    def ratings(self):
        items, each = self.value.shape
        if self.labels is None:
            scores, value = np.unique(self.value.ravel(), return_inverse=True)
            scale = Scale.of_numbers(scores)
        else:
            value = self.value.ravel()
            scale = Scale(Names(self.labels, lambda c: "ABCDEFGHIJ"[c] if c < 10 else f"L{c}"))
        return Ratings.build(
            np.arange(items, dtype=np.int32).repeat(each),
            self.rater.ravel().astype(np.int32),
            value.astype(np.int32),
            scale,
            item_names=Names(items, "i{}".format),
            rater_names=Names(int(self.rater.max()) + 1, "r{}".format),
        )


def assign(rng, items, raters, each, uneven=False):
    """`each` different raters for every item. Uneven workloads fall with a rater's number."""
    if each == raters:
        return np.tile(np.arange(raters), (items, 1))
    if uneven or raters < 10 * each:
        keenness = 1 / (3 + np.arange(raters)) if uneven else 1
        return np.argsort(rng.exponential(size=(items, raters)) / keenness, axis=1)[:, :each].copy()
    steps = rng.integers(1, raters // each, (items, each))
    return (rng.integers(raters, size=(items, 1)) + steps.cumsum(axis=1)) % raters


def labelled(
    seed, items, raters, each=None, *, shares=FIVE, skill=(0.7, 0.85), hard=0.0, uneven=False
):
    """Each rater sees the right label with a chance in the range `skill`, and otherwise guesses.

    On a share `hard` of the items, that chance is a third as large.
    """
    rng = np.random.default_rng(seed)
    rater = assign(rng, items, raters, each or raters, uneven)
    truth = rng.choice(len(shares), items, p=shares)
    ease = np.where(rng.random((items, 1)) < hard, 1 / 3, 1)
    sees = rng.random(rater.shape) < rng.uniform(*skill, raters)[rater] * ease
    value = np.where(sees, truth[:, None], rng.choice(len(shares), rater.shape, p=shares))
    return Crowd(rng, rater, value, truth, len(shares))


def scored(seed, items, raters, each=None, *, noise=(0.45, 0.6), levels=0.15):
    """True scores have a standard deviation of 1, and the raters' levels one of `levels`."""
    rng = np.random.default_rng(seed)
    rater = assign(rng, items, raters, each or raters)
    truth = rng.normal(size=items)
    error = rng.normal(size=rater.shape) * rng.uniform(*noise, raters)[rater]
    value = truth[:, None] + rng.normal(0, levels, raters)[rater] + error
    return Crowd(rng, rater, value, truth, None)
