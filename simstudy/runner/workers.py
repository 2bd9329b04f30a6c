"""Where tasks run: in this process, in processes of their own, or on a Dask cluster."""

import os
import time
from concurrent.futures import Future
from typing import Any

import numpy as np

from simstudy.core.errors import InputError, SimstudyError, describe
from simstudy.runner.forks import ForkedWorker, ForkServer, WorkerDied
from simstudy.runner.task import Task, TaskResult, one_thread, run_task
from simstudy.runner.worker_setup import ENVIRONMENT, set_up

_WORTH_STARTING = 1.2  # Seconds of work; workers take half a second to start.


class Workers:
    """Runs tasks in this process. Use it and its subclasses as context managers."""

    overlaps = False  # Whether `submit` returns before the task is done
    parallel = False  # Whether the run may use more than one core
    shares_disk = True

    def slots(self) -> int:
        """How many tasks can be under way at once."""
        return 1

    def expect(self, seconds: float) -> None:
        """Hear how much work is waiting."""

    def submit(self, task: Task) -> "Future[TaskResult]":
        future: Future[TaskResult] = Future()
        users_state = np.random.get_state()
        try:
            with one_thread():
                future.set_result(run_task(task))
        finally:
            np.random.set_state(users_state)
        return future

    def died(self, error: BaseException) -> bool:
        """Whether an error means that the task's worker was killed."""
        return False

    def close(self) -> None:
        pass

    def __enter__(self) -> "Workers":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class Processes(Workers):
    """Each worker is a pool of one, so that its death costs no other worker its task."""

    def __init__(self, jobs: int, at_once: bool = True) -> None:
        """Unless `at_once`, tasks run here until it is clear that starting workers will pay."""
        self._jobs, self.overlaps, self.parallel = jobs, at_once, jobs > 1
        self._tasks_here = 0
        self._latest: dict[Any, Future[TaskResult]] = {}  # Each pool's latest task

    def slots(self) -> int:
        return self._jobs if self.overlaps else 1

    def expect(self, seconds: float) -> None:
        # The first task's time says little, since it loads the kernels.
        self.overlaps |= self.parallel and self._tasks_here > 1 and seconds > _WORTH_STARTING

    def submit(self, task: Task) -> "Future[TaskResult]":
        if not self.overlaps:
            self._tasks_here += 1
            return super().submit(task)
        for pool in [pool for pool, future in self._latest.items() if future.done()]:
            try:
                self._latest[pool] = pool.submit(run_task, task)
                return self._latest[pool]
            except Exception as error:
                if not self.died(error):
                    raise
                del self._latest[pool]
        pool = self._new_pool()
        self._latest[pool] = pool.submit(run_task, task)
        return self._latest[pool]

    def _new_pool(self) -> Any:
        from joblib.externals import loky

        return loky.ProcessPoolExecutor(
            1, initializer=set_up, initargs=(os.getpid(),), env=ENVIRONMENT
        )

    def died(self, error: BaseException) -> bool:
        from joblib.externals.loky.process_executor import TerminatedWorkerError

        return isinstance(error, TerminatedWorkerError)

    def close(self) -> None:
        for pool, future in self._latest.items():
            # loky's own thread fails if it is told to stop before it has picked up the last task.
            deadline = time.monotonic() + 0.5
            while not (future.running() or future.done()) and time.monotonic() < deadline:
                time.sleep(0.001)
            pool.shutdown(kill_workers=True)
        self._latest.clear()


class Forks(Processes):
    """Processes that start at once. Closing their server ends them."""

    def __init__(self, jobs: int, server: ForkServer) -> None:
        super().__init__(jobs)
        self._server = server

    def _new_pool(self) -> ForkedWorker:
        return self._server.new_worker()

    def died(self, error: BaseException) -> bool:
        return isinstance(error, WorkerDied)

    def close(self) -> None:
        pass


class Cluster(Workers):
    """Tasks carry their data and code, and results come back as bytes, so no disk is shared."""

    overlaps = parallel = True
    shares_disk = False

    def __init__(self, address: str) -> None:
        try:
            from distributed import Client
        except ImportError:
            raise InputError(
                "--scheduler needs Dask: install simstudy with its `dask` extra"
            ) from None
        try:
            self._client = Client(address, timeout=10, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"no Dask scheduler answers at {address}: {describe(error)}") from None
        self._executor = self._client.get_executor(pure=False)

    def slots(self) -> int:
        try:
            return (
                sum(self._client.nthreads().values()) + 1
            )  # One waits, so that a cluster scales up.
        except (OSError, RuntimeError) as error:
            raise SimstudyError(f"lost the Dask scheduler: {describe(error)}") from None

    def submit(self, task: Task) -> "Future[TaskResult]":
        return self._executor.submit(run_task, task)

    def died(self, error: BaseException) -> bool:
        from distributed import KilledWorker

        return isinstance(error, KilledWorker)

    def close(self) -> None:
        self._client.close()


def usable_cores() -> int:
    from joblib import cpu_count

    return int(cpu_count())
