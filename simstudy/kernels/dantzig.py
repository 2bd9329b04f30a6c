"""The Dantzig selector, by a dual simplex method that starts each penalty from the one before.

Minimises sum_j w_j |b_j| subject to |gradient_j| <= w_j lambda / 2, where gradient = Z'(y - Zb).
A basis has k members, whose coefficients may differ from zero, and k tight constraints, which
determine them. It is optimal once its coefficients have their signs and no constraint is broken.

Each tight constraint has a multiplier of the sign of its gradient, and each column has a gain,
Z'Z times the multipliers. No gain exceeds its column's weight, and the members' equal theirs. None
of that involves lambda, so any basis is a valid start, and every pivot keeps it so.
"""

import math
from typing import NamedTuple

import numpy as np

from simstudy.arrays import Bools, Floats, Ints, aligned_zeros, padded
from simstudy.kernels.bundles import bundle
from simstudy.kernels.gram import Gram, compute_rows
from simstudy.kernels.jit import inlined, kernel, step
from simstudy.kernels.vectors import add_multiple, clear, dot, peak, set_multiple, subtract_rows

# Tolerances, as shares of the largest score or of the largest gain that the multipliers could give
_ROUNDING = 1e-13
_BROKEN = 1e-12  # A smaller violation is not worth a pivot.
_OPTIMAL = 1e-10  # A solution with a larger one is not accepted.
_SMALLEST_PIVOT = 1e-10


@bundle
class Basis(NamedTuple):
    size: Ints  # One entry, k
    inverse: Floats  # Of Z'Z on the tight rows and the members' columns: a row for each member
    members: Ints
    signs: Floats  # Of the members' coefficients
    coef: Floats
    tight: Ints
    sides: Floats  # The signs of the tight constraints' gradients
    multipliers: Floats
    multiplier_rates: Floats  # How the multipliers move in the present pivot
    work: Floats
    slots: Ints  # Work space for Gram rows
    gradient: Floats  # This and the rest are over all columns.
    gains: Floats
    gain_rates: Floats
    is_member: Bools
    is_tight: Bools
    in_use: Ints  # -1 for a column whose Gram row the cache may give up


@bundle
class Programmes(NamedTuple):
    """One response's programmes, at falling penalties."""

    scores: Floats
    weights: Floats
    lams: Floats
    most: int  # The rank of Z cannot exceed this.


def new_basis(most: int, p: int) -> Basis:
    """The basis of b = 0. A pivot needs room for one constraint more than the `most` members."""
    width = padded(most + 1)
    signs, coef, sides, multipliers, multiplier_rates, work = aligned_zeros(6, width)
    members, tight, slots = np.zeros((3, width + 4), np.int64)
    gradient, gains, gain_rates = aligned_zeros(3, p)
    is_member, is_tight = np.zeros((2, p), bool)
    return Basis(
        size=np.zeros(1, np.int64),
        inverse=np.empty((most + 1, width)),  # Each row is cleared when it comes into use.
        members=members,
        signs=signs,
        coef=coef,
        tight=tight,
        sides=sides,
        multipliers=multipliers,
        multiplier_rates=multiplier_rates,
        work=work,
        slots=slots,
        gradient=gradient,
        gains=gains,
        gain_rates=gain_rates,
        is_member=is_member,
        is_tight=is_tight,
        in_use=np.full(p, -1),
    )


@step
def _subtract_gram_rows(
    gram: Gram, basis: Basis, out: Floats, start: Floats, columns: Ints, weights: Floats, count: int
) -> None:
    for i in range(count):
        basis.slots[i] = gram.slot[columns[i]]
    subtract_rows(out, start, gram.rows, basis.slots, weights, count)


@step
def _combine_tight_rows(gram: Gram, basis: Basis, weights: Floats, count: int, out: Floats) -> None:
    clear(out, len(out))
    _subtract_gram_rows(gram, basis, out, out, basis.tight, weights, count)
    set_multiple(out, -1.0, out, len(out))


@step
def _update_use(gram: Gram, basis: Basis, column: int) -> None:
    """Hold a column's Gram row for as long as it is a member or tight."""
    is_used = basis.is_member[column] or basis.is_tight[column]
    basis.in_use[column] = 0 if is_used else -1
    if is_used and gram.slot[column] < 0:
        basis.slots[0] = column
        compute_rows(gram, basis.slots, 1, basis.in_use, basis.gradient)


@inlined
def _absolute_sum(values: Floats, count: int) -> float:
    total = 0.0
    for i in range(count):
        total += abs(values[i])
    return total


@step
def _find_coefficients(gram: Gram, basis: Basis, batch: Programmes, bound: float) -> float:
    """Solve the tight constraints, with refinement. Returns the largest error left in them."""
    size, rounding, worst = basis.size[0], _ROUNDING * peak(batch.scores), 0.0
    clear(basis.coef, size + 1)
    set_multiple(basis.gradient, 1.0, batch.scores, len(batch.scores))
    for attempt in range(4):
        clear(basis.work, size + 1)
        for i in range(size):
            column = basis.tight[i]
            basis.work[i] = basis.gradient[column] - bound * batch.weights[column] * basis.sides[i]
        worst = peak(basis.work[:size])
        if attempt == 3 or (attempt > 0 and worst <= rounding):
            break
        for i in range(size):
            basis.coef[i] += dot(basis.inverse[i], basis.work, size)
        _subtract_gram_rows(
            gram, basis, basis.gradient, batch.scores, basis.members, basis.coef, size
        )
    return worst if math.isfinite(_absolute_sum(basis.coef, size)) else math.inf


@step
def _worst_violation(
    gram: Gram, basis: Basis, batch: Programmes, bound: float, tolerance: float
) -> tuple[int, int]:
    """(The place of a member with the wrong sign, -1), or (k, a broken constraint), or (-1, -1)."""
    size, place, broken, worst = basis.size[0], -1, -1, 0.0
    for column in range(len(basis.gradient)):
        excess = abs(basis.gradient[column]) - bound * batch.weights[column]
        if excess > worst + tolerance and not basis.is_tight[column]:  # The first of equals stays.
            place, broken, worst = size, column, excess
    for i in range(size):
        wrong = -basis.signs[i] * basis.coef[i]
        if gram.n * wrong > tolerance and batch.weights[basis.members[i]] > 0:
            # In the units of a gradient: the least change in the bounds that would mend it
            excess = wrong / math.sqrt(dot(basis.inverse[i], basis.inverse[i], size))
            if excess > worst:
                place, broken, worst = i, -1, excess
    return place, broken


@step
def _tighten(gram: Gram, basis: Basis, column: int) -> None:
    """Add a constraint in place k. Its slack stands in as member k, which is then to leave."""
    size, row = basis.size[0], basis.inverse[basis.size[0]]
    basis.is_tight[column] = True
    _update_use(gram, basis, column)
    products = gram.rows[gram.slot[column]]
    clear(row, len(row))
    for i in range(size):
        add_multiple(row, -products[basis.members[i]], basis.inverse[i], size)
    row[size] = 1.0
    basis.tight[size], basis.multipliers[size] = column, 0.0
    basis.sides[size] = math.copysign(1.0, basis.gradient[column])
    basis.signs[size] = -basis.sides[size]


@inlined
def _room(basis: Basis, weights: Floats, n: int, index: int) -> tuple[float, float]:
    """A gain's distance from its limit, and its speed. Indexes from p on are multipliers'."""
    p = len(weights)
    if index < p:
        rate = basis.gain_rates[index]
        room = weights[index] - math.copysign(1.0, rate) * basis.gains[index]
        return room, 0.0 if basis.is_member[index] else abs(rate)
    i = index - p
    side = n * basis.sides[i] if weights[basis.tight[i]] > 0 else 0.0  # An equality has no limit.
    return side * basis.multipliers[i], -side * basis.multiplier_rates[i]


@step
def _ratio_test(basis: Basis, weights: Floats, n: int, first: int, count: int) -> tuple[int, float]:
    """What reaches its limit first, as an index for `_room`, and the length of the step to there.

    Of those that all but tie, the fastest gives the most accurate pivot (Harris's rule).
    """
    slowest = _SMALLEST_PIVOT * n * _absolute_sum(basis.multiplier_rates, count)
    rounding = _ROUNDING * n * _absolute_sum(basis.multipliers, count)
    longest, chosen, fastest, length = math.inf, -1, slowest, 0.0
    for index in range(first, len(weights) + count):
        room, rate = _room(basis, weights, n, index)
        room = max(room, 0.0)
        if room <= longest * rate and rate > slowest:
            longest = min(longest, (room + rounding) / rate)
    longest *= 1 + _ROUNDING
    for index in range(first, len(weights) + count):
        room, rate = _room(basis, weights, n, index)
        if room <= longest * rate and rate > fastest and room < math.inf:
            chosen, fastest, length = index, rate * (1 + 1e-9), max(room, 0.0) / rate
    return chosen, length


@step
def _eliminate(basis: Basis, place: int, count: int) -> None:
    """Update the inverse for a new member at `place`. `work` holds the inverse times its column."""
    row = basis.inverse[place]
    set_multiple(row, 1 / basis.work[place], row, count)
    for i in range(count):
        if i != place:
            add_multiple(basis.inverse[i], -basis.work[i], row, count)


@step
def _admit(gram: Gram, basis: Basis, column: int, place: int, count: int) -> None:
    basis.is_member[column] = True
    _update_use(gram, basis, column)
    products, on_tight = gram.rows[gram.slot[column]], basis.coef
    clear(on_tight, count)
    for i in range(count):
        on_tight[i] = products[basis.tight[i]]
    for i in range(count):
        basis.work[i] = dot(basis.inverse[i], on_tight, count)
    _eliminate(basis, place, count)
    basis.members[place], basis.size[0] = column, count
    basis.signs[place] = math.copysign(1.0, basis.gain_rates[column])


@step
def _release(gram: Gram, basis: Basis, gap: int, place: int, count: int) -> None:
    """Drop the constraint at `gap` with the member at `place`. The last of each fills in."""
    inverse, last = basis.inverse, count - 1
    for i in range(count):
        basis.work[i] = inverse[i, gap]
    _eliminate(basis, place, count)
    basis.is_tight[basis.tight[gap]] = False
    _update_use(gram, basis, basis.tight[gap])
    set_multiple(inverse[place], 1.0, inverse[last], count)
    basis.members[place], basis.signs[place] = basis.members[last], basis.signs[last]
    for i in range(last):
        inverse[i, gap] = inverse[i, last]
        inverse[i, last] = 0.0
    basis.tight[gap], basis.sides[gap] = basis.tight[last], basis.sides[last]
    basis.multipliers[gap], basis.size[0] = basis.multipliers[last], last


@step
def _pivot(gram: Gram, basis: Basis, batch: Programmes, place: int, broken: int) -> bool:
    """Let the member at `place` go, moving the multipliers until something takes its place."""
    p, count = len(batch.weights), basis.size[0] + (broken >= 0)
    if broken >= 0:
        _tighten(gram, basis, broken)
    else:
        basis.is_member[basis.members[place]] = False
        _update_use(gram, basis, basis.members[place])
    set_multiple(basis.multiplier_rates, -basis.signs[place], basis.inverse[place], count)
    _combine_tight_rows(gram, basis, basis.multiplier_rates, count, basis.gain_rates)
    first = p if count > batch.most else 0  # A basis of full rank can take no further member.
    index, length = _ratio_test(basis, batch.weights, gram.n, first, count)
    if index < 0:
        if broken >= 0:  # Leave the basis as it was.
            basis.is_tight[broken] = False
            _update_use(gram, basis, broken)
        else:
            basis.is_member[basis.members[place]] = True
            _update_use(gram, basis, basis.members[place])
        return False
    add_multiple(basis.multipliers, length, basis.multiplier_rates, count)
    add_multiple(basis.gains, length, basis.gain_rates, p)
    if index < p:
        _admit(gram, basis, index, place, count)
    else:
        _release(gram, basis, index - p, place, count)
    return True


@step
def _multipliers_hold(gram: Gram, basis: Basis, weights: Floats) -> bool:
    """Refine the multipliers and the gains. Within their limits, they prove optimality."""
    size, cost = basis.size[0], 0.0
    for i in range(size):
        column = basis.members[i]
        error = weights[column] * basis.signs[i] - basis.gains[column]
        add_multiple(basis.multipliers, error, basis.inverse[i], size)
        cost = max(cost, weights[column])
    _combine_tight_rows(gram, basis, basis.multipliers, size, basis.gains)
    tolerance, holds = 10 * _OPTIMAL * cost, True
    for column in range(len(weights)):
        holds &= abs(basis.gains[column]) <= weights[column] + tolerance
    for i in range(size):
        member, is_equality = basis.members[i], weights[basis.tight[i]] == 0
        holds &= basis.signs[i] * basis.gains[member] >= weights[member] - tolerance
        holds &= is_equality or gram.n * basis.sides[i] * basis.multipliers[i] >= -tolerance
    return holds


@kernel
def solve_in_turn(
    gram: Gram, basis: Basis, batch: Programmes, first: int, pivots: int, out: Floats
) -> int:
    """Write the solutions from `first` on as rows of `out`, and return the first that is missing.

    It stops short after this many `pivots`, or where the inverse has lost its accuracy.
    """
    scale = peak(batch.scores)
    for job in range(first, len(batch.lams)):
        bound = batch.lams[job] / 2
        while True:
            error = _find_coefficients(gram, basis, batch, bound)
            if not error <= _OPTIMAL * scale:
                return job
            tolerance = max(_BROKEN * scale, 2 * error)
            place, broken = _worst_violation(gram, basis, batch, bound, tolerance)
            if place < 0:
                break
            if pivots == 0 or not _pivot(gram, basis, batch, place, broken):
                return job
            pivots -= 1
        if not _multipliers_hold(gram, basis, batch.weights):
            return job
        for i in range(basis.size[0]):
            if gram.n * abs(basis.coef[i]) > tolerance:
                out[job, basis.members[i]] = basis.coef[i]
    return len(batch.lams)
