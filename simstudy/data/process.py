"""Data-generating processes, and samples from several that share one X."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from simstudy.arrays import Floats, Ints, Sparse
from simstudy.core.component import Layout
from simstudy.core.streams import Streams
from simstudy.data.designs import Design
from simstudy.data.noise import Noise


class Process(NamedTuple):
    """y = X (C * direction) + sigma * noise"""

    layout: Layout
    design: Design
    direction: Floats
    C: float
    noise: Noise
    sigma: float
    means: Floats | None = None  # Of the columns, if a measure needs them

    @property
    def theta(self) -> Floats:
        return self.C * self.direction + 0.0

    @property
    def noise_sd(self) -> float:
        return self.sigma * self.noise.moments()[1]

    @property
    def noise_mean(self) -> float:
        """A raw law's mean is part of f."""
        return self.sigma * self.noise.moments()[0]

    def draw_columns(self, streams: Streams) -> Floats:
        n, p, _ = self.layout
        return self.design.draw(n, p, streams.stream("X", n, p, self.design.key))


class Population:
    """Processes with the same design and size. Arrays have a row for each."""

    def __init__(self, processes: Sequence[Process]) -> None:
        self.first = processes[0]
        self.layout, self.design = self.first.layout, self.first.design
        firsts, direction_of = _distinct([one.direction.tobytes() for one in processes])
        directions = np.array([processes[row].direction for row in firsts])
        used = np.flatnonzero(directions.any(axis=0))
        # Picking out more than a quarter of the columns would cost more than it saves.
        self._used = used if len(used) <= self.layout.p / 4 else slice(None)
        self._directions = directions[:, self._used]
        laws, noise_of = _distinct([one.noise.key for one in processes])
        self._noises = [processes[row].noise for row in laws]
        self.sigmas = np.array([one.noise_sd for one in processes])
        # Each response mixes one signal, a vector of ones (for the noise's mean), and one noise.
        rows, ones = np.arange(len(processes)), len(firsts)
        f = np.zeros((len(processes), ones + 1 + len(laws)))
        f[rows, direction_of] = strengths = np.array([one.C for one in processes])
        f[:, ones] = self.intercepts = np.array([one.noise_mean for one in processes])
        self.mixes = f.copy()
        self.mixes[rows, ones + 1 + noise_of] = self.sigmas
        # Each f is a multiple of one of a few shapes.
        shifted = f[:, ones] != 0
        self.multiples = np.where(shifted, 1.0, strengths)
        shapes = np.where(shifted[:, None], f, np.eye(f.shape[1])[direction_of])
        firsts, self.shape_of = _distinct([shape.tobytes() for shape in shapes])
        self._shape_directions = directions[direction_of[firsts]]
        self._all_mixes = np.vstack([self.mixes, f, shapes[firsts]])
        self.thetas = np.array([one.theta for one in processes])
        self.totals = np.column_stack([(self.thetas**2).sum(1), (self.thetas != 0).sum(1)])

    @cached_property
    def signal_variances(self) -> Floats:
        """theta' Sigma theta"""
        return (self.thetas * self.design.covariance_times(self.thetas)).sum(axis=1)

    @cached_property
    def rankings(self) -> Sparse:
        """For each shape, its non-zero columns by falling |theta_j| * SD(x_j)."""
        sizes = np.abs(self._shape_directions) * np.sqrt(self.design.variances(self.layout.p))
        return Sparse.of_supports(
            [np.argsort(-size, kind="stable")[: np.count_nonzero(size)] for size in sizes]
        )

    def sample(self, columns: Floats, streams: Streams) -> "Sample":
        vectors, ones = np.empty((self.mixes.shape[1], self.layout.n)), len(self._directions)
        used = columns[self._used]
        for row in range(ones):  # One product of matrices would first copy X.
            self._directions[row].dot(used, out=vectors[row])
        vectors[ones] = 1.0
        for row, noise in enumerate(self._noises, ones + 1):
            vectors[row] = noise.draw(self.layout, columns, streams)
        mixed, count = self._all_mixes.dot(vectors), len(self.mixes)
        Y, F, shapes = mixed[:count], mixed[count : 2 * count], mixed[2 * count :]
        return Sample(self, streams, columns, vectors, shapes, F, Y)


def _distinct(keys: Sequence[object]) -> tuple[list[int], Ints]:
    """Where each distinct key first stands, and which of them each key is."""
    numbers: dict[object, int] = {}
    which = [numbers.setdefault(key, len(numbers)) for key in keys]
    return [which.index(number) for number in range(len(numbers))], np.array(which)


@dataclass
class Sample:
    """One X and its responses. Nothing may write to these arrays."""

    population: Population
    streams: Streams
    columns: Floats  # X transposed
    vectors: Floats  # What `population.mixes` makes Y of
    shapes: Floats  # What F is multiples of
    F: Floats
    Y: Floats

    @cached_property
    def validation(self) -> "Sample":
        """An independent sample of the same size."""
        streams = self.streams.within("validation")
        return self.population.sample(self.population.first.draw_columns(streams), streams)
