"""What estimators, selectors and penalty rules promise each other."""

from collections.abc import Hashable
from functools import cached_property
from typing import Any, ClassVar, Literal, NamedTuple

import numpy as np
from pydantic import Field

from simstudy.arrays import Bools, Floats
from simstudy.core.component import Component, Layout
from simstudy.core.errors import OptionError
from simstudy.core.names import ColumnRef
from simstudy.core.needs import Need
from simstudy.estimators import refits
from simstudy.estimators.estimates import Estimates
from simstudy.estimators.fits import Fits, Jobs, report, residuals
from simstudy.estimators.problem import Context, Problem

SMALLEST_PENALTY = 1e-7  # An estimated penalty is at least this share of the largest useful one.
UNCHANGED, REVISED = 0, 3  # What `revision` returns


class Choice(NamedTuple):
    """A selector's fit to each response at the penalty that a rule chose."""

    fits: Fits
    sigma_hat: Floats
    ols: Fits | None = None  # Their OLS refits, if those came with them


class Penalty(Component):
    family = "penalty"
    kinds: ClassVar[dict[str, Any]] = {}
    scores_refit: ClassVar[bool] = False  # Whether the choice depends on what follows selection
    standardizes: ClassVar[bool] = False  # Whether it scales the columns in any case

    def choose(self, problem: Problem, selector: "Selector", context: Context) -> Choice:
        raise NotImplementedError

    def needs(self) -> tuple[Need, ...]:
        """What it cannot run without, beside X and y."""
        return ()

    def revision(self, selector: "Selector") -> int:
        """The numerics revision that last changed this rule's choice for a selector, or 0."""
        return UNCHANGED


class Estimator(Component):
    family = "estimator"
    kinds: ClassVar[dict[str, Any]] = {}
    default_rule: ClassVar[str | None] = "simulated"  # None for an estimator with no penalty

    @property
    def uses_penalty(self) -> bool:
        return self.default_rule is not None

    def needs(self, penalty: Penalty) -> tuple[Need, ...]:
        """What it cannot run without, beside X and y."""
        return penalty.needs() if self.uses_penalty else ()

    def refusal(self, penalty: Penalty) -> str | None:
        """Why a penalty rule does not apply to this estimator, if it does not."""
        return None

    def fit(self, problem: Problem, penalty: Penalty, context: Context) -> Estimates:
        raise NotImplementedError

    def revision(self, penalty: Penalty, standardize: bool) -> int:
        """The numerics revision that last changed this estimator's numbers, or 0.

        Rows stored under an earlier revision cannot be pooled with new ones.
        """
        return UNCHANGED


class Selector(Estimator):
    """A first step that selects columns at a given penalty, and the refit that may follow."""

    vectors = ("keep",)
    pivotal: ClassVar[bool] = False  # Its penalty does not depend on the noise level.

    refit: Literal["none", "ols", "fit", "t"] = "none"
    gamma: Literal["half", "zero"] = "half"
    threshold: float = Field(1.0, ge=0)
    keep: tuple[ColumnRef, ...] = ()

    def solve(self, problem: Problem, jobs: Jobs) -> Fits:
        raise NotImplementedError

    def candidates(self, problem: Problem, response: int, lams: Floats) -> Fits:
        """The fits that a tuning rule chooses among."""
        return self.solve(problem, Jobs(np.full(len(lams), response), lams, self.weights(problem)))

    def penalty_for(self, lasso_penalty: Floats) -> Floats:
        """This selector's penalty that holds back as large a score as the lasso's does."""
        return lasso_penalty

    def largest_penalties(self, problem: Problem) -> Floats:
        """For each response, the smallest penalty that selects only the kept columns."""
        weights = self.weights(problem)
        if weights is problem.columns.weights:
            return self.penalty_for(problem.largest_penalties)
        gradients = residuals(problem, self.kept_fits(problem)) @ problem.columns.Z.T
        pressures = np.abs(gradients) / np.where(weights > 0, weights, np.inf)
        return self.penalty_for(2 * pressures.max(axis=1))

    def revision(self, penalty: Penalty, standardize: bool) -> int:
        return penalty.revision(self) if self.is_built_in else REVISED

    def check(self, layout: Layout) -> None:
        if len({layout.column("keep", column) for column in self.keep}) >= layout.n:
            raise OptionError("keep", f"needs fewer columns than n = {layout.n}")
        for option, refit in (("gamma", "fit"), ("threshold", "t")):
            if option in self.identity and self.refit != refit:
                raise OptionError(option, f"has an effect only with `refit: {refit}`")

    def kept(self, problem: Problem) -> Bools | None:
        if not self.keep:
            return None
        kept = np.zeros(problem.columns.width, bool)
        kept[[problem.columns.layout.column("keep", column) for column in self.keep]] = True
        return kept

    def kept_fits(self, problem: Problem) -> Fits:
        """OLS on the unpenalised columns alone."""
        return refits.ols_on(problem, np.tile(self.weights(problem) == 0, (len(problem.Y), 1)))

    def weights(self, problem: Problem) -> Floats:
        kept = self.kept(problem)
        return problem.columns.weights if kept is None else problem.columns.weights * ~kept

    @property
    def is_built_in(self) -> bool:
        """Nothing is assumed of any other class, since it may override any method."""
        return type(self).__module__.startswith("simstudy.")

    @property
    def selects_as(self) -> "type[Selector]":
        """The class whose selection this one makes."""
        return type(self)

    @cached_property
    def first_step(self) -> Hashable:
        """Names the selection alone, so that estimators that differ in their refit share it."""
        refit_options = {"refit", "gamma", "threshold"} if self.is_built_in else None
        return self.selects_as, repr(self.model_dump(exclude=refit_options))

    def finish(self, problem: Problem, fits: Fits) -> Fits:
        if self.refit == "ols":
            return refits.ols(problem, fits)
        if self.refit == "t":
            return refits.above_threshold(problem, fits, self.kept(problem), self.threshold)
        if self.refit == "fit":
            share = 0.5 if self.gamma == "half" else 0.0
            return refits.within_fit(problem, fits, self.kept(problem), share)
        return fits

    def choose(self, problem: Problem, penalty: Penalty, context: Context) -> Choice:
        refit = (self.refit, self.gamma, self.threshold) if penalty.scores_refit else None
        key = self.first_step, refit, type(penalty), penalty.key
        return problem.shared(key, lambda: penalty.choose(problem, self, context))

    def fit(self, problem: Problem, penalty: Penalty, context: Context) -> Estimates:
        fits, sigma_hat, ols = self.choose(problem, penalty, context)
        finished = ols if ols and self.refit == "ols" else self.finish(problem, fits)
        return report(problem, finished, sigma_hat)


def with_residual_sd(problem: Problem, fits: Fits) -> Choice:
    """For rules that need no noise level: report the OLS refit's, where it has one."""
    freedom = (problem.n - problem.columns.intercept + 0.0) - fits.sparse.sizes
    freedom[freedom <= 0] = np.nan
    variances = refits.refit_rss(problem, fits) / freedom
    return Choice(fits, np.sqrt(variances))
