"""Ridge regressions at any number of penalties, from one decomposition of X."""

import numpy as np

from simstudy import kernels
from simstudy.arrays import Floats, Sparse
from simstudy.estimators.columns import Columns
from simstudy.estimators.fits import Fits
from simstudy.estimators.problem import Problem

_WELL_CONDITIONED = 1e-5  # With eigenvalues within this ratio, the Gram matrix loses few digits.


class Spectrum:
    """The singular value decomposition that solves RSS + lambda * sum_j (weight_j b_j)^2.

    The weights are the columns' own, or 0 for a kept column. Kept columns are projected out of the
    others first, and constant ones are left out. `squares` are the squared singular values,
    falling, and `rank` counts the independent columns.
    """

    def __init__(self, columns: Columns, weights: Floats) -> None:
        self._support = columns.scales.nonzero()[0].astype(np.int32)
        weights = weights[self._support]
        Z = columns.Z[self._support, : columns.n]
        self._is_kept = is_kept = weights == 0
        freedom = columns.n - columns.intercept
        self._kept_rank = 0
        if is_kept.any():
            self._kept_basis, values, directions = _decompose(Z[is_kept], freedom)
            self._kept_coef = directions / values[:, None]
            self._kept_rank = len(values)
            self._on_kept = Z[~is_kept] @ self._kept_basis.T
            Z = Z[~is_kept] - self._on_kept @ self._kept_basis

        # The rank is found on the scaled columns, so that it does not depend on their units.
        basis, values, directions = _decompose(Z, freedom - self._kept_rank)
        if not columns.standardize and len(values):
            own_weights = weights[~is_kept]
            weighted = values[:, None] * directions / own_weights
            rotation, values, directions = np.linalg.svd(weighted, full_matrices=False)
            basis, directions = rotation.T @ basis, directions / own_weights
        self._basis, self._values, self._directions = basis, values, directions
        self.squares = values**2
        self.rank = self._kept_rank + len(values)

    @staticmethod
    def of(columns: Columns, weights: Floats) -> "Spectrum":
        """Decomposed once for every response, penalty and estimator."""
        return columns.shared(("spectrum", weights.tobytes()), lambda: Spectrum(columns, weights))

    def traces(self, lams: Floats) -> Floats:
        """The trace of the hat matrix at each penalty."""
        return self._kept_rank + (self.squares / (self.squares + lams[:, None])).sum(axis=1)

    def fits(self, problem: Problem, response: int, lams: Floats) -> Fits:
        """A fit for each penalty. At 0, that is the least-squares fit whose penalty is least."""
        coef, rss, least_rss = self._solve(problem.Y[response, : problem.n], lams)
        count, size = coef.shape
        support = self._support[None].repeat(count, axis=0).ravel()
        sparse = Sparse(size * np.arange(count + 1), support, coef.ravel())
        if np.count_nonzero(coef) < coef.size:
            sparse = sparse.where(sparse.coef != 0)
        return Fits(
            sparse,
            responses=np.full(count, response),
            lam=lams,
            level=np.full(count, np.nan),
            rss=rss,
            refit_rss=np.full(count, least_rss),
            solved=np.isfinite(rss),
        )

    def _solve(self, y: Floats, lams: Floats) -> tuple[Floats, Floats, float]:
        """The coefficients of the non-constant columns, their RSS, and that of least squares."""
        if self._kept_rank:
            along_kept = self._kept_basis @ y
            y = y - along_kept @ self._kept_basis
        along = self._basis @ y
        unexplained = y - along @ self._basis
        least_rss = float(unexplained @ unexplained)
        damped = along / (self.squares + lams[:, None])
        penalised = (damped * self._values) @ self._directions
        missed = damped * lams[:, None]  # What each fit leaves of y along each vector of the basis
        rss = least_rss + np.einsum("ij,ij->i", missed, missed)
        if not self._kept_rank:
            return penalised, rss, least_rss
        coef = np.empty((len(lams), len(self._support)))
        coef[:, ~self._is_kept] = penalised
        coef[:, self._is_kept] = (along_kept - penalised @ self._on_kept) @ self._kept_coef
        return coef, rss, least_rss


def _decompose(Z: Floats, most: int) -> tuple[Floats, Floats, Floats]:
    """Z' = basis' diag(values) directions, with at most `most` values and none that is rounding.

    Z has a row for each scaled column. The rows of `basis` and of `directions` are orthonormal.
    """
    p, n = Z.shape
    rank = min(p, most)
    if rank <= 0:
        return np.empty((0, n)), np.empty(0), np.empty((0, p))

    # The smaller Gram matrix is several times quicker to decompose than Z.
    squares, vectors = np.linalg.eigh(Z @ Z.T if p <= n else Z.T @ Z)
    largest_first = len(squares) - 1 - np.arange(rank)
    squares, vectors = squares[largest_first], vectors.T[largest_first]
    if squares[-1] > _WELL_CONDITIONED * max(squares[0], n):
        values = np.sqrt(squares)
        if p <= n:
            return vectors @ Z / values[:, None], values, vectors
        return vectors, values, vectors @ Z.T / values[:, None]

    left, values, directions = np.linalg.svd(Z.T, full_matrices=False)
    rank = min(rank, int(np.count_nonzero(values**2 > kernels.factor.COLLINEAR * n)))
    return left.T[:rank], values[:rank], directions[:rank]
