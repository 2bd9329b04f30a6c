"""Holding BLAS to one thread, since the bits of a matrix product depend on their number."""

import sys
from contextlib import AbstractContextManager
from functools import lru_cache

from threadpoolctl import ThreadpoolController


@lru_cache(maxsize=1)
def _thread_pools(modules_loaded: int) -> ThreadpoolController:
    """Finding them takes as long as a few data sets, and only an import can add one."""
    return ThreadpoolController()


def one_thread() -> AbstractContextManager[object]:
    """The limit holds from the call, and is lifted on leaving the `with` block if there is one."""
    return _thread_pools(len(sys.modules)).limit(limits=1)
