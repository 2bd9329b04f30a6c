"""The quantile of the score 2 max_j |x_j'g| over g ~ N(0, I), given X."""

import math
from typing import TYPE_CHECKING

import numpy as np

from simstudy import kernels
from simstudy.arrays import Floats, padded
from simstudy.core.streams import Stream, Streams
from simstudy.estimators.problem import Columns

if TYPE_CHECKING:
    from simstudy.kernels.quantile import Sampler

_PILOT = 256  # A level that may yet prove too high gets no more draws than this.
_NO_DRAWS = np.empty((2, 0))
_MOST_ROUNDS = 3000  # The mass grows by 30% a round, so the level falls below 1 within these.
_MARGIN = 1.3  # Over the precision that would just match that of the plain draws


def analytic_bound(columns: Columns, alpha: float) -> float:
    return 2 * math.sqrt(2 * columns.n * math.log(columns.p / alpha)) * columns.largest_size


def simulated_quantile(columns: Columns, alpha: float, draws: int, streams: Streams) -> float:
    """The (1 - alpha) quantile, at least as precise as from `draws` plain draws."""

    def simulate() -> float:
        if (largest := columns.largest_size) == 0:
            return 0.0
        sampler = columns.storage.shared(
            "sampler", lambda: kernels.quantile.new_sampler(columns.Z, columns.n)
        )
        np.divide(columns.sizes, largest, out=sampler.sds[: columns.p])
        quantile = _quantile(sampler, streams.stream("quantile"), alpha, draws)
        return 2 * math.sqrt(columns.n) * largest * quantile

    return columns.shared(("quantile", alpha, draws, streams), simulate)


def _quantile(sampler: "Sampler", stream: Stream, alpha: float, draws: int) -> float:
    """Draw the maximum given that it exceeds a level a little below the quantile.

    On average `mass` columns exceed that level. Plain draws estimate a chance of alpha with
    variance alpha (1 - alpha) / draws, and these go on until theirs is lower.
    """
    allowed, tile = alpha * (1 - alpha) / draws / _MARGIN, kernels.quantile.TILE
    plain = padded(math.ceil(_MARGIN * draws), tile)
    mass = 1.4 * alpha  # Enough for columns that are close to independent
    found, count = _NO_DRAWS, min(draws * alpha / 4, _PILOT)
    for _ in range(_MOST_ROUNDS):
        if found is _NO_DRAWS:
            level = kernels.quantile.level_for(sampler.sds, mass, sampler.cumulative)
        if level < 1 or count > plain:
            break
        found = _more(sampler, stream, level, found, padded(math.ceil(count), tile))
        quantile, variance, chance = kernels.quantile.estimate(found[0], found[1], alpha)
        variance += (mass / found.shape[1]) ** 2  # As if one draw of full weight had been missed
        if chance <= 1.1 * alpha:
            # The level was too high: correlated columns tend to exceed it together.
            alone = chance / mass
            mass = max(alpha * (2.2 - 0.7 * alone) / alone, 1.3 * mass)
            found, count = _NO_DRAWS, min(draws * mass / 3, _PILOT)
        elif variance > allowed:
            count = found.shape[1] * min(variance / allowed, 2)
        else:
            return quantile
    found = _more(sampler, stream, 0.0, _NO_DRAWS, plain)
    return kernels.quantile.estimate(found[0], found[1], alpha)[0]


def _more(sampler: "Sampler", stream: Stream, level: float, found: Floats, count: int) -> Floats:
    """A row of `count` maxima and a row of their weights, starting with those `found` already."""
    every, most = np.empty((2, count)), kernels.quantile.MOST_AT_ONCE
    every[:, : found.shape[1]] = found
    for start in range(found.shape[1], count, most):
        maxima, weights = every[0, start : start + most], every[1, start : start + most]
        kernels.quantile.draw(stream.state, sampler, level, maxima, weights)
    return every
