"""Rules that set the penalty from theory: a multiple of the noise level."""

import math
from typing import Literal

import numpy as np
from pydantic import Field

from simstudy import kernels
from simstudy.arrays import Floats
from simstudy.core.errors import InputError, OptionError
from simstudy.core.needs import Need
from simstudy.estimators.base import (
    REVISED,
    SMALLEST_PENALTY,
    UNCHANGED,
    Choice,
    Penalty,
    Selector,
)
from simstudy.estimators.columns import NOWHERE, prepare
from simstudy.estimators.fits import Jobs
from simstudy.estimators.problem import Context, Problem
from simstudy.estimators.rules.auto_start import AutoStart
from simstudy.estimators.rules.noise_updates import settle
from simstudy.estimators.rules.quantile import analytic_bound, simulated_quantile

_LOWEST_UPDATE = 0.8  # Updates may lower an automatic start to this share of itself.


class _NoiseMultiple(Penalty):
    """lambda = c * sigma_hat * a level of the score. A subclass provides `score_level`."""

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
        rule = kernels.noise_updates.Rule(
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
            spreads = prepare(problem.raw_Y, centre=True, out=NOWHERE).scales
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
