"""Ridge regression and OLS, against scikit-learn and NumPy."""

import numpy as np
import plain
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import Ridge, RidgeCV

import simstudy

SHAPES = pytest.mark.parametrize(("n", "p"), [(40, 9), (20, 19), (20, 45)])
SWITCHES = pytest.mark.parametrize("intercept", [True, False])
SCALING = pytest.mark.parametrize("standardize", [True, False])


def fixed(value):
    return {"kind": "fixed", "value": value}


def uneven(n, p):
    X, y = plain.problem(1, n, p)
    return X * np.geomspace(0.1, 10, p) + 1, y


@SHAPES
@SWITCHES
@SCALING
@pytest.mark.parametrize("copied", [False, True])
def test_ridge_and_its_limit(n, p, intercept, standardize, copied):
    X, y = uneven(n, p)
    if copied:
        X[:, 3] = 2 * X[:, 0]
    Z, centred, scales = plain.prepared(X, y, intercept, standardize)
    switches = {"intercept": intercept, "standardize": standardize}
    ridge = simstudy.fit(X, y, "ridge", penalty=fixed(7), **switches)
    expected = Ridge(7, fit_intercept=False).fit(Z, centred).coef_
    assert_allclose(ridge.coef * scales, expected, atol=1e-9)
    assert ridge.intercept == pytest.approx(intercept * (y - X @ ridge.coef).mean(), abs=1e-9)

    least_norm, _, rank, _ = np.linalg.lstsq(Z, centred, rcond=1e-10)
    ols = simstudy.fit(X, y, "ols", **switches)
    assert_allclose(ols.coef * scales, least_norm, atol=1e-7)
    freedom, rss = n - intercept - rank, ((centred - Z @ least_norm) ** 2).sum()
    assert_allclose(ols.sigma_hat, np.sqrt(rss / freedom) if freedom else np.nan, rtol=1e-6)


@SHAPES
@SCALING
def test_ridge_does_not_shrink_kept_columns(n, p, standardize):
    X, y = uneven(n, p)
    Z, centred, scales = plain.prepared(X, y, True, standardize)
    penalties = np.where(np.isin(range(p), [1, 4]), 0, 30.0)
    found = simstudy.fit(X, y, "ridge", penalty=fixed(30), keep=[1, 4], standardize=standardize)
    expected = np.linalg.solve(Z.T @ Z + np.diag(penalties), Z.T @ centred)
    assert_allclose(found.coef * scales, expected, atol=1e-9)


@pytest.mark.parametrize("signal", [0.2, 1, 300])
@pytest.mark.parametrize("rule", ["gcv", "aic", "bic"])
def test_the_ridges_grid_finds_the_least_criterion_at_any_strength(rule, signal):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(50, 10))
    y = signal * X.sum(axis=1) + rng.normal(size=50)
    Z, centred, _ = plain.prepared(X, y)

    def criterion(lam):
        hat = Z @ np.linalg.solve(Z.T @ Z + lam * np.eye(10), Z.T)
        rss, df = ((centred - hat @ centred) ** 2).sum(), np.trace(hat)
        if rule == "gcv":
            return rss / (1 - (df + 1) / 50) ** 2
        return rss * np.exp(df * (2 if rule == "aic" else np.log(50)) / 50)

    least = min(map(criterion, np.geomspace(1e-8, 1e8, 500)))
    assert criterion(simstudy.fit(X, y, "ridge", penalty=rule).lam) < 1.01 * least


def test_leave_one_out_agrees_with_scikit_learn():
    X, y = plain.problem(2, 30, 12)
    rule = {"kind": "cv", "folds": 30, "grid": 25, "min_ratio": 1e-6}
    found = simstudy.fit(X, y, "ridge", penalty=rule, standardize=False)
    lams = 1000 * np.linalg.norm(X - X.mean(axis=0), 2) ** 2 * np.geomspace(1, 1e-6, 25)
    assert found.lam * 29 / 30 == pytest.approx(RidgeCV(lams * 29 / 30).fit(X, y).alpha_)


@pytest.mark.parametrize("kind", ["ols", "ridge", "garrote"])
def test_constant_columns_and_responses_give_zeros(kind):
    X, y = plain.problem(0, 30, 5)
    X[:, 2] = 4
    assert simstudy.fit(X, y, kind).coef[2] == 0
    for found in (simstudy.fit(X, np.full(30, 2), kind), simstudy.fit(0 * X, y, kind)):
        assert not found.coef.any()


def test_ridge_refuses_what_needs_a_lasso_penalty():
    X, y = plain.problem(0)
    with pytest.raises(simstudy.InputError, match="that rule sets an l1 penalty"):
        simstudy.fit(X, y, "ridge", penalty="simulated")
    with pytest.raises(simstudy.InputError, match="needs a lasso penalty"):
        simstudy.fit(X, y, "ridge", refit="t")
