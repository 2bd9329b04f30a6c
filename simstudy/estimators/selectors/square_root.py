"""The square-root lasso."""

import numpy as np

from simstudy.arrays import Floats
from simstudy.estimators.base import SMALLEST_PENALTY, Penalty, Selector
from simstudy.estimators.fits import Fits, Jobs
from simstudy.estimators.problem import Problem
from simstudy.estimators.solvers.active_set import solve_lasso

_MOST_JUMPS = 200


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
        floor = np.where(lams > 0, SMALLEST_PENALTY * problem.largest_penalties[jobs.responses], 0)
        ceiling = lams * np.sqrt((problem.Y**2).sum(axis=1) / n)[jobs.responses]
        low, high = floor, np.maximum(ceiling, floor)
        level = high  # The present t
        fits = solve_lasso(problem, jobs._replace(lams=level))
        for _ in range(_MOST_JUMPS):
            is_too_low = lams * np.sqrt(fits.rss / n) > level
            low = np.where(is_too_low, level, low)
            high = np.where(is_too_low, high, level)
            with np.errstate(divide="ignore", invalid="ignore"):
                slack = n - (lams / level) ** 2 * (fits.rss - fits.refit_rss)
                jump = np.maximum(lams * np.sqrt(fits.refit_rss / slack), floor)
            has_arrived = np.abs(jump - level) <= 1e-12 * level
            unsettled = ~has_arrived & (high - low > 1e-12 * high)
            rows = unsettled.nonzero()[0]
            if not len(rows):
                break
            # A jump that leaves the bracket gives way to bisection. The floor may be tried once.
            inside = ((jump > low) | (low == floor)) & (jump < high)
            next_level = np.where(inside, jump, np.sqrt(low * high))
            level = np.where(unsettled, next_level, level)
            low = np.where(inside & (level == floor), np.nextafter(floor, np.inf), low)
            fits = fits.updated(rows, solve_lasso(problem, jobs._replace(lams=level).take(rows)))
        return fits._replace(lam=lams, solved=fits.solved & ~unsettled)
