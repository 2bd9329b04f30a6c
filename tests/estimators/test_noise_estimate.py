"""The default noise estimate, judged by the risk that it leads to."""

import numpy as np
import plain
import pytest
from numpy.testing import assert_allclose

import simstudy


def means(study, rules, kind="post_lasso", **settings):
    estimators = [{"kind": kind, "label": label, "penalty": rule} for label, rule in rules.items()]
    rows = study(estimators=estimators, **settings).replications
    assert rows.error.isna().all()
    return rows.groupby("estimator")[["risk", "sigma_hat"]].mean()


DEFAULT, KNOWN = {"kind": "simulated"}, {"kind": "simulated", "sigma": "known"}


@pytest.mark.parametrize(
    ("design", "n", "p", "s", "C", "allowed"),
    [
        ("isotropic", 100, 500, 12, 1, 1.5),
        ("isotropic", 100, 500, 15, 1, 1.5),
        ("isotropic", 100, 500, 20, 1, 3),
        ("isotropic", 100, 500, 20, 3, 3),
        ("isotropic", 50, 1000, 5, 1, 1.5),
        ("isotropic", 60, 200, 10, 1, 1.5),
        ("isotropic", 100, 50, 30, 1, 1.5),
        ("isotropic", 100, 90, 60, 1, 1.5),
        ("isotropic", 50, 40, 30, 2, 1.5),
        ("isotropic", 30, 25, 15, 1, 1.5),
        ("isotropic", 100, 500, 30, 1, 3),
        ("equicorrelated", 100, 500, 15, 1, 1.5),
        ({"kind": "toeplitz", "rho": 0.2}, 80, 300, 18, 1, 1.5),
    ],
)
def test_risk_is_near_that_of_known_sigma_or_cross_validation(study, design, n, p, s, C, allowed):
    settings = {"design": design, "n": n, "p": p, "C": C, "replications": 100}
    settings["model"] = {"kind": "parametric", "s": s}
    risk = means(study, {"default": DEFAULT, "known": KNOWN}, **settings).risk
    if risk["default"] > allowed * risk["known"]:  # Cross-validation is slow, so it runs only now.
        tuned = means(study, {"cv": {"kind": "cv"}}, **settings, name="tuned").risk
        assert risk["default"] <= allowed * tuned["cv"]


@pytest.mark.parametrize(("n", "p"), [(40, 2000), (100, 500), (60, 40)])
def test_no_signal_costs_little(study, n, p):
    assert means(study, {"default": DEFAULT}, n=n, p=p, C=0, replications=200).risk.item() <= 0.15


@pytest.mark.parametrize(("s", "C"), [(5, 0), (2, 2), (5, 1)])
def test_the_estimate_seldom_collapses_for_a_sparse_signal(study, s, C):
    settings = {"n": 100, "p": 500, "model": {"kind": "parametric", "s": s}, "C": C}
    rows = study(**settings, estimators=["lasso"], replications=500).replications
    assert (rows.sigma_hat < 0.6).mean() <= 0.035


def test_the_estimate_does_not_collapse_when_many_columns_enter(study):
    settings = {"n": 100, "p": 500, "design": "equicorrelated", "model": "nonparametric", "C": 3}
    found = means(study, {"default": DEFAULT}, **settings, replications=60)
    assert 0.8 <= found.sigma_hat.item() <= 1.25


@pytest.mark.parametrize("kind", ["lasso", "elastic_net", "adaptive_lasso", "scad", "dantzig"])
def test_every_selector_gets_the_estimate_for_a_dense_signal(study, kind):
    model = {"kind": "parametric", "s": 25}
    found = means(study, {"default": DEFAULT}, kind, n=80, p=100, model=model, replications=12)
    assert 0.7 <= found.sigma_hat.item() <= 1.4


@pytest.mark.parametrize("standardize", [True, False])
@pytest.mark.parametrize(("kept", "others"), [(30, 0), (10, 14)])
def test_kept_columns_do_not_count_as_noise(kept, others, standardize):
    rng, sigmas = np.random.default_rng(0), []
    for _ in range(20):
        X = rng.normal(size=(100, 300))
        y = 5 * X[:, :kept].sum(axis=1) + X[:, kept : kept + others].sum(axis=1)
        options = {"keep": list(range(kept)), "standardize": standardize}
        sigmas.append(simstudy.fit(X, y + rng.normal(size=100), **options).sigma_hat)
    assert 0.75 <= np.mean(sigmas) <= 1.25


@pytest.mark.parametrize(("n", "p"), [(100, 25), (100, 200)])
def test_a_sparse_signal_starts_from_the_extended_bic(n, p):
    X, y = plain.problem(5, n, p, rho=0)
    found = simstudy.fit(X, y, penalty={"kind": "analytic", "iterations": 0})
    assert found.sigma_hat == pytest.approx(plain.auto_start(*plain.prepared(X, y)[:2], True))


def test_a_study_gives_each_response_the_fit_that_it_gets_alone(study):
    model = {"kind": "parametric", "s": 12}
    settings = {"n": 60, "p": 150, "model": model, "C": [0, 0.5, 1, 3], "penalty": "analytic"}
    results = study(**settings, estimators=["post_lasso", "mcp"], replications=4)
    for row in results.replications.itertuples():
        X, y, *_ = results.data(row.scenario, row.replication)
        alone = simstudy.fit(X, y, row.estimator, penalty="analytic")
        assert alone.sigma_hat == pytest.approx(row.sigma_hat, rel=1e-8)
        assert_allclose(alone.coef, plain.dense(row, 150), atol=1e-7)


@pytest.mark.parametrize("standardize", [True, False])
def test_a_kept_column_may_explain_everything(standardize):
    for seed in range(30):
        X, _ = plain.problem(seed, 30, 60)
        found = simstudy.fit(X, 2 * X[:, 0], keep=[0], standardize=standardize)
        assert_allclose(found.coef, 2 * np.eye(60)[0], atol=1e-9)
