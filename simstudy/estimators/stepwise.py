"""Forward stepwise selection."""

import numpy as np
from pydantic import Field

from simstudy import kernels
from simstudy.arrays import Bools, Floats, Sparse, aligned
from simstudy.core.component import Layout
from simstudy.core.errors import OptionError
from simstudy.estimators.base import Choice, Penalty, Selector
from simstudy.estimators.fits import Fits, Jobs
from simstudy.estimators.problem import Context, Problem
from simstudy.estimators.refits import NONE_KEPT


def forward_steps(problem: Problem, response: int, steps: int, kept: Bools | None = None) -> Fits:
    """The fit before and after each step, each with its columns in their order of entry."""
    gram, factor, _ = problem.columns.workspace(every_row=4 * min(steps, problem.n) >= problem.p)
    out, rss = Sparse.allocate(steps + 1, (steps + 1) * len(factor.members)), np.empty(steps + 1)
    data = problem.Y[response], problem.scores[response], NONE_KEPT if kept is None else kept
    kernels.stepwise.forward(gram, factor, *data, aligned(3, len(factor.position)), out, rss)
    return Fits.unpenalised(
        out.trimmed(), problem.everyone[response : response + 1].repeat(steps + 1), rss
    )


class ForwardStepwise(Selector):
    """OLS on columns added one by one. A fixed lambda is the price of a column in RSS."""

    kind = "forward_stepwise"
    default_rule = "cv"
    steps: int = Field(50, ge=1, le=10_000)

    def check(self, layout: Layout) -> None:
        super().check(layout)
        if self.refit == "t":
            raise OptionError("refit", "`t` needs a lasso penalty to set its threshold")

    def refusal(self, penalty: Penalty) -> str | None:
        if penalty.scores_refit or penalty.kind == "fixed":
            return None
        return "that rule sets an l1 penalty; use cv, validation, bic or fixed"

    def candidates(self, problem: Problem, response: int, lams: Floats) -> Fits:
        return forward_steps(problem, response, min(self.steps, problem.p), self.kept(problem))

    def choose(self, problem: Problem, penalty: Penalty, context: Context) -> Choice:
        fits, sigma_hat, _ = super().choose(problem, penalty, context)
        sparse = fits.sparse.where(fits.sparse.coef != 0).in_order()
        return Choice(fits._replace(sparse=sparse), sigma_hat)

    def solve(self, problem: Problem, jobs: Jobs) -> Fits:
        chosen = []
        for response, lam in zip(jobs.responses, jobs.lams, strict=True):
            fits = self.candidates(problem, response, jobs.lams)
            chosen.append(fits.take((fits.rss + lam * fits.sparse.sizes).argmin(keepdims=True)))
        return Fits.stack(chosen)._replace(lam=jobs.lams)
