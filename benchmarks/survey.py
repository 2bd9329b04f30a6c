"""Every kind of component and every command, at three sizes, to find what is slow or grows fast."""

import contextlib
import io
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

import simstudy
from benchmarks.harness import program, scratch, show, span, times, within, write_config
from simstudy.config.specs import FAMILIES

SIZES = ((70, 30), (130, 380), (410, 1200))  # The last has ten times the entries of the second.
REPLICATIONS = (150, 1500, 15_000)
_ENOUGH_SECONDS, _MOST_SECONDS = 0.06, 6.0
_REQUIRED = {
    "dependent": {"weights": [0.5, 0.5], "residual": 0.5},
    "file": {"path": "X.npy"},
    "covariance": {"path": "sigma.npy"},
    "explicit": {"values": [1, -1]},
    "fitted": {"path": "X.npy", "response": "X1"},
    "fixed": {"value": 60},
}
_FOR_COMMANDS = {
    "name": "survey",
    "n": 70,
    "p": 90,
    "C": [0.3, 0.6, 1.2],
    "design": {"kind": "toeplitz", "rho": [0, 0.4]},
    "claims": [{"says": "Low risk", "measure": "risk", "estimator": "lasso", "less_than": 2}],
}


def config_with(family: str, kind: str, n: int, p: int) -> dict[str, Any]:
    """Post-lasso at a penalty that costs little to find, with one component changed or added."""
    component = {"kind": kind, **_REQUIRED.get(kind, {})}
    config = {"n": n, "p": p - (kind == "fitted"), "C": [0.5, 1.5], "estimators": ["post_lasso"]}
    if family not in ("estimator", "penalty"):
        config["penalty"] = {"kind": "analytic", "start": 0.5}
    if family in ("refit", "inference"):
        return config | {"estimators": [{"kind": "lasso", "refit": "ols", family: component}]}
    if family in ("estimator", "measure", "diagnostic"):
        return config | {f"{family}s": [component]}
    return config | {family: component}


def run_seconds(config: dict[str, Any], reps: int) -> float:
    with scratch() as folder:
        started = time.perf_counter()
        with contextlib.redirect_stderr(io.StringIO()):  # The notes on default rules
            simstudy.run(config, reps=reps, jobs=1, quiet=True, results=folder)
        return time.perf_counter() - started


def replication_seconds(config: dict[str, Any]) -> float | str:
    try:
        run_seconds(config, 1)  # Loads what this size needs
        one, reps = run_seconds(config, 1), 2
        while (more := run_seconds(config, reps) - one) < _ENOUGH_SECONDS:
            reps *= 4
    except simstudy.SimstudyError:
        return "refused"
    return more / (reps - 1)


def components() -> None:
    kinds = [(family, kind) for family, base in FAMILIES.items() for kind in base.kinds]
    found: dict[tuple[str, str], list[Any]] = {pair: [] for pair in kinds}
    for n, p in SIZES:
        with scratch() as folder, contextlib.chdir(folder):
            np.save("X.npy", np.random.default_rng(0).normal(size=(n, p)))
            np.save("sigma.npy", np.eye(p) + 0.3)
            for pair in kinds:
                measure = partial(replication_seconds, config_with(*pair, n, p))
                # The smallest runs here, so that every later fork has the kernels loaded.
                seconds = measure() if (n, p) == SIZES[0] else within(_MOST_SECONDS, measure)
                found[pair].append(seconds or "over a second")
    rows = []
    for (family, kind), seconds in found.items():
        is_timed = all(isinstance(one, float) for one in seconds[1:])
        cells = [span(one) if isinstance(one, float) else one for one in seconds]
        rows.append([family, kind, *cells, times(seconds[2] / seconds[1]) if is_timed else ""])
    header = ["Family", "Kind", *(f"{n} × {p}" for n, p in SIZES), "Growth"]
    show("One replication of two scenarios, on one core", header, rows)


def seconds_of(call: Callable[[], object]) -> float:
    started = time.perf_counter()
    call()
    return time.perf_counter() - started


def commands() -> None:
    in_python: dict[str, Callable[[Any], object]] = {
        "summary": lambda results: results.table("median(risk)"),
        "check": lambda results: results.check(),
        "plot": lambda results: results.plot(),
        "report": lambda results: results.report(),
    }
    more = {"summary": ("--measure", "median(risk)"), "export": ("rows.csv",)}
    cells: dict[str, list[str]] = {name: [] for name in ("run", *in_python, "export")}
    for reps in REPLICATIONS:
        with scratch() as folder, contextlib.chdir(folder):
            config = write_config(folder, _FOR_COMMANDS)
            cells["run"].append(span(program("run", config, "--reps", reps, folder=folder).seconds))
            for name in list(cells)[1:]:
                cell = span(program(name, "survey", *more.get(name, ()), folder=folder).seconds)
                if name in in_python:
                    call = partial(in_python[name], simstudy.load("results/survey"))
                    cell += f" ({span(seconds_of(call))})"
                cells[name].append(cell)
    header = ["Command (and from Python)", *(f"{reps:,} replications" for reps in REPLICATIONS)]
    show("Commands, on six scenarios", header, [[name, *row] for name, row in cells.items()])


def main() -> None:
    components()
    commands()
