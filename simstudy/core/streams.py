"""Random streams, found by name: no draw depends on what was drawn before or where."""

import hashlib
from math import prod
from typing import NamedTuple

import numpy as np

from simstudy import kernels
from simstudy.arrays import WIDTH, Floats, padded


class Stream:
    """One sequence of random numbers. Use either its own draws or its generator."""

    def __init__(self, key: str) -> None:
        digest = hashlib.shake_128(key.encode()).digest(32 * WIDTH)
        self.state = np.frombuffer(bytearray(digest), "<u8")

    def normal(self, *shape: int) -> Floats:
        size = prod(shape)
        draws = np.empty(padded(size, 2 * WIDTH))
        kernels.normal.fill(self.state, draws)
        return draws[:size].reshape(shape)

    def generator(self) -> np.random.Generator:
        return np.random.Generator(np.random.SFC64(self.state[:4].view(np.uint32)))

    def seed(self) -> int:
        """For libraries that take a 32-bit seed."""
        return int(self.state[0]) % 2**32


class Streams(NamedTuple):
    """The streams that belong to one key, such as a seed and a replication."""

    seed: int
    key: str

    def within(self, *names: object) -> "Streams":
        return Streams(self.seed, f"{self.key}{names!r}")

    def of_study(self) -> "Streams":
        """Those that are the same in every replication."""
        return streams_for(self.seed)

    def stream(self, *names: object) -> Stream:
        return Stream(f"{self.key}{names!r}")


def streams_for(seed: int, replication: int | None = None) -> Streams:
    return Streams(seed, f"{seed}:{replication}")
