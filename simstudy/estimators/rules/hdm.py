"""The plug-in rule of R's hdm."""

import math
from statistics import NormalDist
from typing import Literal

import numpy as np
from pydantic import Field

from simstudy.arrays import Floats
from simstudy.estimators import least_squares
from simstudy.estimators.base import (
    SMALLEST_PENALTY,
    Choice,
    Penalty,
    Selector,
)
from simstudy.estimators.fits import Fits, residuals
from simstudy.estimators.problem import Context, Problem
from simstudy.estimators.rules.noise_updates import solve_above_floor


class HdmPlugin(Penalty):
    """The rule of R's hdm. `robust` weights each column's penalty for heteroscedastic noise."""

    kind = "plugin"
    standardizes = True
    c: float = Field(1.1, gt=0)
    gamma: float | None = Field(None, gt=0, lt=1)
    robust: bool = True
    sigma: Literal["post_lasso", "lasso"] = "post_lasso"
    iterations: int = Field(15, ge=1, le=1000)

    def choose(self, problem: Problem, selector: Selector, context: Context) -> Choice:
        if problem.columns.standardize:
            return self._iterate(problem, selector)
        # hdm's loadings scale the columns whatever `standardize` says, and thresholds follow them.
        fits, sigma_hat, _ = self._iterate(problem.standardised, selector)
        return Choice(fits._replace(level=fits.level * problem.columns.largest_size), sigma_hat)

    def _iterate(self, problem: Problem, selector: Selector) -> Choice:
        """Fit and update the residuals in turn. `rows` lists the responses that still move."""
        n, rows = problem.n, problem.everyone
        gamma = self.gamma or 0.1 / math.log(max(n, 2))
        unit = 2 * self.c * math.sqrt(n) * -NormalDist().inv_cdf(gamma / (2 * problem.p))
        fits = _on_most_correlated(problem)
        errors = residuals(problem, fits)
        spread, sigma_hat = problem.Y[:, :n].std(axis=1), np.empty(len(rows))
        floors = 2 * SMALLEST_PENALTY * np.abs(problem.scores).max(axis=1)
        for iteration in range(self.iterations):
            sigma_hat[rows] = np.sqrt((errors**2).sum(axis=1) / n)
            weights = self._loadings(problem, errors, sigma_hat[rows]) * selector.weights(problem)
            halved = iteration == 0 and self.sigma == "post_lasso" and self.iterations > 1
            lams = unit * sigma_hat[rows] / (2 if halved else 1)
            newer = solve_above_floor(problem, selector, rows, lams, weights, floors)
            fits = fits.updated(rows, newer)
            scored = newer if self.sigma == "lasso" else least_squares.ols(problem, newer)
            errors = residuals(problem, scored)
            after = errors[:, :n].std(axis=1)
            moving = (np.abs(after - spread[rows]) > 1e-5 * after) | halved
            spread[rows] = after
            rows, errors = rows[moving], errors[moving]
            if not len(rows):
                break
        return Choice(fits, sigma_hat)

    def _loadings(self, problem: Problem, errors: Floats, sigma_hat: Floats) -> Floats:
        """sqrt(mean(z_j^2 e^2)) / sigma_hat, which is 1 for noise of constant variance."""
        if not self.robust:
            return np.ones((1, problem.columns.width))
        squares = problem.columns.shared("squares", lambda: problem.columns.Z**2)
        relative = errors / np.where(sigma_hat > 0, sigma_hat, 1)[:, None]
        loadings = np.sqrt(relative**2 @ squares.T / problem.n)
        return np.where(loadings > 0, loadings, 1)


def _on_most_correlated(problem: Problem) -> Fits:
    """OLS on the five columns most correlated with each response."""
    most = problem.columns.rank
    if problem.p >= problem.n - 1:
        most -= 1  # An exact fit would leave no residuals to start from.
    count = max(min(5, most), 0)
    best = np.argsort(-np.abs(problem.scores), axis=1, kind="stable")[:, :count]
    members = np.zeros(problem.scores.shape, bool)
    np.put_along_axis(members, best, True, axis=1)
    return least_squares.ols_on(problem, members)
