"""The estimators on data of one's own."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from simstudy.arrays import Floats, Ints, Sparse
from simstudy.config.methods import Method, read_entries
from simstudy.config.nodes import from_python
from simstudy.config.single import method_for
from simstudy.core.component import Layout
from simstudy.core.errors import InputError, SimstudyError
from simstudy.core.memo import Memo
from simstudy.core.names import listing
from simstudy.core.streams import streams_for
from simstudy.estimators.columns import Columns
from simstudy.estimators.fits import Jobs, report
from simstudy.estimators.paths import path_in_original_units
from simstudy.estimators.problem import Context, Problem
from simstudy.estimators.solver import solve_lasso

_MOST_SPARE = 100_000  # Entries of X, or of its Gram matrix


@dataclass(frozen=True)
class Fit:
    """One fit, on the columns' own scale."""

    estimator: str
    coef: Floats
    intercept: float
    lam: float  # NaN for an estimator with no penalty
    sigma_hat: float
    se: Floats | None = None  # Where the estimator gives standard errors; NaN for the other columns
    columns: tuple[str, ...] | None = None

    @property
    def support(self) -> Ints:
        return self.coef.nonzero()[0]

    def predict(self, X: ArrayLike) -> Floats:
        """A DataFrame's columns are matched by name, if the fit was to one."""
        if self.columns and hasattr(X, "columns"):
            given = {str(name): index for index, name in enumerate(X.columns)}
            if absent := [name for name in self.columns if name not in given]:
                raise InputError(f"X lacks the columns {listing(absent)}")
            if tuple(map(str, X.columns)) != self.columns:
                X = np.asarray(X)[:, [given[name] for name in self.columns]]
        return np.asarray(X, float) @ self.coef + self.intercept


@dataclass(frozen=True)
class LassoPath:
    """The lasso at falling penalties. Between two knots it is linear in the penalty."""

    lams: Floats
    coefs: Floats  # A row per penalty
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
    """Fit one estimator. It and `penalty` are written as in a config; `options` are its own.

    `sigma` is the noise level for rules with `sigma: known`. `seed` drives simulated quantiles and
    the folds of cross-validation.
    """
    entry = dict(estimator) if isinstance(estimator, Mapping) else {"kind": estimator}
    entry |= options | ({} if penalty is None else {"penalty": penalty})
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
    return None if ":" in str(options.get("kind")) else _method(options, layout)  # Files change.


def lasso_path(
    X: ArrayLike,
    y: ArrayLike,
    intercept: bool = True,
    standardize: bool = True,
    lams: ArrayLike | None = None,
) -> LassoPath:
    """The minimisers of RSS + lambda * |b|_1 at every knot down to 0, or at the given `lams`."""
    with _Posed(X, y, intercept, standardize) as problem:
        if lams is None:
            penalties, sparse = path_in_original_units(problem, 0)
        else:
            penalties, sparse = _on_grid(problem, _numbers(lams, "lams", 1))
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
    context = Context(streams_for(seed), sigmas=None if sigma is None else np.array([float(sigma)]))
    estimates = method.estimator.fit(problem, method.penalty, context)
    if estimates.errors:
        raise SimstudyError(f"{method.label}: {estimates.errors[0]}")
    se = None if estimates.se is None else estimates.se[0]
    numbers = estimates.offset.item(), estimates.lam.item(), estimates.sigma_hat.item()
    coef = np.zeros(problem.p)
    coef.put(estimates.sparse.support, estimates.sparse.coef)
    return Fit(method.label, coef, *numbers, se, problem.columns.layout.names)


def _numbers(values: ArrayLike, name: str, dimensions: int) -> Floats:
    try:
        array = np.asarray(values).astype(
            float, casting="unsafe" if np.isrealobj(values) else "safe", copy=False
        )
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be a dense array of real numbers: {error}") from None
    if array.ndim == 3 - dimensions and (dimensions == 2 or array.shape[1] == 1):  # One column
        array = array.reshape((-1, 1)[:dimensions])
    if array.ndim != dimensions or array.size == 0:
        raise InputError(
            f"{name} must be a {('vector', 'matrix')[dimensions - 1]}, not of shape {array.shape}"
        )
    return array


class _Posed:
    """The checked problem. A small one leaves its work space to the next call, as in a loop."""

    _spare: ClassVar[dict[tuple[int, ...], Memo]] = {}

    def __init__(self, X: ArrayLike, y: ArrayLike, intercept: bool, standardize: bool) -> None:
        matrix, vector = _numbers(X, "X", 2), _numbers(y, "y", 1)
        if len(matrix) != len(vector):
            raise InputError(f"X has {len(matrix)} rows but y has {len(vector)}")
        labels = tuple(map(str, X.columns)) if hasattr(X, "columns") else None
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
