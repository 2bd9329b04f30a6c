"""OLS's classical formula, applied as if the selected columns had been fixed in advance."""

import math
from statistics import NormalDist

import numpy as np

from simstudy import kernels
from simstudy.arrays import Floats, Ints, Sparse
from simstudy.estimators.base import EstimatorWithInference, Penalty
from simstudy.estimators.estimates import Estimates, Promise
from simstudy.estimators.inference.base import Inference
from simstudy.estimators.inference.wald import add_wald_intervals
from simstudy.estimators.problem import Context, Problem

_IGNORES_SELECTION = (
    "they ignore that y chose the columns, and may cover far less often than stated"
)


class Naive(Inference):
    """OLS's formula on the selected columns, as if they had been fixed.

    Limits and p-values are from Student's t, or from the normal law with `sigma: known`.
    """

    kind = "naive"

    def infer(
        self,
        estimator: EstimatorWithInference,
        problem: Problem,
        penalty: Penalty,
        context: Context,
    ) -> Estimates:
        sigmas = self.known_sigmas(context)
        estimates = estimator.point_estimates(problem, penalty, context)
        se, freedom = classical_errors(problem, estimates.sparse, sigmas)
        add_wald_intervals(estimates, se, self.level, freedom)
        if estimator.selects_on_y:
            estimates.promise = Promise(caveat=_IGNORES_SELECTION)
        return estimates


def classical_errors(
    problem: Problem, fits: Sparse, sigmas: Floats | None = None
) -> tuple[Floats, Floats]:
    """OLS's standard errors, responses by columns, and each response's degrees of freedom.

    The errors are NaN for a column outside the fit, and for a fit whose columns are collinear.
    """
    se = np.full((len(fits.sizes), problem.p), np.nan)
    for response in range(len(se)):
        support = fits.row(response)[0]
        root, sigma_hat = covariance_root(problem, response, support)
        sigma = sigma_hat if sigmas is None else sigmas[response]
        se[response, support] = sigma * _lengths(root) / problem.columns.scales[support]
    if sigmas is not None:
        return se, np.full(len(se), np.inf)
    return se, (problem.n - problem.columns.intercept - fits.sizes).astype(float)


def errors_of_column(problem: Problem, fits: Sparse, column: int) -> Floats:
    """One column's naive standard error in each response's fit; 0 where it was not selected."""
    errors = np.zeros(len(fits.sizes))
    for response in fits.owners[fits.support == column]:
        support = fits.row(response)[0]
        others = support[support != column]
        root, sigma_hat = _regress(problem, response, others, np.array([column]))
        scale = problem.columns.scales[column]
        errors[response] = sigma_hat * abs(root[0, 0]) / scale if scale else math.nan
    return errors


def normal_limits(coef: Floats, se: Floats, level: float) -> tuple[Floats, Floats]:
    half_widths = NormalDist().inv_cdf((1 + level) / 2) * se
    return coef - half_widths, coef + half_widths


def covariance_root(problem: Problem, response: int, support: Ints) -> tuple[Floats, float]:
    """A matrix M with MM' = (Z'Z)^-1 on these columns, or NaN if they are collinear; sigma_hat."""
    root, sigma_hat = _regress(problem, response, np.empty(0, int), support)
    if (problem.n * _lengths(root) ** 2 * kernels.factor.COLLINEAR > 1).any():
        return np.full(root.shape, np.nan), sigma_hat
    return root, sigma_hat


def _lengths(rows: Floats) -> Floats:
    return np.sqrt((rows**2).sum(axis=1))


def _regress(problem: Problem, response: int, others: Ints, wanted: Ints) -> tuple[Floats, float]:
    """OLS on both sets of scaled columns: a root of the wanted ones' covariance, and sigma_hat."""
    size = len(others) + len(wanted)
    freedom = problem.n - problem.columns.intercept - size
    undefined = np.full((len(wanted), len(wanted)), np.nan)
    if freedom < 0:
        return undefined, math.nan
    Z = problem.columns.Z
    ordered = np.vstack([Z[others], Z[wanted], problem.Y[response]])
    R = np.asarray(np.linalg.qr(ordered.T, mode="r"))
    sigma_hat = float(abs(R[size, size])) / math.sqrt(freedom) if freedom else math.nan
    # This block of R is the Cholesky factor of what the others leave of the wanted columns.
    block = R[len(others) : size, len(others) : size]
    if not block.diagonal().all():
        return undefined, sigma_hat
    return np.linalg.inv(block), sigma_hat
