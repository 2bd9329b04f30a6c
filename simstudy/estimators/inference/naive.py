"""OLS's classical formula, applied as if the selected columns had been fixed in advance."""

import math
from statistics import NormalDist

import numpy as np

from simstudy import kernels
from simstudy.arrays import Floats, Ints, Sparse
from simstudy.estimators.estimates import Estimates, Intervals
from simstudy.estimators.inference.base import Inference
from simstudy.estimators.problem import Context, Problem


class Naive(Inference):
    """OLS's formula on the selected columns, as if they had been fixed.

    Limits and p-values are from Student's t, or from the normal law with `sigma: known`.
    """

    kind = "naive"

    def add_to(self, estimates: Estimates, problem: Problem, context: Context) -> None:
        from scipy.special import stdtr, stdtrit

        sigmas = self.known_sigmas(context)
        coef = estimates.sparse.to_dense(problem.p)
        se = np.full(coef.shape, np.nan)
        for response in range(len(coef)):
            support = estimates.sparse.row(response)[0]
            sigma = None if sigmas is None else sigmas[response]
            se[response, support] = _errors_if_unique(problem, response, support, sigma)

        if sigmas is None:
            freedom = problem.n - problem.columns.intercept - estimates.sparse.sizes[:, None]
        else:
            freedom = np.full((len(coef), 1), np.inf)

        def limits_at(level: float) -> tuple[Floats, Floats]:
            half_widths = stdtrit(np.maximum(freedom, 1), (1 + level) / 2) * se
            return coef - half_widths, coef + half_widths

        with np.errstate(divide="ignore"):  # An exact fit has errors of 0.
            pvalue = 2 * stdtr(np.maximum(freedom, 1), -np.abs(coef) / se)
        estimates.intervals = Intervals(se, *limits_at(self.level), pvalue)
        estimates.limits_at = limits_at


def errors_of_column(problem: Problem, fits: Sparse, column: int) -> Floats:
    """One column's naive standard error in each response's fit; 0 where it was not selected."""
    errors = np.zeros(len(fits.sizes))
    for response in fits.owners[fits.support == column]:
        support = fits.row(response)[0]
        others = support[support != column]
        multiples, sigma_hat = _regress(problem, response, others, np.array([column]))
        scale = problem.columns.scales[column]
        errors[response] = sigma_hat * multiples[0] / scale if scale else math.nan
    return errors


def normal_limits(coef: Floats, se: Floats, level: float) -> tuple[Floats, Floats]:
    half_widths = NormalDist().inv_cdf((1 + level) / 2) * se
    return coef - half_widths, coef + half_widths


def _errors_if_unique(
    problem: Problem, response: int, support: Ints, sigma: float | None
) -> Floats:
    """The standard errors of the selected columns, or NaN if those are collinear."""
    multiples, sigma_hat = _regress(problem, response, np.empty(0, int), support)
    if (problem.n * multiples**2 * kernels.factor.COLLINEAR > 1).any():
        return np.full(len(support), np.nan)
    return (sigma_hat if sigma is None else sigma) * multiples / problem.columns.scales[support]


def _regress(problem: Problem, response: int, others: Ints, wanted: Ints) -> tuple[Floats, float]:
    """OLS on both sets of scaled columns: each wanted one's error over sigma, and sigma_hat."""
    size = len(others) + len(wanted)
    freedom = problem.n - problem.columns.intercept - size
    undefined = np.full(len(wanted), np.nan)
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
    return np.linalg.norm(np.linalg.inv(block), axis=1), sigma_hat
