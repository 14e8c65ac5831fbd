"""A fixed effect whose numbers may be codes, such as sites 1, 2 and 3.

Fitted as a slope, codes leave the differences between sites to be counted as between subjects.
"""

from collections.abc import Iterator
from functools import partial

from reliability_checks.cleaning.groups import Group
from reliability_checks.findings import Finding
from reliability_checks.frozen import replace
from reliability_checks.guards.guard import Context, Doubt
from reliability_checks.ratings import Ratings

_MOST_CODES = 30
_ITEMS_PER_CODE = 2


def coded_factor(group: Group, context: Context) -> Iterator[Doubt]:
    ratings = group.ratings
    for name, covariate in ratings.covariates.items():
        if name not in context.check.options["fixed_effects"]:
            continue
        if covariate.declared or (scores := covariate.scale.scores) is None:
            continue
        # Two values fit alike either way. With a level for nearly every subject, nothing is left.
        are_few = 2 < len(scores) <= min(_MOST_CODES, ratings.frequency.sum() / _ITEMS_PER_CODE)
        if are_few and not (scores % 1).any():
            yield Doubt(
                "coded_factor",
                Finding.of("numbers_may_be_codes", column=name, count=len(scores)),
                Finding.of("declare_fixed_effect", column=name),
                partial(_as_factor, ratings, name),
            )


def _as_factor(ratings: Ratings, name: str) -> Ratings:
    factor = replace(ratings.covariates[name], declared="factor")
    return replace(ratings, covariates={**ratings.covariates, name: factor})
