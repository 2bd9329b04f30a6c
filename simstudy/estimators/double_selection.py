"""Post-double-selection (Belloni, Chernozhukov and Hansen, 2014)."""

import numpy as np

from simstudy.arrays import Floats
from simstudy.core.component import Layout
from simstudy.core.errors import OptionError
from simstudy.core.names import ColumnRef
from simstudy.estimators import refits
from simstudy.estimators.base import Estimator, Penalty, with_residual_sd
from simstudy.estimators.columns import Columns
from simstudy.estimators.fits import Estimates, report, residuals
from simstudy.estimators.lasso import PostLasso
from simstudy.estimators.problem import Context, Problem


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

    def fit(self, problem: Problem, penalty: Penalty, context: Context) -> Estimates:
        columns = problem.columns
        target = columns.layout.column("target", self.target)
        kept = {columns.layout.column("keep", column) for column in self.keep} - {target}
        others = Columns(np.delete(columns.raw, target, 0), columns.intercept, columns.standardize)
        both = Problem(others, np.vstack([problem.raw_Y, columns.raw[target]]))
        selector = PostLasso(keep=tuple(sorted(column - (column > target) for column in kept)))
        lassos = selector.choose(both, penalty, context).fits
        selected = np.insert(lassos.sparse.to_dense(others.p) != 0, target, False, axis=1)
        controls = selected[:-1] | selected[-1]

        on_target = Problem(columns, columns.raw[[target]])
        only = np.zeros(len(controls), np.int64)
        unexplained = residuals(on_target, refits.ols_on(on_target, controls, only))
        controls[:, target] = True
        fits = refits.ols_on(problem, controls)
        fits = fits._replace(lam=lassos.lam[:-1], solved=lassos.solved[:-1] & lassos.solved[-1])

        estimates = report(problem, fits, with_residual_sd(problem, fits).sigma_hat)
        errors = _robust_errors(residuals(problem, fits), unexplained, problem.n, controls.sum(1))
        estimates.se = np.where(np.arange(problem.p) == target, errors[:, None], np.nan)
        spanned = (unexplained**2).sum(axis=1) <= 1e-14 * (on_target.Y**2).sum()
        for row in np.flatnonzero(spanned | ~np.isfinite(errors)):
            estimates.errors[int(row)] = "the selected columns leave no variation to estimate from"
        return estimates


def _robust_errors(errors: Floats, unexplained: Floats, n: int, sizes: Floats) -> Floats:
    """The sandwich standard error of the target's coefficient, with hdm's factor n / (n - k)."""
    with np.errstate(divide="ignore", invalid="ignore"):
        meat = ((errors * unexplained) ** 2).sum(axis=1) * n / (n - sizes)
        return np.sqrt(meat) / (unexplained**2).sum(axis=1)
