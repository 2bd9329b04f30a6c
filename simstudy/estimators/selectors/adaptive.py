"""The adaptive lasso."""

from typing import Literal

import numpy as np
from pydantic import Field

from simstudy.arrays import Floats
from simstudy.core.component import Layout
from simstudy.core.errors import OptionError
from simstudy.estimators.base import REVISED, Penalty, Selector
from simstudy.estimators.fits import Fits, Jobs
from simstudy.estimators.problem import Problem
from simstudy.estimators.solvers.active_set import solve_lasso


class AdaptiveLasso(Selector):
    """Minimises RSS + lambda * sum_j w_j |b_j|, with w_j = (lambda / 2n / |a_j|) ** power.

    The first fit a is the lasso at the same lambda, or OLS. A column with a_j = 0 cannot enter.
    """

    kind = "adaptive_lasso"
    default_rule = "cv"
    power: float = Field(1.0, gt=0, le=10)
    initial: Literal["lasso", "ols"] = "lasso"

    def check(self, layout: Layout) -> None:
        super().check(layout)
        if self.initial == "ols" and layout.p >= layout.n:
            raise OptionError("initial", "OLS needs p below n")

    def revision(self, penalty: Penalty, standardize: bool) -> int:
        if standardize or penalty.standardizes:
            return super().revision(penalty, standardize)
        return REVISED

    def solve(self, problem: Problem, jobs: Jobs) -> Fits:
        lams = np.zeros(len(jobs.lams)) if self.initial == "ols" else jobs.lams
        first = solve_lasso(problem, jobs._replace(lams=lams))
        owners, support = first.sparse.owners, first.sparse.support
        shape = len(lams), problem.columns.width
        own = np.broadcast_to(jobs.weights, shape)[owners, support]
        # Without `standardize`, b and its threshold are compared in the column's own units.
        units = problem.columns.weights[0, support]
        thresholds = jobs.lams[owners] * (own / units) / (2 * problem.n)
        sizes = np.abs(first.sparse.coef) * units
        weights = np.full(shape, np.inf)
        weights[owners, support] = own * (thresholds / sizes) ** self.power
        fits = solve_lasso(problem, jobs._replace(weights=weights))
        return fits._replace(solved=fits.solved & first.solved)

    def largest_penalties(self, problem: Problem) -> Floats:
        largest = super().largest_penalties(problem)
        if self.initial == "lasso":
            return largest
        free = Jobs(problem.everyone, np.zeros(len(largest)), self.weights(problem))
        ols = solve_lasso(problem, free).sparse.to_dense(problem.columns.width)
        return np.maximum(
            largest, 2 * problem.n * np.abs(ols * problem.columns.weights).max(axis=1)
        )
