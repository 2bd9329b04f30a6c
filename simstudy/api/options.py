"""How a run is to be made. It imports little, so that the command line can start workers early."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class RunOptions:
    """The options of `simstudy run`; `run` describes them."""

    reps: int | None = None
    seed: int | None = None
    jobs: int | None = None
    set: Mapping[str, Any] | Iterable[str] = ()
    results: str | Path = "results"
    quiet: bool = False
    fresh: bool = False
    redo: str | Sequence[str] = ()
    max_time: str | float | None = None
    until: str | Mapping[str, float] | None = None
    shard: str | tuple[int, int] | None = None
    scheduler: str | None = None
    timeout: str | float | None = None


def worker_context(options: RunOptions) -> AbstractContextManager[Any]:
    """For the command line, which begins to ready its workers before anything else.

    Entering it a second time finds them under way.
    """
    from simstudy.runner.workers.fork_server import preloaded_context

    return nullcontext() if options.scheduler else preloaded_context()
