"""SCAD and MCP skip work, and must end where the plain method does."""

import numpy as np
import plain
import pytest
from numpy.testing import assert_allclose

import simstudy
from simstudy.estimators.columns import Columns
from simstudy.estimators.fits import Jobs
from simstudy.estimators.problem import Problem
from simstudy.estimators.rules import contenders
from simstudy.estimators.selectors.concave import Concave, Mcp, Scad
from simstudy.estimators.solvers.active_set import solve_within


def by_whole_lassos(problem, selector, lam):
    """Local linear approximation, with every column checked in every round."""
    workspace, weights = problem.columns.workspace(), np.ones((1, problem.columns.width))
    for _ in range(10_000):
        job = Jobs(np.zeros(1, int), np.array([lam]), weights)
        b = solve_within(workspace, problem.Y, problem.scores, job)[0].sparse.to_dense(problem.p)
        slopes = selector.concavity - np.abs(b) * 2 * problem.n / lam
        before, weights = weights, np.clip(slopes / (selector.concavity - selector.flat), 0, 1)
        if np.abs(weights - before).max() < 1e-11:
            return b[0]
    raise AssertionError("the weights have not settled")


@pytest.mark.parametrize("selector", [Mcp(), Scad()], ids=["mcp", "scad"])
@pytest.mark.parametrize("rho", [0, 0.7])
def test_the_local_minimum_is_the_plain_methods(selector, rho):
    X, y = plain.problem(5, 60, 400, rho)
    problem = Problem(Columns(X.T.copy(), True, True), y[None])
    lams = problem.largest_penalties * np.geomspace(0.3, 0.01, 8)
    found = selector.candidates(problem, 0, lams).sparse.to_dense(400)
    assert_allclose(found, [by_whole_lassos(problem, selector, lam) for lam in lams], atol=1e-7)


@pytest.mark.parametrize(
    ("n", "p", "options"),
    [
        (40, 60, {}),
        (60, 8, {"refit": "ols"}),
        (30, 40, {"penalty": {"kind": "cv", "folds": 2}}),
        (30, 40, {"penalty": {"kind": "cv", "one_se": True}, "keep": [9]}),
    ],
)
def test_giving_up_penalties_changes_no_choice(n, p, options, study, monkeypatch):
    settings = {"n": n, "p": p, "C": [0, 0.5, 3], "sigma": [1e-3, 1], "replications": 1}
    settings["estimators"] = [{"kind": "mcp", **options}]
    found = study(**settings).replications
    monkeypatch.setattr(contenders, "fits_one_by_one", lambda selector: False)
    expected = study(**settings, name="in-full").replications
    columns = ["lam", "selected", "risk"]
    assert_allclose(found[columns].astype(float), expected[columns].astype(float), rtol=1e-7)


def test_hopeless_penalties_are_not_tried_in_every_fold(monkeypatch):
    lams, solve = [], Concave.solve
    monkeypatch.setattr(Concave, "solve", lambda *a: lams.extend(a[-1].lams) or solve(*a))
    simstudy.fit(*plain.problem(6, 60, 100, 0), "mcp", penalty={"kind": "cv", "min_ratio": 0.01})
    assert 300 < len(lams) < 0.75 * 11 * 100
