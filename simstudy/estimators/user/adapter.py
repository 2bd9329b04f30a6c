"""The adapter for a user's estimator: a function, or a scikit-learn style class or object."""

import copy
import inspect
from collections.abc import Callable
from functools import partial
from typing import Any

from simstudy.arrays import Floats
from simstudy.core.component import Layout
from simstudy.core.errors import InputError, OptionError, SimstudyError
from simstudy.core.needs import Need
from simstudy.core.streams import Stream
from simstudy.estimators.base import Choice, EstimatorWithPvalues, Penalty
from simstudy.estimators.estimates import Estimates, Predict
from simstudy.estimators.problem import Context, Problem
from simstudy.estimators.selectors.lasso import Lasso
from simstudy.estimators.user.linear_form import linear_form
from simstudy.estimators.user.results import UserFit, checked_fit, stacked
from simstudy.usercode.plugin import Plugin

_LASSO = Lasso.model_construct()
_WITH_A_LINK = ("PoissonRegressor", "GammaRegressor", "TweedieRegressor")


class UserEstimator(Plugin, EstimatorWithPvalues):
    supplied = ("rng", "lam", "sigma_hat", "validation", "random_state")
    positional = 2

    @property
    def uses_penalty(self) -> bool:
        return "lam" in self.wanted or "sigma_hat" in self.wanted

    def check(self, layout: Layout) -> None:
        if self.adjust and "alpha" in self.code.arguments:
            reason = f"could be for `adjust` or for {self.name}; rename the code's parameter"
            raise OptionError("alpha", reason)

    def needs(self, penalty: Penalty) -> tuple[Need, ...]:
        own: tuple[Need, ...] = ("validation",) if "validation" in self.wanted else ()
        return (*own, *super().needs(penalty))

    def revision(self, penalty: Penalty, standardize: bool) -> int:
        target = self.code.target
        library, name = str(getattr(target, "__module__", "")), self.name.rpartition(":")[2]
        is_linear = library.startswith("sklearn.linear_model") and not hasattr(
            target, "decision_function"
        )
        # `predict` decides. With scikit-learn's plain linear regressions, it agrees with `coef_`.
        if hasattr(target, "predict") and not (is_linear and name not in _WITH_A_LINK):
            return 3
        return _LASSO.revision(penalty, standardize) if self.uses_penalty else 0

    def fit(self, problem: Problem, penalty: Penalty, context: Context) -> Estimates:
        choice = _LASSO.choose(problem, penalty, context) if self.uses_penalty else None
        fits, errors = {}, {}
        for row in range(len(problem.raw_Y)):
            try:
                fits[row] = self._fit_one(problem, row, choice, context)
            except Exception as error:
                errors[row] = context.explain(error)
        return self.adjusted(stacked(fits, errors, problem.p))

    def _fit_one(
        self, problem: Problem, row: int, choice: Choice | None, context: Context
    ) -> UserFit:
        target, scenario = self.code.target, context.scenarios[row]
        stream = context.streams.stream("estimator", self.name, scenario)
        lasso = {}
        if choice:
            lasso = {"lam": float(choice.fits.lam[row]), "sigma_hat": float(choice.sigma_hat[row])}
        supplies = {
            "lam": lambda: lasso["lam"],
            "sigma_hat": lambda: lasso["sigma_hat"],
            "validation": lambda: _validation_set(context, row),
            "random_state": stream.seed,
        }

        def prepare() -> "Callable[[], Any]":
            # Copies, so that nothing the code does can reach what other estimators see.
            X, y = problem.columns.raw.copy().T, problem.raw_Y[row].copy()
            if not hasattr(target, "fit"):
                return partial(target, X, y, **self.arguments(supplies, stream))
            is_class = inspect.isclass(target)
            options = self.arguments(supplies, stream) if is_class else self.code.arguments
            return lambda: self._fit_model(_new_model(target, options), X, y, problem)

        fit = checked_fit(self, self.guarded(prepare, stream, scenario), problem.p)
        fit.numbers = lasso | fit.numbers
        if fit.predict:
            stream = context.streams.stream("predict", self.name, scenario)
            fit.predict = partial(self._predict, fit.predict, stream, scenario)
        return fit

    def _predict(self, predict: Predict, stream: Stream, scenario: str, X: Floats) -> Floats:
        predictions = self.guarded(lambda: partial(predict, X.copy()), stream, scenario)
        return self.numbers(predictions, (len(X),), "predictions")

    def _fit_model(self, model: Any, X: Floats, y: Floats, problem: Problem) -> dict[str, Any]:
        """What a function would return for a model in the style of scikit-learn."""
        model.fit(X, y)
        result = {"model": model, "predict": getattr(model, "predict", None)}
        if not hasattr(model, "coef_"):
            if result["predict"] is None:
                raise SimstudyError(f"{self.name} has neither `coef_` nor `predict` after `fit`")
            return result
        coef = self.numbers(model.coef_, (problem.p,), "coefficients")
        intercept = float(self.numbers(getattr(model, "intercept_", 0.0), (), "an intercept"))
        result |= {"coef": coef, "intercept": intercept}
        if result["predict"] is None or hasattr(model, "classes_"):  # A classifier is not linear.
            return result

        def predict(rows: Floats) -> Floats:
            return self.numbers(model.predict(rows.copy()), (len(rows),), "predictions")

        if linear := linear_form(predict, problem.columns.raw.T, intercept, coef):
            result |= {"intercept": linear[0], "coef": linear[1], "predict": None}
        return result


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
    Xt, Y = context.validation()
    return Xt.copy().T, Y[row].copy()
