"""Belloni and Chernozhukov's study as an expert would script it on existing solvers.

X, the noise and the score's quantile are shared by every cell. Each fit is warm-started, a settled
noise estimate is not fitted again, the oracle's factorisation is shared across C, input checks are
off, and joblib spreads the replications over the cores.
"""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from celer import celer_path
from scipy.linalg import cho_factor, cho_solve, solve_triangular
from scipy.special import gammaln
from sklearn import config_context
from sklearn.linear_model import lars_path, lasso_path

Array = np.ndarray


@dataclass(frozen=True)
class Script:
    design: str
    solver: str = "sklearn"
    tolerance: float = 1e-6
    n: int = 100
    p: int = 500
    rho: float = 0.5
    strengths: tuple[float, ...] = tuple(np.linspace(0, 2, 21))
    models: tuple[str, ...] = ("parametric", "nonparametric")
    intercept: bool = False
    start: float | None = 0.75  # None for the first look of `start: auto`, with no second

    def draw(self, rng: np.random.Generator) -> Array:
        X = rng.standard_normal((self.p, self.n))
        if self.design == "toeplitz":
            for j in range(1, self.p):
                X[j] = self.rho * X[j - 1] + (1 - self.rho**2) ** 0.5 * X[j]
        elif self.design == "equicorrelated":
            X = (1 - self.rho) ** 0.5 * X + self.rho**0.5 * rng.standard_normal(self.n)
        return X.T

    def direction(self, model: str) -> Array:
        index = np.arange(1, self.p + 1)
        return (index <= 5) * 1.0 if model == "parametric" else 1 / index

    def lasso(self, Z: Array, y: Array, lam: float, start: Array) -> Array:
        options = {"alphas": [lam / (2 * self.n)], "tol": self.tolerance, "coef_init": start.copy()}
        if self.solver == "celer":
            return celer_path(Z, y, "lasso", **options)[1][:, 0]
        unchecked = {"check_input": False, "precompute": False, "copy_X": False}
        return lasso_path(Z, y, max_iter=100_000, **unchecked, **options)[1][:, 0]

    def first_sigma(self, Z: Array, y: Array) -> float:
        if self.start:
            return self.start * y.std(ddof=1)
        n, p, best, sigma = self.n, self.p, np.inf, 0.0
        coefs = lars_path(Z, y, method="lasso", max_iter=min(3 * n // 5, p + 10))[2]
        for support in ((coefs[:, 1:] + coefs[:, :-1]) != 0).T.tolist() + [[False] * p]:
            if (k := sum(support)) <= n / 2:
                rss = ols(Z, y, np.flatnonzero(support))[1]
                ways = gammaln(p + 1) - gammaln(k + 1) - gammaln(p - k + 1)
                if (score := n * np.log(rss) + k * np.log(n) + 2 * ways) < best:
                    best, sigma = score, (rss / (n - k - self.intercept)) ** 0.5
        return sigma

    def lassos(self, Z: Array, signal: Array, noise: Array, unit: float) -> Iterator[tuple]:
        """For each C: y, the penalty and the lasso, after five updates of the noise estimate."""
        starts = np.zeros((6, self.p))  # Each update's fit at the previous C
        for C in self.strengths:
            y = C * signal + noise
            sigma = self.first_sigma(Z, y)
            for update in range(6):
                lam = unit * sigma
                b = self.lasso(Z, y, lam, starts[update if update < 2 else update - 1])
                starts[update], support = b, np.flatnonzero(b)
                freedom = self.n - self.intercept - len(support)
                if update == 5 or freedom <= 0:
                    break
                before, sigma = sigma, (ols(Z, y, support)[1] / freedom) ** 0.5
                if abs(sigma - before) < 1e-12 * sigma:
                    break
            yield y, lam, b

    def prepared(self, seed: int) -> tuple[Array, Array, Array, float]:
        rng = np.random.default_rng(seed)
        X, noise = self.draw(rng), rng.standard_normal(self.n)
        if self.intercept:
            X, noise = X - X.mean(axis=0), noise - noise.mean()
        scales = np.sqrt((X**2).mean(axis=0))
        Z = np.asfortranarray(X / scales)
        g = rng.standard_normal((2000, self.n), dtype=np.float32)
        quantile = np.quantile(2 * np.abs(g @ Z.astype(np.float32)).max(axis=1), 0.95)
        return Z, scales, noise, 1.1 * float(quantile)

    def replicate(self, seeds: range) -> tuple[Array, Array]:
        """Each fit's size and risk, and the sums of the errors, from which the bias follows."""
        rows, errors = [], np.zeros((len(self.models), len(self.strengths), 5, self.p))
        with (
            warnings.catch_warnings(action="ignore"),
            config_context(skip_parameter_validation=True),
        ):
            for seed in seeds:
                Z, scales, noise, unit = self.prepared(seed)
                for model, name in enumerate(self.models):
                    theta = self.direction(name)
                    signal = Z @ (theta * scales)
                    R = np.linalg.qr(
                        np.column_stack([Z[:, theta != 0][:, : self.n - 2], signal, noise]), "r"
                    )
                    for cell, (y, lam, b) in enumerate(self.lassos(Z, signal, noise, unit)):
                        C = self.strengths[cell]
                        fits = np.array([b, *refits(Z, y, lam, b), oracle(R, C, self.p)])
                        used = fits.any(axis=0)
                        risks = ((fits[:, used] @ Z[:, used].T - C * signal) ** 2).mean(axis=1)
                        rows.append([(fits != 0).sum(axis=1), risks])
                        errors[model, cell] += fits / scales - C * theta
        return np.array(rows), errors


def ols(Z: Array, y: Array, support: Array) -> tuple[Array, float]:
    coef, columns = np.zeros(Z.shape[1]), Z[:, support]
    if len(support):
        factor = cho_factor(columns.T @ columns + 1e-10 * np.eye(len(support)), check_finite=False)
        coef[support] = cho_solve(factor, columns.T @ y, check_finite=False)
    residual = y - columns @ coef[support]
    return coef, residual @ residual


def refits(Z: Array, y: Array, lam: float, b: Array) -> tuple[Array, Array, Array]:
    """Post-lasso, post-fit and post-t are prefixes of one order, so one QR serves them all."""
    support = np.flatnonzero(b)
    order = support[np.argsort(-np.abs(b[support]))][: len(y) - 1]
    R = np.linalg.qr(np.column_stack([Z[:, order], y]), "r")
    rss = (R[::-1, -1] ** 2).cumsum()[::-1]
    residual = y - Z[:, support] @ b[support]
    sizes = (
        len(order),
        np.argmax(rss <= (residual @ residual + rss[-1]) / 2 * (1 + 1e-12)),
        (np.abs(b) > lam / len(y)).sum(),
    )
    fits = np.zeros((3, len(b)))
    for fit, k in zip(fits, sizes, strict=True):
        if k:
            fit[order[:k]] = solve_triangular(R[:k, :k], R[:k, -1], check_finite=False)
    return fits[0], fits[1], fits[2]


def oracle(R: Array, C: float, p: int) -> Array:
    """From the factor of [true columns, signal, noise], with sigma = 1."""
    left = ((C * R[::-1, -2]) ** 2).cumsum()[::-1][:-1]
    k, coef = int(np.argmin(left + np.arange(len(left)))), np.zeros(p)
    if k:
        coef[:k] = solve_triangular(R[:k, :k], C * R[:k, -2] + R[:k, -1], check_finite=False)
    return coef
