"""Progress on standard error: a bar on a terminal, and an occasional line in a log."""

import sys
import time
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from simstudy.core import durations

_LOG_EVERY_SECONDS = 15
# The first tasks are slow to start, so there is no forecast for this long after the first result.
_SETTLING_SECONDS = 0.5


class Progress:
    """`quiet` hides the progress. Notes, which a user must not miss, still appear."""

    def __init__(self, quiet: bool) -> None:
        self._quiet = quiet
        self._bar: Any = None
        self._name, self._done, self._rows, self._logged = "", 0, 0, 0.0
        self._settled: float | None = None

    def note(self, message: str) -> None:
        print(message, file=sys.stderr)

    def begin(self, name: str, rows: int) -> None:
        self._name, self._done, self._rows, self._logged = name, 0, max(rows, 1), time.monotonic()
        self._settled = None
        if self._quiet or not sys.stderr.isatty():
            return
        from rich import progress
        from rich.console import Console

        name_column = progress.TextColumn("{task.description}", markup=False)
        left = progress.TextColumn("{task.fields[left]}")
        columns = name_column, progress.BarColumn(), progress.TaskProgressColumn(), left
        self._bar = progress.Progress(*columns, console=Console(stderr=True), transient=True)
        self._bar.add_task(name, total=self._rows, left="starting")
        self._bar.start()

    def advance(self, rows: int, seconds_left: float | None) -> None:
        self._done += rows
        now, left = time.monotonic(), ""
        if self._settled is None:
            self._settled = now + _SETTLING_SECONDS
        is_settled = now >= self._settled
        if is_settled and seconds_left is not None:
            left = f"{durations.in_words(seconds_left)} left"
        if self._bar:
            self._bar.update(self._bar.task_ids[0], completed=self._done, left=left)
        elif not is_settled:
            self._logged = now
        elif not self._quiet and now - self._logged > _LOG_EVERY_SECONDS:
            self._logged = now
            self.note(
                ", ".join(filter(None, [f"{self._name}: {self._done / self._rows:.0%}", left]))
            )

    def end(self) -> None:
        if self._bar:
            self._bar.stop()
            self._bar = None


def busy(doing: str, quiet: bool) -> AbstractContextManager[Any]:
    """On a terminal, say what is going on until it is done."""
    if quiet or not sys.stderr.isatty():
        return nullcontext()
    from rich.console import Console

    return Console(stderr=True).status(doing, spinner="line")
