"""Forward stepwise selection."""

import numpy as np
from pydantic import Field

from simstudy import kernels
from simstudy.arrays import Bools, Floats, Ints, Sparse, aligned
from simstudy.core.component import Layout
from simstudy.core.errors import OptionError
from simstudy.estimators import refits
from simstudy.estimators.base import Penalty, Selector
from simstudy.estimators.fits import Fits, Jobs
from simstudy.estimators.problem import Problem


def forward_order(problem: Problem, response: int, steps: int, kept: Bools | None = None) -> Ints:
    """The columns in the order that forward selection adds them."""
    gram, factor, _ = problem.columns.workspace()
    width = len(problem.columns.Z)
    order = np.empty(min(steps, problem.columns.rank), np.int64)
    data = problem.Y[response], problem.scores[response]
    kept = np.zeros(width, bool) if kept is None else kept
    return order[: kernels.stepwise.forward(gram, factor, *data, kept, aligned(3, width), order)]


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
        """The fit after each step; steps that cannot be taken repeat the last."""
        kept = self.kept(problem)
        fewest = 0 if kept is None else int(kept.sum())
        sizes = fewest + np.arange(min(self.steps, problem.p) + 1)
        order = forward_order(problem, response, int(sizes[-1]), kept)
        if kept is not None:  # A kept column that the others span takes no step.
            sizes -= fewest - kept[order].sum()
        sizes = sizes.clip(max=len(order))
        support = np.broadcast_to(order, (len(sizes), len(order)))[
            np.arange(len(order)) < sizes[:, None]
        ]
        prefixes = Sparse(np.append(0, sizes.cumsum()), support.astype(np.int32), support * 1.0)
        responses = np.full(len(sizes), response)
        return refits.ols(problem, Fits.unpenalised(prefixes, responses, np.zeros(len(sizes))))

    def solve(self, problem: Problem, jobs: Jobs) -> Fits:
        chosen = []
        for response, lam in zip(jobs.responses, jobs.lams, strict=True):
            fits = self.candidates(problem, response, jobs.lams)
            chosen.append(fits.take((fits.rss + lam * fits.sparse.sizes).argmin(keepdims=True)))
        return Fits.stack(chosen)._replace(lam=jobs.lams)
