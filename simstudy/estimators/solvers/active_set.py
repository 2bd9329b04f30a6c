"""Calling the lasso kernel: directly, or on a working set of columns when X is large."""

import numpy as np

from simstudy import kernels
from simstudy.arrays import Bools, Floats
from simstudy.estimators.fits import Fits, Jobs
from simstudy.estimators.problem import Problem
from simstudy.estimators.solvers import routes
from simstudy.estimators.solvers.working_set import WorkingSet
from simstudy.estimators.solvers.workspace import Workspace

_NO_RIDGE = np.empty(0)
_JOBS_PER_CHECK = 12  # Lassos that a working set solves before the other columns are checked


def solve_lasso(problem: Problem, jobs: Jobs, ridge: Floats = _NO_RIDGE) -> Fits:
    """Minimise RSS + lam * sum_j (weight_j |b_j| + ridge_j b_j^2 / 2) on the scaled columns."""
    columns = problem.columns
    most = columns.p if len(ridge) else max(columns.rank, 1)
    if not routes.screens_lassos(problem, jobs):
        return solve_within(columns.workspace(most), problem.Y, problem.scores, jobs, ridge)[0]
    fits, tied = _solve_screened(problem, jobs, ridge, most)
    # Of several solutions, always give the one that the plain route reaches from zero.
    doubtful = np.flatnonzero(tied | ~fits.solved)
    if not len(doubtful):
        return fits
    workspace = columns.workspace(most)
    again, _ = solve_within(workspace, problem.Y, problem.scores, jobs.take(doubtful), ridge)
    return fits.updated(doubtful, again)


def solve_with_signs(problem: Problem, jobs: Jobs, signs: Floats) -> Fits:
    """Lassos whose coefficients are 0 or have these signs. A sign of 0 leaves a column free."""
    workspace = problem.columns.workspace()
    workspace.active.required_sign[:] = signs
    return solve_within(workspace, problem.Y, problem.scores, jobs)[0]


def solve_with_fixed_ridge(problem: Problem, jobs: Jobs, ridge: Floats) -> Fits:
    """Minimise RSS + sum_j (lam weight_j |b_j| + ridge_j b_j^2). The fits' RSS are not valid.

    The ridge term is the same for every job, so each starts from the factor of the one before.
    """
    workspace = problem.columns.workspace(problem.p)
    workspace.factor.ridge[:] = ridge
    return solve_within(workspace, problem.Y, problem.scores, jobs)[0]


def solve_until_full(problem: Problem, jobs: Jobs, most: int) -> Fits:
    """The lassos at falling penalties, until one selects more than `most` columns."""
    if not routes.screens_at_any_penalty(problem, len(jobs.lams)):
        workspace = problem.columns.workspace()
        out = kernels.lasso.new_solutions(len(jobs.lams), workspace.factor)
        batch = kernels.lasso.Lassos(problem.Y, problem.scores, *jobs)
        count = kernels.lasso.solve_until_full(*workspace, batch, most, out)
        lams = jobs.lams
        fits = Fits(out.sparse, jobs.responses, lams, lams, out.rss, out.refit_rss, out.optimal)
        return fits.take(slice(count))
    parts = []
    for start in range(0, len(jobs.lams), _JOBS_PER_CHECK):
        fits = solve_lasso(problem, jobs.take(slice(start, start + _JOBS_PER_CHECK)))
        is_too_full = fits.sparse.sizes > most
        if is_too_full.any():
            parts.append(fits.take(slice(is_too_full.argmax())))
            break
        parts.append(fits)
    return Fits.stack(parts)


def solve_within(
    workspace: Workspace, Y: Floats, scores: Floats, jobs: Jobs, ridge: Floats = _NO_RIDGE
) -> tuple[Fits, Bools]:
    """Solve from the workspace's present solution, and mark the fits that may not be unique."""
    out = kernels.lasso.new_solutions(len(jobs.lams), workspace.factor)
    kernels.lasso.solve_batch(*workspace, kernels.lasso.Lassos(Y, scores, *jobs), ridge, out)
    sparse, rss, refit_rss, optimal, tied = out
    fits = Fits(sparse.trimmed(), jobs.responses, jobs.lams, jobs.lams, rss, refit_rss, optimal)
    return fits, tied


def _solve_screened(problem: Problem, jobs: Jobs, ridge: Floats, most: int) -> tuple[Fits, Bools]:
    """Solve a few jobs on the likeliest columns, check all the others at once, and go on."""
    working = WorkingSet(problem, most)
    parts, ties = [], []
    start, previous = 0, None
    while start < len(jobs.lams):
        stop = len(jobs.lams) if working.complete else start + _JOBS_PER_CHECK
        chunk = jobs.take(slice(start, stop))
        with np.errstate(invalid="ignore"):  # A barred column's infinite weight, at a penalty of 0
            bounds = chunk.lams[:, None] / 2 * chunk.weights
        # The gradient of the job before is a guess at what will enter next.
        working.extend(problem.scores[chunk.responses] if previous is None else previous, bounds)
        narrow = chunk._replace(weights=working.narrow(chunk.weights, 1.0))
        own_ridge = working.narrow(ridge[None], 0.0)[0] if len(ridge) else ridge
        fits, tied = solve_within(working.workspace, problem.Y, working.scores, narrow, own_ridge)
        good, previous = working.verify(fits.sparse, chunk.responses, bounds)
        verified = fits.take(slice(good))
        parts.append(verified._replace(sparse=working.widen(verified.sparse)))
        ties.append(tied[:good])
        start += good
    return Fits.stack(parts), np.concatenate(ties)
