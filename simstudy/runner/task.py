"""One task: some replications of scenarios that share X, in, and Parquet parts, out.

A replication's rows depend on nothing but the seed and its number, so tasks of any size, on any
worker, give the same bits.
"""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from threadpoolctl import ThreadpoolController

from simstudy.arrays import Bools
from simstudy.config.scenarios import Scenario
from simstudy.core.errors import describe
from simstudy.core.streams import streams_for
from simstudy.runner.batch import Batch, Design
from simstudy.runner.records import Records
from simstudy.store import parquet
from simstudy.store.files import Draft
from simstudy.store.folder import Folder

_USUAL_BYTES = 2**23  # Of a task's rows. It ends early rather than hold twice as much.
_MOST_BATCH_ENTRIES = 2**21


class Work(NamedTuple):
    """What each replication of a task is to produce."""

    seed: int
    scenarios: tuple[Scenario, ...]
    missing: dict[str, Bools]  # For each table: scenarios by labels

    def batches(self) -> Iterator[Batch]:
        together: dict[object, list[int]] = {}
        for index, scenario in enumerate(self.scenarios):
            together.setdefault(scenario.batch, []).append(index)
        n, p, _ = self.scenarios[0].process.layout
        most = max(_MOST_BATCH_ENTRIES // (n + p), 1)
        for indexes in together.values():
            for start in range(0, len(indexes), most):
                yield Batch(self.scenarios, np.array(indexes[start : start + most]))


class Task(NamedTuple):
    work: Work
    replications: list[int]
    seconds: float  # Start no further replication after this long.
    folder: Path | None = None  # If given, the parts are drafted there, which saves sending them.


class TaskResult(NamedTuple):
    parts: dict[str, Draft | parquet.Content]
    done: list[int]
    seconds: float
    rows: int
    failed: int
    first_error: str
    all_failed: bool  # Every fit, or with no estimators every diagnostic
    room_for: int  # How many such replications a task can hold


@lru_cache(maxsize=1)
def _thread_pools(modules: int) -> ThreadpoolController:
    """Finding them takes as long as a few data sets, and only an import can add one."""
    return ThreadpoolController()


def one_thread() -> AbstractContextManager[object]:
    """The bits of a matrix product depend on the number of threads."""
    return _thread_pools(len(sys.modules)).limit(limits=1)


def compute(
    task: Task, explain: Callable[[Exception], str] = describe, lost: str | None = None
) -> tuple[Records, list[int]]:
    """The rows, and the replications done. With `lost`, record that as every result."""
    started, work = time.perf_counter(), task.work
    records = Records(work.scenarios, work.missing)
    batches, design = list(work.batches()), Design(work.scenarios[0].process)
    done = []
    for replication in task.replications:
        streams = streams_for(work.seed, replication)
        design.forget()
        for batch in batches:
            if lost:
                batch.fail(records, replication, lost)
            else:
                batch.run(design, streams, records, replication, explain)
        done.append(replication)
        if time.perf_counter() - started > task.seconds or records.size > 2 * _USUAL_BYTES:
            break
    return records, done


def run_task(task: Task, lost: str | None = None) -> TaskResult:
    started = time.perf_counter()
    one_thread()  # For good: a worker's other tasks may be running beside this one.
    records, done = compute(task, lost=lost)
    tables = records.tables()
    parts = {table: parquet.encode(rows) for table, rows in tables.items()}
    if task.folder:
        folder = Folder(task.folder)
        parts = {table: folder.draft_part(table, min(done), part) for table, part in parts.items()}
    errors = [rows["error"] for rows in tables.values() if "error" in rows]
    failures = [Records.failures(error) for error in errors]
    count = sum(len(error.codes) for error in errors)
    first = next((found[0] for found in failures if found), "")
    all_failed = bool(errors) and len(failures[0]) == len(errors[0].codes)
    seconds = time.perf_counter() - started
    failed, room = sum(map(len, failures)), len(done) * _USUAL_BYTES // max(records.size, 1)
    return TaskResult(parts, done, seconds, count, failed, first, all_failed, room)
