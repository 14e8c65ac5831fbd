"""How often the whole gate turns honest work away. Prints Markdown tables.

python -m benchmarks.verdicts [held] [slices] [--runs N]
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa

import reliability_checks
from benchmarks.copies import experts
from benchmarks.crowds import EVEN, RARE, labelled, scored
from benchmarks.diagnosis import header, row

SIZES = (50, 200, 1000)
MARGIN = 0.02
ALPHA = {"statistic": "krippendorff_alpha", "level": "nominal"}
ICC = {"statistic": "icc"}


def table(crowd, keep=None, **columns):
    """A row for each rating, with the item's true answer beside it."""
    items, each = crowd.value.shape
    item = np.arange(items).repeat(each)
    cells = {"item": item, "rater": crowd.rater.ravel(), "rating": crowd.value.ravel()}
    frame = pa.table(cells | {"truth": crowd.truth[item]} | columns)
    return frame if keep is None else frame.filter(keep.ravel())


def some_get_more(crowd, usual, share):
    """Only a random share of the items keep their ratings beyond the usual number."""
    keep = np.ones(crowd.value.shape, dtype=bool)
    keep[crowd.rng.random(len(keep)) > share, usual:] = False
    return table(crowd, keep)


def with_gaps(crowd, share):
    return table(crowd, crowd.rng.random(crowd.value.shape) > share)


def some_redone(seed, items):
    crowd = labelled(seed, items, 3, skill=(0.85, 0.85))
    crowd.rater[:, 2] = 1
    return some_get_more(crowd, 2, 0.2)


def skewed(seed, items):
    crowd = scored(seed, items, 3, noise=(0.3, 0.3), levels=0)
    crowd.value = np.exp(crowd.value / 2).round(2)
    return table(crowd)


def visits(seed, items):
    crowd = scored(seed, items, 4, noise=(0.5, 0.5), levels=0)
    crowd.value += 0.3 * crowd.rater
    return table(crowd, week=crowd.rater.ravel()).drop_columns("rater")


def even(seed, items, raters, each=None, **keys):
    return labelled(seed, items, raters, each, skill=(0.85, 0.85), **keys)


def level(seed, items, raters):
    return scored(seed, items, raters, noise=(0.5, 0.5), levels=0)


SOUND = {
    "2 raters, 5 labels": (lambda s, n: table(even(s, n, 2)), {}, {"statistic": "cohen_kappa"}),
    "3 raters, 90/10 labels, AC1": (
        lambda s, n: table(even(s, n, 3, shares=RARE)),
        {},
        {"statistic": "gwet_ac"},
    ),
    "2 raters, both 98% right": (lambda s, n: table(experts(even(s, n, 2), 0.98)), {}, ALPHA),
    "2 experts among 4": (lambda s, n: table(experts(even(s, n, 4, hard=0.3), 0.98)), {}, ALPHA),
    "2 experts among 5, 2 labels": (
        lambda s, n: table(experts(even(s, n, 5, shares=EVEN), 0.99)),
        {},
        ALPHA,
    ),
    "A crowd of 40, a fifth of the rows absent": (
        lambda s, n: with_gaps(even(s, n, 40, 5, hard=0.3, uneven=True), 0.2),
        {},
        ALPHA,
    ),
    "A third rater on a random 30%": (lambda s, n: some_get_more(even(s, n, 3), 2, 0.3), {}, ALPHA),
    "A random 20% rated again": (some_redone, {"duplicates": "last"}, ALPHA),
    "Gold, more workers on a random 30%": (
        lambda s, n: some_get_more(even(s, n, 20, 3, hard=0.3), 1, 0.3),
        {"gold": "truth"},
        {"statistic": "accuracy"},
    ),
    "3 raters, scores of 1 to 5": (lambda s, n: table(level(s, n, 3).likert()), {}, ICC),
    "4 raters, scores with gaps": (lambda s, n: with_gaps(level(s, n, 4), 0.15), {}, ICC),
    "3 raters, log-normal scores": (skewed, {}, ICC),
    "4 visits, a slope on the week": (
        visits,
        {},
        {"statistic": "mixed_icc", "fixed_effects": ["week"]},
    ),
}


def gate(frame, dataset, check, baseline=None):
    config = {"datasets": {"d": dataset}, "checks": [{"name": "c", **check}]}
    return reliability_checks.run(config, {"d": frame}, baseline=baseline)


def held(runs):
    header("Sound design, % held", "True value", *(f"{size:,} items" for size in SIZES))
    for name, (make, dataset, check) in SOUND.items():
        true = gate(make(runs, 20_000), dataset, check | {"min": 0}).checks[0].estimate
        rule = check | {"min": true - MARGIN}
        counts = [
            sum(gate(make(seed, size), dataset, rule).checks[0].is_held for seed in range(runs))
            for size in SIZES
        ]
        row(name, f"{true:.2f}", *(f"{100 * count / runs:.1f}" for count in counts))


def workers(seed, first=0.9):
    """Fifty workers on 30 gold items each. All but the first are right 90% of the time."""
    crowd = labelled(seed, 30, 50)
    for rater in range(50):
        crowd.excel(rater, 0.9 if rater else first)
    return table(crowd)


def night(seed, first=0.85):
    """Forty languages of 200 items each. All but the first have a kappa of 0.72."""
    skills = [first, *[0.85] * 39]
    crowds = (labelled([*seed, at], 200, 2, skill=(s, s)) for at, s in enumerate(skills))
    return pa.concat_tables(table(c, language=np.full(400, at)) for at, c in enumerate(crowds))


def slices(runs):
    def workers_red(seed, gate_on, **fault):
        check = {"statistic": "accuracy", "per": "rater", "min": 0.8, "gate_on": gate_on}
        return not gate(workers(seed, **fault), {"gold": "truth"}, check)

    def night_red(seed, gate_on, **fault):
        check = {"statistic": "cohen_kappa", "by": "language", "min": 0.4, "gate_on": gate_on}
        with tempfile.TemporaryDirectory() as folder:
            baseline = Path(folder, "baseline.json")
            reliability_checks.write_report(gate(night([seed, 0]), {}, check), baseline)
            return not gate(night([seed, 1], **fault), {}, check | {"max_drop": 0.1}, baseline)

    header("Runs that are red, %", "`estimate`", "`upper_bound`")
    for name, is_red, fault in (
        ("50 workers, all 90% right on 30 gold items, `min: 0.80`", workers_red, {}),
        ("The same, with one who is 40% right", workers_red, {"first": 0.4}),
        ("40 stable slices of 200 items, `max_drop: 0.10`", night_red, {}),
        ("The same, with one that falls from 0.72 to 0.30", night_red, {"first": 0.55}),
    ):
        counts = [
            sum(is_red(seed, gate_on, **fault) for seed in range(runs))
            for gate_on in ("estimate", "upper_bound")
        ]
        row(name, *(f"{100 * count / runs:.1f}" for count in counts))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("studies", nargs="*", default=["held", "slices"])
    parser.add_argument("--runs", type=int, default=500)
    arguments = parser.parse_args()
    for study in arguments.studies:
        {"held": held, "slices": slices}[study](arguments.runs)
