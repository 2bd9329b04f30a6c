"""Ordinary least squares on every column."""

import numpy as np

from simstudy.estimators import least_squares
from simstudy.estimators.base import EstimatorWithInference, Penalty
from simstudy.estimators.estimates import Estimates
from simstudy.estimators.fits import Fits, report
from simstudy.estimators.problem import Context, Problem
from simstudy.estimators.solvers.spectrum import Spectrum


class Ols(EstimatorWithInference):
    """Minimises RSS; of several solutions, it takes the one of least |b|^2.

    As for a penalty, b is on the scaled columns with `standardize`. That solution is the ridge's
    limit as its penalty falls to 0, and does not depend on the columns' units.
    """

    kind = "ols"
    default_rule = None
    selects_on_y = False

    def point_estimates(self, problem: Problem, penalty: Penalty, context: Context) -> Estimates:
        columns = problem.columns
        fits = unique_ols(problem)
        if fits is None:
            spectrum = Spectrum.of(columns, columns.weights[0])
            ridges = Fits.stack(
                [spectrum.fits(problem, row, np.zeros(1)) for row in problem.everyone.tolist()]
            )
            fits = Fits.unpenalised(ridges.sparse, problem.everyone, ridges.rss)
            rank = spectrum.rank
        else:
            rank = int(np.count_nonzero(columns.scales))
        freedom = problem.n - columns.intercept - rank
        sigma_hat = np.sqrt(fits.rss / freedom) if freedom > 0 else None
        return report(problem, fits, sigma_hat)


def unique_ols(problem: Problem) -> Fits | None:
    """OLS of each response on the columns that are not constant, or None if those are collinear."""

    def solve() -> Fits | None:
        columns = problem.columns
        varies = columns.scales > 0
        count = np.count_nonzero(varies)
        if count > columns.rank:
            return None
        fits = least_squares.ols_on(problem, varies[None].repeat(len(problem.Y), axis=0))
        # A column is missing from a fit if it is collinear, or if its coefficient is exactly 0.
        misses_some = fits.sparse.sizes.max() < count
        if misses_some and Spectrum.of(columns, columns.weights[0]).rank < count:
            return None
        return fits

    return problem.shared("unique OLS", solve)
