"""Knockoffs against R's knockoff, and stability selection against R's stabs.

Both sides draw the data, select, refit by OLS and count the errors, on every core. simstudy's time
is that of the whole program. R's leaves out its start and the loading of its packages.
"""

import os
import shutil
import subprocess
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import simstudy
from benchmarks.harness import CORES, scratch, show, span, study_seconds, times

R_SECONDS = 20
SCRIPT = Path(__file__).with_name("error_control.R")


class Race(NamedTuple):
    title: str
    package: str
    n: int
    p: int
    rho: float
    s: int
    C: float
    estimator: dict[str, Any]
    reps: int

    def config(self) -> dict[str, Any]:
        return {
            "n": self.n,
            "p": self.p,
            "design": {"kind": "toeplitz", "rho": self.rho},
            "model": {"kind": "parametric", "s": self.s, "signs": "random"},
            "C": self.C,
            "estimators": [self.estimator],
        }


RACES = [
    Race(
        "Knockoffs", "knockoff", 400, 100, 0.3, 20, 0.2, {"kind": "knockoffs", "fdr": 0.2}, 10_000
    ),
    Race(
        "Stability selection", "stabs", 100, 500, 0.3, 5, 1, {"kind": "stability_selection"}, 2000
    ),
]


def is_installed(package: str) -> bool:
    if not shutil.which("Rscript"):
        return False
    command = ["Rscript", "-e", f"library({package}); library(glmnet)"]
    return subprocess.run(command, capture_output=True).returncode == 0


def by_r(race: Race, seconds: float) -> tuple[float, str]:
    """Wall time per replication with every core busy, and what was selected."""
    settings = race.package, race.n, race.p, race.rho, race.s, race.C, seconds
    one_thread = os.environ | {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
    processes = [
        subprocess.Popen(
            list(map(str, ["Rscript", SCRIPT, *settings, seed])),
            stdout=subprocess.PIPE,
            env=one_thread,
        )
        for seed in range(CORES)
    ]
    lines = [process.communicate()[0].split() for process in processes]
    if any(process.returncode for process in processes):
        raise RuntimeError(f"{SCRIPT.name} failed")
    elapsed, reps, right, wrong = np.array(lines, float).sum(axis=0)
    return elapsed / reps / CORES, f"{right / reps:.1f}, {wrong / reps:.2f}"


def positives(race: Race) -> str:
    """simstudy's mean numbers of true and false positives."""
    with scratch() as folder:
        rows = simstudy.run(race.config(), reps=300, results=folder, quiet=True).replications
    return f"{rows.true_positives.mean():.1f}, {rows.false_positives.mean():.2f}"


def row(race: Race) -> list[object]:
    ours = study_seconds([race.config()], race.reps) / race.reps
    cells: list[object] = [f"{race.title}, {race.n} × {race.p}", span(ours), positives(race)]
    if not is_installed(race.package):
        return [*cells, f"{race.package} is not installed", "", "", ""]
    theirs, selected = by_r(race, R_SECONDS)
    return [*cells, race.package, span(theirs), selected, times(theirs / ours)]


def main() -> None:
    found = "True, false positives"
    header = ["Method", "simstudy", found, "R package", "Its time", found, "Ratio"]
    show("Error control: time for each replication of a study", header, list(map(row, RACES)))
