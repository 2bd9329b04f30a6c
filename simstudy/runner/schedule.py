"""Keeping the workers busy until the queues are empty or the time is up."""

import math
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait

from simstudy.core.errors import SimstudyError, describe
from simstudy.runner.plan import TASK_SECONDS, Queue
from simstudy.runner.task import Task, TaskResult, run_task
from simstudy.runner.workers import Workers

_DEATHS_ALLOWED = 2  # For one replication on its own
_GRACE_SECONDS = 2.0
DIED = "the worker process died (a crash, or out of memory)"


class Schedule:
    def __init__(self, queues: list[Queue], workers: Workers, deadline: float = math.inf) -> None:
        self._queues, self._workers, self._deadline = list(queues), workers, deadline
        self._running: dict[Future[TaskResult], tuple[Queue, Task]] = {}
        self._deaths: Counter[tuple[int, int]] = Counter()

    @property
    def unfinished(self) -> bool:
        return bool(self._running) or any(self._queues)

    def seconds_left(self) -> float | None:
        if (work := self._work_left()) is None:
            return None
        return (work + len(self._running) * TASK_SECONDS / 2) / self._workers.slots()

    def results(self) -> Iterator[TaskResult]:
        self._submit()
        while self._running and time.monotonic() < self._deadline + _GRACE_SECONDS:
            done, _ = wait(self._running, timeout=0.5, return_when=FIRST_COMPLETED)
            finished = [self._collect(future) for future in done]
            if self._workers.overlaps:  # The workers go on while the caller writes.
                self._submit()
            yield from filter(None, finished)
            self._submit()

    def _work_left(self) -> float | None:
        rates = [queue.seconds_each for queue in self._queues if queue.seconds_each]
        if not rates:
            return None
        usual = sum(rates) / len(rates)
        return sum(len(queue) * (queue.seconds_each or usual) for queue in self._queues)

    def _submit(self) -> None:
        if not any(self._queues):
            return
        slots = self._workers.slots()
        while len(self._running) < slots and (remaining := self._deadline - time.monotonic()) > 0:
            # The queue that is furthest behind goes next, so a partial study covers every scenario.
            queue = min(filter(None, self._queues), key=Queue.next_replication, default=None)
            if queue is None:
                break
            # Tasks shrink towards the end, so that the workers finish together.
            share = max((self._work_left() or TASK_SECONDS) / slots, TASK_SECONDS / 20)
            task = queue.next_task(min(TASK_SECONDS, share, remaining))
            self._running[self._workers.submit(task)] = queue, task

    def _collect(self, future: "Future[TaskResult]") -> TaskResult | None:
        queue, task = self._running.pop(future)
        try:
            result = future.result()
        except Exception as error:
            if not self._workers.died(error):
                raise SimstudyError(
                    f"a worker could not run its task: {describe(error)}"
                ) from error
            return self._retry(queue, task)
        queue.settle(task, result)
        return result

    def _retry(self, queue: Queue, task: Task) -> TaskResult | None:
        """Halve a task whose worker died, until one replication is left to blame."""
        if (half := len(task.replications) // 2) > 0:
            queue.suspects.extendleft([task.replications[half:], task.replications[:half]])
            return None
        self._deaths[id(queue), task.replications[0]] += 1
        if self._deaths[id(queue), task.replications[0]] <= _DEATHS_ALLOWED:
            queue.suspects.appendleft(task.replications)
            return None
        return run_task(task, lost=DIED)
