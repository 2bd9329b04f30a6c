"""Keeping the workers busy until the queues are empty or the time is up."""

import math
import time
from collections import Counter, OrderedDict
from collections.abc import Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from pathlib import Path

from simstudy.core.errors import SimstudyError, describe
from simstudy.runner.task import Task, TaskResult, failed_task
from simstudy.runner.task_queue import TASK_SECONDS, Queue
from simstudy.runner.workers.base import Loss, Position, Workers
from simstudy.usercode.supervision import Call

DIED = "the worker process died (a crash, or out of memory)"

# A worker may be killed from outside, so one death proves nothing.
_DEATHS_TO_BLAME_A_CALL, _DEATHS_TO_BLAME_A_REPLICATION = 2, 3
_GRACE_SECONDS = 2.0  # For the tasks that are running at the deadline
_STUCK_SECONDS = 0.5
_RESCUE_SECONDS = 15.0


class _WorkLeft:
    """A running total over the queues, of which there may be thousands."""

    def __init__(self) -> None:
        self._seconds_of: dict[Queue, float] = {}  # For the queues whose speed is known
        self._replications_of: dict[Queue, int] = {}  # For the others
        self._timed_seconds, self._untimed_replications = 0.0, 0
        self._latest_speed = TASK_SECONDS / 100  # Seconds for one replication

    @property
    def seconds(self) -> float:
        return max(self._timed_seconds + self._untimed_replications * self._latest_speed, 0)

    def update(self, queue: Queue) -> None:
        self._timed_seconds -= self._seconds_of.pop(queue, 0.0)
        self._untimed_replications -= self._replications_of.pop(queue, 0)
        if queue.seconds_each is None:
            self._replications_of[queue] = len(queue)
            self._untimed_replications += len(queue)
        else:
            self._seconds_of[queue] = len(queue) * queue.seconds_each
            self._timed_seconds += self._seconds_of[queue]
            self._latest_speed = queue.seconds_each


class Schedule:
    def __init__(
        self, queues: list[Queue], workers: Workers, folder: Path | None, deadline: float
    ) -> None:
        """Workers that can reach `folder` draft their parts there."""
        self._workers, self._deadline = workers, deadline
        self._folder = folder.absolute() if folder and workers.shares_disk else None
        # Queues take turns, so that a partial study covers every scenario.
        self._turns = OrderedDict.fromkeys(queues)
        self._running: dict[Future[TaskResult | Loss], tuple[Queue, Task]] = {}
        self._deaths: Counter[tuple[Queue, int, Call | None]] = Counter()
        self._work_left = _WorkLeft()
        for queue in queues:
            self._recount(queue)

    @property
    def unfinished(self) -> bool:
        return bool(self._running or self._turns)

    def seconds_left(self) -> float:
        return (
            self._work_left.seconds + len(self._running) * TASK_SECONDS / 2
        ) / self._workers.count()

    def results(self) -> Iterator[TaskResult | None]:
        """Each task's result as it comes, and None twice a second while none does."""
        self._submit()
        while self._running and time.monotonic() < self._deadline + _GRACE_SECONDS:
            done, _ = wait(self._running, timeout=0.5, return_when=FIRST_COMPLETED)
            finished = [self._collect(future) for future in done]
            if self._workers.overlaps:  # The workers go on while the caller writes.
                self._submit()
            yield from finished or [None]
            self._submit()

    def wind_down(self) -> None:
        """Start no more tasks."""
        self._deadline = min(self._deadline, time.monotonic())

    def abandon(self) -> None:
        """Stop any tasks that are still running."""
        if self._running:
            self._workers.abandon()

    def stuck(self, seconds: float = _STUCK_SECONDS) -> list[Position]:
        """The tasks that have been in one call of a user's code for this long."""
        return [position for position in self._workers.positions() if position.seconds >= seconds]

    def rescue(self, stuck: list[Position]) -> Iterator[TaskResult]:
        """Stop the workers, and compute again what the stuck ones had finished but still held."""
        self._workers.abandon()
        futures = []
        for task, replication, _, _ in stuck:
            if finished := task.replications[: task.replications.index(replication)]:
                futures.append(
                    self._workers.submit(task._replace(replications=finished, seconds=math.inf))
                )
        for future in wait(futures, _RESCUE_SECONDS).done:
            if isinstance(result := future.result(), TaskResult):
                yield result

    def _recount(self, queue: Queue) -> None:
        """Bring the work left and the turns up to date with one queue."""
        self._work_left.update(queue)
        if queue:
            self._turns.setdefault(queue)
        else:
            self._turns.pop(queue, None)

    def _submit(self) -> None:
        if not self._turns:
            return
        self._workers.expect(self._work_left.seconds)
        slots, count = self._workers.slots(), self._workers.count()
        while self._turns and len(self._running) < slots:
            if (remaining := self._deadline - time.monotonic()) <= 0:
                break
            queue, _ = self._turns.popitem(last=False)
            # Tasks shrink towards the end, so that the workers finish together.
            share = max(self._work_left.seconds / count, TASK_SECONDS / 20)
            task = queue.next_task(min(TASK_SECONDS, share, remaining))
            task = task._replace(folder=self._folder)
            self._recount(queue)
            self._running[self._workers.submit(task)] = queue, task

    def _collect(self, future: "Future[TaskResult | Loss]") -> TaskResult | None:
        queue, task = self._running.pop(future)
        try:
            answer = future.result()
        except Exception as error:
            raise SimstudyError(f"a worker could not run its task: {describe(error)}") from error
        result = self._retry(queue, task, answer) if isinstance(answer, Loss) else answer
        if isinstance(answer, TaskResult):
            queue.settle(task, answer)
        self._recount(queue)
        return result

    def _retry(self, queue: Queue, task: Task, loss: Loss) -> TaskResult | None:
        """Run the replication that was under way on its own, without any call that is to blame."""
        _, replication, call, _ = loss.position
        place = task.replications.index(replication)
        queue.put_back(task.replications[place + 1 :])
        retry = task._replace(replications=[replication], is_retry=True)
        self._deaths[queue, replication, call] += 1
        deaths, result = self._deaths[queue, replication, call], None
        if call and loss.timeout:
            reason = f"{call.code} was stopped at its timeout of {loss.timeout:g} s"
            retry = retry._replace(lost={**task.lost, call: reason})
        elif call and deaths >= _DEATHS_TO_BLAME_A_CALL:
            retry = retry._replace(
                lost={**task.lost, call: f"{DIED} in {call.code or call.estimator}"}
            )
        if call is None and deaths >= _DEATHS_TO_BLAME_A_REPLICATION:
            result = failed_task(retry, DIED)
        else:
            queue.suspects.appendleft(retry)
        if place:
            queue.suspects.appendleft(task._replace(replications=task.replications[:place]))
        return result
