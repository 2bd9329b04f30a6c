"""The Dantzig selector's simplex method, against HiGHS on the whole programme."""

import numpy as np
import plain
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import linprog

import simstudy
from simstudy import kernels
from simstudy.estimators.columns import Columns
from simstudy.estimators.fits import Jobs
from simstudy.estimators.problem import Problem
from simstudy.estimators.selectors.dantzig import Dantzig
from simstudy.estimators.solvers import simplex

DESIGNS = {
    "correlated": lambda rng, n, p: rng.normal(size=(n, p)) + 5 * rng.normal(size=(n, 1)),
    "binary": lambda rng, n, p: rng.integers(0, 2, (n, p)),
    "duplicates": lambda rng, n, p: np.tile(rng.normal(size=(n, p // 2)), 2),
    "indicators": lambda rng, n, p: np.eye(5)[rng.integers(0, 5, (n, p // 5))].reshape(n, p),
    "identity": lambda rng, n, p: np.eye(n, p),
    "low rank": lambda rng, n, p: rng.normal(size=(n, 6)) @ rng.normal(size=(6, p)),
    "unequal": lambda rng, n, p: rng.normal(size=(n, p)) * 10 ** rng.uniform(-2, 2, p),
}


def problem_of(X, y, standardize=True):
    return Problem(Columns(np.array(X.T, float, order="C"), True, standardize), np.atleast_2d(y))


def assert_optimal(problem, weights, lam, b):
    Z, scores = problem.columns.Z, problem.scores[0]
    gram, bounds = Z @ Z.T, lam / 2 * weights
    constraints = np.block([[gram, -gram], [-gram, gram]])
    whole = linprog(np.tile(weights, 2), constraints, np.append(bounds + scores, bounds - scores))
    assert (np.abs(scores - gram @ b) - bounds).max() < 1e-10 * np.abs(scores).max()
    assert np.abs(b) @ weights == pytest.approx(whole.fun, rel=1e-8)


@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.parametrize(("n", "p"), [(20, 40), (40, 20)])
@pytest.mark.parametrize(("standardize", "keep"), [(True, ()), (False, (7,))])
def test_a_whole_grid_is_optimal(design, n, p, standardize, keep, monkeypatch):
    monkeypatch.delattr(simplex, "_by_highs")  # The kernel needs no help with these.
    rng = np.random.default_rng(n)
    X = DESIGNS[design](rng, n, p)
    y = np.round(X[:, :3].sum(axis=1) + rng.normal(size=n))  # Whole numbers make ties.
    problem, selector = problem_of(X, y, standardize), Dantzig(keep=keep)
    lams = selector.largest_penalties(problem) * np.append(np.geomspace(1, 1e-3, 20), 0)
    fits = selector.candidates(problem, 0, lams)
    assert fits.solved.all()
    assert fits.sparse.sizes[0] <= len(keep)
    coefs = fits.sparse.to_dense(problem.columns.width)
    for job in (4, 12, 20):
        assert_optimal(problem, selector.weights(problem)[0], lams[job], coefs[job])


def test_a_long_path_takes_few_pivots_and_ends_where_a_single_fit_does(monkeypatch):
    inversions, invert = [], simplex._invert_afresh
    monkeypatch.setattr(simplex, "_invert_afresh", lambda *a: inversions.append(1) or invert(*a))
    problem = problem_of(*plain.problem(1, 100, 200))
    lams = problem.largest_penalties * np.geomspace(1, 1e-3, 100)
    along = Dantzig().candidates(problem, 0, lams).sparse.to_dense(200)[-1]
    assert 1 <= len(inversions) <= 6  # One for every 300 pivots
    alone = Dantzig().candidates(problem, 0, lams[-1:]).sparse.to_dense(200)[0]
    assert_allclose(along, alone, atol=1e-9)


def test_jobs_may_differ_in_response_and_weights():
    X, y = plain.problem(2, 30, 16)
    Y, weights = np.array([y, y[::-1]]), np.random.default_rng(0).uniform(0.5, 2, (3, 16))
    weights[2, 0] = np.inf
    jobs = Jobs(np.array([0, 1, 0]), np.array([5.0, 8.0, 3.0]), weights)
    coefs = Dantzig().solve(problem_of(X, Y), jobs).sparse.to_dense(16)
    for job in (0, 1):
        assert_optimal(problem_of(X, Y[job]), weights[job], jobs.lams[job], coefs[job])
    assert coefs[2, 0] == 0
    assert coefs[2].any()


def test_highs_takes_over_where_the_kernel_cannot_go_on(monkeypatch):
    X, y = plain.problem(3)
    options = {"penalty": {"kind": "bic", "grid": 4, "min_ratio": 0.05}}
    expected = simstudy.fit(X, y, "dantzig", **options).coef
    monkeypatch.setattr(kernels.dantzig, "solve_in_turn", lambda gram, basis, batch, job, *_: job)
    assert_allclose(simstudy.fit(X, y, "dantzig", **options).coef, expected, atol=1e-8)


def test_of_duplicates_the_first_is_selected():
    X, y = plain.problem(4, 30, 10)
    found = simstudy.fit(np.tile(X, 2), y, "dantzig", penalty="cv")
    assert 0 < found.support.max() < 10
