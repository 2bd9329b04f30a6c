"""The standard error of one least-squares coefficient, for noise of unequal variance."""

import math
from typing import Literal

import numpy as np

from simstudy.arrays import Floats

Sandwich = Literal["hc1", "hc3"]

_LEAST_SHARE = 0.9  # HC1 is used where it can be expected to find this much of the variance.
_NO_RESIDUAL = 1e-8  # A row whose leverage is this close to 1 is fitted exactly.


def robust_error(
    kind: Sandwich, regressors: Floats, intercept: bool, unexplained: Floats, errors: Floats
) -> float:
    """The sandwich error, with a floor if the coefficient rests on a few rows of high leverage.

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
    # An exactly fitted row has no residual, so the pooled variance stands in for it.
    pooled = errors @ errors / (n - size - intercept)
    has_residual = shown > _NO_RESIDUAL
    divisors = shown**2 if kind == "hc3" else shown
    variances = np.divide(errors**2, divisors, out=np.full(n, pooled), where=has_residual)
    if factor * (influences @ shown) >= _LEAST_SHARE * influences.sum():
        return math.sqrt(influences @ (variances if kind == "hc3" else factor * errors**2))
    # HC1 would be too small, so HC2 takes its place. A few residuals can still all be small by
    # chance, so the pooled variance is a floor.
    return math.sqrt(max(influences @ variances, pooled * influences.sum()))
