"""Rules that set the penalty from theory: a multiple of the noise level."""

import math
from statistics import NormalDist
from typing import Literal

import numpy as np
from pydantic import Field

from simstudy import kernels
from simstudy.arrays import Floats
from simstudy.core.errors import InputError, OptionError
from simstudy.core.needs import Need
from simstudy.estimators import refits
from simstudy.estimators.auto_start import AutoStart
from simstudy.estimators.base import (
    REVISED,
    SMALLEST_PENALTY,
    UNCHANGED,
    Choice,
    Penalty,
    Selector,
    with_residual_sd,
)
from simstudy.estimators.columns import prepare
from simstudy.estimators.fits import Fits, Jobs, residuals
from simstudy.estimators.noise_level import settle, solve_above_floor
from simstudy.estimators.problem import Context, Problem
from simstudy.estimators.quantile import analytic_bound, simulated_quantile

_LOWEST_UPDATE = 0.8  # Of the automatic start


class Fixed(Penalty):
    """lambda = value."""

    kind = "fixed"
    value: float = Field(ge=0)

    def choose(self, problem: Problem, selector: Selector, context: Context) -> Choice:
        lams = np.full(len(problem.Y), self.value)
        jobs = Jobs(problem.everyone, lams, selector.weights(problem))
        return with_residual_sd(problem, selector.solve(problem, jobs))


class _NoiseMultiple(Penalty):
    c: float = Field(1.1, gt=0)
    alpha: float = Field(0.05, gt=0, lt=1)
    sigma: Literal["post_lasso", "lasso", "known"] = "post_lasso"
    start: Literal["auto"] | float = Field("auto", union_mode="left_to_right")
    iterations: int = Field(5, ge=0, le=1000)
    dof: bool = True

    def model_post_init(self, scope: object, /) -> None:
        if self.start != "auto" and self.start <= 0:
            raise OptionError("start", f"must be `auto` or above 0, not {self.start:g}")

    def needs(self) -> tuple[Need, ...]:
        return ("sigma",) if self.sigma == "known" else ()

    def score_level(self, problem: Problem, context: Context) -> float:
        """What 2 max_j |x_j'noise| / sigma exceeds with probability alpha at most."""
        raise NotImplementedError

    def choose(self, problem: Problem, selector: Selector, context: Context) -> Choice:
        unit, n = self.c * self.score_level(problem, context), problem.n
        if selector.pivotal:
            lams = np.full(len(problem.Y), unit)
            fits = selector.solve(problem, Jobs(problem.everyone, lams, selector.weights(problem)))
            return Choice(fits, np.sqrt(fits.rss / n))
        estimates, lowest, highest = self._start(problem, selector, unit, context)
        rule = kernels.noise.Rule(
            unit=unit,
            floors=SMALLEST_PENALTY * problem.largest_penalties,
            estimates=estimates,
            lowest=lowest,
            highest=highest,
            updates=0 if self.sigma == "known" else self.iterations,
            on_refit=self.sigma != "lasso",
            dof=self.dof,
            n=n,
            freedom=n - problem.columns.intercept,
        )
        return settle(problem, selector, rule)

    def revision(self, selector: Selector) -> int:
        starts_itself = self.start == "auto" and self.sigma != "known" and not selector.pivotal
        return REVISED if starts_itself else UNCHANGED

    def _start(
        self, problem: Problem, selector: Selector, unit: float, context: Context
    ) -> tuple[Floats, Floats, Floats]:
        """The first estimates, and the lowest and highest that updates may make of them."""
        lowest, highest = np.zeros(len(problem.Y)), np.full(len(problem.Y), np.inf)
        if self.sigma == "known":
            if context.sigmas is None:
                raise InputError("`sigma: known` needs the noise level: pass sigma")
            return context.sigmas, lowest, highest
        if self.start != "auto":
            spreads = prepare(problem.raw_Y, centre=True).scales
            correction = math.sqrt(problem.n / max(problem.n - 1, 1))
            return self.start * correction * spreads, lowest, highest
        estimates, is_dense = AutoStart(problem, selector.kept(problem)).estimates(unit)
        # Updates feed on themselves: a high estimate drops true columns and rises, and a low one
        # selects noise and falls. With a dense signal they only do harm.
        if self.sigma == "post_lasso":
            lowest[:], highest[:] = _LOWEST_UPDATE * estimates, estimates
        lowest[is_dense] = highest[is_dense] = estimates[is_dense]
        return estimates, lowest, highest


class Simulated(_NoiseMultiple):
    """lambda = c * sigma_hat * the (1 - alpha) quantile of the score, simulated given X."""

    kind = "simulated"
    draws: int = Field(2000, ge=20, le=10_000_000)

    def score_level(self, problem: Problem, context: Context) -> float:
        return simulated_quantile(problem.columns, self.alpha, self.draws, context.streams)


class Analytic(_NoiseMultiple):
    """lambda = c * sigma_hat * 2 * sqrt(2 n log(p / alpha))."""

    kind = "analytic"

    def score_level(self, problem: Problem, context: Context) -> float:
        return analytic_bound(problem.columns, self.alpha)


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
            scored = newer if self.sigma == "lasso" else refits.ols(problem, newer)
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
    count = max(min(5, problem.p, problem.columns.rank - (problem.p >= problem.n - 1)), 0)
    best = np.argsort(-np.abs(problem.scores), axis=1, kind="stable")[:, :count]
    members = np.zeros(problem.scores.shape, bool)
    np.put_along_axis(members, best, True, axis=1)
    return refits.ols_on(problem, members)
