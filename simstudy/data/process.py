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
        laws, self._noise_of = _distinct([one.noise.key for one in processes])
        self._noises = [processes[row].noise for row in laws]
        self.C = np.array([one.C for one in processes])
        self.sigmas = np.array([one.noise_sd for one in processes])
        self._noise_means = np.array([one.sigma * one.noise.moments()[0] for one in processes])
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
        signals = np.array(
            [
                direction @ columns if len(support) > 50 else direction[support] @ columns[support]
                for direction, support in zip(self.directions, self._supports, strict=True)
            ]
        )
        noises = np.array([noise.draw(self.layout, columns, streams) for noise in self._noises])
        F = self.C[:, None] * signals[self.direction_of] + self._noise_means[:, None]
        Y = F + self.sigmas[:, None] * noises[self._noise_of]
        return Sample(self, streams, columns, signals, F, Y)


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
    signals: Floats  # X times each direction
    F: Floats
    Y: Floats

    @cached_property
    def validation(self) -> "Sample":
        """An independent sample of the same size."""
        streams = self.streams.within("validation")
        return self.population.sample(self.population.first.draw_columns(streams), streams)
