"""The estimates of chosen coefficients, and their confidence intervals."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from pydantic import Field

from simstudy.arrays import Floats, Ints
from simstudy.core.needs import Need
from simstudy.core.result_names import INFINITE, LOWER, UPPER
from simstudy.estimators.base import Estimator
from simstudy.estimators.estimates import USUAL_LEVEL, Estimates
from simstudy.measures.base import Values, ratio, where_defined
from simstudy.measures.coefficient_sets import SetMeasure, TargetMeasure
from simstudy.measures.own_inference import (
    Estimand,
    has_standard_errors,
    limits,
    standard_errors,
    true_values,
)
from simstudy.measures.trials import Outcome


def _errors(outcome: Outcome, columns: Ints, of: Estimand | None) -> Floats:
    return outcome.coef[:, columns] - true_values(outcome, columns, of)


class TargetError(TargetMeasure):
    """The estimate of the `target` coefficient minus its true value; the mean is its bias."""

    kind = "target_error"
    shows_sd = True

    def compute(self, outcome: Outcome) -> Values:
        return _errors(outcome, self.columns(outcome), "theta")[:, 0]


class TargetSquaredError(TargetMeasure):
    """The square of `target_error`."""

    kind = "target_squared_error"
    is_error = True

    def compute(self, outcome: Outcome) -> Values:
        return _errors(outcome, self.columns(outcome), "theta")[:, 0] ** 2


class Studentised(TargetMeasure):
    """The `target` coefficient's error over its standard error; N(0, 1) if all is well."""

    kind = "studentised"
    heading = "Studentised estimate"
    shows_sd = True
    of: Estimand | None = None

    def requirements(self) -> tuple[Need, ...]:
        return ("coef", "f" if self.of == "projection" else "theta")

    def lacking(self, estimates: Estimates) -> str | None:
        se, lower, *_ = estimates.intervals
        if se is not None and lower is not None and not np.isnan(lower).all():
            return "standard errors" if np.isnan(se).all() else None
        return None if has_standard_errors(estimates) else "standard errors"

    def compute(self, outcome: Outcome) -> Values:
        columns = self.columns(outcome)
        return ratio(_errors(outcome, columns, self.of), standard_errors(outcome, columns))[:, 0]


class _OfIntervals(SetMeasure):
    level: float | None = Field(None, gt=0, lt=1)  # By default, the estimator's

    def lacking(self, estimates: Estimates) -> str | None:
        has_limits = estimates.intervals.lower is not None and estimates.intervals.upper is not None
        return None if has_limits or has_standard_errors(estimates) else "intervals"


class Coverage(_OfIntervals):
    """The `target`'s interval holds the truth; or the share that do, `among` a set of columns."""

    kind = "coverage"
    value_type = "share"
    heading = "Coverage"

    @property
    def needs_theta(self) -> bool:
        return super().needs_theta or self.of != "projection"

    @classmethod
    def companions(cls, options: Mapping[str, Any]) -> tuple[str, ...]:
        return super().companions(options) or (LOWER, UPPER)

    def nominal(self, estimator: Estimator) -> float | None:
        method = getattr(estimator, "inference_step", None) or estimator
        return self.level or getattr(method, "level", USUAL_LEVEL)

    def of_each(self, outcome: Outcome, columns: Ints) -> Floats:
        lower, upper = self._limits_less_truth(outcome, columns)
        return where_defined((lower <= 0) & (upper >= 0), ~np.isnan(lower) & ~np.isnan(upper))

    def compute_companion(self, which: str, outcome: Outcome) -> Values:
        if self.among:
            return super().compute_companion(which, outcome)
        lower, upper = self._limits_less_truth(outcome, self.columns(outcome))
        return lower[:, 0] if which == LOWER else upper[:, 0]

    def _limits_less_truth(self, outcome: Outcome, columns: Ints) -> tuple[Floats, Floats]:
        def subtract() -> tuple[Floats, Floats]:
            lower, upper = limits(outcome, columns, self.level)
            truth = true_values(outcome, columns, self.of)
            return lower - truth, upper - truth

        return outcome.shared((self.key, "limits"), subtract)


class IntervalLength(_OfIntervals):
    """The length of the `target`'s interval; or the mean length `among` a set of columns."""

    kind = "interval_length"
    heading = "Interval length"

    @classmethod
    def companions(cls, options: Mapping[str, Any]) -> tuple[str, ...]:
        return (*super().companions(options), INFINITE)

    def of_each(self, outcome: Outcome, columns: Ints) -> Floats:
        lower, upper = limits(outcome, columns, self.level)
        has_infinite_end = np.isinf(lower) | np.isinf(upper)
        lengths = np.full(lower.shape, np.inf)
        np.subtract(upper, lower, out=lengths, where=~has_infinite_end)
        return where_defined(lengths, ~np.isnan(lower) & ~np.isnan(upper))


class MedianLength(IntervalLength):
    """The median length of a fit's intervals `among` a set; a few may be infinite."""

    kind = "median_length"
    heading = "Median interval length"

    @classmethod
    def companions(cls, options: Mapping[str, Any]) -> tuple[str, ...]:
        return (INFINITE,)

    def compute(self, outcome: Outcome) -> Values:
        def medians() -> Floats:
            lengths = np.sort(self.in_the_set(outcome), axis=1)  # NaN comes last.
            rows, counts = np.arange(len(lengths)), (~np.isnan(lengths)).sum(axis=1)
            return (lengths[rows, (counts - 1) // 2] + lengths[rows, counts // 2]) / 2

        return outcome.shared(self.key, medians)

    def compute_companion(self, which: str, outcome: Outcome) -> Values:
        return np.isinf(self.compute(outcome))
