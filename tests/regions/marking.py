"""Simulated regions, and the statistics worked out slowly from their definitions."""

import csv
import io
from itertools import combinations
from random import Random

import shapely

HEADINGS = {
    "spans": ["start", "end"],
    "segments": ["start", "end"],
    "boxes": ["x", "y", "width", "height"],
    "polygons": ["points"],
}


def marked(seed, shape, items=12, raters="xyz", care=0.7):
    """By item and rater, a set of (label, geometry). Regions are crowded, so that many overlap."""
    rng = Random(seed)

    def draw():
        x, y, width, height = (rng.randint(low, 9) for low in (0, 0, 2, 2))
        triangle = (x, y), (x + width, y), (x, y + height)
        place = {"boxes": (x, y, width, height), "polygons": triangle}.get(shape, (x, x + width))
        return rng.choice("AB"), place

    found = {}
    for item in range(items):
        truth = [draw() for _ in range(rng.randint(0, 5))]
        seen = raters if item % 4 else raters[:2]
        found[f"i{item}"] = {
            rater: {each if rng.random() < care else draw() for each in truth if rng.random() < 0.9}
            for rater in seen
        }
    return found


def as_table(found, shape, **columns):
    """`columns` are functions of the item and the rater."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(["item", "rater", "rating", *HEADINGS[shape], *columns])
    for item, ratings in found.items():
        for rater, regions in ratings.items():
            more = [column(item, rater) for column in columns.values()]
            for label, place in sorted(regions) or [("", [""] * len(HEADINGS[shape]))]:
                cells = [[*map(list, place)]] if label and shape == "polygons" else place
                writer.writerow([item, rater, label, *cells, *more])
    return text.getvalue()


def outline(place):
    if len(place) == 3:
        return shapely.Polygon(place)
    x, y, width, height = place if len(place) == 4 else (place[0], 0, place[1] - place[0], 1)
    return shapely.box(x, y, x + width, y + height)


def matches(own, other, iou):
    """Try every way to match."""
    if not own:
        return 0
    (label, place), *rest = own
    best, shape = matches(rest, other, iou), outline(place)
    for each in other:
        theirs = outline(each[1])
        if each[0] == label and (shape & theirs).area / (shape | theirs).area >= iou - 1e-9:
            best = max(best, 1 + matches(rest, set(other) - {each}, iou))
    return best


def counts(own, other, iou):
    """What two ratings share, and what each marks. With no `iou`, by size."""
    if iou:
        return matches(own, other, iou), len(own), len(other)
    first, second = (
        [shapely.union_all([outline(p) for name, p in side if name == label]) for label in "AB"]
        for side in (own, other)
    )
    shared = shapely.area(shapely.intersection(first, second)).sum()
    return shared, shapely.area(first).sum(), shapely.area(second).sum()


def agreement(found, iou):
    hits = trials = 0
    for ratings in found.values():
        for own, other in combinations(ratings.values(), 2):
            shared, *sizes = counts(own, other, iou)
            hits += 2 * shared / (len(ratings) - 1)
            trials += sum(sizes) / (len(ratings) - 1)
    return hits / trials


def only(found, labels="AB", raters="xyz"):
    return {
        item: {r: {e for e in own if e[0] in labels} for r, own in ratings.items() if r in raters}
        for item, ratings in found.items()
    }
