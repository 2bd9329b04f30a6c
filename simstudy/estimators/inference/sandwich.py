"""The standard error of one least-squares coefficient, for noise of unequal variance."""

import math
from typing import Literal

import numpy as np

from simstudy.arrays import Floats

Sandwich = Literal["hc1", "hc3"]

_LEAST_SHARE = 0.9  # Leverage is high if HC1 can be expected to find less of the variance.
_NO_RESIDUAL = 1e-8  # A row whose leverage is this close to 1 is fitted exactly.


def robust_error(
    kind: Sandwich | None, regressors: Floats, intercept: bool, unexplained: Floats, errors: Floats
) -> float:
    """The sandwich error, with a floor if the coefficient rests on a few rows of high leverage.

    With no `kind` it is HC3 wherever that floor is not needed.
    `regressors` has a row for each of the fit's columns, centred if there is an intercept.
    `unexplained` is what the others leave of the column in question, and `errors` are the fit's
    residuals.
    """
    size, n = regressors.shape
    influences = (unexplained / (unexplained @ unexplained)) ** 2
    leverages = (np.linalg.qr(regressors.T)[0] ** 2).sum(axis=1)
    if intercept:
        leverages += 1 / n
    # With equal variances, a residual shows this share of its row's noise.
    shown = 1 - leverages
    factor = n / (n - size)
    pooled = errors @ errors / (n - size - intercept)

    def with_leverage_undone(power: int) -> float:
        """HC2 or HC3. An exactly fitted row has no residual, and takes the pooled variance."""
        variances = np.full(n, pooled)
        np.divide(errors**2, shown**power, out=variances, where=shown > _NO_RESIDUAL)
        return float(influences @ variances)

    if factor * (influences @ shown) >= _LEAST_SHARE * influences.sum():
        if kind == "hc1":
            return math.sqrt(factor * (influences @ errors**2))
        return math.sqrt(with_leverage_undone(2))
    # Here HC1 is far too small and HC3 too large, so HC2 stands in unless HC3 was asked for.
    # A few residuals can still all be small by chance, so the pooled variance is a floor.
    variance = with_leverage_undone(2 if kind == "hc3" else 1)
    return math.sqrt(max(variance, pooled * influences.sum()))
