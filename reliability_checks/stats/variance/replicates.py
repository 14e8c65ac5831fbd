"""Several measurements at one visit: a REML fit with a subject-by-visit variance.

Replicates share whatever is peculiar to that day, so they agree better than visits do. With
variances s of subjects, v of visits within subjects and e of replicates, the ICC is
s / (s + v + e).
"""

from __future__ import annotations

import math

import numpy as np

from reliability_checks.codes import Floats, Ints, each_once, run_starts
from reliability_checks.errors import DataError, listed
from reliability_checks.frozen import Frozen, replace
from reliability_checks.grouped import Cells, tally
from reliability_checks.ratings import Covariate, Ratings, Scale
from reliability_checks.stats.variance.anova import Effect, ItemSums, MeanSquares
from reliability_checks.stats.variance.components import Components, Within
from reliability_checks.stats.variance.fit import VarianceFit
from reliability_checks.stats.variance.fixed_effects import with_columns
from reliability_checks.stats.variance.intercept import InterceptFit
from reliability_checks.stats.variance.likelihood import Likelihood, RandomEffect
from reliability_checks.stats.variance.scores import ScaledScores

_BLOCK = 1 << 15
_MOST_MEANS = 50_000_000
_LEAST_REPLICATE_SHARE = 1e-10
"""Added to the scatter of replicates, so that the deviance is finite if they agree exactly."""


class SubjectVisits(Frozen, eq=False):
    """The visits of each subject, in the order of the subjects, and the visit of each row."""

    column: str
    cells: Cells
    of_row: Ints

    @staticmethod
    def of(ratings: Ratings, column: str) -> SubjectVisits:
        visit = ratings.covariates[column]
        return SubjectVisits(
            column, *Cells.of(ratings.item, visit.value, ratings.n_items, len(visit.scale))
        )

    @property
    def has_replicates(self) -> bool:
        return len(self.cells.label) < len(self.of_row)


def fit_replicates(plain: InterceptFit, visits: SubjectVisits) -> InterceptFit:
    """Refit `plain` with a variance for visits. The rows of the result are the visits' means."""
    ratings, cells, design = plain.ratings, visits.cells, plain.design
    replicates = tally(visits.of_row, None, len(cells.label))
    means, within = _visit_means(plain, visits.of_row, replicates)
    equations = _Equations(within, means, replicates, cells, ratings.frequency)
    subjects, occasions = float(ratings.frequency.sum()), float(ratings.frequency @ cells.sizes)
    rows = float(ratings.frequency @ ratings.sizes)
    df = rows - len(design.columns)

    def deviance(odds: float, visit_ratio: float) -> float:
        # The subjects' variance is searched as s / (v + e), the odds of the ICC itself.
        determinant, products = equations.solve(odds * (1 + visit_ratio), visit_ratio)
        try:
            logs = np.log(np.linalg.cholesky(products).diagonal())
        except np.linalg.LinAlgError:
            return math.inf
        return determinant + 2 * float(logs[:-1].sum() + df * logs[-1])

    table = plain.fit.table
    odds = table.item_variance / table.residual
    ratio = table.residual * (rows - occasions) / float(within[-1, -1])
    likelihood = Likelihood(
        deviance,
        [RandomEffect(subjects, occasions / subjects), RandomEffect(occasions, rows / occasions)],
        [(odds * share, ratio * part) for share in (0, 0.5, 1) for part in (0, 0.3, 1, 3)],
    )
    odds, ratio = likelihood.ratios
    products = equations.solve(odds * (1 + ratio), ratio)[1]
    inverse = np.linalg.inv(products[:-1, :-1])
    correction = inverse @ products[:-1, -1]
    residual = float(np.linalg.cholesky(products)[-1, -1]) ** 2 / df
    subject, error = odds * (1 + ratio) * residual, (1 + ratio) * residual

    scores = ScaledScores(
        tally(visits.of_row, plain.scores.rows(), len(replicates)) / replicates,
        np.arange(len(replicates)),
        plain.scores.origin,
        plain.scores.unit,
    )
    by_visit = Ratings(
        np.arange(ratings.n_items).repeat(cells.sizes),
        None,
        scores.codes,
        ratings.frequency,
        Scale.of_numbers(scores.origin + scores.unit * scores.levels),
        ratings.item_names,
        ratings.rater_names,
        {visits.column: Covariate(cells.label, ratings.covariates[visits.column].scale)},
    )
    adjusted = means[:, -1] - means[:, :-1] @ correction
    # A subject is worth as many single measurements as would give its mean the same precision.
    worth = np.add.reduceat((1 + ratio) / (ratio + 1 / replicates), cells.starts)
    item = Effect.uneven(subject, error, worth, ratings.frequency)
    item = replace(item, df=max(1.0, item.df - design.subject_columns + 1))
    visit_df = max(1.0, occasions - subjects - len(design.columns) + design.subject_columns)
    fit = VarianceFit(
        MeanSquares(item, None, error, visit_df),
        ItemSums.of(adjusted, by_visit),
        scores.unit,
        "REML",
        profile=likelihood.profile,
        visit_variance=ratio * residual,
    )
    scatter = _scatter(plain, visits, replicates, residual)
    of_mean = residual * (ratio + 1 / scatter.replicates)
    of_subjects = Effect.uneven(subject, of_mean, worth * of_mean / error, ratings.frequency)
    of_means = MeanSquares(replace(of_subjects, df=item.df), None, of_mean, visit_df)
    return InterceptFit(
        fit,
        by_visit,
        scores,
        adjusted,
        residual * (ratio + float((1 / replicates).mean())),
        replace(
            design, coefficients=design.coefficients + correction, covariance=residual * inverse
        ),
        Components(replace(fit, table=of_means), scatter),
    )


def _scatter(
    plain: InterceptFit, visits: SubjectVisits, replicates: Floats, square: float
) -> Within:
    ratings, own = plain.ratings, plain.adjusted
    own = own - (tally(visits.of_row, own, len(replicates)) / replicates)[visits.of_row]
    df = ratings.sizes - visits.cells.sizes
    items = replace(plain.fit.items, residual=np.add.reduceat(own**2, ratings.starts), size=df + 1)
    return Within(square, float(ratings.frequency @ df), 1 / float((1 / replicates).mean()), items)


def _visit_means(plain: InterceptFit, visit: Ints, replicates: Floats) -> tuple[Floats, Floats]:
    """Each visit's mean of the design's columns and adjusted scores, and the products within."""
    ratings, terms = plain.ratings, plain.design.terms
    width = sum(term.width for term in terms) + 2
    if len(replicates) * width > _MOST_MEANS:
        raise DataError(
            f"The fixed effects ({listed(term.name for term in terms)}) have too many values for "
            f"{len(replicates):,} visits with replicates. Merge values or leave a column out."
        )
    used = np.append(plain.design.columns, width - 1)
    means, within = np.empty((len(replicates), len(used))), np.zeros((len(used), len(used)))
    edges = each_once(ratings.starts[ratings.item[::_BLOCK]], [len(visit)])
    for rows in map(slice, edges[:-1], edges[1:]):
        block = np.empty((width, rows.stop - rows.start))
        block[0], block[-1] = 1.0, plain.adjusted[rows]
        for term, place in with_columns(terms):
            term.write(rows, block[place])
        order = np.argsort(visit[rows], kind="stable")
        block, own = block[used].T[order], visit[rows][order]
        some = slice(own[0], own[-1] + 1)
        means[some] = np.add.reduceat(block, run_starts(own)) / replicates[some, None]
        block -= means[own]
        within += (block.T * ratings.frequency[ratings.item[rows]]) @ block
    scatter = plain.fit.table.residual * plain.fit.table.residual_df
    within[-1, -1] += _LEAST_REPLICATE_SHARE * scatter
    return means, within


class _Equations:
    """Generalised least squares on the visits' means, at a cost that hardly grows with subjects."""

    def __init__(
        self, within: Floats, means: Floats, replicates: Floats, cells: Cells, frequency: Floats
    ) -> None:
        self._within = within
        subject = np.arange(len(frequency)).repeat(cells.sizes)
        order = np.lexsort((replicates, subject))
        means, replicates = means[order] * np.sqrt(frequency)[subject, None], replicates[order]
        # Subjects with the same numbers of replicates enter only through their cross-products, so
        # the few rows of their QR factor can stand in for them all.
        keys = np.random.default_rng(0).integers(2**62, size=int(replicates.max()) + 1)
        pattern = np.add.reduceat(keys[replicates.astype(np.intp)], cells.starts)
        by_pattern = np.argsort(pattern, kind="stable")
        parts = []
        for alike in np.split(by_pattern, run_starts(pattern[by_pattern])[1:]):
            visits = cells.starts[alike, None] + np.arange(cells.sizes[alike[0]])
            rows = means[visits].reshape(len(alike), -1)
            if len(rows) > rows.shape[1]:
                rows = np.asarray(np.linalg.qr(rows, mode="r"))
            parts.append(
                (
                    rows.reshape(-1, len(within)),
                    replicates[visits[: len(rows)].ravel()],
                    np.full(len(rows), visits.shape[1]),
                    np.full(len(rows), frequency[alike].sum() / len(rows)),
                )
            )
        self._means, self._replicates, self._sizes, self._counts = map(
            np.concatenate, zip(*parts, strict=True)
        )
        self._starts = np.cumsum(self._sizes) - self._sizes

    def solve(self, subject_ratio: float, visit_ratio: float) -> tuple[float, Floats]:
        """The log determinant of the covariance, and the cross-products weighted by its inverse."""
        inflation = 1 + self._replicates * visit_ratio
        weight = self._replicates / inflation
        total = np.add.reduceat(weight, self._starts)
        level = np.add.reduceat(self._means * weight[:, None], self._starts) / total[:, None]
        deviation = self._means - level.repeat(self._sizes, axis=0)
        products = self._within + (deviation.T * weight) @ deviation
        products += (level.T * (total / (1 + subject_ratio * total))) @ level
        logs = np.add.reduceat(np.log(inflation), self._starts) + np.log1p(subject_ratio * total)
        return float(self._counts @ logs), products
