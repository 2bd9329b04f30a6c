"""Progress on standard error: a bar on a terminal, and an occasional line in a log."""

import sys
import time
from typing import Any

from simstudy.core import durations

_LOG_EVERY_SECONDS = 15


class Progress:
    """`quiet` hides the progress. Notes, which a user must not miss, still appear."""

    def __init__(self, quiet: bool) -> None:
        self._quiet = quiet
        self._bar: Any = None
        self._name, self._done, self._rows, self._logged = "", 0, 0, 0.0

    def note(self, message: str) -> None:
        print(message, file=sys.stderr)

    def begin(self, name: str, rows: int) -> None:
        self._name, self._done, self._rows, self._logged = name, 0, max(rows, 1), time.monotonic()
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
        left = "" if seconds_left is None else f"{durations.in_words(seconds_left)} left"
        if self._bar:
            self._bar.update(self._bar.task_ids[0], completed=self._done, left=left)
        elif not self._quiet and time.monotonic() - self._logged > _LOG_EVERY_SECONDS:
            self._logged = time.monotonic()
            self.note(f"{self._name}: {self._done / self._rows:.0%}, {left}")

    def end(self) -> None:
        if self._bar:
            self._bar.stop()
            self._bar = None
