"""The fixed effects of a model, as the columns of its design matrix."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from reliability_checks.errors import DataError, listed, quoted
from reliability_checks.ratings import Floats, Ints, Names, Ratings, compact
from reliability_checks.stats.estimate import FixedEffect
from reliability_checks.stats.variance.scores import ScaledScores

MOST_COLUMNS = 500


@dataclass(frozen=True, eq=False)
class Slope:
    """A numeric column, which enters linearly."""

    name: str
    scores: ScaledScores
    width = 1

    def labels(self) -> Iterator[str]:
        yield self.name

    def write(self, rows: slice, columns: Floats) -> None:
        columns[0] = self.scores.rows(rows)

    def predict(self, coefficients: Floats) -> Floats:
        return (self.scores.levels * float(coefficients[0])).take(self.scores.codes)


@dataclass(frozen=True, eq=False)
class Factor:
    """A column of categories. Each level but the first has an indicator."""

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


@dataclass(frozen=True, eq=False)
class FittedTerms:
    """The coefficients of the design matrix's independent `columns`, for rescaled scores."""

    terms: Sequence[Term]
    columns: Ints
    subject_columns: int
    """How many of the columns, with the intercept, vary only between items."""
    coefficients: Floats
    covariance: Floats


def terms_of(ratings: Ratings, names: Iterable[str]) -> list[Term]:
    terms: list[Term] = []
    for name in names:
        covariate = ratings.covariates[name]
        if not covariate.is_factor:
            terms.append(Slope(name, ScaledScores.of(covariate.value, covariate.scale)))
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


def with_columns(terms: Sequence[Term]) -> Iterator[tuple[Term, slice]]:
    """Each term with its columns. Column 0 is the intercept."""
    start = 1
    for term in terms:
        yield term, slice(start, start + term.width)
        start += term.width


def refuse_collinear(terms: Sequence[Term], used: Ints) -> None:
    for number, (term, place) in enumerate(with_columns(terms)):
        kept = int(((place.start <= used) & (used < place.stop)).sum())
        if kept and kept == term.width:
            continue
        codes = term.scores.codes if isinstance(term, Slope) else term.codes
        if codes.min() == codes.max():
            fault = "has the same value in every row"
        else:
            others = listed(other.name for other in terms[:number])
            fault = f"is collinear with {others}: it repeats what they already say"
        raise DataError(
            f"The fixed effect {quoted(term.name)} {fault}, so its own effect cannot be "
            "estimated. Remove it from `fixed_effects`."
        )


def saturated_error(terms: Sequence[Term], *, between: bool) -> DataError:
    widest = max(terms, key=lambda term: term.width)
    return DataError(
        f"The fixed effects have so many values that they use up all the variation "
        f"{'between' if between else 'within'} items. Remove {quoted(widest.name)} from "
        "`fixed_effects`, merge its values, or add data."
    )


def in_users_units(design: FittedTerms, scores: ScaledScores) -> tuple[FixedEffect, ...]:
    terms, columns, width = design.terms, design.columns, 1 + sum(t.width for t in design.terms)
    at_zero, units = np.zeros(width), np.ones(width)
    at_zero[0] = 1.0
    for term, place in with_columns(terms):
        if isinstance(term, Slope):
            at_zero[place], units[place] = -term.scores.origin / term.scores.unit, term.scores.unit
    labels = ["intercept", *(label for term in terms for label in term.labels())]
    at_zero, per_unit = at_zero[columns], scores.unit / units[columns]
    estimates = design.coefficients * per_unit
    errors = np.sqrt(np.maximum(design.covariance.diagonal(), 0)) * per_unit
    # The fit's intercept is at the covariates' first values; the user's is where they are zero.
    estimates[0] = scores.origin + scores.unit * at_zero @ design.coefficients
    errors[0] = scores.unit * math.sqrt(max(0.0, float(at_zero @ design.covariance @ at_zero)))
    return tuple(
        map(FixedEffect, (labels[c] for c in columns), estimates.tolist(), errors.tolist())
    )
