"""Importance sampling for the tail of max_j |x_j'g|, with g standard normal.

A draw conditions on one |x_j'g| exceeding a level, with j chosen in proportion to the chance of
that. Weighting it by one over the number of columns that exceed the level makes it a draw from
the union of those events. At level 0 these are plain draws.
"""

import math

import numpy as np

from simstudy.arrays import Floats, Ints
from simstudy.kernels.jit import kernel
from simstudy.kernels.normal import State, tail, uniform
from simstudy.kernels.vectors import add_multiple, dot


@kernel
def level_for(sds: Floats, mass: float, cumulative: Floats) -> float:
    """A level that about `mass` columns exceed on average, when x_j'g has SD sds[j] <= 1.

    `cumulative` gets the running sum of the columns' chances. A mass of 1 or more gives level 0.
    """
    level = math.sqrt(2 * math.log(len(sds) / mass)) if mass < 1 else 0.0
    for attempt in range(50):
        expected, chance = 0.0, 0.0
        for j in range(len(sds)):
            if j == 0 or sds[j] != sds[j - 1]:
                chance = math.erfc(level / sds[j] / math.sqrt(2)) if sds[j] > 0 else 0.0
            expected += chance
            cumulative[j] = expected
        if level == 0 or abs(expected - mass) < 0.01 * mass or attempt == 49:
            break
        level = max(level + math.log(expected / mass) / (level + 1), level / 2)
    return level


@kernel
def condition(
    state: State, Z: Floats, n: int, sds: Floats, cumulative: Floats, level: float, draws: Floats
) -> None:
    """Push each row of `draws` along one column, so that this column exceeds the level."""
    root = math.sqrt(n)
    for row in range(len(draws)):
        point, low, high = uniform(state) * cumulative[-1], 0, len(sds) - 1
        while low < high:
            middle = (low + high) // 2
            low, high = (middle + 1, high) if cumulative[middle] < point else (low, middle)
        column = Z[low]
        shift = tail(state, level / sds[low]) - dot(column, draws[row], n) / root
        add_multiple(draws[row], shift / root, column, n)


@kernel
def tally(products: Ints, level: float, maxima: Floats, weights: Floats) -> None:
    """Each row's largest absolute entry, and one over the number of entries beyond the level.

    The float32 `products` come as their int32 bits: without the sign bit these sort as the
    numbers do, and integer loops vectorise.
    """
    threshold = np.float32(level).view(np.int32)
    for row in range(len(products)):
        bits, top, count = products[row], np.int32(0), np.int32(0)
        for j in range(len(bits)):
            size = np.int32(bits[j] & 0x7FFFFFFF)
            top, count = max(top, size), np.int32(count + (size > threshold))
        maxima[row], weights[row] = np.int32(top).view(np.float32), 1 / max(int(count), 1)
