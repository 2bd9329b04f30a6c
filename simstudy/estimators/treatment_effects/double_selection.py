"""Post-double-selection (Belloni, Chernozhukov and Hansen, 2014)."""

import numpy as np

from simstudy.estimators import least_squares
from simstudy.estimators.base import REVISED, Penalty, with_residual_sd
from simstudy.estimators.estimates import Estimates
from simstudy.estimators.fits import report, residuals
from simstudy.estimators.inference.sandwich import Sandwich, robust_error
from simstudy.estimators.problem import Context, Problem
from simstudy.estimators.treatment_effects.base import NO_VARIATION, TreatmentEstimator

_HC3_BY_DEFAULT = 4  # Before this revision, rows that name no `se` have HC1 errors.


class PostDoubleSelection(TreatmentEstimator):
    """OLS on `target` and the columns selected for y or for it, with a robust standard error.

    That is HC3 unless `se` is hc1, which is what R's hdm gives.
    """

    kind = "post_double_selection"
    se: Sandwich | None = None  # By default hc3, but see `robust_error`.

    def revision(self, penalty: Penalty, standardize: bool) -> int:
        return REVISED if self.se else _HC3_BY_DEFAULT

    def fit(self, problem: Problem, penalty: Penalty, context: Context) -> Estimates:
        controls = self.controls(problem, penalty, context)
        members = controls.for_y | controls.for_target
        unexplained = residuals(*self.target_on(problem, members))
        members[:, self.column(problem)] = True
        fits = least_squares.ols_on(problem, members)
        fits = fits._replace(lam=controls.lam, solved=controls.solved)
        estimates = report(problem, fits, with_residual_sd(problem, fits).sigma_hat)

        n, columns, errors = problem.n, problem.columns, residuals(problem, fits)
        se = np.full(len(members), np.nan)
        for row, is_spanned in enumerate(self.is_spanned(problem, unexplained)):
            regressors = columns.Z[fits.sparse.row(row)[0], :n]
            if is_spanned or len(regressors) >= n - columns.intercept:
                estimates.errors[row] = NO_VARIATION
            else:
                se[row] = robust_error(
                    self.se, regressors, columns.intercept, unexplained[row, :n], errors[row, :n]
                )
        return self.with_interval(estimates, problem, se)
