"""Measures of which columns a fit selects."""

import numpy as np

from simstudy.estimators.base import Estimator
from simstudy.measures.base import Measure, Values, ratio
from simstudy.measures.trials import Outcome


class ExactSigns(Measure):
    """Every coefficient has its true sign, zeros included."""

    kind = "exact_signs"
    needs = ("coef", "theta")
    value_type = "event"
    heading = "P(true signs)"

    def compute(self, outcome: Outcome) -> Values:
        signs = np.sign(outcome.coef) * outcome.is_selected
        return (signs == np.sign(outcome.sample.thetas)).all(axis=1)


class _OfSelection(Measure):
    needs = ("selection", "theta")


class F1(_OfSelection):
    """The harmonic mean of the support's precision and recall; 1 if both supports are empty."""

    kind = "f1"

    def compute(self, outcome: Outcome) -> Values:
        sizes = outcome.selection.size + outcome.trial.true_sizes
        return np.nan_to_num(ratio(2 * outcome.selection.right, sizes), nan=1.0)


class TrueZeros(_OfSelection):
    """The number of columns with a zero coefficient that are left out."""

    kind = "true_zeros"
    value_type = "count"

    def compute(self, outcome: Outcome) -> Values:
        return outcome.trial.problem.p - outcome.trial.true_sizes - outcome.selection.wrong


class FalseZeros(_OfSelection):
    """The number of columns with a non-zero coefficient that are left out."""

    kind = "false_zeros"
    value_type = "count"

    def compute(self, outcome: Outcome) -> Values:
        return outcome.trial.true_sizes - outcome.selection.right


class FalseDiscoveryProportion(_OfSelection):
    """Wrong selections over all selections, or 0 if there are none; its mean is the FDR."""

    kind = "fdp"
    value_type = "share"
    heading = "False discovery rate"

    def nominal(self, estimator: Estimator) -> float | None:
        if getattr(estimator, "adjust", None) == "bh":
            return getattr(estimator, "alpha", None)
        rate = estimator.options().get("fdr")
        return rate if isinstance(rate, float) else None

    def compute(self, outcome: Outcome) -> Values:
        return outcome.selection.wrong / np.maximum(outcome.selection.size, 1)


class Power(_OfSelection):
    """The share of the true columns that are selected."""

    kind = "power"
    value_type = "share"
    heading = "Power"

    def compute(self, outcome: Outcome) -> Values:
        return ratio(outcome.selection.right, outcome.trial.true_sizes)
