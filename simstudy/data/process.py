"""Data-generating processes, and samples from several that share one X."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from simstudy.arrays import Floats, Ints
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

    @property
    def theta(self) -> Floats:
        return self.C * self.direction + 0.0

    @property
    def noise_sd(self) -> float:
        return self.sigma * self.noise.moments()[1]

    def draw_columns(self, streams: Streams) -> Floats:
        n, p, _ = self.layout
        return self.design.draw(n, p, streams.stream("X", n, p, self.design.key))


class Population:
    """Processes with the same design and size. Arrays have a row for each."""

    def __init__(self, processes: Sequence[Process]) -> None:
        self.first = processes[0]
        self.layout, self.design = self.first.layout, self.first.design
        shapes, self.direction_of = _distinct([one.direction.tobytes() for one in processes])
        self.directions = [processes[row].direction for row in shapes]
        self._supports = [direction.nonzero()[0] for direction in self.directions]
        laws, noise_of = _distinct([one.noise.key for one in processes])
        self._noises = [processes[row].noise for row in laws]
        self.sigmas = np.array([one.noise_sd for one in processes])
        # Each response mixes one signal, a vector of ones (for the noise's mean), and one noise.
        self.mixes = np.zeros((len(processes), len(shapes) + 1 + len(laws)))
        for mix, one, signal, noise in zip(
            self.mixes, processes, self.direction_of, noise_of, strict=True
        ):
            mix[signal], mix[len(shapes)] = one.C, one.sigma * one.noise.moments()[0]
            mix[len(shapes) + 1 + noise] = one.noise_sd
        self.thetas = np.array([one.theta for one in processes])
        self.totals = np.column_stack([(self.thetas**2).sum(1), (self.thetas != 0).sum(1)])

    @cached_property
    def signal_variances(self) -> Floats:
        """theta' Sigma theta"""
        return (self.thetas * self.design.covariance_times(self.thetas)).sum(axis=1)

    @cached_property
    def rankings(self) -> list[Ints]:
        """For each direction, its non-zero columns by falling |theta_j| * SD(x_j)."""
        sds = np.sqrt(self.design.variances(self.layout.p))
        sizes = [np.abs(direction) * sds for direction in self.directions]
        return [np.argsort(-size, kind="stable")[: np.count_nonzero(size)] for size in sizes]

    def sample(self, columns: Floats, streams: Streams) -> "Sample":
        vectors, count = np.ones((self.mixes.shape[1], self.layout.n)), len(self.directions)
        for row, (direction, support) in enumerate(
            zip(self.directions, self._supports, strict=True)
        ):
            used = slice(None) if len(support) > 50 else support
            vectors[row] = direction[used] @ columns[used]
        for row, noise in enumerate(self._noises, count + 1):
            vectors[row] = noise.draw(self.layout, columns, streams)
        F = self.mixes[:, : count + 1] @ vectors[: count + 1]
        Y = F + self.mixes[:, count + 1 :] @ vectors[count + 1 :]
        return Sample(self, streams, columns, vectors, F, Y)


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
    F: Floats
    Y: Floats

    @property
    def signals(self) -> Floats:
        """X times each direction."""
        return self.vectors[: len(self.population.directions)]

    @cached_property
    def validation(self) -> "Sample":
        """An independent sample of the same size."""
        streams = self.streams.within("validation")
        return self.population.sample(self.population.first.draw_columns(streams), streams)
