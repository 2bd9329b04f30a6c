"""Drawing the responses of many linear processes that share one X.

Each response is a mix of a few vectors: one for each direction of theta, a vector of ones, and one
for each noise law. So a grid of 40 values of C costs hardly more than a single one.
"""

import math
from collections.abc import Hashable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from simstudy.arrays import Floats, Ints, Sparse
from simstudy.core.memo import Memo
from simstudy.core.signals import Signals
from simstudy.core.streams import Streams
from simstudy.data.base import TEST_ROWS, NewRows, Population, Sample, ranked
from simstudy.usercode.plugin import Plugin

if TYPE_CHECKING:
    from simstudy.data.linear import LinearProcess


class LinearPopulation(Population):
    def __init__(self, processes: Sequence["LinearProcess"]) -> None:
        self.first, self.design = processes[0], processes[0].parts.design
        self.layout, parts = self.first.layout, [one.parts for one in processes]
        keys = [one.redrawn.key if one.redrawn else one.direction.tobytes() for one in parts]
        firsts, self.direction_of = _distinct(keys)
        self._sources = [parts[row] for row in firsts]
        laws, self.noise_of = _distinct([one.noise.key for one in parts])
        self.noises = [parts[row].noise for row in laws]
        self.strengths = np.array([one.C for one in processes])
        self.intercepts = np.array([one.intercept for one in parts])
        self.noise_means, self.noise_sds = np.array([one.noise.moments() for one in parts]).T
        self._levels = np.array([one.sigma for one in processes], float)  # NaN where snr sets it
        self._snrs = np.array([one.snr for one in processes], float)

    @cached_property
    def _lasting_thetas(self) -> "_Thetas":
        return _Thetas(self, np.array([source.direction for source in self._sources]))

    @cached_property
    def _lasting_mixes(self) -> "_Mixes":
        return _Mixes(self, self._levels)

    @cached_property
    def sds(self) -> Floats:
        return np.sqrt(self.design.variances(self.layout.p))

    def sample(self, shared: Floats, streams: Streams) -> Sample:
        if self.first.parts.redrawn is None:
            return LinearSample(self, self._lasting_thetas, self._lasting_mixes, shared, streams)
        models = [source.redrawn for source in self._sources if source.redrawn]
        thetas = _Thetas(self, np.array([model.draw(self.layout, streams) for model in models]))
        if np.isnan(self._snrs).all():
            mixes = self._lasting_mixes
        else:
            by_snr = np.sqrt(thetas.signal_variances / self._snrs) / self.noise_sds
            mixes = _Mixes(self, np.where(np.isnan(self._snrs), self._levels, by_snr))
        sample = LinearSample(self, thetas, mixes, shared, streams)
        sample.drawn_thetas = thetas.sparse()
        return sample


class _Thetas:
    """The true coefficients: each response's is a multiple of one of a few directions."""

    def __init__(self, population: LinearPopulation, directions: Floats) -> None:
        self._population, self.directions = population, directions
        used = np.flatnonzero(directions.any(axis=0))
        # Picking out more than a quarter of the columns would cost more than it saves.
        self.used = used if len(used) <= population.layout.p / 4 else slice(None)
        self.on_used = directions[:, self.used]
        self._values = population.strengths[:, None] * self.on_used[population.direction_of] + 0.0
        self.dense = np.zeros((len(self._values), population.layout.p))
        self.dense[:, self.used] = self._values
        self.totals = np.column_stack([(self._values**2).sum(1), (self._values != 0).sum(1)])

    def sparse(self) -> Sparse:
        on_used = Sparse.from_dense(self._values)
        columns = np.arange(self._population.layout.p, dtype=np.int32)[self.used]
        return on_used._replace(support=columns[on_used.support])

    @cached_property
    def signal_variances(self) -> Floats:
        """theta' Sigma theta"""
        return (self.dense * self._population.design.covariance_times(self.dense)).sum(axis=1)

    @cached_property
    def rankings(self) -> Sparse:
        """For each direction, its columns by falling |theta_j| * SD(x_j)."""
        return ranked(np.abs(self.directions) * self._population.sds)


class _Mixes:
    """How much of each vector goes into each y, each f, and each of the shapes that f has."""

    def __init__(self, population: LinearPopulation, levels: Floats) -> None:
        """`levels` are the values of the setting `sigma`."""
        direction_of, rows = population.direction_of, np.arange(len(levels))
        ones = direction_of.max() + 1  # The place of the vector of ones
        self.sigmas = levels * population.noise_sds
        self.intercepts = population.intercepts + levels * population.noise_means
        of_f = np.zeros((len(rows), ones + 1 + len(population.noises)))
        of_f[rows, direction_of], of_f[:, ones] = population.strengths, self.intercepts
        self.of_y = of_f.copy()
        self.of_y[rows, ones + 1 + population.noise_of] = self.sigmas
        # With no intercept, every f of one direction is a multiple of the same shape.
        is_shifted = self.intercepts != 0
        self.multiples = np.where(is_shifted, 1.0, population.strengths)
        of_shapes = np.where(is_shifted[:, None], of_f, np.eye(of_f.shape[1])[direction_of])
        firsts, self.shape_of = _distinct([mix.tobytes() for mix in of_shapes])
        self.direction_of_shape = direction_of[firsts]
        self.of_all = np.vstack([self.of_y, of_f, of_shapes[firsts]])


class LinearSample(Sample):
    def __init__(
        self,
        population: LinearPopulation,
        thetas: _Thetas,
        mixes: _Mixes,
        Xt: Floats,
        streams: Streams,
    ) -> None:
        self._population, self._thetas, self._mixes = population, thetas, mixes
        self._streams, self._new_rows = streams, Memo()
        self.offers, self.Xt, self.sigmas = population.first.offers, Xt, mixes.sigmas
        self.thetas, self.totals = thetas.dense, thetas.totals
        vectors = self._vectors()
        mixed, count = mixes.of_all.dot(vectors), len(mixes.of_y)
        self.Y, self.F, self._shapes = mixed[:count], mixed[count : 2 * count], mixed[2 * count :]
        self.factors = mixes.of_y, vectors

    def _vectors(self) -> Floats:
        """X times each direction, then ones, then each law's noise."""
        population, directions, n = self._population, self._thetas.on_used, self.Xt.shape[1]
        layout, ones = population.layout._replace(n=n), len(directions)
        vectors, used = np.empty((self._mixes.of_y.shape[1], n)), self.Xt[self._thetas.used]
        for row in range(ones):  # One product of matrices would first copy X.
            directions[row].dot(used, out=vectors[row])
        vectors[ones] = 1.0
        for row, noise in enumerate(population.noises, ones + 1):
            vectors[row] = noise.draw(layout, self.Xt, self._streams)
        return vectors

    def signals(self) -> Signals:
        mixes, rankings = self._mixes, self._thetas.rankings
        if len(mixes.direction_of_shape) > len(rankings.sizes):  # Some directions have several.
            rankings = Sparse.of_supports(
                [rankings.row(one)[0] for one in mixes.direction_of_shape]
            )
        return Signals(self._shapes, rankings, mixes.shape_of, mixes.multiples, self.thetas)

    def validation(self) -> NewRows:
        return self._new_rows.shared(
            "validation", lambda: self._draw(self.Xt.shape[1], "validation")
        )

    def test(self, rows: int = TEST_ROWS) -> NewRows:
        def draw() -> NewRows:
            population, n = self._population, self.Xt.shape[1]
            parts = [population.design, *population.noises]
            if not (
                population.design.sizes().get("n") or any(isinstance(one, Plugin) for one in parts)
            ):
                return self._draw(rows, "test")
            # A real matrix or a user's code is known to work only for n rows at a time.
            samples = [self._draw(n, "test", number) for number in range(math.ceil(rows / n))]
            return NewRows(*map(np.hstack, zip(*samples, strict=True)))

        return self._new_rows.shared(rows, draw)

    def _draw(self, n: int, *names: object) -> NewRows:
        streams = self._streams.within(*names)
        Xt = self._population.first.draw_rows(n, streams)
        sample = LinearSample(self._population, self._thetas, self._mixes, Xt, streams)
        return NewRows(Xt, sample.Y, sample.F)

    def covariance_times(self, vectors: Floats) -> Floats:
        return self._population.design.covariance_times(vectors)

    def variances(self) -> Floats:
        return self._population.design.variances(len(self.Xt))

    def model_errors(self, coef: Floats, offsets: Floats) -> Floats:
        errors, means = coef - self.thetas, self._population.first.means
        assert means is not None  # A measure that calls this declares `test_f` among its needs.
        at_the_means = offsets - self._mixes.intercepts + errors @ means
        return (errors * self.covariance_times(errors)).sum(axis=1) + at_the_means**2

    def signal_variances(self) -> Floats:
        if "covariance" in self.offers:
            return self._thetas.signal_variances
        return np.var(self.test().F, axis=1)


def _distinct(keys: Sequence[Hashable]) -> tuple[list[int], Ints]:
    """Where each distinct key first stands, and which of them each key is."""
    numbers: dict[Hashable, int] = {}
    which = [numbers.setdefault(key, len(numbers)) for key in keys]
    return [which.index(number) for number in range(len(numbers))], np.array(which)
