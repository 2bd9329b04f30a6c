"""What a worker process does before its first task. It imports little, so that it runs early."""

import os
import signal
import sys
import threading
import time

from simstudy.core.memory import tune_memory

ENVIRONMENT = {
    **{f"{name}_NUM_THREADS": "1" for name in ("OMP", "OPENBLAS", "MKL")},
    "VECLIB_MAXIMUM_THREADS": "1",
    "ARROW_DEFAULT_MEMORY_POOL": "system",
}


def settle_in() -> None:
    """Leave Ctrl-C to the parent, and keep its output clean."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    sys.stdout = sys.stderr
    tune_memory()


def set_up(parent: int) -> None:
    """For a worker that would otherwise outlive its parent."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    settle_in()
    if os.getppid() == parent or os.name != "nt":  # On Windows a launcher may stand between.
        threading.Thread(target=watch, daemon=True).start()
