"""The estimators on data of one's own."""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from simstudy.api.array_inputs import as_vector, new_rows, observations
from simstudy.arrays import Bools, Floats, Ints, Sparse
from simstudy.config.fit_settings import method_for
from simstudy.config.labelled_lists import Method, read_entries
from simstudy.config.nodes import from_python
from simstudy.core.component import Layout
from simstudy.core.errors import InputError, SimstudyError
from simstudy.core.memo import Memo
from simstudy.core.streams import streams_for
from simstudy.estimators.columns import Columns
from simstudy.estimators.estimates import Estimates, Predict
from simstudy.estimators.fits import Jobs, report
from simstudy.estimators.problem import Context, Problem
from simstudy.estimators.solvers.active_set import solve_lasso
from simstudy.estimators.solvers.paths import path_in_original_units

_MOST_SPARE = 100_000  # Work space is kept if X and its Gram matrix have no more entries


@dataclass(frozen=True)
class Fit:
    """One fit, on the columns' own scale. `simstudy.fit` returns it.

    Attributes
    ----------
    estimator : str
        The estimator's label.
    coef : ndarray of shape (p,)
        The coefficients, in the order of the columns of X. NaN for a predictor that has none.
    intercept : float
        0 for a fit without one.
    lam : float
        The penalty. NaN for an estimator that has none.
    sigma_hat : float
        The estimate of the noise's standard deviation.
    se, lower, upper, pvalue : ndarray of shape (p,) or None
        Standard errors, confidence limits and two-sided p-values, with NaN where the method says
        nothing. None if it gives none of the four. `adjust` leaves the p-values as they are.
    level : float or None
        The confidence level of `lower` and `upper`.
    intervals_for : {"theta", "projection"} or None
        What the intervals are to cover: the true coefficients, or those of the true mean's
        least-squares fit on the selected columns, over `rows`.
    rows : ndarray of bool or None
        Marks the rows that gave `coef` and its intervals, if not all did, as with `split`.
    caveat : str or None
        Why the intervals may not cover at their level, even if the noise is normal.
    selected : ndarray of bool or None
        The estimator's own selection, if that is not just its non-zero coefficients.
    columns : tuple of str or None
        The names of the columns, if X was a DataFrame.
    unproven : bool or None
        For `best_subset`, whether a search ended without proving its subsets best, so that a
        larger `max_nodes` might change the fit. None for estimators that make no such search.
    ridge : float or None
        The ridge weight that a rule chose for `elastic_net`.
    support : ndarray of int
        The positions of the selected columns.

    Examples
    --------
    >>> import numpy as np, simstudy
    >>> X = np.random.default_rng(0).normal(size=(50, 4))
    >>> fit = simstudy.fit(X, 1 + 3 * X[:, 2], penalty={"kind": "fixed", "value": 10})
    >>> fit.support.tolist(), round(fit.intercept, 6), fit.lam
    ([2], 1.0, 10.0)
    """

    estimator: str
    coef: Floats
    intercept: float
    lam: float
    sigma_hat: float
    se: Floats | None = None
    columns: tuple[str, ...] | None = None
    lower: Floats | None = None
    upper: Floats | None = None
    pvalue: Floats | None = None
    selected: Bools | None = None
    predictor: Predict | None = field(default=None, repr=False)
    unproven: bool | None = None
    ridge: float | None = None
    level: float | None = None
    intervals_for: str | None = None
    rows: Bools | None = field(default=None, repr=False)
    caveat: str | None = None

    @property
    def support(self) -> Ints:
        """The positions of the selected columns."""
        return np.flatnonzero(np.abs(self.coef) > 0 if self.selected is None else self.selected)

    def predict(self, X: ArrayLike) -> Floats:
        """Predict the response at new rows.

        Parameters
        ----------
        X : array_like of shape (m, p) or (p,)
            Several rows, or one. If the fit was to a DataFrame, the columns of a DataFrame and
            the labels of a Series are matched by name, and any others are ignored.

        Returns
        -------
        ndarray of shape (m,), or a float for one row
            NaN for a row with a missing or masked value.

        Examples
        --------
        >>> import pandas as pd, simstudy
        >>> X = pd.DataFrame({"a": [1, 2, 3, 4, 5], "b": [1, 0, 0, 1, 0]})
        >>> fit = simstudy.fit(X, 2 * X["a"], penalty={"kind": "fixed", "value": 1})
        >>> fit.predict(pd.DataFrame({"b": [0, 1], "a": [10, 20]})).round(6).tolist()
        [20.0, 40.0]
        """
        rows = new_rows(X, len(self.coef), self.columns)
        if self.predictor is None:
            return rows @ self.coef + self.intercept
        return self.predictor(rows) if rows.ndim == 2 else self.predictor(rows[None])[0]


@dataclass(frozen=True)
class LassoPath:
    """The lasso at falling penalties. Between two knots it is linear in the penalty.

    Attributes
    ----------
    lams : ndarray of shape (k,)
        The penalties, from the largest down.
    coefs : ndarray of shape (k, p)
        A row of coefficients for each penalty, on the columns' own scale.
    intercepts : ndarray of shape (k,)
        The intercept for each penalty.

    Examples
    --------
    >>> import simstudy
    >>> path = simstudy.lasso_path([[1], [2], [2]], [3, 6, 6], intercept=False, standardize=False)
    >>> path.lams.round(6).tolist(), path.coefs.round(6).tolist()
    ([54.0, 0.0], [[0.0], [3.0]])
    """

    lams: Floats
    coefs: Floats
    intercepts: Floats


def fit(
    X: ArrayLike,
    y: ArrayLike,
    estimator: Any = "post_lasso",
    *,
    penalty: Any = None,
    intercept: bool = True,
    standardize: bool = True,
    sigma: float | None = None,
    seed: int = 0,
    **options: Any,
) -> Fit:
    """Fit one estimator to one data set.

    Parameters
    ----------
    X : array_like of shape (n, p)
        The predictors, as numbers. Missing or masked values, categories and dates are refused.
    y : array_like of shape (n,)
        The response. If X and y both have a pandas index, their rows are matched by label.
    estimator : str, dict, function or object, default "post_lasso"
        As in a config: a kind, a dict of `kind` and options, or your own code.
    penalty : str or dict, optional
        The rule that chooses the penalty, as in a config: "cv", or {"kind": "fixed", "value": 2}.
        By default, the estimator's own rule.
    intercept : bool, default True
        Whether to fit an unpenalised intercept.
    standardize : bool, default True
        Whether the penalty applies to columns scaled to mean square 1. The coefficients are on
        the columns' own scale either way.
    sigma : float, optional
        The noise's standard deviation, for a rule, an inference or an estimator that has the
        option `sigma: known`. Without that option, it is not used.
    seed : int, default 0
        Drives simulated quantiles, the folds of cross-validation and other random splits.
    **options
        The estimator's options. `keep` and `target` take column names, or positions from 0.
        `inference` asks for intervals, at `level` (0.95), and `adjust` selects by their p-values.

    Returns
    -------
    Fit

    Raises
    ------
    InputError
        If the data or an option cannot be used.

    Examples
    --------
    >>> import numpy as np, simstudy
    >>> rng = np.random.default_rng(0)
    >>> X = rng.normal(size=(100, 300))
    >>> y = 3 * X[:, 0] - 2 * X[:, 1] + rng.normal(size=100)
    >>> fit = simstudy.fit(X, y, "post_lasso")
    >>> fit.coef[:3].round().tolist()
    [3.0, -2.0, 0.0]
    >>> fit = simstudy.fit(X, y, "post_lasso", inference="selective")
    >>> bool(fit.lower[0] < 3 < fit.upper[0]), fit.intervals_for
    (True, 'projection')
    """
    entry = dict(estimator) if isinstance(estimator, Mapping) else {"kind": estimator}
    entry |= options
    if penalty is not None:
        entry["penalty"] = penalty
    with _Posed(X, y, intercept, standardize) as problem:
        layout = problem.columns.layout
        try:
            method = _remembered_method(json.dumps(entry), layout)
        except TypeError:  # Code or arrays, which JSON cannot name
            method = None
        return fit_method(problem, method or _method(entry, layout), sigma, seed)


def _method(entry: dict[str, Any], layout: Layout) -> Method:
    entries = read_entries("estimator", from_python(entry, ""), None)
    if len(entries) != 1:
        raise InputError("a list in an option makes several estimators; fit them one at a time")
    return method_for(entries[0], None, layout)


@lru_cache(maxsize=32)
def _remembered_method(entry: str, layout: Layout) -> Method | None:
    """Reading the options takes longer than a small fit, and loops repeat them."""
    options = json.loads(entry)
    if ":" in str(options.get("kind")):  # Code in a file may change between calls.
        return None
    return _method(options, layout)


def lasso_path(
    X: ArrayLike,
    y: ArrayLike,
    intercept: bool = True,
    standardize: bool = True,
    lams: ArrayLike | None = None,
) -> LassoPath:
    """Compute the minimisers of RSS + lambda * |b|_1 as lambda falls.

    Parameters
    ----------
    X : array_like of shape (n, p)
        The predictors, as for `fit`.
    y : array_like of shape (n,)
        The response, as for `fit`.
    intercept : bool, default True
        Whether to fit an unpenalised intercept.
    standardize : bool, default True
        Whether the penalty applies to columns scaled to mean square 1.
    lams : array_like, optional
        The penalties, in any order. By default, every knot of the path down to 0.

    Returns
    -------
    LassoPath

    Examples
    --------
    >>> import simstudy
    >>> X, y = [[1, 0], [0, 1]], [3, 2]
    >>> path = simstudy.lasso_path(X, y, intercept=False, standardize=False, lams=[2, 5])
    >>> path.lams.tolist(), path.coefs.round(6).tolist()
    ([5.0, 2.0], [[0.5, 0.0], [2.0, 1.0]])
    """
    with _Posed(X, y, intercept, standardize) as problem:
        if lams is None:
            penalties, sparse = path_in_original_units(problem, 0)
        else:
            penalties, sparse = _on_grid(problem, as_vector(lams, "lams"))
    coefs = sparse.to_dense(problem.p)
    shifts = np.bincount(
        sparse.owners, sparse.coef * problem.columns.means[sparse.support], len(coefs)
    )
    return LassoPath(penalties, coefs, problem.means[0] - shifts)


def _on_grid(problem: Problem, lams: Floats) -> tuple[Floats, Sparse]:
    if not (np.isfinite(lams) & (lams >= 0)).all():
        raise InputError("lams must be finite, and 0 or more")
    lams = -np.sort(-lams)
    fits = solve_lasso(problem, Jobs(np.zeros(len(lams), np.int64), lams, problem.columns.weights))
    estimates = report(problem, fits)
    if estimates.errors:
        raise SimstudyError(next(iter(estimates.errors.values())))
    return lams, estimates.sparse


def fit_method(problem: Problem, method: Method, sigma: float | None, seed: int) -> Fit:
    if (size := problem.scales.item()) and not 1e-140 < size < 1e140:
        raise InputError(f"the response is of size {size:.0e}, too extreme to square; rescale it")
    context = Context(streams_for(seed), sigmas=None if sigma is None else _noise_level(sigma))
    estimates = method.estimator.fit(problem, method.penalty, context)
    if estimates.errors:
        raise SimstudyError(f"{method.label}: {estimates.errors[0]}")
    own = _inference_of(estimates, problem.p)
    coef = np.full(problem.p, np.nan) if "coef" in estimates.lacks else np.zeros(problem.p)
    coef.put(estimates.sparse.support, estimates.sparse.coef)
    if estimates.selected is not None:
        own["selected"] = estimates.selected.to_dense(problem.p)[0] != 0
    if "unproven" in estimates.extras:
        own["unproven"] = bool(estimates.extras["unproven"][0])
    if "ridge" in estimates.extras:
        own["ridge"] = float(estimates.extras["ridge"][0])
    return Fit(
        method.label,
        coef,
        estimates.offset.item(),
        estimates.lam.item(),
        estimates.sigma_hat.item(),
        columns=problem.columns.layout.names,
        predictor=estimates.predictors.get(0),
        **own,
    )


def _noise_level(sigma: Any) -> Floats:
    if isinstance(sigma, str) and sigma in ("known", "estimated"):
        raise InputError(
            "`sigma` here is the noise level, a number; the option goes with its kind, as in "
            f'{{"kind": "selective", "sigma": "{sigma}"}}'
        )
    try:
        level = float(sigma)
    except (TypeError, ValueError):
        level = math.nan
    if not 0 <= level < math.inf:
        raise InputError(f"sigma must be a finite number, 0 or more, not {sigma!r}")
    return np.array([level])


def _inference_of(estimates: Estimates, p: int) -> dict[str, Any]:
    """The fields of `Fit` that describe intervals, for an estimator that gives any."""
    if all(values is None for values in estimates.intervals):
        return {}
    fields: dict[str, Any] = {
        name: np.full(p, np.nan) if values is None else values[0]
        for name, values in estimates.intervals._asdict().items()
    }
    stated = estimates.extras.get("level")  # By a user's estimator
    promise = estimates.promise
    return fields | {
        "level": estimates.level if stated is None else float(stated[0]),
        "intervals_for": promise.of,
        "rows": promise.rows,
        "caveat": promise.caveat,
    }


class _Posed:
    """The checked problem. A small one leaves its work space to the next call, as in a loop."""

    _spare: ClassVar[dict[tuple[int, ...], Memo]] = {}

    def __init__(self, X: ArrayLike, y: ArrayLike, intercept: bool, standardize: bool) -> None:
        matrix, vector, labels = observations(X, y)
        storage = self._spare.pop(matrix.shape, None)  # Taken out, so that no other call shares it
        columns = Columns(matrix.T, bool(intercept), bool(standardize), labels, storage)
        self._problem = Problem(columns, vector.copy()[None])
        # A NaN or an infinity always reaches its column's scale, which saves a pass over X.
        for name, array, witness in (("X", matrix, columns.scales), ("y", vector, vector)):
            if np.count_nonzero(np.isfinite(witness)) < len(witness):
                place = ", ".join(map(str, np.argwhere(~np.isfinite(array))[0]))
                raise InputError(f"{name}[{place}] is missing or infinite")

    def __enter__(self) -> Problem:
        return self._problem

    def __exit__(self, failure: object, *_: object) -> None:
        n, p = self._problem.n, self._problem.p
        if not failure and p * max(n, p) <= _MOST_SPARE:
            _Posed._spare = {(n, p): self._problem.columns.storage}
