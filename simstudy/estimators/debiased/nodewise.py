"""Nodewise lassos: of each scaled column on all the others. They depend on X alone."""

import math
from typing import NamedTuple

import numpy as np

from simstudy.arrays import Bools, Floats, Ints
from simstudy.core.errors import SimstudyError
from simstudy.core.memo import Memo
from simstudy.core.streams import Streams
from simstudy.estimators import least_squares
from simstudy.estimators.base import Penalty
from simstudy.estimators.columns import Columns
from simstudy.estimators.fits import NOT_OPTIMAL, Fits, Jobs, residuals
from simstudy.estimators.problem import Context, Problem
from simstudy.estimators.rules.fixed import Fixed
from simstudy.estimators.selectors.lasso import Lasso
from simstudy.estimators.solvers.active_set import solve_within

AUTO_SHARE = 0.2  # Of the universal penalty. A smaller one covers a little better, and is slower.
_MOST_LEAK = 0.75  # With more of another column's error in its estimate, a column gets no interval.
_ENTRIES_PER_CALL = 2**22  # Each lasso has a weight for every column, so a wide X takes turns.
_SPANNED = 1e-12  # A column is spanned by others if they leave this share of its variance at most.


class Nodewise(NamedTuple):
    """With r_j the residual of column j's lasso. NaN if others hide that column's effect."""

    directions: Floats  # A padded row r_j / r_j'Z_j for each column
    lengths: Floats  # Of those rows


def shared_nodewise(columns: Columns, rule: Penalty | None, streams: Streams) -> Nodewise:
    """Computed once for all responses and estimators, and kept for as long as X stays the same.

    With no rule, each column's penalty is automatic.
    """
    latest: dict[str, tuple[Floats, Memo]] = columns.storage.shared("nodewise", dict)
    if not latest or not np.array_equal(latest["X"][0], columns.raw):
        latest["X"] = columns.raw.copy(), Memo()
    # A rule's random numbers are the same in every replication, or sharing would change results.
    context = Context(streams.of_study())
    key = columns.intercept, rule and rule.key, streams.seed
    return latest["X"][1].shared(key, lambda: _nodewise(columns, rule, context))


def _nodewise(given: Columns, rule: Penalty | None, context: Context) -> Nodewise:
    # Columns of its own, so that no other fit depends on whether this one had to be made.
    storage = given.storage.shared(("nodewise columns", given.intercept), Memo)
    columns = Columns(given.raw, given.intercept, True, storage=storage)
    Z, n, p = columns.Z, columns.n, columns.p
    directions = np.full((p, Z.shape[1]), np.nan)
    per_call = max(_ENTRIES_PER_CALL // columns.width, 1)
    for start in range(0, p, per_call):
        nodes = np.arange(start, min(start + per_call, p))
        problem = Problem(columns, Z[nodes, :n])
        fits = _lassos(problem, nodes, rule, context)
        if not fits.solved.all():
            raise SimstudyError(f"in a nodewise lasso, {NOT_OPTIMAL}")
        left = residuals(problem, fits)
        own_products = (left * Z[nodes]).sum(axis=1)
        usable = ~_is_spanned(problem, fits)
        if rule is None:  # The residual's product with each column in its lasso is lambda / 2.
            usable &= fits.lam / 2 <= _MOST_LEAK * own_products
        directions[nodes[usable]] = left[usable] / own_products[usable, None]
    return Nodewise(directions, np.linalg.norm(directions, axis=1))


def _lassos(problem: Problem, nodes: Ints, rule: Penalty | None, context: Context) -> Fits:
    """Response i is column nodes[i]."""
    if rule is None:
        return _at_automatic_penalties(problem, nodes)
    if isinstance(rule, Fixed):
        return _at_penalties(problem, nodes, np.full(len(nodes), rule.value))
    return Fits.stack([_by_rule(problem, nodes, row, rule, context) for row in range(len(nodes))])


def _at_automatic_penalties(problem: Problem, nodes: Ints) -> Fits:
    """A share of the universal penalty for each column's own noise level.

    That level is the residual SD of the refit at the whole universal penalty. Without it, a column
    with a close neighbour would keep that neighbour's bias.
    """
    n = problem.n
    universal = 2 * math.sqrt(2 * n * math.log(problem.p))
    first = _at_penalties(problem, nodes, np.full(len(nodes), universal))
    sds = np.sqrt(np.maximum(first.refit_rss, 0) / np.maximum(n - first.sparse.sizes, 1))
    lams = np.where(_is_spanned(problem, first), universal, AUTO_SHARE * universal * sds)
    return _at_penalties(problem, nodes, lams)


def _at_penalties(problem: Problem, nodes: Ints, lams: Floats) -> Fits:
    """All the lassos in one call, on one Gram matrix."""
    # The penalties go in the weights, since an infinite weight bars a column only if lambda > 0.
    weights = lams[:, None].repeat(problem.columns.width, axis=1)
    weights[problem.everyone, nodes] = np.inf
    jobs = Jobs(problem.everyone, np.ones(len(nodes)), weights)
    workspace = problem.columns.workspace(every_row=True)
    return solve_within(workspace, problem.Y, problem.scores, jobs)[0]._replace(lam=lams)


def _by_rule(problem: Problem, nodes: Ints, row: int, rule: Penalty, context: Context) -> Fits:
    """One lasso. A rule may look at every column, so the response's own is taken out."""
    columns, node = problem.columns, nodes[row]
    others = Columns(np.delete(columns.raw, node, axis=0), columns.intercept, True)
    fits = rule.choose(Problem(others, problem.raw_Y[[row]]), Lasso(), context).fits
    support = fits.sparse.support
    sparse = fits.sparse._replace(support=support + (support >= node))
    return fits._replace(sparse=sparse, responses=np.array([row]))


def _is_spanned(problem: Problem, fits: Fits) -> Bools:
    """Whether a column is constant or a combination of a few others, so has no effect of its own.

    Any n columns span all the rest by chance. That counts only at a penalty of 0, which leaves no
    residual.
    """
    is_exact = least_squares.refit_rss(problem, fits) <= _SPANNED * problem.n
    is_by_chance = fits.sparse.sizes >= problem.n - problem.columns.intercept
    return is_exact & (~is_by_chance | (fits.lam == 0))
