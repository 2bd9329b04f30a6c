"""What the schedule asks of any kind of workers."""

from concurrent.futures import Future
from typing import NamedTuple, Self

from simstudy.runner.task import Task, TaskResult
from simstudy.usercode.supervision import Beacon, Call


class Position(NamedTuple):
    """How far a task has got. Its replications before this one are finished."""

    task: Task
    replication: int
    call: Call | None = None
    seconds: float = 0.0  # That the call has been running

    @staticmethod
    def of(task: Task, beacon: Beacon) -> "Position":
        if not beacon.is_busy or beacon.replication not in task.replications:
            return Position(task, task.replications[0])
        return Position(task, beacon.replication, beacon.call(), beacon.seconds())


class Loss(NamedTuple):
    """A task whose worker died, or was killed because a call took more than `timeout` seconds."""

    position: Position
    timeout: float | None = None


class Workers:
    """A subclass provides `submit` and `positions`. Use it as a context manager."""

    overlaps = True  # Whether `submit` returns before the task is done
    shares_disk = True

    def count(self) -> int:
        """How many tasks can run at once."""
        return 1

    def slots(self) -> int:
        """How many tasks to hand over at once."""
        return self.count()

    def expect(self, seconds: float) -> None:
        """Hear how much work is waiting."""

    def submit(self, task: Task) -> "Future[TaskResult | Loss]":
        raise NotImplementedError

    def positions(self) -> list[Position]:
        """Of the tasks that are running."""
        raise NotImplementedError

    def abandon(self) -> None:
        """Stop the tasks that are running. New ones can still be submitted."""

    def close(self) -> None:
        self.abandon()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
