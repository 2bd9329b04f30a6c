"""SCAD and MCP.

Their objectives have several local minima. These selectors return the one that local linear
approximation reaches from the lasso at the same penalty, so it does not depend on any grid.
"""

from typing import ClassVar

import numpy as np
from pydantic import Field

from simstudy import kernels
from simstudy.estimators.base import REVISED, Penalty, Selector
from simstudy.estimators.fits import Fits, Jobs
from simstudy.estimators.problem import Problem
from simstudy.estimators.solvers.workspace import new_workspace

_MANY_JOBS = 30  # So many, along a grid, need the Gram rows of about 2n columns.


class Concave(Selector):
    """A penalty whose slope falls linearly to 0. A subclass provides `flat` and `concavity`."""

    default_rule = "cv"
    flat: ClassVar[float]  # Up to this many thresholds from zero, the penalty is the lasso's.
    concavity: float

    def revision(self, penalty: Penalty, standardize: bool) -> int:
        if standardize or penalty.standardizes:
            return super().revision(penalty, standardize)
        return REVISED

    def solve(self, problem: Problem, jobs: Jobs) -> Fits:
        columns = problem.columns
        many_will_enter = len(jobs.lams) >= _MANY_JOBS and 3 * problem.n >= problem.p
        workspace = columns.workspace(every_row=many_will_enter)
        gram, factor, _ = workspace
        _, lasso_factor, lasso = new_workspace(gram, len(factor.members))
        batch = kernels.lasso.Lassos(problem.Y, problem.scores, *jobs)
        # The penalty bends with the size of b in the units that the lasso penalises.
        bends = problem.n * columns.weights[0] ** 2
        penalties = kernels.concave.Penalties(
            self.flat, self.concavity, bends, np.empty_like(bends)
        )
        work = kernels.concave.new_nearby(factor), kernels.concave.new_effects(factor)
        out = kernels.lasso.new_solutions(len(jobs.lams), factor)
        kernels.concave.descend(*workspace, lasso_factor, lasso, batch, penalties, *work, out)
        sparse, lams = out.sparse.trimmed(), jobs.lams
        return Fits(sparse, jobs.responses, lams, lams, out.rss, out.refit_rss, out.optimal)


class Scad(Concave):
    """Minimises RSS + 2n * sum_j SCAD(|b_j|), with threshold t = lambda / 2n.

    The smoothly clipped absolute deviation has slope t up to t, and 0 from concavity * t on.
    """

    kind = "scad"
    flat = 1.0
    concavity: float = Field(3.7, gt=2)


class Mcp(Concave):
    """Minimises RSS + 2n * sum_j MCP(|b_j|), with threshold t = lambda / 2n.

    The minimax concave penalty has slope max(t - |b_j| / concavity, 0).
    """

    kind = "mcp"
    flat = 0.0
    concavity: float = Field(3.0, gt=1)
