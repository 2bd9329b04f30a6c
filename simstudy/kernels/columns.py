"""Centring and scaling, into the padded layout that the other kernels read."""

import math

import numpy as np

from simstudy.arrays import CONSTANT, WIDTH, Floats
from simstudy.kernels.jit import inlined, kernel
from simstudy.kernels.lanes import larger, largest, load, load_first, magnitude, store, total
from simstudy.kernels.vectors import ONES, clear, four_products, peak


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
def _moments(values: Floats, n: int, unit: float, origin: float) -> tuple[float, float, float]:
    """The mean, the mean square and the largest size of values * unit - origin."""
    whole = n - n % WIDTH
    sums = load_first(values, whole, n - whole) * unit - origin * load_first(ONES, 0, n - whole)
    squares, sizes = sums * sums, magnitude(sums)
    for i in range(0, whole, WIDTH):
        part = load(values, i) * unit - origin
        sums, squares, sizes = sums + part, squares + part * part, larger(magnitude(part), sizes)
    return total(sums) / n, total(squares) / n, largest(sizes)


@inlined
def _write(values: Floats, n: int, steps: tuple[float, float, float, float], row: Floats) -> None:
    """row = (values * unit - origin - mean) * multiple, with zeros after the first n."""
    unit, origin, mean, multiple = steps
    whole = n - n % WIDTH
    for i in range(0, whole, WIDTH):
        store(row, i, (load(values, i) * unit - origin - mean) * multiple)
    if whole < n:
        last = (load_first(values, whole, n - whole) * unit - origin - mean) * multiple
        store(row, whole, last * load_first(ONES, 0, n - whole))


@kernel
def standardise(
    source: Floats, rows: Floats, n: int, centre: bool, rescale: bool, means: Floats, scales: Floats
) -> None:
    """Centre the first n entries of each row, and scale them to mean square 1, as asked.

    They go to `rows`, unless that is empty. `scales` gets each root mean square after centring.
    A constant row becomes zero, with scale 0.
    """
    for j in range(len(means)):
        values, unit, origin = source[j], 1.0, 0.0
        mean, square, size = _moments(values, n, unit, origin)
        if size > 1e100 or 0 < size < 1e-100:  # The squares have overflowed or vanished.
            unit = 2.0 ** -math.floor(math.log2(min(max(size, 1e-300), 1e300)))
            mean, square, size = _moments(values, n, unit, origin)
        if centre and 2 * mean * mean > square:  # The variance would lose digits.
            origin = mean
            mean, square, _ = _moments(values, n, unit, origin)
        if not centre:
            mean = 0.0
        variance = square - mean * mean
        scale = 0.0 if variance <= (CONSTANT * size) ** 2 else math.sqrt(variance)
        means[j], scales[j] = (origin + mean) / unit, scale / unit
        if len(rows):
            if scale == 0:
                multiple = 0.0
            elif rescale:
                multiple = 1 / scale
            else:
                multiple = 1 / unit
            _write(values, n, (unit, origin, mean, multiple), rows[j])
    for j in range(len(means), len(rows)):
        clear(rows[j], n)


@kernel
def products(Z: Floats, vectors: Floats, out: Floats) -> None:
    """out = vectors Z'. For a few vectors this is several times faster than BLAS."""
    last = len(vectors) - 1
    for first in range(0, len(Z), 4 * WIDTH):
        for a in range(0, len(vectors), 4):
            b, c, d = min(a + 1, last), min(a + 2, last), min(a + 3, last)
            four = vectors[a], vectors[b], vectors[c], vectors[d]
            outs = out[a], out[b], out[c], out[d]
            four_products(Z, first, min(first + 4 * WIDTH, len(Z)), four, outs)


@kernel
def peaks(rows: Floats, out: Floats) -> None:
    """Each row's largest absolute value."""
    for i in range(len(rows)):
        out[i] = peak(rows[i])
