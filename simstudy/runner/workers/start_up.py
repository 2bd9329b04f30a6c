"""What a worker process does before its first task. It imports little, so that it runs early."""

import ctypes
import os
import signal
import sys
import threading
from contextlib import suppress
from multiprocessing.shared_memory import SharedMemory
from typing import Any

from simstudy.core.memory import tune_memory
from simstudy.usercode.supervision import Beacon

ENVIRONMENT = {
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "VECLIB_MAXIMUM_THREADS": "1",
    "ARROW_DEFAULT_MEMORY_POOL": "system",
    "PYTHONFAULTHANDLER": "",  # A crash is recorded with its fit, not printed.
}

beacon: Beacon  # In memory that this worker shares with its parent
_memory: Any


def set_up(memory_name: str, lifeline: Any, environment: dict[str, str]) -> None:
    """`lifeline` is a pipe on which nothing is sent. It closes when the parent ends."""
    global beacon, _memory
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent decides what Ctrl-C does.
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    if sys.platform != "win32":
        os.setpgid(0, 0)  # The processes that a user's code starts can then be killed with it.
    os.environ.clear()
    os.environ.update(environment)
    sys.stdout = sys.stderr  # Standard output is for tables.
    tune_memory()
    _end_with_parent(lifeline)
    _memory = SharedMemory(memory_name)
    # By address, since memory that has a view on it cannot be closed at exit
    beacon = Beacon.from_address(ctypes.addressof(Beacon.from_buffer(_memory.buf)))
    beacon.pid = os.getpid()


def _end_with_parent(lifeline: Any) -> None:
    def watch() -> None:
        with suppress(EOFError, OSError):
            lifeline.recv_bytes()
        kill_family(os.getpid())

    threading.Thread(target=watch, daemon=True).start()
    if sys.platform == "linux":
        import fcntl

        # The thread cannot act while compiled code holds Python's lock, but a signal can.
        fcntl.fcntl(lifeline.fileno(), fcntl.F_SETOWN, -os.getpid())
        fcntl.fcntl(lifeline.fileno(), fcntl.F_SETSIG, signal.SIGKILL)
        fcntl.fcntl(lifeline.fileno(), fcntl.F_SETFL, os.O_ASYNC)


def kill_family(worker: int) -> None:
    """Kill a worker and the processes that it has started."""
    if sys.platform == "win32":
        import psutil

        with suppress(psutil.Error):
            process = psutil.Process(worker)
            for member in [*process.children(recursive=True), process]:
                with suppress(psutil.Error):
                    member.kill()
    else:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(worker, signal.SIGKILL)
