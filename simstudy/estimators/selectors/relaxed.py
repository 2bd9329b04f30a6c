"""The relaxed lasso."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from pydantic import Field

from simstudy.arrays import Floats, Ints, Sparse
from simstudy.estimators import least_squares
from simstudy.estimators.base import TUNING_RULES, Penalty, Selector
from simstudy.estimators.fits import Fits, Jobs
from simstudy.estimators.problem import Problem
from simstudy.estimators.solvers.active_set import solve_lasso


class RelaxedLasso(Selector):
    """b = mix * lasso + (1 - mix) * post-lasso. Tuning tries `mixes` values from 1 to 0."""

    kind = "relaxed_lasso"
    default_rule = "cv"
    mixes: int = Field(10, ge=2, le=1000)
    mix: float | None = Field(None, ge=0, le=1)

    def refusal(self, penalty: Penalty) -> str | None:
        if self.mix is None and not penalty.scores_refit:
            return f"that rule cannot choose the mix; set `mix`, or use {TUNING_RULES}"
        return None

    @cached_property
    def tried_mixes(self) -> Floats:
        return np.linspace(1, 0, self.mixes) if self.mix is None else np.array([self.mix])

    def solve(self, problem: Problem, jobs: Jobs) -> Fits:
        """With several mixes, each job gets a fit for each of them in turn."""
        mixes, count = self.tried_mixes, len(jobs.lams)
        ends = both_ends(problem, jobs).take(np.arange(count).repeat(len(mixes)))
        return ends.mixed(np.tile(mixes, count))


class Ends(NamedTuple):
    """Lassos, and their refits' coefficients on the same entries."""

    lasso: Fits
    refitted: Sparse

    def take(self, rows: Ints) -> "Ends":
        return Ends(self.lasso.take(rows), self.refitted.take(rows))

    def mixed(self, mix: Floats) -> Fits:
        """Each at its own mix."""
        fits, refitted = self.lasso, self.refitted.coef
        coef = refitted + mix.repeat(fits.sparse.sizes) * (fits.sparse.coef - refitted)
        # The refit's residual is orthogonal to the step from it towards the lasso.
        rss = fits.refit_rss + mix**2 * (fits.rss - fits.refit_rss)
        return fits._replace(sparse=fits.sparse._replace(coef=coef), rss=rss)


def both_ends(problem: Problem, jobs: Jobs) -> Ends:
    lasso = solve_lasso(problem, jobs)
    post = least_squares.ols(problem, lasso).sparse
    if len(post.coef) != len(lasso.sparse.coef):  # A refitted coefficient is exactly zero.
        dense = post.to_dense(problem.p)[lasso.sparse.owners, lasso.sparse.support]
        post = lasso.sparse._replace(coef=dense)
    return Ends(lasso, post)
