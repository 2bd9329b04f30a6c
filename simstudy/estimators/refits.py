"""Least squares after selection: on the whole support, or on what a threshold leaves of it."""

import math
from collections.abc import Callable

import numpy as np

from simstudy import kernels
from simstudy.arrays import Bools, Floats, Ints, Sparse
from simstudy.estimators.fits import Fits
from simstudy.estimators.problem import Problem

NONE_KEPT = np.zeros(0, bool)  # What the kernels take for `kept=None`


def _refit(
    problem: Problem,
    fits: Fits,
    kernel: Callable[..., None],
    kept: Bools | None,
    limits: Floats,
    *work: Floats,
) -> Fits:
    gram, factor, _ = problem.columns.workspace()
    data = problem.Y, problem.scores, fits.responses, fits.sparse
    selections = kernels.refit.Selections(*data, NONE_KEPT if kept is None else kept, limits)
    out, rss = Sparse.allocate(len(limits), len(fits.sparse.coef)), np.empty(len(limits))
    kernel(gram, factor, selections, out, rss, *work)
    return Fits(out.trimmed(), fits.responses, fits.lam, fits.level, rss, rss, fits.solved)


def ols(problem: Problem, fits: Fits) -> Fits:
    return _refit(problem, fits, kernels.refit.on_large_entries, None, np.full(len(fits.lam), -1.0))


def ols_on(problem: Problem, members: Bools, responses: Ints | None = None) -> Fits:
    """OLS on the columns marked in each row of `members`; by default, a row per response."""
    responses = problem.everyone if responses is None else responses
    start = Sparse.from_dense(members * 1.0)
    return ols(problem, Fits.unpenalised(start, responses, np.zeros(len(members))))


def refit_rss(problem: Problem, fits: Fits) -> Floats:
    return ols(problem, fits).rss if math.isnan(fits.refit_rss[0]) else fits.refit_rss


def above_threshold(problem: Problem, fits: Fits, kept: Bools | None, threshold: float) -> Fits:
    """OLS on the columns whose coefficients exceed threshold * lambda / n."""
    unit = threshold / (problem.n * (problem.columns.largest_size or 1))
    return _refit(problem, fits, kernels.refit.on_large_entries, kept, unit * fits.level)


def within_fit(problem: Problem, fits: Fits, kept: Bools | None, share: float) -> Fits:
    """OLS on the fewest large coefficients that keep `share` of the full refit's gain in RSS."""
    allowed = fits.rss + share * (refit_rss(problem, fits) - fits.rss)
    work = np.empty(problem.columns.width)
    return _refit(problem, fits, kernels.refit.on_shortest_prefixes, kept, allowed, work)
