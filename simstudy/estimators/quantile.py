"""The quantile of the score 2 max_j |x_j'g| over g ~ N(0, I), given X."""

import math

import numpy as np

from simstudy import kernels
from simstudy.arrays import Floats
from simstudy.core.streams import Stream, Streams
from simstudy.estimators.problem import Columns

_FEWEST_DRAWS, _DRAWS_AT_ONCE = 32, 512
_MOST_ROUNDS = 3000  # The mass grows by 30% a round, so any alpha reaches 1 within these.


def analytic_bound(columns: Columns, alpha: float) -> float:
    return 2 * math.sqrt(2 * columns.n * math.log(columns.p / alpha)) * float(columns.sizes.max())


def simulated_quantile(columns: Columns, alpha: float, draws: int, streams: Streams) -> float:
    """The (1 - alpha) quantile, at least as precise as from `draws` plain draws."""

    def simulate() -> float:
        largest = float(columns.sizes.max())
        if largest == 0:
            return 0.0
        sampler = _Sampler(columns, columns.sizes / largest, streams.stream("quantile"))
        return 2 * math.sqrt(columns.n) * largest * sampler.quantile(alpha, draws)

    return columns.shared(("quantile", alpha, draws, streams), simulate)


class _Sampler:
    """Draws the maximum given that it exceeds a level a little below the quantile.

    If `mass` columns exceed that level on average, N such draws estimate a tail chance near alpha
    with variance at most alpha (mass - alpha) / N, against alpha (1 - alpha) / N for plain ones.
    """

    def __init__(self, columns: Columns, sds: Floats, stream: Stream) -> None:
        self._columns, self._sds, self._stream = columns, sds, stream
        self._Z = columns.Z[: columns.p].astype(np.float32)
        if not columns.standardize:
            self._Z *= sds[:, None].astype(np.float32)

    def quantile(self, alpha: float, draws: int) -> float:
        mass = 1.4 * alpha  # Enough for columns that are close to independent
        for _ in range(_MOST_ROUNDS):
            # Both counts leave a margin over what would just match `draws` plain draws.
            needed = draws * ((mass - 0.85 * alpha) / (1 - alpha) if mass < 1 else 1.5)
            maxima, chances = self._draw(mass, max(math.ceil(needed), _FEWEST_DRAWS))
            if chances.sum() > 1.05 * alpha or mass >= 1:
                break
            # The level was too high: correlated columns tend to exceed it together.
            alone = chances.sum() / mass
            mass = max(alpha * (1.9 - 0.5 * alone) / alone, 1.3 * mass)
            mass = mass if mass < 0.7 else 1.0  # Plain draws, which always suffice
        order = maxima.argsort()[::-1]
        beyond = chances[order].cumsum() - chances[order] / 2
        return float(np.interp(alpha, beyond, maxima[order]))

    def _draw(self, mass: float, count: int) -> tuple[Floats, Floats]:
        """Maxima, and the probability that each stands for."""
        columns, root = self._columns, math.sqrt(self._columns.n)
        cumulative, maxima, weights = np.empty(columns.p), np.empty(count), np.empty(count)
        level = kernels.quantile.level_for(self._sds, mass, cumulative)
        for start in range(0, count, _DRAWS_AT_ONCE):
            rows = slice(start, start + _DRAWS_AT_ONCE)
            g = self._stream.normal(len(maxima[rows]), columns.Z.shape[1])
            state = self._stream.state
            kernels.quantile.condition(state, columns.Z, columns.n, self._sds, cumulative, level, g)
            products = (g.astype(np.float32) @ self._Z.T).view(np.int32)
            kernels.quantile.tally(products, level * root, maxima[rows], weights[rows])
        return maxima / root, weights * (cumulative[-1] / count)
