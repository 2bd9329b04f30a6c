"""How far sparse fits are from the truth or from held-out data."""

import math

import numpy as np

from simstudy.arrays import WIDTH, Floats, Ints, Sparse
from simstudy.kernels.jit import kernel
from simstudy.kernels.lanes import load, load_first, total
from simstudy.kernels.vectors import ONES, subtract_rows


@kernel
def mean_squared_errors(
    columns: Floats,
    targets: Floats,
    responses: Ints,
    fits: Sparse,
    offsets: Floats,
    work: Floats,
    out: Floats,
) -> None:
    """The mean of (target - offset - X b)^2 for each fit b. These arrays need no padding."""
    n = columns.shape[1]
    whole, rest = n - n % WIDTH, n % WIDTH
    for row in range(len(responses)):
        target, start, end = targets[responses[row]], fits.indptr[row], fits.indptr[row + 1]
        support, coef = fits.support[start:end], fits.coef[start:end]
        subtract_rows(work[:whole], target, columns, support, coef, end - start)
        errors = load_first(target, whole, rest) - offsets[row] * load_first(ONES, 0, rest)
        for entry in range(end - start):
            errors = errors - coef[entry] * load_first(columns, support[entry] * n + whole, rest)
        squares = errors * errors
        for i in range(0, whole, WIDTH):
            errors = load(work, i) - offsets[row]
            squares = squares + errors * errors
        out[row] = total(squares) / n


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
def against_truth(
    fits: Sparse, thetas: Floats, responses: Ints, totals: Floats, distance: Floats, hits: Ints
) -> None:
    """Each fit's distance from its theta, and how many of theta's non-zeros it selects.

    `totals` has each theta's squared length and number of non-zeros.
    """
    for row in range(len(responses)):
        theta, square, count = thetas[responses[row]], 0.0, 0
        missed = totals[responses[row], 0]
        for entry in range(fits.indptr[row], fits.indptr[row + 1]):
            true = theta[fits.support[entry]]
            square += (fits.coef[entry] - true) ** 2
            missed -= true * true
            count += true != 0
        if count == totals[responses[row], 1]:
            missed = 0.0
        distance[row], hits[row] = math.sqrt(square + max(missed, 0.0)), count
