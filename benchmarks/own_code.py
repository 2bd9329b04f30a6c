"""What simstudy adds to a user's own code, and what random supports cost."""

import time
from typing import Any

import numpy as np

import simstudy
from benchmarks.harness import best_seconds, scratch, show, span, study_seconds, times

_CALL = 1e-3  # Seconds
_TOEPLITZ = {"n": 100, "design": "toeplitz", "intercept": False}
_FOUR_STRENGTHS = _TOEPLITZ | {"p": 200, "C": [0.25, 0.5, 1, 2]}
_ONE_STRENGTH = _TOEPLITZ | {"p": 500, "C": [1]}


def _wait_until(end: float) -> None:
    while time.perf_counter() < end:
        pass


def slow_estimator(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    end, coef = time.perf_counter() + _CALL, np.zeros(X.shape[1])
    coef[:5] = 1
    _wait_until(end)
    return coef


def slow_generator(n: int, p: int, rng: np.random.Generator) -> dict[str, Any]:
    end, theta = time.perf_counter() + _CALL, np.zeros(p)
    theta[:5] = 1
    X = rng.standard_normal((n, p))
    f = X @ theta
    data = {"X": X, "y": f + rng.standard_normal(n), "f": f, "theta": theta, "sigma": 1.0}
    _wait_until(end)
    return data


def _seconds(config: dict[str, Any], reps: int) -> float:
    with scratch() as folder:
        options = {"reps": reps, "jobs": 1, "quiet": True, "fresh": True, "results": folder}
        simstudy.run(config, **options)  # Compiles the kernels, if they have changed.
        return best_seconds(lambda: simstudy.run(config, **options), 5)


def estimator_overhead(settings: dict[str, Any], reps: int) -> float:
    """What adding the estimator to a study costs beyond its own time."""
    without = _seconds(settings | {"estimators": ["oracle"]}, reps)
    with_it = _seconds(settings | {"estimators": ["oracle", slow_estimator]}, reps)
    return (with_it - without) / (_CALL * reps * len(settings["C"])) - 1


def whole_overhead(n: int, p: int, reps: int) -> float:
    """The whole run, results and summary included, over the time in the user's two functions."""
    config = {"n": n, "p": p, "data": slow_generator, "estimators": [slow_estimator]}
    return _seconds(config, reps) / (2 * _CALL * reps) - 1


def main() -> None:
    overheads = {
        "Estimator; p = 200, four values of C": estimator_overhead(_FOUR_STRENGTHS, 400),
        "Estimator; p = 500, one value of C": estimator_overhead(_ONE_STRENGTH, 1500),
        "Generator and estimator; p = 20": whole_overhead(100, 20, 1500),
        "Generator and estimator; p = 200": whole_overhead(100, 200, 1500),
    }
    rows = [[name, f"{overhead:.1%}"] for name, overhead in overheads.items()]
    show("Overhead on users' functions that take 1 ms, n = 100", ["Study", "Overhead"], rows)

    rows = []
    for name, settings, reps in (
        ("p = 200, four values of C", _FOUR_STRENGTHS, 6000),
        ("p = 500, one value of C", _ONE_STRENGTH, 8000),
    ):
        fixed, random = (
            study_seconds([settings | {"model": model}], reps, runs=3)
            for model in ({"s": 5}, {"s": 5, "support": "random", "signs": "random"})
        )
        rows.append([name, span(fixed), span(random), times(random / fixed)])
    show("Random supports and signs, n = 100", ["Study", "Fixed", "Random", "Ratio"], rows)
