"""The lasso, and Belloni and Chernozhukov's three refits of it."""

from typing import Literal

from simstudy.estimators.base import Selector
from simstudy.estimators.fits import Fits, Jobs
from simstudy.estimators.problem import Problem
from simstudy.estimators.solvers.active_set import solve_lasso


class Lasso(Selector):
    """Minimises RSS + lambda * |b|_1."""

    kind = "lasso"

    @property
    def selects_as(self) -> type[Selector]:
        is_plain = type(self) in (Lasso, PostLasso, PostFitLasso, PostTLasso)
        return Lasso if is_plain else type(self)

    def solve(self, problem: Problem, jobs: Jobs) -> Fits:
        return solve_lasso(problem, jobs)


class PostLasso(Lasso):
    """OLS on the columns that the lasso selects."""

    kind = "post_lasso"
    refit: Literal["ols"] = "ols"


class PostFitLasso(Lasso):
    """OLS on the fewest of the lasso's largest coefficients that fit well enough."""

    kind = "post_fit_lasso"
    refit: Literal["fit"] = "fit"


class PostTLasso(Lasso):
    """OLS on the lasso's coefficients above threshold * lambda / n."""

    kind = "post_t_lasso"
    refit: Literal["t"] = "t"
