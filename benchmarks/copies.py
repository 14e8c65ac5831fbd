"""How often the `copied` guard finds a copy, and how often it suspects honest raters.

python -m benchmarks.copies [--runs N]
"""

import argparse

import numpy as np

from benchmarks.crowds import EVEN, FIVE, RARE, labelled, scored
from benchmarks.diagnosis import header, kind_for, row
from reliability_checks.guards.copied import copied_pairs

SIZES = (20, 50, 100, 300, 1000, 5000)


def experts(crowd, accuracy, count=2):
    for rater in range(count):
        crowd.excel(rater, accuracy)
    return crowd


def guessed_when_hard(seed, items, raters, shares, easy=0.9):
    """On 30% of the items everyone but the experts can only guess."""
    crowd = labelled(seed, items, raters, shares=shares, skill=(easy, easy))
    hard = crowd.rng.random(items) < 0.3
    crowd.value[hard] = crowd.rng.choice(len(shares), (hard.sum(), raters), p=shares)
    return experts(crowd, 0.98)


def misled(seed, items, raters):
    """On 10% of the items, most raters but the experts fall for the same wrong label."""
    crowd = labelled(seed, items, raters)
    decoy = (crowd.truth + crowd.rng.integers(1, 5, items)) % 5
    falls = (crowd.rng.random((items, 1)) < 0.1) & (crowd.rng.random(crowd.value.shape) < 0.7)
    crowd.value = np.where(falls, decoy[:, None], crowd.value)
    return experts(crowd, 0.98)


def overlooked(seed, items, raters):
    """Half of the rare cases are subtle, and raters who are not experts miss 80% of those."""
    crowd = labelled(seed, items, raters, shares=RARE, skill=(0.9, 0.9))
    crowd.value[
        (crowd.rng.random((items, 1)) < 0.5) & (crowd.rng.random((items, raters)) < 0.8)
    ] = 0
    return experts(crowd, 0.99)


def precise_pair(crowd, noise=0.05, others_level=0.0):
    crowd.value += others_level
    crowd.value[:, :2] = crowd.truth[:, None] + crowd.rng.normal(0, noise, (len(crowd.truth), 2))
    return crowd


def central(seed, items, raters):
    crowd = scored(seed, items, raters, noise=(0.4, 0.5))
    crowd.value -= 0.3 * crowd.truth[:, None]
    return precise_pair(crowd).likert()


def graded(crowd):
    crowd.value, crowd.labels = crowd.value.astype(float), None
    return crowd


def rounded(crowd, steps, decimals=0):
    crowd.value = (crowd.value * steps).round(decimals)
    return crowd


def counters(seed, items):
    """Two people count up to 100 things, and each is one out on 2% of the items."""
    crowd = scored(seed, items, 2)
    slips = crowd.rng.choice([-1, 0, 1], (items, 2), p=[0.01, 0.98, 0.01])
    crowd.value = crowd.rng.integers(1, 100, (items, 1)) + slips.astype(float)
    return crowd


def changed(crowd, share, source=0, copier=1):
    """A copy in which this share of the answers was then changed."""
    rows = crowd.copy(source, copier).of(copier) & (crowd.rng.random(crowd.value.shape) < share)
    if crowd.labels:
        other = crowd.rng.integers(1, crowd.labels, rows.sum())
        crowd.value[rows] = (crowd.value[rows] + other) % crowd.labels
    else:
        crowd.value[rows] += crowd.rng.choice([-1, 1], rows.sum())
    return crowd


COPIES = {
    "2 raters": lambda s, n: labelled(s, n, 2).copy(0, 1),
    "3 raters": lambda s, n: labelled(s, n, 3).copy(0, 1),
    "4 raters": lambda s, n: labelled(s, n, 4).copy(0, 1),
    "5 raters": lambda s, n: labelled(s, n, 5).copy(0, 1),
    "5 raters, 2 labels": lambda s, n: labelled(s, n, 5, shares=EVEN).copy(0, 1),
    "5 raters, 90/10 labels": lambda s, n: labelled(s, n, 5, shares=RARE).copy(0, 1),
    "5 raters, scores of 1 to 5": lambda s, n: scored(s, n, 5).likert().copy(0, 1),
    "2 raters, continuous scores": lambda s, n: scored(s, n, 2).copy(0, 1),
    "3 raters, 0.2% changed": lambda s, n: changed(labelled(s, n, 3), 0.002),
    "3 raters, 3% changed": lambda s, n: changed(labelled(s, n, 3), 0.03),
    "4 raters, 3% changed": lambda s, n: changed(labelled(s, n, 4), 0.03),
    "5 raters, 3% changed": lambda s, n: changed(labelled(s, n, 5), 0.03),
    "5 raters, 30% hard items, 3% changed": lambda s, n: changed(labelled(s, n, 5, hard=0.3), 0.03),
    "5 raters, scores of 1 to 5, 3% changed": lambda s, n: changed(scored(s, n, 5).likert(), 0.03),
    "3 copies among 6 raters, 2% changed": lambda s, n: changed(
        changed(labelled(s, n, 6), 0.02), 0.02, copier=2
    ),
    "50 raters, 3% changed": lambda s, n: changed(labelled(s, n, 50), 0.03),
    "Crowd of 50, 5 to an item, 3% changed": lambda s, n: changed(labelled(s, n, 50, 5), 0.03),
}
HONEST = {
    "2 raters, 97% right": lambda s, n: experts(labelled(s, n, 2), 0.97),
    "2 raters, 99% right, 90/10 labels": lambda s, n: experts(labelled(s, n, 2, shares=RARE), 0.99),
    "2 raters counting, 98% exact": counters,
    "2 experts of 3": lambda s, n: experts(labelled(s, n, 3), 0.98),
    "2 experts of 4": lambda s, n: experts(labelled(s, n, 4), 0.98),
    "2 experts of 5": lambda s, n: experts(labelled(s, n, 5), 0.98),
    "2 experts of 5, 99% right": lambda s, n: experts(labelled(s, n, 5), 0.99),
    "2 experts of 5, 95% right, 2 labels": lambda s, n: experts(
        labelled(s, n, 5, shares=EVEN, skill=(0.3, 0.5)), 0.95
    ),
    "2 experts of 5, 90/10 labels": lambda s, n: experts(labelled(s, n, 5, shares=RARE), 0.99),
    "2 experts of 4, 30% hard items": lambda s, n: experts(labelled(s, n, 4, hard=0.3), 0.98),
    "2 experts of 5, 30% hard items": lambda s, n: experts(labelled(s, n, 5, hard=0.3), 0.98),
    "2 experts of 4, the rest guess on 30%": lambda s, n: guessed_when_hard(s, n, 4, FIVE),
    "The same with 2 labels": lambda s, n: guessed_when_hard(s, n, 4, EVEN),
    "2 experts of 5, the rest guess on 30%": lambda s, n: guessed_when_hard(s, n, 5, EVEN, easy=1),
    "2 experts of 5, the rest misled on 10%": lambda s, n: misled(s, n, 5),
    "2 experts of 5, the rest miss subtle cases": lambda s, n: overlooked(s, n, 5),
    "10 experts of 50, 30% hard items": lambda s, n: experts(
        labelled(s, n, 50, hard=0.3), 0.97, 10
    ),
    "2 near-constant raters of 5": lambda s, n: labelled(s, n, 5).repeat(0).repeat(1),
    "2 precise of 4, scores of 1 to 5": lambda s, n: precise_pair(scored(s, n, 4)).likert(),
    "2 precise of 8, the rest shun the ends": lambda s, n: central(s, n, 8),
    "2 experts of 5, 30% hard items, as grades": lambda s, n: graded(
        experts(labelled(s, n, 5, hard=0.3), 0.98)
    ),
    "2 precise of 5, the rest lenient": lambda s, n: precise_pair(
        scored(s, n, 5, noise=(0.3, 0.4)), others_level=0.4
    ).likert(),
    "2 precise of 5, scores to one decimal": lambda s, n: rounded(
        precise_pair(scored(s, n, 5)), 1, 1
    ),
    "50 raters of mixed skill": lambda s, n: labelled(s, n, 50, skill=(0.6, 0.96)),
    "Crowd of 50, 5 to an item, 30% hard items": lambda s, n: labelled(
        s, n, 50, 5, skill=(0.6, 0.98), hard=0.3, uneven=True
    ),
}


def is_suspected(crowd):
    ratings = crowd.ratings()
    return bool(copied_pairs(ratings, kind_for(ratings)))


def study(title, designs, runs):
    header(title, *(f"{size:,}" for size in SIZES))
    total = 0
    for name, make in designs.items():
        counts = [sum(is_suspected(make(seed, size)) for seed in range(runs)) for size in SIZES]
        row(name, *(f"{100 * count / runs:.3g}" for count in counts))
        total += sum(counts)
    print(f"\nIn all: {total / runs / len(SIZES) / len(designs):.2%}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=500)
    runs = parser.parse_args().runs
    study("Copies found, %", COPIES, runs)
    study("Honest raters suspected, %", HONEST, runs)
