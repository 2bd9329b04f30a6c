"""The exact lasso, by a primal active-set method.

Minimises RSS / 2 + sum_j bounds_j |b_j| + sum_j ridge_j b_j^2 / 2. With the members' signs held
fixed the minimum is a linear solve, the target. The coefficients walk towards it, and a member
leaves if it reaches zero on the way. Then columns whose gradient exceeds their bound enter. The
objective falls in every round, so no set of members comes twice and any start is valid.

A "member" is a column in the active set. `lanes.py` explains `load`, `exceeding` and the like.
"""

import math
from typing import NamedTuple

import numpy as np

from simstudy.arrays import WIDTH, Bools, Floats, Ints, Sparse, aligned_zeros, padded
from simstudy.kernels.bundles import bundle
from simstudy.kernels.factor import (
    Factor,
    add_column,
    append,
    drop_column,
    emit,
    empty,
    gather,
    least_squares,
    leftover,
    solve,
    subtract_gram_rows,
)
from simstudy.kernels.gram import Gram, products_with
from simstudy.kernels.jit import kernel, merged, step
from simstudy.kernels.lanes import exceeding, load, lowest_bit, magnitude
from simstudy.kernels.vectors import (
    add_multiple,
    clear,
    close_gap,
    dot,
    first_largest,
    peak,
    set_multiple,
    without_lowest_bit,
)

# Tolerances, as shares of the largest score |z_j'y|.
ROUNDING = 1e-13  # A smaller violation of the optimality conditions is noise.
OPTIMAL = 1e-10  # A fit with a larger one has failed.


@bundle
class Active(NamedTuple):
    """The solver's state: four vectors over the members, then five over all columns."""

    coef: Floats
    sign: Floats
    target: Floats
    pull: Floats  # The right-hand side that gives the target: score - bound * sign
    bounds: Floats
    gradient: Floats  # Z'(y - Zb)
    excess: Floats  # By how much each candidate's gradient exceeds its bound
    required_sign: Floats  # 1 or -1 for a column that may enter with that sign only; else 0
    candidates: Ints


@bundle
class Lassos(NamedTuple):
    """Lasso problems on one Z. Job i has penalty lams[i] on response responses[i]."""

    Y: Floats
    scores: Floats  # Z'y for each response
    responses: Ints
    lams: Floats
    weights: Floats  # Of each column's penalty: a row per job, or one for all


@bundle
class Solutions(NamedTuple):
    sparse: Sparse
    rss: Floats
    refit_rss: Floats  # Of OLS on the same columns; meaningless with a ridge term
    optimal: Bools
    tied: Bools  # A column that is left out sits on its bound, so there may be other solutions.


def new_active(factor: Factor) -> Active:
    width, p = len(factor.span), len(factor.position)
    work = aligned_zeros(4 * width + 4 * p)
    over_members = work[: 4 * width].reshape(4, width)
    over_columns = work[4 * width :].reshape(4, p)
    coef, sign, target, pull = over_members
    bounds, gradient, excess, required_sign = over_columns
    candidates = np.empty(p, np.int64)
    return Active(coef, sign, target, pull, bounds, gradient, excess, required_sign, candidates)


def wipe(factor: Factor, active: Active) -> None:
    """Zero every work vector, before the state is used for another X.

    Loops read on past the members, where earlier data may have left numbers that overflowed.
    """
    for vector in (factor.cross, active.coef):  # Each is a view of one buffer that holds them all.
        vector.base.fill(0.0)  # type: ignore[union-attr]


def carry_over(factor: Factor, active: Active, new_factor: Factor, new_active: Active) -> None:
    """Go on from the present solution in a workspace that has more columns."""
    size = new_factor.size[0] = factor.size[0]
    new_factor.rows[:size, : padded(size)] = factor.rows[:size, : padded(size)]
    new_factor.members[:size] = factor.members[:size]
    new_factor.position[factor.members[:size]] = np.arange(size)
    new_active.coef[:size], new_active.sign[:size] = active.coef[:size], active.sign[:size]


def new_solutions(jobs: int, factor: Factor) -> Solutions:
    sparse = Sparse.allocate(jobs, jobs * len(factor.members))
    return Solutions(
        sparse, np.empty(jobs), np.empty(jobs), np.empty(jobs, bool), np.empty(jobs, bool)
    )


@step
def remove(factor: Factor, active: Active, gap: int) -> None:
    """Drop a member, and take from the target the part that only it could reach."""
    size = factor.size[0]
    drop_column(factor, gap)
    add_multiple(active.target, -dot(factor.spare, active.pull, size), factor.spare, size)
    close_gap(active.coef, gap, size)
    close_gap(active.sign, gap, size)
    close_gap(active.target, gap, size)
    close_gap(active.pull, gap, size)


@step
def aim(factor: Factor, active: Active, scores: Floats) -> None:
    """Solve for the target afresh."""
    clear(active.target, len(active.target))  # Products with it run on past the last member.
    members, bounds = factor.members, active.bounds
    sign, coef, pull = active.sign, active.coef, active.pull
    for i in range(factor.size[0]):
        column = np.uint64(members[i])
        sign[i] = math.copysign(1.0, coef[i]) if coef[i] != 0 else sign[i]
        pull[i] = scores[column] - bounds[column] * sign[i]
    solve(factor.rows, factor.size[0], active.pull, active.target)


@step
def walk_to_target(factor: Factor, active: Active, negligible: float) -> None:
    """Move to the target, dropping each penalised member that reaches zero on the way."""
    coef, target = active.coef, active.target
    for _ in range(factor.size[0] + 1):
        size, first, share = factor.size[0], -1, math.inf
        for at in range(0, size, WIDTH):
            keeps_sign = exceeding(load(target, at) * load(active.sign, at), negligible)
            is_member = (1 << min(size - at, WIDTH)) - 1
            crosses_zero = is_member & ~keeps_sign
            while crosses_zero:
                i = at + lowest_bit(crosses_zero)
                crosses_zero = without_lowest_bit(crosses_zero)
                here = abs(coef[i])
                reached = here / (here + abs(target[i])) if here > 0 else 0.0
                if reached < share and active.bounds[factor.members[i]] > 0:
                    first, share = i, reached
        if first < 0:
            break
        set_multiple(coef, 1 - share, coef, factor.size[0])
        add_multiple(coef, share, target, factor.size[0])
        remove(factor, active, first)
    set_multiple(coef, 1.0, target, factor.size[0])


@step
def _drift(factor: Factor, active: Active) -> float:
    """Store each member's departure from stationarity in `factor.spare`; return the largest."""
    members, drift, ridge, worst = factor.members, factor.spare, factor.ridge, 0.0
    gradient, bounds, sign, coef = active.gradient, active.bounds, active.sign, active.coef
    for i in range(factor.size[0]):
        column = np.uint64(members[i])
        drift[i] = gradient[column] - (bounds[column] * sign[i] + ridge[column] * coef[i])
        gradient[column] = math.nan  # Keeps members out of the search for candidates.
        if not abs(drift[i]) <= worst:  # Unlike max, this takes up a NaN.
            worst = abs(drift[i])
    return worst


@step
def _find_candidates(active: Active, margin: float) -> int:
    """List the columns whose gradient exceeds their bound or is within `margin` of it."""
    gradient, bounds, candidates, count = active.gradient, active.bounds, active.candidates, 0
    for start in range(0, len(gradient), 64):
        found = 0  # A bit for each of 64 columns
        for at in range(start, min(start + 64, len(gradient)), WIDTH):
            excess = magnitude(load(gradient, at)) - load(bounds, at)
            found |= exceeding(excess, -margin) << (at - start)
        while found:
            column = start + lowest_bit(found)
            found = without_lowest_bit(found)
            if active.required_sign[np.uint64(column)] * gradient[np.uint64(column)] >= 0:
                candidates[count] = column
                count += 1
    clear(active.excess, count)
    for i in range(count):
        candidate = np.uint64(candidates[i])
        active.excess[i] = abs(gradient[candidate]) - bounds[candidate]
    return count


@merged
def _exchange(gram: Gram, factor: Factor, active: Active, column: int, sign: float) -> bool:
    """Bring in a column that the members span, for the first member that this drives to zero."""
    size = factor.size[0]
    first, length = -1, math.inf
    for i in range(size):
        rate = sign * factor.span[i] * active.sign[i]
        penalised = active.bounds[factor.members[i]] > 0
        if penalised and rate > 1e-9 and abs(active.coef[i]) < length * rate:
            first, length = i, abs(active.coef[i]) / rate
    if first < 0:
        return False
    add_multiple(active.coef, -sign * length, factor.span, size)
    remove(factor, active, first)
    if add_column(gram, factor, column):
        active.coef[size - 1], active.sign[size - 1] = sign * length, sign
    return True


@merged
def _admit(
    gram: Gram, factor: Factor, active: Active, scores: Floats, count: int, rounding: float
) -> bool:
    """Add candidates, worst first, that still exceed their bound given those added before."""
    changed = False
    for _ in range(min(count, 12 + factor.size[0] // 2)):
        best = first_largest(active.excess, count, rounding)
        if best < 0:
            break
        column, size = active.candidates[best], factor.size[0]
        active.excess[best] = 0.0
        sign = math.copysign(1.0, active.gradient[column])
        pull = scores[column] - active.bounds[column] * sign
        products_with(gram, column, factor.members, size, factor.cross)
        excess = pull - dot(factor.cross, active.target, size)
        if changed and sign * excess <= rounding:
            continue
        distance = leftover(gram, factor, column)
        if distance > 0:
            append(factor, column, distance)
            add_multiple(active.target, -excess / distance, factor.span, size)
            active.coef[size], active.sign[size] = 0.0, sign
            active.target[size], active.pull[size] = excess / distance, pull
            changed = True
        elif not changed and _exchange(gram, factor, active, column, sign):
            aim(factor, active, scores)
            return True
    return changed


@step
def optimise(gram: Gram, factor: Factor, active: Active, scores: Floats) -> tuple[bool, bool]:
    """Solve from the present coefficients. Returns (optimal, tied with a column left out)."""
    scale = peak(scores)
    rounding, refinements = ROUNDING * scale, 0
    aim(factor, active, scores)
    for _ in range(100 + 20 * len(factor.members)):
        walk_to_target(factor, active, rounding / (4 * gram.n))
        subtract_gram_rows(gram, factor, active.gradient, scores, active.coef, active.gradient)
        worst = _drift(factor, active)
        if worst > rounding and refinements < 3:
            solve(factor.rows, factor.size[0], factor.spare, factor.change)
            add_multiple(active.target, 1.0, factor.change, factor.size[0])
            refinements += 1
            continue
        count = _find_candidates(active, 10 * rounding)
        for i in range(count):
            worst = max(worst, active.excess[i])
        # Large coefficients that cancel each other leave more noise in the gradient.
        noise = max(rounding, 2e-15 * gram.n * dot(active.coef, active.sign, factor.size[0]))
        if not _admit(gram, factor, active, scores, count, noise):
            return worst <= OPTIMAL * scale, count > 0
        refinements = 0
    return False, False


@step
def set_bounds(gram: Gram, factor: Factor, active: Active, batch: Lassos, job: int) -> None:
    """Take on a job's penalty. Members whose bound no gradient could reach leave at once."""
    weights = batch.weights[job if len(batch.weights) > 1 else 0]
    set_multiple(active.bounds, batch.lams[job] / 2, weights, len(weights))
    response = batch.Y[batch.responses[job]]
    reach = math.sqrt(gram.n) * math.sqrt(dot(response, response, gram.n))
    for i in range(factor.size[0] - 1, -1, -1):
        if not active.bounds[factor.members[i]] <= reach:
            remove(factor, active, i)


@step
def residual_sums(
    gram: Gram, factor: Factor, active: Active, batch: Lassos, job: int
) -> tuple[float, float]:
    """The RSS of the present coefficients, and of their OLS refit, which is left in `span`."""
    size, response = factor.size[0], batch.responses[job]
    gather(factor, batch.scores[response], factor.cross)
    refit_rss = least_squares(gram, factor, size, batch.Y[response], factor.cross, factor.span)
    shrinkage = 0.0
    for i in range(size):
        shrinkage += (factor.span[i] - active.coef[i]) * (factor.cross[i] - active.pull[i])
    return refit_rss + shrinkage, refit_rss


@step
def record(
    gram: Gram, factor: Factor, active: Active, batch: Lassos, job: int, out: Solutions
) -> None:
    """Write the present coefficients as a job's solution."""
    emit(factor, factor.size[0], active.coef, out.sparse, job)
    out.rss[job], out.refit_rss[job] = residual_sums(gram, factor, active, batch, job)


@merged
def solve_job(
    gram: Gram, factor: Factor, active: Active, batch: Lassos, job: int, out: Solutions
) -> None:
    """Start from the present solution. If the result may not be unique, start again from zero."""
    set_bounds(gram, factor, active, batch, job)
    scores = batch.scores[batch.responses[job]]
    for _attempt in range(2):
        cold = factor.size[0] == 0
        out.optimal[job], out.tied[job] = optimise(gram, factor, active, scores)
        if cold or (out.optimal[job] and not out.tied[job]):
            break
        empty(factor)
    if not out.optimal[job]:
        empty(factor)


@step
def _refactor(gram: Gram, factor: Factor, active: Active) -> None:
    """Build the factor anew on the same members, after the ridge term has moved."""
    size = factor.size[0]
    empty(factor)
    for i in range(size):
        if add_column(gram, factor, factor.members[i]):
            active.coef[factor.size[0] - 1] = active.coef[i]


@kernel
def solve_batch(
    gram: Gram, factor: Factor, active: Active, batch: Lassos, ridge: Floats, out: Solutions
) -> None:
    """Minimise RSS + lam * sum_j (weight_j |b_j| + ridge_j b_j^2 / 2) for each job.

    `ridge` may be empty. A job starts from the one before, even across calls.
    """
    for job in range(len(batch.lams)):
        if len(ridge):
            set_multiple(factor.ridge, batch.lams[job] / 2, ridge, len(ridge))
            _refactor(gram, factor, active)
        solve_job(gram, factor, active, batch, job, out)
        record(gram, factor, active, batch, job, out)


@kernel
def solve_until_full(
    gram: Gram, factor: Factor, active: Active, batch: Lassos, most: int, out: Solutions
) -> int:
    """Solve the jobs in turn, and return how many come before one with over `most` members."""
    for job in range(len(batch.lams)):
        solve_job(gram, factor, active, batch, job, out)
        if factor.size[0] > most:
            return job
        record(gram, factor, active, batch, job, out)
    return len(batch.lams)
