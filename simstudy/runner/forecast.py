"""What a run would cost, from a short pilot that stores nothing."""

import math
import time
import tracemalloc
from typing import Any, NamedTuple

from simstudy.core.threads import one_thread
from simstudy.runner.plan import TASK_SECONDS, Queue, plan
from simstudy.runner.session import Session
from simstudy.runner.task import Task, TaskResult, run_task

_PILOT_SECONDS = 1.5
_MOST_PILOTS = 12
_WORKER_BYTES = 220_000_000  # Python, its libraries, and one task's rows


class Forecast(NamedTuple):
    name: str
    scenarios: int
    estimators: int
    replications: int
    rows: int  # Fits, and data sets to diagnose
    to_do: int
    jobs: int
    seconds: float
    memory: int  # Bytes per worker
    disk: int  # Bytes still to be written


def forecast(session: Session, jobs: int) -> Forecast:
    manifest, options = session.expected_manifest(), session.options
    ignored = manifest.current_tables if options.fresh else session.redo
    queues = plan(session.study, manifest, session.folder, options.shard, ignored)
    ordered = sorted(queues, key=_size)
    stride = max(math.ceil(len(queues) / _MOST_PILOTS), 1)
    pilots = ordered[::-stride]  # The largest first
    started = time.perf_counter()
    if pilots:  # The first replication pays for loading the kernels, as each worker will.
        _run_here(Task(ordered[0].work, [0], 0))
    loading = min(time.perf_counter() - started, 1.0)
    costs = [_pilot(queue, _PILOT_SECONDS / len(pilots)) for queue in pilots]
    seconds = disk = 0.0
    for queue in queues:
        nearest = min(
            range(len(pilots)),
            key=lambda i: (pilots[i] is not queue, abs(_size(pilots[i]) - _size(queue))),
        )
        each, written, overhead = costs[nearest]
        share = len(queue) * _size(queue) / _size(pilots[nearest]) * each
        seconds += share
        disk += len(queue) * written * queue.rows_each + overhead * (2 + share / TASK_SECONDS)
    cells = len(manifest.scenarios) * (len(manifest.estimators) + bool(manifest.diagnostics))
    replications = len(range(options.shard.number - 1, manifest.replications, options.shard.of))
    to_do = sum(len(queue) * queue.rows_each for queue in queues)
    sizes = len(manifest.scenarios), len(manifest.estimators), replications, cells * replications
    seconds = 2 * loading + seconds / max(min(jobs, sum(map(len, queues))), 1)
    memory = _peak_memory(pilots[0]) if pilots else 0
    return Forecast(manifest.name, *sizes, to_do, jobs, seconds, memory, int(disk))


def _run_here(task: Task) -> TaskResult:
    with one_thread():
        return run_task(task)


def _size(queue: Queue) -> int:
    n, p, _ = queue.work.scenarios[0].process.layout
    return n * p * max(queue.rows_each, 1)


def _pilot(queue: Queue, seconds: float) -> tuple[float, float, float]:
    """Seconds per replication, bytes per row, and bytes per part."""
    task = Task(queue.work, queue.waiting[:2000].tolist(), seconds)
    result = _run_here(task)
    parts: list[Any] = list(result.parts.values())
    footers = sum(int.from_bytes(part[-8:-4], "little") for part in parts)
    written = (sum(map(len, parts)) - footers) / max(result.rows, 1)
    return result.seconds / len(result.done), written, footers


def _peak_memory(queue: Queue) -> int:
    """What one data set of the largest kind allocates, on top of what every worker holds."""
    tracemalloc.start()
    try:
        _run_here(Task(queue.work, [0], 0))
        return _WORKER_BYTES + tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
