"""Studies other than the papers', against the same expert script."""

from typing import Any

from benchmarks.calibration import calibrated
from benchmarks.expert import Script
from benchmarks.harness import CORES, script_seconds, show, span, study_seconds, times

ONE_MODEL = ("parametric",)
STUDIES = {
    "n = 200, p = 1000, Toeplitz 0.8": ([Script("toeplitz", n=200, p=1000, rho=0.8)], 3000),
    "n = 50, p = 100, equicorrelated 0.3": ([Script("equicorrelated", n=50, p=100, rho=0.3)], 6000),
    "One value of C, one model": ([Script("toeplitz", strengths=(1.0,), models=ONE_MODEL)], 20_000),
    "The same, equicorrelated 0.9": (
        [Script("equicorrelated", rho=0.9, strengths=(1.0,), models=ONE_MODEL)],
        10_000,
    ),
    "A grid over n, from 50 to 400": (
        [
            Script("toeplitz", n=n, p=300, strengths=(0.5, 1.0), models=ONE_MODEL)
            for n in (50, 100, 200, 400)
        ],
        4000,
    ),
    "With an intercept": ([Script("isotropic", intercept=True)], 8000),
    "The defaults: intercept and auto start": (
        [Script("toeplitz", intercept=True, start=None)],
        2000,
    ),
}


def config_of(scripts: list[Script]) -> dict[str, Any]:
    first = scripts[0]
    return {
        "n": [script.n for script in scripts],
        "p": first.p,
        "design": {"kind": first.design}
        | ({} if first.design == "isotropic" else {"rho": first.rho}),
        "model": first.models,
        "C": first.strengths,
        "intercept": first.intercept,
        "penalty": {"start": first.start or "auto"},
    }


def main() -> None:
    rows = []
    for name, (scripts, reps) in STUDIES.items():
        ours = study_seconds([config_of(scripts)], reps)
        theirs = reps * sum(script_seconds(calibrated(script).replicate, 3) for script in scripts)
        rows.append([name, f"{reps:,}", span(ours), span(theirs), times(theirs / ours)])
    show("Other studies", ["Study", "Replications", "simstudy", "Script", "Ratio"], rows)

    one, all_ = (
        study_seconds(["bc-equicorrelated"], 40_000, "--jobs", jobs) for jobs in (1, CORES)
    )
    rows = [["1", span(one), ""], [str(CORES), span(all_), times(one / all_)]]
    show("Workers: bc-equicorrelated, 40,000 replications", ["Workers", "Time", "Speed-up"], rows)
