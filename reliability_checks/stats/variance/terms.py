"""The fixed effects of a model, as the columns of its design matrix."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from reliability_checks.errors import DataError, quoted
from reliability_checks.ratings import Floats, Ints, Names, Ratings, compact
from reliability_checks.stats.variance.scores import Scores

MOST_COLUMNS = 500


@dataclass(frozen=True, eq=False)
class Slope:
    """A numeric column, which enters linearly."""

    name: str
    scores: Scores
    width = 1

    def labels(self) -> Iterator[str]:
        yield self.name

    def write(self, rows: slice, columns: Floats) -> None:
        columns[0] = self.scores.rows(rows)

    def predict(self, coefficients: Floats) -> Floats:
        return (self.scores.levels * float(coefficients[0])).take(self.scores.codes)


@dataclass(frozen=True, eq=False)
class Factor:
    """A column of words. Each level but the first has an indicator."""

    name: str
    codes: Ints
    levels: Names

    @property
    def width(self) -> int:
        return len(self.levels) - 1

    def labels(self) -> Iterator[str]:
        return (f"{self.name}: {self.levels[code]}" for code in range(1, len(self.levels)))

    def write(self, rows: slice, columns: Floats) -> None:
        columns[:] = self.codes[rows] == np.arange(1, len(self.levels))[:, None]

    def predict(self, coefficients: Floats) -> Floats:
        return np.append(0.0, coefficients).take(self.codes)


Term = Slope | Factor


def terms_of(ratings: Ratings, names: Sequence[str]) -> list[Term]:
    terms: list[Term] = []
    for name in names:
        covariate = ratings.covariates[name]
        if covariate.scale.scores is not None:
            terms.append(Slope(name, Scores.of(covariate.value, covariate.scale)))
        else:
            codes, used = compact(covariate.value, len(covariate.scale))
            terms.append(Factor(name, codes, covariate.scale.labels.take(used)))
    if sum(term.width for term in terms) > MOST_COLUMNS:
        widest = max(terms, key=lambda term: term.width)
        raise DataError(
            f"The fixed effect {quoted(widest.name)} has {widest.width + 1:,} different values, "
            f"and a model takes at most {MOST_COLUMNS} in all. If it is meant to be numeric, look "
            "for a word among its numbers; otherwise merge values or leave it out."
        )
    return terms


def spans(terms: Sequence[Term]) -> Iterator[tuple[Term, slice]]:
    """Each term with its columns. Column 0 is the intercept."""
    start = 1
    for term in terms:
        yield term, slice(start, start + term.width)
        start += term.width
