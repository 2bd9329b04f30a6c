"""Belloni and Chernozhukov's traditional threshold."""

from pydantic import Field

from simstudy import kernels
from simstudy.arrays import Bools
from simstudy.estimators import least_squares
from simstudy.estimators.fits import Fits
from simstudy.estimators.problem import Problem
from simstudy.estimators.refits.base import Refit


class ThresholdRefit(Refit):
    """OLS on the columns whose coefficients exceed threshold * lambda / n."""

    kind = "t"
    needs_lasso_penalty = True
    threshold: float = Field(1.0, ge=0)

    def apply(self, problem: Problem, fits: Fits, kept: Bools | None) -> Fits:
        unit = self.threshold / (problem.n * (problem.columns.largest_size or 1))
        kernel = kernels.refit.on_large_entries
        return least_squares.refit_by(problem, fits, kernel, kept, unit * fits.level)
