"""Cholesky's factorisation of the mixed-model equations: dense, or sparse for a thin crowd."""

from __future__ import annotations

import math
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from reliability_checks.codes import Floats, Ints
from reliability_checks.frozen import Frozen

if TYPE_CHECKING:
    from threadpoolctl import ThreadpoolController

_SPARSE_COST = 15
"""How many times longer SuperLU takes over a multiplication than LAPACK does."""


class Bordered(Frozen, eq=False):
    """A symmetric matrix: a block for the members, bordered by the intercept and the scores."""

    diagonal: Floats
    pairs: Floats
    """What to add to each of the factorisation's cells, of which some are listed several times."""
    border: Floats
    """The members' products with the intercept, and with the scores."""
    corner: tuple[float, float, float]
    """The intercept's product with itself and with the scores, and the scores' with themselves."""
    ridge: float
    """About the size of the diagonal."""
    is_fixed: bool


class Dense:
    """`cells` are flat places in the upper triangle of intercept, members and scores, in order."""

    def __init__(self, cells: Ints, members: int) -> None:
        self._cells, self._members = cells, members

    @cached_property
    def _matrix(self) -> Floats:
        return np.empty((self._members + 2, self._members + 2))

    def solve(self, system: Bordered) -> tuple[float, float]:
        """The log determinant without the scores, and what is left of their sum of squares."""
        from scipy.linalg.lapack import dpotrf  # In place, where NumPy's makes two copies.

        # Members are collinear with the intercept. Adding a constant to their block keeps that
        # direction well conditioned, and only multiplies the determinant by 1 + `ridge`.
        matrix = self._matrix
        matrix.fill(system.ridge / self._members)
        flat, step = matrix.reshape(-1), len(matrix) + 1
        np.add.at(flat, self._cells, system.pairs)
        flat[step:-1:step] += system.diagonal
        matrix[0, 1:-1], matrix[1:-1, -1] = system.border
        matrix[0, 0], matrix[0, -1], matrix[-1, -1] = system.corner
        # On a busy machine, threads that spin as they wait for each other take many times longer.
        with _thread_pools().limit(limits=1, user_api="blas"):
            factor, failed = dpotrf(matrix.T, lower=True, clean=False, overwrite_a=True)
        if failed:
            return math.inf, math.inf
        determinant, squares = _from_pivots(factor.diagonal() ** 2)
        return determinant - math.log1p(system.ridge), squares


class Sparse:
    """For members who each meet few others. `place` is their order of elimination."""

    def __init__(self, first: Ints, second: Ints, place: Ints) -> None:
        size, members = len(place) + 2, len(place)
        ends = np.repeat([members, members + 1], members)
        upper = (
            np.concatenate([place[first], place, place, [members]]),
            np.concatenate([place[second], ends, [members + 1]]),
        )
        diagonal = np.append(place, [members, members + 1])
        rows, columns = (np.concatenate([*sides, diagonal]) for sides in (upper, upper[::-1]))
        cells, self._entry = np.unique(columns * size + rows, return_inverse=True)
        self._rows = (cells % size).astype(np.int32)
        self._starts = (cells // size).searchsorted(np.arange(size + 1)).astype(np.int32)

    @staticmethod
    def if_faster(cells: Ints, members: int, dense_width: int) -> Sparse | None:
        from scipy.sparse import csc_array, diags_array

        first, second = (index - 1 for index in np.divmod(cells, members + 2))
        links = csc_array((np.ones(len(cells)), (first, second)), shape=(members, members))
        links += links.T
        # Any matrix of this pattern shows a good order, and how much the factor fills in.
        trial = _factored(diags_array(links.sum(axis=0) + 1).tocsc() - links, "MMD_AT_PLUS_A")
        work = float((np.diff(trial.L.indptr).astype(np.float64) ** 2).sum())
        is_faster = _SPARSE_COST * work < dense_width**3 / 3
        return Sparse(first, second, trial.perm_c.astype(np.int64)) if is_faster else None

    def solve(self, system: Bordered) -> tuple[float, float]:
        """As `Dense.solve`, but for a constant in the determinant when the members are fixed."""
        from scipy.sparse import csc_array

        ones, ones_by_scores, squares = system.corner
        upper = np.concatenate([system.pairs, *system.border, [ones_by_scores]])
        # Fixed members leave nothing to the intercept, so it may as well be held at zero.
        ends = [ones + system.is_fixed * len(system.diagonal), squares]
        values = np.bincount(self._entry, np.concatenate([upper, upper, system.diagonal, ends]))
        try:
            factor = _factored(csc_array((values, self._rows, self._starts)), "NATURAL")
        except RuntimeError:
            return math.inf, math.inf
        return _from_pivots(factor.U.diagonal())


def _factored(matrix: Any, order: str) -> Any:
    from scipy.sparse.linalg import splu

    options = {"SymmetricMode": True, "Equil": False}
    return splu(matrix, order, diag_pivot_thresh=0, relax=1, panel_size=4, options=options)


def _from_pivots(pivots: Floats) -> tuple[float, float]:
    if pivots.min() <= 0:
        return math.inf, math.inf
    return float(np.log(pivots[:-1]).sum()), float(pivots[-1])


@cache
def _thread_pools() -> ThreadpoolController:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
