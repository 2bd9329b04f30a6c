"""Progress on standard error: a bar on a terminal, and an occasional line in a log."""

import math
import sys
import time
from collections import deque
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from simstudy.core import durations

_LOG_EVERY_SECONDS = 15
_SETTLING_SECONDS, _RECENT_FORECASTS, _TELLING_SHARE = 0.5, 3, 0.1


class _TimeLeft:
    """A task that loads a library looks far slower than the rest, and never faster.

    So this ignores the first moments, and then takes the least of the latest forecasts.
    """

    def __init__(self) -> None:
        self._first_heard = math.inf
        self._recent: deque[float] = deque(maxlen=_RECENT_FORECASTS)

    def hear(self, now: float, seconds_left: float | None) -> None:
        self._first_heard = min(self._first_heard, now)
        if seconds_left is not None:
            self._recent.append(seconds_left)

    def is_settling(self, now: float) -> bool:
        return now < self._first_heard + _SETTLING_SECONDS

    def in_words(self, now: float, share_done: float) -> str:
        is_enough = len(self._recent) == _RECENT_FORECASTS or share_done >= _TELLING_SHARE
        if self.is_settling(now) or not (self._recent and is_enough):
            return ""
        return f"{durations.in_words(min(self._recent))} left"


class Progress:
    """`quiet` hides the progress. Notes, which a user must not miss, still appear."""

    def __init__(self, quiet: bool) -> None:
        self._quiet = quiet
        self._bar: Any = None
        self._name, self._done, self._rows, self._logged = "", 0, 0, 0.0
        self._time_left = _TimeLeft()

    def note(self, message: str) -> None:
        print(message, file=sys.stderr)

    def begin(self, name: str, rows: int) -> None:
        self._name, self._done, self._rows, self._logged = name, 0, max(rows, 1), time.monotonic()
        self._time_left = _TimeLeft()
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
        now, share = time.monotonic(), self._done / self._rows
        self._time_left.hear(now, seconds_left)
        left = self._time_left.in_words(now, share)
        if self._bar:
            self._bar.update(self._bar.task_ids[0], completed=self._done, left=left)
        elif self._time_left.is_settling(now):
            self._logged = now
        elif not self._quiet and now - self._logged > _LOG_EVERY_SECONDS:
            self._logged = now
            self.note(f"{self._name}: {share:.0%}" + (f", {left}" if left else ""))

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
