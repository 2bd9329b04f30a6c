"""Forward stepwise selection."""

from collections.abc import Hashable, Iterator
from functools import cached_property
from typing import Any, Self

import numpy as np
from pydantic import Field

from simstudy import kernels
from simstudy.arrays import Bools, Floats, Sparse, aligned
from simstudy.estimators.base import REVISED, Choice, Penalty, Selector
from simstudy.estimators.fits import Fits, Jobs
from simstudy.estimators.least_squares import NONE_KEPT
from simstudy.estimators.problem import Context, Problem

LATE_STEPS = 0.5  # A search goes on while its best fit is in this last share of its steps.


def forward_steps(problem: Problem, response: int, steps: int, kept: Bools | None = None) -> Fits:
    """The fit before and after each step, each with its columns in their order of entry."""
    many_will_enter = 4 * min(steps, problem.n) >= problem.p
    gram, factor, _ = problem.columns.workspace(every_row=many_will_enter)
    count = steps + 1
    out, rss = Sparse.allocate(count, count * len(factor.members)), np.empty(count)
    y, scores = problem.Y[response], problem.scores[response]
    work = aligned(3, problem.columns.width)
    kept = NONE_KEPT if kept is None else kept
    kernels.stepwise.forward(gram, factor, y, scores, kept, work, out, rss)
    return Fits.unpenalised(out.trimmed(), np.full(count, response), rss)


class ForwardStepwise(Selector):
    """OLS on columns added one by one. A fixed lambda is the price of a column in RSS.

    Each step adds the column that lowers the RSS most. A fixed lambda takes the step that minimises
    RSS + lambda * k, with k columns; any other rule scores the steps themselves.
    """

    kind = "forward_stepwise"
    default_rule = "cv"
    has_lasso_penalty = False
    is_least_squares = True
    steps: int = Field(50, ge=1, le=10_000)

    @cached_property
    def identity(self) -> dict[str, Any]:
        """With no `steps`, tuning may go on past the default, so the two are told apart."""
        identity = {"kind": self.name, **self.model_dump(mode="json", exclude_defaults=True)}
        return identity | {"steps": "auto"} if self.goes_on else identity

    @property
    def goes_on(self) -> bool:
        """Whether a search may pass `steps`. A number that was stated is a limit."""
        return "steps" not in self.model_fields_set

    @property
    def first_step(self) -> Hashable:
        return super().first_step, self.goes_on

    def revision(self, penalty: Penalty, standardize: bool) -> int:
        return REVISED if self.goes_on else super().revision(penalty, standardize)

    def searches(self, problem: Problem) -> Iterator[Self]:
        """This selector, and then, if it may go on, ones with twice as many steps each."""
        yield self
        steps = self.steps
        while self.goes_on and steps < problem.columns.rank:
            steps = min(2 * steps, problem.columns.rank)
            options: dict[str, Any] = {name: getattr(self, name) for name in self.model_fields_set}
            yield type(self)(**options | {"steps": steps})

    def candidates(self, problem: Problem, response: int, lams: Floats) -> Fits:
        return forward_steps(problem, response, min(self.steps, problem.p), self.kept(problem))

    def choose(self, problem: Problem, penalty: Penalty, context: Context) -> Choice:
        """The chosen fits, with their columns put in order as every other selector's are."""
        fits, sigma_hat, _ = super().choose(problem, penalty, context)
        sparse = fits.sparse.where(fits.sparse.coef != 0).in_order()
        return Choice(fits._replace(sparse=sparse), sigma_hat)

    def solve(self, problem: Problem, jobs: Jobs) -> Fits:
        chosen = []
        for response, lam in zip(jobs.responses, jobs.lams, strict=True):
            for search in self.searches(problem):
                fits = search.candidates(problem, response, jobs.lams)
                best = int((fits.rss + lam * fits.sparse.sizes).argmin())
                if best < (1 - LATE_STEPS) * len(fits.rss):
                    break
            chosen.append(fits.only(best))
        return Fits.stack(chosen)._replace(lam=jobs.lams)
