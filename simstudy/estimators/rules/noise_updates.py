"""Fitting a selector and estimating the noise level from its fit, in turn."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from simstudy import kernels
from simstudy.arrays import Floats, Ints, Sparse
from simstudy.estimators import refits
from simstudy.estimators.base import Choice, Selector
from simstudy.estimators.fits import Fits, Jobs
from simstudy.estimators.problem import Problem
from simstudy.estimators.selectors.lasso import Lasso
from simstudy.estimators.solvers.active_set import is_small

if TYPE_CHECKING:
    from simstudy.kernels.noise import Rule


def solve_above_floor(
    problem: Problem, selector: Selector, rows: Ints, lams: Floats, weights: Floats, floors: Floats
) -> Fits:
    lams = np.maximum(lams, floors[rows])
    return selector.solve(problem, Jobs(rows, selector.penalty_for(lams), weights))


def settle(problem: Problem, selector: Selector, rule: Rule) -> Choice:
    """The fits after the rule's updates."""
    weights, rows = selector.weights(problem), problem.everyone
    is_quick = problem.columns.is_tall or is_small(problem, len(rows))
    if selector.selects_as is Lasso and is_quick:
        return _settle_lassos(problem, weights, rule)

    def solve(rows: Ints) -> Fits:
        lams = rule.unit * rule.estimates[rows]
        return solve_above_floor(problem, selector, rows, lams, weights, rule.floors)

    fits = latest = solve(rows)
    for _ in range(rule.updates):
        rss = refits.refit_rss(problem, latest) if rule.on_refit else latest.rss
        kernels.noise.update(rule, rows, latest.sparse.sizes, rss, moves := latest.solved.copy())
        if not len(rows := rows[moves]):
            break
        fits = fits.updated(rows, latest := solve(rows))
    return Choice(fits, rule.estimates)


def _settle_lassos(problem: Problem, weights: Floats, rule: Rule) -> Choice:
    """In one call, since a small lasso takes less time than calling it does."""
    rows, workspace = problem.everyone, problem.columns.workspace()
    lams, out = np.empty(len(rows)), kernels.lasso.new_solutions(len(rows), workspace.factor)
    batch = kernels.lasso.Lassos(problem.Y, problem.scores, rows, lams, weights)
    ols = Sparse.allocate(len(rows), len(out.sparse.coef))
    kernels.noise.settle_lassos(*workspace, batch, rule, out, ols)
    return Choice(
        Fits(out.sparse.trimmed(), rows, lams, lams, out.rss, out.refit_rss, out.optimal),
        rule.estimates,
        Fits(ols.trimmed(), rows, lams, lams, out.refit_rss, out.refit_rss, out.optimal),
    )
