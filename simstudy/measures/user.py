"""The adapters for a user's measures and diagnostics."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np

from simstudy.core.needs import Need
from simstudy.data.base import Sample
from simstudy.measures.base import Diagnostic, Measure, Measurement, Values
from simstudy.measures.trials import Outcome, Trial
from simstudy.usercode.plugin import Plugin, Supplies

_OF_THE_DATA = ("X", "y", "f", "theta", "sigma", "test", "rng")
_OF_THE_FIT = ("coef", "intercept", "selected", "predict", "lam", "sigma_hat")
_NEEDS: dict[str, Need] = {
    "f": "f",
    "theta": "theta",
    "sigma": "sigma",
    "test": "test",
    "coef": "coef",
    "intercept": "coef",
    "selected": "selection",
    "predict": "prediction",
}


class _UserMeasurement(Plugin, Measurement):
    """Its function may also ask for anything that a user's generator or estimator returned."""

    takes_returned_values = True

    def requirements(self) -> tuple[Need, ...]:
        return tuple(_NEEDS[name] for name in self.wanted if name in _NEEDS)

    def evaluate(
        self,
        trial: Trial,
        row: int,
        errors: dict[int, str],
        supplies: Supplies,
        returned: Mapping[str, Any],
    ) -> float:
        """The function's value for one response. If it raises, `errors` gets the reason."""
        if any(name not in returned for name in self.open_parameters(required=True)):
            return np.nan
        further = {name: returned[name] for name in self.open_parameters() if name in returned}
        scenario, target = trial.context.scenarios[row], self.code.target
        stream = trial.context.streams.stream("measure", self.name, scenario)
        supplies = {**_data_supplies(trial.sample, row), **supplies}

        def prepare() -> Callable[[], Any]:
            return partial(target, **self.arguments(supplies, stream), **further)

        try:
            value = self.guarded(prepare, stream, scenario)
            return np.nan if value is None else float(value)
        except Exception as error:
            errors[row] = f"{self.name}: {trial.context.explain(error)}"
            return np.nan


def _data_supplies(sample: Sample, row: int) -> Supplies:
    def test() -> dict[str, Any]:
        Xt, Y, F = sample.test()
        rows = {"X": Xt.copy().T, "y": Y[row].copy()}
        return rows | {"f": F[row].copy()} if "test_f" in sample.offers else rows

    return {
        "X": lambda: sample.Xt.copy().T,
        "y": sample.Y[row].copy,
        "f": sample.F[row].copy,
        "theta": sample.thetas[row].copy,
        "sigma": sample.sigmas[row].item,
        "test": test,
    }


class UserMeasure(_UserMeasurement, Measure):
    """A function that returns one number, or None, for a fit."""

    supplied = (*_OF_THE_DATA, *_OF_THE_FIT)

    def compute(self, outcome: Outcome) -> Values:
        trial, estimates = outcome.trial, outcome.estimates
        values = np.full(len(estimates.lam), np.nan)
        lacks = [estimates.lacks[need] for need in self.requirements() if need in estimates.lacks]
        for row in range(len(values)):
            if row not in estimates.errors and not any(rows[row] for rows in lacks):
                returned = {**trial.sample.extras, **estimates.returned.get(row, {})}
                supplies = _fit_supplies(outcome, row)
                values[row] = self.evaluate(trial, row, estimates.errors, supplies, returned)
        return values


def _fit_supplies(outcome: Outcome, row: int) -> Supplies:
    estimates = outcome.estimates

    def predict(X: Any) -> Any:
        return estimates.predict(row, np.asarray(X, float))

    return {
        "coef": lambda: outcome.coef[row].copy(),
        "intercept": estimates.offset[row].item,
        "selected": lambda: outcome.is_selected[row].copy(),
        "predict": lambda: predict,
        "lam": estimates.lam[row].item,
        "sigma_hat": estimates.sigma_hat[row].item,
    }


class UserDiagnostic(_UserMeasurement, Diagnostic):
    """A function that returns one number, or None, for a data set."""

    supplied = _OF_THE_DATA

    def compute(self, trial: Trial) -> Values:
        rows, extras = range(len(trial.sample.Y)), trial.sample.extras
        return np.array([self.evaluate(trial, row, trial.errors, {}, extras) for row in rows])
