"""What a run would cost, from a short pilot that stores nothing."""

import math
import time
import tracemalloc
from functools import partial
from typing import Any, NamedTuple

from simstudy.core.threads import one_thread
from simstudy.runner.plan import plan
from simstudy.runner.session import Session
from simstudy.runner.task import Task, TaskResult, run_task
from simstudy.runner.task_queue import TASK_SECONDS, Queue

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


class _Cost(NamedTuple):
    seconds: float  # For one replication
    bytes_per_row: float
    bytes_per_part: float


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
    costs = {queue: _pilot(queue, _PILOT_SECONDS / len(pilots)) for queue in pilots}
    seconds = disk = 0.0
    for queue in queues:
        pilot = queue if queue in costs else min(pilots, key=partial(_size_gap, queue))
        cost = costs[pilot]
        own_seconds = len(queue) * cost.seconds * _size(queue) / _size(pilot)
        parts = 2 + own_seconds / TASK_SECONDS
        seconds += own_seconds
        disk += len(queue) * queue.rows_each * cost.bytes_per_row + parts * cost.bytes_per_part
    rows_per_scenario = len(manifest.estimators) + bool(manifest.diagnostics)
    replications = len(range(options.shard.number - 1, manifest.replications, options.shard.of))
    busy_workers = max(min(jobs, sum(map(len, queues))), 1)
    return Forecast(
        name=manifest.name,
        scenarios=len(manifest.scenarios),
        estimators=len(manifest.estimators),
        replications=replications,
        rows=len(manifest.scenarios) * rows_per_scenario * replications,
        to_do=sum(len(queue) * queue.rows_each for queue in queues),
        jobs=jobs,
        seconds=2 * loading + seconds / busy_workers,
        memory=_peak_memory(pilots[0]) if pilots else 0,
        disk=int(disk),
    )


def _run_here(task: Task) -> TaskResult:
    with one_thread():
        return run_task(task)


def _size(queue: Queue) -> int:
    n, p, _ = queue.work.scenarios[0].process.layout
    return n * p * max(queue.rows_each, 1)


def _size_gap(queue: Queue, other: Queue) -> int:
    return abs(_size(queue) - _size(other))


def _pilot(queue: Queue, seconds: float) -> _Cost:
    task = Task(queue.work, queue.waiting[:2000].tolist(), seconds)
    result = _run_here(task)
    parts: list[Any] = list(result.parts.values())
    # A Parquet file ends with the length of its footer, and then four letters.
    footers = sum(int.from_bytes(part[-8:-4], "little") for part in parts)
    written = (sum(map(len, parts)) - footers) / max(result.rows, 1)
    return _Cost(result.seconds / len(result.done), written, footers)


def _peak_memory(queue: Queue) -> int:
    """What one data set of the largest kind allocates, on top of what every worker holds."""
    tracemalloc.start()
    try:
        _run_here(Task(queue.work, [0], 0))
        return _WORKER_BYTES + tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
