"""The adapters for a user's measures and diagnostics."""

from typing import Any

import numpy as np

from simstudy.measures.base import Diagnostic, Measure, Outcome, Trial, Values
from simstudy.usercode.plugin import Plugin

_OF_THE_DATA = ("X", "y", "f", "theta", "sigma", "rng")


def _evaluate(plugin: Plugin, trial: Trial, errors: dict[int, str], row: int, **more: Any) -> float:
    """The function's value for one response. If it raises, `errors` gets the reason."""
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
    try:
        value = plugin.call(supplies, stream, trial.context.scenarios[row])
        return np.nan if value is None else float(value)
    except Exception as error:
        errors[row] = f"{plugin.name}: {trial.context.explain(error)}"
        return np.nan


class UserMeasure(Plugin, Measure):
    """A function that returns one number, or None, for a fit."""

    supplied = (*_OF_THE_DATA, "coef", "intercept", "lam", "sigma_hat")

    def compute(self, outcome: Outcome) -> Values:
        estimates = outcome.estimates
        values = np.full(len(estimates.lam), np.nan)
        for row in sorted(set(range(len(values))) - set(estimates.errors)):
            own = {
                "intercept": estimates.offset,
                "lam": estimates.lam,
                "sigma_hat": estimates.sigma_hat,
            }
            supplies = {name: column[row].item for name, column in own.items()}
            coef = outcome.coef[row].copy
            values[row] = _evaluate(
                self, outcome.trial, estimates.errors, row, coef=coef, **supplies
            )
        return values


class UserDiagnostic(Plugin, Diagnostic):
    """A function that returns one number, or None, for a data set."""

    supplied = _OF_THE_DATA

    def compute(self, trial: Trial) -> Values:
        rows = range(len(trial.sample.Y))
        return np.array([_evaluate(self, trial, trial.errors, row) for row in rows])
