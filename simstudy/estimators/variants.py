"""Selectors that are a few lassos each: elastic net, adaptive, relaxed and square-root."""

from typing import Literal

import numpy as np
from pydantic import Field

from simstudy.arrays import Floats, Sparse
from simstudy.core.component import Layout
from simstudy.core.errors import OptionError
from simstudy.estimators import refits
from simstudy.estimators.base import REVISED, SMALLEST_PENALTY, Penalty, Selector
from simstudy.estimators.fits import Fits, Jobs, residual_sums
from simstudy.estimators.problem import Problem
from simstudy.estimators.solver import solve_lasso


class ElasticNet(Selector):
    """Minimises RSS + lambda * (l1_ratio * |b|_1 + (1 - l1_ratio) * |b|^2 / (2 SD(y)))."""

    kind = "elastic_net"
    default_rule = "cv"
    l1_ratio: float = Field(0.5, gt=0, le=1)

    def penalty_for(self, lasso_penalty: Floats) -> Floats:
        return lasso_penalty / self.l1_ratio

    def revision(self, penalty: Penalty, standardize: bool) -> int:
        return super().revision(penalty, standardize) if self.l1_ratio == 1 else REVISED

    def solve(self, problem: Problem, jobs: Jobs) -> Fits:
        ridge = self.weights(problem)[0] ** 2 * (1 - self.l1_ratio) / self.l1_ratio
        lassos = jobs._replace(lams=jobs.lams * self.l1_ratio)
        # Dividing by y's SD gives the ridge term the units of the l1 term, so each response has
        # a ridge term of its own.
        changes = np.flatnonzero(np.diff(jobs.responses)) + 1
        parts = []
        for rows in np.split(np.arange(len(jobs.lams)), changes):
            spread = problem.scales[jobs.responses[rows[0]]] or 1.0
            parts.append(solve_lasso(problem, lassos.take(rows), ridge / spread))
        fits = Fits.stack(parts)
        rss = residual_sums(problem, jobs.responses, fits.sparse)
        return fits._replace(lam=jobs.lams, rss=rss, refit_rss=np.full(len(rss), np.nan))


class AdaptiveLasso(Selector):
    """A lasso with weights (lambda / 2n / |b_j|) ** power, from a first fit b."""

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
        lams = jobs.lams * (0 if self.initial == "ols" else 1)
        first = solve_lasso(problem, jobs._replace(lams=lams))
        owners, support = first.sparse.owners, first.sparse.support
        own = np.broadcast_to(jobs.weights, (len(lams), jobs.weights.shape[1]))[owners, support]
        # Without `standardize`, b and its threshold are compared in the column's own units.
        units = problem.columns.weights[0, support]
        thresholds = jobs.lams[owners] * (own / units) / (2 * problem.n)
        sizes = np.abs(first.sparse.coef) * units
        weights = np.full((len(lams), jobs.weights.shape[1]), np.inf)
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


class RelaxedLasso(Selector):
    """mix * lasso + (1 - mix) * post-lasso. Tuning tries `mixes` values from 1 to 0."""

    kind = "relaxed_lasso"
    default_rule = "cv"
    mixes: int = Field(10, ge=2, le=1000)
    mix: float | None = Field(None, ge=0, le=1)

    def refusal(self, penalty: Penalty) -> str | None:
        if self.mix is None and not penalty.scores_refit:
            return "that rule cannot choose the mix; set `mix`, or use cv, validation or bic"
        return None

    def solve(self, problem: Problem, jobs: Jobs) -> Fits:
        mixes = np.linspace(1, 0, self.mixes) if self.mix is None else np.array([self.mix])
        lasso = solve_lasso(problem, jobs)
        post = refits.ols(problem, lasso).sparse
        if len(post.coef) != len(lasso.sparse.coef):  # A refitted coefficient is exactly zero.
            dense = post.to_dense(problem.p)[lasso.sparse.owners, lasso.sparse.support]
            post = lasso.sparse._replace(coef=dense)
        rows, mix = np.arange(len(jobs.lams)).repeat(len(mixes)), np.tile(mixes, len(jobs.lams))
        fits, far = lasso.take(rows), post.take(rows).coef
        coef = far + mix.repeat(fits.sparse.sizes) * (fits.sparse.coef - far)
        rss = fits.refit_rss + mix**2 * (fits.rss - fits.refit_rss)
        return fits._replace(sparse=Sparse(*fits.sparse[:2], coef), rss=rss)


class SqrtLasso(Selector):
    """Minimises 2 * sqrt(n * RSS) + lambda * |b|_1, so lambda needs no noise level."""

    kind = "sqrt_lasso"
    pivotal = True

    def refusal(self, penalty: Penalty) -> str | None:
        if penalty.kind == "plugin":
            return "that rule estimates the noise, and this needs none"
        return None

    def largest_penalties(self, problem: Problem) -> Floats:
        sds = np.sqrt(self.kept_fits(problem).rss / problem.n)
        return super().largest_penalties(problem) / np.where(sds > 0, sds, 1)

    def solve(self, problem: Problem, jobs: Jobs) -> Fits:
        """Find the lasso penalty t with t = lambda * sqrt(RSS(t) / n).

        While the signs stay, RSS(t) = RSS_refit + q t^2, which gives t in closed form. A bracket
        guards the jumps between sign patterns.
        """
        n, lams = problem.n, jobs.lams
        floor = SMALLEST_PENALTY * problem.largest_penalties[jobs.responses] * (lams > 0)
        ceiling = lams * np.sqrt((problem.Y**2).sum(axis=1) / n)[jobs.responses]
        low, high, level = floor.copy(), np.maximum(ceiling, floor), np.maximum(ceiling, floor)
        fits = solve_lasso(problem, jobs._replace(lams=level))
        for _ in range(200):
            implied = lams * np.sqrt(fits.rss / n)
            low, high = (
                np.where(implied > level, level, low),
                np.where(implied > level, high, level),
            )
            with np.errstate(divide="ignore", invalid="ignore"):
                slack = n - (lams / level) ** 2 * (fits.rss - fits.refit_rss)
                jump = np.maximum(lams * np.sqrt(fits.refit_rss / slack), floor)
            unsettled = ~(np.abs(jump - level) <= 1e-12 * level) & (high - low > 1e-12 * high)
            if not len(rows := unsettled.nonzero()[0]):
                break
            inside = ((jump > low) | (low == floor)) & (jump < high)
            level = np.where(unsettled, np.where(inside, jump, np.sqrt(low * high)), level)
            low = np.where(inside & (level == floor), np.nextafter(floor, np.inf), low)
            fits = fits.updated(rows, solve_lasso(problem, jobs._replace(lams=level).take(rows)))
        return fits._replace(lam=lams, solved=fits.solved & ~unsettled)
