"""A penalty that the config states."""

import numpy as np
from pydantic import Field

from simstudy.estimators.base import (
    Choice,
    Penalty,
    Selector,
    with_residual_sd,
)
from simstudy.estimators.fits import Jobs
from simstudy.estimators.problem import Context, Problem


class Fixed(Penalty):
    """lambda = value."""

    kind = "fixed"
    value: float = Field(ge=0)

    def choose(self, problem: Problem, selector: Selector, context: Context) -> Choice:
        lams = np.full(len(problem.Y), self.value)
        jobs = Jobs(problem.everyone, lams, selector.weights(problem))
        return with_residual_sd(problem, selector.solve(problem, jobs))
