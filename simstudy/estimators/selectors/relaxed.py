"""The relaxed lasso."""

import numpy as np
from pydantic import Field

from simstudy.arrays import Sparse
from simstudy.estimators import refits
from simstudy.estimators.base import Penalty, Selector
from simstudy.estimators.fits import Fits, Jobs
from simstudy.estimators.problem import Problem
from simstudy.estimators.solvers.active_set import solve_lasso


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
