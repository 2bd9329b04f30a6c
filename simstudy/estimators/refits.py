"""Least squares after selection: on the whole support, or on what a threshold leaves of it."""

import math
from collections.abc import Callable

import numpy as np

from simstudy import kernels
from simstudy.arrays import Bools, Floats, Ints, Sparse
from simstudy.estimators.fits import Fits
from simstudy.estimators.problem import Problem


def _refit(
    problem: Problem, fits: Fits, kernel: Callable[..., None], selected: Sparse, extra: object
) -> Fits:
    gram, factor, _ = problem.columns.workspace()
    out, rss = Sparse.allocate(len(fits.lam), len(selected.coef)), np.empty(len(fits.lam))
    kernel(gram, factor, problem.Y, fits.responses, selected, extra, out, rss)
    return Fits(out.trimmed(), fits.responses, fits.lam, fits.level, rss, rss, fits.solved)


def ols(problem: Problem, fits: Fits) -> Fits:
    marks = np.zeros(problem.p, bool)
    return _refit(problem, fits, kernels.refit.on_supports, fits.sparse, marks)


def ols_on(problem: Problem, members: Bools, responses: Ints | None = None) -> Fits:
    """OLS on the columns marked in each row of `members`; by default, a row per response."""
    responses = problem.everyone if responses is None else responses
    start = Sparse.from_dense(members * 1.0)
    return ols(problem, Fits.unpenalised(start, responses, np.zeros(len(members))))


def refit_rss(problem: Problem, fits: Fits) -> Floats:
    return ols(problem, fits).rss if math.isnan(fits.refit_rss[0]) else fits.refit_rss


def _importance(fits: Fits, kept: Bools | None) -> Floats:
    sizes = np.abs(fits.sparse.coef)
    return sizes if kept is None else np.where(kept[fits.sparse.support], np.inf, sizes)


def above_threshold(problem: Problem, fits: Fits, kept: Bools | None, threshold: float) -> Fits:
    """OLS on the columns whose coefficients exceed threshold * lambda / n."""
    unit = threshold / (problem.n * (problem.columns.sizes.max() or 1))
    large = _importance(fits, kept) > (unit * fits.level).repeat(fits.sparse.sizes)
    return ols(problem, fits._replace(sparse=fits.sparse.where(large)))


def within_fit(problem: Problem, fits: Fits, kept: Bools | None, share: float) -> Fits:
    """OLS on the fewest large coefficients that keep `share` of the full refit's gain in RSS."""
    allowed = fits.rss + share * (refit_rss(problem, fits) - fits.rss)
    ranked = Sparse(*fits.sparse[:2], _importance(fits, kept))
    return _refit(problem, fits, kernels.refit.on_shortest_prefixes, ranked, allowed)
