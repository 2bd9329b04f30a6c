"""Measures of selection, of prediction on new data, and of the noise estimate."""

import math

import numpy as np
from pydantic import Field

from simstudy.arrays import Floats
from simstudy.data.process import Process
from simstudy.measures.base import Measure, Outcome, Values, ratio, where_defined


class ExactSigns(Measure):
    """Every coefficient has its true sign, zeros included."""

    kind = "exact_signs"
    heading = "P(true signs)"
    value_type = "event"

    def compute(self, outcome: Outcome) -> Values:
        return (np.sign(outcome.coef) == np.sign(outcome.trial.population.thetas)).all(axis=1)


class F1(Measure):
    """The harmonic mean of the support's precision and recall; 1 if both supports are empty."""

    kind = "f1"

    def compute(self, outcome: Outcome) -> Values:
        sizes = outcome.selection.size + outcome.trial.population.totals[:, 1]
        return np.nan_to_num(ratio(2 * outcome.selection.right, sizes), nan=1.0)


class _OnNewData(Measure):
    needs = ("covariance", "means")

    def revision(self, process: Process, has_intercept: bool) -> int:
        is_centred = process.means is None or not process.means.any()
        return 3 if has_intercept or process.noise_mean or not is_centred else 0

    def excess(self, outcome: Outcome) -> Floats:
        """The expected squared difference between the fit and f at a new row."""

        def compute() -> Floats:
            population = outcome.trial.population
            errors = outcome.coef - population.thetas
            variance = (errors * population.design.covariance_times(errors)).sum(axis=1)
            shift = outcome.estimates.offset - population.intercepts
            return variance + (shift + errors @ population.first.means) ** 2

        return outcome.shared("excess", compute)


class RelativeRisk(_OnNewData):
    """e / (theta' Sigma theta), with e the expected squared error in f at a new row."""

    kind = "relative_risk"
    is_error = True

    def compute(self, outcome: Outcome) -> Values:
        return ratio(self.excess(outcome), outcome.trial.population.signal_variances)


class RelativeTestError(_OnNewData):
    """1 + e / sigma^2: the error on new data over the best possible."""

    kind = "relative_test_error"
    is_error = True

    def compute(self, outcome: Outcome) -> Values:
        return 1 + ratio(self.excess(outcome), outcome.trial.population.sigmas**2)


class Pve(_OnNewData):
    """The proportion of the variance of new data that the fit explains."""

    kind = "pve"

    def compute(self, outcome: Outcome) -> Values:
        population = outcome.trial.population
        noise = population.sigmas**2
        return 1 - ratio(self.excess(outcome) + noise, population.signal_variances + noise)


class RiskOverRate(Measure):
    """Risk over sigma^2 s log(p) / n, with s the number of true coefficients."""

    kind = "risk_over_rate"
    is_error = True

    def compute(self, outcome: Outcome) -> Values:
        population = outcome.trial.population
        n, p, _ = population.layout
        return ratio(outcome.risk, population.sigmas**2 * population.totals[:, 1] * math.log(p) / n)


class SigmaRatio(Measure):
    """sigma_hat / sigma."""

    kind = "sigma_ratio"

    def compute(self, outcome: Outcome) -> Values:
        return ratio(outcome.estimates.sigma_hat, outcome.trial.population.sigmas)


class SigmaWithin(SigmaRatio):
    """sigma_hat / sigma lies between `lower` and `upper` (Condition V)."""

    kind = "sigma_within"
    value_type = "event"
    lower: float = Field(0.8, ge=0)
    upper: float = Field(1.25, gt=0)

    def compute(self, outcome: Outcome) -> Values:
        ratios = super().compute(outcome)
        return where_defined((self.lower <= ratios) & (ratios <= self.upper), ~np.isnan(ratios))
