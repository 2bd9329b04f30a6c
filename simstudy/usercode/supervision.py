"""Knowing which call of a user's code is running, so that a crash or a hang is blamed on it."""

import ctypes
import math
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple, TypeVar

from simstudy.core.errors import SimstudyError

Value = TypeVar("Value")


class Call(NamedTuple):
    """One call within a replication."""

    estimator: str  # The label of the estimator being fitted or measured, if any
    code: str  # Empty for a built-in estimator
    scenario: str  # Empty where several scenarios share the call
    draw: str = ""  # Tells apart calls that differ only in their random stream

    @property
    def culprit(self) -> str:
        if self.code in ("", self.estimator):
            return self.estimator
        return f"{self.estimator} ({self.code})" if self.estimator else self.code


class CaughtWarning(NamedTuple):
    scenario: str  # Empty where several scenarios share the call
    text: str


class Beacon(ctypes.Structure):
    """What a worker is doing. It can live in shared memory, and be read after the worker dies."""

    _fields_ = (
        ("pid", ctypes.c_int64),
        ("is_busy", ctypes.c_bool),  # With a task
        ("replication", ctypes.c_int64),
        ("started", ctypes.c_double),  # When the call began, by time.monotonic
        ("timeout", ctypes.c_double),  # The seconds that it is allowed
        ("text", ctypes.c_char * 8192),  # The call's fields, a line each; empty between calls
    )

    def call(self) -> Call | None:
        fields = self.text.decode(errors="replace").split("\n")
        return Call(*fields) if len(fields) == len(Call._fields) else None

    def seconds(self) -> float:
        """How long the present call has been running."""
        return time.monotonic() - self.started if self.text else 0.0


class Supervisor:
    """Oversees the calls of one task, and gathers their warnings."""

    def __init__(
        self,
        beacon: Beacon,
        lost: Mapping[Call, str],
        timeout: float | None,
        watches_built_ins: bool,
    ) -> None:
        """`lost` has the calls that have crashed or timed out before, and how."""
        self._beacon, self._lost, self._timeout = beacon, lost, timeout or math.inf
        self.watches_built_ins = watches_built_ins  # Worth its cost only after a crash
        self.estimator = ""  # The label of the one being fitted; the runner keeps it up to date.
        self._warnings: list[CaughtWarning] = []

    def run(self, call: Call, function: Callable[[], Value], timeout: float | None) -> Value:
        """A call that was lost before fails at once."""
        if call in self._lost:
            raise SimstudyError(self._lost[call])
        beacon = self._beacon
        beacon.started, beacon.timeout = time.monotonic(), timeout or self._timeout
        beacon.text = "\n".join(call).encode(errors="replace")
        try:
            value = function()
        except Exception:  # After Ctrl-C the beacon goes on saying what was running.
            beacon.text = b""
            raise
        beacon.text = b""
        return value

    def warn(self, scenario: str, text: str) -> None:
        self._warnings.append(CaughtWarning(scenario, text))

    def take_warnings(self) -> list[CaughtWarning]:
        """Those since the last time of asking."""
        warnings, self._warnings = self._warnings, []
        return warnings


current_supervisor: ContextVar[Supervisor | None] = ContextVar("supervisor", default=None)


@contextmanager
def supervised_by(supervisor: Supervisor | None) -> Iterator[None]:
    token = current_supervisor.set(supervisor)
    try:
        yield
    finally:
        current_supervisor.reset(token)
