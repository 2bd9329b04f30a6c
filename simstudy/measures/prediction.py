"""Measures of how well a fit predicts."""

import math
from typing import ClassVar

from pydantic import Field

from simstudy.arrays import Floats
from simstudy.core.needs import Need
from simstudy.data.base import TEST_ROWS, Process
from simstudy.measures.base import Measure, Values, ratio
from simstudy.measures.trials import Outcome


class _OnNewRows(Measure):
    needs: ClassVar[tuple[Need, ...]] = ("prediction", "test_f")
    rows: int = Field(TEST_ROWS, ge=1, le=10_000_000)  # Of the test set, where one is needed

    def model_error(self, outcome: Outcome) -> Floats:
        """From Sigma where that gives it exactly, and otherwise from test rows."""
        sample, estimates = outcome.sample, outcome.estimates

        def compute() -> Floats:
            if "covariance" not in sample.offers:
                Xt, _, F = sample.test(self.rows)
                return outcome.squared_errors(Xt, F)
            exact = sample.model_errors(outcome.coef, estimates.offset)
            if not estimates.predictors:
                return exact
            Xt, _, F = sample.test(self.rows)
            return outcome.with_own_predictions(exact, Xt, F)

        return outcome.shared(("model error", self.rows), compute)


class ModelError(_OnNewRows):
    """The expected squared difference between the fit and f at a new row."""

    kind = "model_error"
    is_error = True

    def compute(self, outcome: Outcome) -> Values:
        return self.model_error(outcome)


class TestError(_OnNewRows):
    """The mean squared error of the predictions of y on new rows, the same for every estimator."""

    kind = "test_error"
    needs = ("prediction", "test")
    is_error = True

    def compute(self, outcome: Outcome) -> Values:
        Xt, Y, _ = outcome.sample.test(self.rows)
        return outcome.squared_errors(Xt, Y)


class _Relative(_OnNewRows):
    def revision(self, process: Process, has_intercept: bool) -> int:
        return 3 if has_intercept or not process.is_centred else 0


class RelativeRisk(_Relative):
    """`model_error` over the variance of f, which is theta' Sigma theta."""

    kind = "relative_risk"
    is_error = True

    def compute(self, outcome: Outcome) -> Values:
        return ratio(self.model_error(outcome), outcome.sample.signal_variances())


class RelativeTestError(_Relative):
    """1 + `model_error` / sigma^2: the error on new data over the best possible."""

    kind = "relative_test_error"
    needs = ("prediction", "test_f", "sigma")
    is_error = True

    def compute(self, outcome: Outcome) -> Values:
        return 1 + ratio(self.model_error(outcome), outcome.sample.sigmas**2)


class Pve(_Relative):
    """The proportion of the variance of new data that the fit explains."""

    kind = "pve"
    needs = ("prediction", "test_f", "sigma")

    def compute(self, outcome: Outcome) -> Values:
        noise = outcome.sample.sigmas**2
        total = outcome.sample.signal_variances() + noise
        return 1 - ratio(self.model_error(outcome) + noise, total)


class RiskOverRate(Measure):
    """Risk over sigma^2 s log(p) / n, with s the number of true coefficients."""

    kind = "risk_over_rate"
    needs = ("prediction", "f", "theta", "sigma")
    is_error = True

    def compute(self, outcome: Outcome) -> Values:
        trial = outcome.trial
        rate = (
            trial.sample.sigmas**2 * trial.true_sizes * math.log(trial.problem.p) / trial.problem.n
        )
        return ratio(outcome.risk, rate)
