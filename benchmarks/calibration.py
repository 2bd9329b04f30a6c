"""The fastest solver and tolerance with which the expert script gives the same answers."""

import warnings
from dataclasses import replace

import numpy as np

import simstudy
from benchmarks.expert import Script
from benchmarks.harness import best_seconds, within

AGREEMENT = 0.98
_FITS = 300


def wrong_share(script: Script) -> float:
    """The share of lassos that select other variables than the exact one at the same penalty."""
    wrong: list[bool] = []
    with warnings.catch_warnings(action="ignore"):
        for seed in range(_FITS):
            Z, scales, noise, unit = script.prepared(seed)
            for model in script.models:
                for y, lam, b in script.lassos(
                    Z, Z @ (script.direction(model) * scales), noise, unit
                ):
                    exact = simstudy.lasso_path(Z, y, False, False, lams=[lam]).coefs[0]
                    wrong.append(((exact != 0) != (b != 0)).any())
            if len(wrong) >= _FITS:
                break
    return float(np.mean(wrong))


def calibrated(script: Script) -> Script:
    """Each solver gets its loosest tolerance that agrees in 98% of fits; the faster one wins."""
    simstudy.lasso_path(np.eye(2), [1, 2], lams=[1])  # Loads the kernels before any fork
    found = []
    for solver in ("sklearn", "celer"):
        for tolerance in (1e-4, 1e-5, 1e-6, 1e-7, 1e-8, 1e-10):
            candidate = replace(script, solver=solver, tolerance=tolerance)
            share = within(15, lambda candidate=candidate: wrong_share(candidate))
            if share is None:
                break
            if share <= 1 - AGREEMENT:
                found.append(candidate)
                break
    return min(found, key=lambda one: best_seconds(lambda: one.replicate(range(3))))
