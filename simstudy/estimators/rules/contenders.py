"""Cross-validation that spends no more fits on a penalty once it has lost. The choice is exact."""

import math
from collections.abc import Callable

import numpy as np

from simstudy.arrays import Bools, Floats
from simstudy.estimators.base import Selector
from simstudy.estimators.problem import Problem
from simstudy.estimators.rules.tuning import Grids, Scored, ceiling, shared_candidates
from simstudy.estimators.selectors.concave import Concave

_EARLY_FOLDS = 0.3  # The share of the folds that every penalty goes through


def fits_one_by_one(selector: Selector) -> bool:
    """Whether a penalty gains so little from its neighbours that leaving some out saves work."""
    return isinstance(selector, Concave) and selector.is_built_in


def errors_of_contenders(
    errors_in: Callable[[int, Grids], list[Floats]], grids: Grids, shares: Floats
) -> Floats:
    """Errors by response, fold and penalty. They are infinite for a penalty that cannot win.

    The leader after the first few folds goes through the rest at once. Another penalty is given up
    as soon as its errors so far add up to more than all of the leader's.
    """
    lams = np.array(list(grids.values()))
    errors = np.zeros((len(lams), len(shares), lams.shape[1]))

    def try_out(folds: range, wanted: Bools) -> None:
        rows = zip(grids, lams, wanted, strict=True)
        some = {response: row[marks] for response, row, marks in rows if marks.any()}
        for fold in folds if some else ():
            errors[:, fold][wanted] = np.concatenate(errors_in(fold, some))

    early = math.ceil(_EARLY_FOLDS * len(shares))
    late = range(early, len(shares))
    try_out(range(early), np.ones(lams.shape, bool))
    leaders = (shares @ errors).argmin(axis=1)
    is_finished = np.arange(lams.shape[1]) == leaders[:, None]
    is_finished[:, 0] = True  # The first loss is the scale for those that count as 0.
    try_out(late, is_finished)
    totals = zip(shares @ errors, leaders, strict=True)
    ceilings = np.array([[ceiling(losses[0], losses[leader])] for losses, leader in totals])
    for fold in late:
        try_out(range(fold, fold + 1), ~is_finished & (shares @ errors <= ceilings))
    is_out = ~is_finished & (shares @ errors > ceilings)
    return np.where(is_out[:, None], np.inf, errors)


def scored_contenders(
    problem: Problem, selector: Selector, response: int, lams: Floats, losses: Floats
) -> Scored:
    """Between the grid's ends, a penalty with an infinite loss repeats the fit before it."""
    wanted = np.isfinite(losses)
    wanted[[0, -1]] = True
    fits, places = shared_candidates(problem, selector, response, lams[wanted]), wanted.cumsum() - 1
    return Scored(fits.sparse.sizes[places], lambda place: fits.only(places[place]))
