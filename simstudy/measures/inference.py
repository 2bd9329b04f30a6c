"""The estimate of one chosen coefficient, and its confidence interval after selection."""

import math
from statistics import NormalDist

import numpy as np
from pydantic import Field

from simstudy.arrays import Floats, Ints
from simstudy.core.component import Layout
from simstudy.core.names import ColumnRef
from simstudy.measures.base import Measure, Outcome, Values, where_defined


class _OfTarget(Measure):
    target: ColumnRef = 0

    def check(self, layout: Layout) -> None:
        layout.column("target", self.target)

    def column(self, outcome: Outcome) -> int:
        return outcome.trial.population.layout.column("target", self.target)

    def error(self, outcome: Outcome) -> Floats:
        column = self.column(outcome)
        return outcome.coef[:, column] - outcome.trial.population.thetas[:, column]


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

    def half_widths(self, outcome: Outcome) -> Floats:
        column = self.column(outcome)
        errors = outcome.shared(("se", column), lambda: _standard_errors(outcome, column))
        return NormalDist().inv_cdf((1 + self.level) / 2) * errors


class Coverage(_Interval):
    """The interval for the `target` coefficient holds its true value."""

    kind = "coverage"
    value_type = "event"

    def compute(self, outcome: Outcome) -> Values:
        widths = self.half_widths(outcome)
        return where_defined(np.abs(self.error(outcome)) <= widths, ~np.isnan(widths))


class IntervalLength(_Interval):
    """The length of the interval for the `target` coefficient."""

    kind = "interval_length"

    def compute(self, outcome: Outcome) -> Values:
        return 2 * self.half_widths(outcome)


def _standard_errors(outcome: Outcome, column: int) -> Floats:
    """The estimator's own, or else OLS's on the selected columns. A dropped column has 0."""
    sparse, own = outcome.estimates.sparse, outcome.estimates.se
    if own is not None:
        return own[:, column]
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
