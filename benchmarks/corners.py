"""Fits and studies that were slow in version 0.1.0, against that version or a peer.

Version 0.1.0 is taken from the folder that SIMSTUDY_RELEASED names, or else from git. Without
either, its rows are skipped. Studies run on fewer replications than their configs have, and the
time of a run with two is taken off, so that start-up does not hide the difference.
"""

import io
import os
import subprocess
import sys
import tarfile
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks import tables
from benchmarks.harness import CORES, program, scratch, show, span, times, write_config

RELEASE = "d59c2a5"
REPOSITORY = Path(__file__).parents[1]
# The slowest studies of 0.1.0: each config's replications, and how many are timed here
STUDIES = {
    "bc-theory": (1000, 40),
    "hastie": (50, 6),
    "yy-table": (1000, 150),
}
FIT = """
import sys, time, warnings, numpy as np
from threadpoolctl import threadpool_limits
warnings.simplefilter("ignore")
kind, n, p, folds = sys.argv[1], *map(int, sys.argv[2:])
rng = np.random.default_rng(0)
X = rng.normal(size=(n, p))
y = X[:, :10].sum(axis=1) + rng.normal(size=n)
{definition}
fit(X[:30, :12].copy(), y[:30])
with threadpool_limits(1):
    started = time.perf_counter()
    fit(X, y)
    print(time.perf_counter() - started)
"""
BY_SIMSTUDY = """
import simstudy
def fit(X, y):
    simstudy.fit(X, y, kind, penalty={"kind": "cv", "folds": folds})
"""
BY_SKGLM = """
import skglm
penalty = skglm.penalties.SCAD(1.0, 3.7) if kind == "scad" else skglm.penalties.MCPenalty(1.0, 3.0)
def path(X, y, alphas):
    solver = skglm.solvers.AndersonCD(tol=1e-6, fit_intercept=False)
    return solver.path(np.asfortranarray(X), y, skglm.datafits.Quadratic(), penalty, alphas)[1]
def fit(X, y):
    X, y = (X - X.mean(axis=0)) / X.std(axis=0), y - y.mean()
    alphas, errors = np.abs(X.T @ y).max() / len(y) * np.geomspace(1, 0.01, 100), 0
    for fold in range(folds):
        held = np.arange(len(y)) % folds == fold
        errors += ((y[held, None] - X[held] @ path(X[~held], y[~held], alphas)) ** 2).sum(axis=0)
    path(X, y, alphas[: errors.argmin() + 1])
"""


def released_version(folder: Path) -> Path | None:
    if named := os.environ.get("SIMSTUDY_RELEASED"):
        return Path(named).absolute()
    with suppress(OSError, subprocess.CalledProcessError):
        command = ["git", "archive", RELEASE, "simstudy", "configs"]
        archive = subprocess.run(command, cwd=REPOSITORY, capture_output=True, check=True).stdout
        with tarfile.open(fileobj=io.BytesIO(archive)) as files:
            files.extractall(folder, filter="data")
        return folder
    return None


def importing(version: Path) -> dict[str, str]:
    return os.environ | {"PYTHONPATH": str(version)}


def fit_seconds(version: Path, definition: str, *arguments: object) -> float:
    """One cross-validated fit on one core, in a process that has its kernels ready."""
    command = [sys.executable, "-c", FIT.format(definition=definition), *map(str, arguments)]
    done = subprocess.run(command, cwd=version, capture_output=True, text=True, check=True)
    return float(done.stdout)


def run_seconds(version: Path, configs: list[Any], reps: int, folder: Path, jobs: int) -> float:
    with scratch() as results:
        options = "--reps", reps, "--jobs", jobs, "--results", results
        return program("run", *configs, *options, folder=folder, env=importing(version)).seconds


def seconds_per_replication(version: Path, config: Path, reps: int, folder: Path) -> float:
    run_seconds(version, [config], 2, folder, 1)  # Compiles
    few, many = (run_seconds(version, [config], count, folder, 1) for count in (2, 2 + reps))
    return (many - few) / reps


def compared(what: str, ours: float, other: str, theirs: float) -> list[str]:
    return [what, span(ours), other, span(theirs), times(theirs / ours)]


def fit_rows(released: Path | None) -> list[list[str]]:
    rows = []
    if released:
        case = "dantzig", 100, 200, 2  # With ten folds, 0.1.0 takes a minute.
        ours, theirs = (fit_seconds(one, BY_SIMSTUDY, *case) for one in (REPOSITORY, released))
        rows.append(compared("dantzig, cv in 2 folds, 100 × 200", ours, "0.1.0", theirs))
    for kind in ("mcp", "scad"):
        what, case = f"{kind}, cv, 300 × 700", (kind, 300, 700, 10)
        ours = fit_seconds(REPOSITORY, BY_SIMSTUDY, *case)
        if released:
            rows.append(compared(what, ours, "0.1.0", fit_seconds(released, BY_SIMSTUDY, *case)))
        rows.append(compared(what, ours, "skglm", fit_seconds(REPOSITORY, BY_SKGLM, *case)))
    return rows


def study_rows(released: Path, folder: Path) -> list[list[str]]:
    rows, totals = [], np.zeros(2)
    for name, (stated, timed) in STUDIES.items():
        config = released / "configs" / f"{name}.yaml"  # Both versions do the same work.
        ours, theirs = (
            stated * seconds_per_replication(version, config, timed, folder)
            for version in (REPOSITORY, released)
        )
        rows.append(compared(f"{name}, scaled to {stated:,} on one core", ours, "0.1.0", theirs))
        totals += ours, theirs
    return [*rows, compared("These three together", totals[0], "0.1.0", totals[1])]


def covariance_row(released: Path, folder: Path) -> list[str]:
    columns = np.arange(1800)
    np.save(folder / "sigma.npy", 0.9 ** np.abs(columns[:, None] - columns))
    config = write_config(folder, {"n": 100, "design": {"kind": "covariance", "path": "sigma.npy"}})
    small = write_config(folder, {"n": 100, "p": 1800})
    seconds = []
    for version in (REPOSITORY, released):
        run_seconds(version, [small], 2, folder, 1)  # Compiles
        seconds.append(run_seconds(version, [config], 40, folder, CORES))
    return compared("covariance design, p = 1800, 40 replications", seconds[0], "0.1.0", seconds[1])


def table_row(folder: Path) -> list[str]:
    tables.write_table(folder, *tables.SHAPES[0])
    (ours, memory), (theirs, their_memory) = (
        tables.cost(code, folder) for code in (tables.FIT, tables.PANDAS)
    )
    other = f"pandas.read_csv ({their_memory:,.0f} MB)"
    return compared(f"fit on a CSV file of 100 MB ({memory:,.0f} MB)", ours, other, theirs)


def main() -> None:
    with scratch() as unpacked, scratch() as folder:
        released = released_version(unpacked)
        rows = fit_rows(released)
        if released:
            rows += [*study_rows(released, folder), covariance_row(released, folder)]
        else:
            print("Version 0.1.0 is not at hand, so its rows are skipped.\n")
        rows.append(table_row(folder))
    show("Corners that were slow", ["What", "simstudy", "Against", "Its time", "Ratio"], rows)
