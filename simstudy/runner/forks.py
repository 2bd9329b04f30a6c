"""Workers forked from a server that loads the numerics once, while the configs are being read.

The server is itself forked before the program has threads, locks or a user's code, which is what
makes forking safe. When the program ends, in whatever way, the server kills the workers, along with
any processes that a user's code has started in them.
"""

import importlib
import os
import pickle
import signal
import socket
import sys
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import Any, NoReturn

from simstudy.core.errors import SimstudyError, describe
from simstudy.runner.worker_setup import ENVIRONMENT, settle_in

AVAILABLE = sys.platform == "linux"  # The system libraries of macOS do not survive a fork.
_PRELOADED = "simstudy.runner.task", "simstudy.kernels.noise", "numpy.ma"  # numba wants the last.


class WorkerDied(SimstudyError):
    def __str__(self) -> str:
        return "a worker process died"


class ForkedWorker:
    """A pool of one."""

    def __init__(self, line: socket.socket) -> None:
        self._line, self._answers, self._waiter = line, line.makefile("rb"), ThreadPoolExecutor(1)

    def submit(self, function: Callable[[Any], Any], argument: Any) -> "Future[Any]":
        try:
            self._line.sendall(pickle.dumps((function, argument)))
        except OSError:
            raise WorkerDied from None
        return self._waiter.submit(self._answer)

    def _answer(self) -> Any:
        try:
            answer = pickle.load(self._answers)
        except (EOFError, OSError, pickle.UnpicklingError):
            self._line.shutdown(socket.SHUT_RDWR)  # So that it takes no further task
            raise WorkerDied from None
        if isinstance(answer, SimstudyError):
            raise answer
        return answer


class ForkServer:
    def __init__(self) -> None:
        self._requests, theirs = socket.socketpair()
        self._pid = _fork(lambda: _serve(theirs), self._requests)
        self._lines: list[socket.socket] = []
        theirs.close()

    def new_worker(self) -> ForkedWorker:
        ours, theirs = socket.socketpair()
        with theirs:
            socket.send_fds(self._requests, [b"."], [theirs.fileno()])
        self._lines.append(ours)
        return ForkedWorker(ours)

    def close(self) -> None:
        """Returns once every worker has gone."""
        if not self._lines:  # It may be busy loading.
            os.kill(self._pid, signal.SIGKILL)
        for line in self._lines:
            line.shutdown(socket.SHUT_RDWR)  # Wakes the thread that waits on it
        self._requests.close()
        os.waitpid(self._pid, 0)


def _fork(main: Callable[[], None], unwanted: socket.socket) -> int:
    def child() -> NoReturn:
        try:
            unwanted.close()
            main()
        finally:
            os._exit(0)

    return os.fork() or child()


def _serve(requests: socket.socket) -> None:
    os.setsid()  # So that it survives whatever kills the program, and can clear up
    os.environ.update(ENVIRONMENT)
    settle_in()
    for module in _PRELOADED:
        with suppress(Exception):  # A worker will meet the fault again, and can report it.
            importlib.import_module(module)
    workers: set[int] = set()

    def bury(*_: object) -> None:
        for worker in list(workers):
            if os.waitid(os.P_PID, worker, os.WEXITED | os.WNOHANG | os.WNOWAIT):
                _kill_family(worker)  # Its children would keep its line open, hiding its death.

    signal.signal(signal.SIGCHLD, bury)
    try:
        while descriptors := socket.recv_fds(requests, 1, 1)[1]:
            with socket.socket(fileno=descriptors[0]) as line:
                workers.add(_fork(lambda: _work(line), requests))
    finally:
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        for worker in workers:
            _kill_family(worker)
        for worker in workers:
            os.waitpid(worker, 0)


def _kill_family(worker: int) -> None:
    os.kill(worker, signal.SIGKILL)
    with suppress(ProcessLookupError):  # It had not yet made its group.
        os.killpg(worker, signal.SIGKILL)


def _work(line: socket.socket) -> None:
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    os.setpgid(0, 0)
    line.set_inheritable(False)
    stream = line.makefile("rwb")
    while True:
        function, argument = pickle.load(stream)
        try:
            answer = function(argument)
        except Exception as error:
            answer = SimstudyError(describe(error))
        pickle.dump(answer, stream, protocol=5)  # This one does not copy large buffers.
        stream.flush()
