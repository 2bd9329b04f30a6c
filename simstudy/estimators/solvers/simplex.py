"""The Dantzig selector's linear programmes: by the simplex kernel, or failing that by HiGHS."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from simstudy import kernels
from simstudy.arrays import Bools, Floats
from simstudy.estimators.fits import Jobs
from simstudy.estimators.problem import Problem
from simstudy.estimators.solvers.active_set import solve_lasso

if TYPE_CHECKING:
    from simstudy.kernels.dantzig import Basis
    from simstudy.kernels.gram import Gram

_TOLERANCE = 1e-9
_MOST_STOPS = 30  # At one penalty, before HiGHS takes it over


def solve_programmes(problem: Problem, jobs: Jobs) -> tuple[Floats, Bools]:
    """A padded row of coefficients for each job, and whether it is proven optimal.

    The jobs share their response and their weights, and each starts from the one before.
    """
    columns, count = problem.columns, len(jobs.lams)
    gram, most = columns.workspace().gram, max(columns.rank, 1)
    batch = kernels.dantzig.Programmes(
        problem.scores[jobs.responses[0]], jobs.weights[0], jobs.lams, most
    )
    coef, solved = np.zeros((count, columns.width)), np.ones(count, bool)
    basis, job, stops = kernels.dantzig.new_basis(most, columns.width), 0, 0
    while job < count:
        reached = kernels.dantzig.solve_in_turn(gram, basis, batch, job, 100 + 2 * most, coef)
        job, stops = reached, stops + 1 if reached == job else 0
        if job < count and (stops > _MOST_STOPS or not _invert_afresh(gram, basis)):
            found = _by_highs(problem, jobs.take(slice(job, job + 1)))
            coef[job], solved[job] = (0, False) if found is None else (found, True)
            basis, job, stops = kernels.dantzig.new_basis(most, columns.width), job + 1, 0
    return coef, solved


def _invert_afresh(gram: Gram, basis: Basis) -> bool:
    """Rid the basis's inverse of the rounding that its updates have gathered, if it has one."""
    size = basis.size[0]
    matrix = gram.rows[np.ix_(gram.slot[basis.tight[:size]], basis.members[:size])]
    basis.inverse[:size] = 0
    try:
        basis.inverse[:size, :size] = np.linalg.inv(matrix)
    except np.linalg.LinAlgError:
        return False
    return True


def _by_highs(problem: Problem, job: Jobs) -> Floats | None:
    """For columns so nearly collinear that the kernel cannot prove its answer."""
    lasso = solve_lasso(problem, job)  # A feasible point, and a good guess at the support
    Z, scores, weights = problem.columns.Z, problem.scores[job.responses[0]], job.weights[0]
    used = lasso.sparse.to_dense(len(Z))[0] != 0
    if not lasso.solved[0]:
        return None
    if not used.any():
        return np.zeros(len(Z))
    size = np.abs(scores).max()  # The solver's tolerances are absolute.
    bounds, costs = job.lams[0] / 2 * weights / size, weights / (weights[used].max() or 1)
    found = _programme(Z / np.sqrt(problem.n), scores / size, bounds, costs, used)
    return None if found is None else found * size / problem.n


def _programme(
    Z: Floats, scores: Floats, bounds: Floats, costs: Floats, used: Bools
) -> Floats | None:
    """Solve on a few variables and constraints, adding those that the solution shows to matter."""
    from scipy.optimize import linprog

    options = {"primal_feasibility_tolerance": 1e-10, "dual_feasibility_tolerance": 1e-10}
    variables, constraints = used.copy(), used.copy()
    for _ in range(2 * len(Z)):
        gram = Z[constraints] @ Z[variables].T
        limits = np.append((bounds + scores)[constraints], (bounds - scores)[constraints])
        matrix = np.block([[gram, -gram], [-gram, gram]])
        result = linprog(np.tile(costs[variables], 2), matrix, limits, options=options)
        if not result.success:
            return None
        coef = np.zeros(len(Z))
        positive_parts, negative_parts = np.split(result.x, 2)
        coef[variables] = positive_parts - negative_parts
        upper_duals, lower_duals = np.split(result.ineqlin.marginals, 2)
        duals = upper_duals - lower_duals
        broken = np.abs(scores - Z @ (coef @ Z)) > bounds + _TOLERANCE
        useful = np.abs(Z @ (duals @ Z[constraints])) > costs + _TOLERANCE
        if not (broken & ~constraints).any() and not (useful & ~variables).any():
            return np.where(np.abs(coef) > 1e-12, coef, 0)
        constraints |= broken
        variables |= useful
    return None
