"""Designs for accuracy, recall, precision and F1.

Each item has its own error rate, and given that, raters err independently. So errors are
correlated by item unless all items have the same rate. A label is added in error as often as it
is missed, which makes accuracy, recall, precision and F1 against gold all 1 minus the mean rate.
"""

import itertools
import zlib
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from scipy.special import betaincinv

from benchmarks.coverage.study import Design
from reliability_checks.codes import Floats
from reliability_checks.config.models import Check
from reliability_checks.frozen import Frozen
from reliability_checks.gate.comparison import Panel
from reliability_checks.kinds.labels import Labels
from reliability_checks.kinds.sets import LabelSets
from reliability_checks.ratings import Names, Ratings, Scale

ERROR_RATES = (0.3, 0.2, 0.1, 0.05, 0.02)
ITEMS = (20, 50, 200, 1000)
PANELS = ((1, 1), (2, 2), (3, 3), (10, 10), (30, 30), (1, 10))
"""The fewest and the most ratings of an item."""
_AGAINST_GOLD = Check(name="audit", dataset="simulated", statistic="accuracy", min=0)
_TAGS = "abcd"
_SETS = tuple(frozenset(t for bit, t in enumerate(_TAGS) if code >> bit & 1) for code in range(16))

Difficulty = tuple[Floats, Floats]
"""The share of each kind of item, and its error rate."""


def _varied(error: float, correlation: float) -> Difficulty:
    """Beta-distributed rates, at which two raters' errors on one item have this correlation."""
    size, points = 1 / correlation - 1, (np.arange(2000) + 0.5) / 2000
    return np.full(2000, 1 / 2000), betaincinv(error * size, (1 - error) * size, points)


def some_hard(error: float, rate: float, part: float) -> Difficulty:
    """A `part` of all errors is made on hard items, where a rating is wrong at this `rate`."""
    hard = part * error / rate
    return np.array([1 - hard, hard]), np.array([(1 - part) * error / (1 - hard), rate])


ERRORS: dict[str, Callable[[float], Difficulty]] = {
    "independent errors": lambda error: (np.ones(1), np.array([error])),
    "errors that correlate 0.1": partial(_varied, correlation=0.1),
    "errors that correlate 0.4": partial(_varied, correlation=0.4),
    "hard items": partial(some_hard, rate=0.5, part=0.9),
    "shared mistakes": partial(some_hard, rate=1, part=1),
}


class Task(Frozen):
    statistic: str
    prevalence: float
    """The share of the items that have a label."""
    are_sets: bool = False
    has_gold: bool = True


FAMILIES = {
    "accuracy": Task("accuracy", 0.5),
    "recall": Task("recall", 0.2),
    "precision": Task("precision", 0.2),
    "f1": Task("f1", 0.2),
    "f1-between-raters": Task("f1", 0.2, has_gold=False),
    "recall-sets": Task("recall", 0.4, are_sets=True),
    "precision-sets": Task("precision", 0.4, are_sets=True),
    "f1-sets": Task("f1", 0.4, are_sets=True),
    "f1-sets-between-raters": Task("f1", 0.4, are_sets=True, has_gold=False),
}

# The designs that came nearest to missing the target in a wider search: always run.
_HARDEST = {
    "accuracy": [
        ("shared mistakes", 50, 0.065, (30, 30)),
        ("errors that correlate 0.4", 20, 0.2, (30, 30)),
    ],
    "precision": [("hard items", 20, 0.3, (10, 10))],
    "f1-between-raters": [("hard items", 20, 0.3, (30, 30))],
    "recall-sets": [("errors that correlate 0.4", 20, 0.2, (30, 30))],
    "f1-sets": [("shared mistakes", 20, 0.1, (2, 2)), ("shared mistakes", 50, 0.05, (10, 10))],
    "f1-sets-between-raters": [("hard items", 20, 0.1, (2, 10))],
}


def designs() -> Iterator[Design]:
    """Cross the kinds of error with the items in full, and deal out error rates and panels."""
    for family, task in FAMILIES.items():
        panels = PANELS if task.has_gold else (*PANELS[1:-1], (2, 10))
        cells = list(itertools.product(ERRORS, ITEMS)) * (5 if family == "accuracy" else 2)
        rng = np.random.default_rng(zlib.crc32(family.encode()))
        rates, dealt = (
            [factor[turn % len(factor)] for turn in rng.permutation(len(cells))]
            for factor in (ERROR_RATES, panels)
        )
        chosen = [(*cell, *others) for cell, *others in zip(cells, rates, dealt, strict=True)]
        for factors in dict.fromkeys([*chosen, *_HARDEST.get(family, [])]):
            yield design(family, task, ERRORS[factors[0]], *factors)


def design(
    family: str,
    task: Task,
    spread: Callable[[float], Difficulty],
    errors: str,
    items: int,
    error: float,
    panel: tuple[int, int],
) -> Design:
    shares, rates = difficulty = spread(error)
    truth = 1 - shares @ rates
    if not task.has_gold:
        odds = task.prevalence / (1 - task.prevalence)
        truth = shares @ ((1 - rates) ** 2 + odds * rates**2)
    return Design(
        family,
        f"true {truth:.2f}, {panel[0]} to {panel[1]} ratings, {errors}",
        items,
        float(truth),
        partial(sample, task, difficulty, items, panel),
        task.statistic,
        {"kind": LabelSets("nominal")} if task.are_sets else {},
    )


def sample(
    task: Task, difficulty: Difficulty, items: int, panel: tuple[int, int], rng: np.random.Generator
) -> Ratings:
    shares, rates = difficulty
    sizes = rng.integers(*panel, size=items, endpoint=True)
    item, rater = np.nonzero(np.arange(panel[1]) < sizes[:, None])
    has = rng.random((items, len(_TAGS) if task.are_sets else 1)) < task.prevalence
    odds = task.prevalence / (1 - task.prevalence)
    rate = rng.choice(rates, (items, 1), p=shares) * np.where(has, 1, odds)
    marks = has[item] ^ (rng.random((len(item), has.shape[1])) < rate[item])
    if task.are_sets:
        scale, bits = Scale(Names(16, str), declared=True, sets=_SETS), 2 ** np.arange(len(_TAGS))
        value, gold = marks @ bits, has @ bits
    else:
        scale, value, gold = Scale.yes_or_no("yes"), 1 - marks[:, 0], 1 - has[:, 0]
    names = Names(items, str), Names(panel[1], str)
    ratings = Ratings.build(
        item, rater, value, scale, item_names=names[0], rater_names=names[1], gold=gold
    )
    if not task.has_gold:
        return ratings
    raters = Panel(ratings, _AGAINST_GOLD, case_sensitive=True)
    return raters.compare(raters.judged, Labels("nominal")).as_two_raters("raters")
