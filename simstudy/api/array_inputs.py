"""Users' arrays, Series and DataFrames as floats, with their labels and masks honoured.

Nothing here imports pandas: if an input is a pandas object, the user has done so.
"""

import sys
from collections import Counter
from typing import Any, NamedTuple

import numpy as np

from simstudy.arrays import Floats
from simstudy.core.errors import InputError
from simstudy.core.names import listing


class Observations(NamedTuple):
    X: Floats
    y: Floats
    names: tuple[str, ...] | None


def observations(X: Any, y: Any) -> Observations:
    """X as a matrix and y as a vector, with their rows matched by label if both have labels."""
    if _is_pandas(X) and _is_pandas(y):
        y = _in_order_of(X.index, y)
    X = _as_pandas_if_table(X)
    names = _column_names(X)
    if names:
        _refuse_repeats(names)
    matrix = as_floats(X, "X")
    if matrix.ndim == 1:
        matrix = matrix[:, None]
    if matrix.ndim != 2 or matrix.size == 0:
        raise InputError(f"X must be a matrix, not of shape {matrix.shape}")
    vector = as_vector(y, "y")
    if len(matrix) != len(vector):
        raise InputError(f"X has {len(matrix)} rows but y has {len(vector)}")
    if _is_pandas(X):
        _refuse_gaps(X, matrix, "X")
    if _is_pandas(y):
        _refuse_gaps(y, vector[:, None], "y")
    return Observations(matrix, vector, names)


def new_rows(X: Any, p: int, names: tuple[str, ...] | None) -> Floats:
    """Rows to predict at, with their columns in the order of `names` where both have names."""
    X = _as_pandas_if_table(X)
    if names and _is_pandas(X):
        if X.ndim == 2:
            X = X.iloc[:, _positions(names, X.columns)]
        elif _is_one_row(X, names):
            X = X.iloc[_positions(names, X.index)]
    rows = as_floats(X, "X")
    if p == 1 and rows.ndim == 1 and len(rows) != 1:
        rows = rows[:, None]
    if rows.shape[-1:] != (p,):
        raise InputError(f"X must have the fit's {p} columns, but its shape is {rows.shape}")
    return rows


def as_vector(values: Any, name: str) -> Floats:
    vector = as_floats(values, name)
    if vector.ndim == 2 and vector.shape[1] == 1:
        vector = vector[:, 0]
    if vector.ndim != 1 or vector.size == 0:
        raise InputError(f"{name} must be a vector, not of shape {vector.shape}")
    return vector


def as_floats(values: Any, name: str) -> Floats:
    """An array of the same shape, with NaN wherever a value is masked or missing."""
    if type(values) is np.ndarray and values.dtype.kind in "fiub":
        return values.astype(float, copy=False)
    if _is_pandas(values):
        return _pandas_floats(values, name)
    try:
        return _array_floats(values)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{name} must be a dense array of real numbers: {error}") from None


def _array_floats(values: Any) -> Floats:
    if str(getattr(values, "dtype", "")) == "category":
        raise TypeError("it holds categories")
    array = np.ma.asarray(values)  # This also finds the masks in a list of masked rows.
    data, missing = np.asarray(array.data), np.ma.getmaskarray(array)
    if data.dtype.kind not in "fiubOUST":
        raise TypeError(f"it holds {data.dtype} values")
    if data.dtype.kind == "O":
        if "pandas" in sys.modules:
            missing = missing | sys.modules["pandas"].isna(data)
        for value in data[~missing]:
            # NumPy would turn these into floats without complaint.
            if isinstance(value, np.datetime64 | np.timedelta64 | np.complexfloating):
                raise TypeError(f"it holds {value.dtype} values")
    floats = np.full(data.shape, np.nan)
    floats[~missing] = data[~missing].astype(float)
    return floats


def _pandas_floats(values: Any, name: str) -> Floats:
    dtypes = set(values.dtypes) if values.ndim == 2 else {values.dtype}
    if all(isinstance(dtype, np.dtype) and dtype.kind in "fiub" for dtype in dtypes):
        return values.to_numpy(float)
    if values.ndim == 1:
        return _series_floats(values, name)
    columns = [
        _series_floats(series, f"column '{label}' of {name}") for label, series in values.items()
    ]
    return np.array(columns).T


def _series_floats(series: Any, name: str) -> Floats:
    advice = "convert it to numbers, or make indicators of it with pandas.get_dummies"
    if series.dtype.name == "category" or series.dtype.name.startswith("dictionary"):
        raise InputError(f"{name} holds categories; {advice}")
    if series.dtype.kind in "mMc":
        raise InputError(f"{name} must hold real numbers, not {series.dtype} values")
    if series.dtype.kind in "fiub":
        return series.astype("Float64").to_numpy(float, na_value=np.nan)
    try:
        return _array_floats(series.to_numpy(object))
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{name} must hold real numbers ({error}); {advice}") from None


def _is_pandas(values: Any) -> bool:
    return hasattr(values, "iloc")


def _as_pandas_if_table(values: Any) -> Any:
    """The tables of polars and pyarrow have column names and types too."""
    if hasattr(values, "columns") and hasattr(values, "to_pandas"):
        return values.to_pandas()
    return values


def _column_names(X: Any) -> tuple[str, ...] | None:
    return tuple(map(str, X.columns)) if hasattr(X, "columns") else None


def _in_order_of(index: Any, y: Any) -> Any:
    if index.equals(y.index) or len(index) != len(y):  # Unequal lengths have their own message.
        return y
    advice = "give them the same index, or pass y.to_numpy() to match rows by position"
    if not (index.is_unique and y.index.is_unique):
        raise InputError(f"the indexes of X and y differ, and have repeated labels; {advice}")
    positions = y.index.to_flat_index().get_indexer(index.to_flat_index())
    if (positions < 0).any():
        absent = listing(index[positions < 0].tolist())
        raise InputError(f"the index of y lacks the labels {absent} of X's rows; {advice}")
    return y.iloc[positions]


def _refuse_repeats(names: Any) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise InputError(f"two columns of X are named '{name}'")


def _refuse_gaps(labelled: Any, matrix: Floats, name: str) -> None:
    if np.isfinite(matrix).all():
        return
    row, column = np.argwhere(~np.isfinite(matrix))[0]
    place = f"row '{labelled.index[row]}'"
    if labelled.ndim == 2:
        place += f", column '{labelled.columns[column]}'"
    raise InputError(f"{name} is missing or infinite in {place}; drop or fill such rows first")


def _is_one_row(series: Any, names: tuple[str, ...]) -> bool:
    """For a fit to a single column, a Series may be that column instead."""
    if len(names) > 1:
        return True
    return str(series.name) != names[0] and names[0] in map(str, series.index)


def _positions(names: tuple[str, ...], labels: Any) -> list[int]:
    given, wanted = [str(label) for label in labels], set(names)
    _refuse_repeats(label for label in given if label in wanted)
    position = {label: index for index, label in enumerate(given)}
    if absent := [name for name in names if name not in position]:
        raise InputError(f"X lacks the columns {listing(absent)}")
    return [position[name] for name in names]
