"""The judges that a majority vote on labels needs, by a small seeded simulation.

The reliability of a vote is the kappa between the votes of two independent panels. It depends on
more than the kappa of single ratings, so two models with that same kappa are offered:

- Even: every item has a right label, which a judge sees with chance sqrt(kappa) and otherwise
  guesses. Voting helps most here.
- Ambiguous: items run from clear to evenly split (their label chances are Dirichlet), and no
  number of judges settles the split ones.
"""

from __future__ import annotations

from bisect import bisect_left

import numpy as np

from reliability_checks.codes import Floats

PANELS = (1, 3, 5, 7, 9, 11, 13, 15, 19, 25, 31, 41, 51, 75, 101)
MOST_LABELS = 10
_ITEMS = 6000
_SEED = 1910


def majority_judges(kappa: float, shares: Floats, target: float, *, ambiguous: bool) -> int | None:
    """The smallest of `PANELS` whose vote reaches `target`; None when none does.

    `shares` are how often each label is used, and `kappa` is above 0.
    """
    if kappa >= target:
        return 1
    shares = np.sort(shares[shares > 0])[-MOST_LABELS:]
    shares = shares / shares.sum()
    rng = np.random.default_rng(_SEED)
    # Each label gets as many items, weighted by its share, so that rare labels are seen.
    labels = np.repeat(np.arange(len(shares)), _ITEMS // len(shares))
    weight = shares[labels] / shares[labels].sum()
    own = np.eye(len(shares))[labels]
    if ambiguous:
        chances = rng.standard_gamma(own + shares * (1 / kappa - 1))
        chances /= chances.sum(axis=1, keepdims=True)
    else:
        chances = kappa**0.5 * own + (1 - kappa**0.5) * shares

    def reaches(judges: int) -> bool:
        votes = rng.multinomial(judges, chances, size=(2, len(chances)))
        first, second = (votes + rng.random(votes.shape)).argmax(axis=2)  # Ties fall at random.
        margins = [np.bincount(vote, weight, len(shares)) for vote in (first, second)]
        by_chance = 1 - margins[0] @ margins[1]
        return bool(by_chance > 1e-9 and weight @ (first != second) <= (1 - target) * by_chance)

    place = bisect_left(PANELS, True, lo=1, key=reaches)
    return PANELS[place] if place < len(PANELS) else None
