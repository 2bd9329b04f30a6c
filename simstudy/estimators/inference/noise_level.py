"""The estimate of sigma for intervals that have no regression of their own to take one from."""

from simstudy.arrays import Floats
from simstudy.estimators.problem import Context, Problem
from simstudy.estimators.rules.noise_multiple import Simulated
from simstudy.estimators.selectors.lasso import Lasso


def estimated_sigmas(problem: Problem, context: Context) -> Floats:
    return Lasso().choose(problem, Simulated(), context).sigma_hat
