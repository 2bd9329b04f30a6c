"""The two papers' studies, against scripts that give the same answers."""

from dataclasses import replace
from functools import partial

import numpy as np
from sklearn.linear_model import lars_path

from benchmarks.calibration import calibrated, wrong_share
from benchmarks.expert import Script
from benchmarks.harness import program, scratch, script_seconds, show, span, study_seconds, times
from simstudy.config.study import load_study

DESIGNS = ("isotropic", "toeplitz", "equicorrelated")
BC = [f"bc-{design}" for design in DESIGNS]
YY = ["yy-examples", "yy-noise", "yy-table"]


def belloni_chernozhukov() -> None:
    tight = [Script("isotropic"), Script("toeplitz"), Script("equicorrelated", "celer", 1e-8)]
    scripts = {
        "Tight tolerances": tight,
        "The fastest that agrees in 98% of fits": [calibrated(script) for script in tight],
        "scikit-learn's default": [replace(s, solver="sklearn", tolerance=1e-4) for s in tight],
    }
    ours = {reps: study_seconds(BC, reps, runs=5 if reps == 1000 else 1) for reps in (1000, 10_000)}
    rows = [["simstudy", "exact", "", *map(span, ours.values())]]
    for name, three in scripts.items():
        each = sum(script_seconds(script.replicate, 8) for script in three)
        solvers = ", ".join(f"{script.solver} {script.tolerance:g}" for script in three)
        wrong = ", ".join(f"{wrong_share(script):.1%}" for script in three)
        costs = [f"{span(each * reps)} ({times(each * reps / own)})" for reps, own in ours.items()]
        rows.append([name, solvers, wrong, *costs])
    # The same data sets and as many rows, with nothing to fit: start-up, drawing and writing.
    idle = [{"kind": "oracle", "label": f"o{i}"} for i in range(5)]
    floor = "--set", f"estimators={idle}", "--set", "sigma=1e9"
    floors = {reps: study_seconds(BC, reps, *floor, runs=3) for reps in ours}
    rows.append(
        [
            "Floor: empty fits",
            "",
            "",
            *(f"{span(floors[r])} ({times(floors[r] / ours[r])})" for r in ours),
        ]
    )
    header = ["Script", "Solvers, by design", "Wrong selections", "1,000 replications", "10,000"]
    show("Belloni and Chernozhukov's three studies", header, rows)


def by_whole_paths(processes: list, seeds: range) -> list[bool]:
    """Yang and Yang's question, answered as they did: does any stretch of the path have it right?"""
    recovered = []
    for seed in seeds:
        rng = np.random.default_rng(seed)
        for process in processes:
            X = rng.standard_normal(process.layout[1::-1]).T
            if weights := getattr(process.parts.design, "weights", None):
                X[:, -1] = X[:, : len(weights)] @ weights + process.parts.design.residual * X[:, -1]
            y = X @ (process.C * process.direction) + rng.standard_normal(len(X))
            X = (X - X.mean(axis=0)) / X.std(axis=0)
            coefs = lars_path(X, y - y.mean(), method="lasso", max_iter=10**4, copy_X=False)[2].T
            recovered.append(
                (np.sign(coefs[1:] + coefs[:-1]) == np.sign((process.C * process.direction)))
                .all(1)
                .any()
            )
    return recovered


def yang_yang() -> None:
    processes = [scenario.process for name in YY for scenario in load_study(name).scenarios]
    theirs, ours = (
        1000 * script_seconds(partial(by_whole_paths, processes)),
        study_seconds(YY, 1000),
    )
    with scratch() as folder:
        program("reproduce", "--reps", 2, "--results", "warm", folder=folder)
        whole = program("reproduce", folder=folder)
        figures = program("plot", folder=folder)
        memory = program("run", *BC, "--fresh", folder=folder, watch=True).megabytes
        disk = sum(
            file.stat().st_size for name in BC for file in (folder / "results" / name).rglob("*")
        )
    rows = [
        ["Yang and Yang's three studies", span(ours)],
        ["The same on whole paths from scikit-learn", f"{span(theirs)} ({times(theirs / ours)})"],
        ["simstudy reproduce, with figures and verdicts", span(whole.seconds)],
        ["Drawing every figure of both papers", span(figures.seconds)],
        ["Peak memory of the three bc studies, all processes", f"{memory:.0f} MB"],
        ["Their three results folders", f"{disk / 1e6:.0f} MB"],
    ]
    show("Both papers, 1,000 replications", ["What", "Measured"], rows)


def main() -> None:
    belloni_chernozhukov()
    yang_yang()
