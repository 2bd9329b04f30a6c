"""Degrees of freedom as the trace of a ridge regression's hat matrix."""

import numpy as np

from simstudy import kernels
from simstudy.arrays import Floats, Sparse
from simstudy.estimators.fits import Fits
from simstudy.estimators.problem import Problem


def ridge_traces(problem: Problem, fits: Sparse, ridges: Floats) -> Floats:
    """tr Z_A (Z_A'Z_A + D)^-1 Z_A' on each fit's columns A, with an entry of D per coefficient."""
    columns = problem.columns
    gram, factor, _ = columns.workspace(None if fits.sizes.max() <= columns.rank else columns.p)
    traces = np.empty(len(fits.sizes))
    kernels.trace.of_ridges(gram, factor, fits, ridges, traces)
    return traces


def ridge_like_traces(problem: Problem, fits: Fits) -> Floats:
    """The degrees of freedom of Tibshirani (1996) and of Fan and Li (2001).

    They read a fit as the ridge regression on its own columns that has the same coefficients. That
    one's penalty on b_j is z_j'(y - Zb) / b_j, which for the lasso is lambda / (2 |b_j|).
    """
    sparse = fits.sparse
    used = np.flatnonzero(np.bincount(sparse.support))  # The columns that any fit selects
    places, Z = used.searchsorted(sparse.support), problem.columns.Z[used]
    coef = sparse._replace(support=places).to_dense(len(used))
    gradients = (problem.Y[fits.responses] - coef @ Z) @ Z.T
    slopes = gradients[sparse.owners, places]
    ridges = np.divide(slopes, sparse.coef, out=np.zeros(len(slopes)), where=sparse.coef != 0)
    return ridge_traces(problem, sparse, np.maximum(ridges, 0.0))
