"""A quicker start for the command line's workers.

loky is given the standard library's `forkserver` context. Its server loads the numerics once, while
the configs are being read, and each worker is a copy of it.
"""

import multiprocessing
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from simstudy.runner.workers.start_up import ENVIRONMENT

CAN_FORK = sys.platform == "linux"  # The system libraries of macOS do not survive a fork.


@contextmanager
def preloaded_context() -> Iterator[Any]:
    """None where loky should start each worker afresh."""
    if not CAN_FORK:
        yield None
        return
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["simstudy.runner.workers.fork_server_imports"])
    try:
        _start_server()
    except OSError:  # Its socket's path is too long, or cannot be written.
        yield None
        return
    try:
        yield context
    finally:
        _kill_server()


def _start_server() -> None:
    from multiprocessing import forkserver

    # It must find this program's modules, and not a `random.py` in the working folder.
    search_path = [folder for folder in sys.path[1:] if folder]
    search_path.append(os.path.dirname(sys.modules["simstudy"].__path__[0]))  # noqa: PTH120
    own = {"PYTHONSAFEPATH": "1", "PYTHONPATH": os.pathsep.join(search_path)}
    environment = dict(os.environ)
    on_ctrl_c = signal.signal(signal.SIGINT, signal.SIG_IGN)  # The server inherits this.
    os.environ.update(ENVIRONMENT | own)
    try:
        forkserver.ensure_running()
    finally:
        signal.signal(signal.SIGINT, on_ctrl_c)
        os.environ.clear()
        os.environ.update(environment)


def _kill_server() -> None:
    """It would end by itself, but only after it has finished loading."""
    import psutil

    for child in psutil.Process().children():
        with suppress(psutil.Error):
            if "multiprocessing.forkserver" in " ".join(child.cmdline()):
                child.kill()
