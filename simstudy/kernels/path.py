"""The lasso's whole path, knot by knot (the homotopy method).

Events that fall on one knot are taken one at a time, lowest column first. That is Murty's rule,
which settles ties without cycling.
"""

import math
from typing import NamedTuple

import numpy as np

from simstudy.arrays import WIDTH, Floats, Ints, Sparse
from simstudy.kernels.bundles import bundle
from simstudy.kernels.factor import (
    Factor,
    add_column,
    drop_column,
    emit,
    empty,
    gather,
    least_squares,
    solve,
    subtract_gram_rows,
)
from simstudy.kernels.gram import Gram
from simstudy.kernels.jit import kernel, merged, step
from simstudy.kernels.lanes import exceeding, load, magnitude, spread
from simstudy.kernels.lasso import OPTIMAL, ROUNDING, Active
from simstudy.kernels.vectors import add_multiple, clear, close_gap, peak

FINISHED, PAUSED, FAILED = 0, 1, 2
CHECK_EVERY = 16  # Knots between checks of the optimality conditions
_OUTSIDE = -1  # The `position` of a column that may enter
_WAITING = -2  # The `position` of a column that the members span, until one of them leaves


@bundle
class Knots(NamedTuple):
    """Row i is the solution at lams[i]. `sizes` and `refit_rss` are of the stretch up to it."""

    sparse: Sparse  # Not written if it has no rows
    lams: Floats
    sizes: Ints
    refit_rss: Floats  # Not written if it is empty


@bundle
class Course(NamedTuple):
    """Which path to follow, and how far."""

    response: Floats
    scores: Floats
    weights: Floats  # Of each column's penalty; all above 0
    rank: int  # No more columns than this can be independent.
    most: int  # Stop when more than this many are in.


def new_knots(room: int, entries: int, refits: bool) -> Knots:
    sparse = Sparse.allocate(room if entries else 0, entries)
    refit_rss = np.empty(room if refits else 0)
    return Knots(sparse, np.empty(room), np.empty(room, np.int64), refit_rss)


@step
def settle(gram: Gram, factor: Factor, active: Active, course: Course, level: float) -> float:
    """Compute the gradient afresh. Returns the largest violation of optimality."""
    size = factor.size[0]
    subtract_gram_rows(gram, factor, active.gradient, course.scores, active.coef, active.gradient)
    worst = 0.0
    for column in range(len(course.scores)):
        worst = max(worst, abs(active.gradient[column]) - level * course.weights[column])
    for i in range(size):
        column = factor.members[i]
        slope = level * course.weights[column] * active.sign[i]
        worst = max(worst, abs(active.gradient[column] - slope))
    return worst


@step
def begin(factor: Factor, active: Active, course: Course) -> float:
    """Start from zero. Returns half the penalty at which the first column enters."""
    empty(factor)
    level = 0.0
    for column in range(len(course.scores)):
        active.gradient[column] = course.scores[column]
        level = max(level, abs(course.scores[column]) / course.weights[column])
    return level


@step
def _next_exit(factor: Factor, active: Active, length: float, noise: float) -> tuple[float, int]:
    """The first member to reach zero within `length`, as (length, column or -1)."""
    event = -1
    for i in range(factor.size[0]):
        rate = -active.target[i] * active.sign[i]
        if rate > 0:
            here = active.coef[i] * active.sign[i]
            reached = here / rate if here > noise else 0.0
            if reached < length or (reached == length and factor.members[i] < event):
                length, event = reached, factor.members[i]
    return length, event


@step
def _next_entry(
    factor: Factor,
    active: Active,
    weights: Floats,
    level: float,
    first: tuple[float, int],
    noise: float,
) -> tuple[float, int]:
    """The first column to reach its bound, if that comes before the event `first`."""
    length, event = first
    for at in range(0, len(weights), WIDTH):
        ahead = load(active.gradient, at) + spread(length) * load(active.excess, at)
        bound = spread(level - length) * load(weights, at) - spread(noise)
        lanes = exceeding(magnitude(ahead), bound)
        if not lanes:
            continue
        for lane in range(WIDTH):
            column = at + lane
            if not (lanes >> lane) & 1 or factor.position[column] != _OUTSIDE:
                continue
            gradient, slope = active.gradient[column], active.excess[column]
            sign = math.copysign(1.0, gradient + length * slope)
            slack = level * weights[column] - sign * gradient  # How far it is from its bound
            rate = weights[column] + sign * slope  # How fast that gap closes
            if rate * level > noise:
                reached = slack / rate if slack > noise else 0.0
                if (length - reached) * rate > noise or (reached == 0 and column < event):
                    length, event = reached, column
    return length, event


@merged
def toggle(gram: Gram, factor: Factor, active: Active, column: int) -> None:
    """Let a member leave or another column enter. One in the members' span has to wait."""
    size, gap = factor.size[0], factor.position[column]
    if gap >= 0:
        drop_column(factor, gap)
        close_gap(active.coef, gap, size)
        close_gap(active.sign, gap, size)
        release(factor)
    elif add_column(gram, factor, column):
        active.coef[size], active.sign[size] = 0.0, math.copysign(1.0, active.gradient[column])
    else:
        factor.position[column] = _WAITING


@step
def release(factor: Factor) -> None:
    """Let the waiting columns enter again."""
    for column in range(len(factor.position)):
        factor.position[column] = max(factor.position[column], _OUTSIDE)


@step
def advance(
    gram: Gram, factor: Factor, active: Active, course: Course, level: float, noise: float
) -> tuple[float, int]:
    """Move to the next event. Returns the distance and the column, or -1 at the path's end."""
    size, p = factor.size[0], len(course.weights)
    for i in range(size):
        active.pull[i] = course.weights[factor.members[i]] * active.sign[i]
    solve(factor.rows, size, active.pull, active.target)  # How the coefficients move
    clear(active.excess, p)  # How the gradient moves
    subtract_gram_rows(gram, factor, active.excess, active.excess, active.target, active.gradient)
    length, event = _next_exit(factor, active, level, noise / gram.n)
    if size < course.rank:
        length, event = _next_entry(factor, active, course.weights, level, (length, event), noise)
    add_multiple(active.coef, length, active.target, size)
    add_multiple(active.gradient, length, active.excess, p)
    for i in range(size):
        if active.coef[i] * active.sign[i] <= noise / gram.n:
            active.coef[i] = 0.0
    if event >= 0 and factor.position[event] >= 0:
        active.coef[factor.position[event]] = 0.0
    return length, event


@merged
def _note(
    gram: Gram, factor: Factor, active: Active, course: Course, level: float, out: Knots, row: int
) -> None:
    """Write the present solution as a knot."""
    size = factor.size[0]
    out.lams[row], out.sizes[row] = 2 * level, size
    if len(out.sparse.indptr) > 1:
        emit(factor, size, active.coef, out.sparse, row)
    if len(out.refit_rss):
        gather(factor, course.scores, factor.cross)
        out.refit_rss[row] = least_squares(
            gram, factor, size, course.response, factor.cross, factor.span
        )


@kernel
def follow(
    gram: Gram, factor: Factor, active: Active, course: Course, resume_at: float, out: Knots
) -> tuple[int, int]:
    """Write knots into `out`, and return their number and FINISHED, FAILED or PAUSED.

    A path starts with `resume_at` NaN. If `out` fills up, call again with the last penalty.
    """
    scale, count, changed = peak(course.scores), 0, True
    level = resume_at / 2
    if math.isnan(resume_at):
        level = begin(factor, active, course)
        _note(gram, factor, active, course, level, out, count)
        count += 1
    else:
        settle(gram, factor, active, course, level)
    status = FAILED
    for _ in range(len(out.lams) + 20 * len(course.weights)):
        if level <= 0.0 or count == len(out.lams):
            status = FINISHED if level <= 0.0 else PAUSED
            break
        length, event = advance(gram, factor, active, course, level, ROUNDING * scale)
        level = level - length if event >= 0 else 0.0
        if length > 0:
            if factor.size[0] > course.most:
                status = FINISHED
                break
            if not changed and count > 0:
                count -= 1  # No bend here: extend the last stretch.
            _note(gram, factor, active, course, level, out, count)
            count += 1
            changed = False
            due = count % CHECK_EVERY == 0 or event < 0
            if due and not settle(gram, factor, active, course, level) <= OPTIMAL * scale:
                break
        if event >= 0:
            toggle(gram, factor, active, event)
            changed = changed or factor.position[event] != _WAITING
    release(factor)
    return count, status
