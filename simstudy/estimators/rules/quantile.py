"""The quantile of the score 2 max_j |x_j'g| over g ~ N(0, I), given X."""

import math
from typing import TYPE_CHECKING

import numpy as np

from simstudy import kernels
from simstudy.arrays import Floats, padded
from simstudy.core.streams import Stream, Streams
from simstudy.estimators.columns import Columns

if TYPE_CHECKING:
    from simstudy.kernels.quantile import Sampler

_PILOT = 256  # A level that may yet prove too high gets no more draws than this.
_MARGIN = 1.3  # The variance must be this many times lower than that of the plain draws.


def analytic_bound(columns: Columns, alpha: float) -> float:
    return 2 * math.sqrt(2 * columns.n * math.log(columns.p / alpha)) * columns.largest_size


def simulated_quantile(columns: Columns, alpha: float, draws: int, streams: Streams) -> float:
    """The (1 - alpha) quantile, at least as precise as from `draws` plain draws."""

    def simulate() -> float:
        largest = columns.largest_size
        if largest == 0:
            return 0.0
        sampler = columns.storage.shared(
            "sampler", lambda: kernels.quantile.new_sampler(columns.Z, columns.n)
        )
        np.divide(columns.sizes, largest, out=sampler.sds[: columns.p])
        quantile = _Search(sampler, streams.stream("quantile"), alpha, draws).quantile()
        return 2 * math.sqrt(columns.n) * largest * quantile

    return columns.shared(("quantile", alpha, draws, streams), simulate)


class _Search:
    """Draws the maximum given that it exceeds a level a little below the quantile.

    Plain draws estimate a chance of alpha with variance alpha (1 - alpha) / draws. These go on
    until theirs is lower.
    """

    def __init__(self, sampler: "Sampler", stream: Stream, alpha: float, draws: int) -> None:
        self._sampler, self._stream, self._alpha, self._draws = sampler, stream, alpha, draws
        self._share: float | None = None

    def quantile(self) -> float:
        sampler, alpha = self._sampler, self._alpha
        mass = 1.4 * alpha  # How many columns exceed the level on average; enough if independent
        while mass < 0.7 or (self._share_of_main_direction() < 0.6 and mass < 3):
            level = kernels.quantile.level_for(sampler.sds, mass, sampler.cumulative)
            if level < 1:
                break
            quantile, chance = self._estimate(level, mass, 1.1 * alpha)
            if chance > 1.1 * alpha:
                return quantile
            # The level was too high: correlated columns tend to exceed it together.
            alone = chance / mass
            mass = max(alpha * (2.2 - 0.7 * alone) / alone, 1.3 * mass)
        # The columns share one strong factor, so plain draws stratified along it do better.
        self._share_of_main_direction()
        return self._estimate(0.0, kernels.quantile.HEAVIEST_PLAIN, 0.0)[0]

    def _estimate(self, level: float, heaviest: float, least: float) -> tuple[float, float]:
        """The quantile, and the chance of the level. It gives up if that is not above `least`."""
        alpha = self._alpha
        found: Floats = np.empty((2, 0))
        allowed = alpha * (1 - alpha) / self._draws / _MARGIN
        count = min(self._draws * heaviest / 5, _PILOT)
        while True:
            found = self._extended(found, level, padded(math.ceil(count), kernels.quantile.TILE))
            quantile, variance, chance = kernels.quantile.estimate(found[0], found[1], alpha)
            count = found.shape[1]
            variance += (heaviest / count) ** 2  # As if one of the heaviest draws had been missed
            if chance <= least or not variance > allowed or count > 100 * self._draws:
                return quantile, chance
            count *= min(variance / allowed, 2)

    def _extended(self, found: Floats, level: float, count: int) -> Floats:
        """A row of `count` maxima and a row of their weights, starting with those found already."""
        every, most = np.empty((2, count)), kernels.quantile.MOST_AT_ONCE
        every[:, : found.shape[1]] = found
        for start in range(found.shape[1], count, most):
            maxima, weights = every[0, start : start + most], every[1, start : start + most]
            kernels.quantile.draw(self._stream.state, self._sampler, level, maxima, weights)
        return every

    def _share_of_main_direction(self) -> float:
        """Point the sampler along the first principal component, and give its share of variance."""
        if self._share is None:
            sampler = self._sampler
            Z, n, sds, direction = sampler.Z, sampler.n, sampler.sds, sampler.direction
            direction[:] = Z[sds.argmax()] / math.sqrt(n)
            for _ in range(3):  # Power iterations
                np.dot(sds**2 * Z.dot(direction), Z, out=direction)
                length = math.sqrt(direction.dot(direction))
                direction /= length
            self._share = length / (n * float(sds.dot(sds)))
        return self._share
