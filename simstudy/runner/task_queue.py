"""Cutting the replications that are waiting into tasks of about a second."""

from collections import deque
from dataclasses import dataclass, field

import numpy as np

from simstudy.arrays import Ints
from simstudy.runner.task import Task, TaskResult, Work

TASK_SECONDS = 1.0  # The most work that a killed worker loses, unless one replication takes longer
_FIRST_TASK = 64  # Replications; fewer in a small study, so that other workers get some


@dataclass(eq=False)
class Queue:
    """The replications that lack the same rows of one group of scenarios."""

    work: Work
    waiting: Ints
    seconds_each: float | None = None
    most: int = 0  # Replications in one task
    suspects: deque[Task] = field(default_factory=deque)  # From tasks whose worker was lost

    def __len__(self) -> int:
        return len(self.waiting) + sum(len(task.replications) for task in self.suspects)

    @property
    def rows_each(self) -> int:
        missing = self.work.missing
        return sum(int(missing[table].sum()) for table in missing if table != "paths")

    def next_task(self, seconds: float) -> Task:
        """About `seconds` of work."""
        if self.suspects:
            return self.suspects.popleft()
        if self.seconds_each is None:
            size = min(max(len(self.waiting) // 8, _FIRST_TASK // 4), _FIRST_TASK)
        else:
            size = max(min(round(seconds / self.seconds_each), self.most), 1)
        if len(self.waiting) < 1.25 * size:  # Rather than leave a tiny task for last
            size = len(self.waiting)
        taken, self.waiting = self.waiting[:size], self.waiting[size:]
        return Task(self.work, taken.tolist(), max(1.5 * seconds, TASK_SECONDS / 2))

    def settle(self, task: Task, result: TaskResult) -> None:
        self.seconds_each = max(result.seconds / len(result.done), 1e-6)
        self.most = result.room_for
        self.put_back(task.replications[len(result.done) :])

    def put_back(self, replications: list[int]) -> None:
        if replications:
            self.waiting = np.concatenate([replications, self.waiting])
            self.waiting.sort(kind="stable")
