"""Checking what a user's estimator returned, and stacking its fits into `Estimates`."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from numbers import Real
from typing import Any

import numpy as np

from simstudy.arrays import Bools, Floats, Sparse
from simstudy.core.errors import SimstudyError
from simstudy.estimators.estimates import Estimates, Intervals, Predict
from simstudy.usercode.plugin import Plugin


@dataclass
class UserFit:
    """One fit. None stands for what it does not have."""

    coef: Floats | None = None
    intercept: float = np.nan
    predict: Predict | None = None
    selected: Bools | None = None
    intervals: dict[str, Floats] = field(default_factory=dict)
    numbers: dict[str, float] = field(default_factory=dict)
    returned: Mapping[str, Any] = field(default_factory=dict)


def checked_fit(plugin: Plugin, result: Any, p: int) -> UserFit:
    """From coefficients, a pair of the intercept and the coefficients, or a dict."""
    if isinstance(result, tuple | list) and len(result) == 2 and np.ndim(result[1]) > 0:
        result = {"intercept": result[0], "coef": result[1]}
    elif not isinstance(result, Mapping):
        result = {"coef": result}
    given = {str(name): value for name, value in result.items() if value is not None}
    fit = UserFit(returned=dict(given), predict=given.pop("predict", None))
    intercept = given.pop("intercept", None)
    if "coef" in given:
        fit.coef = plugin.numbers(given.pop("coef"), (p,), "coefficients")
        fit.intercept = 0.0
        if intercept is not None:
            fit.intercept = float(plugin.numbers(intercept, (), "an intercept"))
    if fit.predict is not None and not callable(fit.predict):
        raise SimstudyError(f"{plugin.name} returned a `predict` that is not a function")
    for name, value in given.items():
        if name == "se" or (name in Intervals._fields and not _is_number(value)):
            fit.intervals[name] = _for_each_column(plugin, name, value, p)
        elif _is_number(value):
            fit.numbers[name] = float(value)
        elif name == "selected":
            fit.selected = _mask(plugin, value, p)
    if fit.coef is None and fit.predict is None and fit.selected is None:
        raise SimstudyError(f"{plugin.name} returned no coefficients, `predict` or `selected`")
    return fit


def _is_number(value: Any) -> bool:
    if isinstance(value, Real):
        return True
    return getattr(value, "shape", None) == () and np.asarray(value).dtype.kind in "biuf"


def _for_each_column(plugin: Plugin, name: str, value: Any, p: int) -> Floats:
    array: Floats = np.ma.filled(np.ma.asarray(value, dtype=float), np.nan)
    if array.shape != (p,):
        raise SimstudyError(f"{plugin.name} returned '{name}' of shape {array.shape}, not {(p,)}")
    return array


def _mask(plugin: Plugin, selected: Any, p: int) -> Bools:
    """From a mask, or from the columns' positions."""
    array = np.asarray(sorted(selected) if isinstance(selected, set) else selected)
    is_zeros_and_ones = p > 2 and np.isin(array, (0, 1)).all()
    if array.shape == (p,) and (array.dtype == bool or is_zeros_and_ones):
        return array.astype(bool)
    if (
        array.ndim != 1
        or (len(array) and array.dtype == bool)
        or not np.isin(array, range(p)).all()
    ):
        raise SimstudyError(
            f"{plugin.name} returned a `selected` that is neither {p} flags nor positions below {p}"
        )
    return np.isin(range(p), array)


def stacked(fits: dict[int, UserFit], errors: dict[int, str], p: int) -> Estimates:
    """Each row is a key of either `fits` or `errors`."""
    count = len(fits) + len(errors)
    coef, offsets = np.zeros((count, p)), np.full(count, np.nan)
    numbers = {name: np.full(count, np.nan) for name in ("lam", "sigma_hat")}
    intervals: dict[str, Floats] = {}
    for row, fit in fits.items():
        if fit.coef is not None:
            coef[row], offsets[row] = fit.coef, fit.intercept
        for name, number in fit.numbers.items():
            numbers.setdefault(name, np.full(count, np.nan))[row] = number
        for name, values in fit.intervals.items():
            intervals.setdefault(name, np.full((count, p), np.nan))[row] = values
    return Estimates(
        Sparse.from_dense(coef),
        offsets,
        lam=numbers.pop("lam"),
        sigma_hat=numbers.pop("sigma_hat"),
        errors=errors,
        intervals=Intervals(**intervals),
        selected=_own_selection(fits, coef),
        predictors={row: fit.predict for row, fit in fits.items() if fit.predict},
        lacks=_lacks(fits, count),
        extras=numbers,
        returned={row: fit.returned for row, fit in fits.items()},
    )


def _own_selection(fits: dict[int, UserFit], coef: Floats) -> Sparse | None:
    own = {row: fit.selected for row, fit in fits.items() if fit.selected is not None}
    if not own:
        return None
    selected = coef != 0
    selected[list(own)] = list(own.values())
    return Sparse.from_dense(selected.astype(float))


def _lacks(fits: dict[int, UserFit], count: int) -> dict[str, Bools]:
    lacks: dict[str, Bools] = {}
    for row, fit in fits.items():
        if fit.coef is not None:
            continue
        stand_ins = {"coef": None, "selection": fit.selected, "prediction": fit.predict}
        for need, stand_in in stand_ins.items():
            if stand_in is None:
                lacks.setdefault(need, np.zeros(count, bool))[row] = True
    return lacks
