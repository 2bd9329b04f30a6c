"""`simstudy.fit` as a scikit-learn estimator. Only `simstudy.Regressor` imports this module."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from simstudy.api import fitting
from simstudy.arrays import Floats

try:
    from sklearn.base import BaseEstimator, RegressorMixin
    from sklearn.utils.validation import check_is_fitted, validate_data
except ImportError as error:
    raise ImportError(
        "simstudy.Regressor needs scikit-learn 1.6 or later: pip install scikit-learn. "
        "simstudy.fit works without it."
    ) from error


class Regressor(RegressorMixin, BaseEstimator):  # type: ignore[misc]  # scikit-learn is untyped.
    """Any of simstudy's estimators, for scikit-learn's pipelines and searches.

    Parameters
    ----------
    estimator : str, dict, function or object, default "post_lasso"
        As in a config: a kind, a dict of `kind` and options, or your own code.
    penalty : str or dict, optional
        The rule that chooses the penalty, such as "cv" or {"kind": "fixed", "value": 2}. By
        default, the estimator's own rule. A search may vary an option of the rule as
        `penalty__value`.
    intercept : bool, default True
        Whether to fit an unpenalised intercept.
    standardize : bool, default True
        Whether the penalty applies to columns scaled to mean square 1.
    sigma : float, optional
        The noise's standard deviation, for `sigma: known`.
    seed : int, default 0
        Drives simulated quantiles, the folds of cross-validation and other random splits.
    **options
        The estimator's options, as for `simstudy.fit`. They are parameters like the others, so
        `set_params` and searches can set them. `fit` checks them.

    Attributes
    ----------
    coef_ : ndarray of shape (p,)
        The coefficients, on the columns' own scale.
    intercept_ : float
        0 for a fit without one.
    support_ : ndarray of int
        The positions of the selected columns.
    result_ : Fit
        All that `simstudy.fit` returns, such as `lam`, `sigma_hat` and any intervals.
    n_features_in_ : int
        The number of columns.
    feature_names_in_ : ndarray of str
        The names of the columns, if X had any.

    Examples
    --------
    >>> import numpy as np, simstudy
    >>> from sklearn.model_selection import cross_val_score
    >>> rng = np.random.default_rng(0)
    >>> X = rng.normal(size=(100, 30))
    >>> y = 3 * X[:, 0] - 2 * X[:, 1] + rng.normal(size=100)
    >>> model = simstudy.Regressor("scad", penalty="bic", concavity=3)
    >>> model.fit(X, y).coef_[:3].round().tolist()
    [3.0, -2.0, 0.0]
    >>> bool(cross_val_score(model, X, y).mean() > 0.8)
    True
    """

    def __init__(
        self,
        estimator: Any = "post_lasso",
        *,
        penalty: Any = None,
        intercept: bool = True,
        standardize: bool = True,
        sigma: float | None = None,
        seed: int = 0,
        **options: Any,
    ) -> None:
        self.estimator = estimator
        self.penalty = penalty
        self.intercept = intercept
        self.standardize = standardize
        self.sigma = sigma
        self.seed = seed
        self._options = options

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The parameters, with the estimator's options that have been given."""
        return super().get_params(deep) | self._options

    def set_params(self, **params: Any) -> Self:
        """Set parameters. A name that is none of the class's own is an option of the estimator."""
        own = super().get_params(deep=False)
        # A whole rule or estimator is set first, so that its options then apply to it.
        for name, value in sorted(params.items(), key=lambda item: "__" in item[0]):
            outer, _, inner = name.partition("__")
            if inner:
                self._set_inside(outer, inner, value)
            elif name in own:
                setattr(self, name, value)
            else:
                self._options = self._options | {name: value}
        return self

    def _set_inside(self, outer: str, inner: str, value: Any) -> None:
        present = self.get_params(deep=False).get(outer)
        if hasattr(present, "set_params"):
            super().set_params(**{f"{outer}__{inner}": value})
            return
        if present is None:
            written = {}
        elif isinstance(present, dict):
            written = present
        else:
            written = {"kind": present}
        self.set_params(**{outer: written | {inner: value}})

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Fit the estimator.

        Parameters
        ----------
        X : array_like of shape (n, p)
            The predictors. With a DataFrame, `keep` and `target` may name columns.
        y : array_like of shape (n,)
            The response. As everywhere in scikit-learn, its rows are matched by position.

        Returns
        -------
        self
        """
        X, y = validate_data(self, X, y, dtype=np.float64, y_numeric=True, ensure_min_samples=2)
        if hasattr(self, "feature_names_in_"):
            import pandas as pd

            X = pd.DataFrame(X, columns=self.feature_names_in_)
        self.result_ = fitting.fit(
            X,
            y,
            self.estimator,
            penalty=self.penalty,
            intercept=self.intercept,
            standardize=self.standardize,
            sigma=self.sigma,
            seed=self.seed,
            **self._options,
        )
        self.coef_ = self.result_.coef
        self.intercept_ = self.result_.intercept
        self.support_ = self.result_.support
        return self

    def predict(self, X: ArrayLike) -> Floats:
        """Predict the response.

        Parameters
        ----------
        X : array_like of shape (m, p)
            New rows, with the columns that `fit` saw.

        Returns
        -------
        ndarray of shape (m,)
        """
        check_is_fitted(self)
        return self.result_.predict(validate_data(self, X, dtype=np.float64, reset=False))
