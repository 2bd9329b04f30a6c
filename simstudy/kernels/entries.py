"""The order in which columns first enter the lasso's path, for only as far as it matters."""

from typing import NamedTuple

from simstudy.arrays import Bools, Floats, Ints
from simstudy.kernels.bundles import bundle
from simstudy.kernels.factor import Factor
from simstudy.kernels.gram import Gram
from simstudy.kernels.jit import kernel, step
from simstudy.kernels.lasso import OPTIMAL, ROUNDING, Active
from simstudy.kernels.path import CHECK_EVERY, Course, advance, begin, release, settle, toggle
from simstudy.kernels.vectors import clear, peak

FAILED = -1
_MOST_EVENTS = 100  # For each column. A path with more is cycling.


@bundle
class Race(NamedTuple):
    """It ends once `enough` of the counted columns have entered ahead of their rivals."""

    is_counted: Bools
    rivals: Ints  # Another column for each, or -1
    enough: int
    lams: Floats  # Written: the penalty at which each column first entered, or 0
    order: Ints  # Written: the columns that entered, from the first on


@step
def _note_entries(
    factor: Factor, active: Active, race: Race, lam: float, entered: int
) -> tuple[int, int]:
    """Record the members that left zero at `lam`. Returns `entered`, and how many of them count.

    A member that ties with others may stay at zero, and then has not entered.
    """
    before, wins = entered, 0
    for i in range(factor.size[0]):
        column = factor.members[i]
        if active.coef[i] != 0 and race.lams[column] == 0:
            race.lams[column], race.order[entered] = lam, column
            entered += 1
    for i in range(before, entered):
        column = race.order[i]
        rival = race.rivals[column]
        wins += race.is_counted[column] and (rival < 0 or race.lams[rival] == 0)
    return entered, wins


@kernel
def run(gram: Gram, factor: Factor, active: Active, course: Course, race: Race) -> int:
    """Follow the path until the race or the path ends. Returns how many entered, or FAILED."""
    scale, level = peak(course.scores), begin(factor, active, course)
    clear(race.lams, len(race.lams))
    entered, wins, outcome = 0, 0, FAILED
    for events in range(1, _MOST_EVENTS * len(race.lams)):
        length, event = advance(gram, factor, active, course, level, ROUNDING * scale)
        if length > 0:
            entered, more = _note_entries(factor, active, race, 2 * level, entered)
            wins += more
        level = level - length if event >= 0 else 0.0
        is_over = wins >= race.enough or level <= 0.0
        is_due = is_over or events % CHECK_EVERY == 0
        if is_due and not settle(gram, factor, active, course, level) <= OPTIMAL * scale:
            break
        if is_over:
            outcome = entered
            break
        toggle(gram, factor, active, event)
    release(factor)
    return outcome
