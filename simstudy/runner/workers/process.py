"""One worker process on joblib's loky, watched while it runs a task."""

import ctypes
import os
import threading
import time
import warnings
from concurrent.futures import CancelledError, Future, wait
from multiprocessing.shared_memory import SharedMemory
from typing import Any

import psutil
from joblib.externals import loky
from joblib.externals.loky.backend import get_context
from joblib.externals.loky.process_executor import TerminatedWorkerError

from simstudy.runner.task import Task, TaskResult, run_task
from simstudy.runner.workers import start_up
from simstudy.runner.workers.base import Loss, Position
from simstudy.usercode.supervision import Beacon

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
        self._position: Position | None = None
        self._cancelled = threading.Event()

    def run(self, task: Task) -> TaskResult | Loss:
        """Wait for the task. Another thread may `cancel` it."""
        self._position, future = Position(task, task.replications[0]), None
        try:
            future = self._submit(task)
            return self._watch(task, future)
        except TerminatedWorkerError:
            return self._lose(Loss(Position.of(task, self._beacon())), future)
        finally:
            self._position = None

    def position(self) -> Position | None:
        """Of the running task, a moment ago."""
        return self._position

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
        self._executor = None
        if pid := self._beacon().pid:
            start_up.kill_family(pid)
        for end in self._lifeline:
            end.close()
        self._memory.close()
        self._memory.unlink()

    def _submit(self, task: Task) -> "Future[TaskResult]":
        if self._executor is None:
            self._lifeline = self._context.Pipe(duplex=False)
            self._memory: Any = SharedMemory(create=True, size=ctypes.sizeof(Beacon))
            self._executor = loky.ProcessPoolExecutor(
                max_workers=1,
                timeout=self._idle_seconds,
                context=self._context,
                initializer=start_up.set_up,
                initargs=(self._memory.name, self._lifeline[0], os.environ | start_up.ENVIRONMENT),
                env=start_up.ENVIRONMENT,
            )
        return self._executor.submit(_run_in_worker, task)

    def _beacon(self) -> Beacon:
        """A copy of the worker's."""
        return Beacon.from_buffer_copy(self._memory.buf)

    def _watch(self, task: Task, future: "Future[TaskResult]") -> TaskResult | Loss:
        while not wait([future], _CHECK_SECONDS).done:
            if self._cancelled.is_set():
                self.stop(future)
                raise CancelledError
            beacon = self._beacon()
            self._position = position = Position.of(task, beacon)
            # A call that began while the beacon was being copied may have garbled the copy.
            if position.seconds > beacon.timeout and self._beacon().started == beacon.started:
                return self._lose(Loss(position, beacon.timeout), future)
            if beacon.is_busy and _has_died(beacon.pid):
                return self._lose(Loss(Position.of(task, self._beacon())), future)
        return future.result()

    def _lose(self, loss: Loss, future: "Future[TaskResult] | None") -> Loss:
        self.stop(future)
        return loss


def _run_in_worker(task: Task) -> TaskResult:
    return run_task(task, start_up.beacon)


def _has_died(pid: int) -> bool:
    """loky misses a death while a process that the user's code forked lives on."""
    try:
        return bool(psutil.Process(pid).status() == psutil.STATUS_ZOMBIE)
    except psutil.NoSuchProcess:
        return True
