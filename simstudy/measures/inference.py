"""The estimate of one chosen coefficient, and its confidence interval after selection."""

import numpy as np
from pydantic import Field

from simstudy.arrays import Floats
from simstudy.core.component import Layout
from simstudy.core.errors import InputError
from simstudy.core.names import ColumnRef
from simstudy.estimators.estimates import USUAL_LEVEL, Estimates
from simstudy.estimators.inference.naive import errors_of_column, normal_limits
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
    level: float = Field(USUAL_LEVEL, gt=0, lt=1)

    def limits(self, outcome: Outcome) -> tuple[Floats, Floats]:
        """The estimator's own, or else the estimate plus or minus a multiple of its error."""
        column, estimates = self.column(outcome), outcome.estimates
        own = estimates.intervals
        if estimates.limits_at is not None:
            lower, upper = estimates.limits_at(self.level)
            return lower[:, column], upper[:, column]
        if own.lower is not None and own.upper is not None:
            self._refuse_another_level(estimates)
            return own.lower[:, column], own.upper[:, column]
        if own.se is not None:
            errors = own.se[:, column]
        else:
            errors = outcome.shared(
                ("se", column),
                lambda: errors_of_column(outcome.trial.problem, estimates.sparse, column),
            )
        return normal_limits(outcome.coef[:, column], errors, self.level)

    def _refuse_another_level(self, estimates: Estimates) -> None:
        """A user's estimator may return the `level` of its limits beside them."""
        stated = estimates.extras.get("level", np.array([USUAL_LEVEL]))
        others = stated[np.abs(stated - self.level) > 1e-9]
        if len(others):
            raise InputError(
                f"`{self.kind}` asks for level {self.level:g}, but this estimator's `lower` and "
                f"`upper` are at level {others[0]:g}; if they are not, return their `level` too"
            )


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
