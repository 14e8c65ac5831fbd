"""Simulations of diagnosis and advice, for docs/methods/simulations.md. Prints Markdown tables.

python -m benchmarks.diagnosis [raters] [majority] [items] [--runs N]
"""

import argparse

import numpy as np

from benchmarks.crowds import EVEN, FIVE, RARE, labelled, scored
from reliability_checks.diagnosis.diagnose import diagnose
from reliability_checks.kinds.labels import Grades, Labels
from reliability_checks.kinds.scores import Scores
from reliability_checks.planning.pilot import plan_items, plan_judges
from reliability_checks.stats.catalog import STATISTICS

LABEL_FAULTS = {"r0": "random", "r1": "near_constant", "r2": "swapped"}
SCORE_FAULTS = {"r0": "random", "r1": "near_constant", "r2": "harsh"}


def kind_for(ratings):
    return Labels("nominal") if ratings.scale.scores is None else Scores("interval")


def compute(name, ratings, **options):
    options = {**STATISTICS[name].options, **options}
    estimate = STATISTICS[name].compute(ratings, options, confidence=0.95, interval="calibrated")
    return estimate, options


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def header(*cells):
    print()
    row(*cells)
    row("---", *["--:"] * (len(cells) - 1))


CROWDS = {
    "5 labels, 100 ratings a rater": lambda s: labelled(s, 1200, 60, 5),
    "5 labels, 40 ratings a rater": lambda s: labelled(s, 480, 60, 5),
    "5 labels, 3 ratings an item": lambda s: labelled(s, 2000, 60, 3),
    "5 labels, 2 ratings an item": lambda s: labelled(s, 3000, 60, 2),
    "5 labels, 30% hard items": lambda s: labelled(s, 1200, 60, 5, hard=0.3),
    "5 labels, uneven workloads": lambda s: labelled(s, 600, 60, 5, uneven=True),
    "5 labels, skill 0.6 to 0.95, 1,000 ratings a rater": lambda s: labelled(
        s, 12000, 60, 5, skill=(0.6, 0.95)
    ),
    "2 even labels": lambda s: labelled(s, 1200, 60, 5, shares=EVEN),
    "90/10 labels, 300 ratings a rater": lambda s: labelled(s, 3600, 60, 5, shares=RARE),
    "5 labels, a panel of 8 on 50 items": lambda s: labelled(s, 50, 8),
    "Scores, a panel of 8 on 50 items": lambda s: scored(s, 50, 8),
    "Scores": lambda s: scored(s, 1200, 60, 5),
    "Scores, levels vary widely": lambda s: scored(s, 1200, 60, 5, levels=0.4),
    "Scores of 1 to 5, linear weights": lambda s: scored(s, 1200, 60, 5),
    "Amounts, `level: ratio`": lambda s: scored(s, 1200, 60, 5),
}


def as_rated(design, crowd):
    """The ratings and their kind, on the scale that the design names."""
    if "linear" in design:
        return crowd.likert().ratings(), Grades("linear")
    if "ratio" in design:
        crowd.value = np.exp(crowd.value / 2).round(2)
        return crowd.ratings(), Scores("ratio")
    return (ratings := crowd.ratings()), kind_for(ratings)


def raters_study(runs):
    header("Design", "Bad raters named", "With the right fault", "Runs naming a sound rater")
    for design, make in CROWDS.items():
        named = right = accused = 0
        for seed in range(runs):
            crowd = make(seed).guess(0).repeat(1)
            faults = LABEL_FAULTS if crowd.labels else SCORE_FAULTS
            crowd = crowd.swap(2) if crowd.labels else crowd.shift(2, -1.8)
            found = diagnose(*as_rated(design, crowd), refit=lambda _: None).raters.suspects
            named += sum(each.rater in faults for each in found)
            right += sum(faults.get(each.rater) == each.fault for each in found)
            accused += any(each.rater not in faults for each in found)
        row(design, f"{named / 3 / runs:.0%}", f"{right / 3 / runs:.0%}", f"{accused / runs:.1%}")


def wrong_at_random(seed, items, raters, shares, accuracy):
    crowd = labelled(seed, items, raters, shares=shares)
    for rater in range(raters):
        crowd.excel(rater, accuracy)
    return crowd


def ambiguous(seed, items, raters):
    """Two labels, cut from a continuous quality that each judge sees with noise."""
    crowd = scored(seed, items, raters, noise=(0.7, 0.7), levels=0)
    crowd.value, crowd.labels = (crowd.value > 0).astype(int), 2
    return crowd


VOTES = {
    "2 even labels": lambda *size: labelled(*size, shares=EVEN, skill=(0.65, 0.65)),
    "5 uneven labels": lambda *size: labelled(*size, shares=FIVE, skill=(0.65, 0.65)),
    "90/10 labels": lambda *size: labelled(*size, shares=RARE, skill=(0.7, 0.7)),
    "90/10 labels, both missed equally": lambda *size: wrong_at_random(*size, RARE, 0.92),
    "5 labels, 30% hard items": lambda *size: labelled(*size, skill=(0.8, 0.8), hard=0.3),
    "2 labels, 30% hard items": lambda *size: labelled(
        *size, shares=EVEN, skill=(0.8, 0.8), hard=0.3
    ),
    "2 labels cut from a continuum": ambiguous,
}


def panel_kappa(make, judges, items=20_000):
    """Cohen's kappa between the majority votes of two panels."""
    crowd = make(1, items, 2 * judges)
    votes = np.eye(crowd.labels, dtype=np.int16)[crowd.value.reshape(items, 2, judges)].sum(axis=2)
    crowd.value = (votes + crowd.rng.random(votes.shape)).argmax(axis=2)
    crowd.rater = np.tile([0, 1], (items, 1))
    return compute("cohen_kappa", crowd.ratings())[0].value


def majority_study(_runs, target=0.8):
    header("Labels", "Kappa", "Averaged", "`majority`", "`majority_if_ambiguous`", "Truly needed")
    for design, make in VOTES.items():
        pilot = make(0, 20_000, 3).ratings()
        estimate, _ = compute("fleiss_kappa", pilot)
        plan = plan_judges(estimate, pilot, target=target, kind=Labels("nominal"))
        truth = next((k for k in range(3, 103, 2) if panel_kappa(make, k) >= target), None)
        counts = (plan.from_estimate, plan.majority, plan.majority_if_ambiguous, truth)
        row(design, f"{estimate.value:.2f}", *(count or "over 101" for count in counts))


def same_skill(items, raters, shares):
    return lambda s, n=items: labelled(s, n, raters, shares=shares, skill=(0.85, 0.85))


def same_noise(items, raters, levels=0.0):
    return lambda s, n=items: scored(s, n, raters, noise=(0.5, 0.5), levels=levels)


PILOTS = {
    "Cohen's kappa, 50 items": (same_skill(50, 2, FIVE), "cohen_kappa", {}, 0.6),
    "Cohen's kappa, 90/10, 150 items": (same_skill(150, 2, RARE), "cohen_kappa", {}, 0.6),
    "Alpha, 4 raters, 40 items": (same_skill(40, 4, FIVE), "krippendorff_alpha", {}, 0.65),
    "ICC(C,1), 3 raters, 30 items": (same_noise(30, 3), "icc", {"type": "consistency"}, 0.72),
    "ICC(1,k), 3 raters, 30 items": (
        same_noise(30, 3),
        "icc",
        {"model": "oneway", "unit": "average"},
        0.88,
    ),
    "ICC(A,1), 8 raters, 30 items": (same_noise(30, 8, 0.2), "icc", {}, 0.68),
    "Pearson's r, 30 items": (same_noise(30, 2), "pearson_r", {}, 0.7),
}


def items_study(runs):
    """Extend each inconclusive pilot whose estimate is near the truth by the items it asks for."""
    header("Pilot", "Median items added", "Then conclusive")
    for design, (make, name, options, bar) in PILOTS.items():
        added, settled = [], 0
        for seed in range(20 * runs):
            crowd = make(seed, 3000)
            values, raters, items = crowd.value, crowd.rater, len(make(seed).value)

            def first(count, crowd=crowd, values=values, raters=raters, name=name, keys=options):
                crowd.value, crowd.rater = values[:count], raters[:count]
                return compute(name, crowd.ratings(), **keys)

            (truth, _), (pilot, keys) = first(len(values)), first(items)
            near = abs(pilot.value - truth.value) < (truth.value - bar) / 5
            if near and pilot.interval.lower < bar:
                plan = plan_items(pilot, threshold=bar, options=keys)
                if plan.total and plan.total <= len(values):
                    added.append(plan.more)
                    settled += first(plan.total)[0].interval.lower >= bar
            if len(added) == runs:
                break
        row(design, f"{np.median(added):.0f}", f"{settled / len(added):.0%}")


STUDIES = {
    "raters": raters_study,
    "majority": majority_study,
    "items": items_study,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("studies", nargs="*", metavar="STUDY", help=", ".join(STUDIES))
    parser.add_argument("--runs", type=int, default=200)
    arguments = parser.parse_args()
    for study in arguments.studies or STUDIES:
        STUDIES[study](arguments.runs)
