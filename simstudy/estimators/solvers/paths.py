"""Whole lasso paths."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from simstudy import kernels
from simstudy.arrays import Floats, Ints, Sparse
from simstudy.core.errors import SimstudyError
from simstudy.estimators.columns import Workspace
from simstudy.estimators.fits import NOT_OPTIMAL, Jobs
from simstudy.estimators.problem import Problem
from simstudy.estimators.solvers.active_set import solve_within
from simstudy.estimators.solvers.working_set import WorkingSet

if TYPE_CHECKING:
    from simstudy.kernels.path import Course, Knots

_KNOTS_PER_CALL, _KNOTS_PER_CHECK = 256, 64
_MOST_KNOTS_PER_COLUMN = 100
_SCREENED_FROM = 400_000  # Entries of X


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
    if problem.n * problem.p >= _SCREENED_FROM and not columns.is_tall:
        yield from _screened_pieces(problem, response, most, weights, refits)
        return
    data = problem.Y[response], problem.scores[response], weights[0]
    course = kernels.path.Course(*data, columns.rank, most)
    workspace = columns.workspace(every_row=2 * most >= columns.p)
    resume_at, room = math.nan, min(2 * most + 8, _KNOTS_PER_CALL)
    for _ in range(_MOST_KNOTS_PER_COLUMN * (1 + most // room)):
        knots, finished = _follow(workspace, course, resume_at, room, not refits, refits)
        yield knots
        if finished:
            return
        resume_at = float(knots.lams[-1])
    raise SimstudyError(NOT_OPTIMAL)


def _screened_pieces(
    problem: Problem, response: int, most: int, weights: Floats, refits: bool
) -> Iterator[Knots]:
    """Follow the path on a working set, and check its knots against the other columns."""
    rank = problem.columns.rank
    working, gradient = WorkingSet(problem, rank), problem.scores[[response]]
    largest = 2 * np.abs(gradient / weights).max()
    resume_at, accepted = math.nan, [math.nan, math.inf]
    for _ in range(_MOST_KNOTS_PER_COLUMN * (1 + most // _KNOTS_PER_CHECK)):
        working.extend(gradient, 0.45 * min(accepted[-1], largest) * weights)
        own = working.narrow(weights, 1.0)
        course = kernels.path.Course(
            problem.Y[response], working.scores[response], own[0], rank, most
        )
        knots, finished = _follow(
            working.workspace, course, resume_at, _KNOTS_PER_CHECK, True, refits
        )
        responses, bounds = np.full(len(knots.lams), response), knots.lams[:, None] / 2 * weights
        good, gradient = working.verify(knots.sparse, responses, bounds, ties=False)
        repeated = np.count_nonzero(knots.lams[:good] > accepted[-1] * (1 - 1e-10))
        new = _cut(knots, slice(repeated, good))
        accepted += new.lams.tolist()
        yield new._replace(sparse=working.widen(new.sparse))
        if good == len(knots.lams):
            if finished:
                return
            resume_at = float(knots.lams[-1])
        elif math.isfinite(resume_at := (accepted[-2] + accepted[-1]) / 2):
            # Go back to the last stretch that was right, now with more columns.
            jobs = Jobs(responses[:1], np.array([resume_at]), working.narrow(weights, 1.0))
            solve_within(working.workspace, problem.Y, working.scores, jobs)
        else:
            resume_at = math.nan
    raise SimstudyError(NOT_OPTIMAL)


def _follow(
    workspace: Workspace, course: Course, resume_at: float, room: int, coefs: bool, refits: bool
) -> tuple[Knots, bool]:
    """Up to `room` more knots, and whether the path has ended."""
    out = kernels.path.new_knots(room, coefs * room * len(workspace.factor.members), refits)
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
