"""Ridge regression."""

import numpy as np

from simstudy.arrays import Floats
from simstudy.estimators.base import UNCHANGED, Penalty, Selector
from simstudy.estimators.fits import Fits, Jobs
from simstudy.estimators.problem import Problem
from simstudy.estimators.solvers.spectrum import Spectrum

_MARGIN = 1000.0  # A grid reaches this many times beyond each end of the eigenvalues of Z'Z.


class Ridge(Selector):
    """Minimises RSS + lambda * |b|^2.

    It drops no column, and its lambda does not depend on the units of y.
    """

    kind = "ridge"
    default_rule = "cv"
    has_lasso_penalty = False
    drops_columns = False

    def revision(self, penalty: Penalty, standardize: bool) -> int:
        return UNCHANGED

    def solve(self, problem: Problem, jobs: Jobs) -> Fits:
        spectrum = self._spectrum(problem)
        return Fits.stack(
            [spectrum.fits(problem, response, own.lams) for response, own in jobs.by_response()]
        )

    def degrees_of_freedom(self, problem: Problem, fits: Fits) -> Floats:
        return self._spectrum(problem).traces(fits.lam)

    def largest_penalties(self, problem: Problem) -> Floats:
        """No penalty gives exactly zero. This one leaves a thousandth of the OLS fit at most."""
        return np.full(len(problem.Y), _MARGIN * self._spectrum(problem).squares.max(initial=0.0))

    def grid_ratio(self, problem: Problem) -> float:
        """The grid ends where the fit is within a thousandth of OLS's in every direction."""
        squares = self._spectrum(problem).squares
        spread = squares[-1] / squares[0] if len(squares) else 1.0
        return float(spread) / _MARGIN**2

    def _spectrum(self, problem: Problem) -> Spectrum:
        return Spectrum.of(problem.columns, self.weights(problem)[0])
