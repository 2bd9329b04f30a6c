"""Fitting a selector and estimating the noise level from its fit, in turn."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from simstudy import kernels
from simstudy.arrays import Floats, Ints, Sparse
from simstudy.estimators import least_squares
from simstudy.estimators.base import Choice, Selector
from simstudy.estimators.fits import Fits, Jobs
from simstudy.estimators.problem import Problem
from simstudy.estimators.selectors.lasso import Lasso
from simstudy.estimators.solvers import routes

if TYPE_CHECKING:
    from simstudy.kernels.noise_updates import Rule


def solve_above_floor(
    problem: Problem, selector: Selector, rows: Ints, lams: Floats, weights: Floats, floors: Floats
) -> Fits:
    """The selector's fits to these responses, at lasso penalties no lower than their floors."""
    lams = np.maximum(lams, floors[rows])
    return selector.solve(problem, Jobs(rows, selector.penalty_for(lams), weights))


def settle(problem: Problem, selector: Selector, rule: Rule) -> Choice:
    """The fits after the rule's updates."""
    weights, rows = selector.weights(problem), problem.everyone
    if selector.selects_as is Lasso and not routes.screens_at_any_penalty(problem, len(rows)):
        return _settle_lassos(problem, weights, rule)

    def solve(rows: Ints) -> Fits:
        lams = rule.unit * rule.estimates[rows]
        return solve_above_floor(problem, selector, rows, lams, weights, rule.floors)

    fits = latest = solve(rows)
    for _ in range(rule.updates):
        rss = least_squares.refit_rss(problem, latest) if rule.on_refit else latest.rss
        moves = latest.solved.copy()
        kernels.noise_updates.update(rule, rows, latest.sparse.sizes, rss, moves)
        rows = rows[moves]
        if not len(rows):
            break
        latest = solve(rows)
        fits = fits.updated(rows, latest)
    return Choice(fits, rule.estimates)


def _settle_lassos(problem: Problem, weights: Floats, rule: Rule) -> Choice:
    """Make all the updates in one kernel, since a small lasso takes less time than its call."""
    rows, workspace = problem.everyone, problem.columns.workspace()
    lams, out = np.empty(len(rows)), kernels.lasso.new_solutions(len(rows), workspace.factor)
    batch = kernels.lasso.Lassos(problem.Y, problem.scores, rows, lams, weights)
    ols = Sparse.allocate(len(rows), len(out.sparse.coef))
    kernels.noise_updates.settle_lassos(*workspace, batch, rule, out, ols)
    return Choice(
        Fits(out.sparse.trimmed(), rows, lams, lams, out.rss, out.refit_rss, out.optimal),
        rule.estimates,
        Fits(ols.trimmed(), rows, lams, lams, out.refit_rss, out.refit_rss, out.optimal),
    )
