"""What a worker process does before its first task. It imports little, so that it runs early."""

import gc
import os
import signal
import sys
import threading
import time


def set_up(parent: int) -> None:
    """Leave Ctrl-C to the parent, keep its output clean, and do not outlive it."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    gc.set_threshold(50_000)  # Imports make many objects and no garbage.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    sys.stdout = sys.stderr
    if os.getppid() == parent or os.name != "nt":  # On Windows a launcher may stand between.
        threading.Thread(target=watch, daemon=True).start()
