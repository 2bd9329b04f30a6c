"""The adapter for a user's estimator: a function, or a scikit-learn style class or object."""

import copy
import inspect
from collections.abc import Mapping
from typing import Any

import numpy as np

from simstudy.arrays import Floats, Sparse
from simstudy.core.errors import InputError, SimstudyError
from simstudy.core.plugin import Plugin
from simstudy.estimators.base import Choice, Estimator, Penalty
from simstudy.estimators.fits import Estimates
from simstudy.estimators.lasso import Lasso
from simstudy.estimators.problem import Context, Problem

_LASSO = Lasso.model_construct()


class UserEstimator(Plugin, Estimator):
    supplied = ("rng", "lam", "sigma_hat", "validation", "random_state")
    positional = 2

    def fit(self, problem: Problem, penalty: Penalty, context: Context) -> Estimates:
        count, target = len(problem.raw_Y), self.code.load()
        coef, se, errors = np.zeros((count, problem.p)), None, {}
        numbers = {name: np.full(count, np.nan) for name in ("intercept", "lam", "sigma_hat")}
        choice = None
        if "lam" in self.wanted or "sigma_hat" in self.wanted:
            choice = _LASSO.choose(problem, penalty, context)
            numbers["lam"][:], numbers["sigma_hat"][:] = choice.fits.lam, choice.sigma_hat
        for row in range(count):
            try:
                result = self._checked(
                    self._fit_one(target, problem, row, choice, context), problem.p
                )
            except Exception as error:
                errors[row] = context.explain(error)
                continue
            coef[row] = result.pop("coef")
            if "se" in result:
                se = np.full(coef.shape, np.nan) if se is None else se
                se[row] = result.pop("se")
            for name, value in result.items():
                if name not in numbers:
                    numbers[name] = np.full(count, np.nan)
                numbers[name][row] = value
        sparse = Sparse.from_dense(coef)
        own = numbers.pop("intercept"), numbers.pop("lam"), numbers.pop("sigma_hat")
        return Estimates(sparse, *own, errors, se, numbers)

    def _fit_one(
        self, target: Any, problem: Problem, row: int, choice: Choice | None, context: Context
    ) -> Any:
        # Copies, so that nothing the code does can reach what other estimators see.
        X, y = problem.columns.raw.copy().T, problem.raw_Y[row].copy()
        stream = context.streams.stream("estimator", self.name, context.scenarios[row])
        supplies = {
            "lam": lambda: choice and float(choice.fits.lam[row]),
            "sigma_hat": lambda: choice and float(choice.sigma_hat[row]),
            "validation": lambda: _validation_set(context, row),
            "random_state": stream.seed,
        }
        if not hasattr(target, "fit"):
            return self.call(target, supplies, stream, X, y)
        if inspect.isclass(target):
            model = self.call(target, supplies, stream)
        else:
            np.random.seed(stream.seed())
            model = copy.deepcopy(target)
            vars(model).update(self.arguments)
        model.fit(X, y)
        return getattr(model, "intercept_", 0.0), model.coef_

    def _checked(self, result: Any, p: int) -> dict[str, Any]:
        """Whichever form the code returned, as checked numbers by name."""
        pair = isinstance(result, tuple | list) and len(result) == 2 and np.ndim(result[1]) > 0
        if pair:
            result = {"intercept": result[0], "coef": result[1]}
        elif not isinstance(result, Mapping):
            result = {"coef": result}
        if result.get("coef") is None:
            raise SimstudyError(f"{self.name} returned no coefficients")
        read = {
            "coef": self.numbers(result["coef"], (p,), "coefficients"),
            "intercept": self.numbers(result.get("intercept", 0.0), (), "an intercept"),
        }
        for name, value in result.items():
            if name not in read and value is not None:
                read[str(name)] = array = np.asarray(value, dtype=float)
                if array.shape != ((p,) if name == "se" else ()):
                    raise SimstudyError(f"{self.name} returned '{name}' of shape {array.shape}")
        return read


def _validation_set(context: Context, row: int) -> tuple[Floats, Floats]:
    if context.validation is None:
        raise InputError("a validation set exists only in a study")
    columns, Y = context.validation()
    return columns.copy().T, Y[row].copy()
