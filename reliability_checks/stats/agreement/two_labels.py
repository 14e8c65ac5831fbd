"""What a two-by-two table says beyond its kappa."""

from math import erfc, sqrt

from reliability_checks.stats.estimate import LabelFigures, Matrices, SignificanceTest, TwoLabels


def two_labels(table: Matrices, *, against_reference: bool) -> TwoLabels | None:
    """None unless there are just two labels. A reference is the table's second rater.

    Specific agreement is Cicchetti and Feinstein's (1990), and the indices are Byrt, Bishop and
    Carlin's (1993), without their signs.
    """
    if len(table.labels) != 2:
        return None
    (a, b), (c, d) = table.observed
    items, split = a + b + c + d, b + c
    found = (_share(a, a + c), _share(d, b + d)) if against_reference else (None, None)
    first, second = table.labels
    return TwoLabels(
        labels=(
            LabelFigures(first, _share(2 * a, 2 * a + split), found[0], found[1]),
            LabelFigures(second, _share(2 * d, 2 * d + split), found[1], found[0]),
        ),
        prevalence_index=abs(a - d) / items,
        bias_index=abs(b - c) / items,
        mcnemar=_mcnemar(b, c),
    )


def _mcnemar(b: float, c: float) -> SignificanceTest | None:
    """That the two use the labels equally often, with the correction for continuity."""
    if not b + c:
        return None
    chi_square = max(abs(b - c) - 1, 0) ** 2 / (b + c)
    return SignificanceTest(erfc(sqrt(chi_square / 2)), chi_square=chi_square, df1=1)


def _share(part: float, whole: float) -> float | None:
    return part / whole if whole else None
