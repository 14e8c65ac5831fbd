"""Do plans hold? Simulate ratings at the size that `plan` asks for, and gate them.

python -m benchmarks.planning icc kappa accuracy
"""

import argparse
import json
from itertools import product

import numpy as np
from click.testing import CliRunner

from benchmarks.coverage import matches
from benchmarks.crowds import labelled, scored
from benchmarks.diagnosis import header, row
from reliability_checks.entry.plan_command import plan
from reliability_checks.errors import UndefinedStatistic
from reliability_checks.stats.catalog import STATISTICS

BARS = [(0.9, 0.75), (0.8, 0.7), (0.6, 0.4)]
"""The true reliability, and the threshold that its lower limit must clear."""
MODELS = [
    ("oneway", "agreement", 0.0),
    ("twoway_mixed", "consistency", 0.0),
    ("twoway_mixed", "agreement", 0.0),
    ("twoway_mixed", "agreement", 0.2),
    ("twoway_random", "agreement", 0.0),
    ("twoway_random", "agreement", 0.2),
]


def planned(**flags):
    """The items that the command asks for, at its default power of 80%."""
    arguments = [f"--{name.replace('_', '-')}={value}" for name, value in flags.items()]
    answer = json.loads(CliRunner().invoke(plan, [*arguments, "--format=json"]).output)
    return answer["items_for_threshold"]["needed"]


def power(name, sample, threshold, runs, interval, **options):
    statistic, passed = STATISTICS[name], 0
    for seed in range(runs):
        try:
            estimate = statistic.compute(
                sample(seed), statistic.options | options, confidence=0.95, interval=interval
            )
        except UndefinedStatistic:
            continue
        passed += estimate.interval.lower >= threshold
    return passed / runs


def icc_plan(expected, threshold, raters, model, type, share, runs, interval="calibrated"):
    """The items planned, and the share of studies of that size that pass."""
    flags = {"rater_share": share} if share else {}
    options = {"model": model, "type": type}
    items = planned(
        expected=expected, threshold=threshold, raters=raters, interval=interval, **options, **flags
    )
    error = (1 - expected) / expected
    noise, level = (error * (1 - share)) ** 0.5, (error * share) ** 0.5

    def sample(seed):
        is_fixed = model == "twoway_mixed"
        crowd = scored(seed, items, raters, noise=(noise, noise), levels=0 if is_fixed else level)
        if is_fixed:
            crowd.value += level * np.arange(raters) / np.arange(raters).std(ddof=1)
        return crowd.ratings()

    return items, items and power("icc", sample, threshold, runs, interval, **options)


def kappa_plan(expected, threshold, prevalence, runs, interval="calibrated"):
    items = planned(
        statistic="cohen_kappa",
        expected=expected,
        threshold=threshold,
        prevalence=prevalence,
        interval=interval,
    )
    keys = {"shares": (1 - prevalence, prevalence), "skill": (expected**0.5,) * 2}

    def sample(seed):
        return labelled(seed, items, 2, **keys).ratings()

    return items, items and power("cohen_kappa", sample, threshold, runs, interval)


def accuracy_plan(expected, threshold, raters, errors, runs):
    items = planned(statistic="accuracy", expected=expected, threshold=threshold, raters=raters)
    task, difficulty = matches.FAMILIES["accuracy"], matches.ERRORS[errors](1 - expected)

    def sample(seed):
        rng = np.random.default_rng(seed)
        return matches.sample(task, difficulty, items, (raters, raters), rng)

    return items, items and power("accuracy", sample, threshold, runs, "calibrated")


def cell(items, passed):
    return f"{items:,} ({passed:.0%})" if items else "none"


def icc_study(runs, interval):
    header("Model", "Rater share", "Raters", *(f"{true} over {bar}" for true, bar in BARS))
    for (model, type, share), raters in product(MODELS, (2, 3, 8)):
        plans = (icc_plan(*bars, raters, model, type, share, runs, interval) for bars in BARS)
        row(f"`{model}`, {type}", f"{share:g}", raters, *(cell(*each) for each in plans))


def kappa_study(runs, interval):
    bars = [(0.9, 0.7), (0.8, 0.6), (0.8, 0.7), (0.6, 0.4)]
    header("Prevalence", *(f"{true} over {bar}" for true, bar in bars))
    for prevalence in (0.5, 0.3, 0.1, 0.02):
        row(prevalence, *(cell(*kappa_plan(*each, prevalence, runs, interval)) for each in bars))


def accuracy_study(runs, interval):
    """Accuracy has a plan for its calibrated interval alone."""
    bars = [(0.9, 0.8), (0.95, 0.9), (0.97, 0.95), (0.98, 0.95), (0.995, 0.99)]
    header("Ratings an item", *(f"{true} over {bar}" for true, bar in bars))
    crowds = ("shared mistakes", "errors that correlate 0.4", "independent errors")
    for raters, errors in [(1, crowds[-1]), *product([3], crowds)]:
        plans = (accuracy_plan(*each, raters, errors, runs) for each in bars)
        row(f"{raters}, {errors}" if raters > 1 else raters, *(cell(*each) for each in plans))


STUDIES = {"icc": icc_study, "kappa": kappa_study, "accuracy": accuracy_study}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("studies", nargs="*", metavar="STUDY", help=", ".join(STUDIES))
    parser.add_argument("--runs", type=int, default=1000)
    parser.add_argument("--interval", choices=["calibrated", "classic"], default="calibrated")
    arguments = parser.parse_args()
    for study in arguments.studies or STUDIES:
        STUDIES[study](arguments.runs, arguments.interval)
