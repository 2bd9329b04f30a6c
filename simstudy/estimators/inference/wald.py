"""Limits and p-values from estimates and their standard errors."""

import numpy as np

from simstudy.arrays import Floats
from simstudy.estimators.estimates import Estimates


def add_wald_intervals(
    estimates: Estimates, se: Floats, level: float, freedom: Floats | float = np.inf
) -> None:
    """Give the estimates these errors, responses by columns, and the intervals that follow.

    The law is Student's t on each response's degrees of `freedom`, and so by default the normal.
    """
    from scipy.special import ndtr, stdtr, stdtrit

    coef = estimates.sparse.to_dense(se.shape[1])
    degrees = np.maximum(freedom, 1).reshape(-1, 1)

    def limits_at(level: float) -> tuple[Floats, Floats]:
        half_widths = -stdtrit(degrees, (1 - level) / 2) * se
        return coef - half_widths, coef + half_widths

    with np.errstate(divide="ignore", invalid="ignore"):  # An exact fit has errors of 0.
        ratios = -np.abs(coef) / se
    tails = ndtr(ratios) if np.isinf(degrees).all() else stdtr(degrees, ratios)
    estimates.set_intervals(se, limits_at, 2 * tails, level)
