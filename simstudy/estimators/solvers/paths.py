"""Whole lasso paths."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from simstudy import kernels
from simstudy.arrays import Floats, Ints, Sparse
from simstudy.core.errors import SimstudyError
from simstudy.estimators.fits import NOT_OPTIMAL, Jobs
from simstudy.estimators.problem import Problem
from simstudy.estimators.solvers import routes
from simstudy.estimators.solvers.active_set import solve_within
from simstudy.estimators.solvers.working_set import WorkingSet
from simstudy.estimators.solvers.workspace import Workspace

if TYPE_CHECKING:
    from simstudy.kernels.path import Course, Knots

_KNOTS_PER_CALL, _KNOTS_PER_CHECK = 256, 64
_MOST_CALLS = 100  # A path has failed after this many times the calls that it should need.
_FROM_THE_START = math.nan  # As the penalty to resume at


def exact_path(problem: Problem, response: int) -> tuple[Floats, Sparse]:
    """The knots from the largest penalty down to 0, and the scaled coefficients at each."""
    columns = problem.columns
    pieces = list(_pieces(problem, response, columns.rank, columns.weights, refits=False))
    lams = np.concatenate([knots.lams for knots in pieces])
    return lams, Sparse.stack([knots.sparse for knots in pieces])


def refits_along_path(
    problem: Problem, response: int, most: int, weights: Floats
) -> tuple[Floats, Ints, Floats]:
    """The knots until more than `most` columns are in, with each stretch's size and refit's RSS."""
    pieces = list(_pieces(problem, response, most, weights, refits=True))
    return (
        np.concatenate([knots.lams for knots in pieces]),
        np.concatenate([knots.sizes for knots in pieces]),
        np.concatenate([knots.refit_rss for knots in pieces]),
    )


def _pieces(
    problem: Problem, response: int, most: int, weights: Floats, refits: bool
) -> Iterator[Knots]:
    """The path until more than `most` columns are in: its coefficients, or its refits' RSS."""
    columns = problem.columns
    if routes.screens_path(problem, most):
        yield from _screened_pieces(problem, response, most, weights, refits)
        return
    data = problem.Y[response], problem.scores[response], weights[0]
    course = kernels.path.Course(*data, columns.rank, most)
    workspace = columns.workspace(every_row=routes.path_takes_whole_gram(problem, most))
    resume_at = _FROM_THE_START
    room = min(2 * most + 8, _KNOTS_PER_CALL)
    for _ in range(_MOST_CALLS * (1 + most // room)):
        knots, finished = _follow(
            workspace, course, resume_at, room, coefs=not refits, refits=refits
        )
        yield knots
        if finished:
            return
        resume_at = float(knots.lams[-1])
    raise SimstudyError(NOT_OPTIMAL)


def _screened_pieces(
    problem: Problem, response: int, most: int, weights: Floats, refits: bool
) -> Iterator[Knots]:
    """Follow the path on a working set, and check its knots against the other columns."""
    y, rank = problem.Y[response], problem.columns.rank
    working, gradient = WorkingSet(problem, rank), problem.scores[[response]]
    largest = 2 * np.abs(gradient / weights).max()
    resume_at = _FROM_THE_START
    verified: list[float] = []  # The penalties of the knots that hold on all of X
    for _ in range(_MOST_CALLS * (1 + most // _KNOTS_PER_CHECK)):
        reached = verified[-1] if verified else math.inf
        # A bound is half the penalty. These are a tenth lower, to look a little ahead.
        working.extend(gradient, 0.45 * min(reached, largest) * weights)
        own_weights = working.narrow(weights, 1.0)[0]
        course = kernels.path.Course(y, working.scores[response], own_weights, rank, most)
        knots, finished = _follow(
            working.workspace, course, resume_at, _KNOTS_PER_CHECK, coefs=True, refits=refits
        )

        responses = np.full(len(knots.lams), response)
        bounds = knots.lams[:, None] / 2 * weights
        good, gradient = working.verify(knots.sparse, responses, bounds, ties=False)
        seen_before = np.count_nonzero(knots.lams[:good] > reached * (1 - 1e-10))
        new = _cut(knots, slice(seen_before, good))
        verified += new.lams.tolist()
        yield new._replace(sparse=working.widen(new.sparse))

        if good == len(knots.lams):
            if finished:
                return
            resume_at = float(knots.lams[-1])
        elif len(verified) >= 2:
            # Go back to the middle of the last stretch that was right, now with more columns.
            resume_at = (verified[-2] + verified[-1]) / 2
            jobs = Jobs(responses[:1], np.array([resume_at]), working.narrow(weights, 1.0))
            solve_within(working.workspace, problem.Y, working.scores, jobs)
        else:
            resume_at = _FROM_THE_START
    raise SimstudyError(NOT_OPTIMAL)


def _follow(
    workspace: Workspace, course: Course, resume_at: float, room: int, coefs: bool, refits: bool
) -> tuple[Knots, bool]:
    """Up to `room` more knots, and whether the path has ended."""
    entries = room * len(workspace.factor.members) if coefs else 0
    out = kernels.path.new_knots(room, entries, refits)
    count, status = kernels.path.follow(*workspace, course, resume_at, out)
    if status == kernels.path.FAILED:
        raise SimstudyError(NOT_OPTIMAL)
    return _cut(out, slice(count)), status == kernels.path.FINISHED


def _cut(knots: Knots, rows: slice) -> Knots:
    sparse = knots.sparse.take(rows) if len(knots.sparse.indptr) > 1 else knots.sparse
    return kernels.path.Knots(sparse, knots.lams[rows], knots.sizes[rows], knots.refit_rss[rows])


def path_in_original_units(problem: Problem, response: int) -> tuple[Floats, Sparse]:
    lams, scaled = exact_path(problem, response)
    return lams, scaled._replace(coef=scaled.coef / problem.columns.scales[scaled.support])
