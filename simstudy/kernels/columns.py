"""Centring and scaling, into the padded layout that the other kernels read."""

import math

import numpy as np

from simstudy.arrays import CONSTANT, WIDTH, Floats
from simstudy.kernels.jit import inlined, kernel
from simstudy.kernels.lanes import load, spread, store, total
from simstudy.kernels.vectors import clear, dot, peak, set_multiple


@inlined
def _subtract_mean(row: Floats, n: int) -> float:
    sums = spread(0.0)
    for i in range(0, n, WIDTH):
        sums = sums + load(row, i)
    mean = total(sums) / n
    whole = n - n % WIDTH
    for i in range(0, whole, WIDTH):
        store(row, i, load(row, i) - spread(mean))
    for i in range(whole, n):
        row[i] -= mean
    return mean


@kernel
def transpose(X: Floats, out: Floats) -> None:
    """Copy the columns of X into the rows of `out`, a cache line of each row at a time."""
    n, p = X.shape
    for first in range(0, p, 128):
        for top in range(0, n, WIDTH):
            for j in range(first, min(first + 128, p)):
                for i in range(top, min(top + WIDTH, n)):
                    out[np.uint64(j), np.uint64(i)] = X[np.uint64(i), np.uint64(j)]


@kernel
def standardise(
    rows: Floats, n: int, centre: bool, rescale: bool, means: Floats, scales: Floats
) -> None:
    """Centre each row's first n entries and scale them to mean square 1, as asked; zero the rest.

    `scales` gets each root mean square after centring. A constant row becomes zero, with scale 0.
    """
    for j in range(len(means)):
        row = rows[j]
        for i in range(n, len(row)):
            row[i] = 0.0
        size, unit = peak(row), 1.0
        if size > 1e100 or 0 < size < 1e-100:  # Squares would overflow or vanish.
            unit = size
            set_multiple(row, 1 / unit, row, n)
        mean = _subtract_mean(row, n) if centre else 0.0
        if abs(mean) > 0.99 * size / unit:  # A second pass removes the first one's rounding.
            mean += _subtract_mean(row, n)
        scale = math.sqrt(dot(row, row, n) / n)
        if scale <= CONSTANT * size / unit:
            scale = 0.0
            clear(row, n)
        elif rescale or unit != 1:
            set_multiple(row, 1 / scale if rescale else unit, row, n)
        means[j], scales[j] = mean * unit, scale * unit
    for j in range(len(means), len(rows)):
        clear(rows[j], n)
