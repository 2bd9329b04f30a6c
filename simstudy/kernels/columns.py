"""Centring and scaling, into the padded layout that the other kernels read."""

import math

import numpy as np

from simstudy.arrays import CONSTANT, WIDTH, Floats
from simstudy.kernels.jit import inlined, kernel
from simstudy.kernels.lanes import load, load_first, spread, store, total
from simstudy.kernels.vectors import ONES, clear, dot, four_products, peak, set_multiple


@inlined
def _subtract_mean(row: Floats, n: int) -> float:
    sums = spread(0.0)
    for i in range(0, n, WIDTH):
        sums = sums + load(row, i)
    mean = total(sums) / n
    whole = n - n % WIDTH
    for i in range(0, whole, WIDTH):
        store(row, i, load(row, i) - mean)
    if whole < n:
        store(row, whole, load(row, whole) - mean * load_first(ONES, 0, n - whole))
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


@inlined
def _copy(source: Floats, row: Floats, n: int) -> None:
    whole = n - n % WIDTH
    for i in range(0, whole, WIDTH):
        store(row, i, load(source, i))
    if whole < n:
        store(row, whole, load_first(source, whole, n - whole))


@kernel
def standardise(
    source: Floats, rows: Floats, n: int, centre: bool, rescale: bool, means: Floats, scales: Floats
) -> None:
    """Centre the first n entries of each row and scale them to mean square 1, as asked, into `rows`.

    `scales` gets each root mean square after centring. A constant row becomes zero, with scale 0.
    """
    for j in range(len(means)):
        row = rows[j]
        _copy(source[j], row, n)
        size, unit = peak(row), 1.0
        if size > 1e100 or 0 < size < 1e-100:  # Squares would overflow or vanish.
            unit = size
            set_multiple(row, 1 / unit, row, n)
        mean = _subtract_mean(row, n) if centre else 0.0
        if abs(mean) * unit > 0.99 * size:  # A second pass removes the first one's rounding.
            mean += _subtract_mean(row, n)
        scale = math.sqrt(dot(row, row, n) / n)
        if scale * unit <= CONSTANT * size:
            scale = 0.0
            clear(row, n)
        elif rescale or unit != 1:
            set_multiple(row, 1 / scale if rescale else unit, row, n)
        means[j], scales[j] = mean * unit, scale * unit
    for j in range(len(means), len(rows)):
        clear(rows[j], n)


@kernel
def products(Z: Floats, vectors: Floats, out: Floats) -> None:
    """out = vectors Z'. For a few vectors this is several times faster than BLAS."""
    last = len(vectors) - 1
    for first in range(0, len(Z), 4 * WIDTH):
        for a in range(0, len(vectors), 4):
            b, c, d = min(a + 1, last), min(a + 2, last), min(a + 3, last)
            four, outs = (
                (vectors[a], vectors[b], vectors[c], vectors[d]),
                (out[a], out[b], out[c], out[d]),
            )
            four_products(Z, first, min(first + 4 * WIDTH, len(Z)), four, outs)


@kernel
def peaks(rows: Floats, out: Floats) -> None:
    for i in range(len(rows)):
        out[i] = peak(rows[i])
