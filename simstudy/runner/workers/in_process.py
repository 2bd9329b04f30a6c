"""Running tasks in the caller's own process, where a debugger can stop in them."""

from concurrent.futures import Future

from simstudy.core.threads import one_thread
from simstudy.runner.task import Task, TaskResult, run_task
from simstudy.runner.workers.base import Loss, Position, Workers
from simstudy.usercode.supervision import Beacon


class InProcess(Workers):
    overlaps = False

    def __init__(self) -> None:
        self._beacon = Beacon()
        self._unfinished: Task | None = None  # Stays set if Ctrl-C interrupts the task

    def submit(self, task: Task) -> "Future[TaskResult | Loss]":
        future: Future[TaskResult | Loss] = Future()
        self._unfinished = task
        with one_thread():
            future.set_result(run_task(task, self._beacon))
        self._unfinished = None
        return future

    def positions(self) -> list[Position]:
        return [Position.of(self._unfinished, self._beacon)] if self._unfinished else []

    def abandon(self) -> None:
        self._unfinished = None
