"""Restricted and sparse eigenvalues around the oracle's model, computed exactly.

Both are combinatorial. Where the enumeration would be too long they have no value.
"""

import itertools
import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from pydantic import Field

from simstudy.arrays import Floats, Ints
from simstudy.estimators.columns import Columns
from simstudy.estimators.problem import Problem
from simstudy.estimators.solvers.paths import exact_path
from simstudy.measures.base import Diagnostic, Values
from simstudy.measures.oracle_model import Target, UsesOracle
from simstudy.measures.trials import Trial

_MOST_SIGNED_COLUMNS = 10
_MOST_SUBSETS = 200_000


def restricted_eigenvalue(columns: Columns, support: Ints, cone: float) -> float:
    """min sqrt(s) |d|_2,n / |d_T|_1 over |d_rest|_1 <= cone * |d_T|_1.

    For each sign pattern, fix signs'd_T = 1. What is left is least squares with a bound on the
    l1 norm of d_rest, which a lasso path solves.
    """
    if not 0 < len(support) <= _MOST_SIGNED_COLUMNS:
        return math.nan
    Z, n = columns.Z[: columns.p, : columns.n], columns.n
    rest, least = np.delete(Z, support, axis=0), math.inf
    for pattern in itertools.product((1, -1), repeat=len(support) - 1):
        anchor = Z[support[0]]
        # The other true columns may move freely along these directions, so project them out.
        free = np.linalg.qr((Z[support[1:]] * np.array(pattern)[:, None] - anchor).T)[0]
        both = np.vstack([anchor, rest, np.zeros(n)])
        both -= both @ free @ free.T
        least = min(least, _least_rss_in_ball(both[1:], both[:1], cone))
        if least < 1e-14 * n:
            return 0.0
    return math.sqrt(len(support) * least / n)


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
    rest = np.delete(np.arange(columns.p), support)
    m = min(m, len(rest))
    if len(support) + m == 0 or math.comb(len(rest), m) > _MOST_SUBSETS:
        return math.nan, math.nan
    subsets = np.array([(*support, *others) for others in itertools.combinations(rest, m)])
    used, places = np.unique(subsets, return_inverse=True)
    places = places.reshape(subsets.shape)
    gram = columns.Z[used] @ columns.Z[used].T / columns.n
    values = np.linalg.eigvalsh(gram[places[:, :, None], places[:, None, :]])
    return max(float(values.min()), 0.0), float(values.max())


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

    def kappas(self, trial: Trial) -> Floats:
        return _for_each_model(trial, self.target(trial), restricted_eigenvalue, self.cone)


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
