"""The solver and the path, judged by the optimality conditions and by known answers."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import plain
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import simstudy
from simstudy.kernels import gram

RAW = {"intercept": False, "standardize": False}


def fit(X, y, lam, estimator="lasso", **options):
    return simstudy.fit(X, y, estimator, penalty={"kind": "fixed", "value": lam}, **options)


@st.composite
def awkward_problems(draw):
    """Small integers make ties, exits and exact collinearity common."""
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    n, p = draw(st.integers(2, 14)), draw(st.integers(1, 24))
    kind = draw(st.sampled_from(["normal", "integers", "binary", "copies", "low rank", "scales"]))
    X, y = rng.normal(size=(n, p)), rng.normal(size=n)
    if kind in ("integers", "binary"):
        X, y = (
            rng.integers(-2 * (kind == "integers"), 2, (n, p)) * 1.0,
            rng.integers(-3, 4, n) * 1.0,
        )
    elif kind == "copies":
        X = X[:, rng.integers(0, max(p // 2, 1), p)] * rng.choice([-1, 1, 0, 2], p)
    elif kind == "low rank":
        X = X[:, :3] @ rng.normal(size=(min(p, 3), p))
    elif kind == "scales":
        X, y = X * 10.0 ** rng.integers(-3, 4, p), y * 10.0 ** rng.integers(-9, 9)
    return X, y, {"intercept": draw(st.booleans()), "standardize": draw(st.booleans())}


@settings(max_examples=1500)
@given(awkward_problems(), st.sampled_from([1.1, 0.9, 0.5, 0.25, 0.1, 1e-2, 1e-4, 1e-7, 0]))
def test_fits_are_optimal(case, share):
    X, y, options = case
    Z, centred, scales = plain.prepared(X, y, **options)
    lam = share * 2 * np.abs(Z.T @ centred).max()
    if np.abs(Z.T @ centred).max() > 1e-12 * np.abs(Z).max() * np.abs(y).max():
        assert plain.violation(Z, centred, fit(X, y, lam, **options).coef * scales, lam) < 1e-9


@settings(max_examples=1500)
@given(awkward_problems())
def test_paths_are_optimal_at_and_between_their_knots(case):
    X, y, options = case
    Z, centred, scales = plain.prepared(X, y, **options)
    path = simstudy.lasso_path(X, y, **options)
    assert path.lams[-1] == 0
    assert (np.diff(path.lams) < 0).all()
    if np.abs(Z.T @ centred).max() > 1e-12 * np.abs(Z).max() * np.abs(y).max():
        lams = np.append(path.lams, (path.lams[1:] + path.lams[:-1]) / 2)
        coefs = np.vstack([path.coefs, (path.coefs[1:] + path.coefs[:-1]) / 2])
        for lam, b in zip(lams, coefs, strict=True):
            assert plain.violation(Z, centred, b * scales, lam) < 1e-9


@settings(max_examples=300)
@given(awkward_problems())
def test_a_warm_start_never_changes_the_answer(case):
    X, y, options = case
    top = simstudy.lasso_path(X, y, **options).lams[0]
    grid = simstudy.lasso_path(X, y, lams=top * np.geomspace(0.9, 1e-3, 8), **options)
    for lam, b in zip(grid.lams, grid.coefs, strict=True):
        assert_allclose(b, fit(X, y, lam, **options).coef, atol=1e-8 * np.abs(b).max())


@pytest.mark.parametrize(
    ("n", "p", "rho"), [(100, 500, 0.5), (60, 90, 0.99), (300, 4100, 0.3), (4000, 200, 0.8)]
)
@pytest.mark.parametrize("standardize", [True, False])
def test_large_problems_are_optimal_down_to_saturation(n, p, rho, standardize):
    X, y = plain.problem(1, n, p, rho)
    Z, centred, scales = plain.prepared(X, y, True, standardize)
    lams = 2 * np.abs(Z.T @ centred).max() * np.geomspace(1, 1e-5, 30)
    grid = simstudy.lasso_path(X, y, standardize=standardize, lams=lams)
    path = simstudy.lasso_path(X, y, standardize=standardize)
    alone = fit(X, y, lams[20], standardize=standardize)
    assert_allclose(alone.coef, grid.coefs[20], atol=1e-8)
    assert alone.intercept == pytest.approx(grid.intercepts[20])
    assert np.count_nonzero(path.coefs[-1]) == min(n - 1, p)
    for lam, b in zip([*lams, *path.lams], [*grid.coefs, *path.coefs], strict=True):
        assert plain.violation(Z, centred, b * scales, lam) < 1e-9


@pytest.mark.parametrize("shift", [0, 5, 1e6])
@pytest.mark.parametrize("intercept", [True, False])
def test_a_large_matrix_gives_one_answer_however_it_lies_in_memory(shift, intercept):
    """In column order, and with moderate means, it is used without a scaled copy."""
    X, y = plain.problem(3, 203, 1501, 0.3)
    X = (X + shift * intercept) * np.geomspace(0.01, 100, 1501)
    Z, centred, scales = plain.prepared(X, y, intercept)
    lam = 0.3 * np.abs(Z.T @ centred).max()
    by_columns = np.asfortranarray(X)
    by_columns.setflags(write=False)
    assert (
        plain.violation(Z, centred, fit(by_columns, y, lam, intercept=intercept).coef * scales, lam)
        < 1e-9
    )
    for estimator in ("lasso", "post_fit_lasso"):
        one, other = (fit(A, y, lam, estimator, intercept=intercept) for A in (X, by_columns))
        assert_allclose(one.coef, other.coef, rtol=1e-9)
        assert one.intercept == pytest.approx(other.intercept, rel=1e-9)


def test_a_call_leaves_no_trace_on_the_next_or_on_another_thread():
    X, y = plain.problem(4, 30, 20)
    first = simstudy.fit(X, y)

    def calls_fit(X, y, lam):
        return simstudy.fit(X[::-1] ** 2, y * 1e130).coef

    simstudy.fit(X, y, calls_fit)
    assert (simstudy.fit(X, y).coef == first.coef).all()
    problems = [plain.problem(seed, 30, 20) for seed in range(200)]
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(lambda data: simstudy.fit(*data).coef, problems))
    assert np.array_equal(together, [simstudy.fit(*data).coef for data in problems])


def test_a_full_gram_cache_gives_up_rows_without_harm(monkeypatch):
    X, y = plain.problem(2, 12, 900, 0.0)
    Y = y + np.random.default_rng(0).normal(size=(60, 12)) * 5
    monkeypatch.setattr(gram, "_CACHED_ENTRIES", 0)
    from simstudy.estimators.columns import Columns
    from simstudy.estimators.fits import Jobs
    from simstudy.estimators.problem import Problem
    from simstudy.estimators.solvers.active_set import solve_lasso

    problem = Problem(Columns(X.T.copy(), True, True), Y)
    fits = solve_lasso(problem, Jobs(problem.everyone, np.full(60, 0.5), problem.columns.weights))
    assert len(set(fits.sparse.support)) > len(problem.columns.workspace().gram.owner)
    for response, b in zip(Y, fits.sparse.to_dense(900), strict=True):
        assert plain.violation(*plain.prepared(X, response)[:2], b, 0.5) < 1e-9


TIED = [[1, 0, 2], [0, 1, 2], [0, 0, 1]], [4, 4, -1]
KNOWN = {
    "tied entry": ([[1, 0], [0, 1]], [3, 3], 2, [2, 2]),
    "tie, before entry": (*TIED, 2, [0, 0, 14 / 9]),
    "tie, after entry": (*TIED, 1, [2.5, 2.5, 0.5]),
    "exit": (*TIED, 0.5, [3.75, 3.75, 0]),
    "return with the other sign": (*TIED, 0.25, [4.625, 4.625, -0.375]),
    "end of that path": (*TIED, 0, [6, 6, -1]),
    "nearly collinear": ([[1, 1], [0, 0.01]], [2, 0.01], 0.02, [0.99, 1]),
    "nearly collinear, swapped": ([[1, 1], [0.01, 0]], [2, 0.01], 0.02, [1, 0.99]),
    "tiny numbers": ([[1e-6, 0], [0, 1e-6]], [3e-6, 2e-6], 2e-12, [2, 1]),
    "no penalty": ([[1, 0], [0, 1], [1, 1]], [1, 2, 6], 0, [2, 3]),
    "zero column": ([[1, 0], [2, 0], [2, 0]], [3, 6, 6], 18, [2, 0]),
    "duplicate columns": ([[1, 1], [2, 2], [2, 2]], [3, 6, 6], 18, [2, 0]),
    "one predictor": ([[1], [2], [2]], [3, 6, 6], 18, [2]),
    "nothing selected": ([[1, 0], [0, 1]], [3, -1], 6, [0, 0]),
}


@pytest.mark.parametrize(("X", "y", "lam", "expected"), KNOWN.values(), ids=KNOWN)
def test_hard_inputs(X, y, lam, expected):
    assert_allclose(fit(X, y, lam, **RAW).coef, expected, rtol=1e-9, atol=0)


@pytest.mark.parametrize("name", ["zero column", "duplicate columns", "one predictor"])
def test_refits_of_hard_inputs(name):
    X, y, lam, expected = KNOWN[name]
    assert_allclose(fit(X, y, lam, "post_lasso", **RAW).coef, np.sign(expected) * 3)


def test_knots_of_the_tied_path():
    assert_allclose(simstudy.lasso_path(*TIED, **RAW).lams, [30, 12 / 7, 2 / 3, 2 / 5, 0])


@pytest.mark.parametrize("penalty", ["simulated", "analytic", "plugin", "cv", "bic"])
@pytest.mark.parametrize("level", [0, 0.1])
def test_a_constant_response_gives_zeros(penalty, level):
    found = simstudy.fit(plain.problem(0)[0], np.full(60, level), penalty=penalty)
    assert not found.coef.any()
    assert (found.intercept, found.lam, found.sigma_hat) == (pytest.approx(level), 0, 0)


def test_a_constant_column_is_dropped_but_a_tiny_one_is_real():
    X = np.column_stack([np.full(3, 0.1), [1e-12, 2e-12, 3e-12]])
    assert_allclose(fit(X, [1, 2, 3], 0).coef, [0, 1e12])


@pytest.mark.parametrize(
    ("x_unit", "y_unit"), [(1e-200, 1), (1e200, 1), (1e-9, 1e9), (1, 1e-100), (1e5, 1e100)]
)
def test_units_do_not_matter(x_unit, y_unit):
    X, y = plain.problem(3)
    expected = simstudy.fit(X, y, "post_fit_lasso").coef
    found = simstudy.fit(X * x_unit, y * y_unit, "post_fit_lasso").coef
    assert_allclose(found * x_unit / y_unit, expected, rtol=1e-9)


def test_an_ill_conditioned_refit_has_the_right_fitted_values():
    t = np.linspace(1, 2, 50)
    X, y = t[:, None] ** np.arange(1, 7), np.sin(5 * t)
    found = fit(X, y, 1e9, "post_lasso", keep=list(range(6)), intercept=False)
    assert_allclose(found.predict(X), X @ np.linalg.lstsq(X, y)[0], atol=1e-8)


@pytest.mark.parametrize(
    ("X", "y", "cause"),
    [
        ([[1, np.nan], [2, 3]], [1, 2], r"X\[0, 1\] is missing"),
        ([[1, 2], [np.inf, 3]], [1, 2], r"X\[1, 0\] is missing"),
        ([[1, 2], [2, 3]], [1, np.nan], r"y\[1\] is missing"),
        ([[1, 2], [2, 3]], [1, 2, 3], "2 rows but y has 3"),
        ([["a", 2], [2, 3]], [1, 2], "real numbers"),
        ([], [], "must be a matrix"),
    ],
)
def test_bad_arrays_are_refused(X, y, cause):
    with pytest.raises(simstudy.InputError, match=cause):
        simstudy.fit(X, y)


def test_arrays_of_any_layout_give_one_answer_and_are_left_alone():
    X, y = plain.problem(4)
    frozen = X.copy()
    frozen.flags.writeable = False
    expected = simstudy.fit(X, y).coef
    for variant in (np.asfortranarray(X), frozen, np.repeat(X, 2, axis=1)[:, ::2], pd.DataFrame(X)):
        assert (simstudy.fit(variant, y[:, None]).coef == expected).all()
    assert (frozen == X).all()
