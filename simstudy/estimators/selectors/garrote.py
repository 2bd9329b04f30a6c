"""Breiman's non-negative garrote."""

import numpy as np

from simstudy.arrays import Floats
from simstudy.core.component import Layout
from simstudy.core.errors import InputError
from simstudy.estimators.base import UNCHANGED, Penalty, Selector
from simstudy.estimators.fits import Fits, Jobs, residuals
from simstudy.estimators.ols import unique_ols
from simstudy.estimators.problem import Problem
from simstudy.estimators.solvers.active_set import solve_with_signs


class Garrote(Selector):
    """Minimises RSS + lambda * sum_j c_j over b_j = c_j * ols_j, with every c_j >= 0.

    That is a lasso with weights 1 / |ols_j| whose coefficients must keep OLS's signs. Its lambda
    has the units of y squared, and `standardize` makes no difference.
    """

    kind = "garrote"
    default_rule = "cv"
    has_lasso_penalty = False

    def check(self, layout: Layout) -> None:
        super().check(layout)
        if layout.p > layout.n:
            raise InputError(
                f"the garrote starts from OLS, which is not unique with {layout.p} columns and "
                f"{layout.n} rows; adaptive_lasso starts from the lasso"
            )

    def revision(self, penalty: Penalty, standardize: bool) -> int:
        return UNCHANGED

    def solve(self, problem: Problem, jobs: Jobs) -> Fits:
        ols, is_penalised = _ols(problem), jobs.weights[0] > 0
        parts = []
        for response, own in jobs.by_response():
            start = ols[response]
            # A column to which OLS gives 0 can never enter.
            weights = np.divide(1, np.abs(start), out=np.full(len(start), np.inf), where=start != 0)
            weights = np.where(is_penalised, weights, 0.0)
            signs = np.where(is_penalised, np.sign(start), 0.0)
            lassos = Jobs(own.responses, own.lams, weights[None])
            parts.append(solve_with_signs(problem, lassos, signs))
        return Fits.stack(parts)

    def largest_penalties(self, problem: Problem) -> Floats:
        gradients = problem.scores
        if self.keep:
            gradients = residuals(problem, self.kept_fits(problem)) @ problem.columns.Z.T
        is_penalised = self.weights(problem) > 0
        return 2 * (gradients * _ols(problem)).max(axis=1, where=is_penalised, initial=0.0)

    def degrees_of_freedom(self, problem: Problem, fits: Fits) -> Floats:
        """2 - c_j for each selected column, as is exact for orthogonal ones; 1 for a kept one."""
        sparse = fits.sparse
        starts = _ols(problem)[fits.responses[sparse.owners], sparse.support]
        is_penalised = self.weights(problem)[0, sparse.support] > 0
        c = np.divide(sparse.coef, starts, out=np.ones(len(starts)), where=is_penalised)
        # Among correlated columns c_j can exceed 2, and no column should lower the count.
        return np.bincount(sparse.owners, np.maximum(2 - c, 0), len(fits.lam)).astype(float)


def _ols(problem: Problem) -> Floats:
    """A padded row of coefficients on the scaled columns for each response."""
    fits = unique_ols(problem)
    if fits is None:
        raise InputError(
            f"the garrote starts from OLS, which is not unique: the {problem.p} columns are "
            f"collinear on the {problem.n} rows being fitted (under cv, those of a training fold)"
        )
    return problem.shared("dense OLS", lambda: fits.sparse.to_dense(problem.columns.width))
