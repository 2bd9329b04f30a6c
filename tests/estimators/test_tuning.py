"""Where the tuning rules' searches end, and what BIC charges."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import simstudy

SELECTORS = ["lasso", "post_lasso", "relaxed_lasso", "adaptive_lasso", "scad", "mcp", "sqrt_lasso"]


def data(n, p, values, sigma, seed=0):
    rng = np.random.default_rng(seed)
    X, theta = rng.normal(size=(n, p)), np.pad(np.array(values, float), (0, p - len(values)))
    return X, X @ theta + sigma * rng.normal(size=n), theta


@pytest.mark.parametrize("kind", SELECTORS)
@pytest.mark.parametrize("rule", ["cv", "bic"])
@pytest.mark.parametrize(("p", "largest"), [(60, 300), (20, 1e6)])
def test_a_grid_reaches_small_coefficients_beside_a_large_one(kind, rule, p, largest):
    X, y, theta = data(50, p, [largest, 1, 1], 0.1)
    assert_allclose(simstudy.fit(X, y, kind, penalty=rule).coef, theta, atol=0.15)


def test_so_does_a_grid_scored_on_a_second_sample(study):
    model = {"kind": "explicit", "values": [300, 1, 1]}
    settings = {"n": 50, "p": 60, "model": model, "sigma": 0.1, "penalty": "validation"}
    assert study(**settings, estimators=SELECTORS).replications.l2_error.max() < 0.3


@pytest.mark.parametrize("kind", ["lasso", "post_lasso"])
@pytest.mark.parametrize("rule", ["cv", "bic"])
def test_data_with_no_noise_are_fitted_exactly(kind, rule):
    X, y, theta = data(50, 60, [300, 1, 1], 0)
    found = simstudy.fit(X, y, kind, penalty=rule)
    assert_allclose(found.coef, theta, atol=1e-6)


def test_a_stated_end_of_the_grid_is_kept():
    X, y, _ = data(50, 60, [300, 1, 1], 0.1)
    found = simstudy.fit(X, y, "lasso", penalty={"kind": "cv", "min_ratio": 0.01})
    assert found.lam == pytest.approx(0.01 * simstudy.lasso_path(X, y).lams[0])


@pytest.mark.parametrize("rule", ["cv", "bic", {"kind": "fixed", "value": 15}])
def test_stepwise_passes_fifty_steps_unless_they_are_stated(rule):
    X, y, _ = data(400, 120, [1] * 70, 1)
    assert set(range(70)) <= set(simstudy.fit(X, y, "forward_stepwise", penalty=rule).support)
    assert len(simstudy.fit(X, y, "forward_stepwise", penalty=rule, steps=50).support) <= 50


@pytest.mark.parametrize("kind", ["post_lasso", "lasso", "mcp", "forward_stepwise"])
@pytest.mark.parametrize("p", [10, 30, 40, 45, 48, 49, 52, 70, 200])
def test_bic_selects_about_the_true_number_for_every_p(kind, p):
    samples = [data(50, p, [2, 2], 1, seed)[:2] for seed in range(30)]
    rule = {"kind": "bic", "grid": 40}
    sizes = [len(simstudy.fit(X, y, kind, penalty=rule).support) for X, y in samples]
    assert 2 <= np.mean(sizes) <= 3


def test_bic_has_no_cliff_with_a_stated_weight():
    rule = {"kind": "bic", "extended": 1}
    fits = [simstudy.fit(*data(50, 48, [2, 2], 1, seed)[:2], penalty=rule) for seed in range(30)]
    assert np.mean([len(fit.support) for fit in fits]) <= 3


def test_bic_still_finds_a_strong_dense_signal():
    X, y, theta = data(50, 40, [3] * 30, 0.3)
    assert_allclose(simstudy.fit(X, y, penalty="bic").coef, theta, atol=0.5)
