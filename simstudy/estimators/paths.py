"""Whole lasso paths."""

import math

import numpy as np

from simstudy import kernels
from simstudy.arrays import Floats, Sparse
from simstudy.core.errors import SimstudyError
from simstudy.estimators.fits import NOT_OPTIMAL
from simstudy.estimators.problem import Problem

_MOST_KNOTS_PER_COLUMN = 100


def exact_path(
    problem: Problem, response: int, weights: Floats | None = None, end: float = 0.0
) -> tuple[Floats, Sparse]:
    """The knots from the largest penalty down to `end`, and the scaled coefficients at each."""
    columns = problem.columns
    workspace = columns.workspace()
    weights = columns.weights[0] if weights is None else weights
    data = problem.Y[response], problem.scores[response]
    course = kernels.path.Course(*data, weights, columns.rank, columns.rank, float(end))
    room = min(2 * columns.rank + 2, 256)
    lams, parts, last = [], [], math.nan
    for _ in range(_MOST_KNOTS_PER_COLUMN * (1 + columns.rank // room)):
        out = kernels.path.new_knots(room, room * len(workspace.factor.members))
        count, status = kernels.path.follow(*workspace, course, last, out)
        lams.append(out.lams[:count])
        parts.append(out.sparse.take(np.arange(count)))
        if status == kernels.path.FINISHED:
            return np.concatenate(lams), Sparse.stack(parts)
        if status == kernels.path.FAILED:
            break
        last = float(out.lams[-1])
    raise SimstudyError(NOT_OPTIMAL)


def log_model_counts(p: int, most: int) -> Floats:
    """log C(p, k) for k from 0 to `most`."""
    k = np.arange(1, most + 1)
    return np.append(0, np.log((p - k + 1) / k).cumsum())


def sigma_along_path(problem: Problem) -> Floats:
    """The residual SD of the refit along each response's path with the best extended BIC."""
    columns, n = problem.columns, problem.n
    most = max(min(n // 2, columns.rank, n - columns.intercept - 1), 0)
    price = np.arange(most + 1) * math.log(n) + 2 * log_model_counts(problem.p, most)
    workspace, out = columns.workspace(), kernels.path.new_knots(20 * most + 20, 0)
    sigmas = np.empty(len(problem.Y))
    for response, data in enumerate(zip(problem.Y, problem.scores, strict=True)):
        course = kernels.path.Course(*data, columns.weights[0], columns.rank, most, 0.0)
        count, _ = kernels.path.follow(*workspace, course, math.nan, out)
        rss, sizes = out.refit_rss[:count], out.sizes[:count]
        best = (n * np.log(np.maximum(rss, 1e-28 * rss[0] + 1e-300)) + price[sizes]).argmin()
        sigmas[response] = math.sqrt(rss[best] / max(n - columns.intercept - sizes[best], 1))
    return sigmas


def path_in_original_units(problem: Problem, response: int) -> tuple[Floats, Sparse]:
    lams, scaled = exact_path(problem, response)
    return lams, scaled._replace(coef=scaled.coef / problem.columns.scales[scaled.support])
