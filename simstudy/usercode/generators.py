"""The global random generators that users' code is likely to draw from."""

import random
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import numpy as np

from simstudy import kernels

_OPTIONAL_LIBRARIES = {"numba", "torch", "rpy2.robjects"}
_already_preserved = ContextVar("already_preserved", default=False)


def libraries_loaded() -> set[str]:
    """Those with a generator of their own. Seeding never imports one."""
    return sys.modules.keys() & _OPTIONAL_LIBRARIES


def seed_all(seed: int) -> set[str]:
    """Seed each with another number, as several use one algorithm. Returns `libraries_loaded`."""
    libraries = libraries_loaded()
    np.random.seed(seed)
    random.seed(seed + 1)
    if "numba" in libraries:
        kernels.seeding.seed_generators((seed + 2) % 2**32, (seed + 3) % 2**32)
    if "torch" in libraries:
        sys.modules["torch"].default_generator.manual_seed(seed + 4)
    if "rpy2.robjects" in libraries:
        sys.modules["rpy2.robjects"].baseenv["set.seed"]((seed + 5) % 2**31)
    return libraries


@contextmanager
def preserved() -> Iterator[None]:
    """Leave NumPy's and Python's generators as the calling program had them."""
    if _already_preserved.get():
        yield
        return
    numpys, pythons = np.random.get_state(), random.getstate()
    token = _already_preserved.set(True)
    try:
        yield
    finally:
        _already_preserved.reset(token)
        np.random.set_state(numpys)
        random.setstate(pythons)
