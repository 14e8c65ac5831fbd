"""How often each of mixed_icc's assumption tests fires on simulated data, with and without faults.

python -m benchmarks.assumptions --samples 1000
"""

import argparse
from collections import Counter

import numpy as np

from reliability_checks.codes import Floats
from reliability_checks.ratings import Covariate, Names, Ratings, Scale
from reliability_checks.stats.variance.mixed_icc import mixed_icc

VISITS = 5
FAULTS = {
    "spread_by_visit": "the last visit's error is twice as wide",
    "spread_by_level": "scores are log-normal",
    "correlation_by_gap": "errors correlate 0.6 from visit to visit",
    "time_trend": "the mean rises by a quarter of the error's SD a visit",
    "positive_variances": "subjects do not differ",
    "enough_subjects": "there are 10 subjects",
}
SOUND = ("normal errors", "heavy-tailed errors", "a third of visits missed")


def simulate(rng: np.random.Generator, subjects: int, scenario: str) -> Ratings:
    """Visits with an ICC of 0.6. `scenario` is one of `SOUND`, or the assumption to break."""
    scores = _scores(rng, 10 if scenario == "enough_subjects" else subjects, scenario)
    missed = 1 / 3 if scenario == "a third of visits missed" else 0.0
    item, visit = np.nonzero(rng.random(scores.shape) >= missed)
    levels, value = np.unique(scores[item, visit], return_inverse=True)
    return Ratings.build(
        item,
        None,
        value,
        Scale.of_numbers(levels),
        item_names=Names(len(scores), str),
        rater_names=Names.of([]),
        covariates={"visit": Covariate(visit, Scale.of_numbers(np.arange(float(VISITS))))},
    )


def _scores(rng: np.random.Generator, subjects: int, scenario: str) -> Floats:
    level, error = rng.normal(0, 1.5**0.5, (subjects, 1)), rng.normal(size=(subjects, VISITS))
    match scenario:
        case "heavy-tailed errors":
            error = rng.standard_t(5, error.shape) * 0.6**0.5
        case "spread_by_visit":
            error[:, -1] *= 2
        case "spread_by_level":
            return np.exp(0.4 * (level + error))
        case "correlation_by_gap":
            for visit in range(1, VISITS):
                error[:, visit] = 0.6 * error[:, visit - 1] + 0.8 * error[:, visit]
        case "time_trend":
            error += 0.25 * np.arange(VISITS)
        case "positive_variances":
            return error
    return level + error


def firing_rates(subjects: int, scenario: str, samples: int) -> dict[str, float]:
    """For each assumption, the share of samples in which it is called in doubt."""
    rng, fired = np.random.default_rng(subjects), Counter[str]()
    for _ in range(samples):
        ratings = simulate(rng, subjects, scenario)
        estimate = mixed_icc(ratings, confidence=0.95, interval="classic", visit="visit")
        fired.update(found.name for found in estimate.assumptions or () if found.in_doubt)
    return {name: fired[name] / samples for name in FAULTS}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=int, default=1000)
    samples = parser.parse_args().samples
    sizes = (30, 100, 1000)
    sound = [firing_rates(size, scenario, samples) for size in sizes for scenario in SOUND]
    heads = [f"Fires, {size:,} subjects" for size in sizes]
    print("| Assumption | Fault |", " | ".join(heads), "| Fires on sound data, at worst |")
    print("| --- | --- |" + " --: |" * (len(sizes) + 1))
    for name, fault in FAULTS.items():
        rates = " | ".join(f"{firing_rates(size, name, samples)[name]:.0%}" for size in sizes)
        print(f"| `{name}` | {fault} | {rates} | {max(found[name] for found in sound):.1%} |")


if __name__ == "__main__":
    main()
