"""Random streams, found by name: no draw depends on what was drawn before or where."""

import hashlib
from typing import NamedTuple

import numpy as np

from simstudy import kernels
from simstudy.arrays import Floats


class Stream:
    """One sequence of random numbers. Use either its own draws or its generator."""

    def __init__(self, key: str) -> None:
        digest = hashlib.blake2b(key.encode(), digest_size=32).digest()
        self.state = np.frombuffer(digest, "<u8").astype(np.uint64)

    def normal(self, *shape: int) -> Floats:
        draws = np.empty(shape)
        kernels.normal.fill(self.state, draws.reshape(-1))
        return draws

    def generator(self) -> np.random.Generator:
        return np.random.Generator(np.random.SFC64(self.state.view(np.uint32)))

    def seed(self) -> int:
        """For libraries that take a 32-bit seed."""
        return int(self.state[0]) % 2**32


class Streams(NamedTuple):
    """The streams that belong to one key, such as a seed and a replication."""

    key: str

    def within(self, *names: object) -> "Streams":
        return Streams(f"{self.key}{names!r}")

    def stream(self, *names: object) -> Stream:
        return Stream(f"{self.key}{names!r}")


def streams_for(seed: int, replication: int | None = None) -> Streams:
    return Streams(f"{seed}:{replication}")
