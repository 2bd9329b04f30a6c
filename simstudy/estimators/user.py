"""The adapter for a user's estimator: a function, or a scikit-learn style class or object."""

import copy
import inspect
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np

from simstudy.arrays import Floats, Sparse
from simstudy.core.errors import InputError, SimstudyError
from simstudy.estimators.base import Choice, Estimator, Penalty
from simstudy.estimators.fits import Estimates
from simstudy.estimators.lasso import Lasso
from simstudy.estimators.linear_form import linear_form
from simstudy.estimators.problem import Context, Problem
from simstudy.usercode.plugin import Plugin

_LASSO = Lasso.model_construct()


class UserEstimator(Plugin, Estimator):
    supplied = ("rng", "lam", "sigma_hat", "validation", "random_state")
    positional = 2

    def revision(self, penalty: Penalty, standardize: bool) -> int:
        target = self.code.target
        library = getattr(target, "__module__", "")
        # The intercept comes from `predict`, with which scikit-learn's linear models agree.
        if hasattr(target, "predict") and not library.startswith("sklearn.linear_model"):
            return 3
        return _LASSO.revision(penalty, standardize) if self.uses_penalty else 0

    @property
    def uses_penalty(self) -> bool:
        return "lam" in self.wanted or "sigma_hat" in self.wanted

    def fit(self, problem: Problem, penalty: Penalty, context: Context) -> Estimates:
        count = len(problem.raw_Y)
        coef, se, errors = np.zeros((count, problem.p)), None, {}
        numbers = {name: np.full(count, np.nan) for name in ("intercept", "lam", "sigma_hat")}
        choice = None
        if self.uses_penalty:
            choice = _LASSO.choose(problem, penalty, context)
            numbers["lam"][:], numbers["sigma_hat"][:] = choice.fits.lam, choice.sigma_hat
        for row in range(count):
            try:
                result = self._checked(self._fit_one(problem, row, choice, context), problem.p)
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

    def _fit_one(self, problem: Problem, row: int, choice: Choice | None, context: Context) -> Any:
        target, scenario = self.code.target, context.scenarios[row]
        stream = context.streams.stream("estimator", self.name, scenario)
        supplies = {
            "lam": lambda: choice and float(choice.fits.lam[row]),
            "sigma_hat": lambda: choice and float(choice.sigma_hat[row]),
            "validation": lambda: _validation_set(context, row),
            "random_state": stream.seed,
        }

        def prepare() -> Callable[[], Any]:
            # Copies, so that nothing the code does can reach what other estimators see.
            X, y = problem.columns.raw.copy().T, problem.raw_Y[row].copy()
            if not hasattr(target, "fit"):
                return partial(target, X, y, **self.arguments(supplies, stream))
            options = (
                self.arguments(supplies, stream) if inspect.isclass(target) else self.options()
            )
            return lambda: self._fit_model(_new_model(target, options), X, y, problem)

        return self.guarded(prepare, stream, scenario)

    def _fit_model(self, model: Any, X: Floats, y: Floats, problem: Problem) -> tuple[Any, Floats]:
        """The intercept and coefficients of a model in the style of scikit-learn."""
        model.fit(X, y)
        coef = self.numbers(model.coef_, (problem.p,), "coefficients")
        if not hasattr(model, "predict"):
            return getattr(model, "intercept_", 0.0), coef

        def predict(rows: Floats) -> Floats:
            return self.numbers(model.predict(rows.copy()), (len(rows),), "predictions")

        stated = self.numbers(getattr(model, "intercept_", 0.0), (), "an intercept")
        if linear := linear_form(predict, problem.columns.raw.T, float(stated), coef):
            return linear
        raise SimstudyError(f"the predictions of {self.name} are not linear in X")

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


def _new_model(template: Any, options: dict[str, Any]) -> Any:
    """An unfitted model from a class or an object."""
    if inspect.isclass(template):
        return template(**options)
    if hasattr(template, "__sklearn_clone__"):
        from sklearn.base import clone

        return clone(template).set_params(**options)
    model = copy.deepcopy(template)
    for name, value in options.items():
        setattr(model, name, value)
    return model


def _validation_set(context: Context, row: int) -> tuple[Floats, Floats]:
    if context.validation is None:
        raise InputError("a validation set exists only in a study")
    columns, Y = context.validation()
    return columns.copy().T, Y[row].copy()
