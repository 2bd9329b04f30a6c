"""The quantity that intervals after selection are for."""

import numpy as np

from simstudy.arrays import Floats
from simstudy.estimators import least_squares
from simstudy.estimators.columns import Columns
from simstudy.estimators.estimates import Estimates
from simstudy.estimators.fits import unscaled
from simstudy.estimators.problem import Problem

_ROUNDING = 1e-9  # A column that carries less than this share of f's size has a coefficient of 0.


def projections(columns: Columns, F: Floats, estimates: Estimates) -> Floats:
    """Each f's least-squares coefficients on its fit's columns, over the rows its intervals used.

    The result is responses by columns, in the columns' own units, with 0 for a column outside the
    fit. A coefficient that is 0 but for rounding is exactly 0, so that true nulls can be counted.
    """
    rows = estimates.promise.rows
    if rows is not None:
        columns, F = columns.on_rows(rows), F.compress(rows, axis=1)
    noiseless = Problem(columns, F)
    fits = least_squares.ols_on(noiseless, estimates.sparse.to_dense(columns.p) != 0)
    coef = unscaled(noiseless, fits)[0].to_dense(columns.p)
    coef[np.abs(coef) * columns.scales <= _ROUNDING * noiseless.scales[:, None]] = 0.0
    return coef
