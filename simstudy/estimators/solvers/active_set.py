"""Calling the lasso kernel: directly, or on a working set of columns when X is large."""

import numpy as np

from simstudy import kernels
from simstudy.arrays import Bools, Floats
from simstudy.estimators.columns import LARGE, Workspace
from simstudy.estimators.fits import Fits, Jobs
from simstudy.estimators.problem import Problem
from simstudy.estimators.solvers.working_set import WorkingSet

_NO_RIDGE = np.empty(0)
_JOBS_PER_CHECK = 12


def solve_lasso(problem: Problem, jobs: Jobs, ridge: Floats = _NO_RIDGE) -> Fits:
    """Minimise RSS + lam * sum_j (weight_j |b_j| + ridge_j b_j^2 / 2) on the scaled columns."""
    columns = problem.columns
    most = columns.p if len(ridge) else max(columns.rank, 1)
    if not _pays_to_screen(problem, jobs):
        return solve_within(columns.workspace(most), problem.Y, problem.scores, jobs, ridge)[0]
    fits, tied = _solve_screened(problem, jobs, ridge, most)
    # Of several solutions, always give the one that the plain route reaches from zero.
    if len(rows := np.flatnonzero(tied | ~fits.solved)):
        again = solve_within(
            columns.workspace(most), problem.Y, problem.scores, jobs.take(rows), ridge
        )
        return fits.updated(rows, again[0])
    return fits


def solve_until_full(problem: Problem, jobs: Jobs, most: int) -> Fits:
    """The lassos at falling penalties, until one selects more than `most` columns."""
    if problem.columns.is_tall or is_small(problem, len(jobs.lams)):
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
        if (full := fits.sparse.sizes > most).any():
            parts.append(fits.take(slice(full.argmax())))
            break
        parts.append(fits)
    return Fits.stack(parts)


def is_small(problem: Problem, jobs: int) -> bool:
    """Too small for a working set to pay."""
    return problem.n * problem.p < (LARGE if jobs == 1 else 4 * LARGE)


def _pays_to_screen(problem: Problem, jobs: Jobs) -> bool:
    """Whether the Gram rows of all of X would cost more than a working set and its checks."""
    if is_small(problem, len(jobs.lams)):
        return False
    if not problem.columns.is_tall:
        return True
    if len(jobs.lams) > 1:
        return False
    with np.errstate(invalid="ignore"):
        pressing = 2 * np.abs(problem.scores[jobs.responses]) > jobs.lams * jobs.weights
    return bool(pressing.mean() < 0.25 or jobs.lams[0] > problem.largest_penalties.max() / 10)


def solve_within(
    workspace: Workspace, Y: Floats, scores: Floats, jobs: Jobs, ridge: Floats = _NO_RIDGE
) -> tuple[Fits, Bools]:
    """From the workspace's present solution. Also says which solutions may not be unique."""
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
        chunk = jobs.take(slice(start, None if working.complete else start + _JOBS_PER_CHECK))
        with np.errstate(invalid="ignore"):  # A barred column's infinite weight, at a penalty of 0
            bounds = chunk.lams[:, None] / 2 * chunk.weights
        # The gradient of the job before is a guess at what will enter next.
        working.extend(problem.scores[chunk.responses] if previous is None else previous, bounds)
        narrow = chunk._replace(weights=working.narrow(chunk.weights, 1.0))
        own_ridge = working.narrow(ridge[None], 0.0)[0] if len(ridge) else ridge
        fits, tied = solve_within(working.workspace, problem.Y, working.scores, narrow, own_ridge)
        good, previous = working.verify(fits.sparse, chunk.responses, bounds)
        kept = fits.take(slice(good))
        parts.append(kept._replace(sparse=working.widen(kept.sparse)))
        ties.append(tied[:good])
        start += good
    return Fits.stack(parts), np.concatenate(ties)
