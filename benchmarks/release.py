"""The papers' studies, start-up and the default fit, against version 0.1.0 in the same run."""

import subprocess
import sys
from pathlib import Path

from benchmarks.corners import REPOSITORY, importing, released_version, run_seconds
from benchmarks.harness import CORES, program, scratch, show, span, times, write_config
from benchmarks.papers import BC

# n, p and the number of true columns, where 0.1.0's estimate of the noise level was right too
SHAPES = [(50, 20, 3), (100, 500, 5), (100, 500, 0), (100, 90, 5), (40, 2000, 2), (200, 5000, 5)]
DEFAULT_FITS = """
import sys, time, numpy as np, simstudy
n, p, s = map(int, sys.argv[1:])
rng, total, count = np.random.default_rng(0), 0.0, min(400, 30_000_000 // (n * p))
for number in range(-5, count):
    X = rng.normal(size=(n, p))
    y = 2 * X[:, :s].sum(axis=1) + rng.normal(size=n)
    seconds = []
    for _ in range(2):  # The first may compile.
        started = time.perf_counter()
        simstudy.fit(X, y)
        seconds.append(time.perf_counter() - started)
    total += min(seconds) * (number >= 0)
print(total / count)
"""


def first_use_seconds(version: Path, config: str, folder: Path) -> float:
    with scratch() as empty:
        environment = importing(version) | {"NUMBA_CACHE_DIR": str(empty / "cache")}
        options = "--reps", 100, "--results", empty / "results"
        return program("run", config, *options, folder=folder, env=environment).seconds


def default_fit_seconds(version: Path, shape: tuple[int, int, int]) -> float:
    command = [sys.executable, "-c", DEFAULT_FITS, *map(str, shape)]
    environment = importing(version) | {"OPENBLAS_NUM_THREADS": "1"}
    return float(subprocess.check_output(command, cwd=version, env=environment))


def row(what: str, ours: float, theirs: float) -> list[str]:
    return [what, span(ours), span(theirs), times(theirs / ours)]


def main() -> None:
    with scratch() as unpacked, scratch() as folder:
        if (released := released_version(unpacked)) is None:
            print("Version 0.1.0 is not at hand, so this section is skipped.\n")
            return
        versions, rows = (REPOSITORY, released), []
        tiny = [write_config(folder, {"n": 50, "p": 20})]
        for what, configs, reps, runs in (
            ("A tiny study", tiny, 100, 7),
            ("The three bc studies, 1,000 replications", BC, 1000, 3),
            ("The same, 10,000", BC, 10_000, 1),
        ):
            for version in versions:
                run_seconds(version, configs, 100, folder, CORES)  # Compiles
            pairs = [
                [run_seconds(one, configs, reps, folder, CORES) for one in versions]
                for _ in range(runs)
            ]
            rows.append(row(what, *map(min, zip(*pairs, strict=True))))
        cold = [first_use_seconds(version, tiny[0], folder) for version in versions]
        rows.append(row("The tiny study on first use, compiling", *cold))
        for shape in SHAPES:
            seconds = [default_fit_seconds(version, shape) for version in versions]
            rows.append(row("The default fit: n = {}, p = {}, s = {}".format(*shape), *seconds))
    show("Against version 0.1.0", ["What", "Now", "0.1.0", "Ratio"], rows)
