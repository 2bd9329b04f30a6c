"""Importance sampling for the tail of max_j |x_j'g|, with g standard normal.

A draw conditions on one |x_j'g| exceeding a level, with j chosen in proportion to the chance of
that. Weighting it by one over the number of columns that exceed the level makes it a draw from
the union of those events. Where the columns exceed it all together, that gains little. Level 0
then asks for plain draws, stratified along the direction that the columns share.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from simstudy.arrays import WIDTH, Floats, aligned, padded
from simstudy.kernels.bundles import bundle
from simstudy.kernels.jit import inlined, kernel, step
from simstudy.kernels.lanes import above, larger, load, magnitude, spread, store, total
from simstudy.kernels.normal import State, fill_normal, fill_uniform
from simstudy.kernels.vectors import add_multiple, dot, peak, set_multiple

_SINGLES = 2 * WIDTH  # Single-precision numbers in one vector
TILE = 2 * _SINGLES  # Draws come in multiples of this.
MOST_AT_ONCE = 16 * TILE
_BLOCK = 6  # Columns whose running sums fit in the registers of AVX2
_MEAN_ALONG = 1.5  # The mean of a plain draw's part along the shared direction
HEAVIEST_PLAIN = 1.5  # No plain draw has more weight, given _MEAN_ALONG.


@bundle
class Sampler(NamedTuple):
    """The products are in single precision, whose error is far below that of sampling."""

    Z: Floats
    n: int
    sds: Floats  # Of each x_j'g: at most 1, and 0 in the padding
    cumulative: Floats  # The running sum of the columns' chances of exceeding the level
    direction: Floats  # The unit vector that the columns share most
    uniforms: Floats
    draw: Floats
    tiles: Floats  # A vector of draws each, side by side
    block: Floats  # Some columns, scaled and in single precision
    maxima: Floats  # Each draw's largest |x_j'g|
    counts: Floats  # Each draw's number of columns beyond the level


def new_sampler(Z: Floats, n: int) -> Sampler:
    p, length = Z.shape
    return Sampler(
        Z,
        n,
        sds=np.zeros(p),
        cumulative=np.empty(p),
        direction=np.empty(length),
        uniforms=np.empty(WIDTH),
        draw=np.empty(padded(n, _SINGLES)),
        tiles=aligned(MOST_AT_ONCE // _SINGLES, n, WIDTH).view(np.float32),
        block=np.empty((_BLOCK, length), np.float32),
        maxima=np.empty(MOST_AT_ONCE, np.float32),
        counts=np.empty(MOST_AT_ONCE, np.float32),
    )


@kernel
def level_for(sds: Floats, mass: float, cumulative: Floats) -> float:
    """A level that about `mass` columns exceed on average, or else one below 1."""
    level = math.sqrt(2 * math.log(max(len(sds) / mass, 1.0)))
    for attempt in range(50):
        expected, chance = 0.0, 0.0
        for j in range(len(sds)):
            if j == 0 or sds[j] != sds[j - 1]:
                chance = math.erfc(level / sds[j] / math.sqrt(2)) if sds[j] > 0 else 0.0
            expected += chance
            cumulative[j] = expected
        if level < 1 or abs(expected - mass) < 0.01 * mass or attempt == 49:
            break
        level = max(level + math.log(expected / mass) / (level + 1), level / 2)
    return level


@step
def _push_beyond(sampler: Sampler, level: float, stratum: int, strata: int) -> float:
    """Move the draw along one column until that exceeds the level. Returns the draw's weight.

    The excess comes from one stratum of Rayleigh's tail, which is close to the normal one.
    """
    cumulative, low, length = sampler.cumulative, 0, len(sampler.cumulative)
    point = sampler.uniforms[0] * cumulative[-1]
    while length > 1:  # Bisect for the column whose share of the running sum holds the point.
        half = length // 2
        is_beyond = cumulative[low + half - 1] < point
        low += half * is_beyond  # The processor could not predict an `if` here.
        length -= half
    column, start, root = sampler.Z[low], level / sampler.sds[low], math.sqrt(sampler.n)
    value = math.sqrt(start**2 - 2 * math.log((stratum + sampler.uniforms[1]) / strata))
    shift = value - dot(column, sampler.draw, sampler.n) / root
    add_multiple(sampler.draw, shift / root, column, sampler.n)
    chance = cumulative[low] - (cumulative[low - 1] if low else 0.0)
    return math.sqrt(2 / math.pi) * math.exp(-(start**2) / 2) / chance / value * cumulative[-1]


@step
def _place_along(sampler: Sampler, stratum: int, strata: int) -> float:
    """Take the part along the direction from a stratum of an exponential law: the draw's weight."""
    value = -_MEAN_ALONG * math.log((stratum + sampler.uniforms[1]) / strata)
    shift = value - dot(sampler.direction, sampler.draw, sampler.n)
    add_multiple(sampler.draw, shift, sampler.direction, sampler.n)
    return _MEAN_ALONG * math.sqrt(2 / math.pi) * math.exp(value / _MEAN_ALONG - value**2 / 2)


@inlined
def _tally(sampler: Sampler, at: int, level: Any, a: Any, b: Any, c: Any) -> None:
    a, b, c = magnitude(a), magnitude(b), magnitude(c)
    store(sampler.maxima, at, larger(larger(a, b), larger(c, load(sampler.maxima, at))))
    beyond = (above(a, level) + above(b, level)) + above(c, level)
    store(sampler.counts, at, load(sampler.counts, at) + beyond)


@step
def _multiply(sampler: Sampler, count: int, level: float) -> None:
    """Each draw's largest |x_j'g|, and its number of columns beyond the level."""
    block, zero, p = sampler.block, spread(np.float32(0)), len(sampler.Z)
    for first in range(0, p, _BLOCK):
        for j in range(first, first + _BLOCK):  # Past the last column come zeros.
            multiple = sampler.sds[j] / math.sqrt(sampler.n) if j < p else 0.0
            set_multiple(block[j - first], multiple, sampler.Z[min(j, p - 1)], sampler.n)
        for start in range(0, count, _SINGLES):
            tile = sampler.tiles[start // _SINGLES]
            a = b = c = d = e = f = zero
            for i in range(sampler.n):
                draws = load(tile, i * _SINGLES)
                a, b = a + block[0, i] * draws, b + block[1, i] * draws
                c, d = c + block[2, i] * draws, d + block[3, i] * draws
                e, f = e + block[4, i] * draws, f + block[5, i] * draws
            _tally(sampler, start, level, a, b, c)
            _tally(sampler, start, level, d, e, f)


@kernel
def draw(state: State, sampler: Sampler, level: float, maxima: Floats, weights: Floats) -> None:
    """Maxima, and weights whose mean over those beyond any higher level is the chance of that."""
    count = len(maxima)
    for row in range(count):
        fill_normal(state, sampler.draw)
        fill_uniform(state, sampler.uniforms)
        if level > 0:
            weights[row] = _push_beyond(sampler, level, row, count)
        else:
            weights[row] = _place_along(sampler, row, count)
        tile, lane = sampler.tiles[row // _SINGLES], row % _SINGLES
        for i in range(sampler.n):
            tile[i, lane] = sampler.draw[i]
        sampler.maxima[row] = sampler.counts[row] = 0
    _multiply(sampler, count, level)
    for row in range(count):
        maxima[row] = sampler.maxima[row]
        if level > 0:
            weights[row] /= max(sampler.counts[row], 1.0)


@inlined
def _chance_above(maxima: Floats, weights: Floats, point: float) -> float:
    sums = spread(0.0)
    for at in range(0, len(maxima), WIDTH):
        sums = sums + above(load(maxima, at), point) * load(weights, at)
    return total(sums) / len(maxima)


@kernel
def estimate(maxima: Floats, weights: Floats, alpha: float) -> tuple[float, float, float]:
    """The upper quantile, the variance of the chance beyond it, and the chance of any draw."""
    low, high = 0.0, peak(maxima)
    for _ in range(24):  # As many halvings as the maxima have bits
        middle = (low + high) / 2
        if _chance_above(maxima, weights, middle) > alpha:
            low = middle
        else:
            high = middle
    squares = 0.0
    before = weights[0] if maxima[0] > low else 0.0
    for row in range(1, len(maxima)):  # Neighbours come from neighbouring strata.
        share = weights[row] if maxima[row] > low else 0.0
        squares += (share - before) ** 2
        before = share
    return high, squares / 2 / len(maxima) ** 2, _chance_above(maxima, weights, -1.0)
