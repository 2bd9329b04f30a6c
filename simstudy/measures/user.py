"""The adapters for a user's measures and diagnostics."""

from typing import Any

import numpy as np

from simstudy.core.plugin import Plugin
from simstudy.measures.base import Diagnostic, Measure, Outcome, Trial, Values

_OF_THE_DATA = ("X", "y", "f", "theta", "sigma", "rng")


def _evaluate(plugin: Plugin, trial: Trial, row: int, **more: Any) -> float:
    sample = trial.sample
    supplies = {
        "X": lambda: sample.columns.copy().T,
        "y": sample.Y[row].copy,
        "f": sample.F[row].copy,
        "theta": trial.population.thetas[row].copy,
        "sigma": trial.population.sigmas[row].item,
        **more,
    }
    stream = trial.context.streams.stream("measure", plugin.name, trial.context.scenarios[row])
    value = plugin.call(plugin.code.load(), supplies, stream)
    return np.nan if value is None else float(value)


class UserMeasure(Plugin, Measure):
    """A function that returns one number, or None, for a fit."""

    supplied = (*_OF_THE_DATA, "coef", "intercept", "lam", "sigma_hat")

    def compute(self, outcome: Outcome) -> Values:
        estimates = outcome.estimates
        values = np.full(len(estimates.lam), np.nan)
        for row in sorted(set(range(len(values))) - set(estimates.errors)):
            try:
                values[row] = _evaluate(
                    self,
                    outcome.trial,
                    row,
                    coef=outcome.coef[row].copy,
                    intercept=estimates.offset[row].item,
                    lam=estimates.lam[row].item,
                    sigma_hat=estimates.sigma_hat[row].item,
                )
            except Exception as error:
                estimates.errors[row] = f"{self.name}: {outcome.trial.context.explain(error)}"
        return values


class UserDiagnostic(Plugin, Diagnostic):
    """A function that returns one number, or None, for a data set."""

    supplied = _OF_THE_DATA

    def compute(self, trial: Trial) -> Values:
        return np.array([_evaluate(self, trial, row) for row in range(len(trial.sample.Y))])
