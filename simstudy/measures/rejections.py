"""Measures of the tests that a coefficient is 0."""

import numpy as np
from pydantic import Field

from simstudy.arrays import Floats, Ints
from simstudy.estimators.base import Estimator, EstimatorWithInference
from simstudy.measures.base import Measure, Values
from simstudy.measures.coefficient_sets import SetMeasure
from simstudy.measures.own_inference import (
    USUAL_ALPHA,
    Estimand,
    has_own_inference,
    rejections,
    true_values,
)
from simstudy.measures.trials import Outcome


class _OfTests(Measure):
    alpha: float | None = Field(None, gt=0, lt=1)  # By default, the estimator's

    def nominal(self, estimator: Estimator) -> float | None:
        return self.alpha or getattr(estimator, "alpha", None) or USUAL_ALPHA


class Rejection(_OfTests, SetMeasure):
    """The test rejects 0 for the `target`; or the share that do, `among` a set of columns."""

    kind = "rejection"
    value_type = "share"
    heading = "Rejection rate"

    def nominal(self, estimator: Estimator) -> float | None:
        return super().nominal(estimator) if self.among == "zero" else None

    def deciding_values(self, outcome: Outcome, columns: Ints) -> Floats:
        """A null is true if the quantity that is tested is 0, whatever theta is."""
        return true_values(outcome, columns, self.of)

    def of_each(self, outcome: Outcome, columns: Ints) -> Floats:
        return rejections(outcome, columns, self.alpha)


class FamilywiseError(_OfTests):
    """At least one true null is rejected; or selected, by an estimator that makes no tests."""

    kind = "familywise_error"
    needs = ("selection", "theta")
    value_type = "event"
    heading = "Family-wise error rate"
    of: Estimand | None = None

    def nominal(self, estimator: Estimator) -> float | None:
        makes_no_tests = isinstance(estimator, EstimatorWithInference) and not estimator.inference
        return None if makes_no_tests else super().nominal(estimator)

    def compute(self, outcome: Outcome) -> Values:
        columns = np.arange(outcome.trial.problem.p)
        if self._is_judged_by_selection(outcome):
            is_rejected = outcome.is_selected
        else:
            is_rejected = rejections(outcome, columns, self.alpha) == 1
        return (is_rejected & (true_values(outcome, columns, self.of) == 0)).any(axis=1)

    def _is_judged_by_selection(self, outcome: Outcome) -> bool:
        """A user's `selected` beside p-values is taken for the tests that it rejects."""
        estimates = outcome.estimates
        is_users_choice = bool(estimates.returned) and estimates.selected is not None
        return not has_own_inference(estimates) or (is_users_choice and self.alpha is None)
