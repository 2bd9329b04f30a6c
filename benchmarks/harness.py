"""Timing whole processes and single calls, and printing the results as Markdown."""

import contextlib
import json
import multiprocessing
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import psutil
from joblib import Parallel, cpu_count, delayed

from simstudy.analysis.printed_tables import Table

CORES = cpu_count()


class Cost(NamedTuple):
    seconds: float
    megabytes: float  # The peak of all the processes together
    largest: float  # The peak of the largest one
    output: str


@contextlib.contextmanager
def scratch() -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as name:
        yield Path(name)


def program(*arguments: object, folder: Path, watch: bool = False, **options: Any) -> Cost:
    """Run `simstudy` as a whole process. Watching its memory costs a little time."""
    command = [sys.executable, "-m", "simstudy", *map(str, arguments)]
    with tempfile.TemporaryFile("w+") as log:
        started, peaks = time.perf_counter(), [0.0, 0.0]
        process = subprocess.Popen(
            command, cwd=folder, stdout=log, stderr=log, env=options.get("env")
        )
        while watch and process.poll() is None:
            with contextlib.suppress(psutil.Error):
                family = [psutil.Process(process.pid), *psutil.Process(process.pid).children(True)]
                sizes = [member.memory_info().rss / 1e6 for member in family]
                peaks = [max(peaks[0], sum(sizes)), max(peaks[1], *sizes)]
            time.sleep(0.02)
        status, seconds = process.wait(), time.perf_counter() - started
        log.seek(0)
        output = log.read()
    if status != options.get("status", 0):
        raise RuntimeError(output)
    return Cost(seconds, *peaks, output)


def study_seconds(
    configs: Sequence[str | dict[str, Any]], reps: int, *more: object, runs: int = 1
) -> float:
    """The median time of `simstudy run` into an empty folder, with the kernels already compiled."""
    with scratch() as folder:
        names = [name if isinstance(name, str) else write_config(folder, name) for name in configs]
        program("run", *names, "--reps", 2, folder=folder)
        times = []
        for run in range(runs):
            options = "--reps", reps, "--results", f"timed{run}", *more
            times.append(program("run", *names, *options, folder=folder).seconds)
    return sorted(times)[runs // 2]


def write_config(folder: Path, config: dict[str, Any]) -> str:
    name = f"study{len(list(folder.glob('*.yaml')))}.yaml"
    (folder / name).write_text(json.dumps(config))
    return name


@cache
def _parallel() -> Parallel:
    return Parallel(CORES).__enter__()


def script_seconds(replicate: Callable[[range], object], budget: float = 4.0) -> float:
    """Wall time per replication of a script that keeps every core busy.

    Start-up, imports and compilation are left out, and so is any wait for the slowest worker: both
    favour the script.
    """
    times = _parallel()(delayed(_own_time)(replicate, core, budget) for core in range(CORES))
    return sum(times) / CORES**2


def _own_time(replicate: Callable[[range], object], core: int, budget: float) -> float:
    first = core * 10**6
    replicate(range(first, first + 1))
    started, done = time.perf_counter(), 0
    while (elapsed := time.perf_counter() - started) < budget:
        replicate(range(first + 1 + done, first + 2 + done))
        done += 1
    return elapsed / done


def best_seconds(call: Callable[[], object], budget: float = 0.25) -> float:
    """The fastest of as many calls as fit in the budget."""
    times: list[float] = []
    while sum(times) < budget:
        started = time.perf_counter()
        call()
        times.append(time.perf_counter() - started)
    return min(times)


def within(seconds: float, call: Callable[[], Any]) -> Any:
    """The call's result, or None if it takes longer. It runs in a fork, which can be stopped."""
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)
    process = context.Process(target=lambda: sender.send(call()))
    process.start()
    result = receiver.recv() if receiver.poll(seconds) else None
    process.kill()
    process.join()
    return result


def span(seconds: float) -> str:
    if seconds >= 1:
        return f"{seconds:,.{0 if seconds >= 100 else 1}f} s"
    return f"{seconds * 1e3:.{3 if seconds > 0.1 else 2}g} ms"


def times(ratio: float) -> str:
    return f"{ratio:,.{0 if ratio >= 10 else 1 if ratio >= 2 else 2}f}×"


def show(title: str, header: list[str], rows: list[list[Any]]) -> None:
    print(f"### {title}\n\n{Table(header, rows).markdown()}", flush=True)
