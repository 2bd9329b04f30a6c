"""Keeping the workers busy until the queues are empty or the time is up."""

import time
from collections import Counter, OrderedDict
from collections.abc import Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from pathlib import Path

from simstudy.core.errors import SimstudyError, describe
from simstudy.runner.plan import TASK_SECONDS, Queue
from simstudy.runner.task import Task, TaskResult, run_task
from simstudy.runner.workers import Workers

_DEATHS_ALLOWED = 2  # For one replication on its own
_GRACE_SECONDS = 2.0
DIED = "the worker process died (a crash, or out of memory)"


class Schedule:
    def __init__(
        self, queues: list[Queue], workers: Workers, folder: Path, deadline: float
    ) -> None:
        self._workers, self._deadline = workers, deadline
        self._folder = folder.absolute() if workers.shares_disk else None
        # Queues take turns, so that a partial study covers every scenario.
        self._turns = OrderedDict.fromkeys(queues)
        self._running: dict[Future[TaskResult], tuple[Queue, Task]] = {}
        self._deaths: Counter[tuple[Queue, int]] = Counter()
        self._shares: dict[Queue, tuple[float, int]] = {}
        self._timed_seconds, self._untimed_replications, self._usual = 0.0, 0, TASK_SECONDS / 100
        for queue in queues:
            self._recount(queue)

    @property
    def unfinished(self) -> bool:
        return bool(self._running or self._turns)

    def seconds_left(self) -> float:
        return (self._work_left() + len(self._running) * TASK_SECONDS / 2) / self._workers.slots()

    def start(self) -> None:
        """Set the first tasks going, if the caller can do something else meanwhile."""
        if self._workers.overlaps:
            self._submit()

    def results(self) -> Iterator[TaskResult]:
        self._submit()
        while self._running and time.monotonic() < self._deadline + _GRACE_SECONDS:
            done, _ = wait(self._running, timeout=0.5, return_when=FIRST_COMPLETED)
            finished = [self._collect(future) for future in done]
            if self._workers.overlaps:  # The workers go on while the caller writes.
                self._submit()
            yield from filter(None, finished)
            self._submit()

    def _work_left(self) -> float:
        return max(self._timed_seconds + self._untimed_replications * self._usual, 0)

    def _recount(self, queue: Queue) -> None:
        """Bring the totals and the turns up to date with one queue."""
        seconds, untimed = self._shares.get(queue, (0.0, 0))
        self._shares[queue] = (
            (len(queue) * queue.seconds_each, 0) if queue.seconds_each else (0, len(queue))
        )
        self._timed_seconds += self._shares[queue][0] - seconds
        self._untimed_replications += self._shares[queue][1] - untimed
        self._usual = queue.seconds_each or self._usual
        if queue:
            self._turns.setdefault(queue)
        else:
            self._turns.pop(queue, None)

    def _submit(self) -> None:
        self._workers.expect(self._work_left())
        slots = self._workers.slots() if self._turns else 0
        while self._turns and len(self._running) < slots:
            if (remaining := self._deadline - time.monotonic()) <= 0:
                break
            queue, _ = self._turns.popitem(last=False)
            # Tasks shrink towards the end, so that the workers finish together.
            share = max(self._work_left() / slots, TASK_SECONDS / 20)
            task = queue.next_task(min(TASK_SECONDS, share, remaining))._replace(
                folder=self._folder
            )
            self._recount(queue)
            self._running[self._workers.submit(task)] = queue, task

    def _collect(self, future: "Future[TaskResult]") -> TaskResult | None:
        queue, task = self._running.pop(future)
        result: TaskResult | None
        try:
            queue.settle(task, result := future.result())
        except Exception as error:
            if not self._workers.died(error):
                raise SimstudyError(
                    f"a worker could not run its task: {describe(error)}"
                ) from error
            result = self._retry(queue, task)
        self._recount(queue)
        return result

    def _retry(self, queue: Queue, task: Task) -> TaskResult | None:
        """Halve a task whose worker died, until one replication is left to blame."""
        if (half := len(task.replications) // 2) > 0:
            queue.suspects.extendleft([task.replications[half:], task.replications[:half]])
            return None
        self._deaths[queue, task.replications[0]] += 1
        if self._deaths[queue, task.replications[0]] <= _DEATHS_ALLOWED:
            queue.suspects.appendleft(task.replications)
            return None
        return run_task(task, lost=DIED)
