"""Restricted and sparse eigenvalues around the oracle's model, computed exactly.

Both are combinatorial. Where the enumeration would be too long they have no value.
"""

import itertools
import math
from collections.abc import Callable, Hashable
from functools import cache, cached_property, lru_cache, partial
from typing import Any

import numpy as np
from pydantic import Field

from simstudy.arrays import Bools, Floats, Ints
from simstudy.estimators.columns import Columns
from simstudy.estimators.problem import Problem
from simstudy.estimators.solvers.paths import exact_path
from simstudy.measures.base import Diagnostic, Values
from simstudy.measures.oracle_model import Target, UsesOracle
from simstudy.measures.trials import Trial

_MOST_SIGNED_COLUMNS = 10
_MOST_SUBSETS = 200_000
_ZERO = 1e-14  # A smaller mean square is rounding.


def restricted_eigenvalue(columns: Columns, support: Ints, cone: float) -> float:
    """min sqrt(s) |d|_2,n / |d_T|_1 over |d_rest|_1 <= cone * |d_T|_1.

    For each sign pattern, fix signs'd_T = 1. What is left is least squares with a bound on the
    l1 norm of d_rest, which a lasso path solves. Most designs need no path: wide ones have a
    direction in the cone that X maps to 0, and in tall ones the bound is seldom reached.
    """
    if not 0 < len(support) <= _MOST_SIGNED_COLUMNS:
        return math.nan
    n = columns.n
    if columns.p > n and _has_flat_direction(columns, support, cone):
        return 0.0
    patterns = _sign_patterns(len(support))
    floors, is_attained = _least_rss_without_bound(columns, support, patterns, cone)
    least = floors[is_attained].min(initial=math.inf)
    for signs, floor in zip(patterns, floors.tolist(), strict=True):
        if floor < least:
            least = min(least, _least_rss_with_signs(columns, support, signs, cone))
        if least < _ZERO * n:
            return 0.0
    return math.sqrt(len(support) * least / n)


@cache
def _sign_patterns(size: int) -> Floats:
    """Each starts with 1, since d and -d give the same value."""
    return np.array([(1.0, *rest) for rest in itertools.product((1, -1), repeat=size - 1)])


def _has_flat_direction(columns: Columns, support: Ints, cone: float) -> bool:
    """Whether the cone holds the direction with Zd = 0 that is closest to T's first axis."""
    Z, n, first = columns.Z[: columns.p, : columns.n], columns.n, support[0]

    def project() -> tuple[Floats, float]:
        between_rows = Z.T @ Z + 1e-10 * n * np.eye(n)  # Centred columns would make it singular.
        direction = -Z @ np.linalg.solve(between_rows, Z[first])
        direction[first] += 1
        return np.abs(direction), float(((direction @ Z) ** 2).sum())

    sizes, rss = columns.shared(("flat direction", first), project)
    inside = sizes[support].sum()
    return bool(sizes.sum() - inside <= cone * inside and rss < _ZERO * n * inside**2)


def _least_rss_without_bound(
    columns: Columns, support: Ints, patterns: Floats, cone: float
) -> tuple[Floats, Bools]:
    """For each pattern, a floor under its least RSS, and whether the cone allows that value."""
    inverse = columns.shared("inverse Gram", lambda: _accurate_inverse(columns))
    if inverse is None:
        return np.zeros(len(patterns)), np.zeros(len(patterns), bool)
    directions = patterns @ inverse[support]
    floors = 1 / (directions[:, support] * patterns).sum(axis=1)
    directions[:, support] = 0
    return floors, floors * np.abs(directions).sum(axis=1) <= cone


def _accurate_inverse(columns: Columns) -> Floats | None:
    """Of Z'Z, unless that is close to singular."""
    if columns.p > columns.rank:
        return None
    values, vectors = gram_spectrum(columns)
    return (vectors / values) @ vectors.T if values[0] > 1e-5 * values[-1] else None


def gram_spectrum(columns: Columns) -> tuple[Floats, Floats]:
    """The rising eigenvalues and the eigenvectors of Z'Z or ZZ', whichever is smaller."""
    Z = columns.Z[: columns.p]
    is_tall = columns.p <= columns.n
    return columns.shared("Gram spectrum", lambda: np.linalg.eigh(Z @ Z.T if is_tall else Z.T @ Z))


def _least_rss_with_signs(columns: Columns, support: Ints, signs: Floats, cone: float) -> float:
    Z = columns.Z[: columns.p, : columns.n]
    anchor = Z[support[0]]
    # The other true columns may move freely along these directions, so project them out.
    free = np.linalg.qr((Z[support[1:]] * signs[1:, None] - anchor).T)[0]
    both = np.vstack([anchor, np.delete(Z, support, axis=0), np.zeros(columns.n)])
    both -= both @ free @ free.T
    return _least_rss_in_ball(both[1:], both[:1], cone)


def _least_rss_in_ball(raw: Floats, response: Floats, radius: float) -> float:
    """Over coefficients whose l1 norm is at most `radius`: a point on the lasso's path."""
    columns = Columns(raw, False, False)
    sparse = exact_path(Problem(columns, response), 0)[1]
    path = sparse.to_dense(columns.p) * columns.weights[:, : columns.p]
    norms = np.abs(path).sum(axis=1)
    knot = np.interp(radius, norms, np.arange(len(norms)))
    before, after = path[math.floor(knot)], path[math.ceil(knot)]
    coef = before + (knot - math.floor(knot)) * (after - before)
    return float(((response[0] - coef @ raw) ** 2).sum())


def sparse_eigenvalues(columns: Columns, support: Ints, m: int) -> tuple[float, float]:
    """The extreme eigenvalues of Z'Z / n on T and any m other columns."""
    m = min(m, columns.p - len(support))
    if len(support) + m == 0 or math.comb(columns.p - len(support), m) > _MOST_SUBSETS:
        return math.nan, math.nan
    used, places = _subsets(columns.p, tuple(support.tolist()), m)
    gram = columns.Z[used] @ columns.Z[used].T / columns.n
    values = np.linalg.eigvalsh(gram[places[:, :, None], places[:, None, :]])
    return max(float(values.min()), 0.0), float(values.max())


@lru_cache(maxsize=2)
def _subsets(p: int, support: tuple[int, ...], m: int) -> tuple[Ints, Ints]:
    """The columns in any subset of T and m others, and each subset's places among them."""
    rest = np.delete(np.arange(p), list(support))
    subsets = np.array([(*support, *others) for others in itertools.combinations(rest, m)])
    used, places = np.unique(subsets, return_inverse=True)
    return used, places.reshape(subsets.shape)


def _for_each_model(
    trial: Trial, target: Target, function: Callable[..., Any], argument: float
) -> Floats:
    """function(columns, T, argument) for each response, computed once for each distinct T."""
    columns, values = trial.problem.columns, []
    for support in map(target.support, range(len(target.beta))):
        key = (function, support.tobytes(), argument)
        values.append(columns.shared(key, partial(function, columns, support, argument)))
    return np.array(values)


class UsesCone(UsesOracle):
    c: float = Field(1.05, gt=1)

    @property
    def cone(self) -> float:
        return (self.c + 1) / (self.c - 1)

    @cached_property
    def theory(self) -> Hashable:
        """Names the oracle and the cone, so that measures that agree on both share their work."""
        return self.search, self.max_nodes, self.c

    def kappas(self, trial: Trial) -> Floats:
        return trial.shared(
            ("kappas", self.theory),
            lambda: _for_each_model(trial, self.target(trial), restricted_eigenvalue, self.cone),
        )


def _explain_gaps(trial: Trial, values: Floats) -> Floats:
    for response in np.flatnonzero(np.isnan(values)):
        trial.leave_undefined(int(response), "the oracle's model is empty, or too large to search")
    return values


class RestrictedEigenvalue(UsesCone, Diagnostic):
    """kappa((c + 1) / (c - 1)), for an oracle's model of up to 10 columns."""

    kind = "restricted_eigenvalue"

    def compute(self, trial: Trial) -> Values:
        return _explain_gaps(trial, self.kappas(trial))


class _SparseEigenvalue(UsesOracle, Diagnostic):
    m: int = Field(1, ge=0)

    def extremes(self, trial: Trial) -> Floats:
        target = self.target(trial)
        extremes = _for_each_model(trial, target, sparse_eigenvalues, self.m).T
        return np.where(target.unproven, np.nan, extremes)


class SparseEigenvalueMin(_SparseEigenvalue):
    """The smallest eigenvalue on the oracle's columns and any m others."""

    kind = "sparse_eigenvalue_min"

    def compute(self, trial: Trial) -> Values:
        return _explain_gaps(trial, self.extremes(trial)[0])


class SparseEigenvalueMax(_SparseEigenvalue):
    """phi(m), the largest eigenvalue on the oracle's columns and any m others."""

    kind = "sparse_eigenvalue_max"

    def compute(self, trial: Trial) -> Values:
        return _explain_gaps(trial, self.extremes(trial)[1])
