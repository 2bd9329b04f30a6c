"""One lasso fit and one path through the Python API, against other solvers at equal accuracy.

Each peer gets the loosest tolerance at which it meets the optimality conditions to 1e-9, as
simstudy promises to. Its input is ready for it: standardised, and in column order.
"""

import shutil
import subprocess
import warnings
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd
import skglm
from celer import celer_path
from sklearn.linear_model import lars_path, lasso_path

import simstudy
from benchmarks.expert import Array, Script
from benchmarks.harness import best_seconds, scratch, show, span, times, within

ACCURACY, PATIENCE = 1e-9, 8  # A peer is stopped at this many times simstudy's time.
TOLERANCES = (1e-6, 1e-8, 1e-10, 1e-12)
REAL = {"growth": "Outcome", "eyedata": "y", "riboflavin": "y", "diabetes64": "y"}
DATA = Path(__file__).parents[2] / "shared" / "data"


def by_sklearn(Z: Array, y: Array, alphas: Array, tol: float) -> Array:
    gram = Z.T @ Z if len(Z) > Z.shape[1] else False
    unchecked = {"check_input": False, "copy_X": False, "Xy": None if gram is False else Z.T @ y}
    return lasso_path(Z, y, alphas=alphas, tol=tol, max_iter=10**6, precompute=gram, **unchecked)[1]


def by_celer(Z: Array, y: Array, alphas: Array, tol: float) -> Array:
    return celer_path(Z, y, "lasso", alphas=alphas, tol=tol / 100, max_iter=200)[1]


def by_skglm(Z: Array, y: Array, alphas: Array, tol: float) -> Array:
    solver = skglm.solvers.AndersonCD(tol=tol * alphas[0], fit_intercept=False, max_iter=200)
    return solver.path(Z, y, skglm.datafits.Quadratic(), skglm.penalties.L1(1.0), alphas)[1]


def by_glum(Z: Array, y: Array, alphas: Array, tol: float) -> Array:
    from glum import GeneralizedLinearRegressor

    model = GeneralizedLinearRegressor(
        alpha=alphas[0], l1_ratio=1, fit_intercept=False, gradient_tol=tol * alphas[0], copy_X=False
    )
    return model.fit(Z, y).coef_[:, None]


def in_python(
    solve: Callable[..., Array], *problem: object, limit: float
) -> tuple[float, Array] | None:
    coefs = [np.empty(0)]

    def keep() -> None:
        coefs[0] = solve(*problem)

    return within(limit + 0.6, lambda: (best_seconds(keep, 0.15), coefs[0]))


def in_r(Z: Array, y: Array, alphas: Array, tol: float, limit: float) -> tuple[float, Array] | None:
    with scratch() as folder, suppress(subprocess.SubprocessError):
        for name, values in (("X", Z.T), ("y", y), ("alphas", alphas)):
            values.tofile(folder / name)
        script = Path(__file__).with_name("glmnet.R")
        command = list(map(str, ["Rscript", script, folder, *Z.shape, tol**2 * 1e-2]))
        seconds = subprocess.run(command, capture_output=True, check=True, timeout=limit + 3).stdout
        return float(seconds), np.fromfile(folder / "coefs").reshape(-1, Z.shape[1]).T
    return None


PEERS = {
    "scikit-learn": partial(in_python, by_sklearn),
    "celer": partial(in_python, by_celer),
    "skglm": partial(in_python, by_skglm),
} | ({"glmnet": in_r} if shutil.which("Rscript") else {})


def accurate(Z: Array, y: Array, alphas: Array, coefs: Array) -> bool:
    if coefs.shape[1] != len(alphas):
        return False
    gradient = Z.T @ (y[:, None] - Z @ coefs) / len(y)
    breach = np.where(
        coefs != 0, np.abs(gradient - alphas * np.sign(coefs)), np.abs(gradient) - alphas
    )
    return breach.max() <= ACCURACY * np.abs(Z.T @ y).max() / len(y)


def race(Z: Array, y: Array, shares: Array) -> str:
    alphas = shares * np.abs(Z.T @ y).max() / len(y)
    lams, raw = 2 * len(y) * alphas, {"intercept": False, "standardize": False}
    call = partial(simstudy.lasso_path, Z, y, lams=lams, **raw)
    assert accurate(Z, y, alphas, call().coefs.T)
    if len(lams) == 1:
        call = partial(
            simstudy.fit, Z, y, "lasso", penalty={"kind": "fixed", "value": lams[0]}, **raw
        )
    ours = best_seconds(call)
    best, winner = PATIENCE * ours, None
    for name, peer in PEERS.items():
        for tolerance in TOLERANCES:
            found = peer(Z, y, alphas, tolerance, limit=best)
            if found is None or found[0] > best:
                break
            if accurate(Z, y, alphas, found[1]):
                best, winner = found[0], name
                break
    return f"{span(ours)}: " + (f"{times(best / ours)} {winner}" if winner else f"over {PATIENCE}×")


def race_knots(Z: Array, y: Array) -> str:
    call = partial(simstudy.lasso_path, Z, y, False, False)
    ours = best_seconds(call)
    theirs = partial(lars_path, Z, y, Gram="auto", method="lasso", max_iter=10**5)
    found = within(min(PATIENCE * ours, 30) + 3, lambda: best_seconds(theirs))
    limit = min(PATIENCE, 30 / ours)
    return f"{span(ours)}: " + (times(found / ours) if found else f"over {times(limit)}")


def race_glum(Z: Array, y: Array, share: float) -> list[str]:
    """glum is built for tall problems, so it gets a table of its own there, win or lose."""
    alphas = np.array([share * np.abs(Z.T @ y).max() / len(y)])
    penalty = {"kind": "fixed", "value": 2 * len(y) * alphas[0]}
    raw = {"intercept": False, "standardize": False}
    ours = best_seconds(partial(simstudy.fit, Z, y, "lasso", penalty=penalty, **raw))
    for tolerance in TOLERANCES:
        if accurate(Z, y, alphas, by_glum(Z, y, alphas, tolerance)):
            theirs = best_seconds(partial(by_glum, Z, y, alphas, tolerance))
            return [span(ours), span(theirs), times(theirs / ours)]
    return [span(ours), "not accurate enough", ""]


def problems() -> Iterator[tuple[str, Array, Array]]:
    rng = np.random.default_rng(0)
    for n, p in ((50, 20), (100, 500), (500, 5000), (1000, 20_000), (10_000, 200)):
        for design, name in (("isotropic", "independent"), ("equicorrelated", "correlated")):
            X = Script(design, n=n, p=p).draw(rng)
            yield (
                f"{n} × {p}, {name}",
                X,
                X[:, :10] @ rng.uniform(0.5, 1.5, 10) + 2 * rng.standard_normal(n),
            )
    for name, response in REAL.items() if DATA.is_dir() else ():
        table = pd.read_csv(DATA / f"{name}.csv")
        X = table.drop(columns=response).loc[:, lambda frame: frame.std() > 0]
        yield f"{name}, {len(X)} × {X.shape[1]}", X.to_numpy(), table[response].to_numpy()


def main() -> None:
    warnings.simplefilter("ignore")
    rows, tall = [], []
    for name, X, y in problems():
        Z, y = np.asfortranarray((X - X.mean(axis=0)) / X.std(axis=0)), y - y.mean()
        if not rows:
            by_skglm(Z, y, np.ones(1), 1e-6)  # Compiles it before any fork
            simstudy.lasso_path(Z, y)
        low = 0.01 if len(Z) < Z.shape[1] else 1e-3
        shares = np.array([0.3]), np.array([2 * low]), np.geomspace(1, low, 100)
        rows.append([name, *(race(Z, y, share) for share in shares), race_knots(Z, y)])
        if len(Z) >= 10_000:
            tall.append((name, Z, y, 2 * low))
    header = [
        "Problem",
        "Sparse fit",
        "Dense fit",
        "Path of 100 penalties",
        "Every knot, against LARS",
    ]
    show(f"simstudy's time, and the ratio to it of the best of {', '.join(PEERS)}", header, rows)
    if find_spec("glum"):  # Last, since a process cannot fork once glum's threads have started
        rows = [[name, *race_glum(*problem)] for name, *problem in tall]
        show("The dense fit against glum", ["Problem", "simstudy", "glum", "Ratio"], rows)
