"""Where the program starts. It imports little, so that workers get ready while the rest loads."""

import os
import sys
from contextlib import nullcontext

from simstudy.api.options import RunOptions, worker_context

_COMMANDS_WITH_WORKERS = ("run", "reproduce")
_OPTIONS_WITHOUT_WORKERS = ("--dry-run", "--scheduler", "--help", "-h")


def launch() -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Its idle threads would slow the workers.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")  # Arrow's own keeps much more.
    words = [argument.partition("=")[0] for argument in sys.argv[1:]]
    is_run = bool(words) and words[0] in _COMMANDS_WITH_WORKERS
    needs_workers = is_run and not set(words) & set(_OPTIONS_WITHOUT_WORKERS)
    with worker_context(RunOptions()) if needs_workers else nullcontext():
        from simstudy.cli.main import main

        main()
