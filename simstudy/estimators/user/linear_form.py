"""The intercept and coefficients that a model's predictions really have.

A model's own `intercept_` and `coef_` may refer to centred or scaled columns.
"""

from collections.abc import Callable

import numpy as np

from simstudy.arrays import Floats

Predict = Callable[[Floats], Floats]

_TOLERANCE = 1e-5  # Of the predictions' size; a model may work in single precision.
_ROWS_AT_ONCE = 256


def linear_form(
    predict: Predict, X: Floats, intercept: float, coef: Floats
) -> tuple[float, Floats] | None:
    """The stated form if it gives the predictions on X, else one that does, else None."""
    predictions = predict(X)
    allowed = _TOLERANCE * (np.abs(X) @ np.abs(coef) + predictions.std()).max()
    allowed += 1e-7 * np.abs(predictions).max()
    gaps = predictions - X @ coef
    if np.abs(gaps - intercept).max() <= allowed:
        return intercept, coef
    if np.ptp(gaps) > allowed:
        coef = _slopes(predict, X)
        gaps = predictions - X @ coef
    return (float(gaps.mean()), coef) if np.ptp(gaps) <= allowed else None


def _slopes(predict: Predict, X: Floats) -> Floats:
    """How the prediction at the columns' means moves with each column."""
    centre, sds = X.mean(axis=0), X.std(axis=0)
    steps = np.where(sds > 0, sds, 1.0)
    slopes = np.empty(len(centre))
    for start in range(0, len(centre), _ROWS_AT_ONCE):
        columns = np.arange(start, min(start + _ROWS_AT_ONCE, len(centre)))
        rows = np.tile(centre, (len(columns) + 1, 1))  # The last row stays at the centre.
        rows[np.arange(len(columns)), columns] += steps[columns]
        predictions = predict(rows)
        rises = predictions[:-1] - predictions[-1]
        rises[np.abs(rises) <= 1e-13 * np.abs(predictions).max()] = 0.0  # Rounding selects nothing.
        slopes[columns] = rises / steps[columns]
    return slopes
