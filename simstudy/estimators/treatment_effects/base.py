"""What the estimators of one coefficient among many controls have in common."""

from typing import ClassVar, NamedTuple

import numpy as np
from pydantic import Field

from simstudy.arrays import Bools, Floats
from simstudy.core.component import Layout
from simstudy.core.errors import OptionError
from simstudy.core.memo import Memo
from simstudy.core.names import ColumnRef
from simstudy.estimators import least_squares
from simstudy.estimators.base import EstimatorWithPvalues, Penalty
from simstudy.estimators.columns import Columns
from simstudy.estimators.estimates import USUAL_LEVEL, Estimates
from simstudy.estimators.fits import Fits
from simstudy.estimators.inference.wald import add_wald_intervals
from simstudy.estimators.problem import Context, Problem
from simstudy.estimators.rules.fixed import Fixed
from simstudy.estimators.selectors.lasso import PostLasso

NO_VARIATION = "the selected columns leave no variation to estimate from"
_SPANNED = 1e-14  # The controls leave nothing of a target that keeps this share of its variance.


class Controls(NamedTuple):
    """The columns that the two lassos select: responses by columns, never with the target."""

    for_y: Bools
    for_target: Bools
    lam: Floats  # Of the lasso for y
    solved: Bools


class TreatmentEstimator(EstimatorWithPvalues):
    """It selects controls for y and for the `target`, and has an interval for the target alone."""

    default_rule: ClassVar[str | None] = "plugin"
    vectors: ClassVar[tuple[str, ...]] = ("keep",)
    target: ColumnRef = 0
    keep: tuple[ColumnRef, ...] = ()
    level: float = Field(USUAL_LEVEL, gt=0, lt=1)

    def check(self, layout: Layout) -> None:
        layout.column("target", self.target)
        PostLasso(keep=self.keep).check(layout)
        if layout.p < 2:
            raise OptionError("target", "needs other columns to select from")

    def refusal(self, penalty: Penalty) -> str | None:
        if penalty.kind == "validation" or getattr(penalty, "sigma", None) == "known":
            return "that rule does not cover the lasso of the target on the other columns"
        return None

    def column(self, problem: Problem) -> int:
        return problem.columns.layout.column("target", self.target)

    def controls(self, problem: Problem, penalty: Penalty, context: Context) -> Controls:
        """Selected once for all the estimators with this target and rule."""
        target, count = self.column(problem), len(problem.Y)
        kept = {problem.columns.layout.column("keep", column) for column in self.keep} - {target}
        kept_among_others = [column - 1 if column > target else column for column in sorted(kept)]
        is_fixed = isinstance(penalty, Fixed)
        both = problem.shared(
            ("on the other columns", target, is_fixed),
            lambda: _on_other_columns(problem, target, is_fixed),
        )
        lassos = PostLasso(keep=tuple(kept_among_others)).choose(both, penalty, context).fits
        selected = np.insert(lassos.sparse.to_dense(both.p) != 0, target, False, axis=1)
        for_y = selected[:count]
        return Controls(
            for_y,
            np.broadcast_to(selected[count:], for_y.shape),
            lassos.lam[:count],
            lassos.solved[:count] & lassos.solved[count:],
        )

    def target_on(self, problem: Problem, members: Bools) -> tuple[Problem, Fits]:
        """OLS of the target on the columns marked in each row, and the problem that it solves."""
        columns, target = problem.columns, self.column(problem)
        own = problem.shared(("target", target), lambda: Problem(columns, columns.raw[[target]]))
        return own, least_squares.ols_on(own, members, np.zeros(len(members), np.int64))

    def is_spanned(self, problem: Problem, unexplained: Floats) -> Bools:
        """Whether each of these residuals of the target is mere rounding."""
        scale = problem.columns.scales[self.column(problem)]
        return ((unexplained**2).sum(axis=1) <= _SPANNED * problem.n * scale**2) | (scale == 0)

    def with_interval(self, estimates: Estimates, problem: Problem, se: Floats) -> Estimates:
        """`se` is the target's, for each response. The limits are from the normal law."""
        errors = np.full((len(se), problem.p), np.nan)
        errors[:, self.column(problem)] = se
        add_wald_intervals(estimates, errors, self.level)
        return self.adjusted(estimates)


def _on_other_columns(problem: Problem, target: int, is_fixed: bool) -> Problem:
    """Each y and then the target as responses, on all the columns but the target.

    A fixed penalty is in the units of y, so then each y has a target that is scaled to its SD.
    """
    columns = problem.columns
    key = "all but", target

    def without_target() -> Columns:
        raw, storage = np.delete(columns.raw, target, 0), columns.storage.shared(key, Memo)
        return Columns(raw, columns.intercept, columns.standardize, storage=storage)

    targets: Floats = columns.raw[[target]]
    if is_fixed:
        targets = np.outer(problem.scales, columns.Z[target, : problem.n])
    return Problem(columns.shared(key, without_target), np.vstack([problem.raw_Y, targets]))
