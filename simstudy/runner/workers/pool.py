"""Several worker processes on this machine."""

from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import Any

from joblib import cpu_count

from simstudy.runner.task import Task, TaskResult
from simstudy.runner.workers.base import Loss, Position, Workers
from simstudy.runner.workers.in_process import InProcess
from simstudy.runner.workers.process import WorkerProcess

_WORTH_STARTING = 2.0  # Seconds of work; a worker takes about one to start.


def usable_cores() -> int:
    return int(cpu_count())


class ProcessPool(Workers):
    """Each task goes to an idle worker, and a thread watches it there."""

    def __init__(self, jobs: int, context: Any = None, at_once: bool = True) -> None:
        """Unless `at_once`, tasks run here until it is clear that starting workers will pay."""
        self._jobs, self._context, self.overlaps = jobs, context, at_once
        self._here, self._tasks_here = InProcess(), 0
        self._watchers = ThreadPoolExecutor(jobs)
        self._latest_task: dict[WorkerProcess, Future[TaskResult | Loss]] = {}

    def count(self) -> int:
        return self._jobs if self.overlaps else 1

    def expect(self, seconds: float) -> None:
        # The first task's time says little, since it loads the kernels.
        if self._jobs > 1 and self._tasks_here > 1 and seconds > _WORTH_STARTING:
            self.overlaps = True

    def submit(self, task: Task) -> "Future[TaskResult | Loss]":
        if not self.overlaps:
            self._tasks_here += 1
            return self._here.submit(task)
        idle = [worker for worker, future in self._latest_task.items() if future.done()]
        worker = idle[0] if idle else WorkerProcess(self._context)
        self._latest_task[worker] = self._watchers.submit(worker.run, task)
        return self._latest_task[worker]

    def positions(self) -> list[Position]:
        found = [worker.position() for worker in self._latest_task]
        return self._here.positions() + [position for position in found if position]

    def abandon(self) -> None:
        self._here.abandon()
        busy = {worker: task for worker, task in self._latest_task.items() if not task.done()}
        for worker in busy:
            worker.cancel()
        wait(busy.values())
        for worker in busy:
            worker.stop()
            del self._latest_task[worker]

    def close(self) -> None:
        self.abandon()
        list(self._watchers.map(WorkerProcess.stop, self._latest_task))
        self._watchers.shutdown()
