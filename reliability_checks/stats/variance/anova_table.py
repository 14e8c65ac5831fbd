"""The analysis of variance as a textbook prints it, for a design that has one."""

from __future__ import annotations

from reliability_checks.distributions import fdtrc
from reliability_checks.frozen import Frozen
from reliability_checks.kinds.replicates import Replicates
from reliability_checks.ratings import Ratings
from reliability_checks.stats.design import is_complete
from reliability_checks.stats.variance.components import Components
from reliability_checks.stats.variance.icc import Form, solve
from reliability_checks.stats.variance.interaction import fit_interaction
from reliability_checks.stats.variance.rater_means import RaterMeans


class AnovaRow(Frozen):
    source: str
    df: float
    sum_of_squares: float
    mean_square: float
    f: float | None = None
    p_value: float | None = None


def anova_table(ratings: Ratings, replicates: Replicates | None) -> tuple[AnovaRow, ...]:
    """Empty unless the design is balanced. All effects are taken to be random."""
    if (parts := _balanced_fit(ratings, replicates)) is None:
        return ()
    table, within, square = parts.fit.table, parts.within, parts.fit.unit**2
    # The table is of the raters' means, whose squares are smaller by the number of replicates.
    per_rating = square * (within.replicates if within else 1)
    left = table.residual * per_rating, table.residual_df
    rows = [_row("items", (table.item.square * per_rating, table.item.df), left)]
    if table.rater:
        rows.append(_row("raters", (table.rater.square * per_rating, table.rater.df), left))
    if within is None:
        return *rows, _row("residual", left)
    scatter = within.square * square, within.df
    return *rows, _row("item x rater", left, scatter), _row("residual", scatter)


def _balanced_fit(ratings: Ratings, replicates: Replicates | None) -> Components | None:
    model = Form("twoway_random", True, False, "auto")
    if replicates:
        means = RaterMeans.of(ratings, replicates)
        if means.replicates.min() != means.replicates.max() or not is_complete(means.ratings):
            return None
        if means.ratings.n_raters > 1 and means.replicates[0] > 1:
            return fit_interaction(means, model)
    if not is_complete(ratings):
        if ratings.rater is not None or ratings.sizes.min() != ratings.sizes.max():
            return None
        model = Form("oneway", True, False, "auto")
    elif replicates and means.ratings.n_raters == 1:
        model = Form("oneway", True, False, "auto")
    return Components(solve(ratings, model).fit)


def _row(
    source: str, own: tuple[float, float], against: tuple[float, float] | None = None
) -> AnovaRow:
    """Each pair is a mean square and its degrees of freedom."""
    square, df = own
    if against is None or not against[0]:
        return AnovaRow(source, df, square * df, square)
    f = square / against[0]
    return AnovaRow(source, df, square * df, square, f, float(fdtrc(df, against[1], f)))
