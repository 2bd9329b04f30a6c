"""The elastic net."""

import numpy as np
from pydantic import Field

from simstudy.arrays import Floats
from simstudy.estimators.base import REVISED, Penalty, Selector
from simstudy.estimators.fits import Fits, Jobs, residual_sums
from simstudy.estimators.problem import Problem
from simstudy.estimators.solvers.active_set import solve_lasso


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
