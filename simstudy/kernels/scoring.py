"""How far sparse fits are from the truth or from held-out data."""

import math
from typing import NamedTuple

import numpy as np

from simstudy.arrays import WIDTH, Floats, Ints, Sparse
from simstudy.kernels.bundles import bundle
from simstudy.kernels.jit import inlined, kernel
from simstudy.kernels.lanes import load, load_first, spread, total
from simstudy.kernels.vectors import ONES


@bundle
class Reference(NamedTuple):
    """The truth, with a row per response. These arrays need no padding."""

    columns: Floats  # X transposed
    F: Floats
    thetas: Floats
    totals: Floats  # Each theta's squared length and number of non-zeros


@inlined
def _mean_squared_error(
    columns: Floats, target: Floats, fits: Sparse, row: int, offset: float
) -> float:
    """The mean of (target - offset - X b)^2, for the coefficients b in a row of `fits`."""
    n, entries = len(target), range(np.uint64(fits.indptr[row]), np.uint64(fits.indptr[row + 1]))
    tiled, squares = n - n % (4 * WIDTH), spread(0.0)
    for at in range(0, tiled, 4 * WIDTH):  # Four running sums hide the latency of each addition.
        a, b = load(target, at) - offset, load(target, at + WIDTH) - offset
        c, d = load(target, at + 2 * WIDTH) - offset, load(target, at + 3 * WIDTH) - offset
        for entry in entries:
            coef, source = fits.coef[entry], fits.support[entry] * n + at
            a, b = a - coef * load(columns, source), b - coef * load(columns, source + WIDTH)
            c = c - coef * load(columns, source + 2 * WIDTH)
            d = d - coef * load(columns, source + 3 * WIDTH)
        squares = squares + ((a * a + b * b) + (c * c + d * d))
    for at in range(tiled, n, WIDTH):
        a = load_first(target, at, n - at) - offset * load_first(ONES, 0, n - at)
        for entry in entries:
            a = a - fits.coef[entry] * load_first(columns, fits.support[entry] * n + at, n - at)
        squares = squares + a * a
    return total(squares) / n


@kernel
def mean_squared_errors(
    columns: Floats, targets: Floats, responses: Ints, fits: Sparse, offsets: Floats, out: Floats
) -> None:
    for row in range(len(responses)):
        out[row] = _mean_squared_error(columns, targets[responses[row]], fits, row, offsets[row])


@kernel
def to_original_units(
    fits: Sparse, means: Floats, scales: Floats, coef: Floats, offsets: Floats
) -> None:
    """Undo the scaling into `coef`, and subtract the columns' means' share from `offsets`."""
    for row in range(len(offsets)):
        share = 0.0
        for entry in range(np.uint64(fits.indptr[row]), np.uint64(fits.indptr[row + 1])):
            column = np.uint64(fits.support[entry])
            coef[entry] = value = fits.coef[entry] / scales[column]
            share += value * means[column]
        offsets[row] -= share


@kernel
def against_truth(truth: Reference, fits: Sparse, offsets: Floats, out: Floats) -> None:
    """Fill six rows of `out`, with an entry for each fit.

    They are its risk; its distance from theta; how many columns it selects in all, rightly and
    wrongly; and whether it selects exactly the true ones.
    """
    for row in range(len(offsets)):
        theta, square, found, hits = truth.thetas[row], 0.0, 0.0, 0
        for entry in range(np.uint64(fits.indptr[row]), np.uint64(fits.indptr[row + 1])):
            true = theta[np.uint64(fits.support[entry])]
            square += (fits.coef[entry] - true) ** 2
            found, hits = found + true * true, hits + (true != 0)
        missed = truth.totals[row, 0] - found if hits < truth.totals[row, 1] else 0.0
        out[0, row] = _mean_squared_error(truth.columns, truth.F[row], fits, row, offsets[row])
        out[1, row] = math.sqrt(square + max(missed, 0.0))
        size = fits.indptr[row + 1] - fits.indptr[row]
        out[2, row], out[3, row], out[4, row] = size, hits, size - hits
        out[5, row] = size == hits and hits == truth.totals[row, 1]
