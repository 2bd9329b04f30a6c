"""Seeding the generators that users' compiled code draws from, which only compiled code can do."""

import random

import numpy as np

from simstudy.kernels.jit import kernel


@kernel
def seed_generators(for_numpy: int, for_random: int) -> None:
    np.random.seed(for_numpy)
    random.seed(for_random)
