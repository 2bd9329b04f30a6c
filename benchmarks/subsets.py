"""Best subsets of every size against R's leaps, and the most columns that one second proves.

The data have n = 100, Toeplitz correlation 0.35 and five coefficients of 1. simstudy's time is that
of a whole `fit` with the rule `bic`, which needs every size; leaps's is that of its search alone.
"""

import shutil
import statistics
import subprocess
import time
from functools import partial
from pathlib import Path

import numpy as np

import simstudy
from benchmarks.expert import Array
from benchmarks.harness import best_seconds, scratch, show, span, times
from simstudy.estimators.columns import Columns
from simstudy.estimators.problem import Problem
from simstudy.estimators.solvers.subsets import Goal, best_subsets

ROWS, SEEDS = 100, range(5)
RACE_SIGMA, SIGNALS = 2.0, {"Strong, σ = 0.5": 0.5, "Weak, σ = 10": 10.0}
ENOUGH_NODES = 10_000_000  # More than one second allows


def draw(p: int, sigma: float, seed: int) -> tuple[Array, Array]:
    rng = np.random.default_rng(seed)
    covariance = 0.35 ** np.abs(np.subtract.outer(np.arange(p), np.arange(p)))
    X = rng.standard_normal((ROWS, p)) @ np.linalg.cholesky(covariance).T
    return X, X[:, :5].sum(axis=1) + sigma * rng.standard_normal(ROWS)


def has_leaps() -> bool:
    if not shutil.which("Rscript"):
        return False
    return subprocess.run(["Rscript", "-e", "library(leaps)"], capture_output=True).returncode == 0


def by_leaps(X: Array, y: Array) -> tuple[float, Array]:
    """Its time, and a row of members for each size from 1."""
    with scratch() as folder:
        X.T.tofile(folder / "X")
        y.tofile(folder / "y")
        command = ["Rscript", Path(__file__).with_name("leaps.R"), folder, *X.shape]
        done = subprocess.run(list(map(str, command)), capture_output=True, check=True)
        return float(done.stdout), np.fromfile(folder / "members").reshape(-1, X.shape[1])


def race(p: int, with_leaps: bool) -> list[object]:
    nodes, ours, theirs = [], [], []
    for seed in SEEDS:
        X, y = draw(p, RACE_SIGMA, seed)
        found = best_subsets(Problem(Columns(X.T, True, True), y[None]), 0, Goal(p))
        fit = partial(simstudy.fit, X, y, "best_subset", penalty="bic")
        assert found.is_proven and not fit().unproven
        nodes.append(found.nodes)
        ours.append(best_seconds(fit))
        if with_leaps:
            seconds, members = by_leaps(X, y)
            assert np.array_equal(members, found.members[1:]), f"leaps disagrees at p = {p}"
            theirs.append(seconds)
    row = [p, f"{statistics.median(nodes):,}", span(statistics.median(ours))]
    if with_leaps:
        row += [span(statistics.median(theirs)), times(statistics.median(np.divide(theirs, ours)))]
    return row


def is_proven_in_a_second(p: int, sigma: float, options: dict[str, object]) -> bool:
    """For most of the data sets."""
    proofs = failures = 0
    for seed in SEEDS:
        X, y = draw(p, sigma, seed)
        started = time.process_time()
        fit = simstudy.fit(X, y, "best_subset", max_nodes=ENOUGH_NODES, **options)
        if not fit.unproven and time.process_time() - started <= 1:
            proofs += 1
        else:
            failures += 1
        if max(proofs, failures) > len(SEEDS) / 2:
            break
    return proofs > failures


def largest_proven(sigma: float, options: dict[str, object]) -> int:
    """To within 5%."""
    p = 20
    while is_proven_in_a_second(following := p + p // 20, sigma, options):
        p = following
    return p


def main() -> None:
    with_leaps = has_leaps()
    header = ["p", "Nodes", "simstudy"] + (["leaps", "Ratio"] if with_leaps else [])
    title = f"Best subsets of every size, medians of {len(SEEDS)} data sets"
    rows = [race(p, with_leaps) for p in (20, 30, 40)]
    show(title + ("" if with_leaps else " (R's leaps is not installed)"), header, rows)

    goals = {"Every size": {"penalty": "bic"}, "Size 5": {"size": 5}}
    rows = [
        [name, *(largest_proven(sigma, options) for options in goals.values())]
        for name, sigma in SIGNALS.items()
    ]
    show("The largest p that one second of processor time proves", ["Signal", *goals], rows)
