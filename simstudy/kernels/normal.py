"""Random numbers: NumPy's SFC64 bit generator, inlined, under Marsaglia and Tsang's ziggurat.

Drawing X is the floor of every study's time, and this is several times faster than calling NumPy.
It also keeps the streams fixed when NumPy changes its own.
"""

import math

import numpy as np
from numpy.typing import NDArray

from simstudy.arrays import Floats
from simstudy.kernels.jit import inlined, kernel, step

State = NDArray[np.uint64]
Words = tuple[np.uint64, np.uint64, np.uint64, np.uint64]

_LAYERS = 1024
_TAIL_START = 4.038849846109505  # Makes the 1024 layers equal in area.


def _layer_edges() -> Floats:
    height = math.exp(-(_TAIL_START**2) / 2)
    area = _TAIL_START * height + math.sqrt(math.pi / 2) * math.erfc(_TAIL_START / math.sqrt(2))
    edges = [area / height, _TAIL_START]
    while len(edges) < _LAYERS:
        height += area / edges[-1]
        edges.append(math.sqrt(-2 * math.log(height)))
    return np.array([*edges, 0.0])


EDGES = _layer_edges()
HEIGHTS = np.exp(-(EDGES**2) / 2)


@inlined
def _advance(words: Words) -> tuple[np.uint64, Words]:
    a, b, c, counter = words
    bits = a + b + counter
    rotated = (c << np.uint64(24)) | (c >> np.uint64(40))
    following = b ^ (b >> np.uint64(11)), c + (c << np.uint64(3)), rotated + bits
    return bits, (following[0], following[1], following[2], counter + np.uint64(1))


@step
def uniform(state: State) -> float:
    """A draw from (0, 1]."""
    bits, words = _advance((state[0], state[1], state[2], state[3]))
    state[0], state[1], state[2], state[3] = words
    return (np.int64(bits >> np.uint64(11)) + 1) * 2.0**-53


@step
def tail(state: State, level: float) -> float:
    """A standard normal draw given that it exceeds `level` >= 0, by Robert's rejection method."""
    rate = (level + math.sqrt(level * level + 4)) / 2
    value = level
    for _ in range(1000):  # At least three tries in four succeed.
        value = level - math.log(uniform(state)) / rate
        if -2 * math.log(uniform(state)) >= (value - rate) ** 2:
            break
    return value


@step
def _beyond_core(state: State, layer: int, value: float) -> float:
    """Settle a draw at the ragged end of its layer; NaN rejects it."""
    if layer == 0:
        return math.copysign(tail(state, _TAIL_START), value)
    height = HEIGHTS[layer] + uniform(state) * (HEIGHTS[layer + 1] - HEIGHTS[layer])
    return value if height < math.exp(-value * value / 2) else math.nan


@kernel
def fill(state: State, out: Floats) -> None:
    """Fill `out` with standard normal draws."""
    words = (state[0], state[1], state[2], state[3])
    filled = 0
    while filled < len(out):
        bits, words = _advance(words)
        layer = np.int64(bits & np.uint64(_LAYERS - 1))
        value = (np.int64(bits) >> 11) * 2.0**-52 * EDGES[layer]
        if abs(value) >= EDGES[layer + 1]:
            state[0], state[1], state[2], state[3] = words
            value = _beyond_core(state, int(layer), value)
            words = (state[0], state[1], state[2], state[3])
            if math.isnan(value):
                continue
        out[np.uint64(filled)] = value
        filled += 1
    state[0], state[1], state[2], state[3] = words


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
