"""The debiased lasso against hidimstat's, for each replication of a study.

Both sides draw X and y, solve the lasso and all the nodewise lassos, and count the intervals that
cover, on every core. simstudy's time is that of the whole program; the script's leaves out its
start. hidimstat takes one nodewise penalty for all columns, so the first row gives both the same.
"""

import math
from functools import partial
from importlib.util import find_spec
from typing import Any, NamedTuple

import numpy as np

import simstudy
from benchmarks.harness import scratch, script_seconds, show, span, study_seconds, times

N, P, RHO, TRUE_COLUMNS = 100, 500, 0.9, 5
NODEWISE = 0.1 * 2 * math.sqrt(2 * N * math.log(P))  # A tenth of the universal penalty
FOLDS = 5  # As in hidimstat's lasso
REPS, COVERAGE_REPS, PEER_SECONDS = 600, 10, 15


class Race(NamedTuple):
    title: str
    options: dict[str, Any]
    nodewise: float | None  # For hidimstat; None leaves its default.

    def config(self) -> dict[str, Any]:
        return {
            "n": N,
            "p": P,
            "design": {"kind": "toeplitz", "rho": RHO},
            "model": {"kind": "parametric", "s": TRUE_COLUMNS},
            "estimators": [{"kind": "debiased_lasso", **self.options}],
            "measures": [{"kind": "coverage", "among": "all"}],
        }


RACES = [
    Race(
        "The same penalties",
        {"nodewise": NODEWISE, "penalty": {"kind": "cv", "folds": FOLDS}},
        NODEWISE,
    ),
    Race("Each one's defaults", {}, None),
]


def by_hidimstat(nodewise: float | None, replications: range) -> float:
    """The share of its intervals that cover."""
    from hidimstat import DesparsifiedLasso
    from sklearn.linear_model import Lasso

    theta, covered = (np.arange(P) < TRUE_COLUMNS).astype(float), []
    for replication in replications:
        rng = np.random.default_rng(replication)
        X = rng.normal(size=(N, P))
        for column in range(1, P):
            X[:, column] = RHO * X[:, column - 1] + math.sqrt(1 - RHO**2) * X[:, column]
        y, scales = X @ theta + rng.normal(size=N), X.std(axis=0)
        each = None if nodewise is None else Lasso(nodewise / (2 * N), fit_intercept=False)
        model = DesparsifiedLasso(model_x=each, random_state=replication)
        model.fit_importance(X / scales, y)
        lower, upper = model.confidence_bound_min_ / scales, model.confidence_bound_max_ / scales
        covered.append((lower <= theta) & (theta <= upper))
    return float(np.mean(covered))


def own_coverage(race: Race) -> float:
    with scratch() as folder:
        results = simstudy.run(race.config(), reps=COVERAGE_REPS, results=folder, quiet=True)
        return float(results.replications.coverage.mean())


def row(race: Race) -> list[object]:
    ours = study_seconds([race.config()], REPS) / REPS
    cells: list[object] = [race.title, span(ours), f"{own_coverage(race):.2f}"]
    if find_spec("hidimstat") is None:
        return [*cells, "not installed", "", ""]
    replicate = partial(by_hidimstat, race.nodewise)
    theirs = script_seconds(replicate, PEER_SECONDS)
    return [*cells, span(theirs), f"{replicate(range(COVERAGE_REPS)):.2f}", times(theirs / ours)]


def main() -> None:
    header = ["Setting", "simstudy", "Coverage", "hidimstat", "Coverage", "Ratio"]
    title = f"Debiased lasso: each replication of a study, {N} × {P}, Toeplitz {RHO}"
    show(title, header, list(map(row, RACES)))
