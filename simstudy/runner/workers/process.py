"""One worker process on joblib's loky, watched while it runs a task."""

import os
import threading
import time
import warnings
from concurrent.futures import CancelledError, Future, wait
from multiprocessing.sharedctypes import RawValue
from typing import Any

import psutil
from joblib.externals import loky
from joblib.externals.loky.backend import get_context
from joblib.externals.loky.process_executor import TerminatedWorkerError

from simstudy.runner.task import Task, TaskResult, run_task
from simstudy.runner.workers import start_up
from simstudy.runner.workers.base import Loss, Position
from simstudy.usercode.supervision import IDLE, Beacon

_CHECK_SECONDS = 0.02

# loky replaces a worker whose memory has grown, which loses nothing.
warnings.filterwarnings("ignore", "A worker stopped while some jobs were given to the executor")


class WorkerProcess:
    """An executor of one process, so that its death costs no other worker its task.

    It starts with the first task, and starts again after it has been killed.
    """

    def __init__(self, context: Any = None, idle_seconds: float | None = None) -> None:
        """`context` is multiprocessing's way to start the process; by default, loky's own."""
        self._context, self._idle_seconds = context or get_context("loky"), idle_seconds
        self._executor: Any = None
        self._beacon = RawValue(Beacon, 0, IDLE)
        self._task: Task | None = None
        self._cancelled = threading.Event()

    def run(self, task: Task) -> TaskResult | Loss:
        """Wait for the task. Another thread may `cancel` it."""
        self._task, future = task, None
        try:
            future = self._submit(task)
            return self._watch(task, future)
        except TerminatedWorkerError:
            return self._lose(task, future)
        finally:
            self._task = None

    def position(self) -> Position | None:
        task = self._task
        return task and Position.of(task, self._beacon)

    def cancel(self) -> None:
        """For good: any later task is cancelled too."""
        self._cancelled.set()

    def stop(self, future: "Future[TaskResult] | None" = None) -> None:
        if self._executor is None:
            return
        # loky's own thread fails if it is told to stop before it has picked up the last task.
        deadline = time.monotonic() + 0.5
        while future and not (future.running() or future.done()) and time.monotonic() < deadline:
            time.sleep(0.001)
        self._executor.shutdown(kill_workers=True)
        if self._beacon.pid:
            start_up.kill_family(self._beacon.pid)
        for end in self._lifeline:
            end.close()
        self._executor = None
        self._beacon.pid, self._beacon.replication, self._beacon.text = 0, IDLE, b""

    def _submit(self, task: Task) -> "Future[TaskResult]":
        if self._executor is None:
            self._lifeline = self._context.Pipe(duplex=False)
            self._executor = loky.ProcessPoolExecutor(
                max_workers=1,
                timeout=self._idle_seconds,
                context=self._context,
                initializer=start_up.set_up,
                initargs=(self._beacon, self._lifeline[0], os.environ | start_up.ENVIRONMENT),
                env=start_up.ENVIRONMENT,
            )
        return self._executor.submit(_run_in_worker, task)

    def _watch(self, task: Task, future: "Future[TaskResult]") -> TaskResult | Loss:
        beacon = self._beacon
        while not wait([future], _CHECK_SECONDS).done:
            if self._cancelled.is_set():
                self.stop(future)
                raise CancelledError
            # The worker may begin another call while the beacon is being read.
            started = beacon.started
            position, timeout = Position.of(task, beacon), beacon.timeout
            if position.seconds > timeout and beacon.started == started:
                self.stop(future)
                return Loss(position, timeout)
            if beacon.replication != IDLE and _has_died(beacon.pid):
                return self._lose(task, future)
        return future.result()

    def _lose(self, task: Task, future: "Future[TaskResult] | None") -> Loss:
        position = Position.of(task, self._beacon)
        self.stop(future)
        return Loss(position)


def _run_in_worker(task: Task) -> TaskResult:
    return run_task(task, start_up.beacon)


def _has_died(pid: int) -> bool:
    """loky misses a death while a process that the user's code forked lives on."""
    try:
        return bool(psutil.Process(pid).status() == psutil.STATUS_ZOMBIE)
    except psutil.NoSuchProcess:
        return True
