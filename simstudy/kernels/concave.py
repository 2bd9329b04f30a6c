"""SCAD and MCP, by local linear approximation: a sequence of weighted lassos.

The sequence has hundreds of short steps, and the gradients of all the columns would be most of the
work of each. But a gradient moves by at most sqrt(n) times the distance that the fitted values do.
So while those stay close to the last full solution, only a few columns can enter and are checked.
While the members stay the same too, each step only adds up the effects of the bounds that moved.
"""

import math
from typing import NamedTuple

import numpy as np

from simstudy.arrays import WIDTH, Floats, Ints, aligned_zeros
from simstudy.kernels.bundles import bundle
from simstudy.kernels.factor import Factor, add_column, empty, solve
from simstudy.kernels.gram import Gram, products_with
from simstudy.kernels.jit import kernel, step
from simstudy.kernels.lanes import bit_count, exceeding, load, lowest_bit, magnitude
from simstudy.kernels.lasso import (
    OPTIMAL,
    ROUNDING,
    Active,
    Lassos,
    Solutions,
    aim,
    optimise,
    record,
    solve_job,
    walk_to_target,
)
from simstudy.kernels.vectors import (
    clear,
    four_dots,
    peak,
    set_multiple,
    subtract_rows,
    without_lowest_bit,
)

# The largest change of a bound in a round, as a share of the largest score
_SETTLED = OPTIMAL / 10
_ALL_BUT_SETTLED = 10 * _SETTLED
_MOST_ROUNDS = 100_000
_MOST_SHORT_ROUNDS = 500  # In a row. They are not refined, so rounding could keep them going.
_MOST_EFFECTS = 64
_MOST_NEAR = 48  # Columns that are watched from the start; those that leave join them.


@bundle
class Penalties(NamedTuple):
    """A penalty's slope is `full` up to `flat` thresholds from zero, and 0 from `gamma` on."""

    flat: float
    gamma: float
    bends: Floats  # A column's threshold is `full` over this.
    full: Floats


@bundle
class Nearby(NamedTuple):
    """The members of the last full solution and the columns near their bounds there."""

    columns: Ints
    coef: Floats  # This and the next are their values in that solution.
    gradient: Floats
    products: Floats  # For each that is not a member now, its products with those that are
    fitted: Floats  # And its product with the fitted values


@bundle
class Effects(NamedTuple):
    """How the solution responds to single members' pulls, for as long as the members stay."""

    used: Ints  # One entry, the number of rows in use
    row_of: Ints  # For each member, or -1
    on_coef: Floats
    on_fitted: Floats  # On `Nearby.fitted`
    rows: Ints  # Work space: the rows of the pulls that have moved
    falls: Floats  # And by how much


def new_effects(factor: Factor) -> Effects:
    width = len(factor.span)
    return Effects(
        used=np.zeros(1, np.int64),
        row_of=np.full(width, -1),
        on_coef=aligned_zeros(_MOST_EFFECTS, width),
        on_fitted=aligned_zeros(_MOST_EFFECTS, 2 * _MOST_NEAR),
        rows=np.zeros(width, np.int64),
        falls=np.zeros(width),
    )


def new_nearby(factor: Factor) -> Nearby:
    room, rows = len(factor.members) + _MOST_NEAR, 2 * _MOST_NEAR
    return Nearby(
        columns=np.zeros(room, np.int64),
        coef=np.zeros(room),
        gradient=np.zeros(room),
        products=aligned_zeros(rows, len(factor.span)),
        fitted=np.zeros(rows),
    )


@step
def _copy(source: Factor, solution: Active, factor: Factor, active: Active) -> None:
    """Take over a solution with its factor and its bounds."""
    empty(factor)
    size = factor.size[0] = source.size[0]
    for i in range(size):
        set_multiple(factor.rows[i], 1.0, source.rows[i], i + 1)
        factor.members[i] = source.members[i]
        factor.position[source.members[i]] = i
    set_multiple(active.coef, 1.0, solution.coef, len(active.coef))
    set_multiple(active.sign, 1.0, solution.sign, len(active.sign))
    set_multiple(active.bounds, 1.0, solution.bounds, len(active.bounds))


@step
def _reweigh(factor: Factor, active: Active, penalties: Penalties) -> float:
    """Set each member's bound to the penalty's slope at its coefficient: the largest change."""
    full, bends, gamma, moved = penalties.full, penalties.bends, penalties.gamma, 0.0
    members, bounds, coef, span = factor.members, active.bounds, active.coef, gamma - penalties.flat
    for i in range(factor.size[0]):
        column = np.uint64(members[i])
        slope = (gamma * full[column] - bends[column] * abs(coef[i])) / span
        slope = min(max(slope, 0.0), full[column])
        moved = max(moved, abs(slope - bounds[column]))
        bounds[column] = slope
    return moved


@step
def _charge_in_full(factor: Factor, active: Active, full: Floats) -> None:
    """Columns that have left pay in full again."""
    for i in range(factor.size[0]):
        factor.spare[i] = active.bounds[factor.members[i]]
    set_multiple(active.bounds, 1.0, full, len(full))
    for i in range(factor.size[0]):
        active.bounds[factor.members[i]] = factor.spare[i]


@step
def _reach(active: Active, scale: float, least: float) -> float:
    """A distance from their bounds within which few gradients lie, or 0 if not even `least` is."""
    gradient, bounds, reach = active.gradient, active.bounds, 0.0
    while least < 2 * scale:
        count = 0
        for at in range(0, len(gradient), WIDTH):  # The members' gradients are NaN.
            count += bit_count(exceeding(magnitude(load(gradient, at)) - load(bounds, at), -least))
        if count > _MOST_NEAR:
            break
        reach, least = least, 1.5 * least
    return reach


@step
def _note_nearby(
    factor: Factor, active: Active, scores: Floats, reach: float, nearby: Nearby
) -> int:
    """Fill in `nearby` from the solution that `optimise` has left: the number of its columns."""
    gradient, bounds, count = active.gradient, active.bounds, factor.size[0]
    for i in range(count):
        nearby.columns[i], nearby.coef[i] = factor.members[i], active.coef[i]
        nearby.gradient[i] = scores[factor.members[i]] - active.pull[i]
    for at in range(0, len(gradient), WIDTH):
        near = exceeding(magnitude(load(gradient, at)) - load(bounds, at), -reach)
        while near:
            column = at + lowest_bit(near)
            near = without_lowest_bit(near)
            nearby.columns[count], nearby.coef[count] = column, 0.0
            nearby.gradient[count] = gradient[column]
            count += 1
    return count


@step
def _watch(gram: Gram, factor: Factor, nearby: Nearby, count: int) -> bool:
    """Gather the members' products with the other nearby columns, if there is room for them."""
    size, row = factor.size[0], 0
    if count - size > len(nearby.products):
        return False
    for column in nearby.columns[:count]:
        if factor.position[column] < 0:
            clear(nearby.products[row], size)
            products_with(gram, column, factor.members, size, nearby.products[row])
            row += 1
    return True


@step
def _multiply(nearby: Nearby, count: int, coef: Floats, size: int, out: Floats) -> None:
    """The watched columns' products with the fitted values of these coefficients."""
    for row in range(0, count - size, 4):
        out[row], out[row + 1], out[row + 2], out[row + 3] = four_dots(
            nearby.products, row, coef, size
        )


@step
def _add_effects(
    factor: Factor,
    active: Active,
    scores: Floats,
    nearby: Nearby,
    count: int,
    effects: Effects,
    most_new: int,
) -> bool:
    """Move the target and `nearby.fitted` to the new bounds, if few effects are yet to be found."""
    size, moved, new = factor.size[0], 0, 0
    members, bounds, coef = factor.members, active.bounds, active.coef
    sign, pull = active.sign, active.pull
    row_of, rows, falls = effects.row_of, effects.rows, effects.falls
    for i in range(size):
        column = np.uint64(members[i])
        sign[i] = math.copysign(1.0, coef[i])
        now = scores[column] - bounds[column] * sign[i]
        if now != pull[i]:
            rows[moved], falls[moved], pull[i] = i, pull[i] - now, now
            moved, new = moved + 1, new + (row_of[i] < 0)
    if new > min(most_new, _MOST_EFFECTS - effects.used[0]):
        return False
    for j in range(moved):
        if row_of[rows[j]] < 0:
            row = row_of[rows[j]] = effects.used[0]
            effects.used[0] += 1
            clear(factor.spare, size)
            factor.spare[rows[j]] = 1.0
            solve(factor.rows, size, factor.spare, effects.on_coef[row])
            _multiply(nearby, count, effects.on_coef[row], size, effects.on_fitted[row])
        rows[j] = row_of[rows[j]]
    target = active.target[: (size + WIDTH - 1) // WIDTH * WIDTH]
    fitted = nearby.fitted[: (count - size + WIDTH - 1) // WIDTH * WIDTH]
    subtract_rows(target, target, effects.on_coef, rows, falls, moved)
    subtract_rows(fitted, fitted, effects.on_fitted, rows, falls, moved)
    return True


@step
def _check_nearby(
    factor: Factor, active: Active, scores: Floats, nearby: Nearby, count: int, rounding: float
) -> tuple[int, float, float]:
    """The column that most exceeds its bound or -1, its gradient, and the squared distance gone."""
    columns, fitted = nearby.columns, nearby.fitted
    position, bounds = factor.position, active.bounds
    coefs, pull, old_coefs, old_gradients = active.coef, active.pull, nearby.coef, nearby.gradient
    entering, pressure, worst, square, row = -1, 0.0, 0.0, 0.0, 0
    for i in range(count):
        column = np.uint64(columns[i])
        if position[column] >= 0:
            place = np.uint64(position[column])
            coef, gradient = coefs[place], scores[column] - pull[place]
        else:
            coef, gradient = 0.0, scores[column] - fitted[np.uint64(row)]
            row += 1
            if abs(gradient) - bounds[column] > worst + rounding:
                entering, pressure, worst = columns[i], gradient, abs(gradient) - bounds[column]
        square += (coef - old_coefs[i]) * (old_gradients[i] - gradient)
    return entering, pressure, square


@step
def _take_short_rounds(
    gram: Gram,
    factor: Factor,
    active: Active,
    penalties: Penalties,
    nearby: Nearby,
    effects: Effects,
    scores: Floats,
    reach: float,
) -> None:
    """Solve and reweigh, while no gradient can have moved by `reach`. One round is left undone."""
    scale, count = peak(scores), _note_nearby(factor, active, scores, reach, nearby)
    rounding, watched_size, has_changed = ROUNDING * scale, -1, False
    calm = 0  # Rounds with these members. An effect costs one round, and pays only if more follow.
    for _ in range(_MOST_SHORT_ROUNDS):
        is_added = calm > 0 and _add_effects(
            factor, active, scores, nearby, count, effects, 2 * calm
        )
        if not is_added:
            aim(factor, active, scores)
        walk_to_target(factor, active, rounding / (4 * gram.n))
        size, calm = factor.size[0], calm + 1
        if size != watched_size:
            watched_size, has_changed, is_added, calm = size, True, False, 1
            effects.used[0] = 0
            for i in range(size):
                effects.row_of[i] = -1
            if not _watch(gram, factor, nearby, count):
                return
        if not is_added:
            _multiply(nearby, count, active.coef, size, nearby.fitted)
        entering, pressure, square = _check_nearby(factor, active, scores, nearby, count, rounding)
        if not gram.n * square < reach**2:
            return
        if entering >= 0:
            if not add_column(gram, factor, entering):
                return
            active.coef[size], active.sign[size] = 0.0, math.copysign(1.0, pressure)
            watched_size, calm = -1, 0
            continue
        if has_changed:
            _charge_in_full(factor, active, penalties.full)
            has_changed = False
        if _reweigh(factor, active, penalties) <= _SETTLED * scale:
            return


@kernel
def descend(
    gram: Gram,
    factor: Factor,
    active: Active,
    lasso_factor: Factor,
    lasso: Active,
    batch: Lassos,
    penalties: Penalties,
    nearby: Nearby,
    effects: Effects,
    out: Solutions,
) -> None:
    """Solve each job's lasso, and from a copy of it reweigh and solve until the weights settle."""
    for job in range(len(batch.lams)):
        scores = batch.scores[batch.responses[job]]
        scale = peak(scores)
        solve_job(gram, lasso_factor, lasso, batch, job, out)
        _copy(lasso_factor, lasso, factor, active)
        set_multiple(penalties.full, 1.0, active.bounds, len(active.bounds))
        _reweigh(factor, active, penalties)
        rounds = _MOST_ROUNDS if out.optimal[job] else 0
        out.optimal[job] = False
        for _ in range(rounds):
            if not optimise(gram, factor, active, scores)[0]:
                break
            moved = _reweigh(factor, active, penalties)
            _charge_in_full(factor, active, penalties.full)
            if moved <= _SETTLED * scale:
                out.optimal[job] = True
                break
            reach = _reach(active, scale, 3 * moved)  # One round may use up `moved` of it.
            if reach > 0 and moved > _ALL_BUT_SETTLED * scale:
                _take_short_rounds(gram, factor, active, penalties, nearby, effects, scores, reach)
        if not out.optimal[job]:
            empty(factor)
        record(gram, factor, active, batch, job, out)
