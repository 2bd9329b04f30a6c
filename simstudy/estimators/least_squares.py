"""Least squares on the columns that fits have selected."""

import math
from collections.abc import Callable

import numpy as np

from simstudy import kernels
from simstudy.arrays import Bools, Floats, Ints, Sparse
from simstudy.estimators.fits import Fits
from simstudy.estimators.problem import Problem

NONE_KEPT = np.zeros(0, bool)  # What the kernels take for `kept=None`


def refit_by(
    problem: Problem,
    fits: Fits,
    kernel: Callable[..., None],
    kept: Bools | None,
    limits: Floats,
    *work: Floats,
) -> Fits:
    """OLS on the columns that a kernel of `kernels.refit` leaves, given a limit for each fit."""
    gram, factor, _ = problem.columns.workspace()
    selections = kernels.refit.Selections(
        problem.Y,
        problem.scores,
        fits.responses,
        fits.sparse,
        NONE_KEPT if kept is None else kept,
        limits,
    )
    out, rss = Sparse.allocate(len(limits), len(fits.sparse.coef)), np.empty(len(limits))
    kernel(gram, factor, selections, out, rss, *work)
    return Fits(out.trimmed(), fits.responses, fits.lam, fits.level, rss, rss, fits.solved)


def ols(problem: Problem, fits: Fits) -> Fits:
    """OLS on each fit's columns. Of collinear ones, the first stay."""
    no_limits = np.full(len(fits.lam), -1.0)
    return refit_by(problem, fits, kernels.refit.on_large_entries, None, no_limits)


def ols_on(problem: Problem, members: Bools, responses: Ints | None = None) -> Fits:
    """OLS on the columns marked in each row of `members`; by default, a row per response."""
    responses = problem.everyone if responses is None else responses
    start = Sparse.from_dense(members.astype(float))
    return ols(problem, Fits.unpenalised(start, responses, np.zeros(len(members))))


def refit_rss(problem: Problem, fits: Fits) -> Floats:
    """The RSS of OLS on each fit's columns, which the solver may have found already."""
    return ols(problem, fits).rss if math.isnan(fits.refit_rss[0]) else fits.refit_rss
