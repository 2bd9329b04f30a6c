"""How kernels are compiled and cached.

Kernels never allocate: callers hand them every array. That lets numba skip reference counting,
which would otherwise cost more than the arithmetic in the small steps.
"""

import contextlib
import hashlib
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numba
from llvmlite import binding
from numba.core import event
from platformdirs import user_cache_path

from simstudy import arrays

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {
    "nogil": True,
    "error_model": "numpy",
    "fastmath": {"contract"},  # The other flags would break the checks for NaN and infinity.
    "no_cfunc_wrapper": True,
    "_nrt": False,
}


def _build_settings() -> list[Any]:
    """All that the machine code depends on, beside its source. Unlike nodes may share a cache."""
    processor = binding.get_host_cpu_name(), binding.get_host_cpu_features().flatten()
    chosen = ("CPU_NAME", "CPU_FEATURES", "ENABLE_AVX", "BOUNDSCHECK", "OPT", "DEBUGINFO_DEFAULT")
    return [numba.__version__, processor, *(getattr(numba.config, name) for name in chosen)]


def _cache_folder() -> Path | None:
    """A folder named after every kernel source, since numba itself misses changes in callees."""
    digest = hashlib.sha256(repr(_build_settings()).encode())
    for source in [*sorted(Path(__file__).parent.glob("*.py")), Path(arrays.__file__)]:
        digest.update(source.read_bytes())
    parent = os.environ.get("NUMBA_CACHE_DIR") or user_cache_path("simstudy")
    folder = Path(parent, f"kernels-{digest.hexdigest()[:16]}")
    with contextlib.suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
    return folder if os.access(folder, os.W_OK) else None


_CACHE = _cache_folder()


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, and keep it on disk.

    Call it with one set of argument types only: processes that compile at the same moment then
    write the same cache entry, and need no lock.
    """
    users_folder = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = str(_CACHE)
    try:
        compiled = numba.njit(cache=_CACHE is not None, **_OPTIONS)(function)
    finally:
        numba.config.CACHE_DIR = users_folder
    return compiled


def step(function: Function, **options: Any) -> Function:
    """Compile a function that only other kernels call."""
    return numba.njit(no_cpython_wrapper=True, **_OPTIONS, **options)(function)


def inlined(function: Function) -> Function:
    """A `step` so small that a call would cost more than its work."""
    return step(function, forceinline=True)


def merged(function: Function) -> Function:
    """A `step` that is compiled only as part of its callers.

    numba compiles everything that a step calls again, so each layer over the solver takes long.
    """
    return step(function, inline="always")


def _say(message: str) -> None:
    clear_line = "\r\x1b[2K" if sys.stderr.isatty() else ""  # A progress bar may stand on it.
    print(clear_line + message, file=sys.stderr)


class _Announcer(event.Listener):
    """Explains the pause when a kernel has to be compiled."""

    announced = False

    def on_start(self, compilation: event.Event) -> None:
        function = compilation.data["dispatcher"].py_func
        if self.announced or not str(function.__module__).startswith("simstudy."):
            return
        self.announced = True
        if _CACHE is None:
            _say("Compiling kernels. Set NUMBA_CACHE_DIR to keep them.")
            return
        # Of several workers that reach the same kernel together, one speaks.
        with contextlib.suppress(OSError):
            (_CACHE / f"{function.__name__}.announced").touch(exist_ok=False)
            _say("Compiling kernels for this machine; this happens once.")

    def on_end(self, compilation: event.Event) -> None:
        pass


event.register("numba:compile", _Announcer())
