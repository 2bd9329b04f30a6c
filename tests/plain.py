"""The methods written the slow and obvious way, on NumPy and scikit-learn, to test against."""

import itertools
import math
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.linear_model import Lasso, lars_path


def problem(seed, n=60, p=40, rho=0.4, s=4):
    """Correlated columns of unequal means and sizes."""
    rng = np.random.default_rng(seed)
    X = (1 - rho) ** 0.5 * rng.normal(size=(n, p)) + rho**0.5 * rng.normal(size=(n, 1))
    y = X[:, :s] @ rng.uniform(0.7, 2, min(s, p)) + rng.normal(size=n) + 1
    return X * rng.uniform(0.5, 3, p) + rng.normal(size=p) / 2, y


def prepared(X, y, intercept=True, standardize=True):
    """The columns and response that the lasso sees, and the columns' scales."""
    X, y = np.asarray(X, float), np.asarray(y, float)
    if intercept:
        X, y = X - X.mean(axis=0), y - y.mean()
    scales = np.sqrt((X**2).mean(axis=0)) if standardize else np.ones(X.shape[1])
    scales[scales == 0] = 1
    return X / scales, y, scales


def violation(Z, y, b, bounds):
    """The worst breach of the optimality conditions, relative to the largest useful penalty."""
    gradient = 2 * Z.T @ (y - Z @ b)
    breach = np.where(b != 0, np.abs(gradient - bounds * np.sign(b)), np.abs(gradient) - bounds)
    return breach.max() / (2 * np.abs(Z.T @ y).max() or 1)


def lasso(Z, y, lam):
    solver = Lasso(lam / (2 * len(y)), fit_intercept=False, tol=1e-14, max_iter=10**6)
    return solver.fit(Z, y).coef_


def ols(Z, y, support):
    b = np.zeros(Z.shape[1])
    b[support] = np.linalg.lstsq(Z[:, support], y)[0]
    return b


def rss(Z, y, b):
    return ((y - Z @ b) ** 2).sum()


def refit(kind, Z, y, b, lam, threshold=1.0, share=0.5):
    sizes = np.sqrt((Z**2).mean(axis=0))
    support = np.flatnonzero(b)
    if kind == "t":
        return ols(Z, y, np.abs(b) * sizes > threshold * lam / len(y) / sizes.max())
    if kind == "fit":
        allowed = rss(Z, y, b) + share * (rss(Z, y, ols(Z, y, support)) - rss(Z, y, b))
        order = support[np.argsort(-np.abs(b * sizes)[support])]
        fits = (ols(Z, y, order[:k]) for k in range(len(order) + 1))
        return next(fit for fit in fits if rss(Z, y, fit) <= allowed * (1 + 1e-12))
    return ols(Z, y, support) if kind == "ols" else b


def auto_start(Z, y, intercept):
    n, p = Z.shape
    coefs = lars_path(Z, y, method="lasso")[2].T
    stretches = map(np.flatnonzero, np.abs(coefs[1:] + coefs[:-1]) > 1e-12)
    supports = [np.array([], int), *itertools.takewhile(lambda s: len(s) <= n / 2, stretches)]

    def criterion(support):
        k = len(support)
        fit = n * math.log(rss(Z, y, ols(Z, y, support)))
        return fit + k * math.log(n) + 2 * math.log(math.comb(p, k))

    best = min(supports, key=criterion)
    return math.sqrt(rss(Z, y, ols(Z, y, best)) / (n - len(best) - intercept))


def noise_estimate(Z, y, unit, intercept, start, iterations=5, sigma="post_lasso", dof=True):
    estimate = start * y.std(ddof=1)
    for _ in range(iterations):
        b = lasso(Z, y, unit * estimate)
        freedom = len(y) - np.count_nonzero(b) - intercept
        b = b if sigma == "lasso" else ols(Z, y, b != 0)
        if freedom > 0:
            estimate = math.sqrt(rss(Z, y, b) / (freedom if dof else len(y)))
    return estimate


def forward(Z, y, steps):
    order = []
    for _ in range(steps):
        rest = [j for j in range(Z.shape[1]) if j not in order]
        order.append(min(rest, key=lambda j: rss(Z, y, ols(Z, y, [*order, j]))))
    return order


def oracle(Z, y, f, order, sigma):
    costs = [rss(Z, f, ols(Z, f, order[:k])) + sigma**2 * k for k in range(len(order) + 1)]
    return ols(Z, y, order[: int(np.argmin(costs))])


def stored(folder, table="replications"):
    """A table as another program reads it, in a fixed order, with lists as exact text."""
    frame = pd.read_parquet(Path(folder, table))
    for name in {"support", "coef"} & set(frame):
        frame[name] = [None if cell is None else cell.tobytes().hex() for cell in frame[name]]
    keys = [name for name in ("scenario", "replication", "estimator") if name in frame]
    return frame.sort_values(keys, ignore_index=True)


def assert_same_bits(first, second):
    for table in ("replications", "diagnostics"):
        if Path(first, table).exists():
            pd.testing.assert_frame_equal(
                stored(first, table), stored(second, table), check_exact=True
            )
    assert Path(first, "summary.csv").read_bytes() == Path(second, "summary.csv").read_bytes()


def dense(row, p):
    b = np.zeros(p)
    b[row.support] = row.coef
    return b
