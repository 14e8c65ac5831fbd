"""Designs for the kappa family and Krippendorff's alpha.

An item has a true label and is easy or hard; given those, raters answer independently. So any
coefficient's true value follows exactly from the raters' tables of answer probabilities.
"""

import itertools
import zlib
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from scipy.optimize import brentq

from benchmarks.coverage.study import Design
from reliability_checks.codes import Floats
from reliability_checks.frozen import Frozen
from reliability_checks.ratings import Names, Ratings, Scale

TRUTHS = (0.4, 0.6, 0.8, 0.9)
ITEMS = (20, 50, 200, 1000)
RATERS = (2, 3, 5, 10)
BEHAVIOURS = ("alike", "hard items", "biased raters")
GAP_SHARE = 0.3
DESIGNS_PER_CELL = 2

# Label shares, and whether an error lands near the true label instead of anywhere.
LABELS = {
    "2 even labels": ([0.5, 0.5], False),
    "90/10 labels": ([0.9, 0.1], False),
    "5 even labels": ([0.2] * 5, False),
    "5 even grades, near misses": ([0.2] * 5, True),
    "90/10 grades, near misses": ([0.9, 0.04, 0.03, 0.02, 0.01], True),
    "21 bell-shaped scores, near misses": (np.exp(-(np.linspace(-3, 3, 21) ** 2) / 2), True),
    "8 even sets": ([1] * 8, False),
    "90/10 sets": ([0.02, 0.9, 0.02, 0.02, 0.01, 0.01, 0.01, 0.01], False),
}
_NOMINAL, _ORDERED, _SETS = list(LABELS)[:3], list(LABELS)[2:6], list(LABELS)[6:]
_TAGS = tuple(frozenset(t for bit, t in enumerate("abc") if code >> bit & 1) for code in range(8))

FAMILIES: dict[str, tuple[str, dict[str, Any], list[str]]] = {
    "cohen": ("cohen_kappa", {}, _NOMINAL),
    "cohen-linear": ("cohen_kappa", {"weights": "linear"}, _ORDERED),
    "cohen-quadratic": ("cohen_kappa", {"weights": "quadratic"}, _ORDERED),
    "scott": ("scott_pi", {}, _NOMINAL),
    "fleiss": ("fleiss_kappa", {}, _NOMINAL),
    "fleiss-quadratic": ("fleiss_kappa", {"weights": "quadratic"}, _ORDERED),
    "conger": ("conger_kappa", {}, _NOMINAL),
    "light": ("light_kappa", {}, _NOMINAL),
    "gwet-ac1": ("gwet_ac", {}, _NOMINAL),
    "gwet-ac2": ("gwet_ac", {"weights": "quadratic"}, _ORDERED),
    "brennan-prediger": ("brennan_prediger", {}, _NOMINAL),
    "percent": ("percent_agreement", {}, _NOMINAL),
    "alpha-nominal": ("krippendorff_alpha", {"level": "nominal"}, _NOMINAL),
    "alpha-ordinal": ("krippendorff_alpha", {"level": "ordinal"}, _ORDERED),
    "alpha-interval": ("krippendorff_alpha", {"level": "interval"}, _ORDERED),
    "alpha-ratio": ("krippendorff_alpha", {"level": "ratio"}, _ORDERED),
    "alpha-jaccard": ("krippendorff_alpha", {"level": "jaccard"}, _SETS),
    "alpha-masi": ("krippendorff_alpha", {"level": "masi"}, _SETS),
}

# The designs that came nearest to missing a target in a wider search: always run.
_HARDEST = {
    "cohen": [(0.8, 200, "90/10 labels", 2, "alike", False)],
    "cohen-quadratic": [(0.8, 200, "90/10 grades, near misses", 2, "hard items", False)],
    "fleiss-quadratic": [
        (0.8, 200, "90/10 grades, near misses", 5, "hard items", True),
        (0.8, 50, "5 even labels", 2, "biased raters", False),
    ],
    "gwet-ac2": [(0.4, 50, "5 even grades, near misses", 3, "alike", True)],
}


class Population(Frozen):
    kinds: Floats
    """The share of each kind of item."""
    answers: Floats
    """The probability of each label, by rater and kind of item."""


def designs() -> Iterator[Design]:
    """Cross family, true value and items in full, and deal out the other factors evenly."""
    for family, (statistic, options, labels) in FAMILIES.items():
        panels = (2,) if statistic in ("cohen_kappa", "scott_pi") else RATERS
        cells = list(itertools.product(TRUTHS, ITEMS)) * DESIGNS_PER_CELL
        rng = np.random.default_rng(zlib.crc32(family.encode()))
        dealt = [
            [factor[turn % len(factor)] for turn in rng.permutation(len(cells))]
            for factor in (labels, panels, BEHAVIOURS, (False, True))
        ]
        chosen = [(*cell, *others) for cell, *others in zip(cells, *dealt, strict=True)]
        chosen += _HARDEST.get(family, [])
        made = [_design(family, statistic, options, *factors) for factors in chosen]
        yield from {(design.description, design.items): design for design in made}.values()


def _design(
    family: str,
    statistic: str,
    options: dict[str, Any],
    target: float,
    items: int,
    labels: str,
    raters: int,
    behaviour: str,
    gaps: bool,
) -> Design:
    gaps = gaps and raters > 2
    metric = options.get("weights") or options.get("level") or "nominal"
    at = partial(_population, labels, raters, behaviour)
    # Guessing alone can give percent agreement or AC1 more than the target: then aim kappa at it.
    aimed = statistic if _truth(at(1), statistic, metric) < target else "fleiss_kappa"
    population = at(brentq(lambda error: _truth(at(error), aimed, metric) - target, 1e-6, 1))
    truth = _truth(population, statistic, metric)
    size = population.answers.shape[2]
    names = Names(size, str)
    scale = Scale(names, np.arange(1.0, size + 1), True, _TAGS if labels in _SETS else None)
    return Design(
        family,
        f"true {truth:.2f}, {raters} raters, {labels}, {behaviour}{', gaps' if gaps else ''}",
        items,
        truth,
        partial(_sample, population, scale, items, gaps),
        statistic,
        options,
    )


def _population(labels: str, raters: int, behaviour: str, error: float) -> Population:
    """Raters who are perfect at `error` 0, and ignore the item at 1."""
    weights, near = LABELS[labels]
    shares = np.array(weights) / np.sum(weights)
    place = np.linspace(0, 1, len(shares))
    leans = np.linspace(-1, 1, raters) if behaviour == "biased raters" else np.zeros(raters)

    def answers(error: float, lean: float) -> Floats:
        error **= 1 + lean / 3
        guess = shares * np.exp(1.5 * lean * place)
        if near:
            table = guess * np.exp(-((place[:, None] - place) ** 2) * (1 - error) / error**2)
        else:
            table = (1 - error) * np.eye(len(shares)) + error * guess / guess.sum()
        return table / table.sum(axis=1, keepdims=True)

    if behaviour != "hard items":
        return Population(shares, np.array([answers(error, lean) for lean in leans]))
    # Nearly all the disagreement comes from a few items on which everyone guesses.
    both = np.vstack([answers(error / 10, 0), answers(1, 0)])
    return Population(np.append(shares * (1 - error), shares * error), np.array([both] * raters))


def _truth(population: Population, statistic: str, metric: str) -> float:
    margins = population.kinds @ population.answers
    pooled = margins.mean(axis=0)
    distance, size = _distances(metric, pooled), len(pooled)
    pairs = np.triu_indices(len(margins), 1)
    observed = np.einsum(
        "c,gck,hck->gh", population.kinds, population.answers @ distance, population.answers
    )[pairs]
    own = (margins @ distance @ margins.T)[pairs]
    expected = {
        "cohen_kappa": own.mean(),
        "conger_kappa": own.mean(),
        "light_kappa": own,
        "gwet_ac": 1 - (1 - distance).sum() / (size * (size - 1)) * (pooled @ (1 - pooled)),
        "brennan_prediger": distance.mean(),
        "percent_agreement": 1,
    }.get(statistic, pooled @ distance @ pooled)
    return float(1 - (observed / expected).mean())


def _distances(metric: str, shares: Floats) -> Floats:
    if metric in ("jaccard", "masi"):
        return np.array([[_set_distance(a, b, metric) for a in _TAGS] for b in _TAGS])
    x = np.cumsum(shares) - shares / 2 if metric == "ordinal" else np.arange(1.0, len(shares) + 1)
    gap = np.abs(x[:, None] - x)
    table = {"nominal": np.sign(gap), "linear": gap, "ratio": (gap / (x[:, None] + x)) ** 2}.get(
        metric, gap**2
    )
    return table / table.max()


def _set_distance(a: frozenset[str], b: frozenset[str], metric: str) -> float:
    if a == b:
        return 0
    nested = 1 if metric == "jaccard" else 2 / 3 if a < b or b < a else 1 / 3
    return 1 - nested * len(a & b) / len(a | b)


def _sample(
    population: Population, scale: Scale, items: int, gaps: bool, rng: np.random.Generator
) -> Ratings:
    raters = len(population.answers)
    kind = np.arange(len(population.kinds)).repeat(rng.multinomial(items, population.kinds))
    # Gaps spare two random ratings of each item, so that every item counts.
    draws = rng.random((items, raters))
    spared = draws >= np.sort(draws, axis=1)[:, -2:-1]
    item, rater = np.nonzero(spared | (draws >= (GAP_SHARE if gaps else 0)))
    # One sorted search serves every table once table t's cumulative shares are shifted by t.
    size, table = len(scale), rater * len(population.kinds) + kind[item]
    edges = np.cumsum(population.answers)
    value = np.clip(edges.searchsorted(table + rng.random(len(item))) - table * size, 0, size - 1)
    return Ratings.build(
        item, rater, value, scale, item_names=Names(items, str), rater_names=Names(raters, str)
    )
