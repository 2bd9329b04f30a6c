"""Best subset selection."""

from collections.abc import Hashable
from dataclasses import replace

import numpy as np
from pydantic import Field, PrivateAttr

from simstudy.arrays import Floats
from simstudy.core.component import Layout
from simstudy.core.errors import OptionError
from simstudy.core.result_names import UNPROVEN
from simstudy.estimators.base import (
    TUNING_RULES,
    UNCHANGED,
    Choice,
    Penalty,
    Selector,
    with_residual_sd,
)
from simstudy.estimators.estimates import Estimates
from simstudy.estimators.fits import Fits, Jobs
from simstudy.estimators.problem import Context, Problem
from simstudy.estimators.solvers.subsets import MOST_NODES, Goal, best_subsets

_MOST_BY_DEFAULT = 100  # Columns beside the kept ones


class _Doubts:
    """The responses for which some search behind one fit, in any fold, ended without a proof."""

    def __init__(self) -> None:
        self.responses: set[int] = set()


class BestSubset(Selector):
    """OLS on the best columns of each size. A fixed lambda is the price of a column in RSS."""

    kind = "best_subset"
    default_rule = "cv"
    has_lasso_penalty = False
    is_least_squares = True
    size: int | None = Field(None, ge=0)
    max_size: int | None = Field(None, ge=1)
    max_nodes: int | None = Field(None, ge=1, le=MOST_NODES)
    _doubts: _Doubts = PrivateAttr(default_factory=_Doubts)

    def check(self, layout: Layout) -> None:
        super().check(layout)
        if self.size is not None and self.max_size is not None:
            raise OptionError("max_size", "has no effect beside `size`")
        if self.size is not None and self.size > min(layout.n, layout.p):
            raise OptionError("size", f"must be at most n = {layout.n} and p = {layout.p}")
        kept = self._kept_count(layout)
        for option, size in (("size", self.size), ("max_size", self.max_size)):
            if size is not None and size < kept:
                raise OptionError(option, f"counts the kept columns, so must be at least {kept}")

    @property
    def uses_penalty(self) -> bool:
        return self.size is None

    def refusal(self, penalty: Penalty) -> str | None:
        if not self.uses_penalty or penalty.scores_refit or penalty.kind == "fixed":
            return None
        return f"that rule sets an l1 penalty; use {TUNING_RULES} or fixed, or give a `size`"

    def revision(self, penalty: Penalty, standardize: bool) -> int:
        return UNCHANGED if self.is_built_in else super().revision(penalty, standardize)

    def fit(self, problem: Problem, penalty: Penalty, context: Context) -> Estimates:
        # The folds have fewer rows, but must offer the same sizes.
        selector = self.model_copy(update={"max_size": self._largest_size(problem)})
        selector._doubts = doubts = _Doubts()
        estimates = super(BestSubset, selector).fit(problem, penalty, context)
        unproven = np.zeros(len(problem.Y))
        unproven[list(doubts.responses)] = 1
        return replace(estimates, extras={**estimates.extras, UNPROVEN: unproven})

    @property
    def first_step(self) -> Hashable:
        """Each fit asks for its own candidates, to hear of doubts. `_search` shares the work."""
        return self._doubts

    def choose(self, problem: Problem, penalty: Penalty, context: Context) -> Choice:
        if self.size is not None:
            fits = [self._search(problem, response, 0.0) for response in range(len(problem.Y))]
            return with_residual_sd(problem, Fits.stack(fits))
        if penalty.scores_refit:
            # The candidates ignore the grid of penalties, so a stated end saves extending it.
            penalty = penalty.model_copy(update={"min_ratio": 0.5})
        return penalty.choose(problem, self, context)

    def largest_penalties(self, problem: Problem) -> Floats:
        """No column can save more than the whole of y's square."""
        return problem.n * problem.scales**2

    def candidates(self, problem: Problem, response: int, lams: Floats) -> Fits:
        return self._search(problem, response, None)

    def solve(self, problem: Problem, jobs: Jobs) -> Fits:
        pairs = zip(jobs.responses.tolist(), jobs.lams.tolist(), strict=True)
        fits = [self._search(problem, response, lam) for response, lam in pairs]
        return Fits.stack(fits)._replace(lam=jobs.lams)

    def _search(self, problem: Problem, response: int, price: float | None) -> Fits:
        """The best fit of each size, or with a price the one with the least RSS + price * size."""
        goal = Goal(self._largest_size(problem) - self._kept_count(problem.columns.layout), price)
        found = problem.shared(
            ("best subsets", response, goal, self.keep, self.max_nodes),
            lambda: best_subsets(problem, response, goal, self.kept(problem), self.max_nodes),
        )
        if not found.is_proven:
            self._doubts.responses.add(response)
        return found.fits

    def _largest_size(self, problem: Problem) -> int:
        if self.size is not None:
            return self.size
        if self.max_size is not None:
            return min(self.max_size, problem.p)
        n, p, kept = problem.n, problem.p, self._kept_count(problem.columns.layout)
        # Among n or more columns, some large subset fits almost exactly by chance.
        free = p - kept if p < n else (n - kept) // 2
        return kept + min(free, _MOST_BY_DEFAULT)

    def _kept_count(self, layout: Layout) -> int:
        return len({layout.column("keep", column) for column in self.keep})
