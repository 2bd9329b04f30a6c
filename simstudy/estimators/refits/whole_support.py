"""The refits that drop no column."""

from simstudy.arrays import Bools
from simstudy.estimators import least_squares
from simstudy.estimators.fits import Fits
from simstudy.estimators.problem import Problem
from simstudy.estimators.refits.base import Refit


class NoRefit(Refit):
    """The selector's own coefficients."""

    kind = "none"
    is_least_squares = False

    def apply(self, problem: Problem, fits: Fits, kept: Bools | None) -> Fits:
        return fits


class OlsRefit(Refit):
    """OLS on all the selected columns."""

    kind = "ols"

    def apply(self, problem: Problem, fits: Fits, kept: Bools | None) -> Fits:
        return least_squares.ols(problem, fits)
