"""One task: some replications of scenarios that share X, in, and Parquet parts, out.

A replication's rows depend on nothing but the seed and its number, so tasks of any size, on any
worker, give the same bits.
"""

import time
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np

from simstudy.arrays import Bools, Ints
from simstudy.config.scenarios import Scenario
from simstudy.core.errors import describe
from simstudy.core.result_names import ValueType
from simstudy.core.streams import streams_for
from simstudy.core.threads import one_thread
from simstudy.runner.batch import Batch, SharedDraws, Workbench
from simstudy.runner.gaps import Gap
from simstudy.runner.records import Records, count_rows
from simstudy.store import parquet
from simstudy.store.files import Draft
from simstudy.store.folder import Folder
from simstudy.store.stamps import Stamp
from simstudy.usercode import generators
from simstudy.usercode.supervision import Beacon, Call, Supervisor, supervised_by

_USUAL_BYTES = 2**23  # Of a task's rows. It ends early rather than hold twice as much.
_MOST_BATCH_ENTRIES = 2**21


class Work(NamedTuple):
    """What each replication of a task is to produce."""

    seed: int
    scenarios: tuple[Scenario, ...]
    missing: dict[str, Bools]  # For each table: scenarios by labels
    stamps: Mapping[str, Stamp] = {}  # For each table: the definitions that its rows are made under
    column_types: Mapping[str, ValueType] = {}
    timeout: float | None = None  # Seconds for one call of a user's code

    def batches(self) -> Iterator[Ints]:
        """The places of the scenarios that are fitted together."""
        together: dict[object, list[int]] = {}
        for index, scenario in enumerate(self.scenarios):
            together.setdefault(scenario.batch, []).append(index)
        n, p, _ = self.scenarios[0].process.layout
        most = max(_MOST_BATCH_ENTRIES // (n + p), 1)
        for indexes in together.values():
            for start in range(0, len(indexes), most):
                yield np.array(indexes[start : start + most])


class Task(NamedTuple):
    work: Work
    replications: list[int]
    seconds: float  # Start no further replication after this long.
    folder: Path | None = None  # If given, the parts are drafted there, which saves sending them.
    is_retry: bool = False  # Its worker has died or been killed before.
    lost: Mapping[Call, str] = {}  # The calls that did so, and what to record for each


class TaskResult(NamedTuple):
    parts: dict[str, Draft | parquet.Content]
    done: list[int]
    seconds: float
    rows: int
    failed: int
    first_errors: dict[str, str]  # By estimator, or under `diagnostics`
    succeeded: set[str]  # The estimators, and the table `diagnostics`, that have a good row
    gaps: set[Gap]
    room_for: int  # How many such replications a task can hold


def compute(
    task: Task, beacon: Beacon, explain: Callable[[Exception], str] = describe
) -> tuple[Records, list[int]]:
    """The rows, and the replications done. `beacon` is kept up to date with the progress."""
    started, work = time.perf_counter(), task.work
    records = Records(work.scenarios, work.missing)
    supervisor = Supervisor(beacon, task.lost, work.timeout, watches_built_ins=task.is_retry)
    draws = SharedDraws(work.scenarios[0].process)
    bench = Workbench(draws, records, supervisor, explain)
    batches = [Batch(work.scenarios, indexes, bench) for indexes in work.batches()]
    done = []
    with supervised_by(supervisor), generators.preserved():
        for replication in task.replications:
            beacon.replication, beacon.is_busy = replication, True
            draws.begin(streams_for(work.seed, replication))
            for batch in batches:
                batch.run(replication)
            done.append(replication)
            if time.perf_counter() - started > task.seconds or records.size > 2 * _USUAL_BYTES:
                break
    return records, done


def run_task(task: Task, beacon: Beacon | None = None) -> TaskResult:
    from numba.core import event

    started, beacon = time.perf_counter(), Beacon() if beacon is None else beacon
    one_thread()  # Never undone, since a Dask worker's other tasks may be running beside this one
    compiling: list[float] = []  # Compiling or loading kernels says nothing about the task's speed.
    with event.install_timer("numba:compiler_lock", compiling.append):
        records, done = compute(task, beacon)
    result = _result(task, records, done, started + sum(compiling))
    beacon.is_busy = False
    return result


def failed_task(task: Task, reason: str) -> TaskResult:
    """Record `reason` in place of every row."""
    started, records = time.perf_counter(), Records(task.work.scenarios, task.work.missing)
    for replication in task.replications:
        records.add_failure(np.arange(len(task.work.scenarios)), replication, reason)
    return _result(task, records, task.replications, started)


def _result(task: Task, records: Records, done: list[int], started: float) -> TaskResult:
    tables = records.tables()
    parts: dict[str, Draft | parquet.Content] = {}
    for table, rows in tables.items():
        parts[table] = parquet.encode(rows, task.work.column_types, task.work.stamps.get(table))
        if task.folder:
            parts[table] = Folder(task.folder).draft_part(table, min(done), parts[table])
    counts = count_rows(tables)
    return TaskResult(
        parts,
        done,
        seconds=time.perf_counter() - started,
        rows=counts.rows,
        failed=counts.failed,
        first_errors=counts.first_errors,
        succeeded=counts.succeeded,
        gaps=records.gaps,
        room_for=len(done) * _USUAL_BYTES // max(records.size, 1),
    )
