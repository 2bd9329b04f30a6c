"""Updating estimates of the noise level."""

import math

from simstudy.arrays import Bools, Floats, Ints
from simstudy.kernels.jit import kernel


@kernel
def update(
    indptr: Ints,
    rss: Floats,
    solved: Bools,
    sizes: tuple[int, int],
    dof: bool,
    rows: Ints,
    sigmas: Floats,
) -> int:
    """Set sigmas[rows[i]] from fit i's RSS, unless it failed or has no degrees of freedom left.

    `sizes` is n, and n less one for an intercept. The rows whose estimate moved go to the front of
    `rows`, and their number is returned.
    """
    moving = 0
    for i in range(len(rows)):
        row, freedom = rows[i], sizes[1] - (indptr[i + 1] - indptr[i])
        if solved[i] and freedom > 0:
            before, sigmas[row] = sigmas[row], math.sqrt(rss[i] / (freedom if dof else sizes[0]))
            if abs(sigmas[row] - before) > 1e-12 * before:
                rows[moving] = row
                moving += 1
    return moving
