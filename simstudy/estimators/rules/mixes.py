"""Held-out errors of all the relaxed lasso's mixes, from three: they are quadratic in the mix."""

from typing import TypeGuard

import numpy as np

from simstudy.arrays import Floats
from simstudy.estimators.base import Selector
from simstudy.estimators.fits import Fits, Jobs, mean_squared_errors, unscaled
from simstudy.estimators.problem import Problem
from simstudy.estimators.rules.tuning import Scored, shared_along_grid
from simstudy.estimators.selectors.relaxed import Ends, RelaxedLasso, both_ends


def tries_many_mixes(selector: Selector) -> TypeGuard[RelaxedLasso]:
    """A refit would make the errors jump between mixes, and a subclass may mix in its own way."""
    return type(selector) is RelaxedLasso and selector.refit == "none" and selector.mix is None


def errors_of_mixes(
    problem: Problem, selector: RelaxedLasso, response: int, lams: Floats, Xt: Floats, Y: Floats
) -> Floats:
    """The mean squared error of each mix in turn, for each penalty."""
    lasso, refitted = _ends(problem, selector, response, lams)
    halfway = refitted._replace(coef=(lasso.sparse.coef + refitted.coef) / 2)
    at_0, at_half, at_1 = (
        mean_squared_errors(Xt, Y, lasso.responses, *unscaled(problem, lasso._replace(sparse=one)))
        for one in (refitted, halfway, lasso.sparse)
    )
    mix, bend = selector.tried_mixes[:, None], 2 * (at_0 + at_1) - 4 * at_half
    errors = mix * at_1 + (1 - mix) * at_0 - mix * (1 - mix) * bend
    return np.where(lasso.solved, errors, np.inf).T.ravel()


def scored_mixes(problem: Problem, selector: RelaxedLasso, response: int, lams: Floats) -> Scored:
    ends, mixes = _ends(problem, selector, response, lams), selector.tried_mixes

    def only(place: int) -> Fits:
        penalty, mix = divmod(place, len(mixes))
        return ends.take(np.array([penalty])).mixed(mixes[[mix]])

    return Scored(ends.lasso.sparse.sizes.repeat(len(mixes)), only)


def _ends(problem: Problem, selector: RelaxedLasso, response: int, lams: Floats) -> Ends:
    def solve() -> Ends:
        jobs = Jobs(np.full(len(lams), response), lams, selector.weights(problem))
        return both_ends(problem, jobs)

    return shared_along_grid(problem, ("ends", selector.keep), response, lams, solve)
