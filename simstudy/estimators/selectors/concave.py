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
from simstudy.estimators.solvers.active_set import solve_lasso


class _Concave(Selector):
    """A penalty whose slope falls linearly to 0. A subclass provides `flat` and `concavity`."""

    default_rule = "cv"
    flat: ClassVar[float]  # Up to this many thresholds from zero, the penalty is the lasso's.
    concavity: float

    def revision(self, penalty: Penalty, standardize: bool) -> int:
        if standardize or penalty.standardizes:
            return super().revision(penalty, standardize)
        return REVISED

    def solve(self, problem: Problem, jobs: Jobs) -> Fits:
        lasso = solve_lasso(problem, jobs)
        workspace = problem.columns.workspace()
        batch = kernels.lasso.Lassos(problem.Y, problem.scores, *jobs)
        out = kernels.lasso.new_solutions(len(jobs.lams), workspace.factor)
        # The penalty bends with the size of b in the units that the lasso penalises.
        bends = problem.n * problem.columns.weights[0] ** 2
        work, shape = np.empty(problem.columns.width), (self.flat, self.concavity)
        kernels.concave.descend(*workspace, batch, shape, bends, lasso.sparse, work, out)
        solved = out.optimal & lasso.solved
        return lasso._replace(
            sparse=out.sparse.trimmed(), rss=out.rss, refit_rss=out.refit_rss, solved=solved
        )


class Scad(_Concave):
    """Minimises RSS + 2n * sum_j SCAD(|b_j|), with threshold t = lambda / 2n.

    The smoothly clipped absolute deviation has slope t up to t, and 0 from concavity * t on.
    """

    kind = "scad"
    flat = 1.0
    concavity: float = Field(3.7, gt=2)


class Mcp(_Concave):
    """Minimises RSS + 2n * sum_j MCP(|b_j|), with threshold t = lambda / 2n.

    The minimax concave penalty has slope max(t - |b_j| / concavity, 0).
    """

    kind = "mcp"
    flat = 0.0
    concavity: float = Field(3.0, gt=1)
