"""`simstudy fit` on CSV files of 100 MB, against only reading them with pandas."""

import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.harness import scratch, show, span, times

SHAPES = [(51_000, 100, None), (250, 20_000, None), (770_000, 20, "%.3f")]
# Each process reports its own peak, which sampling from outside can miss. Linux only.
PEAK = """
import atexit, re
atexit.register(lambda: print(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]))
"""
PANDAS = "import pandas; pandas.read_csv('table.csv')"
FIT = """
import runpy, sys
sys.argv[1:] = ["fit", "table.csv", "--response", "x0"]
runpy.run_module("simstudy", run_name="__main__")
"""


def cost(code: str, folder: Path) -> tuple[float, float]:
    """The seconds and peak megabytes of the fastest of three whole processes."""
    runs = []
    for _ in range(3):
        started = time.perf_counter()
        command = [sys.executable, "-c", PEAK + code]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True)
        runs.append((time.perf_counter() - started, int(done.stdout.split()[-1]) / 1000))
    return min(runs)


def write_table(folder: Path, n: int, p: int, float_format: str | None) -> None:
    values = np.random.default_rng(0).normal(size=(n, p))
    values[:, 0] += 2 * values[:, 1]
    frame = pd.DataFrame(values).add_prefix("x")
    frame.to_csv(folder / "table.csv", index=False, float_format=float_format)


def main() -> None:
    rows = []
    for n, p, float_format in SHAPES:
        with scratch() as folder:
            write_table(folder, n, p, float_format)
            their_seconds, their_memory = cost(PANDAS, folder)
            seconds, memory = cost(FIT, folder)
        rows.append(
            [
                f"{n:,} × {p:,}",
                f"{span(their_seconds)}, {their_memory:,.0f} MB",
                f"{span(seconds)}, {memory:,.0f} MB",
                times(seconds / their_seconds),
                times(memory / their_memory),
            ]
        )
    show(
        "A CSV file of 100 MB", ["Table", "pandas.read_csv", "simstudy fit", "Time", "Memory"], rows
    )
