"""A subclass of a selector gets its own fit, whatever was fitted before it."""

import numpy as np
import plain
import pytest
from numpy.testing import assert_allclose

from simstudy.core.streams import streams_for
from simstudy.estimators.base import Penalty
from simstudy.estimators.columns import Columns
from simstudy.estimators.problem import Context, Problem
from simstudy.estimators.selectors.concave import Scad
from simstudy.estimators.selectors.lasso import Lasso, PostLasso
from simstudy.estimators.selectors.square_root import SqrtLasso

RULES = {"analytic": {}, "plugin": {}, "fixed": {"value": 20}, "cv": {"grid": 10}, "bic": {}}


def overriding(parent, method):
    """A subclass that never uses the first column."""

    def barred(weights):
        return np.where(np.arange(weights.shape[1]) == 0, 1e9, weights)

    def solve(self, problem, jobs):
        return parent.solve(self, problem, jobs._replace(weights=barred(jobs.weights)))

    def weights(self, problem):
        return barred(parent.weights(self, problem))

    def finish(self, problem, fits):
        fits = parent.finish(self, problem, fits)
        return fits._replace(sparse=fits.sparse.where(fits.sparse.support != 0))

    code = {"solve": solve, "weights": weights, "finish": finish}[method]
    return type(parent)("Mine", (parent,), {method: code, "__module__": __name__})


def in_turn(selectors, rule):
    X, y = plain.problem(1, 80, 20, rho=0)
    problem = Problem(Columns(X.T.copy(), True, True), (y + X[:, 0])[None])
    penalty, context = Penalty.kinds[rule].build(RULES[rule]), Context(streams_for(0))
    return [one.fit(problem, penalty, context).sparse.to_dense(20)[0] for one in selectors]


@pytest.mark.parametrize("method", ["solve", "weights", "finish"])
@pytest.mark.parametrize(
    ("parent", "rule"),
    [
        (parent, rule)
        for parent in (Lasso, PostLasso, Scad, SqrtLasso)
        for rule in RULES
        if (parent, rule) != (SqrtLasso, "plugin")
    ],
)
def test_parent_and_subclass_do_not_share_fits(parent, rule, method):
    child = overriding(parent, method)
    parent_first, child_second = in_turn([parent(), child()], rule)
    child_first, parent_second = in_turn([child(), parent()], rule)
    assert parent_first[0] != 0
    assert child_first[0] == 0
    assert_allclose(parent_second, parent_first, atol=1e-9)
    assert_allclose(child_second, child_first, atol=1e-9)
