"""Running tasks on a Dask cluster.

Tasks carry their data and code, and results come back as bytes, so no disk is shared. A user's code
runs in a process beside each Dask worker, so that its crash or hang leaves the cluster whole.
"""

import multiprocessing
import secrets
import threading
from collections import defaultdict
from concurrent.futures import Future
from contextlib import suppress
from typing import Any

from simstudy.core.errors import InputError, SimstudyError, describe
from simstudy.runner.task import Task, TaskResult, run_task
from simstudy.runner.workers.base import Loss, Position, Workers
from simstudy.runner.workers.process import WorkerProcess

# An adaptive cluster wants a worker for every five queued seconds, and a task takes about one.
_TASKS_PER_THREAD = 12
_IDLE_SECONDS = 60.0  # Then a process ends, in case its run was killed before it could say so.

# On a Dask worker: for each run, the process of each thread
_processes: defaultdict[str, dict[int, WorkerProcess]] = defaultdict(dict)


class Cluster(Workers):
    shares_disk = False

    def __init__(self, address: str, runs_code: bool) -> None:
        try:
            from distributed import Client
        except ImportError:
            raise InputError(
                "--scheduler needs Dask: install simstudy with its `dask` extra"
            ) from None
        try:
            self._client = Client(address, timeout=10, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"no Dask scheduler answers at {address}: {describe(error)}") from None
        self._runs_code, self._run = runs_code, secrets.token_hex(8)
        self._submitted: set[Any] = set()

    def count(self) -> int:
        try:
            return max(sum(self._client.nthreads().values()), 1)
        except (OSError, RuntimeError) as error:
            raise SimstudyError(f"lost the Dask scheduler: {describe(error)}") from None

    def slots(self) -> int:
        return _TASKS_PER_THREAD * self.count()

    def submit(self, task: Task) -> "Future[TaskResult | Loss]":
        from distributed import KilledWorker

        future: Future[TaskResult | Loss] = Future()

        def pass_on(remote: Any) -> None:
            self._submitted.discard(remote)
            try:
                future.set_result(remote.result())
            except KilledWorker:
                future.set_result(Loss(Position(task, task.replications[0])))
            except BaseException as error:
                future.set_exception(error)

        apart = self._runs_code or task.is_retry
        remote = self._client.submit(_run_on_worker, task, self._run, apart, pure=False)
        self._submitted.add(remote)
        remote.add_done_callback(pass_on)
        return future

    def positions(self) -> list[Position]:
        answers = self._on_every_worker(_positions)
        return [position for found in answers for position in found]

    def abandon(self) -> None:
        with suppress(OSError, RuntimeError):
            self._client.cancel(list(self._submitted))
        self._on_every_worker(_stop_processes)
        self._run = secrets.token_hex(8)

    def close(self) -> None:
        self.abandon()
        self._client.close()

    def _on_every_worker(self, function: Any) -> list[Any]:
        try:
            return list(self._client.run(function, self._run, on_error="ignore").values())
        except (OSError, RuntimeError):  # The scheduler has gone.
            return []


def _run_on_worker(task: Task, run: str, apart: bool) -> TaskResult | Loss:
    if not apart:
        return run_task(task)
    multiprocessing.current_process().daemon = False  # Dask's default forbids child processes.
    process = _processes[run].get(threading.get_ident())
    if process is None:
        process = _processes[run][threading.get_ident()] = WorkerProcess(None, _IDLE_SECONDS)
    return process.run(task)


def _positions(run: str) -> list[Position]:
    found = [process.position() for process in list(_processes.get(run, {}).values())]
    return [position for position in found if position]


def _stop_processes(run: str) -> None:
    for process in _processes.pop(run, {}).values():
        process.cancel()
        if process.position() is None:
            process.stop()
