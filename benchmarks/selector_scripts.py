"""Each selector and tuning rule, scripted on its fastest Python peer.

Tolerances are 1e-6, the loosest at which the peers usually select the exact solution's columns.
"""

import warnings
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import skglm
from sklearn import config_context
from sklearn.linear_model import enet_path

from benchmarks.expert import Array, Script, ols

N, P, STRENGTHS, TOLERANCE = 100, 200, (0.5, 1.0, 1.5, 2.0), 1e-6
Path = Callable[[Array, Array, Array], Array]  # (Z, y, alphas) to a column of coefficients for each


def lasso(Z: Array, y: Array, alphas: Array, l1_ratio: float = 1.0) -> Array:
    unchecked = {"check_input": False, "precompute": False, "copy_X": False}
    return enet_path(
        Z,
        y,
        l1_ratio=l1_ratio,
        alphas=alphas / l1_ratio,
        tol=TOLERANCE,
        max_iter=10**5,
        **unchecked,
    )[1]


def elastic_net(Z: Array, y: Array, alphas: Array) -> Array:
    return lasso(Z, y, alphas, 0.5)


def adaptive(Z: Array, y: Array, alphas: Array) -> Array:
    coefs = lasso(Z, y, alphas)
    for b, alpha in zip(coefs.T, alphas, strict=True):
        if len(support := np.flatnonzero(b)):
            stretch = np.abs(b[support]) / alpha
            b[support] = (
                lasso(np.asfortranarray(Z[:, support] * stretch), y, np.array([alpha]))[:, 0]
                * stretch
            )
    return coefs


def relaxed(Z: Array, y: Array, alphas: Array) -> Array:
    coefs = lasso(Z, y, alphas)
    refits = np.column_stack([ols(Z, y, np.flatnonzero(b))[0] for b in coefs.T])
    return np.hstack([mix * coefs + (1 - mix) * refits for mix in np.linspace(1, 0, 10)])


def _concave(penalty: object, Z: Array, y: Array, alphas: Array) -> Array:
    solver = skglm.solvers.AndersonCD(tol=TOLERANCE, fit_intercept=False)
    return solver.path(Z, y, skglm.datafits.Quadratic(), penalty, alphas)[1]


def scad(Z: Array, y: Array, alphas: Array) -> Array:
    return _concave(skglm.penalties.SCAD(1.0, 3.7), Z, y, alphas)


def mcp(Z: Array, y: Array, alphas: Array) -> Array:
    return _concave(skglm.penalties.MCPenalty(1.0, 3.0), Z, y, alphas)


def square_root(Z: Array, y: Array, alphas: Array) -> Array:
    """By alternating with the residual SD, which is quicker here than skglm's own solver."""
    alpha, sd = 1.1 * np.sqrt(2 * np.log(P / 0.05) / N), np.sqrt((y**2).mean())
    for _ in range(100):
        b = lasso(Z, y, np.array([alpha * sd]))
        before, sd = sd, np.sqrt(((y - Z @ b[:, 0]) ** 2).mean())
        if abs(before - sd) < TOLERANCE * sd:
            break
    return b


def stepwise(Z: Array, y: Array, alphas: Array) -> Array:
    """Gram-Schmidt in NumPy: scikit-learn's SequentialFeatureSelector is far slower."""
    Q, R = np.zeros((len(y), 50)), np.zeros((50, Z.shape[1]))
    gradient, squares, order = Z.T @ y, (Z**2).sum(axis=0), []
    for k in range(50):
        order.append(j := np.argmax(gradient**2 / squares))
        Q[:, k] = (Z[:, j] - Q[:, :k] @ R[:k, j]) / np.sqrt(squares[j])
        R[k] = Q[:, k] @ Z
        gradient, squares = gradient - R[k] * (Q[:, k] @ y), squares - R[k] ** 2
        squares[j] = np.inf
    coefs = np.zeros((Z.shape[1], 51))
    coefs[order, 1:] = (np.linalg.inv(R[:, order]) * (Q.T @ y)).cumsum(axis=1)
    return coefs


class Study(NamedTuple):
    path: Path
    rule: str

    def replicate(self, seeds: range) -> list[float]:
        risks = []
        with (
            warnings.catch_warnings(action="ignore"),
            config_context(skip_parameter_validation=True),
        ):
            for seed in seeds:
                rng, design = np.random.default_rng(seed), Script("toeplitz", n=N, p=P)
                (X, other), noise = (
                    (design.draw(rng), design.draw(rng)),
                    rng.standard_normal((2, N)),
                )
                for C in STRENGTHS:
                    theta = C * design.direction("parametric")
                    b = self.tuned(X, X @ theta + noise[0], other, other @ theta + noise[1])
                    risks.append(((X @ (b - theta)) ** 2).mean())
        return risks

    def candidates(self, X: Array, y: Array, alphas: Array) -> Array:
        scales = np.sqrt((X**2).mean(axis=0))
        return self.path(np.asfortranarray(X / scales), y, alphas) / scales[:, None]

    def tuned(self, X: Array, y: Array, other_X: Array, other_y: Array) -> Array:
        alphas = (
            np.abs(X.T @ y / np.sqrt((X**2).mean(axis=0))).max() / N * np.geomspace(1, 0.01, 100)
        )
        coefs = self.candidates(X, y, alphas)
        if self.rule == "cv":
            folds = [np.arange(N) % 10 == fold for fold in range(10)]
            scores = sum(
                _rss(X[held], y[held], self.candidates(X[~held], y[~held], alphas))
                for held in folds
            )
        elif self.rule == "validation":
            scores = _rss(other_X, other_y, coefs)
        else:  # BIC, or a rule with just one candidate
            scores = N * np.log(_rss(X, y, coefs)) + np.log(N) * (coefs != 0).sum(axis=0)
        return coefs[:, np.argmin(scores)]


def _rss(X: Array, y: Array, coefs: Array) -> Array:
    return ((y[:, None] - X @ coefs) ** 2).sum(axis=0)
