"""The estimate of one chosen coefficient, and its confidence interval after selection."""

import math
from statistics import NormalDist

import numpy as np
from pydantic import Field

from simstudy.arrays import Floats, Ints
from simstudy.core.component import Layout
from simstudy.core.names import ColumnRef
from simstudy.measures.base import Measure, Values, where_defined
from simstudy.measures.trials import Outcome


class _OfTarget(Measure):
    needs = ("coef", "theta")
    target: ColumnRef = 0

    def check(self, layout: Layout) -> None:
        layout.column("target", self.target)

    def column(self, outcome: Outcome) -> int:
        return outcome.trial.problem.columns.layout.column("target", self.target)

    def error(self, outcome: Outcome) -> Floats:
        column = self.column(outcome)
        return outcome.coef[:, column] - outcome.sample.thetas[:, column]


class TargetError(_OfTarget):
    """The estimate of the `target` coefficient minus its true value; the mean is its bias."""

    kind = "target_error"
    shows_sd = True

    def compute(self, outcome: Outcome) -> Values:
        return self.error(outcome)


class TargetSquaredError(_OfTarget):
    """The square of `target_error`."""

    kind = "target_squared_error"
    is_error = True

    def compute(self, outcome: Outcome) -> Values:
        return self.error(outcome) ** 2


class _Interval(_OfTarget):
    level: float = Field(0.95, gt=0, lt=1)

    def limits(self, outcome: Outcome) -> tuple[Floats, Floats]:
        """The estimator's own, or else the estimate plus or minus a multiple of its error."""
        column, own = self.column(outcome), outcome.estimates.intervals
        if own.lower is not None and own.upper is not None:
            return own.lower[:, column], own.upper[:, column]
        if own.se is not None:
            errors = own.se[:, column]
        else:
            errors = outcome.shared(("se", column), lambda: _naive_errors(outcome, column))
        half_widths = NormalDist().inv_cdf((1 + self.level) / 2) * errors
        return outcome.coef[:, column] - half_widths, outcome.coef[:, column] + half_widths


class Coverage(_Interval):
    """The interval for the `target` coefficient holds its true value."""

    kind = "coverage"
    value_type = "event"

    def compute(self, outcome: Outcome) -> Values:
        (lower, upper), truth = self.limits(outcome), outcome.sample.thetas[:, self.column(outcome)]
        return where_defined(
            (lower <= truth) & (truth <= upper), ~np.isnan(lower) & ~np.isnan(upper)
        )


class IntervalLength(_Interval):
    """The length of the interval for the `target` coefficient."""

    kind = "interval_length"

    def compute(self, outcome: Outcome) -> Values:
        lower, upper = self.limits(outcome)
        return upper - lower


def _naive_errors(outcome: Outcome, column: int) -> Floats:
    """OLS's standard errors on the selected columns. A dropped column has 0."""
    sparse = outcome.estimates.sparse
    errors = np.zeros(len(sparse.sizes))
    for row in sparse.owners[sparse.support == column]:
        errors[row] = _naive(outcome, row, sparse.row(row)[0], column)
    return errors


def _naive(outcome: Outcome, row: int, support: Ints, column: int) -> float:
    problem = outcome.trial.problem
    columns = problem.columns
    freedom = problem.n - columns.intercept - len(support)
    if freedom <= 0 or columns.scales[column] == 0:
        return math.nan
    ordered = np.vstack([columns.Z[support[support != column]], columns.Z[column], problem.Y[row]])
    own, residual = np.abs(np.diagonal(np.linalg.qr(ordered.T, mode="r"))[-2:])
    return (
        float(residual / math.sqrt(freedom) / (own * columns.scales[column])) if own else math.nan
    )
