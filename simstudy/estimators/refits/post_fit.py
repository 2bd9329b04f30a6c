"""Belloni and Chernozhukov's fitness threshold."""

from typing import Literal

import numpy as np

from simstudy import kernels
from simstudy.arrays import Bools
from simstudy.estimators import least_squares
from simstudy.estimators.fits import Fits
from simstudy.estimators.problem import Problem
from simstudy.estimators.refits.base import Refit


class FitnessRefit(Refit):
    """OLS on the fewest of the largest coefficients that fit well enough.

    They must keep half (`gamma: half`) or none (`zero`) of what OLS on all the selected columns
    gains in RSS over the selector.
    """

    kind = "fit"
    gamma: Literal["half", "zero"] = "half"

    def apply(self, problem: Problem, fits: Fits, kept: Bools | None) -> Fits:
        share = 0.5 if self.gamma == "half" else 0.0
        allowed_rss = fits.rss + share * (least_squares.refit_rss(problem, fits) - fits.rss)
        kernel, work = kernels.refit.on_shortest_prefixes, np.empty(problem.columns.width)
        return least_squares.refit_by(problem, fits, kernel, kept, allowed_rss, work)
