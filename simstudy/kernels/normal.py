"""Random numbers: eight of NumPy's SFC64 bit generators side by side, and Box and Muller's method.

Drawing X is the floor of every study's time. Nothing here branches, so it all runs in vector
instructions, many times faster than NumPy. It also keeps the streams fixed when NumPy changes its
own.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simstudy.arrays import WIDTH, Floats
from simstudy.kernels.jit import inlined, kernel, step
from simstudy.kernels.lanes import bits_of, from_bits, load, spread, square_root, store, to_doubles

State = NDArray[np.uint64]  # The generators' four words, a row of WIDTH each

# Taylor's coefficients in x^2, highest first, and enough for double precision where they are used.
_ARTANH_OVER_X = tuple(1 / (2 * k + 1) for k in range(9, -1, -1))
_SINE_OVER_X = tuple((-1) ** k / math.factorial(2 * k + 1) for k in range(7, -1, -1))
_COSINE = tuple((-1) ** k / math.factorial(2 * k) for k in range(8, -1, -1))
_ROOT_HALF = int(np.float64(math.sqrt(0.5)).view(np.int64))


@inlined
def _advance(words: Any) -> Any:
    """The next bits of each generator, and their words after that."""
    a, b, c, counter = words
    bits = a + b + counter
    return bits, (b ^ (b >> 11), c + (c << 3), ((c << 24) | (c >> 40)) + bits, counter + 1)


@inlined
def _polynomial(coefficients: tuple[float, ...], x: Any) -> Any:
    value = spread(coefficients[0])
    for i in range(1, len(coefficients)):
        value = value * x + coefficients[i]
    return value


@inlined
def _log_uniform(bits: Any) -> Any:
    """The logarithm of bits / 2^64, as that of 2^k m with m within a factor sqrt(2) of 1."""
    number = bits_of(to_doubles((bits >> 1) | 1))
    k = (number - _ROOT_HALF) >> 52
    m = from_bits(number - (k << 52))
    x = (m - 1.0) / (m + 1.0)
    return (to_doubles(k) - 63.0) * math.log(2) + (x + x) * _polynomial(_ARTANH_OVER_X, x * x)


@inlined
def _normal_pairs(radius_bits: Any, angle_bits: Any) -> Any:
    radius = square_root(-2.0 * _log_uniform(radius_bits))
    x = to_doubles(angle_bits) * (math.pi / 2.0**65)  # A quarter of the angle, then doubled twice
    sin, cos = x * _polynomial(_SINE_OVER_X, x * x), _polynomial(_COSINE, x * x)
    sin, cos = (sin + sin) * cos, 1.0 - (sin + sin) * sin
    return radius * (1.0 - (sin + sin) * sin), radius * ((sin + sin) * cos)


@inlined
def _words(state: State) -> Any:
    return load(state, 0), load(state, WIDTH), load(state, 2 * WIDTH), load(state, 3 * WIDTH)


@inlined
def _keep(state: State, words: Any) -> None:
    for i in range(4):
        store(state, i * WIDTH, words[i])


@step
def fill_normal(state: State, out: Floats) -> None:
    """Standard normal draws, on to the next multiple of 2 WIDTH."""
    words = _words(state)
    for at in range(0, out.size, 2 * WIDTH):
        radius_bits, words = _advance(words)
        angle_bits, words = _advance(words)
        first, second = _normal_pairs(radius_bits, angle_bits)
        store(out, at, first)
        store(out, at + WIDTH, second)
    _keep(state, words)


@step
def fill_uniform(state: State, out: Floats) -> None:
    """WIDTH draws from (0, 1]."""
    bits, words = _advance(_words(state))
    store(out, 0, to_doubles((bits >> 11) + 1) * 2.0**-53)
    _keep(state, words)


@kernel
def fill(state: State, out: Floats) -> None:
    fill_normal(state, out)


@kernel
def autoregress(columns: Floats, rho: float) -> None:
    """Turn independent columns (the rows of `columns`) into a Toeplitz design, in place."""
    innovation = math.sqrt(1 - rho * rho)
    for j in range(1, len(columns)):
        previous, current = columns[j - 1], columns[j]
        for i in range(len(current)):
            current[i] = rho * previous[i] + innovation * current[i]


@kernel
def add_common_factor(columns: Floats, own: float, common: Floats) -> None:
    """Replace each column by own * column + common, in place."""
    for j in range(len(columns)):
        current = columns[j]
        for i in range(len(current)):
            current[i] = own * current[i] + common[i]
