"""The Dantzig selector, on SciPy's linear programming solver."""

import numpy as np

from simstudy.arrays import Bools, Floats, Sparse
from simstudy.estimators.base import Selector
from simstudy.estimators.fits import Fits, Jobs, residual_sums
from simstudy.estimators.problem import Problem
from simstudy.estimators.solvers.active_set import solve_lasso

_TOLERANCE = 1e-9


class Dantzig(Selector):
    """Minimises |b|_1 subject to 2 |x_j'(y - Xb)| <= lambda for every column."""

    kind = "dantzig"

    def solve(self, problem: Problem, jobs: Jobs) -> Fits:
        lasso = solve_lasso(problem, jobs)  # A feasible point, and a good guess at the support
        Z = problem.columns.Z
        coef, solved = lasso.sparse.to_dense(len(Z)), lasso.solved.copy()
        weights = np.broadcast_to(jobs.weights, coef.shape)
        for job in np.flatnonzero(lasso.sparse.sizes):
            scores = problem.scores[jobs.responses[job]]
            size = np.abs(scores).max()  # The solver's tolerances are absolute.
            bounds = jobs.lams[job] / 2 * weights[job] / size
            costs = weights[job] / (weights[job][coef[job] != 0].max() or 1)
            found = _programme(Z / np.sqrt(problem.n), scores / size, bounds, costs, coef[job] != 0)
            if found is None:
                solved[job], coef[job] = False, 0
            else:
                coef[job] = found * size / problem.n
        sparse = Sparse.from_dense(coef)
        rss = residual_sums(problem, jobs.responses, sparse)
        return lasso.with_solution(sparse, rss)._replace(solved=solved)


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
