"""The fixed effects of a model, as the columns of its design matrix."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from itertools import product

import numpy as np

from reliability_checks.codes import Floats, Ints, compact
from reliability_checks.errors import DataError, listed, quoted
from reliability_checks.frozen import Frozen
from reliability_checks.ratings import Names, Ratings
from reliability_checks.stats.estimate import FixedEffect
from reliability_checks.stats.variance.scores import ScaledScores

MOST_COLUMNS = 500


class Slope(Frozen, eq=False):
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


class Factor(Frozen, eq=False):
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


class Interaction(Frozen, eq=False):
    """The product of each column of one term with each column of another."""

    name: str
    first: Slope | Factor
    second: Slope | Factor

    @property
    def width(self) -> int:
        return self.first.width * self.second.width

    def labels(self) -> Iterator[str]:
        return (f"{a} x {b}" for a in self.first.labels() for b in self.second.labels())

    def write(self, rows: slice, columns: Floats) -> None:
        first, second = (np.empty((t.width, columns.shape[1])) for t in (self.first, self.second))
        self.first.write(rows, first)
        self.second.write(rows, second)
        columns[:] = (first[:, None] * second).reshape(columns.shape)

    def predict(self, coefficients: Floats) -> Floats | float:
        by_column = coefficients.reshape(self.first.width, self.second.width)
        parts = zip(np.eye(self.first.width), by_column, strict=True)
        return sum((self.first.predict(one) * self.second.predict(own) for one, own in parts), 0.0)


Term = Slope | Factor | Interaction


class FittedTerms(Frozen, eq=False):
    """The coefficients of the design matrix's independent `columns`, for rescaled scores."""

    terms: Sequence[Term]
    columns: Ints
    subject_columns: int
    """How many of the columns, with the intercept, vary only between items."""
    coefficients: Floats
    covariance: Floats


def terms_of(ratings: Ratings, names: Collection[str]) -> list[Term]:
    """A name that is no covariate's is an interaction, `a:b`. Those come last."""
    columns: dict[str, Slope | Factor] = {}
    for name in filter(ratings.covariates.__contains__, names):
        covariate = ratings.covariates[name]
        if not covariate.is_factor:
            columns[name] = Slope(name, ScaledScores.of(covariate.value, covariate.scale))
        else:
            codes, used = compact(covariate.value, len(covariate.scale))
            columns[name] = Factor(name, codes, covariate.scale.labels.take(used))
    terms: list[Term] = [*columns.values()]
    for name in (name for name in names if name not in columns):
        terms.append(Interaction(name, *(columns[part.strip()] for part in name.split(":"))))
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
        # Two factors need not occur in every combination.
        if kept and (kept == term.width or isinstance(term, Interaction)):
            continue
        if _is_constant(term):
            fault = "has the same value in every row"
        else:
            others = listed(other.name for other in terms[:number])
            fault = f"is collinear with {others}: it repeats what they already say"
        raise DataError(
            f"The fixed effect {quoted(term.name)} {fault}, so its own effect cannot be "
            "estimated. Remove it from `fixed_effects`."
        )


def _is_constant(term: Term) -> bool:
    if isinstance(term, Interaction):
        return False
    codes = term.scores.codes if isinstance(term, Slope) else term.codes
    return bool(codes.min() == codes.max())


def saturated_error(terms: Sequence[Term], *, between: bool) -> DataError:
    widest = max(terms, key=lambda term: term.width)
    return DataError(
        f"The fixed effects have so many values that they use up all the variation "
        f"{'between' if between else 'within'} items. Remove {quoted(widest.name)} from "
        "`fixed_effects`, merge its values, or add data."
    )


def in_users_units(design: FittedTerms, scores: ScaledScores) -> tuple[FixedEffect, ...]:
    """The fit's slopes are rescaled and start at their first values; the user's start at zero."""
    terms, columns = design.terms, design.columns
    labels = ["intercept", *(label for term in terms for label in term.labels())]
    change = scores.unit * _as_users_columns(terms, len(labels))[np.ix_(columns, columns)]
    estimates = change @ design.coefficients
    estimates[0] += scores.origin
    errors = np.sqrt(np.maximum(((change @ design.covariance) * change).sum(axis=1), 0))
    return tuple(
        map(FixedEffect, (labels[c] for c in columns), estimates.tolist(), errors.tolist())
    )


def _as_users_columns(terms: Sequence[Term], width: int) -> Floats:
    """Each column of the design as a sum of the columns that the user's own values would make."""
    change, places = np.eye(width), dict(with_columns(terms))
    for term, place in places.items():
        if isinstance(term, Slope):
            change[0, place] = -term.scores.origin / term.scores.unit
            change[place, place] = 1 / term.scores.unit
        elif isinstance(term, Interaction):
            parts = (range(width)[places[each]] for each in (term.first, term.second))
            for own, (a, b) in enumerate(product(*parts), place.start):
                # Both are a constant plus a multiple of the user's column, so multiply them out.
                expanded = np.outer(change[[0, a], a], change[[0, b], b]).ravel()
                change[own, own] = 0
                np.add.at(change[:, own], [0, b, a, own], expanded)
    return change
