"""Designs for F1, Dice, recall and precision of regions.

Each design draws its items from a population of simulated images, whose value is known exactly.
Raters miss boxes, mislabel them, move their edges and add others, all the more on a hard image.
"""

import itertools
import zlib
from collections.abc import Iterator
from functools import cache, partial

import numpy as np

from benchmarks.coverage.matches import ERRORS
from benchmarks.coverage.study import Design
from reliability_checks.codes import Ints
from reliability_checks.frozen import Frozen
from reliability_checks.grouped import spans
from reliability_checks.kinds.labels import Labels
from reliability_checks.kinds.overlap import Overlap
from reliability_checks.kinds.regions.geometry import Regions
from reliability_checks.kinds.regions.kind import MarkedRegions
from reliability_checks.kinds.regions.sets import RegionSets
from reliability_checks.ratings import Names, Ratings, Scale
from reliability_checks.stats.catalog import STATISTICS

ITEMS = (20, 50, 200, 1000)
ERROR_RATES = (0.3, 0.15, 0.05, 0.02)
POPULATION = 10_000
COUNTS = {
    "rare regions": lambda rng, size: rng.poisson(0.5, size),
    "one region": lambda rng, size: np.ones(size, dtype=np.int64),
    "five regions": lambda rng, size: rng.poisson(5, size),
    "a few crowded items": lambda rng, size: rng.negative_binomial(0.5, 0.1, size),
}
FAMILIES = {f"{name}-regions": name for name in ("f1", "dice", "recall", "precision")}
# The designs that came nearest to missing the target in a wider search: always run.
_HARDEST = [
    ("hard items", "a few crowded items", 0.05, 5, 0.5),
    ("shared mistakes", "one region", 0.3, 3, 2.0),
]
_LABELS = Names.of("abcd")


class Images(Frozen):
    statistic: str
    counts: str
    errors: str
    error: float
    raters: int
    """With 1, the rater is held against the true boxes."""
    spread: float
    """The standard deviation of the log of a box's area."""


class _Counted(Labels):
    """Looks up what the real kind has counted, since the same images are drawn again and again."""

    images: Images | None = None

    are_placed = True

    def overlap(self, ratings: Ratings) -> Overlap:
        whole, (size, common) = population(self.images)
        return Overlap(size[ratings.value], common[whole.item[ratings.value[ratings.starts]]])


def designs() -> Iterator[Design]:
    """Cross the kinds of error with the numbers of regions and items, and deal out the rest."""
    for family, statistic in FAMILIES.items():
        rng = np.random.default_rng(zlib.crc32(family.encode()))
        panels = (1,) if STATISTICS[statistic].needs_reference else (2, 3, 5)
        for errors, counts in itertools.product(ERRORS, COUNTS):
            error, raters, spread = map(rng.choice, (ERROR_RATES, panels, (0.5, 1.0, 2.0)))
            images = Images(statistic, counts, errors, float(error), int(raters), float(spread))
            yield from (design(family, images, items) for items in ITEMS)
        for errors, counts, error, raters, spread in _HARDEST:
            images = Images(statistic, counts, errors, error, min(raters, panels[-1]), spread)
            yield from (design(family, images, items) for items in ITEMS)


def design(family: str, images: Images, items: int) -> Design:
    description = (
        f"{images.counts}, {images.errors} at {images.error}, {images.raters} rating, "
        f"sizes spread {images.spread}"
    )
    options = {"kind": _Counted("nominal", images=images)}
    truth, draw = partial(_truth, images), partial(_sample, images, items)
    return Design(family, description, items, truth, draw, images.statistic, options)


def _truth(images: Images) -> float:
    ratings, kind = _items(images, np.arange(POPULATION)), _Counted("nominal", images=images)
    statistic = STATISTICS[images.statistic]
    return statistic.compute(ratings, {}, confidence=0.95, interval="classic", kind=kind).value


def _sample(images: Images, items: int, rng: np.random.Generator) -> Ratings:
    return _items(images, rng.integers(POPULATION, size=items))


def _items(images: Images, codes: Ints) -> Ratings:
    """Each rating's value is its row in the population."""
    whole = population(images)[0]
    rows = spans(whole.starts[codes], whole.sizes[codes])
    return Ratings.build(
        np.arange(len(codes)).repeat(whole.sizes[codes]),
        np.asarray(whole.rater)[rows],
        rows,
        Scale(Names(len(whole.item), str), declared=True),
        item_names=Names(len(codes), str),
        rater_names=whole.rater_names,
    )


@cache
def population(images: Images) -> tuple[Ratings, Overlap]:
    rng = np.random.default_rng(zlib.crc32(repr(images).encode()))
    shares, rates = ERRORS[images.errors](images.error)
    item = np.arange(POPULATION).repeat(COUNTS[images.counts](rng, POPULATION))
    rate, count = rng.choice(rates, POPULATION, p=shares)[item], len(item)
    corner, label = rng.uniform(0, 1000, (2, count)), rng.integers(len(_LABELS), size=count)
    side = 40 * np.exp(rng.normal(0, images.spread / 2, count))
    panel, parts = max(images.raters, 2), []
    for rater in range(panel):
        is_truth = rater == images.raters
        fault = np.where(
            (rng.random(count) < rate) & (not is_truth), rng.integers(4, size=count), -1
        )
        low = corner + side * (
            rng.normal(0, 0.03 * (not is_truth), (2, count)) + 0.5 * (fault == 0)
        )
        low += (fault == 1) * rng.uniform(0, 1000, (2, count))
        own = (label + (fault == 2) * rng.integers(1, len(_LABELS), count)) % len(_LABELS)
        parts.append(np.vstack([item * panel + rater, own, low, low + side])[:, fault != 3])
    rating, own, *edges = np.concatenate(parts, axis=1)
    regions = Regions(tuple(edges[:2]), tuple(edges[2:]), own.astype(np.int32), _LABELS)
    value, sets, _ = RegionSets.gather(regions, rating.astype(np.int64), POPULATION * panel)
    ratings = Ratings.build(
        *np.divmod(np.arange(POPULATION * panel), panel),
        value,
        sets.as_scale(),
        item_names=Names(POPULATION, str),
        rater_names=Names(panel, str),
    )
    kind = MarkedRegions("nominal", iou=None if images.statistic == "dice" else 0.5)
    return ratings, kind.overlap(ratings)
