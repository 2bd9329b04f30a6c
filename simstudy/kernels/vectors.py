"""Vector arithmetic on padded arrays. Each loop runs on to the next multiple of WIDTH."""

import numpy as np

from simstudy.arrays import WIDTH, Floats, Ints
from simstudy.kernels.jit import inlined, step
from simstudy.kernels.lanes import (
    exceeding,
    four_totals,
    larger,
    largest,
    load,
    lowest_bit,
    magnitude,
    spread,
    store,
    total,
)

Four = tuple[Floats, Floats, Floats, Floats]
ONES = np.ones(WIDTH)
_EVERY_LANE = 2**WIDTH - 1


@inlined
def without_lowest_bit(bits: int) -> int:
    """With `lowest_bit`, this steps through the lanes that `exceeding` found."""
    return bits & (bits - 1)


@inlined
def dot(left: Floats, right: Floats, count: int) -> float:
    sums = spread(0.0)
    for i in range(0, count, WIDTH):
        sums = sums + load(left, i) * load(right, i)
    return total(sums)


@inlined
def four_dots(
    rows: Floats, first: int, vector: Floats, count: int
) -> tuple[float, float, float, float]:
    """The products of `vector` with four rows from `first` on, in one pass over it."""
    stride = rows.shape[1]
    start = first * stride
    a = b = c = d = spread(0.0)
    for i in range(0, count, WIDTH):
        shared = load(vector, i)
        a = a + load(rows, start + i) * shared
        b = b + load(rows, start + stride + i) * shared
        c = c + load(rows, start + 2 * stride + i) * shared
        d = d + load(rows, start + 3 * stride + i) * shared
    return four_totals(a, b, c, d)


@step
def four_products(Z: Floats, first: int, last: int, vectors: Four, outs: Four) -> None:
    """outs[k][j] = Z[j] . vectors[k], for j from `first` to `last`.

    Reading Z takes most of the time, so one product would be little quicker.
    """
    for j in range(np.uint64(first), np.uint64(last)):
        a = b = c = d = spread(0.0)  # More running sums would not fit in the registers of AVX2.
        for i in range(0, Z.shape[1], WIDTH):
            shared = load(Z[j], i)
            a, b = a + load(vectors[0], i) * shared, b + load(vectors[1], i) * shared
            c, d = c + load(vectors[2], i) * shared, d + load(vectors[3], i) * shared
        outs[0][j], outs[1][j], outs[2][j], outs[3][j] = four_totals(a, b, c, d)


@inlined
def add_multiple(target: Floats, multiple: float, source: Floats, count: int) -> None:
    factor = spread(multiple)
    for i in range(0, count, WIDTH):
        store(target, i, load(target, i) + factor * load(source, i))


@inlined
def set_multiple(target: Floats, multiple: float, source: Floats, count: int) -> None:
    factor = spread(multiple)
    for i in range(0, count, WIDTH):
        store(target, i, factor * load(source, i))


@inlined
def clear(target: Floats, count: int) -> None:
    for i in range(0, count, WIDTH):
        store(target, i, spread(0.0))


@inlined
def peak(values: Floats) -> float:
    """The largest absolute value."""
    best = spread(0.0)
    for i in range(0, len(values), WIDTH):
        best = larger(magnitude(load(values, i)), best)
    return largest(best)


@inlined
def first_largest(values: Floats, count: int, margin: float) -> int:
    """Where the first value within `margin` of the largest is, or -1 if none exceeds `margin`.

    The entries from `count` to the next multiple of WIDTH must not be positive.
    """
    best = spread(0.0)
    for i in range(0, count, WIDTH):
        best = larger(load(values, i), best)
    top = largest(best)
    if not top > margin:
        return -1
    for start in range(0, count, 64):
        close = 0  # A bit for each of 64 values
        for i in range(start, min(start + 64, count), WIDTH):
            too_small = exceeding(top - margin, load(values, i))
            close |= (_EVERY_LANE ^ too_small) << (i - start)
        if close:
            return start + lowest_bit(close)
    return -1


@step
def subtract_rows(
    out: Floats, start: Floats, rows: Floats, which: Ints, weights: Floats, count: int
) -> None:
    """out = start - the sum over i < count of weights[i] * rows[which[i]]."""
    width, stride = len(out), rows.shape[1]
    tiled = width - width % (4 * WIDTH)
    for at in range(0, tiled, 4 * WIDTH):  # Four running sums hide the latency of each addition.
        a, b = load(start, at), load(start, at + WIDTH)
        c, d = load(start, at + 2 * WIDTH), load(start, at + 3 * WIDTH)
        for i in range(count):
            weight, source = spread(weights[i]), which[i] * stride + at
            a = a - weight * load(rows, source)
            b = b - weight * load(rows, source + WIDTH)
            c = c - weight * load(rows, source + 2 * WIDTH)
            d = d - weight * load(rows, source + 3 * WIDTH)
        store(out, at, a)
        store(out, at + WIDTH, b)
        store(out, at + 2 * WIDTH, c)
        store(out, at + 3 * WIDTH, d)
    for at in range(tiled, width, WIDTH):
        a = load(start, at)
        for i in range(count):
            a = a - spread(weights[i]) * load(rows, which[i] * stride + at)
        store(out, at, a)


@inlined
def close_gap(values: Floats, gap: int, count: int) -> None:
    """Delete entry `gap` of the first `count`. The array needs WIDTH spare entries."""
    for i in range(gap, count - 1, WIDTH):
        store(values, i, load(values, i + 1))
    values[count - 1] = 0.0
