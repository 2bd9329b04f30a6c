"""The standard error of one least-squares coefficient, for noise of unequal variance."""

import math

import numpy as np

from simstudy.arrays import Floats

_LEAST_SHARE = 0.9  # HC1 is used where it can be expected to find this much of the variance.
_NO_RESIDUAL = 1e-8  # A row whose leverage is this close to 1 is fitted exactly.


def robust_error(regressors: Floats, intercept: bool, unexplained: Floats, errors: Floats) -> float:
    """hdm's sandwich error (HC1), unless the coefficient rests on a few rows of high leverage.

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
    if factor * (influences @ shown) >= _LEAST_SHARE * influences.sum():
        return math.sqrt(factor * (influences @ errors**2))
    # HC2 undoes the leverage. A few residuals can still all be small by chance, and an exactly
    # fitted row has none, so the pooled variance stands in for those rows and is a floor.
    pooled = errors @ errors / (n - size - intercept)
    variances = np.divide(errors**2, shown, out=np.full(n, pooled), where=shown > _NO_RESIDUAL)
    return math.sqrt(max(influences @ variances, pooled * influences.sum()))
