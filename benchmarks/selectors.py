"""Each selector and tuning rule, against the same study on its fastest Python peer."""

import time

import numpy as np

import simstudy
from benchmarks import selector_scripts as peers
from benchmarks.harness import (
    best_seconds,
    scratch,
    script_seconds,
    show,
    span,
    study_seconds,
    times,
)

STUDIES = [
    ("lasso", "cv", peers.lasso, "scikit-learn", 300),
    ("lasso", "validation", peers.lasso, "scikit-learn", 2000),
    ("lasso", "bic", peers.lasso, "scikit-learn", 2000),
    ("sqrt_lasso", "analytic", peers.square_root, "scikit-learn", 20_000),
    ("adaptive_lasso", "validation", peers.adaptive, "scikit-learn", 1500),
    ("elastic_net", "validation", peers.elastic_net, "scikit-learn", 1000),
    ("relaxed_lasso", "validation", peers.relaxed, "scikit-learn", 1000),
    ("scad", "validation", peers.scad, "skglm", 200),
    ("mcp", "validation", peers.mcp, "skglm", 200),
    ("forward_stepwise", "validation", peers.stepwise, "NumPy", 10_000),
]
SETTINGS = {
    "n": peers.N,
    "p": peers.P,
    "design": "toeplitz",
    "C": peers.STRENGTHS,
    "intercept": False,
}


def one_millisecond(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    end, coef = time.perf_counter() + 1e-3, np.zeros(X.shape[1])
    coef[:5] = 1
    while time.perf_counter() < end:
        pass
    return coef


def overhead(settings: dict[str, object], reps: int) -> float:
    """What adding that estimator to a study costs beyond its own millisecond."""

    def seconds(*estimators: object) -> float:
        config = {**settings, "estimators": ["oracle", *estimators]}
        options = {"reps": reps, "jobs": 1, "quiet": True, "fresh": True, "results": folder}
        return best_seconds(lambda: simstudy.run(config, **options), 5)

    with scratch() as folder:
        seconds()  # Compiles the kernels, if they have changed.
        return (seconds(one_millisecond) - seconds()) / (1e-3 * reps * len(settings["C"])) - 1


def main() -> None:
    rows = []
    for kind, rule, path, peer, reps in STUDIES:
        ours = study_seconds([SETTINGS | {"estimators": [kind], "penalty": rule}], reps)
        theirs = reps * script_seconds(peers.Study(path, rule).replicate, 3)
        rows.append([kind, rule, f"{reps:,}", span(ours), peer, span(theirs), times(theirs / ours)])
    header = ["Selector", "Rule", "Replications", "simstudy", "Peer", "Its time", "Ratio"]
    show("Selectors: n = 100, p = 200, Toeplitz, four values of C", header, rows)
    rows = [
        ["n = 100, p = 200, four values of C", f"{overhead(SETTINGS, 400):.1%}"],
        [
            "n = 100, p = 500, one value of C",
            f"{overhead(SETTINGS | {'p': 500, 'C': [1]}, 1500):.1%}",
        ],
    ]
    show("Overhead on a user's estimator that takes 1 ms", ["Study", "Overhead"], rows)
