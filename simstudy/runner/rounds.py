"""One pass over the rows that a folder lacks: running the tasks, and storing what they give."""

import time
from typing import Protocol

from simstudy.core import durations
from simstudy.core.errors import SimstudyError
from simstudy.runner.gaps import Gap
from simstudy.runner.schedule import Schedule
from simstudy.runner.task import TaskResult
from simstudy.runner.task_queue import Queue
from simstudy.runner.workers.base import Position, Workers
from simstudy.store.files import Draft
from simstudy.store.folder import TABLES, Folder

_HOPELESS_REPLICATIONS = 16
_LONG_SILENCE = 30.0  # Seconds with no result, after which the user is told what is running


class Observer(Protocol):
    def note(self, message: str) -> None: ...
    def begin(self, name: str, rows: int) -> None: ...
    def advance(self, rows: int, seconds_left: float | None) -> None: ...
    def end(self) -> None: ...


class Round:
    def __init__(self, name: str, queues: list[Queue], folder: Folder, observer: Observer) -> None:
        self._name, self._queues, self._folder, self._observer = name, queues, folder, observer
        self.computed = self.failed = 0  # Rows stored
        self.gaps: set[Gap] = set()
        # Failures wait for the first success. If none comes, the fault is in the set-up, and a
        # folder full of errors would only have to be deleted.
        self._has_succeeded = any(map(folder.parts, TABLES))
        self._held: list[TaskResult] = []

    def run(self, workers: Workers, deadline: float) -> bool:
        """Returns whether every row was computed before the deadline."""
        schedule = Schedule(self._queues, workers, self._folder.path, deadline)
        self._observer.begin(
            self._name, sum(len(queue) * queue.rows_each for queue in self._queues)
        )
        try:
            self._follow(schedule)
            if schedule.unfinished:
                self._stop(schedule)
        except KeyboardInterrupt:
            self._stop(schedule)
            raise
        finally:
            schedule.abandon()
            self._observer.end()
        if self._held:
            self._give_up()
        return not schedule.unfinished

    def _follow(self, schedule: Schedule) -> None:
        started = last_heard = time.monotonic()
        has_told = False
        for result in schedule.results():
            if result:
                last_heard = time.monotonic()
                self._keep(result)
                self._observer.advance(result.rows, schedule.seconds_left())
                if self._held and self._is_hopeless(last_heard - started):
                    self._give_up()
            elif not has_told and time.monotonic() - last_heard > _LONG_SILENCE:
                has_told = True
                self._name_calls(schedule.stuck(_LONG_SILENCE), "is")

    def _stop(self, schedule: Schedule) -> None:
        stuck = schedule.stuck()
        self._name_calls(stuck, "was")
        for result in schedule.rescue(stuck):
            self._keep(result)

    def _name_calls(self, positions: list[Position], verb: str) -> None:
        for _, replication, call, seconds in positions:
            if call:
                scenario = f"scenario {call.scenario}, " if call.scenario else ""
                self._observer.note(
                    f"{call.culprit} {verb} still running after {durations.in_words(seconds)}, on "
                    f"{scenario}replication {replication}."
                )
        if positions:
            self._observer.note(
                "If it hangs, --timeout TIME records such a fit as failed and goes on."
            )

    def _keep(self, result: TaskResult) -> None:
        self._held.append(result)
        has_fits = "replications" in result.parts
        good = result.succeeded - {"diagnostics"} if has_fits else result.succeeded
        if good or not result.failed:
            self._has_succeeded = True
        while self._has_succeeded and self._held:
            self._store(self._held.pop())

    def _store(self, result: TaskResult) -> None:
        for table, part in result.parts.items():
            if not isinstance(part, Draft):
                part = self._folder.draft_part(table, min(result.done), part)
            part.finish()
        self.computed += result.rows
        self.failed += result.failed
        self.gaps |= result.gaps

    def _is_hopeless(self, seconds: float) -> bool:
        all_tried = all(queue.seconds_each or not queue for queue in self._queues)
        enough = sum(len(result.done) for result in self._held) >= _HOPELESS_REPLICATIONS
        is_slow = seconds > 10 and len(self._held) >= max(len(self._queues), 2)
        return (all_tried and enough) or is_slow

    def _give_up(self) -> None:
        lead = f"every fit failed, so {self._folder.path} holds no rows"
        first_error = next(iter(self._held[0].first_errors.values()))
        raise SimstudyError(f"{lead}. The first error:\n{first_error}")
