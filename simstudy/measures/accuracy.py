"""Measures of selection, of prediction on new data, and of the noise estimate."""

import math

import numpy as np
from pydantic import Field

from simstudy.arrays import Floats
from simstudy.measures.base import Measure, Outcome, Values, ratio, where_defined


class ExactSigns(Measure):
    """Every coefficient has its true sign, zeros included."""

    kind = "exact_signs"

    def compute(self, outcome: Outcome) -> Values:
        return (np.sign(outcome.coef) == np.sign(outcome.trial.population.thetas)).all(axis=1)


class F1(Measure):
    """The harmonic mean of the support's precision and recall; 1 if both supports are empty."""

    kind = "f1"

    def compute(self, outcome: Outcome) -> Values:
        sizes = outcome.estimates.sparse.sizes + outcome.trial.population.totals[:, 1]
        return np.nan_to_num(ratio(2 * outcome.true_positives, sizes), nan=1.0)


class _OnNewData(Measure):
    needs_covariance = True

    def excess(self, outcome: Outcome) -> Floats:
        """e = (b - theta)' Sigma (b - theta)"""

        def compute() -> Floats:
            population = outcome.trial.population
            errors = outcome.coef - population.thetas
            return (errors * population.design.covariance_times(errors)).sum(axis=1)

        return outcome.shared("excess", compute)


class RelativeRisk(_OnNewData):
    """e / (theta' Sigma theta), with e = (b - theta)' Sigma (b - theta)."""

    kind = "relative_risk"

    def compute(self, outcome: Outcome) -> Values:
        return ratio(self.excess(outcome), outcome.trial.population.signal_variances)


class RelativeTestError(_OnNewData):
    """1 + e / sigma^2: the error on new data over the best possible."""

    kind = "relative_test_error"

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
    lower: float = Field(0.8, ge=0)
    upper: float = Field(1.25, gt=0)

    def compute(self, outcome: Outcome) -> Values:
        ratios = super().compute(outcome)
        return where_defined((self.lower <= ratios) & (ratios <= self.upper), ~np.isnan(ratios))
