"""The elastic net, in glmnet's form and in Zou and Hastie's."""

from dataclasses import replace
from typing import Annotated

import numpy as np
from pydantic import Field

from simstudy.arrays import Floats
from simstudy.core.component import Layout
from simstudy.core.errors import OptionError
from simstudy.estimators.base import REVISED, TUNING_RULES, UNCHANGED, Penalty, Selector
from simstudy.estimators.estimates import Estimates
from simstudy.estimators.fits import Fits, Jobs, residual_sums
from simstudy.estimators.problem import Context, Problem
from simstudy.estimators.solvers.active_set import solve_lasso, solve_with_fixed_ridge
from simstudy.estimators.solvers.traces import ridge_traces

_PAPERS_RIDGES = (0.0, 0.01, 0.1, 1.0, 10.0, 100.0)
_ROUNDING = 1e-10  # As a share of y's SD


class ElasticNet(Selector):
    """Minimises RSS + lambda * (l1_ratio * |b|_1 + (1 - l1_ratio) * |b|^2 / (2 SD(y))).

    With `ridge` or `rescale` it is Zou and Hastie's, which minimises

        RSS + lambda * |b|_1 + ridge * sum_j |x_j|^2 b_j^2.

    A rule tries every weight in `ridge` with every lambda. `rescale` then multiplies b by
    1 + ridge, and by default tries the paper's six weights. The one that wins is recorded as
    `ridge`.
    """

    kind = "elastic_net"
    default_rule = "cv"
    vectors = (*Selector.vectors, "ridge")
    unlisted = (*Selector.unlisted, "ridge", "rescale")
    l1_ratio: float = Field(0.5, gt=0, le=1)
    ridge: tuple[Annotated[float, Field(ge=0, le=1e6)], ...] = ()
    rescale: bool = False

    @property
    def ridge_weights(self) -> tuple[float, ...]:
        """Those of Zou and Hastie's form; none for the form with `l1_ratio`."""
        if self.rescale and not self.ridge:
            return _PAPERS_RIDGES
        return self.ridge

    @property
    def rivals_per_penalty(self) -> int:
        return max(len(self.ridge_weights), 1)

    def check(self, layout: Layout) -> None:
        super().check(layout)
        if self.ridge_weights and "l1_ratio" in self.model_fields_set:
            raise OptionError(
                "l1_ratio", "does not go with `rescale` or `ridge`; `ridge` sets the ridge's weight"
            )

    def refusal(self, penalty: Penalty) -> str | None:
        if len(self.ridge_weights) > 1 and not penalty.scores_refit:
            return f"that rule cannot choose among ridges; set one `ridge`, or use {TUNING_RULES}"
        if self.ridge_weights and penalty.kind == "plugin":
            return (
                "that rule needs an OLS refit's residuals, and this net may select over n columns"
            )
        return None

    def penalty_for(self, lasso_penalty: Floats) -> Floats:
        return lasso_penalty if self.ridge_weights else lasso_penalty / self.l1_ratio

    def revision(self, penalty: Penalty, standardize: bool) -> int:
        if self.ridge_weights:
            return UNCHANGED
        return super().revision(penalty, standardize) if self.l1_ratio == 1 else REVISED

    def point_estimates(self, problem: Problem, penalty: Penalty, context: Context) -> Estimates:
        estimates = super().point_estimates(problem, penalty, context)
        if len(self.ridge_weights) < 2:
            return estimates
        ridges = self._ridges_behind(problem, self.choose(problem, penalty, context).fits)
        return replace(estimates, extras={**estimates.extras, "ridge": ridges})

    def _ridges_behind(self, problem: Problem, chosen: Fits) -> Floats:
        """The weight that gives each fit at its lambda. NaN where every weight gives the same."""
        rivals = self.solve(problem, Jobs(chosen.responses, chosen.lam, self.weights(problem)))
        coefs = rivals.sparse.to_dense(problem.p).reshape(len(chosen.lam), -1, problem.p)
        distances = np.abs(coefs - chosen.sparse.to_dense(problem.p)[:, None]).max(axis=2)
        differ = distances.max(axis=1) > _ROUNDING * problem.scales[chosen.responses]
        return np.where(differ, np.take(self.ridge_weights, distances.argmin(axis=1)), np.nan)

    def solve(self, problem: Problem, jobs: Jobs) -> Fits:
        """With several ridge weights, each job gets a fit for each of them in turn."""
        if not self.ridge_weights:
            return self._solve_with_ratio(problem, jobs)
        parts = [self._solve_with_ridge(problem, jobs, ridge) for ridge in self.ridge_weights]
        places = np.arange(len(parts) * len(jobs.lams)).reshape(len(parts), len(jobs.lams))
        return Fits.stack(parts).take(places.T.ravel())

    def degrees_of_freedom(self, problem: Problem, fits: Fits) -> Floats:
        """The trace of the hat matrix of its ridge term on the selected columns."""
        sparse = fits.sparse
        weights = self.weights(problem)[0, sparse.support]
        if not self.ridge_weights:
            spreads = np.where(problem.scales > 0, problem.scales, 1.0)[fits.responses]
            multiples = fits.lam * (1 - self.l1_ratio) / (2 * spreads)
            return ridge_traces(problem, sparse, multiples[sparse.owners] * weights**2)
        ridges = np.tile(self.ridge_weights, len(fits.lam) // len(self.ridge_weights))
        is_penalised = weights > 0
        diagonals = np.where(is_penalised, problem.n * ridges[sparse.owners], 0.0)
        traces = ridge_traces(problem, sparse, diagonals)
        if not self.rescale:
            return traces
        kept = np.bincount(sparse.owners[~is_penalised], minlength=len(traces))
        return kept + (1 + ridges) * (traces - kept)

    def _solve_with_ratio(self, problem: Problem, jobs: Jobs) -> Fits:
        ridge = self.weights(problem)[0] ** 2 * (1 - self.l1_ratio) / self.l1_ratio
        parts = []
        # Dividing by y's SD gives the ridge term the units of the l1 term, so each response has
        # a ridge term of its own.
        for response, lassos in jobs._replace(lams=jobs.lams * self.l1_ratio).by_response():
            spread = problem.scales[response] or 1.0
            parts.append(solve_lasso(problem, lassos, ridge / spread))
        fits = Fits.stack(parts)._replace(lam=jobs.lams)
        return fits.with_solution(fits.sparse, residual_sums(problem, jobs.responses, fits.sparse))

    def _solve_with_ridge(self, problem: Problem, jobs: Jobs, ridge: float) -> Fits:
        if ridge == 0:
            fits = solve_lasso(problem, jobs)
        else:
            is_penalised = self.weights(problem)[0] > 0
            diagonal = np.where(is_penalised, problem.n * ridge, 0.0)
            fits = solve_with_fixed_ridge(problem, jobs, diagonal)
        sparse = fits.sparse
        if self.rescale:
            coef = (1 + ridge) * sparse.coef
            if self.keep:  # Only the departure from OLS on the kept columns was shrunk.
                kept = self.kept_fits(problem).sparse.to_dense(problem.p)
                coef -= ridge * kept[jobs.responses[sparse.owners], sparse.support]
            sparse = sparse._replace(coef=coef)
        return fits.with_solution(sparse, residual_sums(problem, jobs.responses, sparse))
