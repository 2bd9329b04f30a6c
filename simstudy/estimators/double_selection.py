"""Post-double-selection (Belloni, Chernozhukov and Hansen, 2014)."""

import numpy as np

from simstudy.arrays import Floats
from simstudy.core.component import Layout
from simstudy.core.errors import OptionError
from simstudy.core.names import ColumnRef
from simstudy.estimators import least_squares
from simstudy.estimators.base import REVISED, Estimator, Penalty, with_residual_sd
from simstudy.estimators.columns import Columns
from simstudy.estimators.estimates import Estimates, Intervals
from simstudy.estimators.fits import report, residuals
from simstudy.estimators.inference.sandwich import robust_error
from simstudy.estimators.problem import Context, Problem
from simstudy.estimators.rules.fixed import Fixed
from simstudy.estimators.selectors.lasso import PostLasso


class PostDoubleSelection(Estimator):
    """OLS on `target` and the columns selected for y or for it, with a robust standard error."""

    kind = "post_double_selection"
    default_rule = "plugin"
    vectors = ("keep",)
    target: ColumnRef = 0
    keep: tuple[ColumnRef, ...] = ()

    def check(self, layout: Layout) -> None:
        layout.column("target", self.target)
        PostLasso(keep=self.keep).check(layout)
        if layout.p < 2:
            raise OptionError("target", "needs other columns to select from")

    def refusal(self, penalty: Penalty) -> str | None:
        if penalty.kind == "validation" or getattr(penalty, "sigma", None) == "known":
            return "that rule does not cover the lasso of the target on the other columns"
        return None

    def revision(self, penalty: Penalty, standardize: bool) -> int:
        return REVISED

    def fit(self, problem: Problem, penalty: Penalty, context: Context) -> Estimates:
        columns = problem.columns
        target = columns.layout.column("target", self.target)
        kept = {columns.layout.column("keep", column) for column in self.keep} - {target}
        others = Columns(np.delete(columns.raw, target, 0), columns.intercept, columns.standardize)
        count = len(problem.Y)
        both = Problem(others, np.vstack([problem.raw_Y, _as_responses(problem, target, penalty)]))
        kept_among_others = [column - 1 if column > target else column for column in sorted(kept)]
        selector = PostLasso(keep=tuple(kept_among_others))
        lassos = selector.choose(both, penalty, context).fits
        selected = np.insert(lassos.sparse.to_dense(others.p) != 0, target, False, axis=1)
        for_y, for_target = selected[:count], selected[count:]
        controls = for_y | for_target

        on_target = Problem(columns, columns.raw[[target]])
        the_target = np.zeros(len(controls), np.int64)
        unexplained = residuals(on_target, least_squares.ols_on(on_target, controls, the_target))
        controls[:, target] = True
        fits = least_squares.ols_on(problem, controls)
        solved = lassos.solved[:count] & lassos.solved[count:]
        fits = fits._replace(lam=lassos.lam[:count], solved=solved)

        estimates = report(problem, fits, with_residual_sd(problem, fits).sigma_hat)
        se = np.full((count, problem.p), np.nan)
        estimates.intervals = Intervals(se)
        spanned = (unexplained**2).sum(axis=1) <= 1e-14 * (on_target.Y**2).sum()
        n, errors = problem.n, residuals(problem, fits)
        for row in range(count):
            regressors = columns.Z[fits.sparse.row(row)[0], :n]
            if spanned[row] or len(regressors) >= n - columns.intercept:
                estimates.errors[row] = "the selected columns leave no variation to estimate from"
            else:
                se[row, target] = robust_error(
                    regressors, columns.intercept, unexplained[row, :n], errors[row, :n]
                )
        return estimates


def _as_responses(problem: Problem, target: int, penalty: Penalty) -> Floats:
    """The target as one response for its own lasso, or as one for each y.

    A fixed penalty is in the units of y, so it suits a target that is scaled to y's SD.
    """
    if isinstance(penalty, Fixed):
        return problem.scales[:, None] * problem.columns.Z[target, : problem.n]
    return problem.columns.raw[[target]]
